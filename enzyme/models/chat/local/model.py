"""A GGUF running in this process."""

import codecs
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event, Thread

from enzyme.models.chat.local import parallel
from enzyme.models.chat.local.prompt_cache import PromptCache, shared_length
from enzyme.models.chat.local.sampling import Sampler
from enzyme.models.chat.local.template import ChatTemplate
from enzyme.models.chat.local.weights import Weights
from enzyme.models.chat.markup import MarkupFilter
from enzyme.models.chat.protocol import (
    ChatModel,
    ContextOverflow,
    Finish,
    Json,
    Message,
    ModelError,
    Reply,
    ReplyStream,
    ToolSpec,
    Usage,
)

DEFAULT_WINDOW = 8192


@dataclass(frozen=True, slots=True)
class _Spoken:
    """A conversation up to the model's latest reply, as the tokens that were really evaluated."""

    messages: list[Message]
    tools: list[ToolSpec]
    tokens: list[int]


class LocalModel(ChatModel):
    def __init__(self, path: Path, max_context: int | None = None) -> None:
        self._weights = Weights(path)
        self._template = ChatTemplate(self._weights)
        self._spoken: _Spoken | None = None
        self._warming: Thread | None = None
        self._stop_warming = Event()
        self.name = path.stem
        self.window = min(max_context or DEFAULT_WINDOW, self._weights.trained_window)
        self.calls_tools = self._template.calls_tools

    def reply(
        self,
        messages: Sequence[Message],
        tools: Sequence[ToolSpec],
        *,
        max_tokens: int,
        may_call: bool,
        stop: Event,
        schema: Json | None = None,
    ) -> ReplyStream:
        self._settle()
        prompt = self._prompt(messages, tools)
        if len(prompt) >= self.window:
            raise ContextOverflow(f"The prompt is too long for a window of {self.window} tokens: shorten it.")
        cached = self._cache.rewind_for(prompt[:-1])
        special = self._template.special_tokens
        sampler = Sampler(banned=[] if may_call else [token for token in special if special[token] == "<tool_call>"])
        markup = MarkupFilter(thinking=self._template.opens_thought)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._read_fixed_part(messages, tools, prompt, stop)

        written: list[int] = []
        unread = prompt[len(self._cache.tokens) :]
        finish: Finish = "length"
        while len(written) < min(max_tokens, self.window - len(prompt)):
            if not self._cache.extend(unread, stop):
                finish = "cancelled"
                break
            token = sampler.choose(self._cache.context.logits(-1))
            if self._weights.ends_reply(token):
                finish = "stop"
                break
            written.append(token)
            unread = [token]
            hidden = token in special and special[token].startswith(("<|", "<｜"))
            if not hidden and (text := markup.feed(decoder.decode(self._weights.piece(token)))):
                yield text
        if text := markup.end():
            yield text

        calls = tuple(markup.calls(tools)) if finish == "stop" else ()
        message = Message("assistant", markup.text.rstrip(), calls)
        self._spoken = _Spoken([*messages, message], list(tools), prompt + written)
        yield Reply(message, finish, Usage(1, len(prompt), cached, len(written)))

    def write_json(
        self, system: str, prompts: Iterable[str], schema: Json, max_tokens: int
    ) -> Iterator[tuple[int, str]]:
        self._settle()
        return parallel.write_json(self._weights, self._template, system, prompts, schema, max_tokens)

    def warm(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str = "") -> None:
        def evaluate() -> None:
            with contextlib.suppress(ModelError):  # the next reply meets the same failure, and reports it
                opening = self._opening(messages, tools)[: self.window - 1]
                self._cache.rewind_for(opening)
                self._read_fixed_part(messages, tools, opening, self._stop_warming)
                if self._cache.extend(opening[len(self._cache.tokens) :], self._stop_warming):
                    self._cache.checkpoint()

        self._settle()
        messages = list(messages)
        self._warming = Thread(target=evaluate, daemon=True)
        self._warming.start()

    def count_prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
        awaits_user = messages[-1].role in ("system", "assistant")
        return len(self._prompt([*messages, Message("user", "?")] if awaits_user else messages, tools))

    def count_text(self, text: str) -> int:
        return len(self._weights.tokenize(self._template.defuse(text)))

    def close(self) -> None:
        self._settle()
        if cache := self.__dict__.pop("_cache", None):
            cache.context.close()
        self._weights.close()

    @cached_property
    def _cache(self) -> PromptCache:
        return PromptCache(self._weights, self.window)

    def _settle(self) -> None:
        """End the warm-up at its next batch. What it has evaluated stays in the cache."""
        if self._warming:
            self._stop_warming.set()
            self._warming.join()
            self._warming = None
        self._stop_warming.clear()

    def _prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> list[int]:
        """Extends the tokens already spoken, because templates rewrite past replies, which would lose the cache."""
        offered = tools if self.calls_tools else ()
        spoken = self._spoken
        if spoken and spoken.tools == list(tools) and spoken.messages == list(messages[: len(spoken.messages)]):
            ending = self._template.after_reply(messages, len(spoken.messages) - 1, offered)
            if ending:
                return spoken.tokens + ending
        return self._template.prompt(messages, offered)

    def _opening(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> list[int]:
        """The tokens that start every prompt made of `messages` and a user's turn."""
        one, other = (self._prompt([*messages, Message("user", text)], tools) for text in ("A", "1"))
        return one[: shared_length(one, other) - 1]  # the last could merge with the user's first

    def _read_fixed_part(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], prompt: list[int], stop: Event
    ) -> None:
        """Checkpoint a recurrent model after the system message, where a new or compacted chat resumes."""
        if self._weights.is_recurrent and messages[0].role == "system":
            fixed = prompt[len(self._cache.tokens) : shared_length(self._opening(messages[:1], tools), prompt)]
            if fixed and self._cache.extend(fixed, stop):
                self._cache.checkpoint()
