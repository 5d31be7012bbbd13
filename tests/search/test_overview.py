from datetime import date, timedelta

import pytest

import enzyme
from tests.support.catalysts import NOTES
from tests.support.vaults import write_files

TODAY = date(2024, 12, 11)


def test_petri_describes_each_entity(compiled):
    files = {f"2024-{month:02}-01.md": f"Rehearsed the sonata, take {month}. #cello" for month in (10, 11, 12)}
    files |= {f"2024-{month:02}-01.md": f"Pruned the roses, round {month}. #garden/roses" for month in (1, 2)}
    petri = enzyme.Index.open(compiled(files)).petri(today=TODAY)
    cello, garden = (next(it for it in petri.entities if it.name == name) for name in ("cello", "garden"))
    assert (cello.frequency, cello.activity_trend, cello.days_since_last_seen) == (3, "rising", 10)
    assert (cello.activity, "sonata" in cello.terms) == ([0] * 9 + [1, 1, 1], True)
    assert (garden.frequency, garden.activity_trend, garden.last_seen) == (2, "dormant", "2024-02-01")


def test_petri_narrows_to_a_topic(example_vault):
    index = enzyme.Index.open(example_vault)
    for topic, wanted in (("varnishing the dinghy", "boat"), ("sowing and saving seed", "garden")):
        names = {entity.name for entity in index.petri(topic, limit=4).entities}
        assert names & {"boat", "garden"} == {wanted}
    assert index.petri("quantum chromodynamics").entities == []


def test_related_explains_and_marks_what_is_not_linked(compiled):
    index = enzyme.Index.open(compiled(NOTES))
    related = {note.file_path: note for note in index.related("kiln")}
    assert next(iter(related)) == "Work/Glaze.md"
    assert sorted(related["Work/Glaze.md"].shared_entities) == ["Ada", "pottery"]
    assert (related["Work/Glaze.md"].linked, related["People/Ada.md"].linked) == (False, True)
    linking_to_ada = sorted(note.file_path for note in index.related("Ada") if note.linked)
    assert linking_to_ada == ["Work/Glaze.md", "Work/Kiln.md"]


def test_a_note_is_found_by_path_title_or_alias(compiled):
    files = {"a/Plan.md": "A", "bb/Plan.md": "---\ntitle: Grand design\naliases: [A/B]\n---\nB", "C# tips.md": "C"}
    index = enzyme.Index.open(compiled(files))
    for name in ("bb/Plan.md", "BB/plan", "grand design", "A/B", "[[bb/Plan#Part|x]]", "bb\\Plan.md"):
        assert index.read(name).file_path == "bb/Plan.md"
    assert [index.read(name).file_path for name in ("Plan", "C# tips")] == ["a/Plan.md", "C# tips.md"]
    with pytest.raises(enzyme.EnzymeError, match="no note called"):
        index.read("../a/Plan.md")


def test_a_trend_compares_the_last_quarter_with_the_three_before(compiled):
    ages = {
        "rising": (5, 20, 40, 200),
        "steady": (10, 100, 200, 300),
        "falling": (80, 100, 120, 150, 200, 250, 300),
        "lapsed": (100, 120),
        "dormant": (200, 400),
    }
    files = {f"{TODAY - timedelta(age)} {tag}.md": f"Entry {age}. #{tag}" for tag in ages for age in ages[tag]}
    petri = enzyme.Index.open(compiled(files)).petri(today=TODAY)
    trends = {entity.name: entity.activity_trend for entity in petri.entities if entity.type == "tag"}
    assert trends == {tag: "falling" if tag == "lapsed" else tag for tag in ages}
    assert (petri.notes, petri.first_date, petri.last_date) == (19, "2023-11-07", "2024-12-06")
    assert all(sum(entity.activity) == entity.frequency for entity in petri.entities)


def test_a_new_rule_takes_its_notes_out_of_the_petri_and_of_related_notes(compiled):
    vault = compiled(NOTES)
    index = enzyme.Index.open(vault)

    def seen():
        petri = index.petri()
        return petri.notes, "garden" in [it.name for it in petri.entities], len(index.related("Ada"))

    assert seen() == (5, True, 4)
    write_files(vault, {".enzymeignore": "Garden/"})
    assert seen() == (3, False, 2)


def test_related_notes_are_in_order_and_show_their_nearest_passage(compiled):
    shopping = "Bought stamps, string and a birthday card at the post office, and then waited ages for the bus home."
    firing = "The stoneware firing overshot its temperature, and a shelf in the kiln warped under the heavy bowls."
    index = enzyme.Index.open(compiled(NOTES | {"Day.md": f"{shopping}\n\n{firing}"}))
    related = index.related("Kiln")
    assert "Work/Kiln.md" not in [note.file_path for note in related]
    assert [note.similarity for note in related] == sorted((note.similarity for note in related), reverse=True)
    assert next((it.content, it.line_start) for it in related if it.file_path == "Day.md") == (firing, 3)
    assert index.related("Kiln", limit=1) == related[:1]
