import json
import os
import time
from datetime import date
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

import enzyme
from tests.benchmarks.scoring import evidence, ndcg10
from tests.support.pdfs import pdf
from tests.support.vaults import paths, write_files

TODAY = date(2025, 1, 8)  # a Wednesday
FILLER = {
    f"Filler/{number}.md": f"Invoice INV-{number:04} for version 3.{number}.2 was paid by the surveyor. [[Hub]]"
    for number in range(100, 130)
}
NOTES = FILLER | {
    "Hub.md": "Invoices, surveyors, versions and surnames are all listed here.",
    "Lone.md": "Rang Quillfeather.",
    "Id.md": "Chased INV-0042 again.",
    "Version.md": "It broke in 3.12.1, not in 3.1.12.",
    "Slash.md": "We ran an a/b test, in C++.",
    "Band.md": "We talked about to be or not to be, the other way round.",
    "The Who.md": "Loud.",
    "Empty.md": "",
    "Wilhelmina.md": "---\naliases: [Aunt W]\n---\nShe taught me to row.",
    "zh.md": "明天讨论项目预算",
    "th.md": "พรุ่งนี้จะประชุมเรื่องงบประมาณ",
    "ru.md": "Мы обсуждали новые книги.",
    "fr.md": "Le café était fermé.",
    "Daily/2024-12-23.md": "Wrapped presents and burnt the gingerbread. #home/kitchen [[Wilhelmina|my aunt]]",
    "Daily/2025-01-02.md": "Back at my desk. December already feels long ago. More gingerbread. #work",
    "Daily/2025-01-07.md": "Bought a kayak. #home [[Aunt W]]",
    "Daily/2024-01-15.md": "The conference is planned for March 2024, in Ghent.",
    "Daily/2024-03-10.md": "Planned the vegetable beds. Skipped a conference call.",
    "Paper.pdf": pdf(["An introduction."], ["Herons nest in colonies called heronries."]),
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    vault = write_files(tmp_path_factory.mktemp("vault"), NOTES)
    for file in vault.rglob("*.*"):
        os.utime(file, (1e9, 1e9))
    edited = time.mktime((2025, 1, 7, 0, 30, 0, 0, 0, -1))
    os.utime(vault / "Daily/2024-01-15.md", (edited, edited))
    enzyme.compile(vault, llm=False)
    return enzyme.Index.open(vault)


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("Quillfeather", "Lone.md"),
        *((query, "Id.md") for query in ("INV-0042", '"inv-0042"', "was invoice INV-0042 paid by the surveyor?")),
        *((query, "Version.md") for query in ("3.12.1", '"3.12.1"')),
        *((query, "Slash.md") for query in ("a/b", '"a/b"', "c++")),
        *((query, "Band.md") for query in ('"not to be, the other way"', '"To be or not to be"')),
        ("the who", "The Who.md"),
        ("Empty", "Empty.md"),
        ("aunt w", "Wilhelmina.md"),
        ("预算", "zh.md"),
        ("งบประมาณ", "th.md"),
        ("книга", "ru.md"),
        ("CAFE ferme", "fr.md"),
        ("what did I buy", "Daily/2025-01-07.md"),
        ("2024-12-23", "Daily/2024-12-23.md"),
        ("Which conference is planned for March 2024?", "Daily/2024-01-15.md"),
    ],
)
def test_what_comes_first(index, query, note):
    assert paths(index.catalyze(query, today=TODAY))[0] == note


@pytest.mark.parametrize(
    ("query", "days", "since", "until"),
    [
        ("what did I write in December?", ["2024-12-23"], "2024-12-01", "2024-12-31"),
        ("what did I talk about in December", ["2024-12-23"], "2024-12-01", "2024-12-31"),
        ("baking in December", ["2024-12-23"], "2024-12-01", "2024-12-31"),
        ("gingerbread last month", ["2024-12-23"], "2024-12-01", "2024-12-31"),
        ("yesterday", ["2025-01-07"], "2025-01-07", "2025-01-07"),
        ("notes from last week", ["2025-01-02"], "2024-12-30", "2025-01-05"),
        ("what happened since 1 January 2025", ["2025-01-07", "2025-01-02"], "2025-01-01", None),
        ("what changed this week", ["2024-01-15"], "2025-01-06", "2025-01-12"),
        ("what did I do in June 2019", [], "2019-06-01", "2019-06-30"),
    ],
)
def test_a_period_filters_and_is_shown(index, query, days, since, until):
    findings = index.catalyze(query, today=TODAY)
    assert paths(findings) == [f"Daily/{day}.md" for day in days]
    assert (findings.date_range.since, findings.date_range.until, findings.date_range.strict) == (since, until, True)


def test_a_list_that_is_cut_short_says_so(index):
    assert [index.catalyze("this month", limit=limit, today=TODAY).truncated for limit in (1, 2)] == [True, False]


@pytest.mark.parametrize(
    ("filters", "days"),
    [
        ({"tags": ["#Home"]}, ["2024-12-23", "2025-01-07"]),
        ({"tags": ["home", "home/kitchen"]}, ["2024-12-23"]),
        ({"links": ["[[aunt w]]"]}, ["2024-12-23", "2025-01-07"]),
        ({"folders": ["daily/"], "until": date(2024, 3, 10)}, ["2024-01-15", "2024-03-10"]),
        ({"since": date(2025, 1, 7)}, ["2025-01-07"]),
        ({"tags": ["absent"]}, []),
    ],
)
def test_filters_come_before_ranking(index, filters, days):
    assert sorted(paths(index.catalyze("invoice", limit=2, **filters))) == [f"Daily/{day}.md" for day in days]


def test_a_pdf_is_cited_by_page(index):
    result = index.catalyze("where do herons nest").results[0]
    assert (result.file_path, result.page) == ("Paper.pdf", 2)


def test_familiarity_and_similarity_compare_across_queries(index):
    known, unknown = index.catalyze("who taught me to row"), index.catalyze("photosynthesis in algae")
    assert (known.familiarity, unknown.familiarity) == ("well", "none")
    assert known.results[0].similarity > 2 * unknown.results[0].similarity
    similarities = [result.similarity for result in known.results]
    assert similarities == sorted(similarities, reverse=True)


def test_explain_gives_shares_of_the_whole(index):
    signals = index.catalyze("kayak", explain=True).results[0].signals
    assert sum(signals.values()) == pytest.approx(1, abs=0.01)
    assert {"keywords", "meaning"} <= signals.keys()


@given(
    st.text(max_size=30)
    | st.sampled_from(['"', 'a " "', "a AND (b", "\0", "\ud800", "9999-12", "after 2999-12-31", "0 days ago"])
)
def test_any_query_is_only_text(index, query):
    assert len(index.catalyze(query, limit=3).results) <= 3


@given(st.integers(1, 400), st.sampled_from(["invoice paid", "预算", "gingerbread"]))
def test_a_budget_is_never_exceeded(index, budget, query):
    results = index.catalyze(query, budget=budget).results
    assert sum(len((result.file_path + result.content).encode()) for result in results) <= 4 * budget
    assert results or budget < 6


def test_repeated_text_shows_once_even_when_its_first_copy_is_filtered_out(compiled):
    footer = "Generated by the weekly review template."
    index = enzyme.Index.open(compiled({f"{folder}/{number}.md": footer for folder in "ab" for number in range(3)}))
    assert len(index.catalyze("weekly review").results) == 1
    assert paths(index.catalyze("weekly review", folders=["b"])) == ["b/0.md"]


def test_short_text_under_different_headings_is_not_a_repeat(compiled):
    files = {f"{name}.md": f"# Office\n## {name}\nStatus: decommissioned" for name in ("Rack", "Printer")}
    index = enzyme.Index.open(compiled(files))
    assert len(index.catalyze("decommissioned").results) == 2
    assert index.read("Rack").passages[0].heading == "Office > Rack"


def test_a_title_shows_its_notes_prose_and_saved_chats_are_not_evidence(compiled):
    files = {"Sextant.md": "---\nid: sextant\n---\nIt measures the angle between a star and the horizon."}
    index = enzyme.Index.open(compiled(files | {"Chat.md": "---\ndigest-chat: true\n---\nA sextant is a fish."}))
    assert [result.content[:11] for result in index.catalyze("sextant").results] == ["It measures"]


def test_a_link_filter_tells_namesakes_apart(compiled):
    index = enzyme.Index.open(
        compiled({"A/Plan.md": "A", "B/Plan.md": "B", "x.md": "[[A/Plan]]", "y.md": "See [[B/Plan]]"})
    )
    assert paths(index.catalyze("", links=["A/Plan"])) == ["x.md"]


def test_a_long_note_yields_passages_from_start_middle_and_end_with_neighbours_merged(compiled):
    lines = [
        f"Paragraph {number} is about the ordinary weather, which was mild and grey for most of that day."
        for number in range(1200)
    ]
    for at in (3, 600, 601, 1195):
        lines[at] = f"Here at {at} the lighthouse keeper hid a brass key beneath the loose step of the winding stair."
    index = enzyme.Index.open(compiled({"Long.md": "\n\n".join(lines)}))
    results = index.catalyze("where is the brass key hidden", budget=105).results
    assert sorted((result.line_start, result.line_end) for result in results) == [(7, 7), (1201, 1203), (2391, 2391)]


def test_relevance_on_the_example_vault(example_vault):
    """The labels are model-labelled. The floors stand a little under what is measured."""
    index = enzyme.Index.open(example_vault)
    queries = [json.loads(line) for line in Path(__file__).with_name("example_queries.jsonl").read_text().splitlines()]
    facts, themes = ([query for query in queries if query["kind"] == kind] for kind in ("fact", "theme"))
    assert mean(ndcg10(paths(index.catalyze(it["query"])), it["relevant"]) for it in facts) >= 0.8
    assert mean(ndcg10(paths(index.catalyze(it["query"])), it["relevant"]) for it in themes) >= 0.33
    packed = [[(hit.file_path, hit.content) for hit in index.catalyze(it["query"], budget=500).results] for it in facts]
    assert mean(evidence(shown, it["evidence"], 500) for shown, it in zip(packed, facts, strict=True)) >= 0.83
