import json
import re
import shlex
from datetime import date

import pytest

import enzyme
from tests.support.schemas import check_against
from tests.support.vaults import ROOT, enzyme_json, run_enzyme


def names(listing):
    return [note.file_path.removeprefix("Films/").removesuffix(".md") for note in listing.notes]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["rating >= 9"], ["Night Bus", "Tidewater"]),
        (["Rating<9", "genre = Drama"], ["The Last Mile"]),
        (["genre != drama"], ["Night Bus", "Paper Moons"]),
        (["genre contains spo"], ["The Last Mile"]),
        (["rewatch = false"], ["Night Bus"]),
        (["rewatch"], ["Tidewater"]),
        (["!rating", "year"], ["Paper Moons"]),
        (["watched > 2026-01"], ["The Last Mile"]),
        (["watched = 2025"], ["Night Bus"]),
    ],
)
def test_where_compares_by_type(index, where, expected):
    assert names(index.list(where=where)) == expected


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("ratng > 8", "Try rating"),
        ("rating >", "not a test"),
        ("rating > high", "plain number"),
        ("watched < 01/02/2026", "YYYY-MM-DD"),
    ],
)
def test_a_bad_test_names_its_cure(index, test, message):
    with pytest.raises(enzyme.EnzymeError, match=message):
        index.list(where=[test])


def test_notes_without_the_key_sort_last_either_way(index):
    def ordered(**options):
        return names(index.list(where=["year"], sort="rating", **options))

    assert ordered() == ["The Last Mile", "Tidewater", "Night Bus", "Paper Moons"]
    assert ordered(reverse=True) == ["Night Bus", "Tidewater", "The Last Mile", "Paper Moons"]


def test_properties_keep_their_types(index):
    (note,) = index.list(where=["year = 1994"]).notes
    assert note.properties == {"rating": 9, "year": 1994, "watched": "2026-01-04", "genre": ["drama"], "rewatch": True}
    listing = index.list(where=["year"], show=["rating"], limit=2)
    assert (listing.total, [it.properties for it in listing.notes]) == (4, [{"rating": 10}, {"rating": None}])


def test_tasks(index):
    assert index.tasks().total == 6
    assert [task.line for task in index.tasks(due_before=date(2026, 3, 13)).tasks] == [5]
    assert [(task.text[:12], task.status) for task in index.tasks(done=True).tasks] == [("Order slates", "done")]
    assert [task.file_path for task in index.tasks(folders=["Daily"], links=["Ada Quill"]).tasks] == [
        "Daily/2026-02-16.md"
    ]


def test_an_index_with_no_structure_refuses_rather_than_finds_nothing():
    index = enzyme.Index.open(ROOT / "tests/artifact/version-1.enzyme")
    for call in (index.tasks, lambda: index.list(where=["rating"]), lambda: index.gather("what tasks are open?")):
        with pytest.raises(enzyme.EnzymeError, match="enzyme refresh"):
            call()
    assert index.list().total == 5


def test_the_commands_print_json_that_fits_their_schemas(notes_vault):
    check_against("list", enzyme_json("list", "-p", notes_vault, "--where", "year < 2000", "--sort", "year"))
    check_against("tasks", enzyme_json("tasks", "-p", notes_vault, "--due-before", "2026-04"))
    questions = "total spent\n\nSummarise [[Roof]]\n"
    lines = run_enzyme("gather", "-p", notes_vault, "--stdin", "--json", stdin=questions).stdout.splitlines()
    assert [json.loads(line)["want"] for line in lines] == ["count", "fact", "summary"]
    for line in lines:
        check_against("gather", json.loads(line))


MANUAL = (ROOT / "docs/questions.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("questions", "reading"), re.findall(r"^\| `(.+)` \| (.+) \|$", MANUAL, re.MULTILINE))
def test_the_manuals_questions_are_read_as_it_says(example_vault, questions, reading):
    index, thread = enzyme.Index.open(example_vault), []
    for question in questions.split("`, then `"):
        evidence = index.gather(question, earlier=thread, today=date(2026, 12, 21))
        thread = evidence.thread
    assert evidence.reading.startswith(reading.removesuffix("…"))


@pytest.mark.parametrize(("command", "output"), re.findall(r"^\$ enzyme (.+)\n((?:[^$`].*\n)+)", MANUAL, re.MULTILINE))
def test_the_manuals_commands_print_what_it_shows(example_vault, command, output):
    run = run_enzyme(*shlex.split(command), cwd=example_vault)
    assert run.stdout + run.stderr == output
