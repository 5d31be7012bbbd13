"""Work that a model does while nobody waits for it, of which only the latest request matters."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event

from enzyme.errors import EnzymeError

POLL_SECONDS = 0.05

Work = Callable[[Event], object]  # it should end soon after the event is set


class ReadAhead:
    """Runs one piece of work at a time, on a thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: Work | None = None
        self._outdated = Event()
        self._thread: threading.Thread | None = None
        self._pauses = 0

    def aim(self, work: Work) -> None:
        """Do this in place of any earlier work. Returns at once."""
        with self._lock:
            self._waiting = work
            self._outdated.set()
            self._start()

    @contextmanager
    def paused(self, stop: Event | None = None) -> Iterator[None]:
        """Drop the work so far, and start none during the block. `stop` ends the wait for work that is running."""
        with self._lock:
            self._pauses += 1
            self._waiting = None
            self._outdated.set()
        try:
            self.wait(stop)
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                self._start()

    def wait(self, stop: Event | None = None) -> None:
        while (thread := self._thread) and thread.is_alive() and not (stop and stop.is_set()):
            thread.join(POLL_SECONDS)

    def _start(self) -> None:
        if self._waiting and not self._pauses and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def _run(self) -> None:
        while True:
            with self._lock:
                if self._pauses or not self._waiting:
                    self._thread = None
                    return
                work, self._waiting = self._waiting, None
                outdated = self._outdated = Event()
            with suppress(EnzymeError):  # the next reply meets the same failure, and reports it
                work(outdated)
