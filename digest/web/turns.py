"""Running a chat's turn on a worker thread, while the event loop relays its events to one client."""

import asyncio
import logging
import secrets
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from starlette.requests import Request

from digest.session.workspace import Workspace
from digest.web import limits
from digest.web.model_queue import ModelQueue, QueuedModel
from digest.web.wire import Refusal
from enzyme import EnzymeError

_END = object()


class Turn:
    """Its events are those of `Agent.prompt`, whatever else is `emit`ted, and last of all any exception."""

    def __init__(self) -> None:
        self.id = secrets.token_urlsafe(12)
        self.is_cancelled = False
        self.has_used_model = False
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[object] = asyncio.Queue()
        self._on_cancel: list[Callable[[], None]] = []
        self._decided = threading.Event()
        self._approved = False

    def emit(self, event: object) -> None:
        with suppress(RuntimeError):  # the server has shut down
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)

    async def batches(self) -> AsyncIterator[list[object]]:
        """Each batch holds all the events that have come since the last."""
        while True:
            batch = [await self._events.get()]
            while not self._events.empty():
                batch.append(self._events.get_nowait())
            if batch[-1] is _END:
                yield batch[:-1]
                return
            yield batch

    def on_cancel(self, stop: Callable[[], None]) -> None:
        self._on_cancel.append(stop)
        if self.is_cancelled:
            stop()

    def cancel(self) -> None:
        self.is_cancelled = True
        self.decide(approved=False)
        for stop in self._on_cancel:
            stop()

    def ask_consent(self, change: object) -> bool:
        """Blocks the worker, but not the model, until the user decides. No answer means no."""
        self._approved = False
        self._decided.clear()
        if not self.is_cancelled:
            self.emit(change)
            self._decided.wait(limits.CONSENT_SECONDS)
        return self._approved and not self.is_cancelled

    def decide(self, *, approved: bool) -> None:
        self._approved = approved
        self._decided.set()


class Turns:
    """Every turn that is running. Only `model`, and what it returns, is used off the event loop."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._queue = ModelQueue()
        self._workers = ThreadPoolExecutor(limits.TURNS_AT_ONCE, "turn")
        self._on_this_thread = threading.local()
        self._running: dict[str, Turn] = {}

    def start(self, request: Request, work: Callable[[Turn], Iterable[object]]) -> Turn:
        """Runs `work` until it ends, or until the client that sent `request` goes away."""
        if len(self._running) >= limits.TURNS_AT_ONCE:
            raise Refusal(429, "queue_full", f"{limits.TURNS_AT_ONCE} questions are being answered. Ask again shortly.")
        turn = Turn()
        self._running[turn.id] = turn
        watching = asyncio.create_task(_cancel_on_disconnect(request, turn))

        def finish(_: object) -> None:
            watching.cancel()
            del self._running[turn.id]
            turn.emit(_END)

        asyncio.get_running_loop().run_in_executor(self._workers, self._run, turn, work).add_done_callback(finish)
        return turn

    def find(self, turn_id: str) -> Turn:
        if turn_id not in self._running:
            raise Refusal(404, "no_such_turn", "That answer has ended already.")
        return self._running[turn_id]

    def model(self) -> QueuedModel:
        return QueuedModel(self._workspace.model(), self._queue, self._admit)

    def ask_consent(self, change: object) -> bool:
        return self._workspace.options.allow_write or self._current.ask_consent(change)

    def cancel_all(self) -> None:
        for turn in self._running.values():
            turn.cancel()

    def close(self) -> None:
        self.cancel_all()
        self._workers.shutdown()

    @property
    def _current(self) -> Turn:
        turn: Turn = self._on_this_thread.turn
        return turn

    def _run(self, turn: Turn, work: Callable[[Turn], Iterable[object]]) -> None:
        self._on_this_thread.turn = turn
        try:
            for event in work(turn):
                turn.emit(event)
        except Exception as error:
            if not isinstance(error, EnzymeError | OSError):
                logging.getLogger(__name__).exception("A turn failed")
            turn.emit(error)
        finally:
            del self._on_this_thread.turn

    @contextmanager
    def _admit(self, stop: threading.Event) -> Iterator[None]:
        turn = self._current
        turn.on_cancel(stop.set)
        with self._queue.waiting(stop, turn.emit, resuming=turn.has_used_model):
            turn.has_used_model = True
            yield


async def _cancel_on_disconnect(request: Request, turn: Turn) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    turn.cancel()
