import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enzyme.vault.readers.passages import MAX_ADDRESS_CHARACTERS, MAX_BYTES
from enzyme.vault.source import comment_spans
from tests.support.notes import documents, read_text


def shown(text):
    return [passage.shown or passage.text for passage in read_text(text).passages]


@pytest.mark.parametrize(
    "text",
    [
        "Book at [the page](https://example.com/book?a=1) or https://example.com/other.",
        "Ask [[People/Ada|her]] about [[Roof#Tiles]], **soon**, with `[[code]]` and ==care==.",
        "- [ ] Pay\n  - [x] https://example.com/bill\n- [/] File it",
        "| Room |  | Cost |\n|-|-|-|\n| Hall |  | £4 |",
        "https://example.com/alone",
        "![[Books.base]]",
        "![Talk](https://youtu.be/abc) and ![[photo.png]]",
    ],
)
def test_text_is_shown_as_written(text):
    assert shown(text) == [text.replace("|-|-|-|\n", "").replace("|  |", "| |")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask [[Ada]].", "Ask Ada."),
        ("See ![badge](https://example.com/b.svg) ![](data:image/png;base64,QUJD) it", "See it"),
        ('See <a href="https://example.com">this</a>', "See (https://example.com) this"),
        ("## [Hotel](https://example.com)\n\nQuiet.", "[Hotel](https://example.com)\nQuiet."),
        ("## Links\n\nhttps://example.com", "Links\nhttps://example.com"),
        ("---\nsite: https://example.com %% mine %%\nby: '[[Ada]]'\n---", "site: https://example.com\nby: Ada"),
    ],
)
def test_marks_are_kept_only_where_they_say_something(text, expected):
    assert shown(text) == [expected]


@pytest.mark.parametrize("text", ["[[Roof %% a/secret %%]]", "---\n<!-- secret: secret -->\nkept: yes\n---\n"])
def test_a_comment_in_a_link_or_around_a_property_is_one(text):
    assert shown(text) in (["Roof"], ["kept: yes"])


def test_a_row_deep_in_a_table_has_its_header():
    rows = "".join(f"| Part {number} | {number} |\n" for number in range(100))
    first, *later = read_text("| Name | Count |\n|-|-|\n" + rows).passages
    assert (first.context, {passage.context for passage in later}) == ("", {"| Name | Count |\n[…]"})


def test_an_item_deep_in_a_list_has_its_parents():
    items = "".join(f"    - Thing number {number}\n" for number in range(60))
    passages = read_text(f"- Trip\n  - [ ] Pack\n{items}\nAfterwards. " + "More words. " * 30).passages
    assert passages[-2].context == "- Trip\n  - [ ] Pack\n[…]"
    assert passages[-1].context == ""


def test_a_long_run_of_addresses_is_kept_whole_in_bounded_passages():
    addresses = [f"https://example.com/{number}" for number in range(500)]
    texts = shown("Links:\n" + "\n".join(addresses))
    assert "\n".join(texts).split("\n") == ["Links:", *addresses]
    assert max(map(len, texts)) < MAX_BYTES + MAX_ADDRESS_CHARACTERS


words = st.sampled_from(
    ["tide", "Harbour.", "[a map](https://e.org/map)", "**very**", "[[Boats/Tern|the boat]]", "明天。"]
)


@given(st.lists(words, min_size=100, max_size=400))
def test_both_forms_of_a_long_paragraph_are_cut_at_the_same_words(chosen):
    passages = read_text(" ".join(chosen)).passages
    assert "".join("".join(it.shown or it.text for it in passages).split()) == "".join("".join(chosen).split())
    for passage in passages:
        for word in ("tide", "Harbour", "very", "明天"):
            assert (passage.shown or passage.text).count(word) == passage.text.count(word)


@settings(max_examples=400)
@given(documents, st.sampled_from(["%% {} %%", "<!-- {} -->"]), documents)
def test_nothing_from_a_comment_is_kept(before, comment, after):
    hidden = "secret [secret](https://secret.org) [secret:: secret]"
    text = before + comment.format(hidden) + after
    place = text.index("secret")
    if any(start <= place and place + len(hidden) <= end for start, end in comment_spans(text)):
        note = read_text(text)
        assert "secret" not in repr((note.passages, note.tasks, note.properties))


@settings(max_examples=400)
@given(documents)
def test_tasks_and_fields_stand_on_their_true_lines(text):
    note, lines = read_text(text), text.split("\n")
    for task in note.tasks:
        assert re.search(r"\[|TODO", lines[task.line - 1])
    for entry in note.properties:
        assert ":" in lines[entry.line - 1]
