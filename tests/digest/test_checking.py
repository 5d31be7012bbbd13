import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import enzyme
from digest.core.checking.citations import Resolver, markers
from digest.core.checking.support import Grounds, check
from digest.core.checking.verdict import with_markers
from digest.core.sources import Ledger, Source
from tests.digest.conftest import MOORING, answer
from tests.support.vaults import write_files

EXCERPTS = {
    "Boat.md": "The dinghy is moored at Gull Creek, on buoy seven. The fee is £1,240.00 a year. Ask [[Odile]].",
    "Daily/2023-05-08.md": "Yesterday I met Dr. Okafor, who said that the roof needs new flashing before winter.",
    "Beans.md": "The runner beans were sown on the ninth of May, beside the shed.",
    "猫.md": "我的猫叫小白，它喜欢吃鱼。",
}
SOURCES = [
    Source(path, text, "", 1, 1, None, number, "2023-05-08", "", "", path.startswith("Daily"))
    for number, (path, text) in enumerate(EXCERPTS.items(), start=1)
]


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    aliased = {"Boat.md": f"---\naliases: [Pipit]\n---\n{EXCERPTS['Boat.md']}"}
    vault = write_files(tmp_path_factory.mktemp("checked"), EXCERPTS | aliased)
    enzyme.compile(vault, llm=False)
    resolver = Resolver(Ledger(SOURCES), (), enzyme.Index.open(vault))
    return lambda text, question="What is known?": check(text, Grounds(question, SOURCES, []), resolver)


@pytest.mark.parametrize(
    ("text", "cited", "unverified"),
    [
        ("Yes [1, 99].", [1], ["[99]"]),
        ("See [x](#1) and [[No Such Note]].", [], ["[x](#1)", "[[No Such Note]]"]),
        ("See [[Boat|it]], Boat.md and [it](Boat.md).", [1], []),
        ("See Invented.md or [this](https://example.org).", [], ["Invented.md", "[this](https://example.org)"]),
        ("In [2024], `rows[77]` and rows[0] were - [x] done at [10:30].", [], []),
        ("[1 and 91], [92, p. 2], [93: Fake], 【94†source】, [0].", [1], ["[91]", "[92]", "[93]", "[94]", "[0]"]),
        ("See Other/Boat.md and [[Other/Boat]].", [], ["Other/Boat.md", "[[Other/Boat]]"]),
        ("See [[Pipit]] and [source 2-3].", [1, 2, 3], []),
        (r"[[Boat\|it]], [a](Boat.md#Boat), [b](<Boat.md>), [c](obsidian://open?vault=v&file=Boat.md)", [1], []),
        ("Ask [[Odile]].", [1], []),
    ],
)
def test_citations_are_checked_against_what_was_shown(verdict, text, cited, unverified):
    result = verdict(text)
    assert ([source.number for source in result.sources], result.unverified) == (cited, unverified)


def test_naming_a_note_cites_the_excerpts_under_that_heading_or_else_all_of_them(chat, compiled):
    vault = compiled({"Zebra.md": "# Food\n\nThe zebra eats grass.\n\n# Sleep\n\nThe zebra sleeps standing up.\n"})
    for text, headings in (("[[Zebra#sleep]]", ["Sleep"]), ("[[Zebra]]", ["Food", "Sleep"])):
        assert sorted(it.heading for it in answer(chat(vault, [text])[0], "zebra habits").sources) == headings


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("It is moored on buoy 7. Dr. Okafor says the roof needs flashing.", [[1], [2]]),
        ("According to your notes, the mooring costs £1240 a year.", [[1]]),
        ("You met Okafor on Sunday, May 7th, 2023.", [[2]]),
        ("2023-05-07", [[2]]),
        ("They were sown on 9 May.", [[3]]),
        ('He said "the roof needs … flashing", and the dinghy is at Gull Creek.', [[1, 2]]),
        ('You wrote "Yesterday (= 7 May 2023) I met Dr. Okafor".', [[2]]),
        ("**Main Points:**\n1. Beans are beside the shed\n2. The dinghy's buoy is seven", [[], [3], [1]]),
        ("你的猫叫小白。", [[4]]),
    ],
)
def test_a_sentence_that_rests_on_the_excerpts_is_matched_to_them_and_not_flagged(verdict, text, sources):
    result = verdict(text)
    assert ([sorted(sentence.sources) for sentence in result.sentences], result.flags) == (sources, [])


@pytest.mark.parametrize(
    ("text", "kind", "flagged"),
    [
        ('Okafor said "the roof is beyond saving" [2].', "quotation", "the roof is beyond saving"),
        ("Okafor said ‘the roof needs new tiles’.", "quotation", "the roof needs new tiles"),
        ("> The dinghy is moored beside the shed", "quotation", "The dinghy is moored beside the shed"),
        ("[1] Boat.md\nThe dinghy is on buoy nine.", "quotation", "The dinghy is on buoy nine."),
        ("Written on 8 May 2023:\nI met the winter.", "quotation", "I met the winter."),
        ("The dinghy is moored at Heron Creek.", "name", "Heron"),
        ("The fee is £1,420 a year.", "number", "1,420"),
        ("The dinghy is on buoy eight.", "number", "eight"),
        ("You met Okafor on 6 May 2023.", "date", "6 May 2023"),
        ("You met Okafor on 7 May 2022.", "date", "7 May 2022"),
        ("You met Okafor in June 2023.", "date", "June 2023"),
        ("You met Okafor on Friday.", "date", "Friday"),
        ("Regular painting keeps a hull sound [1].", "sentence", "Regular painting keeps a hull sound [1]."),
        ("The notes do not say, but it was probably Bach in the end.", "name", "Bach"),
    ],
)
def test_what_is_in_no_excerpt_is_flagged(verdict, text, kind, flagged):
    [flag] = verdict(text).flags
    assert (flag.kind, flag.text, text[flag.start : flag.end]) == (kind, flagged, flagged)


def test_the_words_of_the_question_do_not_support_its_answer(verdict):
    [flag] = verdict("The dinghy at Gull Creek is green.", "What colour is the dinghy at Gull Creek?").flags
    assert flag.kind == "sentence"
    [flag] = verdict("Bach said that the roof needs flashing.", "Who spoke of the roof?").flags
    assert flag.text == "Bach"


def test_code_adds_the_markers_that_the_model_left_out_or_got_wrong(verdict):
    text = "It is on buoy seven [1]. The beans are beside the shed. The roof needs flashing [1]."
    marked = "It is on buoy seven [1]. The beans are beside the shed. [3] The roof needs flashing [1]. [2]"
    assert with_markers(text, verdict(text).sentences) == marked
    assert [citation.numbers for citation in markers("A [1, 2], b [[3]] and `[4]`.")] == [(1, 2)]


def test_flags_and_matches_reach_the_answer_and_its_json(chat, vault):
    result = answer(chat(vault, ['It is at Gull Creek. The note calls it "a leaky old tub".'])[0], MOORING)
    shown = result.as_json()
    assert result.cited_text.startswith("It is at Gull Creek. [1] ")
    assert (shown["sentences"][0]["sources"], shown["sources"][0]["cited"]) == ([1], True)
    assert (shown["flags"], shown["unverified"]) == (
        [{"kind": "quotation", "text": "a leaky old tub"}],
        ["a leaky old tub"],
    )


PIECES = [
    *"[]()\"'“”`>#*\n .:,-",
    "[[",
    "]]",
    "1",
    "31",
    "2023",
    "May ",
    "2023-99-99",
    "ninth",
    "Boat.md",
    "İ",
    "猫",
    "٣",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gets_a_verdict_whose_spans_lie_inside_it(verdict, text):
    result = verdict(text)
    assert all(0 <= it.start <= it.end <= len(text) for it in [*result.flags, *result.sentences])
