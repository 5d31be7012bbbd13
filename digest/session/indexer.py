"""Keeping the index current by running `enzyme` as a process. digest itself only ever reads it."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from enzyme import CATALYSTS_FAILED, EnzymeError, Index, Vault
from enzyme.console import BackgroundProcess

POLL_SECONDS = 0.02
LONGEST_RETRY_PAUSE_SECONDS = 60


class _Run:
    """One `enzyme` process."""

    def __init__(self, arguments: list[str]) -> None:
        self._messages = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed by `stop`)
        self._relayed = 0
        self.arguments = arguments
        self.writes_catalysts = "--no-llm" not in arguments
        self.started = time.monotonic()
        command = [sys.executable, "-P", "-m", "enzyme", *arguments]  # -P: a vault's own files are never imported
        self.process = BackgroundProcess(command, env=os.environ, stderr=self._messages)

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def lines(self) -> list[str]:
        self._messages.seek(0)
        return self._messages.read().decode(errors="replace").replace("\r\n", "\n").split("\n")[:-1]

    def new_lines(self) -> list[str]:
        lines = self.lines()[self._relayed :]
        self._relayed += len(lines)
        return lines

    def cause(self) -> str:
        lines = self.lines() or [f"enzyme exited with {self.process.returncode}: run `enzyme refresh` to see why."]
        return lines[-1].removeprefix("Error: ")

    def stop(self) -> None:
        self.process.stop()
        self._messages.close()


class Indexer:
    """`model_flags` are those of the run that writes catalysts, of which there is one at a time. Thread-safe."""

    def __init__(self, vault: Path, model_flags: list[str], tell: Callable[[str], None]) -> None:
        self._vault, self._model_flags, self._tell = vault, model_flags, tell
        self._runs: list[_Run] = []
        self._lock = threading.RLock()
        self._failures = 0  # in a row
        self._retry_at = 0.0
        self.failure: str | None = None  # of the last refresh

    def build(self) -> None:
        """Returns once the index can be searched. Catalysts may still be on their way."""
        self._tell(f"There is no index yet; running enzyme init on {self._vault}")
        run = self._start("init", ["--keep-rules", *self._model_flags])  # only the user may accept their loss
        while run.is_running and not Vault(self._vault).index_file.exists():
            time.sleep(POLL_SECONDS)
            if run.is_running:
                for line in run.new_lines():
                    if not line.startswith("Error"):
                        self._tell(line)
        if not Vault(self._vault).index_file.exists():
            raise EnzymeError(run.cause())
        self._tell("Search is ready.")
        run.process.give_way()

    def freshen(self, index: Index, patience: float, *, with_catalysts: bool) -> bool:
        """Start a refresh if the vault has changed, and wait up to `patience` seconds. True if that was too few."""
        with self._lock:
            self._report_finished()
            index = index.latest()
            run = next((run for run in self._runs if run.arguments[0] == "refresh" and not run.writes_catalysts), None)
            if run is None:
                if time.monotonic() < self._retry_at or not index.is_stale():
                    return False
                flags = self._model_flags if with_catalysts and not self._runs else ["--no-llm"]
                run = self._start("refresh", ["--quiet", *flags])
        if not patience:
            return True
        deadline = run.started + patience  # so that a slow refresh delays one answer, not each
        while (is_behind := run.is_running and index.latest() is index) and time.monotonic() <= deadline:
            time.sleep(POLL_SECONDS)
        run.process.give_way()
        self._report_finished()
        return is_behind

    def wait(self) -> None:
        for run in list(self._runs):
            run.process.wait()
        self._report_finished()

    def close(self) -> None:
        if any(run.is_running and run.writes_catalysts for run in self._runs):
            self._tell("Some catalysts are still to be written; `enzyme refresh` carries on from here.")
        for run in self._runs:
            run.stop()

    def _start(self, command: str, flags: list[str]) -> _Run:
        self._runs.append(_Run([command, "--vault", str(self._vault), *flags]))
        return self._runs[-1]

    def _report_finished(self) -> None:
        with self._lock:
            for run in [run for run in self._runs if not run.is_running]:
                for line in run.new_lines():
                    if line.startswith("Warning"):
                        self._tell(line)
                if run.process.returncode == CATALYSTS_FAILED:
                    self._model_flags = ["--no-llm"]
                    self._tell(f"Search works, but no catalysts were added. {run.cause()}")
                elif run.process.returncode:
                    self._note_failure(run.cause())
                else:
                    self._failures, self.failure = 0, None
                run.stop()
                self._runs.remove(run)

    def _note_failure(self, cause: str) -> None:
        """The first retry comes at once, and later ones with exponential backoff."""
        self._retry_at = time.monotonic() + min(2**self._failures - 1, LONGEST_RETRY_PAUSE_SECONDS)
        self._failures += 1
        self.failure = f"The index could not be refreshed, so answers may be out of date. {cause}"
        self._tell(self.failure)
