"""Tags, link targets and folders, each with its notes, ordered by how much they say about the vault."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import msgpack
import numpy as np

from enzyme.arrays import Array, Ragged, largest
from enzyme.artifact.records import ENTITY_MARKS, EntityType, NoteRecord
from enzyme.artifact.tables import ENTITY_TYPES, Tables, entity_key
from enzyme.compiler.topics import find_topics
from enzyme.models.embedder.base import unit
from enzyme.text.terms import name_key
from enzyme.vault.names import LinkResolver, link_name
from enzyme.vault.policy import fold, lineage

CONTENDERS = 400  # the entities that are weighed by their notes' meaning too
INDEX_PAGE_LINKS = 20  # a note with more links than this says less about each
GUIDE_BOOST = 10  # for an entity that the guide names

LONE_NOTE_DISCOUNT = 0.8  # taken off each size, so that an entity of one note weighs little
LEAST_SIZE = 0.01
MAX_INVERSE_FREQUENCY = 20  # rarer than one note in this many earns no more
RECENCY_HALF_LIFE_DAYS = 180
RECENCY_FLOOR, UNDATED_RECENCY = 0.4, 0.7
PRESENT_PERCENTILE = 98  # of the stated dates, so that a few in the future do not age all the rest
MAX_COHESION, COHESION_BOOST = 0.2, 10  # together, at most three times the weight
REDUNDANCY_PENALTY = 0.7  # what an entity loses if a heavier one has the very same notes
_NOTES_SAMPLED = 64  # to measure cohesion


@dataclass(slots=True)
class Entity:
    kind: EntityType
    name: str
    target: int = -1
    notes: list[int] = field(default_factory=list)
    size: float = 0  # its notes, each counted by how much it says about it


@dataclass(frozen=True, slots=True)
class Steering:
    """The user's say. A name may be written `#tag`, `[[link]]`, `folder/`, or bare for any of them."""

    pin: Sequence[str] = ()
    skip: Sequence[str] = ()
    guide: str = ""


def add_entities(tables: Tables, steering: Steering) -> None:
    entities = _collect(tables)
    groups = [it.notes for it in compress(entities, ~_named(entities, steering.skip)) if it.size > 0]
    entities += [Entity("topic", name, notes=notes, size=len(notes)) for name, notes in find_topics(tables, groups)]

    sizes = np.array([entity.size for entity in entities])
    weights = _weights(tables, Ragged.of_lists([entity.notes for entity in entities], np.int32), sizes)
    weights[_named_in(steering.guide, entities)] *= GUIDE_BOOST
    pinned, only_in_comments = _named(entities, steering.pin), sizes == 0
    skipped = _named(entities, steering.skip) | (only_in_comments & ~pinned)
    order = np.lexsort((-weights, ~pinned, skipped))  # the last key comes first: skipped ones last, pins first

    entities = [entities[at] for at in order.tolist()]
    tables.entity_name = Ragged.of_texts(entity.name for entity in entities)
    tables.entity_type = np.array([ENTITY_TYPES.index(entity.kind) for entity in entities], np.uint8)
    tables.entity_key = np.array([entity_key(entity.kind, entity.name) for entity in entities], np.uint64)
    tables.entity_target = targets = np.array([entity.target for entity in entities], np.int32)
    tables.entity_leads, tables.entity_pinned = ~skipped[order], pinned[order]
    tables.entity_notes = Ragged.of_lists([entity.notes for entity in entities], np.int32)
    tables.note_backlinks = np.zeros(len(tables.note_hash), np.uint32)
    is_note = targets >= 0
    tables.note_backlinks[targets[is_note]] = tables.entity_notes.sizes[is_note]


def _collect(tables: Tables) -> list[Entity]:
    paths = tables.note_path.texts()
    records = [NoteRecord(*msgpack.unpackb(record, use_list=False)) for record in tables.note_record.all_bytes()]
    resolver = LinkResolver(paths, [record.aliases for record in records])
    found: dict[tuple[EntityType, str | int], Entity] = {}

    def join(note: int, kind: EntityType, key: str | int, name: str, share: float) -> None:
        entity = found.get((kind, key)) or found.setdefault((kind, key), Entity(kind, name))
        if not entity.notes or entity.notes[-1] != note:
            entity.notes.append(note)
            entity.size += share

    for note, (path, record) in enumerate(zip(paths, records, strict=True)):
        for folder in lineage(path)[:-1]:
            join(note, "folder", folder, folder, 1)
        for tag in record.tags:
            for name in lineage(tag):
                join(note, "tag", name, name, 0 if tag in record.commented_tags else 1)
        share = 1 / max(1, len(record.links) / INDEX_PAGE_LINKS)
        for written, _ in record.links:
            target = resolver.resolve(written, path)
            if target != note:
                key = link_name(written) if target is None else target
                join(note, "link", key, written, 0 if written in record.commented_links else share)
    for (kind, key), entity in found.items():
        if isinstance(key, int):
            entity.target, entity.name = key, resolver.shortest_link(key)
        elif kind == "link" and resolver.by_name(key, "") is None:  # else its folder tells it from that note
            entity.name = entity.name.rpartition("/")[2]
    return sorted(found.values(), key=lambda entity: (entity.kind, entity.name))


def _weights(tables: Tables, members: Ragged, sizes: Array) -> Array:
    """Size, times IDF, times recency, times cohesion. Boilerplate is large, but it is common or its notes are mixed."""
    if not len(members):
        return np.zeros(0)
    log_size = np.log1p(np.maximum(sizes - LONE_NOTE_DISCOUNT, LEAST_SIZE))
    idf = np.log1p(np.minimum(len(tables.note_hash) / members.sizes, MAX_INVERSE_FREQUENCY))
    weights: Array = log_size * idf * _recency(tables, members)
    contenders = largest(weights, CONTENDERS)
    cohesion = np.array([_cohesion(tables, members[entity]) for entity in contenders])
    weights[contenders] *= 1 + COHESION_BOOST * cohesion.clip(0, MAX_COHESION)
    _penalise_redundancy(weights, contenders, members, len(tables.note_hash))
    return weights


def _recency(tables: Tables, members: Ragged) -> Array:
    """Only dates that notes state count. File times change with every copy, and must never cost a model call."""
    stated = tables.note_stated_days.max(axis=1)
    last_seen = np.maximum.reduceat(stated[members.values], members.offsets[:-1])
    present = np.percentile(stated[stated > 0], PRESENT_PERCENTILE) if stated.any() else 0
    age_days = np.maximum(present - last_seen, 0)
    decay = 0.5 ** (age_days / RECENCY_HALF_LIFE_DAYS)
    return np.where(last_seen > 0, RECENCY_FLOOR + (1 - RECENCY_FLOOR) * decay, UNDATED_RECENCY)


def _cohesion(tables: Tables, notes: Array) -> float:
    """The mean cosine between two of these notes, leaving out what all of the vault has in common."""
    sample = notes[np.argsort(tables.note_hash[notes], kind="stable")[:_NOTES_SAMPLED]]
    if len(sample) < 2:
        return 0
    total = unit(tables.note_vectors.at(sample) - tables.mean_vector).sum(axis=0)
    # The squared length of the sum is the cosine of every ordered pair, plus a 1 for each note with itself.
    return float(total @ total - len(sample)) / (len(sample) * (len(sample) - 1))


def _penalise_redundancy(weights: Array, contenders: Array, members: Ragged, note_count: int) -> None:
    """Of several entities over the same notes, one is enough: each gives way to heavier ones of about its size."""
    smallest_heavier = np.full(note_count, np.inf)  # for each note, the size of the smallest entity so far that has it
    for entity in contenders[largest(weights[contenders], CONTENDERS)]:
        notes = members[entity]
        size, rival_sizes = len(notes), smallest_heavier[notes]
        overlap = np.minimum(size / rival_sizes, rival_sizes / size).mean()
        weights[entity] *= 1 - REDUNDANCY_PENALTY * overlap
        smallest_heavier[notes] = np.minimum(rival_sizes, size)


def _named(entities: list[Entity], names: Sequence[str]) -> Array:
    """A mask of the entities that a setting lists, bare or with their marks."""
    wanted = set(map(fold, names))
    if not wanted:
        return np.zeros(len(entities), bool)
    spellings = ((fold(it.name), ENTITY_MARKS[it.kind].format(fold(it.name))) for it in entities)
    return np.array([not wanted.isdisjoint(spelled) for spelled in spellings], bool)


def _named_in(guide: str, entities: list[Entity]) -> Array:
    """A mask of the entities whose names stand in the guide as whole words."""
    words = name_key(guide)
    if not words:
        return np.zeros(len(entities), bool)
    return np.array([f" {name_key(entity.name)} " in f" {words} " for entity in entities], bool)
