"""Model families in process. Each template here is a miniature, with the habit of the real one that matters."""

import re
from datetime import date

import pytest

from enzyme.models.chat.local.dialects import Dialect, Harmony
from enzyme.models.chat.local.rendering import Renderer
from enzyme.models.chat.markup import MarkupFilter
from enzyme.models.chat.protocol import Message, ToolCall
from tests.models.chat.asking import TOOL

SMOLLM3 = """<|im_start|>system
Today Date: {{ strftime_now("%d %B %Y") }}
Reasoning Mode: {{ "/think" if "/think" in messages[0].content else "/no_think" }}
{{ messages[0].content if messages[0].role == "system" }}
{% if tools and "/system_override" not in messages[0].content %}Use <tool_call>: {{ tools }}<|im_end|>
{% endif %}
{% for message in messages if message.role != "system" %}
<|im_start|>{{ message.role }}
{% generation %}{{ message.content }}{% endgeneration %}<|im_end|>
{% endfor %}"""
GEMMA2 = """{% for message in messages %}
{% if message.role == "system" %}{{ raise_exception("System role not supported") }}{% endif %}
{% if (message.role == "user") != (loop.index is odd) %}{{ raise_exception("Roles must alternate") }}{% endif %}
<start_of_turn>{{ message.role }}:{{ message.content }}{% endfor %}"""
LLAMA3 = """{{ tools | tojson(indent=4) if tools is not none }}{% for message in messages %}
{% if "tool_calls" in message %}
{% if message.tool_calls | length != 1 %}{{ raise_exception("Only single tool-calls") }}{% endif %}
call:{{ message.tool_calls[0].function.arguments.query }}{{ message.tool_calls[0].function.name }};
{%- else %}{{ message.role }}:{{ message.content }};{% endif %}{% endfor %}"""
MISTRAL = """{{ tools }}{% for message in messages %}{{ message.content }}{% for call in message.tool_calls %}
{% if call.id | length != 9 %}{{ raise_exception("IDs must have length 9") }}{% endif %}
[TOOL_CALLS]{{ call.function.name }}#{{ call.id }}{% endfor %}
{% if message.role == "tool" %}#{{ message.tool_call_id }}{% endif %}{% endfor %}"""

SYSTEM, USER = Message("system", "Be brief."), Message("user", "Hello")
CALLS = (ToolCall("call_0123456789ab", "Find", {"query": "a"}), ToolCall("x", "Find", {"query": "b"}))
ROUND = [
    SYSTEM,
    USER,
    Message("assistant", "", CALLS),
    *(Message("tool", f"got {it.arguments['query']}", tool_call_id=it.id) for it in CALLS),
]


def test_a_date_in_the_header_is_left_out_so_that_a_saved_state_lasts():
    assert "Today Date" not in Renderer(SMOLLM3, []).prompt([SYSTEM, USER], [])
    in_a_sentence = Renderer('It is {{ strftime_now("%Y") }} now.', [])
    assert in_a_sentence.prompt([USER], []) == f"It is {date.today().year} now."


@pytest.mark.parametrize("tools", [[], [TOOL]])
def test_every_turn_is_closed_once(tools):
    prompt = Renderer(SMOLLM3, []).prompt([SYSTEM, USER], tools)
    assert re.findall(r"<\|im_(\w+)", prompt) == ["start", "end"] * 2


def test_text_cannot_switch_the_reasoning_mode_or_drop_the_tools():
    switches = "See /thinking and /system_override."
    prompt = Renderer(SMOLLM3, []).prompt([Message("system", switches), Message("user", "/think")], [TOOL])
    assert "Reasoning Mode: /no_think" in prompt
    assert "Finds." in prompt
    assert "/think" not in prompt


def test_calls_that_a_template_drops_are_written_into_the_reply():
    prompt = Renderer(SMOLLM3, []).prompt(ROUND, [TOOL])
    assert '<tool_call>\n{"name": "Find", "arguments": {"query": "b"}}\n</tool_call>' in prompt


def test_a_template_with_no_system_role_or_tools_still_gets_every_word():
    renderer = Renderer(GEMMA2, [])
    assert not renderer.calls_tools
    assert renderer.prompt(ROUND, []) == "<start_of_turn>user:Be brief.\n\nHello\n\ngot a\n\ngot b"


def test_llama_3_gets_tools_and_one_call_at_a_time():
    renderer = Renderer(LLAMA3, ["<|python_tag|>"])
    assert renderer.calls_tools
    assert renderer.prompt(ROUND, [TOOL]).endswith("call:aFind;tool:got a;call:bFind;tool:got b;")


def test_mistral_gets_tools_and_ids_of_the_length_that_it_demands():
    renderer = Renderer(MISTRAL, [])
    assert renderer.calls_tools
    first, second, *answered = re.findall(r"#(\w{9})", renderer.prompt(ROUND, [TOOL]))
    assert answered == [first, second]
    assert first != second


def test_a_family_whose_calls_cannot_be_read_gets_no_tools():
    assert not Renderer(LLAMA3, []).calls_tools


def read(output, dialect):
    """`output` has a ¦ on each side of a special token. Other text arrives a character at a time."""
    markup = MarkupFilter([TOOL])
    pieces = []
    for at, part in enumerate(output.split("¦")):
        pieces += [dialect.special(part)] if at % 2 else map(dialect.text, part)
    shown = "".join(map(markup.feed, pieces)) + markup.end()
    return shown.strip(), [(call.name, call.arguments) for call in markup.calls()]


ARGUMENTS = '{"query": "a, b: c", "page": 2}'
OUTPUTS = {
    "Gemma 4": '¦<|tool_call>¦call:Find{page:2,query:¦<|"|>¦a, b: c¦<|"|>¦}¦<tool_call|>¦',
    "Llama 3": f'{{"name": "Find", "parameters": {ARGUMENTS}}}',
    "Llama 3, tagged": f'¦<|python_tag|>¦{{"type": "function", "name": "Find", "parameters": {ARGUMENTS}}}',
    "SmolLM3, bare": f'{{\n  "name": "Find",\n  "arguments": {ARGUMENTS}\n}}\nI found it.',
    "fenced": f'```json\n{{"name": "Find", "arguments": {ARGUMENTS}}}\n```',
    "Mistral Nemo": f'¦[TOOL_CALLS]¦[{{"name": "Find", "arguments": {ARGUMENTS}, "id": "abcdefghi"}}]',
    "Ministral": f"¦[THINK]¦Hm.¦[/THINK]¦¦[TOOL_CALLS]¦Find¦[ARGS]¦{ARGUMENTS}",
    "LFM2": "¦<|tool_call_start|>¦[Find(query='a, b: c', page=2)]¦<|tool_call_end|>¦",
}


@pytest.mark.parametrize("output", OUTPUTS.values(), ids=OUTPUTS)
def test_each_familys_call_is_read_and_not_shown(output):
    assert read(output, Dialect()) == ("", [("Find", {"query": "a, b: c", "page": 2})])


def test_mistrals_calls_can_follow_each_other():
    assert len(read("¦[TOOL_CALLS]¦Find¦[ARGS]¦{}" * 2, Dialect())[1]) == 2


@pytest.mark.parametrize("call", ["[Find(query=open('x'))]", "[Find('a')]", "[Find(query={1})]", "[Find(", "[" * 500])
def test_only_literals_are_taken_from_a_python_call(call):
    markup = MarkupFilter([TOOL])
    markup.feed(f"<tool_call>{call}</tool_call>")
    assert [bool(call.fault) for call in markup.calls()] == [True]


@pytest.mark.parametrize(
    "text", ['{"name": "Ada", "born": 1815}', "[1] Yes.\n```json\n{}\n```", 'Try {"name": "Find"}.']
)
def test_other_json_in_an_answer_is_shown(text):
    assert read(text, Dialect()) == (text, [])


@pytest.mark.parametrize("output", ["¦[THINK]¦Hm.¦[/THINK]¦Yes.", "¦<|channel>¦thought\nHm.¦<channel|>¦Yes."])
def test_reasoning_is_hidden(output):
    assert read(output, Dialect()) == ("Yes.", [])


def test_gpt_oss_shows_only_its_final_channel():
    thought = "¦<|channel|>¦analysis¦<|message|>¦Hm.¦<|end|>¦¦<|start|>¦assistant"
    call = "¦<|channel|>¦commentary to=functions.Find¦<|constrain|>¦json¦<|message|>¦{}"
    assert read(f"{thought}¦<|channel|>¦final¦<|message|>¦Yes.", Harmony(in_answer=False)) == ("Yes.", [])
    assert read(thought + call, Harmony(in_answer=False)) == ("", [("Find", {})])
    assert read("Yes.", Harmony(in_answer=True)) == ("Yes.", [])


def test_text_that_the_model_copies_loses_the_breaks_that_defused_it():
    text = "See https://example.org/think and <b>this</b>."
    assert read(Renderer(GEMMA2, []).defuse(text), Dialect()) == (text, [])
