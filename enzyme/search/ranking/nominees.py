"""Candidate generation: a query goes in, and BM25 and vector searches say which passages are worth scoring."""

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.search.filters import between
from enzyme.search.query import Query
from enzyme.search.ranking.pool import Allowed

# Each search nominates more as the vault grows, to stay close to what scoring everything gives.
LEAST_PASSAGES, PASSAGES_PER_NOMINEE = 48, 1500
LEAST_NOTES, NOTES_PER_NOMINEE = 24, 160
_OPENING_OFFSETS = np.arange(4)[:, None]  # a nominated note's first passages stand for it


class Nominees:
    """The keyword searches run at once, so that they need not wait for the query's vector."""

    def __init__(self, tables: Tables, query: Query, allowed: Allowed, wanted: int) -> None:
        self._tables, self._allowed = tables, allowed
        self._passage_count = max(LEAST_PASSAGES, 2 * wanted, len(tables.passage_vector) // PASSAGES_PER_NOMINEE)
        self._note_count = max(LEAST_NOTES, wanted, len(tables.note_hash) // NOTES_PER_NOMINEE)
        self._note_masks = [allowed.notes]
        if query.period:  # its notes get a search of their own
            in_period = between(tables, query.period.first, query.period.last, query.date_column)
            self._note_masks.append(in_period if allowed.notes is None else in_period & allowed.notes)
        self._passages = query.passages.best(self._passage_count, allowed.originals)
        self._notes = [query.titled, query.named[: self._note_count]]
        self._notes += [query.notes.best(self._note_count, mask) for mask in self._note_masks]

    def with_nearest(self, direction: Array) -> Array:
        """The keyword searches' passages and the vector searches', with repeats."""
        tables, allowed = self._tables, self._allowed
        nearest_notes = [tables.note_vectors.nearest(direction, self._note_count, mask) for mask in self._note_masks]
        notes = np.concatenate(self._notes + nearest_notes)
        last_offsets = tables.note_size.take(notes) - 1
        openings = tables.note_start.take(notes) + np.minimum(_OPENING_OFFSETS, last_offsets)
        nearest_texts = tables.vectors.nearest(direction, self._passage_count, allowed.vectors)
        return np.concatenate([self._passages, allowed.holder.take(nearest_texts), openings.ravel()])
