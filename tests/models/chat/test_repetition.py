import pytest

from enzyme.models.chat.repetition import before_loop

EXCERPT = "Caroline went to the support group on 7 May 2023, and found the stories there very moving indeed."


def first_cut(text):
    """As when the text is streamed."""
    return next(filter(None, (before_loop(text[:length]) for length in range(0, len(text), 4))), None)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("She did. " + f"{EXCERPT} " * 7, f"She did. {EXCERPT}"),
        ("So:\n" + "".join(f"[{number}] {EXCERPT}\n" for number in range(8, 15)), f"So:\n[8] {EXCERPT}"),
        ("".join(f"{number}. {EXCERPT} [2]\n" for number in range(1, 8)), f"1. {EXCERPT} [2]"),
        ("It was " + "very " * 200, "It was very"),
        ("她去了。" + "然后她又去了公园。" * 60, "她去了。然后她又去了公园。"),
    ],
    ids=["a sentence", "numbered excerpts", "a numbered list", "a word", "no spaces"],
)
def test_a_loop_is_cut_after_its_first_copy(text, kept):
    assert first_cut(text).rstrip() == kept


@pytest.mark.parametrize(
    "text",
    [
        "".join(
            f"- 2026-05-{day:02}: Ran five kilometres along the canal before breakfast, feeling good.\n"
            for day in range(1, 31)
        ),
        f"{EXCERPT} {EXCERPT} That is written twice in the note. " + "-" * 300,
        "| Day | Done |\n|---|---|\n" + "|      |      |\n" * 31,
        "".join(f"{number}. Ran 5 km\n" for number in range(1, 10)),
    ],
    ids=["one line on many days", "two copies and a rule", "an empty table", "a short list"],
)
def test_text_that_repeats_for_a_reason_is_left_alone(text):
    assert first_cut(text) is None
