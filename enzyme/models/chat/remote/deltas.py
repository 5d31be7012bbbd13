"""Reading a chat completion, streamed or whole, with each server's habits."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import httpx2

from enzyme.models import http
from enzyme.models.chat.calls import tool_call
from enzyme.models.chat.control_tokens import encodable
from enzyme.models.chat.markup import MarkupFilter
from enzyme.models.chat.protocol import Finish, Json, ModelError, ToolCall, ToolSpec, Usage
from enzyme.models.chat.repetition import before_loop
from enzyme.models.chat.wire import CALL_EXTRA, REASONING_CONTENT
from enzyme.models.http import Connection

# A stream that passes this many characters for each token that it was allowed is ignoring its limit.
MOST_CHARACTERS_PER_TOKEN = 16
LARGEST_TOKEN_COUNT = 1 << 31

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",  # Mistral
    "insufficient_system_resource": "length",  # DeepSeek
    "content_filter": "filtered",
    "refusal": "filtered",  # Anthropic
    "safety": "filtered",  # Gemini
    "recitation": "filtered",
}
_STREAMED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}  # OpenRouter's, and their text's key


@dataclass(slots=True)
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""
    extra_content: Any = None  # Gemini's thought signature


class Completion:
    """`read` yields the visible text; the attributes then hold the rest.

    `thinking` holds the text back until </think>, for a server whose template may open the thought.
    """

    def __init__(self, connection: Connection, tools: Sequence[ToolSpec], max_tokens: int, *, thinking: bool) -> None:
        self.markup = MarkupFilter(tools, thinking=thinking)
        self.max_tokens = max_tokens
        self.began_in_thought = thinking
        self.finish: Finish | None = None
        self.reasoning = ""
        self.usage: Usage | None = None
        self._connection, self._tools = connection, tools
        self._calls: list[_PartialCall] = []
        self._details: list[Json] = []
        self._wants_reasoning_back = False
        self._hidden_reasoning_tokens = 0
        self._characters = 0

    @property
    def has_reasoned(self) -> bool:
        return bool(self.reasoning or self.markup.reasoning.strip() or self._hidden_reasoning_tokens)

    @property
    def has_begun_a_call(self) -> bool:
        return bool(self._calls or self.markup.calls())

    @property
    def text(self) -> str:
        looped = before_loop(self.markup.text) if self.finish == "looping" else None
        return (looped or self.markup.text).rstrip()

    def read(self, response: httpx2.Response) -> Iterator[str]:
        try:
            yield from self._read_chunks(response)
        except (httpx2.HTTPError, httpx2.StreamError) as error:
            if not self.finish:
                raise self._connection.broken(error) from None
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            raise self._connection.broken("it is not a chat completion") from None
        if not self.finish:
            raise self._connection.broken("the stream ended early")
        if self.finish == "stop":  # no </think> came, so what was held back is the answer
            yield self._release()
        self.began_in_thought |= self.markup.began_in_thought
        yield self.markup.end()

    def calls(self) -> tuple[ToolCall, ...]:
        if self.finish != "stop":
            return ()
        return tuple([tool_call(call.name, call.arguments, call.id) for call in self._calls] or self.markup.calls())

    def to_send_back(self, calls: Sequence[ToolCall]) -> tuple[Json, ...]:
        """What the server wants to see again with this message, as `wire.message_json` reads it."""
        kept = list(self._details)
        if calls and self._wants_reasoning_back:
            kept.append({"type": REASONING_CONTENT, "text": encodable(self.reasoning)})
        for call, partial in zip(calls, self._calls, strict=False):
            if partial.extra_content:
                kept.append({"type": CALL_EXTRA, "id": call.id, "content": partial.extra_content})
        return tuple(kept)

    def _read_chunks(self, response: httpx2.Response) -> Iterator[str]:
        last_progress = time.monotonic()
        for chunk in self._chunks(response):
            before = self._characters
            yield (text := self._take(chunk))
            if text and before_loop(self.markup.text):
                self.finish = "looping"
                return
            if self._characters > self.max_tokens * MOST_CHARACTERS_PER_TOKEN:
                self.finish = self.finish or "length"
                return
            if self._characters > before:
                last_progress = time.monotonic()
            elif time.monotonic() - last_progress > http.SILENCE_SECONDS:
                url, seconds = self._connection.base_url, http.SILENCE_SECONDS
                raise ModelError(f"{url} kept the stream open but said nothing for {seconds} s: check the server.")

    def _chunks(self, response: httpx2.Response) -> Iterator[Json]:
        """A line with no data, such as a keep-alive comment, gives an empty chunk."""
        if response.headers.get("content-type", "").startswith("application/json"):
            yield json.loads(self._connection.body_of(response))
            return
        for line in _lines(self._connection.pieces_of(response)):
            field, _, value = line.partition(":")
            if field == "error":
                raise self._connection.refusal(500, value)
            if field == "data" and value.strip() == "[DONE]":
                return
            yield json.loads(value) if field == "data" and value.strip() else {}

    def _take(self, chunk: Json) -> str:
        if error := chunk.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise self._connection.refusal(code if isinstance(code, int) else 500, json.dumps({"error": error}))
        if usage := chunk.get("usage"):
            self._take_usage(usage, chunk.get("timings") or {})
        if not chunk.get("choices"):
            return ""
        choice = chunk["choices"][0]
        if reason := choice.get("finish_reason"):
            self.finish = None if reason == "error" else _FINISHES.get(reason.partition(":")[0].lower(), "stop")

        delta = choice.get("delta") or choice.get("message") or {}
        text, reasoning = _split_content(delta.get("content") or delta.get("refusal") or "")
        reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
        self.reasoning += reasoning
        self._wants_reasoning_back |= isinstance(delta.get("reasoning_content"), str)
        self._characters += len(text) + len(reasoning)
        for detail in delta.get("reasoning_details") or []:
            self._extend_details(detail)
        for fragment in delta.get("tool_calls") or []:
            self._extend_call(fragment)
        released = self._release() if self.reasoning else ""  # this server sets reasoning apart itself
        return released + self.markup.feed(encodable(text))

    def _take_usage(self, usage: Json, timings: Json) -> None:
        def count(value: Any) -> int:
            if not 0 <= float(str(value or 0)) < LARGEST_TOKEN_COUNT:
                raise self._connection.broken("its token counts are impossible")
            return int(value or 0)

        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or timings.get("cache_n")
        self.usage = Usage(1, count(usage.get("prompt_tokens")), count(cached), count(usage.get("completion_tokens")))
        self._hidden_reasoning_tokens = count((usage.get("completion_tokens_details") or {}).get("reasoning_tokens"))

    def _release(self) -> str:
        if not (self.began_in_thought and self.markup.is_in_first_thought):
            return ""
        self.markup.end()
        held, self.markup, self.began_in_thought = self.markup.reasoning, MarkupFilter(self._tools), False
        return self.markup.feed(held)

    def _extend_details(self, detail: Json) -> None:
        """A block of reasoning arrives in fragments, with its signature last, and must go back whole."""
        key = _STREAMED_DETAILS.get(detail.get("type", ""))
        last = self._details[-1] if self._details else {}
        if key and all(last.get(field) == detail.get(field) for field in ("type", "index")):
            text = (last.get(key) or "") + (detail.get(key) or "")
            last |= {field: value for field, value in detail.items() if value} | {key: text}
        else:
            self._details.append(dict(detail))

    def _extend_call(self, fragment: Json) -> None:
        index, call_id, function = fragment.get("index"), str(fragment.get("id") or ""), fragment.get("function") or {}
        call = next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        # Ollama sends whole calls under one index, sometimes with no id.
        if call is None or (call_id != call.id if call_id else bool(function.get("name") and call.name)):
            self._calls.append(call := _PartialCall(index, call_id))
            self._characters += MOST_CHARACTERS_PER_TOKEN
        call.name = call.name or function.get("name") or ""
        call.extra_content = call.extra_content or fragment.get("extra_content")
        arguments = function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call.arguments += arguments
        self._characters += len(arguments)


def _split_content(content: str | list[Any]) -> tuple[str, str]:
    """The text and the reasoning in a delta's content, which can be a list of parts."""
    if isinstance(content, str):
        return content, ""
    parts = [{"text": part} if isinstance(part, str) else part for part in content]
    text = "".join(part.get("text") or "" for part in parts if part.get("type", "text") in ("text", "output_text"))
    reasoning = "".join(_split_content(part.get("thinking") or "")[0] for part in parts)
    return text, reasoning


def _lines(pieces: Iterable[bytes]) -> Iterator[str]:
    """Split at newlines only: `iter_lines` also splits at U+2028, which JSON may hold unescaped."""
    line = bytearray()
    for piece in pieces:
        *endings, rest = piece.split(b"\n")
        for ending in endings:
            yield (line + ending).decode(errors="replace")
            line.clear()
        line += rest
    yield line.decode(errors="replace")
