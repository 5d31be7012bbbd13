"""`enzyme watch`: waiting for the changes that matter."""

import os
from collections.abc import Iterator
from pathlib import Path

import watchfiles

from enzyme.compiler.workspace import GUIDE
from enzyme.vault.files import NOTE_SUFFIXES
from enzyme.vault.settings import settings_files

QUIET_MS = 400  # a burst of changes is over after this long without one,
LONGEST_BURST_MS = 5000  # or after this long in all


def changes(vault: Path) -> Iterator[bool]:
    """Yields True as soon as the watch is in place, and then False after each burst of changes."""
    rules = {os.fspath(path) for path in (*settings_files(vault), vault / GUIDE)}

    def matters(change: watchfiles.Change, path: str) -> bool:
        parts = Path(path).relative_to(vault).parts
        # Editors' swap, lock and backup files are dotted or have other suffixes. What was deleted may be a folder.
        could_hold_notes = path.lower().endswith(NOTE_SUFFIXES) or os.path.isdir(path) or change == change.deleted
        return path in rules or (could_hold_notes and not any(part.startswith(".") for part in parts))

    bursts = watchfiles.watch(
        vault,
        watch_filter=matters,
        step=QUIET_MS,
        debounce=LONGEST_BURST_MS,
        rust_timeout=QUIET_MS,
        yield_on_timeout=True,  # so that the first refresh starts under watch, and no change can slip between
        raise_interrupt=False,
        ignore_permission_denied=True,
    )
    for count, burst in enumerate(bursts):
        if burst or not count:
            yield not count
