"""An index goes in; what the page shows comes out. The field names are the ones that its scripts read."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.index import Index
from enzyme.map.labels import Label, label_for
from enzyme.map.layout import Dish, Spot, lay_out
from enzyme.map.periods import Periods
from enzyme.search.petri import overview, shown_notes
from enzyme.vault.dates import MONTH, WEEKDAYS

NEIGHBOURS = 5
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d")
_DATE_WORD = re.compile(
    "|".join([MONTH, *WEEKDAYS, r"(?<=\d)(?:st|nd|rd|th|[年月日년월일])|[wq](?=\d)"]), re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Note:
    title: str
    path: str
    date: str
    period: int


@dataclass(frozen=True, slots=True)
class Colony:
    """An entity on the map. Its `notes` and `neighbours` are places in the lists of notes and of colonies."""

    name: str
    type: str
    label: Label
    spot: Spot
    trend: str
    terms: list[str]
    summary: str
    catalysts: list[str]
    neighbours: list[int]  # the most alike first
    own_note_path: str | None
    notes: list[int]  # the newest first


@dataclass(frozen=True, slots=True)
class Content:
    vault: str | None
    link_start: str  # a note's link is this and its encoded path
    query: str | None
    note_count: int
    entity_count: int  # of which the colonies are the first
    periods: list[str]
    period_unit: str
    activity: list[int]
    dish: Dish
    colonies: list[Colony]
    notes: list[Note]  # those that any colony holds, the newest first


def describe(index: Index, query: str | None, limit: int) -> Content:
    snapshot = index.snapshot
    tables, visibility = snapshot.tables, snapshot.visibility
    days = tables.note_days[:, CREATED]
    shown_days = days if visibility.visible is None else days[visibility.visible]
    periods = Periods.covering(shown_days)

    themes = [row for row in snapshot.entities(query) if _is_theme(tables, row)]
    rows = themes[:limit]
    entities = overview(tables, visibility, snapshot.ranker.passage_keywords, iter(rows), limit, date.today()).entities
    members = [shown_notes(tables, visibility, row) for row in rows]
    similarity = _cosine_similarities(tables, members)
    labels = [label_for(entity.name, entity.type) for entity in entities]
    dish, spots = lay_out(similarity, labels)

    listed = sorted({note for notes in members for note in notes.tolist()}, key=lambda note: (-days[note], note))
    place_in_list = {note: at for at, note in enumerate(listed)}
    note_periods = periods.places(days).tolist()

    def listed_note(note: int) -> Note:
        return Note(
            title=tables.record(note).title,
            path=tables.note_path.text(note),
            date=date.fromordinal(days[note]).isoformat(),
            period=note_periods[note],
        )

    def colony(at: int) -> Colony:
        entity, own_note = entities[at], int(tables.entity_target[rows[at]])
        alike = np.argsort(-similarity[at], kind="stable").tolist()
        return Colony(
            name=entity.name,
            type=entity.type,
            label=labels[at],
            spot=spots[at],
            trend=entity.activity_trend,
            terms=entity.terms,
            summary=entity.summary,
            catalysts=[catalyst.text for catalyst in entity.catalysts],
            neighbours=[other for other in alike if other != at and similarity[at, other] > 0][:NEIGHBOURS],
            own_note_path=tables.note_path.text(own_note) if own_note >= 0 else None,
            notes=sorted(place_in_list[note] for note in members[at].tolist()),
        )

    return Content(
        vault=index.vault.resolve().name if index.vault else None,
        link_start=index.url("note").removesuffix("note"),
        query=query,
        note_count=len(shown_days),
        entity_count=len(themes),
        periods=periods.names,
        period_unit=periods.unit,
        activity=periods.count(shown_days),
        dish=dish,
        colonies=[colony(at) for at in range(len(rows))],
        notes=[listed_note(note) for note in listed],
    )


def is_bare_date(name: str, kind: str) -> bool:
    """Such as [[2026-03-01]], [[2026-W12]] or Journal/2026/03/. A link to a lone number, [[1984]], may be a title."""
    if not _YEAR.search(name) or (kind == "link" and len(name) == len("1984")):
        return False
    rest = _DATE_WORD.sub("", name.rpartition("/")[2])
    return not any(character.isalpha() for character in rest)


def _is_theme(tables: Tables, entity: int) -> bool:
    name, kind = tables.entity_name.text(entity), tables.kind_of(entity)
    return bool(tables.entity_pinned[entity]) or not is_bare_date(name, kind)


def _cosine_similarities(tables: Tables, members: list[Array]) -> Array:
    """Between the centroids of entities' notes, less what the whole vault has in common."""
    if not members:
        return np.zeros((0, 0))
    centroids = np.array([tables.note_vectors.at(notes).mean(axis=0) for notes in members], float) - tables.mean_vector
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True).clip(1e-9)
    return np.asarray(centroids @ centroids.T)
