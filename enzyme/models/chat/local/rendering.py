"""Messages to a prompt's text, through a chat template, making up for what that template cannot do."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NoReturn

import xxhash
from jinja2.sandbox import ImmutableSandboxedEnvironment

from enzyme.models.chat.control_tokens import Defuser
from enzyme.models.chat.local.dialects import CALL_OPENERS, HARMONY_ANSWER
from enzyme.models.chat.protocol import Json, Message, ModelError, ToolCall, ToolSpec
from enzyme.models.chat.wire import message_json

CURE = "use an instruction-tuned GGUF, or serve this one with llama-server"
CALL_ID_LENGTH = 9  # Mistral's templates refuse any other

# These stand for text, to find where a template puts it. Defused text cannot hold them.
_REPLY = "<|the reply|>"
_DATE = r"<\|date (.*?)\|>"
_DATE_LINE = re.compile(rf"^[\w' ]+: {_DATE}\.?\n", re.MULTILINE)
_TRAINING_TAG = re.compile(r"(\{%-?\s*)(end)?generation\b")
_CHATML_START, _CHATML_END = "<|im_start|>", "<|im_end|>"


class Renderer:
    """Learns what the template can do by rendering small conversations."""

    def __init__(self, source: str, special_tokens: Collection[str], bos_token: str = "", eos_token: str = "") -> None:
        self.defuse = Defuser(special_tokens)
        self._template = _compiled(source, bos_token=bos_token, eos_token=eos_token)
        self._closes_calls_alike = "<tool_call>" in source
        self._call_tags = ("<tool_call>", "</tool_call>")
        if "<|tool_call_start|>" in special_tokens:
            self._call_tags = ("<|tool_call_start|>", "<|tool_call_end|>")

        hello, system = Message("user", "Hello"), Message("system", "ProbeSystem")
        tool = ToolSpec("ProbeTool", "Probes.", {"type": "object", "properties": {}, "required": []})
        calls = (ToolCall("1", "FirstProbe", {}), ToolCall("2", "SecondProbe", {}))
        results = [Message("tool", "ProbeResult", tool_call_id=call.id) for call in calls]
        one_round = [hello, Message("assistant", "", calls[:1]), results[0]]
        self.is_harmony = "<|channel|>" in source and "<|message|>" in source
        self.opens_thought = self._filled(self._entries([hello]), ()).rstrip().endswith("<think>")
        self._has_system_role = self._shows(system.content, [system, hello])
        self._writes_calls = self._shows("FirstProbe", one_round)
        self._writes_parallel_calls = self._shows("SecondProbe", [hello, Message("assistant", "", calls), *results])
        is_readable = self.is_harmony or any(opener in source or opener in special_tokens for opener in CALL_OPENERS)
        self.calls_tools = (
            is_readable and self._shows(tool.name, [hello], [tool]) and self._shows("ProbeResult", one_round, [tool])
        )

    @property
    def skip_to_answer(self) -> str:
        """What to add to a prompt so that the next token is the answer's, and not reasoning."""
        if self.is_harmony:
            return HARMONY_ANSWER
        return "</think>\n" if self.opens_thought else ""

    def prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> str:
        return self._filled(self._adapted(self._entries(messages)), tools)

    def after_reply(self, messages: Sequence[Message], reply_at: int, tools: Sequence[ToolSpec]) -> str:
        """The part of the prompt that follows `messages[reply_at]`, or nothing if that depends on the reply."""
        if self.is_harmony or (messages[reply_at].tool_calls and not self._closes_calls_alike):
            return ""
        entries = self._entries(messages)
        entries[reply_at] = {"role": "assistant", "content": _REPLY}
        return self._filled(self._adapted(entries), tools).partition(_REPLY)[2]

    def _entries(self, messages: Sequence[Message]) -> list[Json]:
        return [message_json(_with_short_ids(message), self.defuse, for_template=True) for message in messages]

    def _adapted(self, entries: list[Json]) -> list[Json]:
        if not self.calls_tools:  # a resumed chat can hold another model's calls
            entries = [_as_plain_text(entry) for entry in entries if entry["content"] or entry["role"] == "user"]
        elif not self._writes_calls:
            entries = [self._with_calls_in_content(entry) for entry in entries]
        elif not self._writes_parallel_calls:
            entries = _one_call_at_a_time(entries)
        if not self._has_system_role:
            entries = [entry | {"role": "user"} if entry["role"] == "system" else entry for entry in entries]
        return _alternating(entries)

    def _with_calls_in_content(self, entry: Json) -> Json:
        opener, closer = self._call_tags
        calls = [json.dumps(call["function"], ensure_ascii=False) for call in entry.pop("tool_calls", ())]
        parts = [entry["content"], *(f"{opener}\n{call}\n{closer}" for call in calls)]
        return entry | {"content": "\n".join(filter(None, parts))}

    def _shows(self, text: str, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> bool:
        try:
            return text in self._filled(self._entries(messages), tools)
        except ModelError:
            return False

    def _filled(self, entries: list[Json], tools: Sequence[ToolSpec]) -> str:
        try:
            text: str = self._template.render(messages=entries, tools=[tool.as_json() for tool in tools] or None)
        except Exception as error:  # a template is a program, and can fail in any way
            raise ModelError(f"The model's chat template refused the conversation ({error}): {CURE}.") from None
        # A date in the template's header would make the whole prompt new each day. Callers state the date themselves.
        text = re.sub(_DATE, lambda date: datetime.now().strftime(date[1]), _DATE_LINE.sub("", text))
        return _with_system_turn_closed(text)


def _compiled(source: str, **tokens: str) -> Any:
    """In the environment that Transformers gives chat templates, with reasoning off or at its lowest."""

    def raise_exception(message: str) -> NoReturn:
        raise ValueError(message)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    environment.globals.update(
        tokens,
        add_generation_prompt=True,
        enable_thinking=False,
        reasoning_effort="low" if "<|channel|>" in source else environment.undefined(),
        tools_in_user_message=False,  # Llama 3 then lists them in the system turn, which is cached
        raise_exception=raise_exception,
        strftime_now=lambda pattern: f"<|date {pattern}|>",
    )
    try:
        return environment.from_string(_TRAINING_TAG.sub(lambda tag: tag[1] + ("endif" if tag[2] else "if 1"), source))
    except Exception as error:
        raise ModelError(f"The model's chat template is not valid ({error}): {CURE}.") from None


def _with_system_turn_closed(text: str) -> str:
    """SmolLM3's template leaves it open unless there are tools."""
    end = text.find(_CHATML_START, 1)
    if text.startswith(f"{_CHATML_START}system") and end > 0 and _CHATML_END not in text[:end]:
        return f"{text[:end].rstrip()}{_CHATML_END}\n{text[end:]}"
    return text


def _with_short_ids(message: Message) -> Message:
    def short(call_id: str) -> str:
        return call_id and xxhash.xxh3_64_hexdigest(call_id.encode(errors="replace"))[:CALL_ID_LENGTH]

    calls = tuple(replace(call, id=short(call.id)) for call in message.tool_calls)
    return replace(message, tool_calls=calls, tool_call_id=short(message.tool_call_id))


def _as_plain_text(entry: Json) -> Json:
    return {"role": "user" if entry["role"] == "tool" else entry["role"], "content": entry["content"]}


def _one_call_at_a_time(entries: list[Json]) -> list[Json]:
    """Each call as a message of its own, followed by its result."""
    split, calls = [], {}
    for entry in entries:
        if entry.get("tool_calls"):
            calls = {call["id"]: call for call in entry["tool_calls"]}
            continue
        if call := calls.get(entry.get("tool_call_id")):
            split.append({"role": "assistant", "content": "", "tool_calls": [call]})
        split.append(entry)
    return split


def _alternating(entries: list[Json]) -> list[Json]:
    """Many templates refuse two turns of the user's in a row."""
    merged: list[Json] = []
    for entry in entries:
        if merged and merged[-1]["role"] == entry["role"] == "user":
            merged[-1] = entry | {"content": f"{merged[-1]['content']}\n\n{entry['content']}"}
        else:
            merged.append(entry)
    return merged
