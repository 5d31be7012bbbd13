"""The passages that one query scores: its nominees, their neighbours, and a fixed sample of the vault."""

from functools import cached_property

import numpy as np

from enzyme.artifact.ragged import Array, distinct, locate
from enzyme.artifact.tables import Tables

SAMPLE = 64
STEPS = (-2, -1, 1, 2)  # the neighbours that have a say in a passage's score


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

    def __call__(self, values: Array) -> Array:
        typical = self.typical(values)
        spread = values[self._contenders].max() - typical
        return np.asarray((values - typical) / spread) if spread > 1e-6 else np.zeros_like(values)

    def typical(self, values: Array) -> float:
        sample = values[self._sample]
        sample.sort()
        return float(sample[len(sample) // 2]) if len(sample) >= 8 else 0.0  # of very few, the median may be a match

    def separation(self, values: Array) -> float:
        """How many standard deviations the best stands above the typical."""
        deviation = max(float(values[self._sample].std()), 1e-3)
        return (float(values[self._contenders].max()) - self.typical(values)) / deviation


class Pool:
    """`passages` and `notes` are sorted. Only the passages at the `contenders` positions can be results."""

    def __init__(self, tables: Tables, nominees: Array, allowed: Allowed, samples: tuple[Array, Array]) -> None:
        passage_sample, note_sample = samples
        rivals = _around(tables, nominees, 1)
        rivals = rivals if allowed.passages is None else rivals[allowed.passages[rivals]]
        self.passages = distinct(np.concatenate([_around(tables, nominees, 1 + max(STEPS)), passage_sample]))
        self.contenders = self.passages.searchsorted(rivals)
        self.owners = tables.passage_note[self.passages]
        self.notes = distinct(np.concatenate([self.owners[self.contenders], note_sample]))
        self.note_of = locate(self.notes, self.owners)[0]  # positions in `notes`, true for the contenders
        self.scale = Scale(self.passages.searchsorted(passage_sample), self.contenders)
        self.note_scale = Scale(self.notes.searchsorted(note_sample), self.note_of[self.contenders])

    @cached_property
    def beside(self) -> dict[int, Array]:
        """The position of each passage's neighbours. Where it has none it stands in itself, so length earns nothing."""
        here, steps = np.arange(len(self.passages)), np.array(STEPS)[:, None]
        there = (here + steps) % len(here)
        is_neighbour = (self.passages[there] == self.passages + steps) & (self.owners[there] == self.owners)
        return dict(zip(STEPS, np.where(is_neighbour, there, here), strict=True))

    def among(self, passages: Array) -> Array:
        """Which of the pool are among these sorted passages."""
        return locate(passages, self.passages)[1]


def samples_of(tables: Tables) -> tuple[Array, Array]:
    """Passages and notes taken in the order of their hashes, so at random, but the same for every query."""
    notes = np.flatnonzero(tables.note_hash <= np.sort(tables.note_hash)[:SAMPLE].max(initial=0))[:SAMPLE]
    return tables.vector_passage[:SAMPLE], notes.astype(np.int32)


def _around(tables: Tables, passages: Array, reach: int) -> Array:
    notes, starts = tables.passage_note[passages], tables.note_start
    wider = passages + np.arange(-reach, reach + 1)[:, None]
    return distinct(np.minimum(np.maximum(wider, starts[notes]), starts[notes + 1] - 1).astype(np.int32).ravel())
