"""From a query to passages in order."""

from dataclasses import dataclass

import numpy as np

from enzyme.artifact.ragged import Array, ranges
from enzyme.artifact.tables import Tables
from enzyme.models.embedder.base import Embedder, unit
from enzyme.search.filters import between
from enzyme.search.keywords import KeywordIndex
from enzyme.search.query import Meaning, Query
from enzyme.search.ranking.exact import exact_passages
from enzyme.search.ranking.leads import follow_catalysts
from enzyme.search.ranking.pool import Allowed, Pool, samples_of
from enzyme.search.ranking.signals import Signals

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
# Each search nominates more as the vault grows, to stay close to what scoring everything gives.
LEAST_PASSAGES, PASSAGES_PER_NOMINEE = 48, 1500
LEAST_NOTES, NOTES_PER_NOMINEE = 24, 160
PASSAGES_OF_A_NOMINATED_NOTE = 4
SCORE_ALL_BELOW = 1000
_SLIGHT_BYTES = 40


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

    def understand(self, query: Query, embedder: Embedder) -> Meaning:
        vector = embedder.query(query.text, query.muted)
        return Meaning(vector, vector - CENTRING * (vector @ self._theme) * self._theme, embedder.fluency(query.text))

    def rank(self, query: Query, meaning: Meaning, allowed: Allowed, wanted: int, usable_catalysts: Array) -> Ranking:
        tables, weights = self.tables, self.weights
        leads = follow_catalysts(tables, meaning.vector, usable_catalysts)
        exact = exact_passages(tables, self.passage_keywords, query)
        nominees = np.concatenate([self._nominate(query, meaning, allowed, wanted), allowed.holder[leads.texts], exact])
        pool = Pool(tables, nominees[nominees >= 0], allowed, self._samples)
        if not len(pool.contenders):
            return NOTHING

        signals = Signals(tables, query, meaning, pool)
        scored = {
            "keywords": signals.keywords(),
            "meaning": signals.meaning(),
            "nearby_keywords": signals.nearby_keywords(),
            "note_keywords": signals.note_keywords(),
            "note_meaning": signals.note_meaning(),
            "entities": signals.entities(),
            "backlinks": signals.backlinks(),
            "date": signals.date(),
            "catalysts": signals.catalysts(leads),
            "exact": signals.exact(exact),
        }
        scored = {name: weights[name] * values for name, values in scored.items()}
        scored["neighbours"] = weights["neighbours"] * signals.neighbours(scored["keywords"] + scored["meaning"])
        so_far = np.add.reduce(list(scored.values()))
        scored["similar_notes"] = weights["similar_notes"] * signals.similar_notes(so_far, self._theme)
        scores = so_far + scored["similar_notes"]

        # An empty note has nothing to be found by but its name.
        is_named = scored["note_keywords"] + scored["exact"] > 0
        contenders = pool.contenders[(is_named | (tables.passage_text.sizes_of(pool.passages) > 0))[pool.contenders]]
        if not len(order := contenders[np.argsort(-scores[contenders], kind="stable")]):
            return NOTHING
        strength = self._strength(meaning, signals, pool, order[:5], is_exact=scored["exact"][order[0]] > 0)
        # An exact match leads by far, which must not make every other passage look unrelated.
        full_score = max(1e-6, min(scores[order[0]], 1.2 * (scores - scored["exact"])[order].max()))
        similarities = strength * np.minimum(1, np.maximum(0, scores[order] / full_score))
        by_signal = np.array([scored[name] for name in WEIGHTS]).take(order, axis=1)
        return Ranking(pool.passages[order], by_signal, similarities, leads.catalysts)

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

    def _nominate(self, query: Query, meaning: Meaning, allowed: Allowed, wanted: int) -> Array:
        tables = self.tables
        if len(tables.passage_vector) < self.score_all_below:
            return np.arange(len(tables.passage_vector))
        count = max(LEAST_PASSAGES, 2 * wanted, len(tables.passage_vector) // PASSAGES_PER_NOMINEE)
        note_count = max(LEAST_NOTES, wanted, len(tables.note_hash) // NOTES_PER_NOMINEE)
        notes = [query.titled, query.named[:note_count]]
        within = [allowed.notes]
        if query.period:
            in_period = between(tables, query.period.first, query.period.last, query.date_column)
            within.append(in_period if allowed.notes is None else in_period & allowed.notes)
        for mask in within:
            notes.append(query.notes.best(note_count, mask))
            notes.append(tables.note_vectors.nearest(meaning.direction, note_count, mask))
        chosen = np.concatenate(notes)
        openings = ranges(tables.note_start[chosen], np.minimum(tables.note_size[chosen], PASSAGES_OF_A_NOMINATED_NOTE))
        by_meaning = allowed.holder[tables.vectors.nearest(meaning.direction, count, allowed.vectors)]
        return np.concatenate([query.passages.best(count, allowed.originals), by_meaning, openings])

    def _strength(self, meaning: Meaning, signals: Signals, pool: Pool, best: Array, is_exact: bool) -> float:
        """How well the vault matches at all. Scores cannot tell: the best one is always about the same."""
        tables = self.tables
        closeness = float(tables.vectors.similarities(meaning.vector, tables.passage_vector[pool.passages[best]]).max())
        floor = min(0.9, pool.scale.typical(signals.cosines) / 2)
        by_meaning = meaning.trust * min(1.0, max(0.0, (closeness - floor) / (1 - floor)))
        by_keywords = (0.9 - 0.4 * meaning.trust) * float(signals.coverage[best].max())
        return max(0.9 * is_exact, 1 - (1 - by_meaning) * (1 - by_keywords))
