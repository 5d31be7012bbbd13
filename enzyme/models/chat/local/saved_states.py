"""A model's state after a fixed prompt, kept on disk so that the next process need not read that prompt again.

A file is a checksum of the rest, the number of tokens, the tokens, and llama.cpp's state for them.
"""

import os
import struct
from array import array
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import xxhash

from enzyme.system import remove_dead_drafts, write_atomically

MOST_FILES = 4
LARGEST_STATE_BYTES = 256 << 20
MOST_TOKENS = 1 << 17

_HEADER = struct.Struct("<QI")
_CHECKSUM_BYTES = 8
_TOKEN_BYTES = 4


class SavedState(NamedTuple):
    path: Path
    tokens: list[int]


class SavedStates:
    """Only a cache: a file that cannot be read or written is passed over."""

    def __init__(self, folder: Path, model_fingerprint: str) -> None:
        self._folder, self._model = folder, model_fingerprint
        self._writer: Thread | None = None
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def listed(self) -> list[SavedState]:
        self.wait()
        found = []
        for path in self._folder.glob(f"{self._model}-*.state"):
            with suppress(OSError, ValueError, struct.error), path.open("rb") as file:
                _, count = _HEADER.unpack(file.read(_HEADER.size))
                found.append(SavedState(path, array("i", file.read(min(count, MOST_TOKENS) * _TOKEN_BYTES)).tolist()))
        return found

    def load(self, saved: SavedState) -> memoryview | None:
        """None if the file is damaged or gone."""
        with suppress(OSError, struct.error):
            with saved.path.open("rb") as file:
                content = memoryview(bytearray(min(os.fstat(file.fileno()).st_size, 2 * LARGEST_STATE_BYTES)))
                file.readinto(content)
            checksum, count = _HEADER.unpack_from(content)
            if xxhash.xxh3_64_intdigest(content[_CHECKSUM_BYTES:]) == checksum:
                os.utime(saved.path)  # the least recently used file goes first
                return content[_HEADER.size + count * _TOKEN_BYTES :]
        return None

    def save(self, tokens: Sequence[int], state: bytearray) -> None:
        """Returns at once, so that the reply does not wait for the disk."""
        self.wait()
        if len(state) <= LARGEST_STATE_BYTES:
            self._writer = Thread(target=self._write, args=(array("i", tokens), state))
            self._writer.start()

    def discard(self, saved: SavedState) -> None:
        with suppress(OSError):
            saved.path.unlink()

    def purge(self) -> None:
        """Every model's."""
        self.wait()
        remove_dead_drafts(self._folder)
        for path in self._folder.glob("*.state"):
            path.unlink(missing_ok=True)

    def wait(self) -> None:
        if self._writer:
            self._writer.join()

    def _write(self, tokens: "array[int]", state: bytearray) -> None:
        listing = _HEADER.pack(0, len(tokens))[_CHECKSUM_BYTES:] + tokens.tobytes()
        checksum = xxhash.xxh3_64(listing)
        path = self._folder / f"{self._model}-{checksum.hexdigest()}.state"
        checksum.update(state)
        with suppress(OSError):
            write_atomically(path, [struct.pack("<Q", checksum.intdigest()), listing, memoryview(state)])
            by_last_use = sorted(self._folder.glob("*.state"), key=lambda file: file.stat().st_mtime_ns)
            for stale in by_last_use[:-MOST_FILES]:
                stale.unlink()
