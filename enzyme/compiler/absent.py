"""What was known of notes that have just vanished: their dates, their gists, and the catalysts written from them.

Sync tools hide files for a while, so these wait in the cache for the notes' return. No search ever reads them.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgpack

from enzyme.artifact.records import CatalystSet, Gist, decode
from enzyme.compiler import workspace
from enzyme.system import write_atomically

KEPT_SECONDS = 14 * 86400


class AbsentNote(NamedTuple):
    path_key: int
    content_hash: int
    first_day: int  # the earliest date known for it, as an ordinal; 0 if it states its own
    since: int  # in seconds since 1970
    gists: list[Gist]


class Absentees:
    def __init__(self, vault: Path) -> None:
        self._file = workspace.absentees_file(vault)
        self._saved: tuple[list[AbsentNote], list[CatalystSet]] = ([], [])
        with suppress(OSError, ValueError, TypeError, KeyError):
            packed = msgpack.unpackb(self._file.read_bytes())
            self._saved = decode(tuple[list[AbsentNote], list[CatalystSet]], packed)
        self.notes = [note for note in self._saved[0] if time.time() < note.since + KEPT_SECONDS]
        self.sets = list(self._saved[1])

    @property
    def gists(self) -> list[Gist]:
        return [gist for note in self.notes for gist in note.gists]

    def clear(self) -> None:
        self.notes, self.sets = [], []

    def save(self) -> None:
        """A set is kept only while one of its sources is."""
        hashes = {note.content_hash for note in self.notes}
        self.sets = [it for it in self.sets if any(note_hash in hashes for _, note_hash in it.sources)]
        if not self.notes:
            self._file.unlink(missing_ok=True)
        elif (self.notes, self.sets) != self._saved:
            with suppress(FileNotFoundError):  # the cache may be deleted at any time
                write_atomically(self._file, [msgpack.packb((self.notes, self.sets))])
        self._saved = (list(self.notes), list(self.sets))
