import re
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import enzyme
from enzyme.questions.reader.language.lexicon import lexicon
from tests.questions.conftest import TODAY
from tests.support.vaults import paths, write_files

THINGS = [
    "anchor",
    "barrow",
    "candle",
    "dahlia",
    "easel",
    "fiddle",
    "gasket",
    "hammock",
    "inkwell",
    "jigsaw",
    "kettle",
    "lantern",
    "mallet",
    "nutmeg",
    "oboe",
]


def said(number):
    thing, other = THINGS[number % len(THINGS)], THINGS[number * 7 % len(THINGS)]
    return f"We mended the {thing} beside the {other} in bay {number}."


@pytest.fixture(scope="module")
def long_notes(tmp_path_factory):
    days = [date(2025, 11, 1) + timedelta(day) for day in range(31)]
    notes = {f"Daily/{day}.md": " ".join(said(day.day * 10 + at) for at in range(6)) for day in days}
    notes["Meetings/8.md"] = "\n\n".join(f"**Speaker {'AB'[at % 2]}**: {said(at)} {said(at + 500)}" for at in range(80))
    notes["Meetings/9.md"] = "We decided to sell the kettle."
    vault = write_files(tmp_path_factory.mktemp("long"), notes)
    enzyme.compile(vault, llm=False)
    return enzyme.Index.open(vault)


def size(evidence):
    return sum(len(result.file_path.encode()) + len(result.content.encode()) for result in evidence.results)


@pytest.mark.parametrize("question", ["Summarise [[Roof]]", "give me the gist of the roof note", "what's in [[Roof]]?"])
def test_a_named_note_that_fits_is_read_whole(ask, question):
    evidence = ask(question)
    assert (evidence.want, set(paths(evidence)), evidence.coverage) == ("summary", {"Roof.md"}, 1)
    assert "lime mortar" in evidence.results[0].content


def test_a_long_note_is_covered_from_end_to_end_in_whole_sentences(ask, long_notes):
    evidence = ask("Summarise meeting 8", of=long_notes, budget=300)
    text = "\n".join(result.content for result in evidence.results)
    bays = [int(bay) % 500 for bay in re.findall(r"bay (\d+)\.", text)]
    assert {bay // 20 for bay in bays} == {0, 1, 2, 3}
    assert re.sub(r"Speaker [AB]: |We mended the \w+ beside the \w+ in bay \d+\.|[…\s]", "", text) == ""
    assert text.startswith("Speaker ")
    assert 1000 < size(evidence) <= 1200
    assert f"{evidence.coverage:.0%} of the text" in evidence.reading


def test_a_large_window_reads_a_meeting_whole(ask, long_notes):
    assert ask("Summarise [[8]]", of=long_notes, window=4096).coverage < 1
    assert ask("Summarise [[8]]", of=long_notes, window=128_000).coverage == 1


@pytest.mark.parametrize("question", ["Do my monthly review for November", "What happened in November 2025?"])
def test_a_month_is_covered_day_by_day(ask, long_notes, question):
    evidence = ask(question, of=long_notes, budget=1000)
    assert list(dict.fromkeys(paths(evidence))) == [f"Daily/2025-11-{day:02}.md" for day in range(1, 31)]
    assert size(evidence) <= 4000


def test_a_fact_inside_a_numbered_note(ask, long_notes):
    assert paths(ask("what was said about the kettle in meeting 9", of=long_notes)) == ["Meetings/9.md"]
    assert set(paths(ask("decisions in meeting 8", of=long_notes))) == {"Meetings/8.md"}


def test_a_comparison_reads_both_sides(ask):
    assert list(dict.fromkeys(paths(ask("Compare [[Roof]] and [[Boiler]]")))) == ["Roof.md", "Boiler.md"]
    assert {result.date[:7] for result in ask("compare February with March").results} >= {"2026-02", "2026-03"}


def test_a_briefing_has_their_note_the_latest_mentions_and_their_tasks(ask):
    contents = [result.content for result in ask("Prepare me for Ada").results]
    assert "keeps bees" in contents[0]
    assert any("Lunch with" in content for content in contents)
    assert any(content.startswith("- [ ] Ask") for content in contents)


def test_a_timeline_is_in_date_order_and_reaches_both_ends(example_vault, ask):
    evidence = ask("How has my thinking on Dad's care changed?", of=enzyme.Index.open(example_vault))
    dates = [result.date for result in evidence.results]
    assert (evidence.want, dates) == ("timeline", sorted(dates))
    assert dates[0] < "2026-01" < "2026-10" < dates[-1]


def test_themes_are_the_leading_entities(example_vault, ask):
    evidence = ask("What themes keep coming up?", of=enzyme.Index.open(example_vault))
    assert evidence.want == "themes"
    assert "#garden" in evidence.reading
    assert "#daily" not in evidence.reading
    assert len(set(paths(evidence))) == len(evidence.results) >= 6


def test_a_kind_of_note_can_be_left_out(ask):
    assert "Clippings/Mortar.md" in paths(ask("why use lime mortar"))
    assert paths(ask("why use lime mortar, not clippings"))[0] == "Roof.md"
    assert "Clippings/Mortar.md" not in paths(ask("why use lime mortar, not clippings"))


def test_a_follow_up_searches_the_note_that_was_summed_up(ask):
    assert set(paths(ask("Summarise [[Roof]]", "which mortar?"))) == {"Roof.md"}
    assert paths(ask("Summarise [[Roof]]", "what pressure should the boiler have?"))[0] == "Boiler.md"


def test_a_draft_is_evidence_only_when_it_is_named(compiled, ask):
    files = {"Plan.md": enzyme.as_draft("The quince is ripe.\n\n- [ ] Pick it\n"), "Tree.md": "The quince flowered."}
    index = enzyme.Index.open(compiled(files))
    assert paths(ask("is the quince ripe?", of=index)) == ["Tree.md"]
    assert ask("open tasks", of=index).total == 0
    assert {result.draft for result in ask("Summarise [[Plan]]", of=index).results} == {True}


def test_arguments_reach_the_same_reading_as_words(ask):
    by_words, by_arguments = ask("films rated 9 or more"), ask("good ones", want="list", where=["rating >= 9"])
    assert paths(by_arguments) == paths(by_words)
    assert set(paths(ask("mortar", notes=["Roof"]))) == {"Roof.md"}


CUES = sorted({" ".join(phrase) for cues in lexicon().cues.values() for phrase, _ in cues})
OTHERS = """films drama rating spent Ada roof [[Roof]] [[None]] #x 8 0 1999 90s 1e9 9999-99 May Friday week I run
    “a” £ / - ' İ 上个月"""


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(CUES) | st.sampled_from(OTHERS.split()), max_size=7), min_size=1, max_size=2))
def test_any_words_in_any_order_give_evidence_within_the_budget(index, questions):
    thread = []
    for words in questions:
        evidence = index.gather(" ".join(words), earlier=thread, budget=80, today=TODAY)
        thread = evidence.thread
        assert size(evidence) <= 320
        assert (evidence.total is None) == (evidence.answer is None)
