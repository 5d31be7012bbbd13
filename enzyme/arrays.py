"""Rows of unequal length held as two flat arrays, and the few array operations that numpy lacks or does slowly."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

_PARTITION_FROM = 4  # with fewer scores than this for each one wanted, sorting them all is faster


class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, offsets: Array, values: Array) -> None:
        self.offsets, self.values = offsets, values

    @classmethod
    def of_sizes(cls, sizes: Array | Sequence[int], values: Array) -> "Ragged":
        return cls(offsets_of(sizes), values)

    @classmethod
    def of_bytes(cls, rows: Iterable[bytes]) -> "Ragged":
        listed = list(rows)
        return cls.of_sizes([len(row) for row in listed], np.frombuffer(b"".join(listed), np.uint8))

    @classmethod
    def of_texts(cls, rows: Iterable[str]) -> "Ragged":
        return cls.of_bytes(row.encode(errors="replace") for row in rows)

    @classmethod
    def of_lists(cls, rows: Sequence[Sequence[int] | Array], dtype: DTypeLike) -> "Ragged":
        return cls.of_sizes([len(row) for row in rows], np.array([item for row in rows for item in row], dtype))

    @classmethod
    def joined(cls, spans: Sequence[tuple["Ragged", int, int]]) -> "Ragged":
        """Runs of rows from several columns, one after another."""
        sizes = [np.diff(column.offsets[start : stop + 1]) for column, start, stop in spans]
        values = [column.values[column.offsets[start] : column.offsets[stop]] for column, start, stop in spans]
        return cls.of_sizes(np.concatenate(sizes), np.concatenate(values))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: SupportsIndex) -> Array:
        at = row.__index__()
        return self.values[self.offsets.item(at) : self.offsets.item(at + 1)]

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    def sizes_of(self, rows: Array) -> Array:
        return np.asarray(self.offsets[rows + 1] - self.offsets[rows])

    def text(self, row: SupportsIndex) -> str:
        at = row.__index__()
        return str(self._bytes[self.offsets.item(at) : self.offsets.item(at + 1)], "utf-8", "replace")

    @cached_property
    def _bytes(self) -> memoryview:
        return self.values.data

    def all_bytes(self) -> list[bytes]:
        flat, bounds = self.values.tobytes(), self.offsets.tolist()
        return [flat[start:stop] for start, stop in pairwise(bounds)]

    def texts(self) -> list[str]:
        return [row.decode(errors="replace") for row in self.all_bytes()]


def offsets_of(sizes: Array | Sequence[int]) -> Array:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(starts: Array, sizes: Array) -> Array:
    """Every number of each range in turn."""
    ends = np.cumsum(sizes)
    return np.asarray(np.repeat(starts - ends + sizes, sizes) + np.arange(ends[-1] if len(ends) else 0))


def distinct(values: Array) -> Array:
    """Sorted, without repeats. Several times faster than `np.unique`, which hashes."""
    ordered = values.flatten()
    ordered.sort()
    return ordered.compress(starts_of_runs(ordered))


def starts_of_runs(ordered: Array) -> Array:
    """True where a value differs from the one before."""
    starts = np.empty(len(ordered), bool)
    starts[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def locate(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """For each wanted value, a valid position in the sorted array, and whether the value is there."""
    if not len(ordered):
        return np.zeros(len(wanted), np.intp), np.zeros(len(wanted), bool)
    positions = ordered[:-1].searchsorted(wanted)
    return positions, ordered.take(positions) == wanted


def highest(values: Array) -> float:
    """Twice as fast as `max` on the short arrays of a search."""
    return float(values.item(values.argmax()))


def largest(scores: Array, count: int) -> Array:
    """The positions of the highest scores, best first; ties go to the earlier position."""
    if len(scores) <= _PARTITION_FROM * count:
        return (-scores).argsort(kind="stable")[:count]
    (top,) = (scores >= np.partition(scores, -count)[-count]).nonzero()
    return np.asarray(top[(-scores[top]).argsort(kind="stable")[:count]])


def rows_by_value(column: Array, wanted: Array) -> dict[int, list[int]]:
    """Where each of the wanted values is, from one pass over the column."""
    rows: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.isin(column, wanted)).tolist() if len(wanted) else ():
        rows.setdefault(column.item(row), []).append(row)
    return rows
