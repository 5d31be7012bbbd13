"""What both programs need from the operating system."""

import os
from collections.abc import Iterable
from pathlib import Path


def usable_cores() -> int:
    """The cores that this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, min(cores, round(int(quota) / int(period))))
    except (OSError, ValueError):
        return cores


def write_atomically(path: Path, pieces: Iterable[bytes | memoryview], mode: int = 0o600) -> None:
    """Replace `path` in one step, so that a reader or a crash sees the old file or the new one."""
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
