import json
from datetime import date, time

import pytest

import enzyme
from enzyme.vault.daily import moment_text
from enzyme.vault.location import obsidian_url
from tests.support.systems import needs_symlinks
from tests.support.vaults import write_files

DAY = date(2021, 1, 3)  # a Sunday, in ISO week 53 of the year before


@pytest.mark.parametrize(
    ("moment_format", "text"),
    [
        ("YYYY/MM-MMMM/YYYY-MM-DD dddd", "2021/01-January/2021-01-03 Sunday"),
        ("ddd, MMM Do [of] YY", "Sun, Jan 3rd of 21"),
        ("GGGG-[W]WW gggg-[W]ww [Q]Q", "2020-W53 2021-W02 Q1"),
        ("D.M. h:mm a", "3.1. 2:05 pm"),
    ],
)
def test_moment_formats(moment_format, text):
    assert moment_text(moment_format, DAY, time(14, 5)) == text


def test_a_daily_note_follows_obsidian_and_then_periodic_notes(make_vault):
    vault = make_vault({"Forms/Day.md": "# {{title}}\n{{date:dddd}} [[{{yesterday}}]] <% tp.x %>"})
    files = enzyme.Vault(vault)
    assert files.daily_note(DAY) == ("2021-01-03.md", "")
    core = {"folder": "/Log/", "format": "YYYY/DD MMM", "template": "Forms/Day"}
    write_files(vault, {".obsidian/daily-notes.json": json.dumps(core)})
    assert files.daily_note(DAY) == ("Log/2021/03 Jan.md", "# 03 Jan\nSunday [[02 Jan]] <% tp.x %>")
    assert enzyme.Vault(vault / "Forms").index_file == vault / "Forms/.enzyme/index.enzyme"
    periodic = {"daily": {"enabled": True, "folder": "Days"}}
    write_files(vault, {".obsidian/plugins/periodic-notes/data.json": json.dumps(periodic)})
    assert files.daily_note(DAY) == ("Days/2021-01-03.md", "")


@pytest.mark.parametrize("template", ["../Outside", "Private/Diary", "Tagged", "Missing"])
def test_a_template_is_no_way_to_read_a_private_file(make_vault, template):
    around = make_vault({"Outside.md": "x", "Vault/Private/Diary.md": "x", "Vault/Tagged.md": "x #secret"})
    settings = {
        ".obsidian/daily-notes.json": json.dumps({"template": template}),
        ".enzyme/config.toml": 'exclude = ["Private/"]\nexclude_tags = ["secret"]',
    }
    assert enzyme.Vault(write_files(around / "Vault", settings)).daily_note(DAY).template == ""


def test_the_open_note_is_the_active_pane_s_under_the_rules(make_vault):
    def leaf(name):
        return {"id": name, "type": "leaf", "state": {"type": "markdown", "state": {"file": f"Sub/{name}.md"}}}

    workspace = {"main": {"children": [{"children": [leaf("a"), leaf("b")]}]}, "active": "b"}
    vault = make_vault({"Sub/a.md": "", "Sub/b.md": "", ".obsidian/workspace.json": json.dumps(workspace)})
    assert (enzyme.Vault(vault).open_note(), enzyme.Vault(vault / "Sub").open_note()) == ("Sub/b.md", "b.md")
    write_files(vault, {".enzymeignore": "b.md"})
    assert enzyme.Vault(vault).open_note() is None
    write_files(vault, {".obsidian/workspace.json": "[1"})
    assert enzyme.Vault(vault).open_note() is None


def test_a_link_names_obsidian_s_vault_even_from_a_part_of_it(make_vault):
    vault = make_vault({"My notes/.obsidian/app.json": "{}", "My notes/Sub/a.md": ""}) / "My notes"
    assert obsidian_url(vault / "Sub", "Q&A.md") == "obsidian://open?vault=My%20notes&file=Sub%2FQ%26A.md"
    assert obsidian_url(None, "a.md") == "obsidian://open?file=a.md"


def test_only_plain_names_inside_the_vault_can_be_written(make_vault):
    files = enzyme.Vault(make_vault({".enzymeignore": "Private/"}))
    assert files.why_unwritable("Ideas/Q&A é.md") is None
    refused = ["../a.md", "/a.md", ".obsidian/a.md", "a.txt", "C:a.md", "NUL.md", "Private./a.md", "private/a.md"]
    assert all(map(files.why_unwritable, refused))


@needs_symlinks
def test_a_link_leads_neither_reading_nor_writing_round_a_rule(make_vault):
    vault = make_vault({".enzymeignore": "Private/", "Private/a.md": "Hush."})
    (vault / "Open").symlink_to(vault / "Private")
    assert "link" in enzyme.Vault(vault).why_unwritable("Open/b.md")
    with pytest.raises(enzyme.EnzymeError, match="no note at"):
        enzyme.Vault(vault).source("Open/a.md")


def test_a_name_resolves_in_any_spelling_and_prefers_the_given_paths(compiled):
    vault = compiled({"Plan.md": "One.", "Old/Plan.md": "Two.", "New Year.md": "---\naliases: [Hogmanay]\n---\n"})
    index = enzyme.Index.open(vault)
    for name in ("plan", "[[Plan#Goals|the plan]]", "./Plan.md"):
        assert (index.resolve(name), index.resolve(name, among=["Old/Plan.md"])) == ("Plan.md", "Old/Plan.md")
    assert index.resolve("Plan.md", among=["Old/Plan.md"]) == "Plan.md"
    assert {index.resolve(name) for name in ("hogmanay", "New\u00a0Year")} == {"New Year.md"}
    assert (index.resolve("Fresh", among=["Ideas/Fresh.md"]), index.resolve("Fresh")) == ("Ideas/Fresh.md", None)
