"""Keeping the index current in the background, so that an answer need not first scan the vault for changes."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

import watchfiles

from digest.session.workspace import Workspace
from enzyme import EnzymeError

QUIET_SECONDS = 2.5  # longer than the pause between Obsidian's saves, so that typing starts no refresh
RESCAN_SECONDS = 60  # some folders, such as network drives, report no changes
CHEAP_SCAN_SECONDS = 0.003
_EVENT_MS = 25
_IDLE_MS = 500
_RULE_FILES = (".enzymeignore", "config.toml")


class Follower:
    def __init__(self, workspace: Workspace, tell: Callable[[str], None]) -> None:
        self._workspace, self._tell = workspace, tell
        self._vault = workspace.index.vault
        self._is_behind = True
        self._scan_seconds = 0.0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="follower", daemon=True)
        self._thread.start()

    @property
    def should_check(self) -> bool:
        """Whether an answer should look for changes first. In a small vault that is nearly free, so it always does."""
        return self._is_behind or self._scan_seconds < CHEAP_SCAN_SECONDS

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _follow(self) -> None:
        try:
            if self._vault:
                self._watch(self._vault.resolve())
        except (OSError, RuntimeError) as error:
            self._tell(f"The vault cannot be watched, so each question looks for changes first: {error}")
        finally:
            self._is_behind = True

    def _watch(self, vault: Path) -> None:
        def matters(_: watchfiles.Change, path: str) -> bool:
            parts = Path(path.removeprefix(str(vault))).parts
            return path.endswith(_RULE_FILES) or not any(part.startswith(".") for part in parts)

        bursts = watchfiles.watch(
            vault,
            watch_filter=matters,
            step=_EVENT_MS,
            debounce=2 * _EVENT_MS,
            rust_timeout=_IDLE_MS,
            yield_on_timeout=True,
            stop_event=self._stop,
            ignore_permission_denied=True,
        )
        check_at = 0.0
        for burst in bursts:
            if burst:
                self._is_behind = True
                check_at = time.monotonic() + QUIET_SECONDS
            elif time.monotonic() >= check_at:
                self._catch_up()
                check_at = time.monotonic() + (QUIET_SECONDS if self._is_behind else RESCAN_SECONDS)

    def _catch_up(self) -> None:
        try:
            started = time.thread_time()
            self._is_behind = self._workspace.index.is_stale()
            self._scan_seconds = time.thread_time() - started
            if self._is_behind:
                self._workspace.freshen(patience=0)
        except (EnzymeError, OSError):
            self._is_behind = True  # the next question meets the same failure, and reports it to whoever asked
