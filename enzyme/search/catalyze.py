"""A query's whole journey: its text goes in, is parsed, narrowed, ranked and picked from, and Findings come out."""

import threading
from datetime import date
from functools import cached_property
from typing import NamedTuple

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.models.reranker import Reranker, current_reranker, fetch_default_reranker
from enzyme.search import excerpts
from enzyme.search.asked import Asked
from enzyme.search.attribution import Attribution
from enzyme.search.familiarity import familiarity_of, is_sure, verdict_on_evidence
from enzyme.search.filters import Filters
from enzyme.search.narrowing import both, narrowed_to_period
from enzyme.search.near_words import NearWords, with_stand_ins
from enzyme.search.query import Query, parse_query
from enzyme.search.ranking.pool import Allowed
from enzyme.search.ranking.ranker import NOTHING, WEIGHTS, Ranker, Ranking
from enzyme.search.ranking.rescoring import Rescorer
from enzyme.search.results import DateRange, Findings, Result
from enzyme.search.visibility import Visibility
from enzyme.text.language import is_foreign

DEFAULT_LIMIT = 10
TRIMMED_BUDGET_SHARE = 0.5
LONGEST_RERANKED_QUESTION_CHARACTERS = 400  # a longer one would leave the reranker no room for the passage
_TOKENS_PER_PASSAGE = 40


class Search(NamedTuple):
    query: Query  # with the stand-ins in it
    stand_ins: dict[str, list[str]]
    date_range: DateRange | None
    ranking: Ranking


class Searcher:
    """Serves one state of the exclusion rules."""

    def __init__(self, tables: Tables, visibility: Visibility, ranker: Ranker) -> None:
        self.tables, self.visibility, self.ranker = tables, visibility, ranker
        self._attribution = Attribution(tables, visibility)
        self._near_words = NearWords(tables, ranker.passage_keywords, visibility)
        self._rescorer = Rescorer(ranker, visibility)

    def catalyze(
        self, asked: Asked, limit: int | None, budget: int | None, filters: Filters, explain: bool, today: date
    ) -> Findings:
        tables, visibility = self.tables, self.visibility
        wanted = limit or (budget // _TOKENS_PER_PASSAGE if budget else DEFAULT_LIMIT)
        search = self._search(asked, filters, self._everything, wanted, today)
        ranking = search.ranking
        if budget:
            picks, truncated = excerpts.packed(tables, visibility, ranking.passages, budget, limit)
        else:
            picks, truncated = excerpts.best_of_each_note(tables, visibility, ranking.passages, wanted)
        results = [self._result(it, ranking.similarities, ranking.signals if explain else None) for it in picks]
        return Findings(
            query=asked.text,
            results=results,
            top_contributing_catalysts=self._attribution.catalysts(ranking.catalysts, picks),
            entities=self._attribution.entities(picks),
            familiarity=familiarity_of(results[0].similarity if results else 0),
            date_range=search.date_range,
            truncated=truncated,
            matched=search.stand_ins,
        )

    def evidence(self, asked: Asked, budget: int, filters: Filters, today: date, may_trim: bool = False) -> Findings:
        """The passages that a model should read to answer a question of fact. It names no entities or catalysts.

        A familiarity of "none" means that the notes very likely do not answer it. With `may_trim`, less than the
        budget is spent when one passage clearly does. Drafts are left out, unless the scope holds nothing else.
        """
        is_only_drafts = filters.within is not None and self.tables.note_is_draft[filters.within].all()
        wanted = budget // _TOKENS_PER_PASSAGE
        search = self._search(asked, filters, self._everything if is_only_drafts else self._not_drafts, wanted, today)
        query, ranking = search.query, search.ranking
        passages, similarities, logits = ranking.passages, ranking.similarities, None
        if ranking.fit:
            rescored = self._rescorer.rescored(ranking, 2 * wanted)
            if not ranking.fit.is_exact and (reranker := self._reranker_for(query.text, rescored.passages.item(0))):
                rescored = self._rescorer.reranked(rescored, query.text, reranker)
            passages, logits = rescored.passages, rescored.logits
            similarities = ranking.fit.similarities(rescored.scores, rescored.scores.item(0))
            if may_trim and logits is not None and is_sure(logits):
                budget = max(1, int(budget * TRIMMED_BUDGET_SHARE))
        picks, truncated = excerpts.packed(self.tables, self.visibility, passages, budget, None)
        return Findings(
            query=asked.text,
            results=[self._result(pick, similarities, None) for pick in picks],
            top_contributing_catalysts=[],
            entities=[],
            familiarity=verdict_on_evidence(query, ranking.fit, logits) if picks else "none",
            date_range=search.date_range,
            truncated=truncated,
            matched=search.stand_ins,
        )

    def warm(self) -> None:
        """Loads the reranker. If the default is missing, it is fetched in the background, for later questions."""
        if not current_reranker():
            threading.Thread(target=fetch_default_reranker, daemon=True).start()

    def _search(self, asked: Asked, filters: Filters, field: Allowed, wanted: int, today: date) -> Search:
        tables, ranker = self.tables, self.ranker
        query = self._parsed(asked.text, today)
        stand_ins = self._near_words.stand_ins(query, asked.is_dictionary_word) if query.unknown_words else {}
        if stand_ins:
            asked = asked.reworded(with_stand_ins(asked.text, stand_ins))
            query = self._parsed(asked.text, today)

        notes = both(field.notes, filters.mask(tables, ranker.note_keywords))
        notes, date_range = narrowed_to_period(tables, ranker.passage_keywords, query, filters, notes)
        allowed = field if notes is field.notes else Allowed(tables, notes)
        is_filtered_by_period = query.period and date_range and date_range.strict
        if query.topic if is_filtered_by_period else query.text.strip():
            ranking = ranker.rank(query, asked, allowed, wanted, self._attribution.usable_catalysts)
        else:
            ranking = NOTHING if allowed is field else ranker.latest_first(allowed, query.date_column)
        return Search(query, stand_ins, date_range, ranking)

    def _parsed(self, text: str, today: date) -> Query:
        return parse_query(text, self.ranker.passage_keywords, self.ranker.note_keywords, today, self._newest)

    def _reranker_for(self, question: str, best_passage: int) -> Reranker | None:
        """The reranker, if there is one and it can read this question and these notes."""
        reranker = current_reranker()
        if not reranker or len(question) > LONGEST_RERANKED_QUESTION_CHARACTERS:
            return None
        is_english = not is_foreign(question) and not is_foreign(self.tables.passage_text.text(best_passage))
        return reranker if is_english or reranker.is_multilingual else None

    def _result(self, pick: excerpts.Pick, similarities: Array, signals: Array | None) -> Result:
        tables, note = self.tables, self.tables.passage_note.item(pick.first)
        return Result(
            *pick.fields(tables),
            similarity=round(similarities.item(pick.rank), 3),
            date=date.fromordinal(tables.note_days.item(note, CREATED)).isoformat(),
            signals={} if signals is None else _shares(signals[:, pick.rank]),
            draft=tables.note_is_draft.item(note),
            date_stated=tables.note_stated_days.item(note, CREATED) != 0,
            also_in=pick.also_in,
            embeds=list(pick.shown.embeds),
        )

    @cached_property
    def _newest(self) -> date:
        days = self.tables.note_days[:, CREATED]
        return date.fromordinal(days.max()) if len(days) else date.max

    @cached_property
    def _everything(self) -> Allowed:
        return Allowed(self.tables, self.visibility.visible)

    @cached_property
    def _not_drafts(self) -> Allowed:
        is_draft = self.tables.note_is_draft
        return Allowed(self.tables, both(self.visibility.visible, ~is_draft)) if is_draft.any() else self._everything


def _shares(signals: Array) -> dict[str, float]:
    total = signals.clip(0).sum()
    return {name: round(float(value / total), 3) for name, value in zip(WEIGHTS, signals, strict=True) if value > 0}
