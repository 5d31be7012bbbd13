"""Reading a chat completion, streamed or whole, with each server's habits."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import httpx2

from enzyme.models.chat.control_tokens import encodable
from enzyme.models.chat.markup import MarkupFilter, tool_call
from enzyme.models.chat.protocol import Json, ToolCall, ToolSpec, Usage
from enzyme.models.http import Connection


@dataclass(slots=True)
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: str = ""


class Completion:
    """`read` yields the visible text; the attributes then hold the rest.

    `thinking` holds the text back until </think>, for a server whose template may open the thought.
    """

    def __init__(self, connection: Connection, *, thinking: bool = False) -> None:
        self.markup = MarkupFilter(thinking=thinking)
        self.began_in_thought = thinking
        self.finish_reason = ""
        self.reasoning = ""
        self.reasoning_details: list[Json] = []
        self.usage: Usage | None = None
        self._connection = connection
        self._calls: list[_PartialCall] = []

    def read(self, response: httpx2.Response) -> Iterator[str]:
        try:
            for chunk in self._chunks(response):
                yield self._take(chunk)
        except (httpx2.HTTPError, httpx2.StreamError) as error:
            if not self.finish_reason:
                raise self._connection.broken(error) from None
        except (ValueError, TypeError, AttributeError, LookupError):
            raise self._connection.broken("it is not a chat completion") from None
        if self.finish_reason in ("", "error"):
            raise self._connection.broken("the stream ended early")
        if self.finish_reason != "length":  # no </think> came, so what was held back is the answer
            yield self._release()
        self.began_in_thought |= self.markup.began_in_thought
        yield self.markup.end()

    def calls(self, tools: Sequence[ToolSpec]) -> tuple[ToolCall, ...]:
        declared = [tool_call(call.name, call.arguments, call.id) for call in self._calls]
        return tuple(declared or self.markup.calls(tools))

    def _chunks(self, response: httpx2.Response) -> Iterator[Json]:
        if response.headers.get("content-type", "").startswith("application/json"):
            yield json.loads(response.read())
            return
        for line in _lines(response):
            field, _, value = line.partition(":")
            if field == "error":
                raise self._connection.refusal(500, value)
            if field == "data" and value.strip() == "[DONE]":
                return
            if field == "data" and value.strip():
                yield json.loads(value)

    def _take(self, chunk: Json) -> str:
        if error := chunk.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise self._connection.refusal(code if isinstance(code, int) else 500, json.dumps({"error": error}))
        if usage := chunk.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
            cached = cached or (chunk.get("timings") or {}).get("cache_n") or 0
            prompt, completion = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
            self.usage = Usage(1, int(prompt), int(cached), int(completion))
        if not chunk.get("choices"):
            return ""
        choice = chunk["choices"][0]
        delta = choice.get("delta") or choice.get("message") or {}
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        self.reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
        self.reasoning_details += delta.get("reasoning_details") or []
        for fragment in delta.get("tool_calls") or []:
            self._extend_call(fragment)
        released = self._release() if self.reasoning else ""  # this server sets reasoning apart itself
        return released + self.markup.feed(encodable(delta.get("content") or delta.get("refusal") or ""))

    def _release(self) -> str:
        if not (self.began_in_thought and self.markup.is_in_first_thought):
            return ""
        self.markup.end()
        held, self.markup, self.began_in_thought = self.markup.reasoning, MarkupFilter(), False
        return self.markup.feed(held)

    def _extend_call(self, fragment: Json) -> None:
        index, call_id, function = fragment.get("index"), str(fragment.get("id") or ""), fragment.get("function") or {}
        call = next((call for call in reversed(self._calls) if index in (None, call.index)), None)
        # Ollama sends whole calls under one index, sometimes with no id.
        if call is None or (call_id != call.id if call_id else bool(function.get("name") and call.name)):
            self._calls.append(call := _PartialCall(index, call_id))
        call.name = call.name or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call.arguments += arguments if isinstance(arguments, str) else json.dumps(arguments)


def _lines(response: httpx2.Response) -> Iterator[str]:
    """Split at newlines only: `iter_lines` also splits at U+2028, which JSON may hold unescaped."""
    rest = b""
    for received in response.iter_bytes():
        *lines, rest = (rest + received).split(b"\n")
        yield from (line.decode(errors="replace") for line in lines)
    yield rest.decode(errors="replace")
