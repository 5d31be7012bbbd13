"""From a query to passages in order."""

from dataclasses import dataclass

import numpy as np

from enzyme.arrays import Array, highest, ranges
from enzyme.artifact.tables import Tables
from enzyme.models.embedder.base import unit
from enzyme.search.asked import Asked
from enzyme.search.query import Meaning, Query
from enzyme.search.ranking.exact import exact_passages
from enzyme.search.ranking.leads import Leads, follow_catalysts
from enzyme.search.ranking.nominees import Nominees
from enzyme.search.ranking.pool import Allowed, Pool, samples_of
from enzyme.search.ranking.signals import Signals
from enzyme.text.bm25 import KeywordIndex

WEIGHTS = {
    "keywords": 1.0,
    "meaning": 1.1,
    "nearby_keywords": 0.5,
    "neighbours": 1.0,
    "note_keywords": 1.3,
    "note_meaning": 1.0,
    "similar_notes": 2.0,
    "entities": 1.0,
    "backlinks": 0.7,
    "date": 3.0,
    "catalysts": 1.0,
    "exact": 20.0,
}
CENTRING = 0.3  # how much of what every passage shares is taken out of the query's vector
SCORE_ALL_BELOW = 1000
_SLIGHT_BYTES = 40
_ROW = {name: row for row, name in enumerate(WEIGHTS)}
_OWN_MATCH = slice(_ROW["keywords"], _ROW["meaning"] + 1)


@dataclass(frozen=True, slots=True)
class Ranking:
    """Passages, best first. `signals` has a row for each name in WEIGHTS."""

    passages: Array
    signals: Array
    similarities: Array  # from 0 to 1, and comparable between queries
    catalysts: Array  # those near the query


NOTHING = Ranking(np.zeros(0, int), np.zeros((len(WEIGHTS), 0)), np.zeros(0), np.zeros(0, int))


class Ranker:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.passage_keywords = KeywordIndex(tables.passage_keywords)
        self.note_keywords = KeywordIndex(tables.note_keywords)
        self.weights = dict(WEIGHTS)
        self.score_all_below = SCORE_ALL_BELOW
        self._samples = samples_of(tables)
        self._theme = unit(tables.mean_vector)

    def rank(self, query: Query, asked: Asked, allowed: Allowed, wanted: int, usable_catalysts: Array) -> Ranking:
        tables, size = self.tables, len(self.tables.passage_vector)
        exact = exact_passages(tables, self.passage_keywords, query)
        nominees = None if size < self.score_all_below else Nominees(tables, query, allowed, wanted)

        trust, vector = asked.fluency(), asked.vector(query.muted)
        meaning = Meaning(vector, vector - CENTRING * float(vector.dot(self._theme)) * self._theme, trust)
        leads = follow_catalysts(tables, vector, usable_catalysts)
        nominated = nominees.with_nearest(meaning.direction) if nominees else np.arange(size)
        nominated = np.concatenate([nominated, allowed.holder.take(leads.texts), exact])
        pool = Pool(tables, nominated[nominated >= 0], allowed, self._samples)
        return self._scored(query, meaning, pool, leads, exact) if len(pool.contenders) else NOTHING

    def _scored(self, query: Query, meaning: Meaning, pool: Pool, leads: Leads, exact: Array) -> Ranking:
        signals = Signals(self.tables, query, meaning, pool)
        table = np.zeros((len(WEIGHTS), len(pool.passages)), np.float32)
        weights = np.array([self.weights[name] for name in WEIGHTS], np.float32)
        for name, values in signals.direct(leads, exact):
            table[_ROW[name]] = values
        table[_ROW["neighbours"]] = signals.neighbours(weights[_OWN_MATCH].dot(table[_OWN_MATCH]))
        table[_ROW["similar_notes"]] = signals.similar_notes(weights.dot(table), self._theme)

        # An empty note has nothing to be found by but its name.
        is_named = table[_ROW["note_keywords"]] + table[_ROW["exact"]] > 0
        contenders = pool.contenders[(is_named | signals.has_text).take(pool.contenders)]
        if not len(contenders):
            return NOTHING
        scores = weights.dot(table)
        order = contenders.take((-scores.take(contenders)).argsort(kind="stable"))
        by_signal, scores = table.take(order, axis=1) * weights[:, None], scores.take(order)
        by_exact = by_signal[_ROW["exact"]]
        strength = self._strength(meaning, signals, order[:5], is_exact=by_exact.item(0) > 0)
        # An exact match leads by far, which must not make every other passage look unrelated.
        full_score = max(1e-6, min(scores.item(0), 1.2 * highest(scores - by_exact)))
        similarities = np.minimum(strength, np.maximum(0, scores * (strength / full_score)))
        return Ranking(pool.passages.take(order), by_signal, similarities, leads.catalysts)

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
        passages = passages[np.lexsort((is_slight, np.repeat(np.arange(len(notes)), sizes)))]
        passages = passages[np.argsort(ranges(np.zeros_like(notes), sizes), kind="stable")]
        by_signal = np.broadcast_to([[float(name == "date")] for name in WEIGHTS], (len(WEIGHTS), len(passages)))
        return Ranking(passages, by_signal, np.ones(len(passages)), NOTHING.catalysts)

    def _strength(self, meaning: Meaning, signals: Signals, best: Array, is_exact: bool) -> float:
        """How well the vault matches at all. Scores cannot tell: the best one is always about the same."""
        closeness = highest(self.tables.vectors.similarities(meaning.vector, signals.texts.take(best)))
        floor = min(0.9, signals.typical_cosine / 2)
        by_meaning = meaning.trust * min(1.0, max(0.0, (closeness - floor) / (1 - floor)))
        by_keywords = (0.9 - 0.4 * meaning.trust) * highest(signals.coverage.take(best))
        return max(0.9 * is_exact, 1 - (1 - by_meaning) * (1 - by_keywords))
