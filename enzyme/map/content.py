"""What the page shows, taken from an index. The field names are the ones that its scripts read."""

import os
from dataclasses import dataclass
from datetime import date
from itertools import islice
from urllib.parse import quote, urlencode

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.index import Index
from enzyme.map.labels import Label, label_for
from enzyme.map.layout import Dish, Spot, lay_out
from enzyme.map.periods import Periods
from enzyme.search.petri import overview, shown_notes

NEWEST_NOTES = 20
NEIGHBOURS = 5


@dataclass(frozen=True, slots=True)
class Note:
    title: str
    folder: str
    date: str
    url: str


@dataclass(frozen=True, slots=True)
class Colony:
    """An entity on the map. Its `neighbours` are places in the list of colonies, the most alike first."""

    name: str
    type: str
    label: Label
    spot: Spot
    frequency: int
    trend: str
    activity: list[int]
    terms: list[str]
    catalysts: list[str]
    neighbours: list[int]
    own_note: Note | None
    newest_notes: list[Note]


@dataclass(frozen=True, slots=True)
class Content:
    vault: str | None
    query: str | None
    notes: int
    periods: list[str]
    period_unit: str
    activity: list[int]
    dish: Dish
    colonies: list[Colony]


def describe(index: Index, query: str | None, limit: int) -> Content:
    tables, visibility = index.snapshot.tables, index.snapshot.visibility
    vault = index.vault.resolve().name if index.vault else None
    rows = list(islice(index.snapshot.entities(query), limit))
    entities = overview(
        tables, visibility, index.snapshot.ranker.passage_keywords, iter(rows), limit, date.today()
    ).entities
    members = [shown_notes(tables, visibility, row) for row in rows]
    days = tables.note_days[:, CREATED]
    shown_days = days if visibility.visible is None else days[visibility.visible]
    periods = Periods.covering(shown_days)
    likeness = _likeness(tables, members)
    labels = [label_for(entity.name, entity.type) for entity in entities]
    dish, spots = lay_out(likeness, labels)

    def colony(at: int) -> Colony:
        entity, notes, own_note = entities[at], members[at], int(tables.entity_target[rows[at]])
        alike = np.argsort(-likeness[at], kind="stable").tolist()
        newest = notes[np.argsort(-days[notes], kind="stable")[:NEWEST_NOTES]]
        return Colony(
            name=entity.name,
            type=entity.type,
            label=labels[at],
            spot=spots[at],
            frequency=entity.frequency,
            trend=entity.activity_trend,
            activity=periods.count(days[notes]),
            terms=entity.terms,
            catalysts=[catalyst.text for catalyst in entity.catalysts],
            neighbours=[other for other in alike if other != at and likeness[at, other] > 0][:NEIGHBOURS],
            own_note=_note(tables, vault, own_note) if own_note >= 0 else None,
            newest_notes=[_note(tables, vault, note) for note in newest.tolist()],
        )

    colonies = [colony(at) for at in range(len(rows))]
    return Content(
        vault, query, len(shown_days), periods.names, periods.unit, periods.count(shown_days), dish, colonies
    )


def _likeness(tables: Tables, members: list[Array]) -> Array:
    """The cosines between entities, each being what sets its notes apart from the whole vault."""
    if not members:
        return np.zeros((0, 0))
    meanings = np.array([tables.note_vectors.at(notes).mean(axis=0) - tables.mean_vector for notes in members], float)
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True).clip(1e-9)
    return np.asarray(meanings @ meanings.T)


def _note(tables: Tables, vault: str | None, note: int) -> Note:
    path = tables.note_path.text(note)
    # Without a vault, Obsidian looks in the one that is open.
    target = ({"vault": os.fsencode(vault)} if vault else {}) | {"file": os.fsencode(path)}
    return Note(
        title=tables.record(note).title,
        folder=path.rpartition("/")[0],
        date=date.fromordinal(tables.note_days[note, CREATED]).isoformat(),
        url="obsidian://open?" + urlencode(target, quote_via=quote),
    )
