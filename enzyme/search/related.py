"""A note goes in; out come the notes nearest to it, each with the passage and entities that explain why."""

from itertools import compress

import numpy as np

from enzyme.arrays import Array, largest, locate
from enzyme.artifact.tables import Tables
from enzyme.search.excerpts import excerpt_fields
from enzyme.search.results import RelatedNote
from enzyme.search.visibility import Visibility

SHARED_ENTITIES = 5
_MOST_BONUS_FOR_ENTITIES = 0.1  # added to the cosine
_CANDIDATES_PER_RESULT, _SPARE_CANDIDATES = 3, 20
_SUBSTANTIAL_BYTES = 60  # a shorter passage explains less, however near it is


def related_notes(tables: Tables, visibility: Visibility, note: int, limit: int) -> list[RelatedNote]:
    vector = tables.note_vectors.at(note)
    count = _CANDIDATES_PER_RESULT * limit + _SPARE_CANDIDATES
    others = tables.note_vectors.nearest(vector, count, visibility.visible).astype(np.int32)
    others = others[others != note]

    own = tables.entities_of(note)
    entities = _telling_entities(tables, visibility, own)
    memberships = [locate(tables.entity_notes[entity], others)[1] for entity in entities]
    is_shared = np.array(memberships, bool).reshape(len(entities), len(others))
    specificity = np.array([1 / np.sqrt(len(tables.entity_notes[entity])) for entity in entities])
    bonus = _MOST_BONUS_FOR_ENTITIES * np.tanh(specificity @ is_shared)
    similarities = tables.note_vectors.similarities(vector, others) + bonus

    linked = _linked(tables, note, own)
    related: list[RelatedNote] = []
    for at in largest(similarities, len(others)):
        if len(related) == limit or similarities[at] <= 0:
            break
        if visibility.shows(others[at]):
            passage = _nearest_passage(tables, others[at], vector)
            shared = [tables.entity_name.text(entity) for entity in compress(entities, is_shared[:, at])]
            related.append(
                RelatedNote(
                    *excerpt_fields(tables, passage, passage),
                    similarity=round(min(1.0, float(similarities[at])), 3),
                    shared_entities=shared[:SHARED_ENTITIES],
                    linked=others[at] in linked,
                )
            )
    return related


def _telling_entities(tables: Tables, visibility: Visibility, entities: list[int]) -> list[int]:
    """The leading tags and links among these, the rarest first."""
    leading = [entity for entity in entities if tables.entity_leads[entity] and visibility.shows_entity(entity)]
    named = [entity for entity in leading if tables.kind_of(entity) in ("tag", "link")]
    return sorted(named, key=lambda entity: len(tables.entity_notes[entity]))


def _linked(tables: Tables, note: int, own_entities: list[int]) -> set[int]:
    """The notes that it links to, and those that link to it."""
    backlinks = (tables.entity_notes[entity].tolist() for entity in np.flatnonzero(tables.entity_target == note))
    return set(tables.entity_target[own_entities].tolist()).union(*backlinks)


def _nearest_passage(tables: Tables, note: int, vector: Array) -> int:
    passages = np.array(tables.passages_of(note))
    sizes = tables.passage_text.sizes_of(passages)
    similarities = tables.vectors.similarities(vector, tables.passage_vector[passages])
    return int(passages[np.argmax(similarities * np.minimum(1, sizes / _SUBSTANTIAL_BYTES))])
