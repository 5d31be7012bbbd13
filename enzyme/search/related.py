"""The notes nearest to one note, each with the passage and entities that explain why."""

import numpy as np

from enzyme.arrays import Array, largest, locate
from enzyme.artifact.tables import Tables
from enzyme.search.excerpts import excerpt_fields
from enzyme.search.results import RelatedNote
from enzyme.search.visibility import Visibility

SHARED_ENTITIES = 5
_ENTITY_WEIGHT = 0.1


def related_notes(tables: Tables, visibility: Visibility, note: int, limit: int) -> list[RelatedNote]:
    vector = tables.note_vectors.at(note)
    others = tables.note_vectors.nearest(vector, 3 * limit + 20, visibility.visible).astype(np.int32)
    others = others[others != note]
    own = tables.entities_of(note)
    entities = [
        it
        for it in own
        if tables.kind_of(it) in ("tag", "link") and tables.entity_leads[it] and visibility.shows_entity(it)
    ]
    entities.sort(key=lambda entity: len(tables.entity_notes[entity]))
    memberships = [locate(tables.entity_notes[entity], others)[1] for entity in entities]
    shares = np.array(memberships, bool).reshape(len(entities), len(others))
    rarity = np.array([1 / np.sqrt(len(tables.entity_notes[entity])) for entity in entities])
    similarities = tables.note_vectors.similarities(vector, others) + _ENTITY_WEIGHT * np.tanh(rarity @ shares)
    linked = _linked(tables, note, own)
    related: list[RelatedNote] = []
    for at in largest(similarities, len(others)):
        if len(related) < limit and similarities[at] > 0 and visibility.shows(others[at]):
            passage = _nearest_passage(tables, others[at], vector)
            shared = [tables.entity_name.text(it) for it, has in zip(entities, shares[:, at], strict=True) if has]
            related.append(
                RelatedNote(
                    *excerpt_fields(tables, passage, passage),
                    similarity=round(min(1.0, float(similarities[at])), 3),
                    shared_entities=shared[:SHARED_ENTITIES],
                    linked=others[at] in linked,
                )
            )
    return related


def _linked(tables: Tables, note: int, own_entities: list[int]) -> set[int]:
    """The notes that it links to, and those that link to it."""
    backlinks = (tables.entity_notes[entity].tolist() for entity in np.flatnonzero(tables.entity_target == note))
    return set(tables.entity_target[own_entities].tolist()).union(*backlinks)


def _nearest_passage(tables: Tables, note: int, vector: Array) -> int:
    passages = np.array(tables.passages_of(note))
    sizes = tables.passage_text.sizes_of(passages)
    similarities = tables.vectors.similarities(vector, tables.passage_vector[passages])
    return int(passages[np.argmax(similarities * np.minimum(1, sizes / 60))])
