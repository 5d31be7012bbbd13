"""The reasons for a passage to rank high. Each gives about 0 to a typical passage and 1 to the best.

docs/retrieval.md shows what each is worth.
"""

from collections.abc import Iterator

import numpy as np

from enzyme.arrays import Array, highest, largest, locate
from enzyme.artifact.tables import Tables
from enzyme.search.query import Meaning, Query
from enzyme.search.ranking.leads import Leads
from enzyme.search.ranking.pool import STEPS, Pool
from enzyme.search.when import Period

# How much of each neighbour's own match a passage gets. A question or a lead-in passes on more to what follows it.
NEIGHBOUR_SHARES = {-2: 0.1, -1: 0.2, 1: 0.15, 2: 0.1}
ANSWER_SHARE = 0.4
# What a keyword is worth when it is only in the passage before, or after.
KEYWORD_BEFORE, KEYWORD_AFTER = 0.6, 0.4
USUAL_SEPARATION = 4
GOOD_COVERAGE = 0.5
MOST_VECTOR_BOOST = 5
FEEDBACK_NOTES = 3
ENOUGH_BACKLINKS = 10
DATE_FADES_IN_DAYS = 7

_IS_LEAD_IN = np.isin(np.arange(256), list(b"?:"))
_FOCUS = np.linspace(0, 1, 256, dtype=np.float32) ** 2
_BACKLINKS = np.log1p(np.arange(ENOUGH_BACKLINKS + 1)) / np.log1p(ENOUGH_BACKLINKS)
_NEIGHBOUR_SHARES = np.array([NEIGHBOUR_SHARES[step] for step in STEPS], np.float32)
_BEFORE, _AFTER = STEPS.index(-1), STEPS.index(1)


class Signals:
    """Each method scores the pool's passages."""

    def __init__(self, tables: Tables, query: Query, meaning: Meaning, pool: Pool) -> None:
        self._tables, self._query, self._meaning, self._pool = tables, query, meaning, pool
        self._beside = pool.beside()
        self._terms = query.passages.term_scores(pool.passages)
        self.texts = tables.passage_vector.take(pool.passages)
        offsets = tables.passage_text.offsets
        self._text_ends = offsets[1:].take(pool.passages)
        self.has_text = self._text_ends > offsets.take(pool.passages)
        self._cosines = tables.vectors.similarities(meaning.direction, self.texts)
        self.coverage = query.passages.idf_shares @ (self._terms > 0)
        self._best_coverage = highest(self.coverage.take(pool.contenders))
        # Vectors count for more when one passage stands out by them, and when no passage has most of the keywords.
        self.typical_cosine, lead = pool.scale.bounds(self._cosines)
        clarity = min(2.0, max(0.5, lead / pool.scale.deviation(self._cosines) / USUAL_SEPARATION))
        keyword_doubt = meaning.trust * max(0.0, 1 - self._best_coverage / GOOD_COVERAGE)
        self._vector_weight = meaning.trust * clarity / max(1 / MOST_VECTOR_BOOST, (1 - keyword_doubt) ** 2)
        # The mean of a note about many things, like a day's journal, says little about any of them.
        self._focus = _FOCUS.take(tables.note_focus.take(pool.notes))
        self._note_vectors = tables.note_vectors.at(pool.notes)

    def direct(self, leads: Leads, exact: Array) -> Iterator[tuple[str, Array]]:
        """Those that need no other's scores, and that this query has a use for."""
        query = self._query
        yield "keywords", self._pool.scale(np.add.reduce(self._terms))
        yield "meaning", self._pool.scale(self._cosines, self._vector_weight)
        yield "nearby_keywords", self._nearby_keywords()
        yield "note_keywords", self._note_keywords()
        yield "note_meaning", self._note_meaning()
        yield "backlinks", self._backlinks()
        if len(query.named) or query.mentions:
            yield "entities", self._entities()
        if query.period:
            yield "date", self._date(query.period)
        if len(leads.texts):
            yield "catalysts", self._catalysts(leads)
        if len(query.titled) or len(exact):
            yield "exact", self._exact(exact)

    def neighbours(self, own: Array) -> Array:
        around, texts = own.take(self._beside), self._tables.passage_text.values
        is_lead_in = _IS_LEAD_IN.take(texts.take(self._text_ends - 1) if len(texts) else self.has_text)
        previous = self._beside[_BEFORE]
        answers = is_lead_in.take(previous) & (previous != np.arange(len(own)))
        return np.asarray(_NEIGHBOUR_SHARES @ around + ANSWER_SHARE * (answers * around[_BEFORE]))

    def similar_notes(self, scores: Array, theme: Array) -> Array:
        """Likeness to the notes that lead by the other signals, apart from the `theme` that the whole vault shares."""
        pool = self._pool
        best = pool.contenders.take(largest(scores.take(pool.contenders), 32))
        leaders = np.array(list(dict.fromkeys(pool.note_of.take(best).tolist()))[:FEEDBACK_NOTES])
        centre = np.add.reduce(self._note_vectors.take(leaders, axis=0))
        likeness = self._note_vectors.dot(centre - centre.dot(theme) * theme)
        focus = sum(self._focus.take(leaders).tolist()) / len(leaders)
        return self._by_passage(pool.note_scale(likeness, self._vector_weight * focus))

    def _nearby_keywords(self) -> Array:
        """Rewards the query's words standing close together, even across a passage's edge."""
        before, after = (self._terms.take(self._beside[side], axis=1) for side in (_BEFORE, _AFTER))
        nearby = np.maximum(self._terms, np.maximum(KEYWORD_BEFORE * before, KEYWORD_AFTER * after))
        return self._pool.scale(np.add.reduce(nearby))

    def _note_keywords(self) -> Array:
        """Over the whole note, with its title, aliases, folder, tags and date."""
        return self._by_passage(self._pool.note_scale(np.add.reduce(self._query.notes.term_scores(self._pool.notes))))

    def _note_meaning(self) -> Array:
        cosines = self._note_vectors.dot(self._meaning.direction)
        return self._by_passage(self._focus * self._pool.note_scale(cosines, self._vector_weight))

    def _entities(self) -> Array:
        """The passage links to or tags something that the query names, or is in that thing's own note."""
        about = locate(self._query.named, self._pool.owners)[1]
        for passages in self._query.mentions:
            about |= self._pool.among(passages)
        return about

    def _backlinks(self) -> Array:
        return np.asarray(_BACKLINKS.take(self._tables.note_backlinks.take(self._pool.owners), mode="clip"))

    def _date(self, period: Period) -> Array:
        """The note is from the query's period or near it, or the passage spells that date out."""
        pool = self._pool
        days = self._tables.note_days[pool.owners, self._query.date_column]
        # Things are written up after they happen, more often than before.
        distance = np.maximum(3 * (period.first.toordinal() - days), days - period.last.toordinal()).clip(0)
        return np.asarray(np.maximum(np.exp(-distance / DATE_FADES_IN_DAYS), pool.among(self._query.date_mentions)))

    def _catalysts(self, leads: Leads) -> Array:
        """They count most for a vague query, whose words no passage has."""
        vagueness = max(0.1, 1 - self._best_coverage)
        return self._vector_weight * vagueness * leads.to(self.texts)

    def _exact(self, passages: Array) -> Array:
        """A note whose name is the whole query comes before even the passages that hold just what was typed."""
        return np.asarray(2.0 * locate(self._query.titled, self._pool.owners)[1] + self._pool.among(passages))

    def _by_passage(self, by_note: Array) -> Array:
        return by_note.take(self._pool.note_of)
