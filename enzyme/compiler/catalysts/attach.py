"""Fitting catalysts to an index: which still hold, whose they are, and which passages they lead to."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array, Ragged, distinct, locate
from enzyme.artifact.records import CatalystSet, EntityType
from enzyme.artifact.tables import ENTITY_TYPES, PASSAGES_PER_CATALYST, Tables, entity_key
from enzyme.artifact.vectors import Vectors

LEAST_SIMILARITY = 0.2


class Placed(NamedTuple):
    written: CatalystSet
    entity: int  # -1 for a borrowed set
    notes: list[int]


def known_codes(tables: Tables | None) -> dict[str, Array]:
    """The vectors of an index's catalysts, by their text."""
    return (
        {text: tables.catalyst_vectors.codes[row] for row, (_, text) in enumerate(tables.catalysts)} if tables else {}
    )


def attach_catalysts(
    tables: Tables, sets: Sequence[CatalystSet], known: dict[str, Array], embed: Callable[[Sequence[str]], Array]
) -> None:
    """Keeps the sets whose sources are all still in the index. Later sets are newer."""
    kept: list[Placed] = []
    for original in sets:
        placed = _place(tables, original)
        rivals = [other for other in kept if placed and _are_rivals(placed, other)]
        # A set that has been inherited, after a rename, never ousts the entity's own.
        if placed and (not rivals or placed.written.entity == original.entity):
            kept = [*(other for other in kept if other not in rivals), placed]
    tables.catalyst_sets = [placed.written for placed in kept]
    tables.set_entity = np.array([placed.entity for placed in kept], np.int32)
    tables.set_notes = Ragged.of_lists([placed.notes for placed in kept], np.int32)

    questions = [question for it in tables.catalyst_sets for question in it.questions]
    if new := [question for question in questions if question not in known]:
        known = known | dict(zip(new, embed(new), strict=True))
    codes = np.array([known[question] for question in questions], np.uint8).reshape(-1, len(tables.mean_vector))
    tables.catalyst_vectors = Vectors.of_codes(codes)
    tables.catalyst_matches = np.full((len(codes), PASSAGES_PER_CATALYST), -1, np.int32)
    tables.catalyst_similarities = np.zeros((len(codes), PASSAGES_PER_CATALYST), np.float16)
    for catalyst in range(len(codes)):
        vector = tables.catalyst_vectors.at(catalyst)
        rows = tables.vectors.nearest(vector, PASSAGES_PER_CATALYST)
        similarities = tables.vectors.similarities(vector, rows)
        close = similarities >= LEAST_SIMILARITY
        tables.catalyst_matches[catalyst, : close.sum()] = rows[close]
        tables.catalyst_similarities[catalyst, : close.sum()] = similarities[close]


def _are_rivals(one: Placed, other: Placed) -> bool:
    """An entity has one set. Topics are redrawn with every edit, so one may gather several, by one model and guide."""
    first, second = one.written, other.written
    if one.entity != other.entity or one.entity < 0:
        return first == second
    is_like_made = (first.model, first.guide) == (second.model, second.guide)
    return first.entity_type != "topic" or not is_like_made or first.sources == second.sources


def _place(tables: Tables, written: CatalystSet) -> Placed | None:
    if not written.sources:
        return Placed(written, -1, [])
    holders = [_notes_holding(tables, *source) for source in written.sources]
    if not all(map(len, holders)):
        return None
    named = np.flatnonzero(tables.entity_key == entity_key(written.entity_type, written.entity)).tolist()
    entity = next((it for it in named if tables.entity_name.text(it) == written.entity), None)
    if entity is None or not any(locate(tables.notes_about(entity), notes)[1].any() for notes in holders):
        entity = _heir(tables, written.entity_type, holders)
    if entity is None or not tables.entity_leads[entity]:
        return None
    # Of several copies of a source, the one that belongs to the entity.
    notes = [int(copies[locate(tables.notes_about(entity), copies)[1].argmax()]) for copies in holders]
    sources = [(key, int(tables.note_hash[note])) for (key, _), note in zip(written.sources, notes, strict=True)]
    return Placed(written._replace(entity=tables.entity_name.text(entity), sources=sources), entity, sorted(set(notes)))


def _notes_holding(tables: Tables, key: int, note_hash: int) -> Array:
    """An unchanged note counts even if it is now cut into other passages."""
    by_text = tables.passage_note[tables.passage_key == np.uint64(key)]
    return distinct(np.concatenate([by_text, np.flatnonzero(tables.note_hash == np.uint64(note_hash))]))


def _heir(tables: Tables, kind: EntityType, holders: list[Array]) -> int | None:
    """After a rename: the smallest entity of the kind that has all the sources; or the topic that has most."""
    members, held = tables.entity_notes, np.zeros(len(tables.entity_type), int)
    for notes in holders if len(members) else ():
        holds = np.zeros(len(tables.note_hash) + 1, bool)  # the last is for a target of -1
        holds[notes] = True
        held += np.logical_or.reduceat(holds[members.values], members.offsets[:-1]) | holds[tables.entity_target]
    is_heir = (tables.entity_type == ENTITY_TYPES.index(kind)) & (held >= (1 if kind == "topic" else len(holders)))
    return min(np.flatnonzero(is_heir).tolist(), key=lambda it: (-held[it], len(members[it])), default=None)
