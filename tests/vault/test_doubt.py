import pytest

from enzyme.vault.policy import Policy
from tests.support.vaults import write_files


@pytest.fixture
def allows(tmp_path):
    def judge(text):
        write_files(tmp_path, {".enzyme/config.toml": 'exclude_tags = ["private"]', "Note.md": text})
        return Policy.load(tmp_path).allows_file("Note.md")

    return judge


@pytest.mark.parametrize(
    "text",
    [
        *("**#private**", "==#private==", "_#private_", "~~#private~~", "(#private)", '"#Private"', "a,#private"),
        *("<span>#private</span>", "<!--#private-->", "%%#private%%", "<% '#private' %>", "<div>\n#private\n</div>"),
        *("#private。Next", "日记#private", "#private日记", "#private🔒", "＃private", "#work#private", "#[[private]]"),
        *("**#private/health**", "[#private](a.md)", "[[A|#private]]", "| a |\n|-|\n|#private|", "$5 #private$"),
        *("Text\n\n\t#private", "```\nnever closed\n\n#private", "%%\n```\n#private\n```\n%%", "Text\u00a0#private"),
        "<<<<<<< HEAD\n---\ntags: [private]\n---\n=======",
        "<%* script %>\n---\ntags:\n  - a\n\n  - private\n---",
        "long line\n" * 500 + "\n---\ntags:\n- a\n- private\n---",
        "---\ntags:\n<<<<<<< HEAD\n  - a\n=======\n  - private\n>>>>>>> other\n---",
        "---\na: b: c\ntags:\n# why\n- private\n---",
        "---\na: b: c\ntags: [a,\n  private]\n---",
        '---\n{"a": 1 "b": 2, "tags": ["private"]}\n---',
        '+++\ntags = ["private"]\n+++',
        "---\nstatus: '#private'\n---",
        "#private\0",
        "---\ndigest-chat: true\n---\nA note that is skipped. #private",
        *("Text\n\n- tags:: [[private]]", "Text [tags:: private]", "# Title\n\n**Tags:** Work, Private"),
    ],
    ids=lambda text: text[-40:].replace("\0", ""),
)
def test_a_tag_in_doubt_excludes(allows, text):
    assert not allows(text)


@pytest.mark.parametrize(
    "text",
    [
        *("private", "# Private", "#privateer", "#private-equity", "#not/private", "C#private", "\\#private"),
        *("`#private`", "```\n#private\ntags: private\n```", "https://example.com/#private"),
        *("[[Law#Private]]", "[[#Private]]", "[see](#private)", "[[法#private]]"),
        *("Tags: work\n\n- a private matter", "Tags:\n\n# A private matter", "---\ntags:\n- a\nkind: private\n---"),
    ],
)
def test_what_is_plainly_no_such_tag_does_not(allows, text):
    assert allows(text)
