"""Passages go in; out come the marks that set a statement of fact apart from small talk on the same subject."""

import re
from functools import lru_cache

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.text.english import FIRST_PERSON

_MARKS = {
    "name_or_number": re.compile(r"[a-z] [A-Z][a-z]|\d"),
    "time": re.compile(r"\b(?:[Yy]esterday|[Tt]oday|[Rr]ecently|[Jj]ust|ago|[LlNn](?:ast|ext) \w+)\b"),
    "first_person": FIRST_PERSON,
    "ends_in_question": re.compile(r"\?$"),
}
MARK_NAMES = tuple(_MARKS)
_PASSAGES_REMEMBERED = 1 << 16


class Statements:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._marks_of = lru_cache(_PASSAGES_REMEMBERED)(self._read_marks)

    def marks(self, passages: Array) -> Array:
        """A row for each passage, with a 0 or a 1 for each of MARK_NAMES."""
        rows = b"".join(map(self._marks_of, passages.tolist()))
        return np.frombuffer(rows, np.uint8).reshape(len(passages), len(_MARKS))

    def _read_marks(self, passage: int) -> bytes:
        text = self._tables.passage_text.text(passage)
        return bytes(bool(mark.search(text)) for mark in _MARKS.values())
