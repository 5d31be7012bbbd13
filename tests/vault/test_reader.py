import json
import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enzyme.vault import files
from enzyme.vault.readers.dispatch import read_note
from enzyme.vault.readers.passages import MAX_BYTES
from tests.support.notes import documents
from tests.support.pdfs import pdf


@pytest.fixture
def read(tmp_path):
    def reader(content, path="Note.md", formats=()):
        file = tmp_path / f"file.{path.rpartition('.')[2]}"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_note(file, path, formats)

    return reader


def text_of(note):
    return "\n".join(passage.opens + "\n" + passage.text for passage in note.passages)


@pytest.mark.parametrize(
    "hidden",
    [
        "%% secret %%",
        "%%\nfirst\n\n- secret\n\n```\nsecret\n```\n%%",
        "%% `secret` and $secret$ and [[secret]] %%",
        "<!-- secret -->",
        "text <!-- one\n\nsecret --> text",
        "<div>\n<!-- secret -->\n</div>",
        '<span title="secret">shown</span>',
        "<script>secret()</script>",
        "<% tp.secret() %>",
        "https://example.com/secret",
        "<https://example.com/secret>",
        "[label](https://example.com/secret)",
        "![secret](picture.png)",
        "![[secret.png]]",
        "text ^secret",
        "> [!secret] Title",
        "secret" + "QUJD" * 100,
        "```\n" + ("secret" + "QUJD" * 15 + "\n") * 4 + "```",
        "```compressed-json\nsecret\n```",
    ],
)
def test_what_a_reader_never_sees_is_dropped(read, hidden):
    text = text_of(read(f"Before.\n\n{hidden}\n\nAfter.\n"))
    assert "secret" not in text
    assert "Before." in text
    assert "After." in text


def test_a_comment_that_never_closes_hides_the_rest_only_from_the_start_of_a_line(read):
    assert "secret" not in text_of(read("Shown.\n\n%% secret\n\nmore secret"))
    assert "never closed" in read("Shown.\n\n%% secret").problems[0].message
    assert "off today" in text_of(read("It is 50%% off today."))


@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        ("It opens with <!-- in HTML.\n\nKept.\n\n```mermaid\nA --> B\n```", "Kept."),
        ("Use %%time first.\n\nKept.\n\n```\n%%time\n```", "Kept."),
        ("%% fix the ` mark %% Run `ls` now.\n\nKept.\n\n%% secret %%", "Kept."),
        ("<style> is a tag.\n\nKept.", "Kept."),
        ("| a | b |\n|---|---|\n| [[Note|label]] | two | three |", "label | two | three"),
        ("[Decision]: postponed\n\n[Owner]: [[Ada]]", "[Decision]: postponed\n[Owner]: Ada"),
        ("If x==y or a!==b, ==mark== it.", "If x==y or a!==b, mark it."),
    ],
)
def test_text_that_only_looks_like_markup_is_kept(read, markdown, kept):
    text = text_of(read(markdown))
    assert kept in text
    assert "secret" not in text


def test_a_listed_tag_is_one_word_and_link_targets_are_file_names(read):
    note = read("---\ntags: [machine learning, ok]\n---\n[x](a.markdown) [y](C%23%20notes.md#Part)")
    assert (note.tags, [link.target for link in note.links]) == (["ok"], ["a", "C# notes"])


def test_code_and_property_values_stay(read):
    note = read(
        "---\nstatus: no\nversion: 1.10\nsite: https://example.com\n---\n`%%` stays\n\n```sh\nls -l # %%\n```\n"
    )
    assert note.passages[0].text == "status: no\nversion: 1.10"
    assert "%% stays\nls -l # %%" in text_of(note)


def test_older_vaults_lists(read):
    note = read("---\ntags: oak, Ash  elm\ntag: birch\nalias: Bill, Billie\naliases: 'Smith, W'\n---\nText")
    assert note.tags == ["ash", "birch", "elm", "oak"]
    assert note.aliases == ["Bill", "Billie", "Smith, W"]


def test_passages_carry_their_heading_and_true_lines(read):
    sentences = [f"Sentence number {number} says something about the tide in the harbour." for number in range(30)]
    lines = ["---", "a: b", "---", "# Top", "", "%% gone", "%%", "", "## Tides", "", *sentences]
    passages = read("\n".join(lines)).passages[1:]
    assert {passage.heading for passage in passages} == {"Tides"}
    assert passages[0].opens == "Top\nTides"
    for passage in passages:
        assert passage.text.splitlines() == lines[passage.line_start - 1 : passage.line_end]
    assert "\n".join(passage.text for passage in passages).splitlines() == sentences


@pytest.mark.parametrize(
    "spelling",
    [
        *("2025-03-19", "2025-03-19T23:15:00+09:00", "2025/3/19", "20250319", "19.03.2025", "19/03/2025", "03/19/2025"),
        *("March 19, 2025", "19th of March 2025", "Wednesday, Mar 19th 2025", "19-MAR-2025", '"[[2025-03-19]]"'),
        "2025年3月19日",
    ],
)
def test_date_spellings(read, spelling):
    assert read(f"---\nDate Created: {spelling}\n---\nText").created == date(2025, 3, 19)


def test_an_ambiguous_date_is_reported_not_guessed(read):
    note = read("---\ntitle: x\ndate: 01/02/2024\n---\nText", "2023-05-06.md")
    assert note.created == date(2023, 5, 6)
    assert note.problems[0].line == 3
    assert "day first or month first" in note.problems[0].message


@pytest.mark.parametrize(
    ("path", "moment_format"),
    [
        ("Daily/02-01-2024.md", "DD-MM-YYYY"),
        ("Daily/2024/01-January/2024-01-02 Tuesday.md", "YYYY/MM-MMMM/YYYY-MM-DD dddd"),
        ("Day Jan 2nd, 24.md", "[Day] MMM Do, YY"),
        ("Journal/2024/01/02.md", ""),
        ("202401021530 An idea.md", ""),
    ],
)
def test_dates_in_file_names(read, path, moment_format):
    assert read("Text", path, [moment_format]).created == date(2024, 1, 2)


def test_frontmatter_dates_beat_the_name_and_stay_apart(read):
    note = read("---\ncreated: 2020-01-01\nupdated: 2024-06-01\n---\nText", "2022-02-02.md")
    assert (note.created, note.modified) == (date(2020, 1, 1), date(2024, 6, 1))


@pytest.mark.parametrize(
    ("frontmatter", "reason"),
    [
        ("title: a: b", "mapping values"),
        ("just words", "name: value"),
        ("a: " + "[" * 40 + "]" * 40, "nested deeper"),
        ("k0: &k0 [x, x]\n" + "".join(f"k{n}: &k{n} [{f'*k{n - 1},' * 9}]\n" for n in range(1, 12)), "expands"),
        ("a: 1\na: 2", "set twice"),
    ],
)
def test_bad_frontmatter_is_reported_and_the_body_counts(read, frontmatter, reason):
    note = read(f"---\n{frontmatter}\n---\nThe body. #kept")
    assert reason in note.problems[0].message
    assert note.tags == ["kept"]


def test_a_file_saved_another_way_is_the_same_note(read):
    clean = "---\ntags: [café]\n---\n# Zoë\n\nOne.\nTwo.\n"
    for saved in ("\ufeff" + clean, clean.replace("\n", "\r\n"), clean.replace("é", "e\u0301")):
        assert read(saved) == read(clean)


def test_limits(read, monkeypatch):
    assert "nested deeper" in read("![[" * 5000 + "]]" * 5000).skipped
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 1 << 20)
    assert "limit of 1 MB" in read("word " * 300_000).skipped


@pytest.mark.parametrize(
    "opening", ["# Excalidraw Data\n\n## Text Elements", "%%\n# Excalidraw Data\n## Text Elements"]
)
def test_a_20_mb_drawing_yields_its_label(read, opening):
    banner = "==⚠  Switch to EXCALIDRAW VIEW in the MORE OPTIONS menu of this document. ⚠=="
    payload = '{"x": 1, "points": [2, 3]},\n' * 750_000
    drawing = f"---\nexcalidraw-plugin: parsed\n---\n{banner}\n\n{opening}\nPump room ^a1b2\n\n"
    drawing += f"## Drawing\n```json\n{payload}```"
    (passage,) = read(drawing, "plan.excalidraw.md").passages
    assert (passage.text, passage.line_start) == ("Pump room", 9)


def test_canvas(read):
    nodes = [
        {"id": "a", "type": "text", "text": "Ask [[Ada]] #plan", "x": 4711},
        {"id": "b", "type": "file", "file": "Boats/Mooring.md"},
        {"id": "c", "type": "link", "url": "https://example.com"},
    ]
    note = read(json.dumps({"nodes": nodes, "edges": [{"id": "e", "label": "leads to"}]}, indent=1), "Map.canvas")
    assert [(it.text, it.line_start) for it in note.passages] == [
        ("Ask Ada #plan", 4),
        ("Mooring", 10),
        ("leads to", 22),
    ]
    assert ([link.target for link in note.links], note.tags) == (["Ada", "Boats/Mooring"], ["plan"])
    assert "not a valid" in read('{"nodes": [1]}', "Map.canvas").skipped


def test_pdfs(read):
    note = read(pdf(["The first page."], [], ["Herons nest", "in March."]), "Birds.pdf")
    assert [(it.page, it.text) for it in note.passages] == [(1, "The first page."), (3, "Herons nest\nin March.")]
    assert "no text layer" in read(pdf([]), "Scan.pdf").skipped
    assert "encrypted" in read(pdf(["Text"], encrypted=True), "Locked.pdf").skipped
    assert "broken" in read(b"%PDF-1.4 nonsense", "Broken.pdf").skipped


@settings(max_examples=600)
@given(documents)
def test_any_document_gives_bounded_passages_on_real_lines(read, document):
    note = read(document)
    assert not note.skipped
    for passage in note.passages:
        assert 1 <= passage.line_start <= passage.line_end <= document.count("\n") + 1
        assert len(passage.text) <= MAX_BYTES
    assert read(document.replace("\n", "\r\n")) == note


@given(st.lists(st.text("abc .\n", min_size=1, max_size=700), max_size=5))
def test_prose_loses_no_word(read, paragraphs):
    document = "\n\n".join(paragraphs)
    kept = "".join(passage.text for passage in read(document).passages)
    assert re.findall("[abc]", kept) == re.findall("[abc]", document)
