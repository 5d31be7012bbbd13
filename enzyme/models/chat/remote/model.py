"""A model behind an OpenAI-compatible endpoint."""

import contextlib
import itertools
import queue
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import Event, Thread

from enzyme.models.chat.protocol import (
    REASONING_TOKENS,
    ChatModel,
    ContextOverflow,
    Json,
    Message,
    ModelError,
    Notice,
    Reply,
    ReplyStream,
    ToolSpec,
    Usage,
)
from enzyme.models.chat.read_ahead import POLL_SECONDS, ReadAhead
from enzyme.models.chat.remote.deltas import Completion
from enzyme.models.chat.remote.requests import Habits, Request
from enzyme.models.chat.remote.servers import discover
from enzyme.models.chat.wire import estimate_text, overestimate_prompt
from enzyme.models.endpoint import Endpoint
from enzyme.models.http import Connection, Refusal, Retries, patiently

KEY_CURE = "name the variable that holds its key with --api-key-env, since OPENAI_API_KEY alone goes only to OpenAI"
WINDOW_SHARE_AFTER_OVERFLOW = 0.75  # when the server does not state its window
LARGEST_CORRECTION = 2.0  # of our token estimate, from one reply's usage
UNANSWERED_BEFORE_GIVING_UP = 4

_OVERFLOW = re.compile(r"context.{0,20}(length|size|window)|prompt is too long", re.IGNORECASE)
_STATED_WINDOW = re.compile(r'(?:"n_ctx":\s*|context length (?:is|of) (?:only )?)(\d{1,9})')
_FENCED = re.compile(r"\A```(?:json)?\s*(.*?)\s*```\Z", re.DOTALL)

Show = Callable[[str | Notice], None]


class EndpointModel(ChatModel):
    def __init__(self, endpoint: Endpoint, max_context: int | None = None) -> None:
        self._connection = Connection(endpoint, KEY_CURE)
        self._max_context = max_context
        self._undercount = 1.0
        self._read_ahead = ReadAhead()
        self.server = patiently(lambda: discover(self._connection, endpoint.model), _print_to_stderr)
        self.habits = Habits(self.server)
        self.name = self.server.model
        self.window = self.server.usable_window(max_context)
        self.calls_tools = self.server.calls_tools
        self._begins_in_thought = self.server.opens_thought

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
        request = Request(messages, tools if self.calls_tools else (), max_tokens, may_call and not schema, schema)
        # A thread does the blocking reads, so that `stop` takes effect while the server is silent.
        arrivals: queue.SimpleQueue[str | Notice | Completion | Exception] = queue.SimpleQueue()
        abandoned = Event()
        shown = ""
        outcome: Completion | None = None
        # A request sent beside the warm-up would land in another slot and evaluate everything again.
        with self._read_ahead.paused(stop), contextlib.ExitStack() as stack:
            stack.callback(abandoned.set)
            if self._room(request) <= 0:
                raise ContextOverflow(f"The prompt is too long for a window of {self.window} tokens: shorten it.")
            if not stop.is_set():
                _in_thread(lambda: self._answer(request, abandoned, arrivals.put), arrivals.put)
            while not (outcome or stop.is_set()):
                try:
                    arrival = arrivals.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(arrival, Exception):
                    raise arrival
                if isinstance(arrival, Completion):
                    outcome = arrival
                else:
                    shown += arrival if isinstance(arrival, str) else ""
                    yield arrival
        if outcome:
            yield self._finished(outcome, request)
        else:
            yield Reply(Message("assistant", shown), "cancelled", self._estimated_usage(request, shown))

    def write_json(
        self, system: str, prompts: Iterable[str], schema: Json, max_tokens: int
    ) -> Iterator[tuple[int, str]]:
        finished: queue.SimpleQueue[tuple[int, Completion | Exception]] = queue.SimpleQueue()
        abandoned = Event()

        def start(position: int, prompt: str) -> None:
            messages = [Message("system", system), Message("user", prompt)]
            request = Request(messages, (), max_tokens, schema=schema)
            if self._room(request) < max_tokens:
                finished.put((position, ContextOverflow(f"A prompt exceeds {self.window} tokens: raise the window.")))
            else:
                _in_thread(lambda: self._answer(request, abandoned), lambda it: finished.put((position, it)))

        waiting, running, answered, unanswered = enumerate(prompts), 0, 0, 0
        failure: Exception | None = None
        try:
            while True:
                for position, prompt in itertools.islice(waiting, 0 if failure else self.server.slots - running):
                    start(position, prompt)
                    running += 1
                if not running:
                    break
                position, outcome = finished.get()
                running -= 1
                if isinstance(outcome, Exception):
                    failure = failure or outcome
                    continue
                if _has_only_reasoned(outcome):
                    unanswered += 1
                else:
                    answered += 1
                if unanswered >= UNANSWERED_BEFORE_GIVING_UP and not answered:
                    failure = failure or ModelError(f"{self.name} reasons past its token limit: use another model.")
                yield position, _json_in(outcome)
        finally:
            abandoned.set()
        if failure:
            raise failure

    def warm(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str = "") -> None:
        placeholder = Message("user", f"{user_start}?")
        request = Request([*messages, placeholder], tools if self.calls_tools else (), 1, may_call=True)
        if self._connection.is_private and self.server.is_free and self._room(request) > 0:
            self._read_ahead.aim(lambda outdated: self._complete(request, 1, outdated))

    def count_prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
        return round(overestimate_prompt(messages, tools if self.calls_tools else ()) * self._undercount)

    def count_text(self, text: str) -> int:
        return estimate_text(text)

    def close(self) -> None:
        self._connection.close()

    def _room(self, request: Request) -> int:
        return self.window - self.count_prompt(request.messages, request.tools)

    def _limit(self, request: Request) -> int:
        """Servers count reasoning against the limit."""
        allowance = REASONING_TOKENS if self.habits.always_reasons else 0
        return max(1, min(request.max_tokens + allowance, self._room(request)))

    def _answer(self, request: Request, abandoned: Event, show: Show | None = None) -> Completion:
        """One reply. If the model turns out to spend its limit on reasoning, it is asked again with room for that."""
        completion = self._complete(request, None, abandoned, show)
        if completion.has_reasoned or _has_only_reasoned(completion):
            self.habits.always_reasons = True
        is_unseen = not (show and completion.markup.text)
        has_more_room = self._limit(request) > completion.max_tokens
        if completion.finish == "length" and is_unseen and has_more_room and not abandoned.is_set():
            return self._complete(request, None, abandoned, show)
        return completion

    def _complete(self, request: Request, limit: int | None, abandoned: Event, show: Show | None = None) -> Completion:
        """One request, sent again after a passing failure unless some of its reply has been shown."""
        retries = Retries(abandoned, lambda text: show(Notice(text)) if show else None)
        callable_tools = () if request.schema else request.tools
        while True:
            max_tokens = limit or self._limit(request)
            body = self.habits.body(self.name, request, max_tokens)
            completion = Completion(self._connection, callable_tools, max_tokens, thinking=self._begins_in_thought)
            try:
                response = self._connection.send(f"{self._connection.base_url}/chat/completions", body)
                with contextlib.closing(response):
                    for text in completion.read(response):
                        if abandoned.is_set():
                            return completion
                        if text and show:
                            show(text)
            except ModelError as error:
                if show and completion.markup.text:
                    raise
                if not (isinstance(error, Refusal) and self._learn_from(error, body, show)):
                    retries.pause_or_raise(error)
                continue
            if self.server.is_loading:
                self.server = discover(self._connection, self.name)
                self.window = self.server.usable_window(self._max_context)
                self.calls_tools = self.calls_tools and self.server.calls_tools
            return completion

    def _learn_from(self, refusal: Refusal, sent: Json, show: Show | None) -> bool:
        """Whether the next request can avoid this refusal."""
        if refusal.status != 429 and _OVERFLOW.search(refusal.detail):
            stated = _STATED_WINDOW.search(refusal.detail)
            if stated and 0 < int(stated[1]) < self.window:
                self.window = int(stated[1])
            else:
                self.window = int(self.window * WINDOW_SHARE_AFTER_OVERFLOW)
            raise ContextOverflow(f"The prompt is too long for {self.name}: shorten it, or raise the server's window.")
        has_learnt = self.habits.learn_from(refusal, sent)
        if self.calls_tools and "tools" in self.habits.refused:
            self.calls_tools = False
            if show:
                show(Notice(f"{self.name} cannot call tools here, so it answers from what is found for it."))
        return has_learnt

    def _finished(self, completion: Completion, request: Request) -> Reply:
        calls = completion.calls()
        if calls and not request.may_call:
            self.habits.ignores_tool_choice = True
        self._begins_in_thought = completion.began_in_thought
        text = _json_in(completion) if request.schema else completion.text
        estimate = self._estimated_usage(request, text)
        usage = completion.usage or estimate
        self._undercount *= max(1.0, min(LARGEST_CORRECTION, usage.prompt_tokens / estimate.prompt_tokens))
        message = Message("assistant", text, calls, reasoning_details=completion.to_send_back(calls))
        return Reply(message, completion.finish or "cancelled", usage)

    def _estimated_usage(self, request: Request, text: str) -> Usage:
        return Usage(1, self.count_prompt(request.messages, request.tools), 0, estimate_text(text), estimated=True)


def _has_only_reasoned(completion: Completion) -> bool:
    """Some services send no sign of reasoning but an empty reply at the limit."""
    return completion.finish == "length" and not completion.markup.text and not completion.has_begun_a_call


def _json_in(completion: Completion) -> str:
    """LM Studio can put the JSON in the reasoning field. Reasoning that was cut off is never the reply."""
    reasoning = (completion.reasoning or completion.markup.reasoning).strip()
    is_misplaced = not completion.text and completion.finish == "stop" and reasoning.startswith(("{", "["))
    return _FENCED.sub(r"\1", reasoning if is_misplaced else completion.text)


def _in_thread(work: Callable[[], Completion], deliver: Callable[[Completion | Exception], None]) -> None:
    """A daemon, so that leaving the program never waits on a server."""

    def run() -> None:
        try:
            deliver(work())
        except Exception as error:  # raised again by the thread that is waiting
            deliver(error)

    Thread(target=run, daemon=True).start()


def _print_to_stderr(text: str) -> None:
    print(text, file=sys.stderr)
