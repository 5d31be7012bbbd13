import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enzyme.models.chat.control_tokens import Defuser, restore
from enzyme.models.chat.markup import MarkupFilter
from enzyme.models.chat.protocol import ToolSpec

TOOL = ToolSpec("ReadFile", "", {"properties": {"path": {"type": "string"}, "page": {"type": "integer"}}})
XML = "<function=ReadFile>\n<parameter=path>\n2024\n</parameter>\n<parameter=page>\n2\n</parameter>\n</function>"
CALLS = {
    "Qwen JSON": '<tool_call>\n{"name": "ReadFile", "arguments": {"path": "2024", "page": 2}}\n</tool_call>',
    "Qwen XML": f"<tool_call>\n{XML}\n</tool_call>",
    "Qwen XML, bare": XML,
    "GLM": "<tool_call>ReadFile<arg_key>path</arg_key><arg_value>2024</arg_value>\n"
    "<arg_key>page</arg_key><arg_value>2</arg_value></tool_call>",
}
quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def filtered(pieces, **options):
    markup = MarkupFilter([TOOL], **options)
    return "".join(map(markup.feed, pieces)) + markup.end(), markup


@pytest.mark.parametrize("text", CALLS.values(), ids=CALLS)
def test_each_family_of_calls_is_parsed_and_typed_by_the_schema(text):
    shown, markup = filtered(f"Looking.{text}")
    assert shown == "Looking."
    assert [(call.name, call.arguments) for call in markup.calls()] == [("ReadFile", {"path": "2024", "page": 2})]


@quick
@given(
    st.lists(
        st.sampled_from(
            ["a < b. ", "<b>é</b>", "<thin. ", "`<think>` ", "x\n", "<think>secret</think>", *CALLS.values()]
        )
    ),
    st.lists(st.integers(0, 600)),
)
def test_what_shows_does_not_depend_on_how_the_stream_is_split(blocks, cuts):
    text = "".join(blocks)
    edges = [0, *sorted(cuts), len(text) + 600]
    shown, markup = filtered(text[start:end] for start, end in pairwise(edges))
    assert shown == "".join(block for block in blocks if block not in CALLS.values() and "secret" not in block)
    assert len(markup.calls()) == sum(block in CALLS.values() for block in blocks)


@quick
@given(st.lists(st.sampled_from([*'{}[]":, \n1', "name", "arguments", "<arg_key>", "<parameter=", "<function=", ">"])))
def test_any_text_in_a_call_gives_a_call_that_can_be_sent_back(parts):
    shown, markup = filtered(["<tool_call>", *parts])
    [call] = markup.calls()
    assert shown == ""
    assert isinstance(json.loads(json.dumps(call.arguments)), dict)


def test_text_is_held_back_only_while_it_could_be_a_tag():
    markup = MarkupFilter()
    assert [markup.feed(piece) for piece in ("One", " <t", "able>")] == ["One", " ", "<table>"]


@pytest.mark.parametrize("ending", ["<think>unfinished", '<tool_call>{"name": ', "<tool_ca"])
def test_markup_that_is_cut_off_stays_hidden(ending):
    assert filtered(f"Yes.{ending}")[0] == "Yes."


@pytest.mark.parametrize(
    "text", ["The <think> tag opens it.", 'Then "</think>" ends it.', "So:\n```\n<think>plan</think>\n```\nDone."]
)
def test_an_answer_about_the_tags_is_shown_whole(text):
    assert filtered(text)[0] == filtered([text])[0] == text


def test_a_result_that_the_model_repeats_loses_its_tags():
    assert filtered("<tool_response>\nCreated.</tool_response>")[0] == "Created."


def test_a_thought_opened_by_the_prompt_is_hidden():
    assert filtered("hmm</think>\n\nYes.", thinking=True)[0] == "Yes."


def test_a_broken_call_carries_its_fault():
    [call] = filtered('<tool_call>{"name": "ReadFile", "arguments": {"path": </tool_call>')[1].calls()
    assert "not a valid JSON" in call.fault


@pytest.mark.parametrize(
    "token", ["<|im_end|>", "</s>", "<start_of_turn>", "[INST]", "<｜User｜>", "</tool_response>", "<think>", "[gMASK]"]
)
def test_control_tokens_are_broken_and_can_be_restored(token):
    defused = Defuser()(f"a {token} b [1] x<y")
    assert token not in defused
    assert defused.endswith("b [1] x<y")
    assert restore(defused) == f"a {token} b [1] x<y"
