"""The reasons for a passage to rank high. A pool goes in, and each signal gives every passage in it a value.

A typical passage gets about 0, and the best about 1. `make bench ONLY=ablation` shows what each is worth.
"""

import math
from collections.abc import Iterator

import numpy as np

from enzyme.arrays import Array, highest, largest
from enzyme.artifact.tables import Tables
from enzyme.search.query import Meaning, Query
from enzyme.search.ranking.gist_keys import KeyMatches
from enzyme.search.ranking.leads import Leads
from enzyme.search.ranking.pool import STEPS, Pool
from enzyme.search.when import Period

# How much of each neighbour's own match a passage gets. A question or a lead-in passes on more to what follows it.
NEIGHBOUR_SHARES = {-2: 0.1, -1: 0.2, 1: 0.15, 2: 0.1}
ANSWER_SHARE = 0.4
# What a keyword is worth when it is only in the passage before, or after.
KEYWORD_BEFORE, KEYWORD_AFTER = 0.6, 0.4

# Vectors count for more when the best cosine stands out, and when no passage has much of the query's idf.
USUAL_LEAD_IN_DEVIATIONS = 4
LEAST_CLARITY, MOST_CLARITY = 0.5, 2.0
GOOD_COVERAGE = 0.5
MOST_VECTOR_BOOST = 5

FEEDBACK_NOTES, FEEDBACK_FROM_PASSAGES = 6, 32
FEEDBACK_TEMPERATURE = 0.2  # as a share of the best score: a note this far behind gets 1/e of the best one's vote
LEAST_LIKENESS = 0.05  # a squared cosine. Where no note reaches it, the signal stays weak instead of being scaled up
ENOUGH_BACKLINKS = 10
DAYS_AFTER_PERIOD, DAYS_BEFORE_PERIOD = 7, 7 / 3  # a note this far out gets 1/e: things are written up afterwards
LEAST_VAGUENESS = 0.1
# A few words that no passage has are a theme. A whole note, or its gist, shows one better than any passage does.
THEME_TERMS = 4  # a query of twice as many is no theme at all
NOTE_THEME_BOOST, GIST_THEME_BOOST, STATEMENT_THEME_BOOST = 10, 4, 1.5
GIST_KEYWORD_WEIGHT = 1.5
MOST_GIST_LEAD = 3  # over the best passage, which has 1
TITLE_OVER_EXACT_WORDS = 2.0
# A note's focus runs from 0 to 1, where all of its passages mean the same. Between these, it is partly scattered.
SCATTERED_BELOW_FOCUS, FOCUSED_FROM = 0.4, 0.7
SCATTER = np.interp(np.arange(256) / 255, (SCATTERED_BELOW_FOCUS, FOCUSED_FROM), (1, 0))  # by the stored byte

_IS_LEAD_IN_BYTE = np.isin(np.arange(256), list(b"?:"))
_SQUARED_FOCUS = np.linspace(0, 1, 256, dtype=np.float32) ** 2  # by the stored byte
_BACKLINK_VALUES = np.log1p(np.arange(ENOUGH_BACKLINKS + 1)) / np.log1p(ENOUGH_BACKLINKS)
_NEIGHBOUR_SHARES = np.array([NEIGHBOUR_SHARES[step] for step in STEPS], np.float32)
_BEFORE, _AFTER = STEPS.index(-1), STEPS.index(1)
_TINY = 1e-6


class Signals:
    def __init__(self, tables: Tables, query: Query, meaning: Meaning, pool: Pool) -> None:
        self._tables, self._query, self._meaning, self._pool = tables, query, meaning, pool
        self._beside = pool.beside()
        self.texts = tables.passage_vector.take(pool.passages)
        offsets = tables.passage_text.offsets
        self._text_ends = offsets[1:].take(pool.passages)
        self.has_text = self._text_ends > offsets.take(pool.passages)

        self._term_scores = query.passages.term_scores(pool.passages)
        self.coverage = query.passages.idf_shares @ (self._term_scores > 0)  # the share of the query's idf in each
        self._best_coverage = highest(self.coverage.take(pool.contenders))
        self._abstractness = self._weigh_abstractness()
        self._cosines = tables.vectors.similarities(meaning.direction, self.texts)
        self._vector_weight = self._weigh_vectors()

        # The mean of a note about many things, like a day's journal, says little about any of them.
        self._focus = _SQUARED_FOCUS.take(tables.note_focus.take(pool.notes))
        self._note_vectors = tables.note_vectors.at(pool.notes)

    def direct(self, leads: Leads, keys: KeyMatches, exact: Array) -> Iterator[tuple[str, Array]]:
        """Those that need no other's scores, and that this query has a use for."""
        query = self._query
        yield "keywords", self._pool.scale(np.add.reduce(self._term_scores))
        yield "meaning", self._pool.scale(self._cosines, self._vector_weight)
        yield "nearby_keywords", self._nearby_keywords()
        yield "note_keywords", self._note_keywords()
        yield "note_meaning", self._note_meaning()
        yield "backlinks", self._backlinks()
        if len(query.named) or query.mentions:
            yield "entities", self._entities()
        if query.period:
            yield "date", self._date(query.period)
        if len(keys.passages):
            yield "gists", self._gists(keys)
        if len(leads.texts):
            yield "catalysts", self._catalysts(leads)
        if len(query.titled) or len(exact):
            yield "exact", self._exact(exact)

    def neighbours(self, own_match: Array) -> Array:
        around = own_match.take(self._beside)
        answered = np.where(self._follows_lead_in(), around[_BEFORE], 0)
        return np.asarray(_NEIGHBOUR_SHARES @ around + ANSWER_SHARE * answered)

    def similar_notes(self, scores: Array, theme: Array) -> Array:
        """Pseudo-relevance feedback: the leading notes vote for those like them, apart from the vault's `theme`.

        No note votes for itself, so a leader that is unlike the others falls back.
        """
        leaders, votes = self._leading_notes(scores)
        if len(leaders) < 2:
            return np.zeros_like(scores)
        along_theme = self._note_vectors.dot(theme)
        lengths = np.sqrt(np.maximum(1 - along_theme**2, _TINY))  # of each vector, without its part along the theme
        cosines = self._note_vectors.dot(self._note_vectors.take(leaders, axis=0).T)
        cosines -= along_theme[:, None] * along_theme.take(leaders)
        cosines /= lengths[:, None] * lengths.take(leaders)
        cosines[leaders, np.arange(len(leaders))] = 0
        likeness = (np.maximum(cosines, 0) ** 2).dot(votes)
        likeness[leaders] /= np.maximum(1 - votes, _TINY)  # makes up for the vote that it could not cast
        weight = self._vector_weight * float(self._focus.take(leaders).dot(votes))
        return self._by_passage(likeness * (weight / max(highest(likeness), LEAST_LIKENESS)))

    def _leading_notes(self, scores: Array) -> tuple[Array, Array]:
        """Their positions in the pool's notes, and their shares of the vote: a softmax of their best scores."""
        pool = self._pool
        best = pool.contenders.take(largest(scores.take(pool.contenders), FEEDBACK_FROM_PASSAGES))
        score_of: dict[int, float] = {}
        for note, score in zip(pool.note_of.take(best).tolist(), scores.take(best).tolist(), strict=True):
            if len(score_of) < FEEDBACK_NOTES:
                score_of.setdefault(note, score)
        top = max(score_of.values())
        temperature = FEEDBACK_TEMPERATURE * max(top, _TINY)
        votes = [math.exp((score - top) / temperature) for score in score_of.values()]
        return np.array(list(score_of)), np.array(votes, np.float32) / sum(votes)

    def _weigh_abstractness(self) -> float:
        query = self._query
        if len(query.named) or query.mentions or query.period:
            return 0.0
        brevity = min(1.0, max(0.0, 2 - len(query.terms) / THEME_TERMS))
        return (brevity * (1 - self._best_coverage)) ** 2

    def _weigh_vectors(self) -> float:
        scale, fluency = self._pool.scale, self._meaning.fluency
        _, lead = scale.bounds(self._cosines)
        clarity = lead / scale.standard_deviation(self._cosines) / USUAL_LEAD_IN_DEVIATIONS
        clarity = min(MOST_CLARITY, max(LEAST_CLARITY, clarity))
        keyword_doubt = fluency * max(0.0, 1 - self._best_coverage / GOOD_COVERAGE)
        boost = 1 / max(1 / MOST_VECTOR_BOOST, (1 - keyword_doubt) ** 2)
        return fluency * clarity * boost

    def _follows_lead_in(self) -> Array:
        """A mask of the passages that come just after a question mark or a colon."""
        all_text = self._tables.passage_text.values
        if not len(all_text):
            return self.has_text
        is_lead_in = _IS_LEAD_IN_BYTE.take(all_text.take(self._text_ends - 1))
        previous = self._beside[_BEFORE]
        has_previous = previous != np.arange(len(previous))
        return np.asarray(has_previous & is_lead_in.take(previous))

    def _nearby_keywords(self) -> Array:
        """Term proximity: the query's words stand close together, even across a passage's edge."""
        before = KEYWORD_BEFORE * self._term_scores.take(self._beside[_BEFORE], axis=1)
        after = KEYWORD_AFTER * self._term_scores.take(self._beside[_AFTER], axis=1)
        nearby = np.maximum(self._term_scores, np.maximum(before, after))
        return self._pool.scale(np.add.reduce(nearby))

    def _note_keywords(self) -> Array:
        """BM25 of the whole note, with its title, aliases, folder, tags and date."""
        bm25 = np.add.reduce(self._query.notes.term_scores(self._pool.notes))
        return self._by_passage(self._pool.note_scale(bm25))

    def _note_meaning(self) -> Array:
        worth = self._focus + NOTE_THEME_BOOST * self._abstractness
        cosines = self._note_vectors.dot(self._meaning.direction)
        return self._by_passage(worth * self._pool.note_scale(cosines, self._vector_weight))

    def _entities(self) -> Array:
        """The passage links to or tags something that the query names, or is in that thing's own note."""
        is_about = self._pool.within(self._query.named)
        for passages in self._query.mentions:
            is_about |= self._pool.among(passages)
        return is_about

    def _backlinks(self) -> Array:
        return np.asarray(_BACKLINK_VALUES.take(self._tables.note_backlinks.take(self._pool.owners), mode="clip"))

    def _date(self, period: Period) -> Array:
        """The note is from the query's period or near it, or the passage spells that date out."""
        days = self._tables.note_days[self._pool.owners, self._query.date_column]
        early = (period.first.toordinal() - days) / DAYS_BEFORE_PERIOD
        late = (days - period.last.toordinal()) / DAYS_AFTER_PERIOD
        nearness = np.exp(-np.maximum(early, late).clip(0))
        return np.where(self._pool.among(self._query.date_mentions), 1.0, nearness)

    def _gists(self, keys: KeyMatches) -> Array:
        """The best theme and statement that lead to each passage, on the scales of the passages' cosines and BM25.

        A statement picks one fact out of a note about many things. In a focused note, it adds little.
        """
        median, lead = self._pool.scale.bounds(self._cosines)
        by_meaning = np.clip((keys.cosines - median) / max(lead, _TINY), 0, MOST_GIST_LEAD)
        by_keywords = keys.bm25 / max(highest(np.add.reduce(self._term_scores)), highest(keys.bm25), _TINY)

        def best(is_wanted: Array, boost: float) -> Array:
            meaning, keywords = (keys.best_at(self._pool.passages, it * is_wanted) for it in (by_meaning, by_keywords))
            return self._vector_weight * (1 + boost * self._abstractness) * meaning + GIST_KEYWORD_WEIGHT * keywords

        is_theme = self._tables.key_is_theme.take(keys.keys)
        scatter = SCATTER.take(self._tables.note_focus.take(self._pool.owners))
        return np.asarray(best(is_theme, GIST_THEME_BOOST) + scatter * best(~is_theme, STATEMENT_THEME_BOOST))

    def _catalysts(self, leads: Leads) -> Array:
        """They count most for a vague query, whose words no passage has."""
        vagueness = max(LEAST_VAGUENESS, 1 - self._best_coverage)
        return self._vector_weight * vagueness * leads.to(self.texts)

    def _exact(self, passages: Array) -> Array:
        """A note whose name is the whole query comes before even the passages that hold just what was typed."""
        by_title = np.where(self._pool.within(self._query.titled), TITLE_OVER_EXACT_WORDS, 0.0)
        by_words = np.where(self._pool.among(passages), 1.0, 0.0)
        return by_title + by_words

    def _by_passage(self, by_note: Array) -> Array:
        return by_note.take(self._pool.note_of)
