"""Fitting catalysts to an index: which still hold, whose they are, and which passages they lead to."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from enzyme.artifact.ragged import Array, Ragged, locate
from enzyme.artifact.records import CatalystSet
from enzyme.artifact.tables import PASSAGES_PER_CATALYST, Tables
from enzyme.artifact.vectors import Vectors

LEAST_SIMILARITY = 0.2


def known_codes(tables: Tables | None) -> dict[str, Array]:
    """The vectors of an index's catalysts, by their text."""
    return (
        {text: tables.catalyst_vectors.codes[row] for row, (_, text) in enumerate(tables.catalysts)} if tables else {}
    )


def attach_catalysts(
    tables: Tables, sets: Sequence[CatalystSet], known: dict[str, Array], embed: Callable[[Sequence[str]], Array]
) -> None:
    """Keeps the sets whose sources are all still in the index. A later set replaces an earlier one for its entity."""
    kept: dict[object, tuple[CatalystSet, int, list[int]]] = {}
    for original in sets:
        if not original.sources:
            kept[original.entity, *original.questions] = (original, -1, [])
        elif (notes := _source_notes(tables, original)) and (entity := _entity_of(tables, original, notes)) >= 0:
            sources = [
                (key, int(tables.note_hash[note])) for (key, _), note in zip(original.sources, notes, strict=True)
            ]
            current = original._replace(entity=tables.entity_name.text(entity), sources=sources)
            # Topics are redrawn with every edit, so one may inherit several sets.
            slot = tuple(sources) if original.entity_type == "topic" else entity
            if current.entity == original.entity or slot not in kept:  # an inherited set never ousts the entity's own
                kept[slot] = (current, entity, sorted(set(notes)))
    tables.catalyst_sets = [it for it, _, _ in kept.values()]
    tables.set_entity = np.array([entity for _, entity, _ in kept.values()], np.int32)
    tables.set_notes = Ragged.of_lists([notes for _, _, notes in kept.values()], np.int32)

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


def _source_notes(tables: Tables, catalyst_set: CatalystSet) -> list[int]:
    """The note of each source, or nothing if one is gone. An unchanged note counts even if it is now cut otherwise."""
    notes = []
    for key, note_hash in catalyst_set.sources:
        unchanged = np.flatnonzero(tables.note_hash == np.uint64(note_hash))
        (row,), (found,) = locate(tables.vector_key, np.array([key], np.uint64))
        if not len(unchanged) and not found:
            return []
        notes.append(int(unchanged[0] if len(unchanged) else tables.passage_note[tables.vector_passage[row]]))
    return notes


def _entity_of(tables: Tables, catalyst_set: CatalystSet, notes: list[int]) -> int:
    """The entity of that name; or, after a rename, the smallest of its kind that has most of the sources. Else -1."""
    kind = catalyst_set.entity_type
    holding = Counter(
        entity for note in set(notes) for entity in tables.entities_of(note) if tables.kind_of(entity) == kind
    )
    if kind == "link":
        holding.update(np.flatnonzero(np.isin(tables.entity_target, notes)).tolist())
    named = [entity for entity in holding if tables.entity_name.text(entity) == catalyst_set.entity]
    heirs = [entity for entity, count in holding.items() if count == len(set(notes)) or kind == "topic"]
    heirs.sort(key=lambda entity: (-holding[entity], len(tables.entity_notes[entity])))
    return next((entity for entity in (named or heirs)[:1] if tables.entity_leads[entity]), -1)
