"""The overview of a vault: its leading entities, their activity over time, and their catalysts."""

from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Literal

import numpy as np

from enzyme.arrays import Array, distinct, locate, ranges
from enzyme.artifact.tables import CREATED, Tables
from enzyme.search.results import CatalystText, Petri, PetriEntity
from enzyme.search.visibility import Visibility
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.terms import mention_term
from enzyme.vault.names import link_name

PERIODS = 12
DISTINCTIVE_WORDS = 5
_PASSAGES_FOR_WORDS = 48


def leading_entities(tables: Tables, visibility: Visibility, near: Array | None = None) -> Iterator[int]:
    """In order of weight; or, given notes ranked for a topic, in order of how much they have to do with it."""
    entities = np.flatnonzero(tables.entity_leads)
    if near is not None:
        relevance = np.zeros(len(tables.note_hash))
        relevance[near] = 1 / (2 + np.arange(len(near)))
        members = tables.entity_notes
        running = np.concatenate([[0], np.cumsum(relevance[members.values])])
        scores = (np.diff(running[members.offsets]) / np.maximum(members.sizes, 10) ** 0.4)[entities]
        entities = entities[np.argsort(-scores, kind="stable")][: np.count_nonzero(scores > 1e-9)]
    return (entity for entity in entities.tolist() if visibility.shows_entity(entity))


def overview(
    tables: Tables, visibility: Visibility, keywords: KeywordIndex, entities: Iterator[int], limit: int, today: date
) -> Petri:
    days = tables.note_days[:, CREATED] if visibility.visible is None else tables.note_days[visibility.visible, CREATED]
    if not len(days):
        return Petri(0, None, None, None, [])
    # One note that states the year of a book, or of a birth, should not squeeze all the others into one period.
    first, last = int(np.sort(days)[len(days) // 100]), int(days.max())

    def described(entity: int) -> PetriEntity:
        notes = shown_notes(tables, visibility, entity)
        seen = tables.note_days[notes, CREATED]
        periods = ((seen - first) * PERIODS // (last - first + 1)).clip(0)
        name = tables.entity_name.text(entity)
        passages = entity_passages(tables, keywords, entity, notes)
        sample = passages[np.argsort(tables.passage_vector[passages])[:_PASSAGES_FOR_WORDS]]
        sets = [row for row in np.flatnonzero(tables.set_entity == entity).tolist() if visibility.shows_set(row)]
        return PetriEntity(
            name=name,
            type=tables.kind_of(entity),
            frequency=len(notes),
            activity_trend=_trend(today.toordinal() - seen),
            last_seen=date.fromordinal(seen.max()).isoformat(),
            days_since_last_seen=max(0, today.toordinal() - int(seen.max())),
            activity=np.bincount(periods, minlength=PERIODS).tolist(),
            terms=keywords.distinctive_words([tables.passage_text.text(it) for it in sample], DISTINCTIVE_WORDS, name),
            catalysts=[CatalystText(text) for row in sets for text in tables.catalyst_sets[row].questions],
        )

    dates = [date.fromordinal(day).isoformat() for day in (days.min(), last, first)]
    return Petri(len(days), dates[0], dates[1], dates[2], [described(entity) for entity in islice(entities, limit)])


def shown_notes(tables: Tables, visibility: Visibility, entity: int) -> Array:
    notes = tables.entity_notes[entity]
    return notes.compress([visibility.shows(note) for note in notes.tolist()])


def entity_passages(tables: Tables, keywords: KeywordIndex, entity: int, notes: Array) -> Array:
    """What these notes say about the entity, without repeats: for a link, its own note and where it is mentioned."""
    target = tables.entity_target[entity]
    notes = notes if target < 0 else distinct(np.append(notes, target))
    passages = ranges(tables.note_start[notes], tables.note_size[notes])
    if tables.kind_of(entity) == "link":
        (mentions,) = keywords.documents([mention_term(link_name(tables.entity_name.text(entity)))])
        about = locate(mentions, passages)[1] | (tables.passage_note[passages] == target)
        passages = passages[about] if about.sum() >= 3 else passages
    return distinct(passages[np.unique(tables.passage_vector[passages], return_index=True)[1]])


def _trend(ages: Array) -> Literal["rising", "steady", "falling", "dormant"]:
    """The last 90 days, against the average of the three such spans before."""
    recent, before = np.count_nonzero(ages < 90), np.count_nonzero((ages >= 90) & (ages < 360)) / 3
    if not recent:
        return "falling" if ages.min() < 180 else "dormant"
    return "rising" if recent > max(1, 1.5 * before) else "falling" if recent < before / 1.5 else "steady"
