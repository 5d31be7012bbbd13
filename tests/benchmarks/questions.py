"""`gather`: how often it is exactly right, and its time against a warm search of the same vault."""

import random
from datetime import date, timedelta
from statistics import median

import enzyme
from tests.benchmarks.timing import ENZYME, process_seconds, row, timed
from tests.questions import scoring
from tests.support.vaults import write_files

NOTES = 65_000
TURNS = 10
FIRST_DAY, DAYS = date(2020, 1, 1), 2500
KINDS = ("book", "film", "meeting", "recipe", "project", "idea", "expense", "workout")
EXACT_QUESTIONS = (
    "Which books are rated 8 or more?",
    "my last three meetings",
    "Which notes link to [[Note 3]]?",
    "How many films did I watch in 2023?",
    "What is the average rating of my recipes?",
    "How many times did I run in May 2023?",
    "What tasks are open?",
    "What is overdue?",
    "open tasks for [[Note 3]]",
)


def accuracy(scratch):
    indexes = scoring.open_vaults(scratch / "labelled")
    for file in sorted(scoring.LABELLED.glob("*.jsonl")):
        cases = scoring.labelled(file)
        wrong = [case for case in cases if not scoring.is_exactly_right(scoring.gathered(indexes, case), case)]
        facts, misread = (sum(case["kind"] == "fact" for case in it) for it in (cases, wrong))
        share = 1 - len(wrong) / len(cases)
        row(f"{file.stem}: exactly right", f"{len(cases) - len(wrong)} of {len(cases)}", share >= 0.9, "90%")
        row("  facts misread", f"{misread} of {facts}", misread < 0.02 * facts, "under 2%")


def on_vault(vault, queries):
    """Facts, with no reranker, and the summary of the vault's fullest year."""
    enzyme.compile(vault, llm=False)
    index, questions = enzyme.Index.open(vault), [query["query"] for query in queries]
    search, fact = in_turns(
        questions, lambda it: index.catalyze(it, budget=500), lambda it: index.gather(it, budget=500)
    )
    row("gather on a fact", f"{fact:.2f} ms, {fact / search:.2f}x catalyze", fact <= 1.3 * search, "1.3x")
    years = [note.date[:4] for note in index.list(show=()).notes]
    year = max(set(years), key=years.count)
    (summary,) = in_turns([f"Review my {year}"], index.gather)
    figure = f"{summary:.0f} ms, {summary / search:.0f}x catalyze"
    row(f"a year's summary, {years.count(year):,} notes", figure, summary <= 100 * search, "100x")
    for command in (["gather", questions[0]], ["gather", "What tasks are open?"], ["list"], ["tasks"]):
        row(f"enzyme {' '.join(command)[:34]}", f"{process_seconds(ENZYME, *command, '-p', vault, runs=3):.2f} s")


def at_scale(scratch):
    vault = write_files(scratch / "structured", structured_notes())
    enzyme.compile(vault, llm=False)
    index = enzyme.Index.open(vault)
    (search,) = in_turns([f"what happened to crate {number} by the harbour" for number in range(20)], index.catalyze)
    row(f"{NOTES:,} notes: warm catalyze", f"{search:.1f} ms")
    for question in EXACT_QUESTIONS:
        (exact,) = in_turns([question], index.gather)
        figure = f"{exact:.1f} ms, {exact / search:.1f}x; {index.gather(question).total:,} matches"
        row(f"  {question}", figure, exact <= 10 * search, "10x")


def structured_notes():
    """Passages repeat, which keeps the build short and the search quick, and so the ratios strict."""
    chance, notes = random.Random(1), {}
    for number in range(NOTES):
        day, kind = FIRST_DAY + timedelta(chance.randrange(DAYS)), chance.choice(KINDS)
        friend, due = int(40 * chance.random() ** 2), FIRST_DAY + timedelta(30 * chance.randrange(100))
        lines = [
            f"---\ncreated: {day}\ntags: [{kind}]\nrating: {chance.randint(1, 10)}\n---",
            f"Crate {chance.randrange(3000)} came in at the harbour, and was carried up the hill before the rain.\n",
            *([f"## Log\n- Ran {chance.randint(3, 12)} km.\n"] if chance.random() < 0.1 else []),
            *([f"## Next\n- [{chance.choice(' x')}] Ask [[Note {friend}]] 📅 {due}"] if chance.random() < 0.3 else []),
        ]
        notes[f"Shelf {number % 97}/Note {number}.md"] = "\n".join(lines)
    return notes


def in_turns(questions, *calls):
    """Each call's median, in milliseconds. A shared machine's speed drifts, so they alternate."""
    times = [[] for _ in calls]
    for turn in range(TURNS + 1):
        for call, kept in zip(calls, times, strict=True):
            taken = [1e3 * timed(call, question) for question in questions]
            kept += taken if turn else []  # the first turn only warms up
    return [median(kept) for kept in times]
