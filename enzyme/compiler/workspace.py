"""The .enzyme folder as the compiler uses it: its locks, and finished work that is not yet in the index."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import msgpack
import xxhash

from enzyme.artifact.records import CatalystSet, Gist, decode
from enzyme.errors import EnzymeError
from enzyme.system import remove_dead_drafts, write_atomically
from enzyme.vault.location import HOME, cache_folder

LOCK_WAIT_SECONDS = 1800
_GITIGNORE = b"*\n!.gitignore\n!config.toml\n!guide.md\n"

Kind = Literal["vectors", "gists", "catalysts"]


def prepare(vault: Path) -> None:
    try:
        _unfinished(vault).mkdir(parents=True, exist_ok=True)
        if not (vault / HOME / ".gitignore").exists():
            write_atomically(vault / HOME / ".gitignore", [_GITIGNORE], 0o666)
    except OSError as error:
        raise EnzymeError(f"Cannot write to {vault / HOME}: {error.strerror}. Make it writable and retry.") from None


@contextmanager
def publishing(vault: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Held from reading the index to replacing it. The system releases it if the process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(vault / HOME / "publish.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        on_wait()
        try:
            lock.acquire(timeout=LOCK_WAIT_SECONDS)
        except Timeout:
            raise EnzymeError(f"Another enzyme has been compiling {vault} for half an hour. Let it finish.") from None
    try:
        for draft in (vault / HOME).glob(".*.draft"):  # left by a killed run
            draft.unlink(missing_ok=True)
        remove_dead_drafts(cache_folder(vault))
        yield
    finally:
        lock.release()


@contextmanager
def doing_model_work(vault: Path) -> Iterator[bool]:
    """False if another process is at it already. It does not stop others from publishing meanwhile."""
    from filelock import FileLock, Timeout

    lock = FileLock(vault / HOME / "catalysts.lock")
    with suppress(Timeout):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def absentees_file(vault: Path) -> Path:
    return cache_folder(vault) / "absent.msgpack"


def set_aside_file(vault: Path) -> Path:
    return vault / HOME / "index.damaged"


def discard_leftovers(vault: Path) -> None:
    """What is kept of notes outside the index."""
    absentees_file(vault).unlink(missing_ok=True)
    set_aside_file(vault).unlink(missing_ok=True)


def has_unfinished(vault: Path) -> bool:
    return any(_unfinished(vault).glob("*")) or any((vault / HOME).glob(".*.draft"))


def save_unfinished(vault: Path, kind: Kind, value: object) -> None:
    packed = msgpack.packb(value)
    with suppress(FileNotFoundError):  # the cache may be deleted at any time
        write_atomically(_unfinished(vault) / f"{xxhash.xxh3_64_hexdigest(packed)}.{kind}", [packed])


class Unfinished:
    """The saved work at one moment. A file's name is its checksum."""

    def __init__(self, vault: Path, *kinds: Kind) -> None:
        """Of these kinds, or else of all."""
        self._files = [it for it in sorted(_unfinished(vault).glob("*")) if not kinds or it.suffix[1:] in kinds]

    def load(self, kind: Kind) -> Iterator[Any]:
        for file in self._files:
            with suppress(OSError):
                if file.suffix == f".{kind}" and xxhash.xxh3_64_hexdigest(packed := file.read_bytes()) == file.stem:
                    yield msgpack.unpackb(packed)

    def catalysts(self) -> list[CatalystSet]:
        return [decode(CatalystSet, saved) for saved in self.load("catalysts")]

    def gists(self) -> list[Gist]:
        return [decode(Gist, saved) for saved in self.load("gists")]

    def discard(self) -> None:
        """Once the index holds all that is still valid: the rest may come from notes that are now excluded."""
        for file in self._files:
            with suppress(FileNotFoundError):
                os.unlink(file)


def _unfinished(vault: Path) -> Path:
    return cache_folder(vault) / "unfinished"
