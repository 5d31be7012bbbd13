"""The vault's properties as columns: for each key, its values and the notes that hold them."""

import operator
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from enzyme.arrays import Array, distinct, locate, starts_of_runs
from enzyme.artifact.structure import VALUE_KINDS, label_id
from enzyme.artifact.tables import Tables
from enzyme.errors import EnzymeError
from enzyme.search.listing.units import conversion, is_convertible
from enzyme.vault.note import ValueKind
from enzyme.vault.readers.markdown.values import unit_of

UNITS_SAMPLED = 20  # if so many values have no unit to convert, the rest are not read
TICKS = {"true": 1, "yes": 1, "✅": 1, "false": 0, "no": 0, "❌": 0}

Comparator = Literal["=", "<", "<=", ">", ">="]
COMPARATORS: dict[Comparator, Callable[[Array, float], Array]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Column:
    """One key. Its arrays have an entry for each value, in the order of the notes."""

    def __init__(self, properties: "Properties", rows: Array) -> None:
        self._properties, self.rows = properties, rows
        values = properties.tables.note_values.values
        self.notes = properties.note_of[rows]
        self.labels, self._as_written, self.kinds = (values[field][rows] for field in ("text", "number", "kind"))
        self._read_ticks()
        self.kind: ValueKind = VALUE_KINDS[int(np.bincount(self.kinds).argmax()) % len(VALUE_KINDS)]
        self.name = properties.stored(int(rows[0]))[0]

    def text(self, position: int) -> str:
        return self._properties.stored(int(self.rows[position]))[1]

    def line(self, position: int) -> int:
        return self._properties.stored(int(self.rows[position]))[2]

    @cached_property
    def unit(self) -> str:
        """That of its numbers: "km", "£" or nothing. Where hours and minutes are mixed, it is minutes."""
        written = [unit for unit in self._units.values() if unit]
        if not written:
            return unit_of(self.text(int(self.is_of("number").argmax()))) if self.kind == "number" else ""
        in_minutes = {conversion(unit, "min") for unit in written}
        return "min" if len(in_minutes) > 1 and None not in in_minutes else written[0]

    @cached_property
    def numbers(self) -> Array:
        """In its unit, so that 2h is more than 45m. A date is its ordinal, and a checkbox is 0 or 1."""
        if not self._units:
            return self._as_written
        factors = np.array([conversion(unit, self.unit) or 1 for unit in self._units.values()])
        which_distinct = self.labels[self.distinct].searchsorted(self.labels)
        return np.asarray(np.round(self._as_written * factors[which_distinct], 9))

    def positions_of(self, note: int) -> range:
        return range(*self.notes.searchsorted((note, note + 1)).tolist())

    def is_link(self, position: int) -> bool:
        return int(self.kinds[position]) == VALUE_KINDS.index("link")

    def is_of(self, kind: ValueKind) -> Array:
        return np.asarray(self.kinds == VALUE_KINDS.index(kind))

    def notes_where(self, is_chosen: Array) -> Array:
        """A mask over values becomes a mask over notes."""
        mask = np.zeros(self._properties.note_count, bool)
        mask[self.notes[is_chosen]] = True
        return mask

    @cached_property
    def holders(self) -> Array:
        """The notes in which it is set. An unticked checkbox is not."""
        return self.notes_where(~(self.is_of("checkbox") & (self.numbers == 0)))

    @cached_property
    def bearers(self) -> Array:
        """The notes that have the key at all."""
        return self.notes_where(np.ones(len(self.rows), bool))

    def equal_to(self, texts: Sequence[str]) -> Array:
        return self.notes_where(np.isin(self.labels, np.array([label_id(text) for text in texts], np.uint64)))

    def compared(self, kind: ValueKind, bounds: Sequence[tuple[Comparator, float]]) -> Array:
        """The notes with a value of this kind that meets every bound."""
        is_met = self.is_of(kind)
        for comparator, bound in bounds:
            is_met &= COMPARATORS[comparator](self.numbers, bound)
        return self.notes_where(is_met)

    @cached_property
    def distinct(self) -> Array:
        """The position of the first of each different value."""
        return np.unique(self.labels, return_index=True)[1]

    @cached_property
    def _units(self) -> dict[int, str]:
        """The unit of each different value, by its position; or nothing, if there is none to convert."""
        if self.kind != "number":
            return {}
        positions = self.distinct.tolist()
        if not any(is_convertible(unit_of(self.text(position))) for position in positions[:UNITS_SAMPLED]):
            return {}
        return {position: unit_of(self.text(position)) for position in positions}

    def _read_ticks(self) -> None:
        """A key that only ever says yes or no is a checkbox."""
        ticks = {label_id(word): state for word, state in TICKS.items()}
        if int(self.labels[0]) not in ticks or not np.isin(self.labels, np.array(list(ticks), np.uint64)).all():
            return
        self._as_written = np.array([ticks[label] for label in self.labels.tolist()], float)
        self.kinds = np.full_like(self.kinds, VALUE_KINDS.index("checkbox"))


class Properties:
    """Of the notes that the rules allow, so that no key or value of a hidden note is ever named."""

    def __init__(self, tables: Tables, visible: Array | None) -> None:
        self.tables, self.note_count = tables, len(tables.note_hash)
        self.note_of = np.repeat(np.arange(self.note_count), tables.note_values.sizes)
        rows = np.arange(len(self.note_of)) if visible is None else np.flatnonzero(visible[self.note_of])
        keys = tables.note_values.values["key"][rows]
        order = keys.argsort(kind="stable")
        starts = np.flatnonzero(starts_of_runs(keys[order]))
        self._rows_by_key = dict(zip(keys[order[starts]].tolist(), np.split(rows[order], starts[1:]), strict=False))
        self._structure = lru_cache(maxsize=1)(tables.structure)  # a row reads several values of one note
        self._columns: dict[int, Column] = {}

    def column(self, name: str) -> Column | None:
        key = label_id(name)
        return self._column(key) if key in self._rows_by_key else None

    def has_value(self, *texts: str) -> bool:
        """Any of them, under any key."""
        return bool(locate(self._labels, np.array([label_id(text) for text in texts], np.uint64))[1].any())

    def commonest(self, count: int) -> list[Column]:
        keys = sorted(self._rows_by_key, key=lambda key: -len(self._rows_by_key[key]))
        return [self._column(key) for key in keys[:count]]

    def stored(self, row: int) -> tuple[str, str, int]:
        """A value's key and text as they were written, and its line."""
        note = int(self.note_of[row])
        position = row - int(self.tables.note_values.offsets[note])
        for entry in self._structure(note).properties:
            if position < len(entry.texts):
                break
            position -= len(entry.texts)
        return entry.key, entry.texts[position], entry.line

    @cached_property
    def _labels(self) -> Array:
        return distinct(self.tables.note_values.values["text"])

    def _column(self, key: int) -> Column:
        if key not in self._columns:
            self._columns[key] = Column(self, self._rows_by_key[key])
        return self._columns[key]


def require_structure(tables: Tables) -> None:
    if not tables.has_structure:
        raise EnzymeError(
            "This index is from an older enzyme, and holds no properties or tasks. "
            "Run `enzyme refresh` in its vault, and export it again if it is a copy."
        )
