"""Sets of catalysts go in. Those that still hold come out as columns: whose they are, and the passages they lead to."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Ragged, rows_by_value
from enzyme.artifact.records import CatalystSet, EntityType
from enzyme.artifact.tables import PASSAGES_PER_CATALYST, Tables, entity_key
from enzyme.artifact.vectors import Vectors
from enzyme.compiler.embedding import Codebook

LEAST_COSINE = 0.2  # between a catalyst and a passage that it leads to
BORROWED = -1  # in place of an entity, for a set that `enzyme apply` brought from another vault


class Placed(NamedTuple):
    written: CatalystSet
    entity: int
    notes: list[int]


class Holders:
    """Where the sources of some sets are in an index. One pass over the index serves them all."""

    def __init__(self, tables: Tables, sets: Sequence[CatalystSet]) -> None:
        self._tables = tables
        sources = np.array([source for written in sets for source in written.sources], np.uint64).reshape(-1, 2)
        self._passages_by_key = rows_by_value(tables.passage_key, sources[:, 0])
        self._notes_by_hash = rows_by_value(tables.note_hash, sources[:, 1])

    def notes(self, key: int, note_hash: int) -> list[int]:
        """Those that have a source passage. An unchanged note counts even if it is now cut into other passages."""
        by_text = [self._tables.passage_note.item(passage) for passage in self._passages_by_key.get(key, [])]
        return sorted({*by_text, *self._notes_by_hash.get(note_hash, [])})

    @cached_property
    def entities(self) -> dict[int, set[int]]:
        """By holding note: the entities that it belongs to, or is the target of."""
        tables = self._tables
        passages = [passage for rows in self._passages_by_key.values() for passage in rows]
        by_hash = [note for rows in self._notes_by_hash.values() for note in rows]
        notes = np.array(tables.passage_note[passages].tolist() + by_hash, np.int32)
        found: dict[int, set[int]] = defaultdict(set)
        for note, places in rows_by_value(tables.entity_notes.values, notes).items():
            found[note].update((tables.entity_notes.offsets.searchsorted(places, side="right") - 1).tolist())
        for note, entities in rows_by_value(tables.entity_target, notes).items():
            found[note].update(entities)
        return found


def attach_catalysts(tables: Tables, sets: Sequence[CatalystSet], codebook: Codebook) -> None:
    """Keeps the sets whose sources are all still in the index. Later sets are newer."""
    kept = _surviving(tables, sets)
    tables.catalyst_sets = [placed.written for placed in kept]
    tables.set_entity = np.array([placed.entity for placed in kept], np.int32)
    tables.set_notes = Ragged.of_lists([placed.notes for placed in kept], np.int32)

    questions = [question for it in tables.catalyst_sets for question in it.questions]
    codes = codebook.codes(questions, len(tables.mean_vector))
    tables.catalyst_vectors = Vectors.of_codes(codes)
    tables.catalyst_matches = np.full((len(codes), PASSAGES_PER_CATALYST), -1, np.int32)
    tables.catalyst_similarities = np.zeros((len(codes), PASSAGES_PER_CATALYST), np.float16)
    for catalyst in range(len(codes)):
        vector = tables.catalyst_vectors.at(catalyst)
        rows = tables.vectors.nearest(vector, PASSAGES_PER_CATALYST)
        cosines = tables.vectors.similarities(vector, rows)
        close = cosines >= LEAST_COSINE
        tables.catalyst_matches[catalyst, : close.sum()] = rows[close]
        tables.catalyst_similarities[catalyst, : close.sum()] = cosines[close]


def _surviving(tables: Tables, sets: Sequence[CatalystSet]) -> list[Placed]:
    holders = Holders(tables, sets)
    by_owner: dict[Hashable, dict[int, Placed]] = defaultdict(dict)  # then by position in `sets`
    for position, original in enumerate(sets):
        placed = _place(tables, holders, original)
        if placed is None:
            continue
        # A borrowed set competes only with its own copies.
        others = by_owner[repr(placed.written) if placed.entity == BORROWED else placed.entity]
        rivals = [at for at, other in others.items() if _are_rivals(placed.written, other.written)]
        # A set that has been inherited, after a rename, never ousts the entity's own.
        if not rivals or placed.written.entity == original.entity:
            for at in rivals:
                del others[at]
            others[position] = placed
    kept = {position: placed for others in by_owner.values() for position, placed in others.items()}
    return [kept[position] for position in sorted(kept)]


def _are_rivals(one: CatalystSet, other: CatalystSet) -> bool:
    """An entity has one set. Topics are redrawn with every edit, so one may gather several, by one model and guide."""
    is_like_made = (one.model, one.guide) == (other.model, other.guide)
    return one.entity_type != "topic" or not is_like_made or one.sources == other.sources


def _place(tables: Tables, holders: Holders, written: CatalystSet) -> Placed | None:
    if not written.sources:
        return Placed(written, BORROWED, [])
    copies = [holders.notes(*source) for source in written.sources]  # for each source, the notes that hold it
    if not all(copies):
        return None
    sources_held = Counter(entity for notes in copies for entity in {it for n in notes for it in holders.entities[n]})
    key = entity_key(written.entity_type, written.entity)
    namesakes = [it for it in sorted(sources_held) if tables.entity_key.item(it) == key]
    entity = next((it for it in namesakes if tables.entity_name.text(it) == written.entity), None)
    if entity is None:
        entity = _heir(tables, written.entity_type, sources_held, len(copies))
    if entity is None or not tables.entity_leads[entity]:
        return None
    # Of several copies of a source, the one that belongs to the entity.
    chosen = [next((note for note in notes if entity in holders.entities[note]), notes[0]) for notes in copies]
    sources = [(key, tables.note_hash.item(note)) for (key, _), note in zip(written.sources, chosen, strict=True)]
    return Placed(
        written._replace(entity=tables.entity_name.text(entity), sources=sources), entity, sorted(set(chosen))
    )


def _heir(tables: Tables, kind: EntityType, sources_held: Counter[int], sources: int) -> int | None:
    """After a rename: the smallest entity of the kind that has all the sources; or the topic that has most."""
    needed = 1 if kind == "topic" else sources
    heirs = [entity for entity, held in sources_held.items() if held >= needed and tables.kind_of(entity) == kind]
    return min(heirs, key=lambda it: (-sources_held[it], len(tables.entity_notes[it]), it), default=None)
