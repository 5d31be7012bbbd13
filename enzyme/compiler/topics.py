"""Groups of like notes, standing in for entities where a vault has few tags, links or folders."""

import math
from collections.abc import Sequence

import numpy as np

from enzyme.arrays import Array, largest, ranges
from enzyme.artifact.tables import Tables
from enzyme.models.embedder.base import unit
from enzyme.text.bm25 import KeywordIndex

MAX_TOPICS = 32
_SAMPLE, _ROUNDS = 2048, 6
_WORDS_IN_NAME = 3


def find_topics(tables: Tables, entities: Sequence[list[int]]) -> list[tuple[str, list[int]]]:
    """Names and notes. None, if entities small enough to be about something cover half of the vault."""
    count = len(tables.note_hash)
    is_loose = np.ones(count, bool)
    is_loose[[note for notes in entities if len(notes) <= max(12, count // 5) for note in notes]] = False
    loose = np.flatnonzero(is_loose)
    if len(loose) <= count / 2 or (entities and len(loose) < 8):
        return []
    # In order of content, so that renaming a note changes nothing.
    loose = loose[np.argsort(tables.note_hash[loose], kind="stable")]
    centres = _centres(_apart(tables, loose[:_SAMPLE]), min(MAX_TOPICS, max(1, math.isqrt(len(loose)))))
    closeness = np.concatenate(
        [_apart(tables, it) @ centres.T for it in np.array_split(loose, 1 + len(loose) // _SAMPLE)]
    )
    nearest = closeness.argmax(axis=1)
    keywords = KeywordIndex(tables.passage_keywords)
    topics: dict[str, list[int]] = {}
    for topic in np.unique(nearest):
        notes = loose[nearest == topic]
        central = notes[largest(closeness[nearest == topic, topic], 16)]
        passages = ranges(tables.note_start[central], np.minimum(tables.note_size[central], 8))
        if words := keywords.distinctive_words([tables.passage_text.text(it) for it in passages], _WORDS_IN_NAME):
            topics.setdefault(", ".join(words), []).extend(notes.tolist())
    return [(name, sorted(notes)) for name, notes in sorted(topics.items())]


def _apart(tables: Tables, notes: Array) -> Array:
    return unit(tables.note_vectors.at(notes) - tables.mean_vector)


def _centres(vectors: Array, count: int) -> Array:
    """Spherical k-means from the first vectors. Faiss's would print warnings at so few points a centre."""
    centres = vectors[:count]
    for _ in range(_ROUNDS):
        nearest = (vectors @ centres.T).argmax(axis=1)
        centres = unit((nearest == np.arange(count)[:, None]).astype(np.float32) @ vectors)
    return centres
