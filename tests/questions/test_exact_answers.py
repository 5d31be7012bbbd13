import shutil

import pytest

import enzyme
from tests.questions import scoring
from tests.support.vaults import write_files


def names(evidence):
    return [result.file_path.rpartition("/")[2].removesuffix(".md") for result in evidence.results]


def places(evidence):
    return [(result.file_path, result.line_start) for result in evidence.results]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("list my films", ["Night Bus", "Paper Moons", "The Last Mile", "Tidewater"]),
        ("Which films are rated 9 or more?", ["Night Bus", "Tidewater"]),  # as text, "10" sorts before "9"
        ("movies under 8 stars", ["The Last Mile"]),
        ("dramas from the 90s", ["The Last Mile", "Tidewater"]),
        ("films that aren't comedies", ["The Last Mile", "Tidewater"]),
        ("all films except the comedy ones", ["The Last Mile", "Tidewater"]),
        ("which films have no rating", ["Paper Moons"]),
        ("films I watched in 2026", ["The Last Mile", "Tidewater"]),
        ("the last two films I watched", ["The Last Mile", "Tidewater"]),
        ("my best film", ["Night Bus"]),
        ("films sorted by year, oldest first", ["Tidewater", "The Last Mile", "Night Bus", "Paper Moons"]),
        ("Which notes link to [[Ada]]?", ["2026-02-09", "2026-02-16", "Night Bus", "Roof"]),
        ("notes that mention mortar", ["Mortar", "Roof"]),
        ("When did I last see Ada?", ["2026-02-09"]),  # a week later there is only a task to ring her
    ],
)
def test_lists(ask, question, expected):
    evidence = ask(question)
    assert (evidence.want, names(evidence), evidence.total) == ("list", expected, len(expected))
    assert len(evidence.table.rows) == len(expected)


def test_a_line_repeated_on_several_days_counts_each_but_not_the_day_that_denies_it(ask):
    evidence = ask("How many times did I run in February?")
    assert (evidence.want, evidence.total) == ("count", 3)
    assert [result.date for result in evidence.results] == ["2026-02-02", "2026-02-09", "2026-02-16"]


@pytest.mark.parametrize(
    ("question", "value", "rows"),
    [
        ("How much did I spend in February?", 18, 3),
        ("total spent on coffee", 6, 2),
        ("What is the average rating of my films?", 26.5 / 3, 3),
    ],
)
def test_sums_and_averages_come_with_their_rows(ask, question, value, rows):
    evidence = ask(question)
    assert (evidence.value, evidence.total, len(evidence.results)) == (pytest.approx(value), rows, rows)


def test_units_are_converted_but_currencies_are_not(compiled, ask):
    notes = {
        "Walks/A.md": "distance:: 5 km\ntime:: 2h\nfare:: £4",
        "Walks/B.md": "distance:: 4 miles\ntime:: 1h 15m\nfare:: €6",
        "Walks/C.md": "distance:: a stroll\ntime:: 45m",
    }
    index = enzyme.Index.open(compiled(notes))
    assert names(ask("walks over 6 km", of=index)) == ["B"]
    assert names(ask("walks longer than an hour and a half", of=index)) == ["A"]
    assert [it.file_path for it in index.list(where=["time < 1.5h"], sort="time").notes] == ["Walks/C.md", "Walks/B.md"]
    assert ask("total time in hours", of=index).value == 4
    distance = ask("total distance in km", of=index)
    assert distance.value == pytest.approx(5 + 4 * 1.609344)
    assert "1 more could not be read as a number" in distance.answer
    fares = ask("total fare", of=index)
    assert (fares.value, fares.total) == (None, 2)
    assert "different units" in fares.answer


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is due this week?", [("Roof.md", 4)]),
        ("anything overdue?", [("Roof.md", 5)]),
        ("tasks due by Friday", [("Roof.md", 5), ("Roof.md", 4)]),
        ("what did I get done last week", [("Roof.md", 6)]),
        ("what's left to do on the roof", [("Roof.md", 5), ("Roof.md", 4), ("Roof.md", 8)]),
        ("tasks for Ada", [("Roof.md", 8), ("Ada Quill.md", 6), ("Daily/2026-02-16.md", 2)]),  # not the stamps
        ("cancelled tasks", [("Roof.md", 7)]),
    ],
)
def test_tasks(ask, question, expected):
    evidence = ask(question)
    assert (evidence.want, places(evidence)) == ("tasks", expected)


def test_todays_tasks_include_the_undated_ones_in_todays_note(compiled, ask):
    notes = {"2026-03-11.md": "- [ ] Water plants\n## Work\n- [ ] Slides 📅 2026-03-20", "2026-03-10.md": "- [ ] Milk"}
    index = enzyme.Index.open(compiled(notes))
    assert places(ask("what are today's tasks", of=index)) == [("2026-03-11.md", 1)]
    assert ask("what is due today", of=index).total == 0
    assert places(ask("work tasks", of=index)) == [("2026-03-11.md", 3)]


def test_values_and_keys_as_people_write_them(compiled, ask):
    notes = {
        "TV/Dune.md": "status:: 🟢 Done\nfavorite:: yes\ngenre:: drama, fantasy\npaid:: true",
        "TV/Andor.md": "status:: 🟡 Watching\nfavorite:: no\ngenre:: drama",
        "2026-03-01.md": "- Taxi [spent:: 20]\n- Tea [spent:: 2]",
    }
    index = enzyme.Index.open(compiled(notes))
    for question in ("shows I have finished", "my favourite shows", "fantasy shows"):
        assert names(ask(question, of=index)) == ["Dune"], question
    assert ask("how much did I spend on taxis", of=index).value == 20  # and `paid` has no part in it


def test_a_task_shows_its_parents(ask):
    assert "Scaffolding › Book the tower" in ask("What is due this week?").results[0].content


@pytest.mark.parametrize(
    "question",
    [
        "How many children does Ada have?",
        "Which mortar did we choose?",
        "What do my notes say about films?",
        "When is the slater's payment due?",
        "Why did I like those films in the 90s so much?",
        "Where is my will?",
    ],
)
def test_facts_that_look_like_lists_are_searched_for(ask, question):
    evidence = ask(question)
    assert (evidence.want, evidence.answer, evidence.total) == ("fact", None, None)


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["list my films", "only the dramas", "which of those are rated over 8?"], ["Tidewater"]),
        (["films watched in January 2026", "what about February 2026?"], ["The Last Mile"]),
        (["tasks for the roof", "only the finished ones"], ["Roof"]),
        (["list my films", "notes that mention mortar"], ["Mortar", "Roof"]),
    ],
)
def test_a_follow_up_keeps_the_scope_and_a_new_question_does_not(ask, questions, expected):
    assert names(ask(*questions)) == expected


def test_a_budget_cuts_the_results_but_neither_the_total_nor_the_table(ask):
    evidence = ask("list my films", budget=10)
    assert (len(evidence.results), evidence.total, len(evidence.table.rows)) == (1, 4, 4)


def test_a_note_that_becomes_excluded_is_not_listed_counted_or_named(notes_vault, tmp_path, ask):
    vault = shutil.copytree(notes_vault, tmp_path / "vault")
    index = enzyme.Index.open(vault)
    assert ask("how many films do I have", of=index).total == 4
    write_files(vault, {".enzyme/config.toml": 'exclude = ["Tidewater.md"]\nexclude_tags = ["private"]'})
    write_files(vault, {"Roof.md": "#private\n" + (vault / "Roof.md").read_text(encoding="utf-8")})
    assert ask("how many films do I have", of=index).total == 3
    assert ask("average rating of my films", of=index).value == pytest.approx(8.75)
    assert all(task.file_path != "Roof.md" for task in index.tasks().tasks)
    assert ask("Summarise [[Roof]]", of=index).results == []
    with pytest.raises(enzyme.EnzymeError, match="No note has a property") as error:
        index.list(where=["rewatc"], folders=["Daily"])
    assert "slater" not in str(error.value)


def test_the_model_labelled_questions(tmp_path):
    indexes = scoring.open_vaults(tmp_path)
    cases = [case for file in scoring.LABELLED.glob("*.jsonl") for case in scoring.labelled(file)]
    answers = [(case, scoring.gathered(indexes, case)) for case in cases]
    missed = {case["question"]: found.answer for case, found in answers if not scoring.is_exactly_right(found, case)}
    assert {question: answer for question, answer in missed.items() if answer} == {}  # a miss must be a search
    assert len(missed) <= 0.04 * len(cases), list(missed)
