import json
import re
import shutil

import pytest

from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.map.page import write_page
from tests.support.vaults import run_enzyme, write_files

BOATS = {f"Boats/{name}.md": f"Caulking the {name} of the dinghy. #boat" for name in ("hull", "keel", "Q&A 100% é+")}


@pytest.fixture
def page_of(tmp_path):
    def write(source, query=None, limit=80):
        write_page(Index.open(source), tmp_path / "map.html", query, limit)
        return (tmp_path / "map.html").read_text(encoding="utf-8")

    return write


def content_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def colonies(page):
    return {(colony["type"], colony["name"]): colony for colony in content_of(page)["colonies"]}


def test_the_command_writes_the_same_page_each_time(example_vault, tmp_path):
    for name in ("one.html", "two.html"):
        run_enzyme("petri", "--html", tmp_path / name, cwd=example_vault)
    assert ("tag", "boat") in colonies((tmp_path / "one.html").read_text(encoding="utf-8"))
    assert (tmp_path / "one.html").read_bytes() == (tmp_path / "two.html").read_bytes()


@pytest.mark.parametrize("query", [None, "growing beans from saved seed"])
def test_it_maps_the_entities_of_the_overview(example_vault, page_of, query):
    leading = Index.open(example_vault).petri(query, limit=20).entities
    entities = [entity for entity in leading if not entity.name.startswith("202")][:5]
    mapped = colonies(page_of(example_vault, query, 5))
    assert len(mapped) == 5
    assert list(mapped) == [(entity.type, entity.name) for entity in entities]
    assert [len(colony["notes"]) for colony in mapped.values()] == [entity.frequency for entity in entities]


def test_links_name_the_vault_but_not_its_place(compiled, page_of, tmp_path):
    page = page_of(compiled(BOATS).rename(tmp_path / "Mine"))
    assert content_of(page)["link_start"] == "obsidian://open?vault=Mine&file="
    assert tmp_path.name not in page


def test_a_shipped_index_names_no_vault(compiled, page_of, tmp_path):
    shipped = shutil.copy(Index.open(compiled(BOATS)).path, tmp_path / "shipped.enzyme")
    assert content_of(page_of(shipped))["link_start"] == "obsidian://open?file="


def test_a_link_to_a_day_is_no_theme(compiled, page_of):
    vault = compiled(
        {f"{part}.md": f"Caulked the {part} on [[2026-03-01]] with [[Wilf]]." for part in ("hull", "keel")}
    )
    assert [name for kind, name in colonies(page_of(vault)) if kind == "link"] == ["Wilf"]


@pytest.mark.parametrize("rule", ['exclude = ["Clinic/"]', 'exclude_tags = ["biopsy"]'])
def test_notes_excluded_since_the_compile_leave_no_trace(compiled, page_of, rule):
    private = {f"Clinic/Oncologist {visit}.md": f"Lymphoma results, visit {visit}. #boat #biopsy" for visit in (1, 2)}
    vault = compiled(BOATS | private | {"Mast.md": "Stepped the mast. #boat"})
    secrets = ("clinic", "oncologist", "lymphoma", "biopsy")
    before = page_of(vault).lower()
    assert all(secret in before for secret in secrets)
    write_files(vault, {".enzyme/config.toml": rule})
    page = page_of(vault)
    assert [secret for secret in secrets if secret in page.lower()] == []
    assert len(colonies(page)["tag", "boat"]["notes"]) == 4
    assert '"note_count":4,' in page


def test_it_replaces_a_page_and_nothing_else(example_vault, tmp_path):
    write_files(tmp_path, {"Note.md": "Mine.", "old.HTM": "Old."})
    index = Index.open(example_vault)
    with pytest.raises(EnzymeError, match="is not a web page"):
        write_page(index, tmp_path / "Note.md")
    assert (tmp_path / "Note.md").read_text() == "Mine."
    write_page(index, tmp_path / "old.HTM")
    assert (tmp_path / "old.HTM").read_bytes().startswith(b"<!doctype html>")


@pytest.mark.parametrize(
    ("name", "limit", "cause"),
    [(".", 80, "is a folder"), ("missing/map.html", 80, "no folder"), ("map.html", 501, "from 1 to 500")],
)
def test_refusals(example_vault, tmp_path, name, limit, cause):
    with pytest.raises(EnzymeError, match=cause):
        write_page(Index.open(example_vault), tmp_path / name, None, limit)
