"""Which entities need catalysts written, and which of their passages the model is shown."""

import math

import numpy as np

from enzyme.arrays import Array, largest
from enzyme.artifact.records import CatalystSet
from enzyme.artifact.tables import Tables
from enzyme.search.petri import entity_passages
from enzyme.text.bm25 import KeywordIndex

FEWEST_ENTITIES, MOST_ENTITIES = 8, 64
SOURCES = 3
SKETCH_SIZE = 64
# An entity has changed materially once less than this share of its passages, then and now, is common to both.
UNCHANGED_FROM = 0.5
_CANDIDATES = 200


def due_entities(tables: Tables, guide: str, model: str | None = None) -> list[int]:
    """`guide` is today's fingerprint. With `model`, sets that another model wrote are due as well."""
    keywords = KeywordIndex(tables.passage_keywords)
    sets: dict[int, list[CatalystSet]] = {}
    for owner, catalyst_set in zip(tables.set_entity.tolist(), tables.catalyst_sets, strict=True):
        sets.setdefault(owner, []).append(catalyst_set)
    quota = min(MOST_ENTITIES, max(FEWEST_ENTITIES, round(2 * math.sqrt(len(tables.note_hash)))))
    quota += int(tables.entity_pinned.sum())
    room = quota - int((tables.set_entity >= 0).sum())
    due = []
    for rank, entity in enumerate(np.flatnonzero(tables.entity_leads)[:quota].tolist()):
        passages = entity_passages(tables, keywords, entity, tables.entity_notes[entity])
        if not tables.passage_text.sizes_of(passages).any():
            continue
        if written := sets.get(entity):
            current = [it for it in written if it.guide == guide and model in (None, it.model)]
            if all(_has_drifted(tables, it, passages) for it in current):
                due.append(entity)
        # Once the quota is met, an entity has to rise well into it: a small shift in rank costs no model call.
        elif room > 0 or tables.entity_pinned[entity] or (rank < quota // 2 and tables.kind_of(entity) != "topic"):
            due.append(entity)
            room -= 1
    return due


def sketch(tables: Tables, passages: Array) -> list[int]:
    return [int(key) for key in np.sort(tables.vector_key[tables.passage_vector[passages]])[:SKETCH_SIZE]]


def varied_sample(tables: Tables, passages: Array) -> list[int]:
    """Passages that are typical of the entity and substantial, but unlike each other, from different notes."""
    passages = passages[np.argsort(tables.passage_vector[passages])[:_CANDIDATES]]
    vectors = tables.vectors.at(tables.passage_vector[passages]) - tables.mean_vector
    sizes = tables.passage_text.sizes_of(passages)
    copies = np.bincount(tables.passage_vector)[tables.passage_vector[passages]]
    merit = vectors @ vectors.mean(axis=0) + np.minimum(sizes, 160) / 160 - (copies > 2) - np.where(sizes, 0, np.inf)
    chosen: list[int] = []
    likeness = np.zeros(len(passages))
    while len(chosen) < min(SOURCES, int(np.count_nonzero(sizes))):
        (best,) = largest(merit - likeness, 1)
        chosen.append(int(passages[best]))
        same_note = tables.passage_note[passages] == tables.passage_note[passages[best]]
        likeness, merit[best] = np.maximum(likeness, vectors @ vectors[best] + 0.3 * same_note), -np.inf
    return chosen


def _has_drifted(tables: Tables, written: CatalystSet, passages: Array) -> bool:
    """The smallest keys of two sets are a random sample of their union."""
    then, now = set(written.sketch), set(sketch(tables, passages))
    sample = sorted(then | now)[:SKETCH_SIZE]
    shared = sum(key in then and key in now for key in sample)
    return written.entity_type != "topic" and shared < UNCHANGED_FROM * len(sample)
