"""Groups of like notes, standing in for entities where a vault has few tags, links or folders."""

import math
from collections.abc import Sequence

import numpy as np

from enzyme.arrays import Array, largest, ranges
from enzyme.artifact.tables import Tables
from enzyme.models.embedder.base import unit
from enzyme.text.bm25 import KeywordIndex

MAX_TOPICS = 32
# An entity is specific, and so makes topics needless, up to this many notes or this share of the vault.
SPECIFIC_NOTES, SPECIFIC_SHARE = 12, 1 / 5
LEAST_LOOSE_NOTES = 8  # fewer are not worth clustering, unless there is no entity at all

_K_MEANS_SAMPLE, _K_MEANS_ROUNDS = 2048, 6
# A topic is named from the first passages of its most central notes.
_NAMING_NOTES, _NAMING_PASSAGES, _WORDS_IN_NAME = 16, 8, 3


def find_topics(tables: Tables, entities: Sequence[list[int]]) -> list[tuple[str, list[int]]]:
    """Each topic's name and notes. There are none if specific entities cover half of the vault."""
    loose = _loose_notes(tables, entities)
    if len(loose) <= len(tables.note_hash) / 2 or (entities and len(loose) < LEAST_LOOSE_NOTES):
        return []
    centres = _k_means(_centred(tables, loose[:_K_MEANS_SAMPLE]), min(MAX_TOPICS, math.isqrt(len(loose))))
    batches = np.array_split(loose, 1 + len(loose) // _K_MEANS_SAMPLE)
    cosines = np.concatenate([_centred(tables, batch) @ centres.T for batch in batches])
    clusters = cosines.argmax(axis=1)

    keywords = KeywordIndex(tables.passage_keywords)
    topics: dict[str, list[int]] = {}
    for cluster in np.unique(clusters):
        is_member = clusters == cluster
        notes = loose[is_member]
        central = notes[largest(cosines[is_member, cluster], _NAMING_NOTES)]
        passages = ranges(tables.note_start[central], np.minimum(tables.note_size[central], _NAMING_PASSAGES))
        if words := keywords.distinctive_words([tables.passage_text.text(it) for it in passages], _WORDS_IN_NAME):
            topics.setdefault(", ".join(words), []).extend(notes.tolist())
    return [(name, sorted(notes)) for name, notes in sorted(topics.items())]


def _loose_notes(tables: Tables, entities: Sequence[list[int]]) -> Array:
    """Those in no specific entity. They are in order of content, so that renaming a note changes nothing."""
    is_loose = np.ones(len(tables.note_hash), bool)
    most_notes = max(SPECIFIC_NOTES, len(is_loose) * SPECIFIC_SHARE)
    is_loose[[note for notes in entities if len(notes) <= most_notes for note in notes]] = False
    loose = np.flatnonzero(is_loose)
    return loose[np.argsort(tables.note_hash[loose], kind="stable")]


def _centred(tables: Tables, notes: Array) -> Array:
    """Unit vectors, less what all of the vault has in common."""
    return unit(tables.note_vectors.at(notes) - tables.mean_vector)


def _k_means(vectors: Array, count: int) -> Array:
    """Spherical k-means from the first vectors. Faiss's would print warnings at so few points a centre."""
    centres = vectors[:count]
    for _ in range(_K_MEANS_ROUNDS):
        clusters = (vectors @ centres.T).argmax(axis=1)
        membership = np.eye(count, dtype=np.float32)[:, clusters]  # a row for each centre, a column for each vector
        centres = unit(membership @ vectors)
    return centres
