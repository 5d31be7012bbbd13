import json
import os
import random
import shutil
import subprocess

import pytest

from enzyme import EnzymeError
from enzyme.vault.names import LinkResolver
from enzyme.vault.policy import Policy
from enzyme.vault.scan import Scan
from tests.support.vaults import write_files

PRIVATE = "Areas/Private/Deep/Café.md"


@pytest.mark.parametrize(
    "settings",
    [
        {".enzyme/config.toml": 'exclude = ["Areas/Private"]'},
        {".enzyme/config.toml": '\ufeffExclude = "areas/PRIVATE/"\r\n'},
        {".enzyme/config.toml": "exclude = ['Areas\\Private\\']"},
        {".enzyme/config.toml": 'exclude = ["./Areas/Private/**"]'},
        {".enzyme/config.toml": 'exclude = ["cafe\u0301.md"]'},
        {".enzyme/config.toml": 'include = ["Areas/Privateer.md", "Open/"]'},
        {".enzyme/config.toml": 'exclude = ["Private/"]', ".enzymeignore": "!Café.md"},
        {".enzymeignore": "\ufeff# mine\r\n  Private/ \r\n"},
        {".obsidian/app.json": json.dumps({"userIgnoreFilters": ["areas/private/"]})},
        {".obsidian/app.json": json.dumps({"userIgnoreFilters": ["/DEEP\\/.*/"]})},
        {".renamed/app.json": json.dumps({"userIgnoreFilters": ["Areas/Private/"]})},
        {".obsidian/templates.json": json.dumps({"folder": "/Areas/Private/"})},
        {".obsidian/daily-notes.json": json.dumps({"template": "Areas/Private/Deep/Café"})},
    ],
)
def test_each_source_of_rules_however_it_is_typed(make_vault, settings):
    policy = Policy.load(make_vault(settings))
    assert not policy.allows(PRIVATE)
    assert policy.allows("Areas/Privateer.md")


@pytest.mark.parametrize(
    "text",
    [
        "#Private",
        "#private/health",
        "%% #private %%",
        "<br>\n#private",
        "<!-- x --> #private",
        "US$5 #private or A$7",
        "\n---\ntags: [private]\n---",
        "---\ntags: #private\n---\n",
        "---\na: b: c\ntags:\n- private\n---\n",
    ],
)
def test_an_excluded_tag_holds_even_where_obsidian_would_miss_it(make_vault, text):
    vault = make_vault({".enzyme/config.toml": 'exclude_tags = ["#Private"]', "a.md": text, "b.md": "#privateer"})
    assert [Policy.load(vault).allows_file(name) for name in ("a.md", "b.md")] == [False, True]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({".enzyme/config.toml": 'exlude = ["Private"]'}, "unknown setting 'exlude'"),
        ({".enzyme/config.toml": "exclude = [Private]"}, "config.toml"),
        ({".enzyme/config.toml": "exclude = [1]"}, "list of quoted"),
        ({".enzymeignore": "Private".encode("utf-16")}, "UTF-8"),
        ({".enzymeignore": "Private".encode("utf-16-le")}, "UTF-8"),
        ({".obsidian/app.json": "{"}, "app.json"),
        ({".obsidian/app.json": json.dumps({"userIgnoreFilters": ["/(/"]})}, "cannot apply"),
    ],
)
def test_rules_that_cannot_be_read_stop_everything(make_vault, settings, cause):
    with pytest.raises(EnzymeError, match=cause):
        Policy.load(make_vault(settings)).allows("a.md")


def test_idle_rules_and_endpoints_in_a_vault_are_warned_about(make_vault):
    config = 'exclude = ["Privte", "b.md"]\nbase_url = "http://localhost:1"'
    warnings = Scan(Policy.load(make_vault({".enzyme/config.toml": config, "a.md": "", "b.md": ""}))).warnings()
    assert [message.split(" ")[:3] for _, message in warnings] == [
        ["base_url", "is", "ignored:"],
        ["the", "rule", "'Privte'"],
    ]


def test_odd_names_count_and_dotted_ones_do_not(make_vault):
    names = ["[.md", "°.md", "🌱.md", "LOUD.MD"]
    vault = make_vault(dict.fromkeys([*names, ".trash/a.md", "a/.b.md", "picture.png"], "Text"))
    if hasattr(os, "mkfifo"):
        os.mkfifo(vault / "pipe.md")
    assert sorted(Scan(Policy.load(vault)).files) == sorted(names)


def test_link_resolution_follows_obsidian():
    paths = ["A/Deep/Plan.md", "B/Plan.md", "Long/Plan.md", "Ada.md"]
    resolver = LinkResolver(paths, [[], [], [], ["The Countess"]])
    targets = [
        ("plan", "Long/x.md"),
        ("Plan", "x.md"),
        ("deep/plan", "x.md"),
        ("../Long/Plan", "B/x.md"),
        ("C/Plan", "x.md"),
    ]
    assert [resolver.by_name(*target) for target in targets] == [2, 1, 0, 2, None]
    assert (resolver.by_name("the countess", "x.md"), resolver.resolve("the countess", "x.md")) == (None, 3)


def test_a_folder_whose_name_starts_with_a_hash_can_be_excluded(make_vault):
    assert not Policy.load(make_vault({".enzyme/config.toml": 'exclude = ["#Private/"]'})).allows("#Private/a.md")


FOLDERS = ["", "a/", "b/", "ab/", "a/a/", "a/b/", "b/a.md/", "a/b/a/", "a b/"]
FILES = [folder + name for folder in FOLDERS for name in ("b.md", "ab.md", "c1.md", "[x].md")]
SEGMENTS = [
    *("a", "b", "ab", "a b", "*", "**", "a*", "*b", "?", "**b", "*.md", "a.md", "b.md", "*b*.md"),
    *("[ab]", "[!a]*", "[a-c]?.md", "c[[:digit:]].md", "[]x]*", "\\[x].md", "[x].md"),
]


def random_rules(chance):
    def line():
        glob = "/".join(chance.choices(SEGMENTS, k=chance.choice([1, 1, 1, 2, 2, 3])))
        return chance.choice(["", "", "!"]) + chance.choice(["", "", "/"]) + glob + chance.choice(["", "", "/", " "])

    start = chance.choice([[], [], [], ["*", "!*/"], ["/*"], ["# a"]])
    return "\n".join(start + [line() for _ in range(chance.randint(1, 5))])


@pytest.mark.skipif(not shutil.which("git"), reason="compares with git")
def test_ignore_files_mean_what_they_mean_to_git(tmp_path):
    """Each case is a folder of one repository, so that one run of git judges them all."""
    chance, cases = random.Random(11), [tmp_path / f"case{number}" for number in range(300)]
    for case in cases:
        for folder in FOLDERS:
            (case / folder).mkdir(parents=True, exist_ok=True)
        for folder in {"", *chance.sample(FOLDERS, chance.randrange(3))}:
            rules = random_rules(random.Random(f"{case.name}{folder}"))
            write_files(case, {f"{folder}.enzymeignore": rules, f"{folder}.gitignore": rules})
    git = ["git", "-C", tmp_path, "-c", "core.ignorecase=false", "-c", f"core.excludesfile={os.devnull}"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    asked = "".join(f"{case.name}/{path}\0" for case in cases for path in FILES)
    answer = subprocess.run([*git, "check-ignore", "--stdin", "-z"], input=asked.encode(), capture_output=True)
    ignored = set(answer.stdout.decode().split("\0"))
    assert 0.2 < len(ignored) / (len(cases) * len(FILES)) < 0.8
    for case in cases:
        policy, inner = Policy.load(case), Policy.load(case / "a")
        expected = {path for path in FILES if f"{case.name}/{path}" not in ignored}
        assert set(filter(policy.allows, FILES)) == expected, case
        # A folder that is compiled alone gets the same verdicts.
        inside = [path for path in FILES if path.startswith("a/")]
        assert [inner.allows(path[2:]) for path in inside] == [path in expected for path in inside], case


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ({".enzymeignore": "*\n!*/\n!Public/**"}, ["Public/README.md"]),
        ({".enzymeignore": "Private/\n!README.md"}, ["Public/README.md", "Top.md"]),
        ({".enzyme/config.toml": 'exclude = ["*", "!*/", "!Public/**"]'}, ["Public/README.md"]),
        ({".enzyme/config.toml": 'include = ["*.md", "!Private/"]'}, ["Public/README.md", "Top.md"]),
        ({".enzyme/config.toml": 'exclude = ["README.md"]', "Public/.enzymeignore": "!README.md"}, ["Top.md"]),
    ],
)
def test_a_negation_lets_through_no_more_than_it_names(make_vault, settings, allowed):
    policy = Policy.load(make_vault(settings))
    assert list(filter(policy.allows, ["Private/README.md", "Public/README.md", "Top.md"])) == allowed


def test_no_spelling_of_a_path_leads_round_a_rule(make_vault):
    policy = Policy.load(make_vault({".enzymeignore": "/A/B/"}))
    assert not any(map(policy.allows, ["A//B/x.md", "A/./B/x.md", "C/../A/B/x.md", "/A/B/x.md", "a/b/X.md"]))


def test_many_stars_match_at_once_and_many_globstars_are_refused(make_vault):
    assert Policy.load(make_vault({".enzymeignore": "*a" * 40 + "*b"})).allows("a" * 200 + ".md")
    with pytest.raises(EnzymeError, match="more than 3"):
        Policy.load(make_vault({".enzymeignore": "**/a/" * 4 + "b"}))


def test_copies_and_by_products_are_not_notes(make_vault):
    notes = ["logseq/mine.md", "node_modules/x/README.md", "page.html", "pages/a.md"]
    others = ["logseq/bak/pages/a.md", "G/logseq/version-files/a.md", "page_files/ad.html", "~$x.txt"]
    scan = Scan(Policy.load(make_vault(dict.fromkeys([*notes, *others, "node_modules/x/LICENSE.txt"], "Text"))))
    assert sorted([*scan.files, *scan.skipped]) == notes


def test_a_link_among_many_namesakes_compares_no_paths_one_by_one():
    class Counted(list):
        passes = 0

        def __reversed__(self):
            Counted.passes += 1
            return super().__reversed__()

        __iter__ = None

    resolver = LinkResolver([f"Site/{number}/index.md" for number in range(300)], [])
    resolver._by_name["index"] = Counted(resolver._by_name["index"])
    assert [resolver.by_name(f"{number}/index", "x.md") for number in range(300)] == list(range(300))
    assert Counted.passes == 1
