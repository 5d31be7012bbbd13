"""A search's picks go in; out come the catalysts that led to them and the entities that they belong to."""

from collections import Counter
from functools import cached_property

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.search.excerpts import Pick
from enzyme.search.results import ContributingCatalyst
from enzyme.search.visibility import Visibility

ENTITIES_NAMED = 5
_ENTITIES_CONSIDERED = 100
_MOST_NOTES_OF_ENTITY = 500  # a broader one says nothing about a result


class Attribution:
    def __init__(self, tables: Tables, visibility: Visibility) -> None:
        self._tables, self._visibility = tables, visibility

    @cached_property
    def usable_catalysts(self) -> Array:
        """Those whose sources the rules allow. Before one is named, it is checked again, against the files."""
        visible, sources = self._visibility.visible, self._tables.set_notes
        return np.flatnonzero([visible is None or all(visible[sources[row]]) for row, _ in self._tables.catalysts])

    def catalysts(self, near_query: Array, picks: list[Pick]) -> list[ContributingCatalyst]:
        if not len(near_query):
            return []
        tables = self._tables
        shown = [set(tables.passage_vector[pick.first : pick.last + 1].tolist()) for pick in picks]
        contributors = []
        for catalyst in near_query.tolist():
            row, text = tables.catalysts[catalyst]
            matches = set(tables.catalyst_matches[catalyst].tolist())
            count = sum(not texts.isdisjoint(matches) for texts in shown)
            if count and self._visibility.shows_set(row):
                contributors.append(ContributingCatalyst(text, tables.catalyst_sets[row].entity, count))
        return sorted(contributors, key=lambda it: -it.contribution_count)

    def entities(self, picks: list[Pick]) -> list[str]:
        notes = (self._tables.passage_note.item(pick.first) for pick in picks)
        votes = Counter(entity for note in notes for entity in self._leading_entities_of.get(note, ()))
        leading = sorted(votes, key=votes.__getitem__, reverse=True)[:ENTITIES_NAMED]
        return [self._tables.entity_name.text(entity) for entity in leading if self._visibility.shows_entity(entity)]

    @cached_property
    def _leading_entities_of(self) -> dict[int, list[int]]:
        entities: dict[int, list[int]] = {}
        for entity in np.flatnonzero(self._tables.entity_leads)[:_ENTITIES_CONSIDERED].tolist():
            if len(notes := self._tables.entity_notes[entity]) <= _MOST_NOTES_OF_ENTITY:
                for note in notes.tolist():
                    entities.setdefault(note, []).append(entity)
        return entities
