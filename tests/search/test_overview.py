from datetime import date

import pytest

import enzyme
from tests.support.catalysts import NOTES


def test_petri_describes_each_entity(compiled):
    files = {f"2024-{month:02}-01.md": f"Rehearsed the sonata, take {month}. #cello" for month in (10, 11, 12)}
    files |= {f"2024-{month:02}-01.md": f"Pruned the roses, round {month}. #garden/roses" for month in (1, 2)}
    petri = enzyme.Index.open(compiled(files)).petri(today=date(2024, 12, 11))
    cello, garden = (next(it for it in petri.entities if it.name == name) for name in ("cello", "garden"))
    assert (cello.frequency, cello.activity_trend, cello.days_since_last_seen) == (3, "rising", 10)
    assert (cello.activity, "sonata" in cello.terms) == ([0] * 9 + [1, 1, 1], True)
    assert (garden.frequency, garden.activity_trend, garden.last_seen) == (2, "dormant", "2024-02-01")


def test_petri_narrows_to_a_topic(example_vault):
    index = enzyme.Index.open(example_vault)
    names = [entity.name for entity in index.petri("varnishing the dinghy", limit=4).entities]
    assert "boat" in names
    assert "garden" not in names
    assert index.petri("quantum chromodynamics").entities == []


def test_related_explains_and_marks_what_is_not_linked(compiled):
    index = enzyme.Index.open(compiled(NOTES))
    related = {note.file_path: note for note in index.related("kiln")}
    assert next(iter(related)) == "Work/Glaze.md"
    assert sorted(related["Work/Glaze.md"].shared_entities) == ["Ada", "pottery"]
    assert (related["Work/Glaze.md"].linked, related["People/Ada.md"].linked) == (False, True)
    assert all(note.linked for note in index.related("Ada") if note.file_path.startswith("Work"))


def test_a_note_is_found_by_path_title_or_alias(compiled):
    files = {"a/Plan.md": "A", "bb/Plan.md": "---\ntitle: Grand design\naliases: [A/B]\n---\nB", "C# tips.md": "C"}
    index = enzyme.Index.open(compiled(files))
    for name in ("bb/Plan.md", "BB/plan", "grand design", "A/B", "[[bb/Plan#Part|x]]", "bb\\Plan.md"):
        assert index.read(name).file_path == "bb/Plan.md"
    assert [index.read(name).file_path for name in ("Plan", "C# tips")] == ["a/Plan.md", "C# tips.md"]
    with pytest.raises(enzyme.EnzymeError, match="no note called"):
        index.read("../a/Plan.md")
