"""An index goes in, and its overview comes out: the leading entities, their activity and their catalysts."""

from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Literal

import numpy as np

from enzyme.arrays import Array, distinct, locate, ranges
from enzyme.artifact.tables import CREATED, Tables
from enzyme.search.catalysts import catalysts_in, shown_sets, summary_in
from enzyme.search.results import Petri, PetriEntity
from enzyme.search.visibility import Visibility
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.terms import mention_term
from enzyme.vault.names import link_name

PERIODS = 12
DISTINCTIVE_WORDS = 5
RECENT_DAYS, EARLIER_SPANS = 90, 3  # a trend compares the last such span with the mean of those before it
TREND_RATIO = 1.5
DORMANT_AFTER_DAYS = 180
_PASSAGES_FOR_WORDS = 48
_LEAST_PASSAGES_ABOUT_LINK = 3
_EARLIEST_SHARE_IGNORED = 0.01
# An entity's relevance is divided by this power of its size, so that a large one does not win by size alone.
_SIZE_POWER, _LEAST_SIZE_IN_NOTES = 0.4, 10


def leading_entities(tables: Tables, visibility: Visibility, near: Array | None = None) -> Iterator[int]:
    """In order of weight; or, given notes ranked for a topic, in order of how much they have to do with it."""
    entities = np.flatnonzero(tables.entity_leads)
    if near is not None:
        scores = _relevance(tables, near)[entities]
        order = np.argsort(-scores, kind="stable")
        entities = entities[order[scores[order] > 0]]
    return (entity for entity in entities.tolist() if visibility.shows_entity(entity))


def overview(
    tables: Tables, visibility: Visibility, keywords: KeywordIndex, entities: Iterator[int], limit: int, today: date
) -> Petri:
    days = tables.note_days[:, CREATED] if visibility.visible is None else tables.note_days[visibility.visible, CREATED]
    if not len(days):
        return Petri(0, None, None, None, [])
    # One note that states the year of a book, or of a birth, should not squeeze all the others into one period.
    first, last = int(np.sort(days)[int(len(days) * _EARLIEST_SHARE_IGNORED)]), int(days.max())

    def described(entity: int) -> PetriEntity:
        notes = shown_notes(tables, visibility, entity)
        seen = tables.note_days[notes, CREATED]
        periods = ((seen - first) * PERIODS // (last - first + 1)).clip(0)
        name = tables.entity_name.text(entity)
        passages = entity_passages(tables, keywords, entity, notes)
        sample = passages[np.argsort(tables.passage_vector[passages])[:_PASSAGES_FOR_WORDS]]
        sets = shown_sets(tables, visibility, entity)
        return PetriEntity(
            name=name,
            type=tables.kind_of(entity),
            frequency=len(notes),
            activity_trend=_trend(today.toordinal() - seen),
            last_seen=date.fromordinal(seen.max()).isoformat(),
            days_since_last_seen=max(0, today.toordinal() - int(seen.max())),
            activity=np.bincount(periods, minlength=PERIODS).tolist(),
            terms=keywords.distinctive_words([tables.passage_text.text(it) for it in sample], DISTINCTIVE_WORDS, name),
            catalysts=[catalyst for row in sets for catalyst in catalysts_in(tables, row)],
            summary=summary_in(tables, sets),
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
    notes = notes[~tables.note_is_draft[notes]]  # a model's words are not what the notes say
    passages = ranges(tables.note_start[notes], tables.note_size[notes])
    if tables.kind_of(entity) == "link":
        (mentions,) = keywords.documents([mention_term(link_name(tables.entity_name.text(entity)))])
        about = locate(mentions, passages)[1] | (tables.passage_note[passages] == target)
        passages = passages[about] if about.sum() >= _LEAST_PASSAGES_ABOUT_LINK else passages
    _, first_of_each_text = np.unique(tables.passage_vector[passages], return_index=True)
    return distinct(passages[first_of_each_text])


def _relevance(tables: Tables, ranked_notes: Array) -> Array:
    """For each entity, from the reciprocal ranks of its notes."""
    by_note = np.zeros(len(tables.note_hash))
    by_note[ranked_notes] = 1 / (2 + np.arange(len(ranked_notes)))
    members = tables.entity_notes
    owners = np.repeat(np.arange(len(members)), members.sizes)
    totals = np.bincount(owners, by_note[members.values], minlength=len(members))
    return np.asarray(totals / np.maximum(members.sizes, _LEAST_SIZE_IN_NOTES) ** _SIZE_POWER)


def _trend(ages_in_days: Array) -> Literal["rising", "steady", "falling", "dormant"]:
    recent = np.count_nonzero(ages_in_days < RECENT_DAYS)
    if not recent:
        return "falling" if ages_in_days.min() < DORMANT_AFTER_DAYS else "dormant"
    usual = (np.count_nonzero(ages_in_days < RECENT_DAYS * (1 + EARLIER_SPANS)) - recent) / EARLIER_SPANS
    if recent > max(1, TREND_RATIO * usual):
        return "rising"
    return "falling" if recent < usual / TREND_RATIO else "steady"
