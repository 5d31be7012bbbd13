"""A model behind an OpenAI-compatible endpoint."""

import contextlib
import itertools
import json
import queue
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from threading import Event, Thread

from enzyme.models.chat.choice import Endpoint
from enzyme.models.chat.control_tokens import Defuser
from enzyme.models.chat.protocol import (
    REPEAT_PENALTY,
    TEMPERATURE,
    ChatModel,
    ContextOverflow,
    Finish,
    Json,
    Message,
    ModelError,
    Notice,
    Reply,
    ReplyStream,
    ToolSpec,
    Usage,
)
from enzyme.models.chat.remote.deltas import Completion
from enzyme.models.chat.remote.servers import Server, discover
from enzyme.models.chat.wire import estimate_text, message_json, overestimate_prompt
from enzyme.models.http import Connection, Refusal, Retries

UNLOADED_WINDOW = 4096  # the least that Ollama and LM Studio give a model
UNTOLD_WINDOW = 8192
LARGEST_DEFAULT_WINDOW = 32768  # a longer transcript costs more on every turn than it is worth
POLL_SECONDS = 0.05

_OVERFLOW = re.compile(r"context.{0,20}(length|size|window)|prompt is too long", re.IGNORECASE)
_STATED_WINDOW = re.compile(r'(?:"n_ctx":\s*|context length (?:is|of) (?:only )?)(\d+)')
# Fields that a request can do without, in the order to give them up, and how a refusal of each reads.
_OPTIONAL_FIELDS = {
    "chat_template_kwargs": "chat_template_kwargs",
    "stream_options": "stream_options",
    "temperature": "temperature",
    "max_tokens": "max_completion_tokens",
    "reasoning_effort": "reasoning",
    "response_format": "response_format|json_schema|structured output",
    "tools": r"support.{0,20}tool|tool.{0,60}support|auto.tool.choice|--jinja",
}


class EndpointModel(ChatModel):
    def __init__(self, endpoint: Endpoint, max_context: int | None = None) -> None:
        self._connection = Connection(endpoint)
        self._max_context = max_context
        self._defuse = Defuser()
        self._refused: set[str] = set()
        self._undercount = 1.0
        self._warming: Thread | None = None
        retries = Retries(Event(), lambda text: print(text, file=sys.stderr))
        while True:
            try:
                self._adopt(discover(self._connection, endpoint.model))
                break
            except ModelError as error:
                retries.pause_or_raise(error)
        self.name = self._server.model
        self.calls_tools = self._server.calls_tools
        self._begins_in_thought = self._server.opens_thought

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
        # A request sent beside the warm-up would land in another slot and evaluate everything again.
        while self._warming and self._warming.is_alive() and not stop.is_set():
            self._warming.join(POLL_SECONDS)
        estimate = self.count_prompt(messages, tools)
        if estimate >= self.window:
            raise ContextOverflow(f"The prompt is too long for a window of {self.window} tokens: shorten it.")

        # A thread does the blocking reads, so that `stop` takes effect while the server is silent.
        arrivals: queue.SimpleQueue[str | Notice | Completion | Exception] = queue.SimpleQueue()
        abandoned = Event()
        body = self._body(messages, tools, min(max_tokens, self.window - estimate), may_call=may_call)
        if schema:
            body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        if not stop.is_set():
            _in_thread(lambda: arrivals.put(_caught(lambda: self._complete(body, abandoned, arrivals.put))))
        shown = ""
        try:
            while not stop.is_set():
                try:
                    arrival = arrivals.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if isinstance(arrival, Exception):
                    raise arrival
                if isinstance(arrival, Completion):
                    yield self._finished(arrival, messages, tools)
                    return
                shown += arrival if isinstance(arrival, str) else ""
                yield arrival
        finally:
            abandoned.set()
        yield Reply(Message("assistant", shown), "cancelled", Usage(1, estimate, 0, estimate_text(shown), True))

    def write_json(
        self, system: str, prompts: Iterable[str], schema: Json, max_tokens: int
    ) -> Iterator[tuple[int, str]]:
        finished: queue.SimpleQueue[tuple[int, Completion | Exception]] = queue.SimpleQueue()
        abandoned = Event()
        response_format = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}

        def start(position: int, prompt: str) -> None:
            messages = [Message("system", system), Message("user", prompt)]
            if self.count_prompt(messages, ()) + max_tokens > self.window:
                finished.put((position, ContextOverflow(f"A prompt exceeds {self.window} tokens: raise the window.")))
                return
            body = self._body(messages, (), max_tokens) | {"response_format": response_format}
            _in_thread(lambda: finished.put((position, _caught(lambda: self._complete(body, abandoned)))))

        waiting, running = enumerate(prompts), 0
        failure: Exception | None = None
        try:
            while True:
                for position, prompt in itertools.islice(waiting, 0 if failure else self._server.slots - running):
                    start(position, prompt)
                    running += 1
                if not running:
                    break
                position, outcome = finished.get()
                running -= 1
                if isinstance(outcome, Exception):
                    failure = failure or outcome
                else:  # LM Studio can put the JSON in the reasoning field
                    yield position, (outcome.markup.text or outcome.reasoning or outcome.markup.reasoning).strip()
        finally:
            abandoned.set()
        if failure:
            raise failure

    def warm(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str = "") -> None:
        # Anything else may bill: a rented GPU, or a proxy on this machine for a paid service.
        free = self._connection.is_private and self._server.kind in ("llama-server", "vllm", "lm-studio", "ollama")
        free = free and not re.search(r"[:-]cloud$", self.name)  # Ollama forwards these to its paid service
        placeholder = [*messages, Message("user", "?")]
        busy = self._warming and self._warming.is_alive()
        if free and not busy and self.count_prompt(placeholder, tools) < self.window:
            body = self._body(placeholder, tools, 1)
            self._warming = _in_thread(lambda: _caught(lambda: self._complete(body, Event())))

    def count_prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
        return round(overestimate_prompt(messages, tools if self.calls_tools else ()) * self._undercount)

    def count_text(self, text: str) -> int:
        return estimate_text(text)

    def close(self) -> None:
        self._connection.close()

    def _adopt(self, server: Server) -> None:
        self._server = server
        limit = UNLOADED_WINDOW if server.is_loading else server.window
        default = LARGEST_DEFAULT_WINDOW if limit or server.kind == "openai" else UNTOLD_WINDOW
        self.window = min(self._max_context or default, limit or sys.maxsize)
        if server.kind == "openai":
            self._refused |= {"temperature", "max_tokens"}

    def _body(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], limit: int, *, may_call: bool = True
    ) -> Json:
        body: Json = {
            "model": self.name,
            "messages": [message_json(message, self._defuse, for_template=False) for message in messages],
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_tokens": limit,
            "temperature": TEMPERATURE,
            "reasoning_effort": "none",
        }
        if self._server.kind in ("llama-server", "vllm"):
            body["chat_template_kwargs"] = {"enable_thinking": False}
        if self._server.kind == "llama-server":
            body["repeat_penalty"] = REPEAT_PENALTY
        if tools and self.calls_tools:
            body["tools"] = [tool.as_json() for tool in tools]
            body["tool_choice"] = "auto" if may_call else "none"
        return body

    def _without_refused(self, body: Json) -> Json:
        sent = {field: value for field, value in body.items() if field not in self._refused}
        if "max_tokens" not in sent:
            sent["max_completion_tokens"] = body["max_tokens"]
        if "tools" not in sent:
            sent.pop("tool_choice", None)
        if "response_format" in body and "response_format" not in sent:
            schema = json.dumps(body["response_format"]["json_schema"]["schema"])
            system, *rest = body["messages"]
            sent["messages"] = [system | {"content": f"{system['content']}\nReply with JSON only: {schema}"}, *rest]
        return sent

    def _complete(self, body: Json, abandoned: Event, show: Callable[[str | Notice], None] | None = None) -> Completion:
        """One reply, asked for again after a passing failure unless some of it has been shown."""
        retries = Retries(abandoned, lambda text: show(Notice(text)) if show else None)
        while True:
            sent = self._without_refused(body)
            completion = Completion(self._connection, thinking=self._begins_in_thought)
            try:
                url = f"{self._connection.base_url}/chat/completions"
                with contextlib.closing(self._connection.send(url, sent)) as response:
                    for text in completion.read(response):
                        if abandoned.is_set():
                            return completion
                        if text and show:
                            show(text)
            except ModelError as error:
                if show and completion.markup.text:
                    raise
                if not (isinstance(error, Refusal) and self._learn_from(error, sent, show)):
                    retries.pause_or_raise(error)
                continue
            if self._server.is_loading:
                self._adopt(discover(self._connection, self.name))
            return completion

    def _learn_from(self, refusal: Refusal, sent: Json, show: Callable[[str | Notice], None] | None) -> bool:
        """Whether the refusal names a field that the next request can leave out."""
        if refusal.status != 429 and _OVERFLOW.search(refusal.detail):
            stated = _STATED_WINDOW.search(refusal.detail)
            smaller = stated and 0 < int(stated[1]) < self.window
            self.window = int(stated[1]) if stated and smaller else self.window * 3 // 4
            raise ContextOverflow(f"The prompt is too long for {self.name}: shorten it, or raise the server's window.")
        if refusal.status not in (400, 404, 422, 500):
            return False
        for field, complaint in _OPTIONAL_FIELDS.items():
            if field in sent and re.search(complaint, refusal.detail, re.IGNORECASE):
                self._refused.add(field)
                if field == "tools":
                    self.calls_tools = False
                    if show:
                        show(Notice(f"{self.name} cannot call tools here, so it answers from what is found for it."))
                return True
        return False

    def _finished(self, completion: Completion, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        markup = completion.markup
        finish: Finish = "length" if completion.finish_reason == "length" else "stop"
        calls = completion.calls(tools) if finish == "stop" else ()
        text = markup.text
        self._begins_in_thought = completion.began_in_thought
        estimate = self.count_prompt(messages, tools)
        usage = completion.usage or Usage(1, estimate, 0, estimate_text(text), estimated=True)
        self._undercount *= max(1.0, min(2.0, usage.prompt_tokens / estimate))
        message = Message("assistant", text.rstrip(), calls, reasoning_details=tuple(completion.reasoning_details))
        return Reply(message, finish, usage)


def _in_thread(work: Callable[[], object]) -> Thread:
    """A daemon, so that leaving the program never waits on a server."""
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread


def _caught(work: Callable[[], Completion]) -> Completion | Exception:
    try:
        return work()
    except Exception as error:  # raised again by the thread that is waiting
        return error
