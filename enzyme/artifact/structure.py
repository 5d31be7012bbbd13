"""A note's properties and tasks as stored: rows of numbers to select by, and a record to show."""

from typing import NamedTuple, get_args

import numpy as np

from enzyme.text.terms import name_key, term_id
from enzyme.vault.note import ValueKind

VALUE_KINDS: tuple[ValueKind, ...] = get_args(ValueKind)
# One row for each value of each property, in the order of the note's Structure. `key` and `text` are label ids.
VALUE_ROW = np.dtype([("key", "<u8"), ("text", "<u8"), ("number", "<f8"), ("kind", "u1")])
# One row for each task, likewise. `mark` is the code point in its box. Days are ordinals, or 0.
TASK_ROW = np.dtype([(field, "<u4") for field in ("line", "mark", "due", "scheduled", "start", "done")])


class StoredProperty(NamedTuple):
    key: str
    texts: list[str]
    is_list: bool
    line: int


class StoredTask(NamedTuple):
    text: str
    parents: list[str]
    heading: str


class Structure(NamedTuple):
    properties: list[StoredProperty]
    tasks: list[StoredTask]


def label_id(text: str) -> int:
    """Equal for keys, or values, that differ only in case, accents or punctuation."""
    return term_id(name_key(text))
