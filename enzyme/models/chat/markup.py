"""Separating a model's visible text from its reasoning and tool calls, however the stream is split."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

from enzyme.models.chat.control_tokens import restore
from enzyme.models.chat.protocol import Json, ToolCall, ToolSpec

_CLOSERS = {
    "<think>": "</think>",
    "<tool_call>": "</tool_call>",
    "<function=": "</function>",  # some models write this block with no <tool_call> around it
}
_TAGS = (*_CLOSERS, "</think>", "</tool_call>", "<tool_response>", "</tool_response>")
_TAG = re.compile("(?<!`)(?:" + "|".join(_TAGS) + ")")  # after a backtick, a tag is being quoted
_MID_SENTENCE = re.compile(r"""(?:[\w,] | ["'(“])\Z""")

_QWEN_XML_ARGUMENT = re.compile(r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_GLM_ARGUMENT = re.compile(r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL)


class MarkupFilter:
    """Feed it the stream and show what it returns. `thinking` says that the prompt has opened <think>."""

    def __init__(self, *, thinking: bool = False) -> None:
        self.text = ""
        self.reasoning = ""
        self.began_in_thought = False
        self._call_texts: list[str] = []
        self._open = "<think>" if thinking else ""
        self._held = ""
        self._previous = " "

    def feed(self, piece: str) -> str:
        self._held += piece
        shown = ""
        while True:
            if self._open:
                body, closed, rest = self._held.partition(_CLOSERS[self._open])
                if not closed:
                    return shown
                self._close(body + closed if self._open == "<function=" else body)
                self._held = rest
            elif tag := _TAG.search(self._previous + self._held, 1):
                shown += self._show(tag.start() - 1)
                if "think" in tag[0] and (_MID_SENTENCE.search(self.text[-2:]) or self.text.count("```") % 2):
                    shown += self._show(len(tag[0]))  # the answer is about the tag
                    continue
                self._held, self._previous = self._held[len(tag[0]) :], " "
                if tag[0] in _CLOSERS:
                    self._open = tag[0]
                elif tag[0] == "</think>":
                    # The server's template opened the thought, so everything so far was reasoning.
                    self.began_in_thought, self.reasoning, self.text, shown = True, self.text, "", ""
            else:
                start = self._held.rfind("<")
                may_be_tag = start >= 0 and any(tag.startswith(self._held[start:]) for tag in _TAGS)
                return shown + self._show(start if may_be_tag else len(self._held))

    @property
    def is_in_first_thought(self) -> bool:
        return self._open == "<think>" and not self.reasoning and not self.text

    def end(self) -> str:
        """The last of the visible text. A block that was never closed stays hidden."""
        if self._open:
            self._close(self._held)
            self._held = ""
        return self._show(len(self._held)) if len(self._held) <= 2 else ""

    def calls(self, tools: Sequence[ToolSpec]) -> list[ToolCall]:
        return [_parse_call(text.strip(), tools) for text in self._call_texts]

    def _show(self, length: int) -> str:
        visible, self._held = self._held[:length], self._held[length:]
        self._previous = visible[-1:] or self._previous
        visible = visible if self.text else visible.lstrip()
        self.text += visible
        return visible

    def _close(self, body: str) -> None:
        if self._open == "<think>":
            self.reasoning += body
        else:
            self._call_texts.append(body if self._open == "<tool_call>" else self._open + body)
        self._open = ""


def tool_call(name: Any, arguments: Any, call_id: str = "") -> ToolCall:
    """A call from a name and arguments as a model gave them: an object, or JSON text."""
    call_id = call_id or f"call_{os.urandom(6).hex()}"
    name = name if isinstance(name, str) and re.fullmatch(r"[\w.-]{1,64}", name) else "unknown"
    if isinstance(arguments, str):
        arguments = _json_or(arguments.strip() or "{}", None)
    if not isinstance(arguments, dict):
        return ToolCall(call_id, name, {}, "The arguments are not a valid JSON object.")
    return ToolCall(call_id, name, restore(arguments))


def _parse_call(text: str, tools: Sequence[ToolSpec]) -> ToolCall:
    if text.startswith("{"):
        call = _json_or(text, {})
        return tool_call(call.get("name"), call.get("arguments", call.get("parameters", {})) if call else None)
    if function := re.match(r"<function=([^>\n]*)>", text):
        name, pairs, opened = function[1], _QWEN_XML_ARGUMENT.findall(text), text.count("<parameter=")
    else:
        name, pairs, opened = text.partition("<")[0], _GLM_ARGUMENT.findall(text), text.count("<arg_key>")
    if opened > len(pairs):
        return tool_call(name.strip(), None)
    # These formats do not quote or type their values, so the tool's schema says which are not strings.
    schemas: Json = next((tool.parameters.get("properties", {}) for tool in tools if tool.name == name.strip()), {})
    typed = {key for key, schema in schemas.items() if schema.get("type", "string") != "string"}
    values = {key.strip(): value for key, value in pairs}
    return tool_call(name.strip(), {key: _typed(value) if key in typed else value for key, value in values.items()})


def _typed(value: str) -> Any:
    return _json_or({"True": "true", "False": "false", "None": "null"}.get(value.strip(), value), value)


def _json_or(text: str, otherwise: Any) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return otherwise
