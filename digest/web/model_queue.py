"""Sharing one model among many chats. Only writing waits its turn, so search and lists never stand behind it."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from digest.web import limits
from digest.web.wire import Refusal
from enzyme.models.chat import ChatModel
from enzyme.models.chat.protocol import Json, Message, Reply, ReplyStream, ToolSpec, Usage

_STOP_POLL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class Queued:
    """How many replies come before this one. At 0, the model has begun to read."""

    ahead: int


class ModelQueue:
    """First come, first served. The ticket at the front holds the model."""

    def __init__(self) -> None:
        self._tickets: deque[object] = deque()
        self._moved = threading.Condition()

    @contextmanager
    def waiting(self, stop: threading.Event, report: Callable[[Queued], None], *, resuming: bool) -> Iterator[None]:
        """Enters when the model is free, or when `stop` is set. A turn that is `resuming` after a tool goes next."""
        ticket = object()
        with self._moved:
            if resuming:
                self._tickets.insert(1, ticket)
            elif len(self._tickets) > limits.WAITING_FOR_MODEL:
                busy = f"{limits.WAITING_FOR_MODEL} questions are already waiting for the model. Ask again shortly."
                raise Refusal(429, "queue_full", busy)
            else:
                self._tickets.append(ticket)
        try:
            self._wait(ticket, stop, report)
            yield
        finally:
            with self._moved:
                self._tickets.remove(ticket)
                self._moved.notify_all()

    def if_idle(self, work: Callable[[], None]) -> None:
        """`work` must return at once."""
        with self._moved:
            if not self._tickets:
                work()

    def _wait(self, ticket: object, stop: threading.Event, report: Callable[[Queued], None]) -> None:
        reported = None
        with self._moved:
            while not stop.is_set():
                ahead = self._tickets.index(ticket)
                if ahead != reported:
                    report(Queued(ahead))
                    reported = ahead
                if not ahead:
                    return
                self._moved.wait(_STOP_POLL_SECONDS)


class QueuedModel(ChatModel):
    """One chat's view of the shared model. `admit` is entered around each reply, and does the waiting."""

    def __init__(self, model: ChatModel, queue: ModelQueue, admit: Callable[[threading.Event], Any]) -> None:
        self._model, self._queue, self._admit = model, queue, admit

    def __getattr__(self, name: str) -> Any:
        """The model's name, window and the like, which it may revise as it learns them."""
        return getattr(self._model, name)

    def reply(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], *, stop: threading.Event, **settings: Any
    ) -> ReplyStream:
        with self._admit(stop):
            if stop.is_set():
                yield Reply(Message("assistant", ""), "cancelled", Usage())
            else:
                yield from self._model.reply(messages, tools, stop=stop, **settings)

    def write_json(
        self, system: str, prompts: Iterable[str], schema: Json, max_tokens: int
    ) -> Iterator[tuple[int, str]]:
        stop = threading.Event()
        with self._admit(stop):
            if not stop.is_set():
                yield from self._model.write_json(system, prompts, schema, max_tokens)

    def warm(self, messages: Sequence[Message], tools: Sequence[ToolSpec], user_start: str = "") -> None:
        self._queue.if_idle(lambda: self._model.warm(messages, tools, user_start))

    def keep_state_in(self, folder: Path | None) -> None:
        self._model.keep_state_in(folder)

    def purge_state(self) -> None:
        self._model.purge_state()

    def count_prompt(self, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> int:
        return self._model.count_prompt(messages, tools)

    def count_text(self, text: str) -> int:
        return self._model.count_text(text)

    def close(self) -> None:
        """The workspace closes the model itself."""
