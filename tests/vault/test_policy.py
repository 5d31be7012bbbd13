import json
import os

import pytest

from enzyme import EnzymeError
from enzyme.vault.names import LinkResolver
from enzyme.vault.policy import Policy
from enzyme.vault.scan import Scan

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
