"""Nominees go in; out come the passages that one query scores: those, their neighbours, and a sample of the vault."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array, distinct, highest, locate
from enzyme.artifact.tables import Tables

SAMPLE_SIZE = 64
STEPS = (-2, -1, 1, 2)  # the neighbours that have a say in a passage's score

_STEPS = np.array(STEPS)[:, None]
# A nominee and the passages beside it (the first three offsets) contend. The others are needed to score those.
_OFFSETS = np.array([0, -1, 1, -2, 2, -3, 3], np.int32)[:, None]
_CONTENDING_OFFSETS = 3
_LEAST_SAMPLE_FOR_MEDIAN = 8  # of fewer, the median may itself be a match
_LEAST_SPREAD, _LEAST_DEVIATION = 1e-6, 1e-3


class Allowed:
    """What a search may return. `notes`, `passages` and `vectors` are masks, or None for all.

    Passages with the same text share a vector. `holder` gives each vector's first allowed passage, or -1.
    """

    def __init__(self, tables: Tables, notes: Array | None) -> None:
        self._tables, self.notes = tables, notes
        self.passages = None if notes is None else np.repeat(notes, tables.note_size)
        self.holder = tables.vector_passage
        self.vectors = None
        if self.passages is not None:
            last_first = np.flatnonzero(self.passages)[::-1]  # of several assignments, the last one stands
            self.holder = np.full(len(tables.vector_passage), -1, np.int32)
            self.holder[tables.passage_vector[last_first]] = last_first
            self.vectors = self.holder >= 0

    @cached_property
    def originals(self) -> Array:
        """A mask of the holders."""
        mask = np.zeros(len(self._tables.passage_vector), bool)
        mask[self.holder[self.holder >= 0]] = True
        return mask


class Sample(NamedTuple):
    """Rows taken in the order of their hashes: at random, but the same for every query."""

    passages: Array
    notes: Array

    @classmethod
    def of(cls, tables: Tables) -> "Sample":
        highest_hash = np.sort(tables.note_hash)[:SAMPLE_SIZE].max(initial=0)
        notes = np.flatnonzero(tables.note_hash <= highest_hash)[:SAMPLE_SIZE]
        return cls(tables.vector_passage[:SAMPLE_SIZE], notes.astype(np.int32))


class Scale:
    """Normalises a signal, so that the sample's median is 0 and the best contender's value is 1."""

    def __init__(self, sample: Array, contenders: Array) -> None:
        self._sample, self._contenders = sample, contenders

    def __call__(self, values: Array, weight: float = 1.0) -> Array:
        median, spread = self.bounds(values)
        return (values - median) * (weight / spread if spread > _LEAST_SPREAD else 0.0)

    def bounds(self, values: Array) -> tuple[float, float]:
        """The median, and how far the best stands above it."""
        sample = values.take(self._sample)
        sample.sort()
        median = sample.item(len(sample) // 2) if len(sample) >= _LEAST_SAMPLE_FOR_MEDIAN else 0.0
        return median, highest(values.take(self._contenders)) - median

    def standard_deviation(self, values: Array) -> float:
        """Of the sample. Several times faster than `np.std` on so few."""
        sample = values.take(self._sample)
        sample -= np.add.reduce(sample) / len(sample)
        return max(math.sqrt(sample.dot(sample) / len(sample)), _LEAST_DEVIATION)


class Pool:
    """`passages` and `notes` are sorted. Only the passages at the `contenders` positions can be results."""

    def __init__(self, tables: Tables, nominees: Array, allowed: Allowed, sample: Sample) -> None:
        nominees = distinct(nominees)
        notes = tables.passage_note.take(nominees)
        firsts, lasts = tables.note_start.take(notes), tables.note_start[1:].take(notes) - 1
        around = np.minimum(np.maximum(nominees + _OFFSETS, firsts), lasts)  # a row for each offset
        contending = distinct(around[:_CONTENDING_OFFSETS])
        if allowed.notes is not None and allowed.passages is not None:
            contending, notes = contending[allowed.passages[contending]], notes[allowed.notes[notes]]

        self.passages = distinct(np.concatenate([around.ravel(), sample.passages]))
        self.contenders = self.passages.searchsorted(contending)
        self.owners = tables.passage_note.take(self.passages)
        self.notes = distinct(np.concatenate([notes, sample.notes]))
        self.note_of, _ = locate(self.notes, self.owners)  # positions in `notes`, true for the contenders
        self.scale = Scale(self.passages.searchsorted(sample.passages), self.contenders)
        self.note_scale = Scale(self.notes.searchsorted(sample.notes), self.note_of.take(self.contenders))

    def beside(self) -> Array:
        """A row of positions for each of STEPS. A passage stands in for a missing one, so length earns nothing."""
        # With gaps between the notes, two numbers differ by a step only if they are neighbours in one note.
        numbers = self.passages + len(STEPS) * self.owners
        here = np.arange(len(self.passages))
        there = here.take(here + _STEPS, mode="clip")
        is_neighbour = numbers.take(there) - numbers == _STEPS
        return np.where(is_neighbour, there, here)

    def among(self, passages: Array) -> Array:
        """A mask of the pool's passages that are among these sorted ones."""
        return locate(passages, self.passages)[1]

    def within(self, notes: Array) -> Array:
        """A mask of the pool's passages that are in these sorted notes."""
        return locate(notes, self.owners)[1]
