import unicodedata

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from enzyme.errors import EnzymeError
from enzyme.vault.drafts import adopted, as_draft, is_draft
from enzyme.vault.source import comment_spans, property_lines, replace_body, split_source
from tests.support.notes import documents, read_text

DRAFT = as_draft("---\ntags: [plan]\n---\n# Café\n\nOpen in May.\n")


def rewritten(text):
    """As an editor of properties saves it."""
    head, body = split_source(text)
    properties = yaml.safe_load(head.strip("-\n")) | {"seen": True}
    return "---\n" + yaml.safe_dump(properties, default_style='"') + f"---\n\n{body}"


@pytest.mark.parametrize(
    "saved",
    [
        *(DRAFT, "\ufeff" + DRAFT, DRAFT.replace("\n", "\r\n"), DRAFT.rstrip(), DRAFT + "\n\n", rewritten(DRAFT)),
        *(unicodedata.normalize("NFD", DRAFT), DRAFT.replace("[plan]", "[plan")),
    ],
)
def test_a_draft_saved_another_way_is_still_one(saved):
    assert is_draft(saved)


def test_editing_the_body_or_removing_the_mark_adopts_a_draft():
    assert read_text(DRAFT).is_draft
    assert not read_text(DRAFT.replace("May", "June")).is_draft
    assert not read_text(adopted(DRAFT)).is_draft
    assert adopted(as_draft("Text\n")) == "Text\n"


def test_the_mark_is_no_content():
    note = read_text(DRAFT)
    assert (note.tags, note.properties, [it.text for it in note.passages]) == (["plan"], [], ["Open in May."])


@given(documents)
def test_any_text_can_be_a_draft(text):
    draft = as_draft(text)
    assert read_text(draft).is_draft
    assert as_draft(draft).count("digest-draft") == 1
    assert draft.endswith(split_source(text)[1])


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("---\na: 1\n---", "Body\n", "---\na: 1\n---\nBody\n"),
        ("---\na: 1\n---\nOld", "---\nIntro\n---\nBody", "---\na: 1\n---\n---\nIntro\n---\nBody"),
        ("Old", "---\nIntro\n---\nBody", "\n---\nIntro\n---\nBody"),
        ("---\na: b: c\n---\nOld", "Body", "---\na: b: c\n---\nBody"),
        ("Old", "---\na: 1\n---\nBody", "---\na: 1\n---\nBody"),
        (
            "---\ndc:title: T\ndc:creator: C\n---\nOld",
            "---\ndc:title: U\n---\nBody",
            "---\ndc:title: U\ndc:creator: C\n---\nBody",
        ),
        (
            "\ufeff---\r\n# why\r\nTags: [\r\n a\r\n ]\r\n# kept\r\nn:   '01' # note\r\n---\r\nOld",
            "---\nnew: x\nn: '01'\ntags:\n- b\n---\nBody\n",
            "\ufeff---\r\n# why\r\ntags:\r\n- b\r\n# kept\r\nn:   '01' # note\r\nnew: x\r\n---\r\nBody\r\n",
        ),
    ],
)
def test_replacing_the_body_keeps_the_properties(old, new, result):
    assert replace_body(old, new) == result


@pytest.mark.parametrize("frontmatter", ['{"a": 1, "b": 2}', "a: &x 1\nb: *x", "a: b: c", "  a: 1\n  b: 2"])
def test_properties_that_cannot_be_merged_are_refused(frontmatter):
    with pytest.raises(EnzymeError, match="frontmatter"):
        replace_body(f"---\n{frontmatter}\n---\nOld", "---\na: 3\n---\nNew")


mappings = st.dictionaries(st.text("ab:", min_size=1, max_size=3), st.text("x: #-\n") | st.lists(st.text("y")))


@given(mappings.filter(bool), mappings.filter(bool))
def test_merging_is_an_update_by_key(old, new):
    head, _ = split_source(replace_body(*(f"---\n{yaml.safe_dump(it)}---\nBody" for it in (old, new))))
    assert next(yaml.safe_load_all(head)) == old | new


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\ndc:a: \udce9\n# why\nb: [\n  x\n  ]\n---", (7, {"dc:a": range(1, 2), "b": range(3, 6)})),
        ("---\na: b: c\n---\nBody", (3, {})),
        ("---\nIntro\n---\n", (0, {})),
    ],
    ids=["whole", "broken", "prose"],
)
def test_property_lines(text, expected):
    assert property_lines(text) == expected


def test_comment_spans():
    text = (
        "\ufeff---\r\na: x %% one %%\r\n---\r\n##\u00a0É `%%` [l](a%%b)\r\n\r\n| [[A|b]] | %% two %% |\r\n|-|-|\r\n\r\n"
        "[Owner]: Ada\r\n\r\n> <!-- three\r\n> --> é\udce9\r\n\r\n%% four\r\n\r\nto the end"
    )
    found = [text[start:end] for start, end in comment_spans(text)]
    assert found == ["%% one %%", "%% two %%", "<!-- three\r\n> -->", "%% four\r\n\r\nto the end"]


@settings(max_examples=300)
@given(documents)
def test_comment_spans_are_in_order_and_begin_at_a_mark(text):
    position = 0
    for start, end in comment_spans(text):
        assert position <= start < end <= len(text)
        assert text[start:].startswith(("%%", "<!--", "<%"))
        position = end
