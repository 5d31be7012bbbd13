"""The reasons for a passage to rank high. Each gives about 0 to a typical passage and 1 to the best.

docs/retrieval.md shows what each is worth.
"""

import numpy as np

from enzyme.artifact.ragged import Array, largest, locate
from enzyme.artifact.tables import Tables
from enzyme.search.query import Meaning, Query
from enzyme.search.ranking.leads import Leads
from enzyme.search.ranking.pool import Pool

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


class Signals:
    """Each method scores the pool's passages."""

    def __init__(self, tables: Tables, query: Query, meaning: Meaning, pool: Pool) -> None:
        self._tables, self._query, self._meaning, self._pool = tables, query, meaning, pool
        self._terms = query.passages.weights(pool.passages)
        self.cosines = tables.vectors.similarities(meaning.direction, tables.passage_vector[pool.passages])
        rarity = query.passages.rarity
        self.coverage = rarity @ (self._terms > 0) / max(float(rarity.sum()), 1e-6)
        self._best_coverage = float(self.coverage[pool.contenders].max())
        # Vectors count for more when one passage stands out by them, and when no passage has most of the keywords.
        clarity = min(2.0, max(0.5, pool.scale.separation(self.cosines) / USUAL_SEPARATION))
        keyword_doubt = meaning.trust * max(0.0, 1 - self._best_coverage / GOOD_COVERAGE)
        self.vector_weight = meaning.trust * clarity / max(1 / MOST_VECTOR_BOOST, (1 - keyword_doubt) ** 2)
        # The mean of a note about many things, like a day's journal, says little about any of them.
        self._focus = (tables.note_focus[pool.notes] / np.float32(255)) ** 2
        self._note_vectors = tables.note_vectors.at(pool.notes)

    def keywords(self) -> Array:
        return self._pool.scale(self._terms.sum(axis=0))

    def meaning(self) -> Array:
        return self.vector_weight * self._pool.scale(self.cosines)

    def nearby_keywords(self) -> Array:
        """Rewards the query's words standing close together, even across a passage's edge."""
        before, after = (self._terms.take(self._pool.beside[step], axis=1) for step in (-1, 1))
        nearby = np.maximum(self._terms, np.maximum(KEYWORD_BEFORE * before, KEYWORD_AFTER * after))
        return self._pool.scale(nearby.sum(axis=0))

    def neighbours(self, own: Array) -> Array:
        pool, texts = self._pool, self._tables.passage_text
        previous = pool.passages[pool.beside[-1]]
        last_bytes = texts.values[texts.offsets[previous + 1] - 1] if len(texts.values) else 0
        answers = _IS_LEAD_IN[last_bytes] & (previous != pool.passages)
        shares = sum(share * own[pool.beside[step]] for step, share in NEIGHBOUR_SHARES.items())
        return np.asarray(shares + ANSWER_SHARE * answers * own[pool.beside[-1]])

    def note_keywords(self) -> Array:
        """Over the whole note, with its title, aliases, folder, tags and date."""
        return self._by_passage(self._pool.note_scale(self._query.notes.weights(self._pool.notes).sum(axis=0)))

    def note_meaning(self) -> Array:
        cosines = self._note_vectors @ self._meaning.direction
        return self._by_passage(self.vector_weight * self._focus * self._pool.note_scale(cosines))

    def similar_notes(self, scores: Array, theme: Array) -> Array:
        """Likeness to the notes that lead by the other signals, apart from the `theme` that the whole vault shares."""
        pool = self._pool
        best = pool.contenders[largest(scores[pool.contenders], 32)]
        leaders = list(dict.fromkeys(pool.note_of[best].tolist()))[:FEEDBACK_NOTES]
        centre = self._note_vectors[leaders].sum(axis=0)
        likeness = pool.note_scale(self._note_vectors @ (centre - (centre @ theme) * theme))
        return self._by_passage(self.vector_weight * float(self._focus[leaders].sum()) / len(leaders) * likeness)

    def entities(self) -> Array:
        """The passage links to or tags something that the query names, or is in that thing's own note."""
        about = locate(self._query.named, self._pool.owners)[1]
        for passages in self._query.mentions:
            about |= self._pool.among(passages)
        return about

    def backlinks(self) -> Array:
        counts = np.minimum(self._tables.note_backlinks[self._pool.notes], ENOUGH_BACKLINKS)
        return self._by_passage(np.log1p(counts) / np.log1p(ENOUGH_BACKLINKS))

    def date(self) -> Array:
        """The note is from the query's period or near it, or the passage spells that date out."""
        period, pool = self._query.period, self._pool
        if not period:
            return np.zeros(len(pool.passages))
        days = self._tables.note_days[pool.owners, self._query.date_column]
        # Things are written up after they happen, more often than before.
        distance = np.maximum(3 * (period.first.toordinal() - days), days - period.last.toordinal()).clip(0)
        return np.asarray(np.maximum(np.exp(-distance / DATE_FADES_IN_DAYS), pool.among(self._query.date_mentions)))

    def catalysts(self, leads: Leads) -> Array:
        """They count most for a vague query, whose words no passage has."""
        vagueness = max(0.1, 1 - self._best_coverage)
        return self.vector_weight * vagueness * leads.to(self._tables.passage_vector[self._pool.passages])

    def exact(self, passages: Array) -> Array:
        """A note whose name is the whole query comes before even the passages that hold just what was typed."""
        return np.asarray(2.0 * locate(self._query.titled, self._pool.owners)[1] + self._pool.among(passages))

    def _by_passage(self, by_note: Array) -> Array:
        return by_note.take(self._pool.note_of)
