"""`enzyme watch`: the file system's events go in, and a signal for each burst of changes that matter comes out."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles

from enzyme.vault.files import ALL_SUFFIXES
from enzyme.vault.location import index_path
from enzyme.vault.periodic import format_files
from enzyme.vault.settings import SETTINGS_ENDINGS, VAULT_MARKS

QUIET_MS = 400  # a burst of changes is over after this long without one,
LONGEST_BURST_MS = 5000  # or after this long in all
RESTART_SECONDS = 1


def changes(vault: Path) -> Iterator[bool]:
    """Yields True as soon as the watch is in place, and then False after each burst of changes, until Ctrl-C."""
    is_first = True
    with suppress(KeyboardInterrupt):
        while True:
            try:
                for _ in _bursts(vault):
                    yield is_first
                    is_first = False
            except (OSError, RuntimeError) as error:  # the folder is away, or a name is not Unicode
                if is_first and isinstance(error, OSError):
                    raise
                if is_first:
                    yield is_first
                    is_first = False
            time.sleep(RESTART_SECONDS)


def _bursts(vault: Path) -> Iterator[None]:
    """Yields once at the start, since anything may have changed before. Ends when the folder itself is replaced."""
    folder, date_settings = os.stat(vault), set(format_files(vault))

    def matters(change: watchfiles.Change, name: str) -> bool:
        path, is_deleted = Path(name), change == watchfiles.Change.deleted
        if path.as_posix().endswith(SETTINGS_ENDINGS) or path in date_settings:
            return True
        if is_deleted and (path.name in VAULT_MARKS or path == index_path(vault)):
            return True
        # Editors' swap, lock and backup files are dotted or have other suffixes. What was deleted may be a folder.
        could_hold_notes = name.lower().endswith(ALL_SUFFIXES) or path.is_dir() or is_deleted
        return could_hold_notes and not any(part.startswith(".") for part in path.relative_to(vault).parts)

    bursts = watchfiles.watch(
        vault,
        watch_filter=matters,
        step=QUIET_MS,
        debounce=LONGEST_BURST_MS,
        rust_timeout=QUIET_MS,
        yield_on_timeout=True,  # so that the first refresh starts under watch, and no change can slip between
        ignore_permission_denied=True,
    )
    for count, burst in enumerate(bursts):
        if (watchfiles.Change.deleted, os.fspath(vault)) in burst or not os.path.samestat(folder, os.stat(vault)):
            return
        if burst or not count:
            yield
