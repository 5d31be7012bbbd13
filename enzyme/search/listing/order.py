"""Notes in order of their date, their name or a property."""

from typing import Literal, NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, MODIFIED, Tables
from enzyme.search.listing.properties import Column
from enzyme.text.terms import name_key
from enzyme.vault.files import note_name


class Order(NamedTuple):
    by: Column | Literal["date", "modified", "name", "path"]
    is_descending: bool = False
    limit: int | None = None
    keeps_ties: bool = False  # "the best" is all of those that share the top value

    @property
    def words(self) -> str:
        name = self.by.name if isinstance(self.by, Column) else self.by
        is_in_time = self.by.kind == "date" if isinstance(self.by, Column) else self.by in ("date", "modified")
        ends = ("earliest", "latest") if is_in_time else ("lowest", "highest")
        end = ends[1] if self.is_descending else ends[0]
        if self.limit is None:
            return f"by {name}, {end} first"
        return f"the {end} by {name}" if self.limit == 1 else f"the {self.limit} {end} by {name}"


def in_order(tables: Tables, mask: Array, order: Order) -> Array:
    """Notes that lack the property come last, or not at all if only the first few are wanted. Ties go by path."""
    notes = np.flatnonzero(mask)
    ranks = _ranks(tables, notes, order)
    positions = (-ranks if order.is_descending else ranks).argsort(kind="stable")  # NaN sorts last
    if order.limit is None:
        return notes[positions]
    positions = positions[~np.isnan(ranks[positions])]
    if order.keeps_ties and len(positions):
        return np.compress(ranks[positions] == ranks[positions[0]], notes[positions])
    return notes[positions[: order.limit]]


def _ranks(tables: Tables, notes: Array, order: Order) -> Array:
    if isinstance(order.by, Column):
        return _property_ranks(tables, order.by, order.is_descending).take(notes)
    if order.by == "path":
        return notes.astype(float)
    if order.by == "name":
        return _alphabetical([note_name(tables.note_path.text(note)) for note in notes.tolist()])
    return np.asarray(tables.note_days[notes, CREATED if order.by == "date" else MODIFIED], float)


def _property_ranks(tables: Tables, column: Column, is_descending: bool) -> Array:
    """For every note. One with several values is placed by the one that comes first."""
    if column.kind in ("text", "link"):
        by_label = _alphabetical([column.text(position) for position in column.distinct.tolist()])
        values = by_label[column.labels[column.distinct].searchsorted(column.labels)]
    else:
        values = np.where(column.is_of(column.kind), column.numbers, np.nan)
    ranks = np.full(len(tables.note_hash), np.nan)
    (np.fmax if is_descending else np.fmin).at(ranks, column.notes, values)
    return ranks


def _alphabetical(texts: list[str]) -> Array:
    keys = [name_key(text) for text in texts]
    rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([rank_of[key] for key in keys], float)
