"""An index goes in. Out come the entities that need catalysts written, and the passages that the model is shown."""

import math
from collections import defaultdict

import numpy as np

from enzyme.arrays import Array, largest
from enzyme.artifact.records import CatalystSet
from enzyme.artifact.tables import Tables
from enzyme.compiler.gists.sections import is_boilerplate
from enzyme.search.petri import entity_passages
from enzyme.text.bm25 import KeywordIndex

# The quota of entities that get catalysts grows with the square root of the number of notes. Pinned ones are extra.
FEWEST_ENTITIES, MOST_ENTITIES = 8, 64
ENTITIES_PER_ROOT_NOTE = 2

MINHASH_SIZE = 64  # in passage keys
UNCHANGED_FROM_JACCARD = 0.5  # between an entity's passages when its catalysts were written, and now

SOURCES = 24  # passages, from whose gists the model's pairs are chosen
_CANDIDATES = 200  # passages that they are chosen from
_SUBSTANTIAL_BYTES = 160  # a longer passage is no better
_BOILERPLATE_PENALTY, _SAME_NOTE_PENALTY = 1, 0.3  # on the scale of cosines


def due_entities(tables: Tables, guide: str, model: str | None = None) -> list[int]:
    """`guide` is today's fingerprint. With `model`, sets that were made another way are due as well."""
    keywords = KeywordIndex(tables.passage_keywords)
    sets: dict[int, list[CatalystSet]] = defaultdict(list)
    for owner, catalyst_set in zip(tables.set_entity.tolist(), tables.catalyst_sets, strict=True):
        sets[owner].append(catalyst_set)
    quota = _quota(tables)
    room = quota - np.count_nonzero(tables.set_entity >= 0)
    due = []
    for rank, entity in enumerate(entities_in_quota(tables)):
        passages = entity_passages(tables, keywords, entity, tables.entity_notes[entity])
        if not tables.passage_text.sizes_of(passages).any():
            continue
        if written := sets[entity]:
            current = [it for it in written if it.guide == guide and (not model or _is_made_by(it, model))]
            if all(_has_drifted(tables, it, passages) for it in current):
                due.append(entity)
            continue
        # Once the quota is met, an entity has to rise well into it: a small shift in rank costs no model call.
        has_risen = rank < quota // 2 and tables.kind_of(entity) != "topic"
        if room > 0 or tables.entity_pinned[entity] or has_risen:
            due.append(entity)
            room -= 1
    return due


def entities_in_quota(tables: Tables) -> list[int]:
    return [int(entity) for entity in np.flatnonzero(tables.entity_leads)[: _quota(tables)]]


def minhash(tables: Tables, passages: Array) -> list[int]:
    """A bottom-k MinHash sketch (Broder, 1997): the smallest hashes of the passages' texts."""
    return [int(key) for key in np.sort(tables.vector_key[tables.passage_vector[passages]])[:MINHASH_SIZE]]


def varied_sample(tables: Tables, keywords: KeywordIndex, entity: int) -> list[int]:
    """By maximal marginal relevance (MMR): typical, substantial passages, unlike each other, from different notes."""
    passages = entity_passages(tables, keywords, entity, tables.entity_notes[entity])
    if not len(passages):
        return []
    passages = passages[np.argsort(tables.passage_vector[passages])[:_CANDIDATES]]  # in hash order, so at random
    rows, notes = tables.passage_vector[passages], tables.passage_note[passages]
    vectors = tables.vectors.at(rows) - tables.mean_vector
    sizes = tables.passage_text.sizes_of(passages)

    typicality = vectors @ vectors.mean(axis=0)
    relevance = typicality + np.minimum(sizes, _SUBSTANTIAL_BYTES) / _SUBSTANTIAL_BYTES
    relevance[is_boilerplate(tables, passages)] -= _BOILERPLATE_PENALTY
    relevance[sizes == 0] = -np.inf

    chosen: list[int] = []
    redundancy = np.zeros(len(passages))
    while len(chosen) < min(SOURCES, int(np.count_nonzero(sizes))):
        (best,) = largest(relevance - redundancy, 1)
        chosen.append(int(passages[best]))
        relevance[best] = -np.inf
        likeness = vectors @ vectors[best] + np.where(notes == notes[best], _SAME_NOTE_PENALTY, 0)
        redundancy = np.maximum(redundancy, likeness)
    return chosen


def _quota(tables: Tables) -> int:
    quota = round(ENTITIES_PER_ROOT_NOTE * math.sqrt(len(tables.note_hash)))
    return min(MOST_ENTITIES, max(FEWEST_ENTITIES, quota)) + int(np.count_nonzero(tables.entity_pinned))


def _is_made_by(written: CatalystSet, model: str) -> bool:
    """Format 1's questions were written from excerpts rather than gists, and have no evidence."""
    return written.model == model and len(written.evidence) == len(written.questions)


def _has_drifted(tables: Tables, written: CatalystSet, passages: Array) -> bool:
    if written.entity_type == "topic":  # topics are redrawn with every edit
        return False
    then, now = set(written.sketch), set(minhash(tables, passages))
    # The smallest keys of the two sketches are a random sample of the union, which estimates the Jaccard index.
    sample = sorted(then | now)[:MINHASH_SIZE]
    return len(then.intersection(now, sample)) < UNCHANGED_FROM_JACCARD * len(sample)
