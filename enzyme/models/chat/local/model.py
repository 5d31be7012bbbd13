"""A GGUF running in this process."""

import atexit
import codecs
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event

from enzyme.models.chat.local import parallel
from enzyme.models.chat.local.dialects import Dialect, Harmony
from enzyme.models.chat.local.prompt_cache import PromptCache, shared_length
from enzyme.models.chat.local.sampling import Grammar, Sampler
from enzyme.models.chat.local.saved_states import SavedStates
from enzyme.models.chat.local.template import ChatTemplate
from enzyme.models.chat.local.vocabulary import Vocabulary, start_backend
from enzyme.models.chat.local.weights import Weights
from enzyme.models.chat.markup import MarkupFilter
from enzyme.models.chat.protocol import (
    REASONING_TOKENS,
    ChatModel,
    ContextOverflow,
    Finish,
    Json,
    Message,
    Reply,
    ReplyStream,
    ToolSpec,
    Usage,
)
from enzyme.models.chat.read_ahead import ReadAhead
from enzyme.models.chat.repetition import before_loop

DEFAULT_WINDOW = 8192
READ_AHEAD_BATCH_TOKENS = 32  # on a CPU; a reply or a new aim waits for the batch in progress
CHECKPOINT_EVERY_TOKENS = 128
_BARE_CALL_STARTS = ("{", '{"', "{\n")


@dataclass(frozen=True, slots=True)
class _Spoken:
    """A conversation up to the model's latest reply, as the tokens that were really evaluated."""

    messages: list[Message]
    tools: list[ToolSpec]
    tokens: list[int]


class LocalModel(ChatModel):
    in_process = True

    def __init__(self, path: Path, max_context: int | None = None) -> None:
        start_backend()
        self._weights = Weights(path)
        with ExitStack() as on_failure:
            on_failure.callback(self._weights.close)
            self._vocabulary = on_failure.enter_context(closing(Vocabulary(path)))
            self._template = ChatTemplate(self._vocabulary)
            on_failure.pop_all()
        self._spoken: _Spoken | None = None
        self._saved: SavedStates | None = None
        self._read_ahead = ReadAhead()
        self.name = path.stem
        self.window = min(max_context or DEFAULT_WINDOW, self._vocabulary.trained_window or DEFAULT_WINDOW)
        self.calls_tools = self._template.renderer.calls_tools
        atexit.register(self._stop_reading_ahead)  # llama.cpp must not be at work while the process is torn down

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
        may_call = may_call and bool(tools) and not schema
        renderer = self._template.renderer
        skips_thought = bool(schema) or (renderer.is_harmony and not may_call)
        prompt = self._prompt(messages, tools) + (self._template.skip_to_answer if skips_thought else [])
        if len(prompt) >= self.window:
            raise ContextOverflow(f"The prompt is too long for a window of {self.window} tokens: shorten it.")
        dialect = Harmony(in_answer=skips_thought) if renderer.is_harmony else Dialect()
        markup = MarkupFilter(tools, thinking=renderer.opens_thought and not skips_thought, verbatim=bool(schema))

        with self._read_ahead.paused(), ExitStack() as stack:
            grammar = stack.enter_context(closing(Grammar(self._vocabulary, schema))) if schema else None
            sampler = Sampler(grammar) if may_call or schema else self._sampler_without_calls(tools)
            evaluated_before = self._cache.evaluated
            self._prepare(messages, tools, prompt[:-1], stop)
            cached = len(self._cache.tokens) - (self._cache.evaluated - evaluated_before)
            tokens = self._cache.generate(prompt, sampler, stop)
            written, finish = yield from self._write(tokens, dialect, markup, max_tokens, stop)

        text = (before_loop(markup.text) if finish == "looping" else None) or markup.text
        calls = tuple(markup.calls()) if finish == "stop" else ()
        message = Message("assistant", text.rstrip(), calls)
        self._spoken = None if finish == "looping" else _Spoken([*messages, message], list(tools), prompt + written)
        yield Reply(message, finish, Usage(1, len(prompt), cached, len(written)))

    def write_json(
        self, system: str, prompts: Iterable[str], schema: Json, max_tokens: int
    ) -> Iterator[tuple[int, str]]:
        with self._read_ahead.paused():
            writer = parallel.Writer(self._weights, self._vocabulary, self._template, system)
            yield from writer.write_json(prompts, schema, max_tokens)

    def warm(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str = "") -> None:
        messages, tools = list(messages), list(tools)
        batch_size = None if self._weights.on_gpu else READ_AHEAD_BATCH_TOKENS

        def read(outdated: Event) -> None:
            cache, target = self._cache, self._opening(messages, tools, user_start)[: self.window - 1]
            if shared_length(cache.tokens, target) == len(target):
                return
            self._prepare(messages, tools, target, outdated)
            turn_start = shared_length(self._opening(messages, tools), target)
            for end in [*range(turn_start, len(target), CHECKPOINT_EVERY_TOKENS), len(target)]:
                if end > len(cache.tokens) and cache.extend(target[len(cache.tokens) : end], outdated, batch_size):
                    cache.checkpoint(is_landmark=end == turn_start)

        self._read_ahead.aim(read)

    def has_read(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str) -> bool:
        cache, target = self.__dict__.get("_cache"), self._opening(messages, tools, user_start)
        return cache is not None and shared_length(cache.tokens, target) == len(target)

    def keep_state_in(self, folder: Path | None) -> None:
        self._saved = SavedStates(folder, self._weights.fingerprint) if folder else None

    def purge_state(self) -> None:
        with self._read_ahead.paused():
            if self._saved:
                self._saved.purge()

    def count_prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
        awaits_user = messages[-1].role in ("system", "assistant")
        return len(self._prompt([*messages, Message("user", "?")] if awaits_user else messages, tools))

    def count_text(self, text: str) -> int:
        return len(self._vocabulary.tokenize(self._template.renderer.defuse(text)))

    def close(self) -> None:
        atexit.unregister(self._stop_reading_ahead)
        self._weights.cancel_loading()
        self._stop_reading_ahead()
        if self._saved:
            self._saved.wait()
        if cache := self.__dict__.pop("_cache", None):
            cache.context.close()
        self._weights.close()
        self._vocabulary.close()

    @cached_property
    def _cache(self) -> PromptCache:
        return PromptCache(self._weights, self.window)

    def _stop_reading_ahead(self) -> None:
        with self._read_ahead.paused():
            pass

    def _sampler_without_calls(self, tools: Sequence[ToolSpec]) -> Sampler:
        """A model that is denied the token that opens a call tends to write the call's JSON without it."""
        starts = [self._vocabulary.tokenize(start)[0] for start in _BARE_CALL_STARTS] if tools else []
        return Sampler(banned=self._template.call_openers, banned_first=starts)

    def _write(
        self, tokens: Iterator[int], dialect: Dialect, markup: MarkupFilter, max_tokens: int, stop: Event
    ) -> Generator[str, None, tuple[list[int], Finish]]:
        """Yields the visible text. Reasoning has an allowance of its own, apart from `max_tokens`."""
        special = self._vocabulary.special_tokens
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        written: list[int] = []
        reasoning_tokens = 0
        finish: Finish | None = None
        for token in tokens:
            if self._vocabulary.ends_reply(token):
                finish = "stop"
                break
            written.append(token)
            piece = decoder.decode(self._vocabulary.piece(token))
            if text := markup.feed(dialect.special(piece) if token in special else dialect.text(piece)):
                yield text
                if before_loop(markup.text):
                    finish = "looping"
                    break
            if markup.is_in_thought:
                reasoning_tokens += 1
            if stop.is_set() or len(written) - min(reasoning_tokens, REASONING_TOKENS) >= max_tokens:
                break
        if text := markup.end():
            yield text
        return written, finish or ("cancelled" if stop.is_set() else "length")

    def _prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> list[int]:
        """Extends the tokens already spoken, because templates rewrite past replies, which would lose the cache."""
        offered = tools if self.calls_tools else ()
        spoken = self._spoken
        if spoken and spoken.tools == list(tools) and spoken.messages == list(messages[: len(spoken.messages)]):
            ending = self._template.after_reply(messages, len(spoken.messages) - 1, offered)
            if ending:
                return spoken.tokens + ending
        return self._template.prompt(messages, offered)

    def _opening(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str = "") -> list[int]:
        """The tokens that start every prompt made of `messages` and a user's turn that begins with `user_start`."""
        one, other = (self._prompt([*messages, Message("user", user_start + text)], tools) for text in ("A", "1"))
        return one[: max(shared_length(one, other) - 1, 0)]  # the last could merge with what follows

    def _prepare(self, messages: Sequence[Message], tools: Sequence[ToolSpec], prompt: list[int], stop: Event) -> None:
        """Leave in the cache only a start of `prompt`, which reaches at least to the end of the system message."""
        self._cache.rewind_for(prompt)
        if messages and messages[0].role == "system":
            fixed = prompt[: shared_length(self._opening(messages[:1], tools), prompt)]
            self._cache.read_fixed(fixed, self._saved, stop)
