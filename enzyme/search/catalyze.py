"""A query's whole journey: parse, narrow, rank, pick, and say how well the vault knows the topic."""

from datetime import date
from functools import cached_property

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.search import excerpts
from enzyme.search.asked import Asked
from enzyme.search.filters import Filters, between
from enzyme.search.query import Query, parse_query
from enzyme.search.ranking.pool import Allowed
from enzyme.search.ranking.ranker import NOTHING, WEIGHTS, Ranker, Ranking
from enzyme.search.results import ContributingCatalyst, DateRange, Familiarity, Findings, Result
from enzyme.search.visibility import Visibility

DEFAULT_LIMIT = 10
KNOWN_WELL, KNOWN_A_LITTLE = 0.52, 0.28
_TOKENS_PER_PASSAGE = 40
_ENTITIES_NAMED = 5
_BROAD_TOPIC_TERMS = 2
_LEADING_ENTITIES, _BROADEST_ENTITY = 100, 500


class Searcher:
    """Serves one state of the exclusion rules."""

    def __init__(self, tables: Tables, visibility: Visibility, ranker: Ranker) -> None:
        self.tables, self.visibility, self.ranker = tables, visibility, ranker

    def catalyze(
        self, asked: Asked, limit: int | None, budget: int | None, filters: Filters, explain: bool, today: date
    ) -> Findings:
        tables, ranker, text = self.tables, self.ranker, asked.text
        query = parse_query(text, ranker.passage_keywords, ranker.note_keywords, today, self._newest)
        allowed, date_range = self._narrow(query, filters)
        field = self._everything if allowed is self.visibility.visible else Allowed(tables, allowed)
        has_topic = bool(query.topic if date_range and date_range.strict and query.period else text.strip())
        if has_topic:
            wanted = limit or (budget // _TOKENS_PER_PASSAGE if budget else DEFAULT_LIMIT)
            ranking = ranker.rank(query, asked, field, wanted, self._catalysts)
        else:
            ranking = NOTHING if field is self._everything else ranker.latest_first(field, query.date_column)

        if budget:
            picks, truncated = excerpts.packed(tables, self.visibility, ranking.passages, budget, limit)
        else:
            picks, truncated = excerpts.best_of_each_note(
                tables, self.visibility, ranking.passages, limit or DEFAULT_LIMIT
            )
        results = [self._result(pick, ranking, explain) for pick in picks]
        return Findings(
            query=query.text,
            results=results,
            top_contributing_catalysts=self._contributors(ranking.catalysts, picks),
            entities=self._entities(picks),
            familiarity=_familiarity(results[0].similarity if results else 0),
            date_range=date_range,
            truncated=truncated,
        )

    def evidence(self, asked: Asked, budget: int, filters: Filters, today: date, may_trim: bool = False) -> Findings:
        """The passages that a model should read to answer a question of fact.

        With `may_trim`, less than the budget is spent when one passage clearly answers.
        """
        return self.catalyze(asked, None, budget, filters, False, today)

    def _narrow(self, query: Query, filters: Filters) -> tuple[Array | None, DateRange | None]:
        """The notes that may be results, and the range of days to show with them."""
        allowed = _both(self.visibility.visible, filters.mask(self.tables, self.ranker.note_keywords))
        first, last = filters.since or date.min, filters.until or date.max
        if not query.period:
            return allowed, _date_range(first, last, False, True) if filters.since or filters.until else None
        period = query.period
        within = between(self.tables, period.first, period.last, query.date_column)
        within &= True if allowed is None else allowed
        is_strict = self._period_is_strict(query, within)
        shown = _date_range(max(first, period.first), min(last, period.last), period.asks_changes, is_strict)
        return within if is_strict else allowed, shown

    def _period_is_strict(self, query: Query, within: Array) -> bool:
        """Whether the period filters the notes. If the date may be a mere mention, it only favours them."""
        keywords, note_of = self.ranker.passage_keywords, self.tables.passage_note
        if not query.topic:
            is_bare_date = not (query.period and query.period.rest.strip())
            return bool(within.any()) or not (is_bare_date and len(query.date_mentions))
        is_mentioned_outside = not within[note_of[keywords.holding_all(query.topic + query.period_terms)]].all()
        # A detailed question is about an event, which may have been written up later.
        is_met = (
            within if len(query.topic) <= _BROAD_TOPIC_TERMS else within[note_of[keywords.holding_all(query.topic)]]
        )
        return bool(is_met.any()) and not is_mentioned_outside

    def _result(self, pick: excerpts.Pick, ranking: Ranking, explain: bool) -> Result:
        tables = self.tables
        return Result(
            *excerpts.excerpt_fields(tables, pick.first, pick.last, pick.byte_limit),
            similarity=round(ranking.similarities.item(pick.rank), 3),
            date=date.fromordinal(tables.note_days.item(tables.passage_note.item(pick.first), CREATED)).isoformat(),
            signals=_shares(ranking.signals[:, pick.rank]) if explain else {},
            date_stated=tables.note_stated_days.item(tables.passage_note.item(pick.first), CREATED) != 0,
            draft=tables.note_is_draft.item(tables.passage_note.item(pick.first)),
        )

    def _contributors(self, catalysts: Array, picks: list[excerpts.Pick]) -> list[ContributingCatalyst]:
        if not len(catalysts):
            return []
        shown = [set(self.tables.passage_vector[pick.first : pick.last + 1].tolist()) for pick in picks]
        contributors = []
        for catalyst in catalysts.tolist():
            row, text = self.tables.catalysts[catalyst]
            matches = set(self.tables.catalyst_matches[catalyst].tolist())
            count = sum(not texts.isdisjoint(matches) for texts in shown)
            if count and self.visibility.shows_set(row):
                contributors.append(ContributingCatalyst(text, self.tables.catalyst_sets[row].entity, count))
        return sorted(contributors, key=lambda it: -it.contribution_count)

    def _entities(self, picks: list[excerpts.Pick]) -> list[str]:
        """The leading entities that the results belong to."""
        votes: dict[int, int] = {}
        for pick in picks:
            for entity in self._leading_entities_of.get(self.tables.passage_note.item(pick.first), ()):
                votes[entity] = votes.get(entity, 0) + 1
        leading = sorted(votes, key=votes.__getitem__, reverse=True)[:_ENTITIES_NAMED]
        return [self.tables.entity_name.text(entity) for entity in leading if self.visibility.shows_entity(entity)]

    @cached_property
    def _leading_entities_of(self) -> dict[int, list[int]]:
        entities: dict[int, list[int]] = {}
        for entity in np.flatnonzero(self.tables.entity_leads)[:_LEADING_ENTITIES].tolist():
            if len(notes := self.tables.entity_notes[entity]) <= _BROADEST_ENTITY:
                for note in notes.tolist():
                    entities.setdefault(note, []).append(entity)
        return entities

    @cached_property
    def _newest(self) -> date:
        days = self.tables.note_days[:, CREATED]
        return date.fromordinal(days.max()) if len(days) else date.max

    @cached_property
    def _everything(self) -> Allowed:
        return Allowed(self.tables, self.visibility.visible)

    @cached_property
    def _catalysts(self) -> Array:
        """Those whose sources the rules allow. Whether one is named is checked again, against the files."""
        visible, sources = self.visibility.visible, self.tables.set_notes
        return np.flatnonzero([visible is None or all(visible[sources[row]]) for row, _ in self.tables.catalysts])


def _shares(signals: Array) -> dict[str, float]:
    total = signals.clip(0).sum()
    return {name: round(float(value / total), 3) for name, value in zip(WEIGHTS, signals, strict=True) if value > 0}


def _both(first: Array | None, second: Array | None) -> Array | None:
    return second if first is None else first if second is None else first & second


def _date_range(first: date, last: date, of_changes: bool, is_strict: bool) -> DateRange:
    since, until = (None if day in (date.min, date.max) else day.isoformat() for day in (first, last))
    return DateRange(since, until, "modified" if of_changes else "created", is_strict)


def _familiarity(similarity: float) -> Familiarity:
    return "well" if similarity >= KNOWN_WELL else "little" if similarity >= KNOWN_A_LITTLE else "none"
