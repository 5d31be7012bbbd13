"""A query goes in, and passages come out, in the order of the weighted sum of their signals."""

from dataclasses import dataclass

import numpy as np

from enzyme.arrays import Array, highest, ranges
from enzyme.artifact.tables import Tables
from enzyme.models.embedder.base import unit
from enzyme.search.asked import Asked
from enzyme.search.familiarity import Fit
from enzyme.search.query import Meaning, Query
from enzyme.search.ranking.exact import exact_passages
from enzyme.search.ranking.gist_keys import NO_KEYS, GistKeys, KeyMatches
from enzyme.search.ranking.leads import Leads, follow_catalysts
from enzyme.search.ranking.nominees import Nominees
from enzyme.search.ranking.pool import Allowed, Pool, Sample
from enzyme.search.ranking.signals import Signals
from enzyme.text.bm25 import KeywordIndex

WEIGHTS = {
    "keywords": 1.0,
    "meaning": 1.4,
    "nearby_keywords": 0.8,
    "neighbours": 0.8,
    "note_keywords": 1.7,
    "note_meaning": 0.4,
    "similar_notes": 3.0,
    "entities": 1.0,
    "backlinks": 0.7,
    "date": 3.5,
    "gists": 0.7,
    "catalysts": 1.0,
    "exact": 20.0,
}
ROW = {name: row for row, name in enumerate(WEIGHTS)}
CENTRING = 0.3  # how much of what every passage shares is taken out of the query's vector
SCORE_ALL_BELOW_PASSAGES = 1000

_OWN_MATCH = slice(ROW["keywords"], ROW["meaning"] + 1)
_PASSAGES_JUDGED_FOR_FIT = 5
_MOST_LEAD_OF_EXACT = 1.2  # in similarity, so that an exact match does not make all else look unrelated
_SLIGHT_BYTES = 40


@dataclass(frozen=True, slots=True)
class Ranking:
    """Passages, best first. `signals` has a row for each name in WEIGHTS, already weighted."""

    passages: Array
    signals: Array
    similarities: Array  # from 0 to 1, and comparable between queries
    catalysts: Array  # those near the query
    meaning: Meaning | None = None  # these two are None when nothing was searched for
    fit: Fit | None = None


NOTHING = Ranking(np.zeros(0, int), np.zeros((len(WEIGHTS), 0)), np.zeros(0), np.zeros(0, int))


class Ranker:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.passage_keywords = KeywordIndex(tables.passage_keywords)
        self.note_keywords = KeywordIndex(tables.note_keywords)
        self.weights = dict(WEIGHTS)
        self.score_all_below = SCORE_ALL_BELOW_PASSAGES
        self.theme = unit(tables.mean_vector)  # the direction that all of the vault's vectors share
        self._gist_keys = GistKeys(tables) if tables.has_gists else None
        self._sample = Sample.of(tables)

    def rank(self, query: Query, asked: Asked, allowed: Allowed, wanted: int, usable_catalysts: Array) -> Ranking:
        tables, size = self.tables, len(self.tables.passage_vector)
        exact = exact_passages(tables, self.passage_keywords, query)
        nominees = None if size < self.score_all_below else Nominees(tables, query, allowed, wanted)

        fluency, vector = asked.fluency(), asked.vector(query.muted)
        direction = vector - CENTRING * float(vector.dot(self.theme)) * self.theme
        meaning = Meaning(vector, direction, fluency, asked.cosine_scale())
        leads = follow_catalysts(tables, vector, usable_catalysts)
        nominated = nominees.with_nearest(direction) if nominees else np.arange(size)
        keys = self._gist_keys.matching(query, direction, allowed) if self._gist_keys else NO_KEYS
        nominated = np.concatenate([nominated, allowed.holder.take(leads.texts), keys.passages, exact])
        pool = Pool(tables, nominated[nominated >= 0], allowed, self._sample)
        return self._scored(query, meaning, pool, leads, keys, exact) if len(pool.contenders) else NOTHING

    def latest_first(self, allowed: Allowed, date_column: int) -> Ranking:
        """With no topic to rank by: every note's first substantial passage, newest first, then every second one."""
        tables = self.tables
        assert allowed.notes is not None
        notes = np.flatnonzero(allowed.notes)
        notes = notes[np.argsort(-tables.note_days[notes, date_column], kind="stable")]
        sizes = tables.note_size[notes]
        passages = ranges(tables.note_start[notes], sizes)

        is_repeated = np.bincount(tables.passage_vector)[tables.passage_vector[passages]] > 1
        is_slight = is_repeated | (tables.passage_text.sizes_of(passages) < _SLIGHT_BYTES)
        note_order = np.repeat(np.arange(len(notes)), sizes)
        passages = passages[np.lexsort((is_slight, note_order))]  # within each note, the slight ones go last
        place_in_note = ranges(np.zeros_like(notes), sizes)
        passages = passages[np.argsort(place_in_note, kind="stable")]

        only_date = np.zeros((len(WEIGHTS), 1))
        only_date[ROW["date"]] = 1
        by_signal = np.broadcast_to(only_date, (len(WEIGHTS), len(passages)))
        return Ranking(passages, by_signal, np.ones(len(passages)), NOTHING.catalysts)

    def _scored(
        self, query: Query, meaning: Meaning, pool: Pool, leads: Leads, keys: KeyMatches, exact: Array
    ) -> Ranking:
        signals = Signals(self.tables, query, meaning, pool)
        table = np.zeros((len(WEIGHTS), len(pool.passages)), np.float32)
        weights = np.array([self.weights[name] for name in WEIGHTS], np.float32)
        for name, values in signals.direct(leads, keys, exact):
            table[ROW[name]] = values
        table[ROW["neighbours"]] = signals.neighbours(weights[_OWN_MATCH].dot(table[_OWN_MATCH]))
        table[ROW["similar_notes"]] = signals.similar_notes(weights.dot(table), self.theme)

        # An empty note has nothing to be found by but its name.
        is_named = table[ROW["note_keywords"]] + table[ROW["exact"]] > 0
        contenders = pool.contenders[(is_named | signals.has_text).take(pool.contenders)]
        if not len(contenders):
            return NOTHING
        scores = weights.dot(table)
        order = contenders.take((-scores.take(contenders)).argsort(kind="stable"))
        by_signal, scores = table.take(order, axis=1) * weights[:, None], scores.take(order)

        by_exact = by_signal[ROW["exact"]]
        fit = self._fit(meaning, signals, order[:_PASSAGES_JUDGED_FOR_FIT], is_exact=by_exact.item(0) > 0)
        full_score = min(scores.item(0), _MOST_LEAD_OF_EXACT * highest(scores - by_exact))
        similarities = fit.similarities(scores, full_score)
        return Ranking(pool.passages.take(order), by_signal, similarities, leads.catalysts, meaning, fit)

    def _fit(self, meaning: Meaning, signals: Signals, best: Array, is_exact: bool) -> Fit:
        cosines = self.tables.vectors.similarities(meaning.vector, signals.texts.take(best))
        return Fit(
            best_cosine=meaning.cosine_scale.standardised(highest(cosines)),
            mean_cosine=meaning.cosine_scale.standardised(float(meaning.vector.dot(self.tables.mean_vector))),
            coverage=highest(signals.coverage.take(best)),
            fluency=meaning.fluency,
            is_exact=is_exact,
        )
