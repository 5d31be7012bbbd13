"""Ranking: cheap searches nominate passages, then every signal is scored for them and summed.

A signal is scaled so that the vault's typical passage gets 0 and the best match gets 1. docs/retrieval.md has
the reason for each one, and what it is worth.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enzyme.artifact.ragged import Array, distinct, largest, locate, ranges, starts_of_runs
from enzyme.artifact.tables import CREATED, MODIFIED, Tables
from enzyme.search.keywords import KeywordIndex
from enzyme.search.query import Query
from enzyme.search.terms import name_key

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
    "exact": 10.0,
}
# How much of each neighbour's own match a passage gets. A question or a lead-in passes on more to what follows.
NEIGHBOURS = {-2: 0.1, -1: 0.2, 1: 0.15, 2: 0.1}
ANSWER_BONUS = 0.4
CENTRING = 0.3
NOMINEES = 48  # from each passage search; half as many from each note search
SCORE_ALL_BELOW = 1000
SAMPLE = 64
FEEDBACK_NOTES = 3
NEAREST_CATALYSTS = 5
CATALYST_FLOOR = 0.2
RARE_NOTES = 3
PHRASE_CHECKS = 100

_REACH = max(map(abs, NEIGHBOURS))
_LEAD_INS = np.isin(np.arange(256), list(b"?:"))


class Field:
    """The notes that a search may return, with one passage standing for each repeated text."""

    def __init__(self, tables: Tables, notes: Array | None) -> None:
        self._tables, self.notes = tables, notes
        self.passages = None if notes is None else notes[tables.passage_note]
        self.holder = tables.vector_passage
        self.vectors = None
        if self.passages is not None:
            allowed = np.flatnonzero(self.passages)[::-1]
            self.holder = np.full(len(tables.vector_passage), -1, np.int32)
            self.holder[tables.passage_vector[allowed]] = allowed
            self.vectors = self.holder >= 0

    @cached_property
    def originals(self) -> Array:
        mask = np.zeros(len(self._tables.passage_vector), bool)
        mask[self.holder[self.holder >= 0]] = True
        return mask


@dataclass(slots=True)
class Ranking:
    """Passages, best first, with a row of `signals` for each name in WEIGHTS."""

    passages: Array
    scores: Array
    signals: Array
    strength: float  # how well the vault matches at best, from 0 to 1, comparable between queries
    full_score: float  # the score that earns all of that strength
    catalysts: Array  # those near the query


class Ranker:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.passage_keywords = KeywordIndex(tables.passage_keywords)
        self.note_keywords = KeywordIndex(tables.note_keywords)
        self.weights = dict(WEIGHTS)
        self.score_all_below = SCORE_ALL_BELOW
        self._sample = tables.vector_passage[_spread(len(tables.vector_passage))]  # in hash order, so at random
        self._note_sample = _spread(len(tables.note_hash))
        self._theme = tables.mean_vector / max(float(np.linalg.norm(tables.mean_vector)), 1e-9)

    def rank(self, query: Query, vector: Array, trust: float, field: Field, wanted: int, usable: Array) -> Ranking:
        """`trust` is how well the embedder knows the query's language; `usable` masks the catalysts."""
        tables = self.tables
        direction = vector - CENTRING * (vector @ self._theme) * self._theme  # less of what every passage shares
        catalysts, leads = self._catalyst_leads(vector, usable)
        nominees = self._nominate(query, direction, field, wanted, np.fromiter(leads, np.int32))
        pool = self._around(np.concatenate([nominees, self._sample]), _REACH + 1)
        eligible = locate(self._around(nominees, 1), pool)[1]
        if field.passages is not None:
            eligible &= field.passages[pool]
        if not eligible.any():
            return Ranking(pool[:0], np.zeros(0), np.zeros((len(WEIGHTS), 0)), 0, 1, catalysts)
        notes = distinct(np.concatenate([tables.passage_note[pool[eligible]], self._note_sample]))
        note_of = locate(notes, tables.passage_note[pool])[0]
        passage_scale = _Scale(pool.searchsorted(self._sample), eligible)
        note_scale = _Scale(notes.searchsorted(self._note_sample), note_of[eligible])
        beside = self._beside(pool)

        terms = query.passages.weights(pool)
        cosines = tables.vectors.similarities(direction, tables.passage_vector[pool])
        coverage = query.passages.rarity @ (terms > 0) / max(query.passages.rarity.sum(), 1e-6)
        best_coverage = float(coverage[eligible].max())
        # Meaning counts for more when one passage stands out by it, and when the keywords match poorly.
        lean = trust * passage_scale.separation(cosines) / 4 / max(0.2, 1 - trust * max(0, 1 - best_coverage / 0.5))
        focus = (tables.note_focus[notes] / 255) ** 2
        nearby = np.maximum(terms, np.maximum(0.6 * terms[:, beside[-1]], 0.4 * terms[:, beside[1]]))
        signals = {
            "keywords": passage_scale(terms.sum(axis=0)),
            "meaning": lean * passage_scale(cosines),
            "nearby_keywords": passage_scale(nearby.sum(axis=0)),
            "note_keywords": note_scale(query.notes.weights(notes).sum(axis=0))[note_of],
            "note_meaning": (lean * focus * note_scale(tables.note_vectors.similarities(direction, notes)))[note_of],
            "entities": self._entities(query, pool),
            "backlinks": (np.log1p(np.minimum(tables.note_backlinks[notes], 10)) / np.log1p(10))[note_of],
            "date": np.maximum(self._date(query, notes)[note_of], self._date_mentions(query, pool)),
            "catalysts": trust * _looked_up(leads, tables.passage_vector[pool]),
            "exact": self._exact(query, pool, terms, eligible),
        }
        own = self.weights["keywords"] * signals["keywords"] + self.weights["meaning"] * signals["meaning"]
        signals["neighbours"] = self._neighbours(own, pool, beside)
        so_far = np.where(eligible, sum(self.weights[name] * values for name, values in signals.items()), -np.inf)
        leaders = np.array(list(dict.fromkeys(note_of[largest(so_far, 32)].tolist()))[:FEEDBACK_NOTES])
        alike = tables.note_vectors.similarities(
            self._apart(tables.note_vectors.at(notes[leaders]).mean(axis=0)), notes
        )
        signals["similar_notes"] = (lean * focus[leaders].mean() * note_scale(alike))[note_of]

        weighted = np.array([weight * signals[name] for name, weight in self.weights.items()], np.float32)[:, eligible]
        order = np.argsort(-(scores := weighted.sum(axis=0)), kind="stable")
        best = np.flatnonzero(eligible)[order[:5]]
        closeness = float(tables.vectors.similarities(vector, tables.passage_vector[pool[best]]).max())
        strength = _strength(closeness, passage_scale.typical(cosines), float(coverage[best].max()), trust)
        strength = max(strength, 0.9 * float(min(1, signals["exact"][best].max())))
        # An exact match leads by far, which must not make every other passage look unrelated.
        full_score = min(float(scores.max()), 1.2 * float((scores - weighted[-1]).max()))
        return Ranking(
            pool[eligible][order], scores[order], weighted[:, order], strength, max(full_score, 1e-6), catalysts
        )

    def _nominate(self, query: Query, direction: Array, field: Field, wanted: int, led_to: Array) -> Array:
        tables = self.tables
        if len(tables.passage_vector) < self.score_all_below:
            return np.arange(len(tables.passage_vector), dtype=np.int32)
        count = max(NOMINEES, 2 * wanted)
        notes = [
            query.titled,
            query.named[:count],
            query.notes.best(count // 2, field.notes),
            tables.note_vectors.nearest(direction, count // 2, field.notes),
        ]
        if query.period:
            in_period = self._date(query, np.arange(len(tables.note_hash))) == 1
            in_period &= True if field.notes is None else field.notes
            notes += [query.notes.best(count // 2, in_period), tables.note_vectors.nearest(direction, 8, in_period)]
        chosen = np.concatenate(notes)
        nominees = np.concatenate(
            [
                query.passages.best(count, field.originals),
                field.holder[tables.vectors.nearest(direction, count, field.vectors)],
                field.holder[led_to],
                ranges(tables.note_start[chosen], np.minimum(tables.note_size[chosen], 4)),
            ]
        )
        return nominees[nominees >= 0].astype(np.int32)

    def _around(self, passages: Array, reach: int) -> Array:
        """The passages and their neighbours in the same note, sorted."""
        notes, starts = self.tables.passage_note[passages], self.tables.note_start
        wider = passages[:, None] + np.arange(-reach, reach + 1)
        return distinct(wider.clip(starts[notes, None], starts[notes + 1, None] - 1).ravel().astype(np.int32))

    def _beside(self, pool: Array) -> dict[int, Array]:
        """Where each passage's neighbours are in the pool. One with none stands in itself, so length earns nothing."""
        here, notes = np.arange(len(pool)), self.tables.passage_note[pool]
        there = {step: (here + step).clip(0, len(pool) - 1) for step in NEIGHBOURS}
        return {
            step: np.where((pool[at] == pool + step) & (notes[at] == notes), at, here) for step, at in there.items()
        }

    def _neighbours(self, own: Array, pool: Array, beside: dict[int, Array]) -> Array:
        texts, previous = self.tables.passage_text, pool[beside[-1]]
        last_bytes = texts.values[texts.offsets[previous + 1] - 1] if len(texts.values) else 0
        answers = _LEAD_INS[last_bytes] & (previous != pool)
        shares = sum(share * own[beside[step]] for step, share in NEIGHBOURS.items())
        return np.asarray(shares + ANSWER_BONUS * answers * own[beside[-1]])

    def _entities(self, query: Query, pool: Array) -> Array:
        about = locate(np.sort(query.named), self.tables.passage_note[pool])[1]
        for passages in query.mentions.values():
            about |= locate(passages, pool)[1]
        return about

    def _date(self, query: Query, notes: Array) -> Array:
        if not query.period:
            return np.zeros(len(notes))
        days = self.tables.note_days[notes, MODIFIED if query.period.asks_changes else CREATED]
        # Things are written up after they happen, more often than before.
        distance = np.maximum(3 * (query.period.first.toordinal() - days), days - query.period.last.toordinal())
        return np.asarray(np.exp(-np.maximum(distance, 0) / 7))

    def _date_mentions(self, query: Query, pool: Array) -> Array | float:
        """A passage that spells the date out is as much about it as one written then. "Last week" is no such date."""
        if not query.period or not any(map(str.isdigit, query.text)):
            return 0
        return locate(self.passage_keywords.holding_all(query.period_terms), pool)[1]

    def _exact(self, query: Query, pool: Array, terms: Array, eligible: Array) -> Array:
        """A title that is the query, a quoted phrase, and an ID or the query's very words where few notes have them."""
        notes = self.tables.passage_note[pool]
        exact = 2.0 * locate(query.titled, notes)[1]
        rare = [terms[code] > 0 for code in query.codes]
        if len(terms) and 0 < len(suspects := np.flatnonzero(terms.min(axis=0) * eligible)) <= 4 * RARE_NOTES:
            rare.append(self._saying([name_key(query.text)], pool, suspects))
        for holds in rare:
            if starts_of_runs(notes[holds]).sum() <= RARE_NOTES:
                exact = np.maximum(exact, holds)
        if query.phrases:
            exact += self._saying(query.phrases, pool, largest(terms.sum(axis=0) * eligible, PHRASE_CHECKS))
        return exact

    def _saying(self, phrases: list[str], pool: Array, suspects: Array) -> Array:
        says = np.zeros(len(pool), bool)
        for at in suspects:
            text = f" {name_key(self.tables.passage_text.text(pool[at]))} "
            says[at] = all((f" {phrase} " if phrase.isascii() else phrase) in text for phrase in phrases)
        return says

    def _catalyst_leads(self, vector: Array, usable: Array) -> tuple[Array, dict[int, float]]:
        """The catalysts near the query, and how strongly they lead to each distinct passage."""
        tables, leads = self.tables, dict[int, float]()
        if not len(usable):
            return usable, leads
        nearness = tables.catalyst_vectors.similarities(vector, usable)
        near = [at for at in largest(nearness, NEAREST_CATALYSTS) if nearness[at] > CATALYST_FLOOR]
        for at in near:
            strengths = (nearness[at] - CATALYST_FLOOR) * tables.catalyst_similarities[usable[at]].astype(np.float32)
            for row, strength in zip(tables.catalyst_matches[usable[at]].tolist(), strengths.tolist(), strict=True):
                if row >= 0 and strength > leads.get(row, 0):
                    leads[row] = strength
        return usable[near], leads

    def _apart(self, vector: Array) -> Array:
        return np.asarray(vector - (vector @ self._theme) * self._theme)


class _Scale:
    def __init__(self, sample: Array, contenders: Array) -> None:
        self._sample, self._contenders = sample, contenders

    def __call__(self, values: Array) -> Array:
        typical = self.typical(values)
        spread = values[self._contenders].max() - typical
        return np.asarray((values - typical) / spread) if spread > 1e-6 else np.zeros_like(values)

    def typical(self, values: Array) -> float:
        # Among very few, the middle one may be a match itself.
        return float(np.sort(values[self._sample])[len(self._sample) // 2]) if len(self._sample) >= 8 else 0.0

    def separation(self, values: Array) -> float:
        """How many standard deviations the best stands above the typical."""
        deviation = max(float(values[self._sample].std()), 1e-3)
        return min(8.0, max(2.0, (float(values[self._contenders].max()) - self.typical(values)) / deviation))


def _strength(closeness: float, typical: float, coverage: float, trust: float) -> float:
    by_meaning = trust * min(1.0, max(0.0, (closeness - typical / 2) / (1 - typical / 2)))
    return 1 - (1 - by_meaning) * (1 - (0.9 - 0.4 * trust) * coverage)


def _looked_up(values: dict[int, float], keys: Array) -> Array:
    known = np.array(sorted(values), np.int32)
    places, found = locate(known, keys)
    return np.where(found, np.array([values[key] for key in known.tolist()] or [0.0])[places], 0)


def _spread(size: int) -> Array:
    return np.linspace(0, size - 1, min(size, SAMPLE)).astype(np.int32)
