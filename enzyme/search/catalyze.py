"""A query's whole journey: parse, narrow, rank, pick, and say how well the vault knows the topic."""

from collections import Counter
from collections.abc import Callable
from datetime import date
from functools import cached_property

import numpy as np

from enzyme.artifact.ragged import Array, ranges
from enzyme.artifact.tables import CREATED, MODIFIED, Tables
from enzyme.models.embedder.base import Embedder
from enzyme.search import excerpts
from enzyme.search.filters import Filters, between
from enzyme.search.query import Query, parse_query
from enzyme.search.rank import WEIGHTS, Field, Ranker, Ranking
from enzyme.search.results import ContributingCatalyst, DateRange, Familiarity, Findings, Result
from enzyme.search.scope import Scope

DEFAULT_LIMIT = 10
KNOWN_WELL, KNOWN_A_LITTLE = 0.52, 0.28
_TOKENS_PER_PASSAGE = 40
_ENTITIES_NAMED = 5
_SLIGHT_BYTES = 40


class Searcher:
    def __init__(self, tables: Tables, scope: Scope, ranker: Ranker, embedder: Callable[[], Embedder]) -> None:
        self.tables, self.scope, self.ranker, self._embedder = tables, scope, ranker, embedder

    def catalyze(
        self, text: str, limit: int | None, budget: int | None, filters: Filters, explain: bool, today: date
    ) -> Findings:
        tables = self.tables
        query = parse_query(text, self.ranker.passage_keywords, self.ranker.note_keywords, today)
        allowed = _both(self.scope.visible, filters.mask(tables, self.ranker.note_keywords))
        date_range = _range_of(filters)
        only_period = False
        if query.period:
            which = MODIFIED if query.period.asks_changes else CREATED
            within = between(tables, query.period.first, query.period.last, which)
            within &= True if allowed is None else allowed
            is_strict = self._period_is_strict(query, within)
            date_range = date_range or _range_of_period(query, is_strict)
            allowed, only_period = within if is_strict else allowed, is_strict and not query.topic
        if allowed is not None and (only_period or not text.strip()) and any((only_period, *filters)):
            ranking = self._latest_first(allowed, MODIFIED if query.period and query.period.asks_changes else CREATED)
        elif text.strip() and len(tables.note_hash):
            wanted = limit or (budget // _TOKENS_PER_PASSAGE if budget else DEFAULT_LIMIT)
            ranking = self._rank(query, allowed, wanted)
        else:
            ranking = self._latest_first(np.zeros(len(tables.note_hash), bool), CREATED)
        if budget:
            picks, truncated = excerpts.packed(tables, self.scope, ranking.passages, budget, limit)
        else:
            picks, truncated = excerpts.best_of_each_note(tables, self.scope, ranking.passages, limit or DEFAULT_LIMIT)
        return Findings(
            query=query.text,
            results=[self._result(pick, ranking, explain) for pick in picks],
            top_contributing_catalysts=self._contributors(ranking.catalysts, picks),
            entities=self._entities(picks),
            familiarity=_familiarity(ranking.strength if picks else 0),
            date_range=date_range,
            truncated=truncated,
        )

    @cached_property
    def _everything(self) -> Field:
        return Field(self.tables, self.scope.visible)

    @cached_property
    def _usable_catalysts(self) -> Array:
        shown = [self.scope.shows_set(row) for row in range(len(self.tables.catalyst_sets))]
        return np.flatnonzero([shown[row] for row, _ in self.tables.catalysts])

    def _rank(self, query: Query, allowed: Array | None, wanted: int) -> Ranking:
        field = self._everything if allowed is self.scope.visible else Field(self.tables, allowed)
        embedder = self._embedder()
        vector, trust = embedder.query(query.text, query.muted), embedder.fluency(query.text)
        return self.ranker.rank(query, vector, trust, field, wanted, self._usable_catalysts)

    def _period_is_strict(self, query: Query, within: Array) -> bool:
        """Whether the period filters the notes. If the date may be a mere mention, it only favours them."""
        assert query.period
        keywords, note_of = self.ranker.passage_keywords, self.tables.passage_note

        def notes_with_all(terms: list[int]) -> Array:
            return np.asarray(note_of[keywords.holding_all(terms)])

        phrase = query.period_terms
        if not query.topic:
            is_bare_date = not query.period.rest.strip() and any(map(str.isdigit, query.text))
            return bool(within.any()) or not is_bare_date or not len(notes_with_all(phrase))
        mentioned_outside = not within[notes_with_all(query.topic + phrase)].all()
        return bool(within[notes_with_all(query.topic)].any()) and not mentioned_outside

    def _latest_first(self, allowed: Array, which: int) -> Ranking:
        """With no topic to rank by: every note's first substantial passage, newest first, then every second one."""
        tables = self.tables
        notes = np.flatnonzero(allowed)
        notes = notes[np.argsort(-tables.note_days[notes, which], kind="stable")]
        passages = ranges(tables.note_start[notes], tables.note_size[notes])
        sizes = tables.passage_text.offsets[passages + 1] - tables.passage_text.offsets[passages]
        is_slight = ~self._everything.originals[passages] | (sizes < _SLIGHT_BYTES)
        passages = passages[np.lexsort((is_slight, np.repeat(np.arange(len(notes)), tables.note_size[notes])))]
        passages = passages[np.argsort(ranges(np.zeros_like(notes), tables.note_size[notes]), kind="stable")]
        signals = np.zeros((len(WEIGHTS), len(passages)), np.float32)
        signals[list(WEIGHTS).index("date")] = 1
        return Ranking(passages, signals.sum(axis=0), signals, 1.0, 1.0, notes[:0])

    def _result(self, pick: excerpts.Pick, ranking: Ranking, explain: bool) -> Result:
        found = excerpts.excerpt(self.tables, pick.first, pick.last, pick.byte_limit)
        relative = min(1.0, max(0.0, float(ranking.scores[pick.rank])) / ranking.full_score)
        return Result(
            *(found.file_path, found.content, found.heading, found.line_start, found.line_end, found.page),
            similarity=round(ranking.strength * relative, 3),
            date=date.fromordinal(self.tables.note_days[self.tables.passage_note[pick.first], CREATED]).isoformat(),
            signals=_shares(ranking.signals[:, pick.rank]) if explain else {},
        )

    def _contributors(self, catalysts: Array, picks: list[excerpts.Pick]) -> list[ContributingCatalyst]:
        if not len(catalysts):
            return []
        shown = [set(self.tables.passage_vector[pick.first : pick.last + 1].tolist()) for pick in picks]
        contributors = []
        for catalyst in catalysts:
            row, text = self.tables.catalysts[catalyst]
            matches = self.tables.catalyst_matches[catalyst].tolist()
            count = sum(not vectors.isdisjoint(matches) for vectors in shown)
            if count and self.scope.shows_set(row):
                contributors.append(ContributingCatalyst(text, self.tables.catalyst_sets[row].entity, count))
        return sorted(contributors, key=lambda it: -it.contribution_count)

    def _entities(self, picks: list[excerpts.Pick]) -> list[str]:
        """The leading entities that the results belong to."""
        votes: Counter[int] = Counter()
        for pick in picks:
            votes.update(self._leading_entities_of.get(int(self.tables.passage_note[pick.first]), ()))
        shown = (entity for entity, _ in votes.most_common(_ENTITIES_NAMED) if self.scope.shows_entity(entity))
        return [self.tables.entity_name.text(entity) for entity in shown]

    @cached_property
    def _leading_entities_of(self) -> dict[int, list[int]]:
        entities: dict[int, list[int]] = {}
        for entity in np.flatnonzero(self.tables.entity_leads)[:100].tolist():
            if len(notes := self.tables.entity_notes[entity]) <= 500:
                for note in notes.tolist():
                    entities.setdefault(note, []).append(entity)
        return entities


def _shares(signals: Array) -> dict[str, float]:
    total = signals.clip(0).sum()
    return {name: round(float(value / total), 3) for name, value in zip(WEIGHTS, signals, strict=True) if value > 0}


def _both(first: Array | None, second: Array | None) -> Array | None:
    return second if first is None else first if second is None else first & second


def _range_of(filters: Filters) -> DateRange | None:
    since, until = (day.isoformat() if day else None for day in (filters.since, filters.until))
    return DateRange(since, until, "created", strict=True) if since or until else None


def _range_of_period(query: Query, is_strict: bool) -> DateRange:
    assert query.period
    since, until = (None if day in (date.min, date.max) else day.isoformat() for day in query.period[:2])
    return DateRange(since, until, "modified" if query.period.asks_changes else "created", is_strict)


def _familiarity(strength: float) -> Familiarity:
    return "well" if strength >= KNOWN_WELL else "little" if strength >= KNOWN_A_LITTLE else "none"
