"""The passages that one query scores: its nominees, their neighbours, and a fixed sample of the vault."""

import math
from functools import cached_property

import numpy as np

from enzyme.arrays import Array, distinct, highest, locate
from enzyme.artifact.tables import Tables

SAMPLE = 64
STEPS = (-2, -1, 1, 2)  # the neighbours that have a say in a passage's score

_STEPS = np.array(STEPS)[:, None]
# A nominee and the passages beside it contend, and their own neighbours are needed to score them.
_AROUND, _CONTENDING = np.array([0, -1, 1, -2, 2, -3, 3], np.int32)[:, None], 3


class Allowed:
    """The notes that a search may return, with one passage holding each repeated text."""

    def __init__(self, tables: Tables, notes: Array | None) -> None:
        self._tables, self.notes = tables, notes
        self.passages = None if notes is None else np.repeat(notes, tables.note_size)
        self.holder = tables.vector_passage
        self.vectors = None
        if self.passages is not None:
            allowed = np.flatnonzero(self.passages)[::-1]
            self.holder = np.full(len(tables.vector_passage), -1, np.int32)
            self.holder[tables.passage_vector[allowed]] = allowed
            self.vectors = self.holder >= 0

    @cached_property
    def originals(self) -> Array:
        mask = np.zeros(len(self._tables.passage_vector), bool)
        mask[self.holder[self.holder >= 0]] = True
        return mask


class Scale:
    """Maps a signal so that the vault's typical value is 0 and the best contender's is 1."""

    def __init__(self, sample: Array, contenders: Array) -> None:
        self._sample, self._contenders = sample, contenders

    def __call__(self, values: Array, weight: float = 1.0) -> Array:
        typical, spread = self.bounds(values)
        return (values - typical) * (weight / spread if spread > 1e-6 else 0.0)

    def bounds(self, values: Array) -> tuple[float, float]:
        """The typical value, and how far the best stands above it."""
        sample = values.take(self._sample)
        sample.sort()
        typical = sample.item(len(sample) // 2) if len(sample) >= 8 else 0.0  # of very few, the median may be a match
        return typical, highest(values.take(self._contenders)) - typical

    def deviation(self, values: Array) -> float:
        sample = values.take(self._sample)
        sample -= np.add.reduce(sample) / len(sample)
        return max(math.sqrt(sample.dot(sample) / len(sample)), 1e-3)


class Pool:
    """`passages` and `notes` are sorted. Only the passages at the `contenders` positions can be results."""

    def __init__(self, tables: Tables, nominees: Array, allowed: Allowed, samples: tuple[Array, Array]) -> None:
        passage_sample, note_sample = samples
        nominees = distinct(nominees)
        notes, starts = tables.passage_note.take(nominees), tables.note_start
        around = np.minimum(np.maximum(nominees + _AROUND, starts.take(notes)), starts[1:].take(notes) - 1)
        rivals = distinct(around[:_CONTENDING])
        rivals = rivals if allowed.passages is None else rivals[allowed.passages[rivals]]
        self.passages = distinct(np.concatenate([around.ravel(), passage_sample]))
        self.contenders = self.passages.searchsorted(rivals)
        self.owners = tables.passage_note.take(self.passages)
        notes = notes if allowed.notes is None else notes[allowed.notes[notes]]
        self.notes = distinct(np.concatenate([notes, note_sample]))
        self.note_of = locate(self.notes, self.owners)[0]  # positions in `notes`, true for the contenders
        self.scale = Scale(self.passages.searchsorted(passage_sample), self.contenders)
        self.note_scale = Scale(self.notes.searchsorted(note_sample), self.note_of.take(self.contenders))

    def beside(self) -> Array:
        """A row of positions for each of STEPS. A passage stands in for a missing one, so length earns nothing."""
        # Leaving gaps between notes makes neighbours, and only neighbours, differ by their step.
        spaced, here = self.passages + len(STEPS) * self.owners, np.arange(len(self.passages))
        there = here.take(here + _STEPS, mode="clip")
        return np.where(spaced.take(there) - spaced == _STEPS, there, here)

    def among(self, passages: Array) -> Array:
        """Which of the pool are among these sorted passages."""
        return locate(passages, self.passages)[1]


def samples_of(tables: Tables) -> tuple[Array, Array]:
    """Passages and notes taken in the order of their hashes, so at random, but the same for every query."""
    notes = np.flatnonzero(tables.note_hash <= np.sort(tables.note_hash)[:SAMPLE].max(initial=0))[:SAMPLE]
    return tables.vector_passage[:SAMPLE], notes.astype(np.int32)
