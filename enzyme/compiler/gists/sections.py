"""An index goes in; out come the sections of its notes that no model has read, each small enough for one call.

A section is known by its passages' keys. Once read, it keeps its bounds, so an edit costs only the section that it
falls in, wherever the note has moved.
"""

import math
from datetime import date
from itertools import pairwise

import numpy as np

from enzyme.arrays import Array, offsets_of, ranges
from enzyme.artifact.tables import CREATED, Tables
from enzyme.compiler.segment import record_of, text_key
from enzyme.text.relative_dates import spelled

SHORT_BYTES = 500  # less text than this is its own gist
SECTION_BYTES = 4000
BOILERPLATE_FROM_COPIES = 3


class Unread:
    """With `model`, what other models have read counts as unread too."""

    def __init__(self, tables: Tables, model: str | None = None) -> None:
        is_unread = ~tables.note_is_draft[tables.passage_note]  # a draft is a model's words already
        if tables.has_gists:
            sizes = np.array([gist.size if model in (None, gist.model) else 0 for gist in tables.gists], int)
            is_unread[ranges(tables.gist_start, sizes)] = False
        passages = np.arange(len(is_unread))
        self._bytes_before = offsets_of(np.where(is_boilerplate(tables, passages), 0, tables.passage_text.sizes))

        # A stretch is a run of unread passages in one note.
        goes_on = is_unread[1:] & is_unread[:-1] & (tables.passage_note[1:] == tables.passage_note[:-1])
        starts = np.flatnonzero(is_unread & ~np.append(False, goes_on))
        stops = np.flatnonzero(is_unread & ~np.append(goes_on, False)) + 1
        is_long = self._bytes_before[stops] - self._bytes_before[starts] >= SHORT_BYTES
        self._starts, self._stops = starts[is_long], stops[is_long]
        self._owners = tables.passage_note[self._starts]
        self.notes = np.unique(self._owners)

    def sections_of(self, note: int) -> list[range]:
        stretches = slice(*self._owners.searchsorted([note, note + 1]))
        bounds = zip(self._starts[stretches].tolist(), self._stops[stretches].tolist(), strict=True)
        return [section for start, stop in bounds for section in self._even_parts(start, stop)]

    def bytes_in(self, passages: range) -> int:
        return int(self._bytes_before[passages.stop] - self._bytes_before[passages.start])

    @property
    def total_bytes(self) -> int:
        return int((self._bytes_before[self._stops] - self._bytes_before[self._starts]).sum())

    def _even_parts(self, start: int, stop: int) -> list[range]:
        first_byte, last_byte = self._bytes_before[[start, stop]].tolist()
        parts = math.ceil((last_byte - first_byte) / SECTION_BYTES)
        cuts = self._bytes_before.searchsorted(np.linspace(first_byte, last_byte, parts + 1)[1:-1]).tolist()
        return [range(*bounds) for bounds in pairwise(sorted({start, *cuts, stop}))]


def is_boilerplate(tables: Tables, passages: Array) -> Array:
    """A template's lines are not worth a model's time."""
    return np.asarray(tables.vector_copies[tables.passage_vector[passages]] >= BOILERPLATE_FROM_COPIES)


def checksum(tables: Tables, section: range) -> int:
    return text_key(tables.passage_key[section.start : section.stop].tobytes().hex())


def stated_day(tables: Tables, note: int) -> date | None:
    day = tables.note_stated_days.item(note, CREATED)
    return date.fromordinal(day) if day else None


def label_of(tables: Tables, note: int) -> str:
    """All that a model is told of a note besides its text. A daily note's name would only repeat its date."""
    title, day = record_of(tables, note).title, stated_day(tables, note)
    if not day:
        return title
    return spelled(day) if title == day.isoformat() else f"{title}, {spelled(day)}"
