"""Tags, link targets and folders, each with its notes, ordered by how much they say about the vault."""

from collections.abc import Sequence
from dataclasses import dataclass, field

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
_NOTES_SAMPLED = 64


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
    skipped = _named(entities, steering.skip)
    entities += [
        Entity("topic", name, notes=notes, size=len(notes))
        for name, notes in find_topics(
            tables, [it.notes for it, skip in zip(entities, skipped, strict=True) if not skip]
        )
    ]
    pinned, skipped = _named(entities, steering.pin), _named(entities, steering.skip)
    skipped |= ~pinned & np.array([not entity.size for entity in entities], bool)  # only comments name it
    members = Ragged.of_lists([entity.notes for entity in entities], np.int32)
    weights = _weights(tables, members, np.array([entity.size for entity in entities]))
    if guide := name_key(steering.guide):
        weights *= [10 if f" {name_key(entity.name)} " in f" {guide} " else 1 for entity in entities]
    order = np.lexsort((-weights, ~pinned, skipped))

    entities = [entities[at] for at in order.tolist()]
    tables.entity_name = Ragged.of_texts(entity.name for entity in entities)
    tables.entity_type = np.array([ENTITY_TYPES.index(entity.kind) for entity in entities], np.uint8)
    tables.entity_key = np.array([entity_key(entity.kind, entity.name) for entity in entities], np.uint64)
    tables.entity_target = targets = np.array([entity.target for entity in entities], np.int32)
    tables.entity_leads, tables.entity_pinned = ~skipped[order], pinned[order]
    tables.entity_notes = Ragged.of_lists([entity.notes for entity in entities], np.int32)
    tables.note_backlinks = np.zeros(len(tables.note_hash), np.uint32)
    tables.note_backlinks[targets[targets >= 0]] = tables.entity_notes.sizes[targets >= 0]


def _collect(tables: Tables) -> list[Entity]:
    paths = tables.note_path.texts()
    records = [NoteRecord(*msgpack.unpackb(record, use_list=False)) for record in tables.note_record.all_bytes()]
    resolver = LinkResolver(paths, [record.aliases for record in records])
    found: dict[tuple[EntityType, str | int], Entity] = {}

    def join(note: int, kind: EntityType, key: str | int, name: str, voice: float) -> None:
        entity = found.get((kind, key)) or found.setdefault((kind, key), Entity(kind, name))
        if not entity.notes or entity.notes[-1] != note:
            entity.notes.append(note)
            entity.size += voice

    for note, (path, record) in enumerate(zip(paths, records, strict=True)):
        for folder in lineage(path)[:-1]:
            join(note, "folder", folder, folder, 1)
        for tag in record.tags:
            for name in lineage(tag):
                join(note, "tag", name, name, 0 if tag in record.commented_tags else 1)
        voice = 1 / max(1, len(record.links) / INDEX_PAGE_LINKS)
        for written, _ in record.links:
            target = resolver.resolve(written, path)
            if target != note:
                key = link_name(written) if target is None else target
                join(note, "link", key, written, 0 if written in record.commented_links else voice)
    for (kind, key), entity in found.items():
        if isinstance(key, int):
            entity.target, entity.name = key, resolver.shortest_link(key)
        elif kind == "link" and resolver.by_name(key, "") is None:  # else its folder tells it from that note
            entity.name = entity.name.rpartition("/")[2]
    return sorted(found.values(), key=lambda entity: (entity.kind, entity.name))


def _weights(tables: Tables, members: Ragged, sizes: Array) -> Array:
    """Size, times rarity, times recency, times how alike its notes are: boilerplate is large but common or mixed."""
    if not len(members):
        return np.zeros(0)
    rarity = np.log1p(np.minimum(len(tables.note_hash) / members.sizes, 20))
    # Only dates that notes state count. File times change with every copy, and must never cost a model call.
    stated = tables.note_stated_days.max(axis=1)
    last_seen = np.maximum.reduceat(stated[members.values], members.offsets[:-1])
    newest = np.percentile(stated[stated > 0], 98) if stated.any() else 0
    recency = np.where(last_seen, 0.4 + 0.6 * 0.5 ** (np.maximum(newest - last_seen, 0) / 180), 0.7)
    weights: Array = 0.1 * np.log1p(np.maximum(sizes - 0.8, 0.01)) * rarity * recency
    contenders = largest(weights, CONTENDERS)
    weights[contenders] *= [1 + 10 * min(0.2, max(0, _likeness(tables, members[it]))) for it in contenders]

    # Of several entities over the same notes, one is enough: each gives way to heavier ones of about its size.
    tightest = np.full(len(tables.note_hash), np.inf)
    for entity in contenders[largest(weights[contenders], CONTENDERS)]:
        notes = members[entity]
        overlap = np.minimum(len(notes) / tightest[notes], tightest[notes] / len(notes)).mean()
        weights[entity] *= 1 - 0.7 * overlap
        tightest[notes] = np.minimum(tightest[notes], len(notes))
    return weights


def _likeness(tables: Tables, notes: Array) -> float:
    """The mean cosine between two of these notes, leaving out what all of the vault has in common."""
    sample = notes[np.argsort(tables.note_hash[notes], kind="stable")[:_NOTES_SAMPLED]]
    total, count = unit(tables.note_vectors.at(sample) - tables.mean_vector).sum(axis=0), len(sample)
    return float(total @ total - count) / (count * (count - 1)) if count > 1 else 0


def _named(entities: list[Entity], names: Sequence[str]) -> Array:
    wanted = set(map(fold, names))
    spellings = ((fold(it.name), ENTITY_MARKS[it.kind].format(fold(it.name))) if wanted else () for it in entities)
    return np.array([not wanted.isdisjoint(spelled) for spelled in spellings], bool)
