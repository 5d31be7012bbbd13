"""A query goes in; out come the gists' statements and themes that match it, as leads to their source passages.

This is document expansion (as in doc2query) with each key kept apart, so that a long note's keys do not blur together.
"""

from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array, distinct, locate, ranges
from enzyme.artifact.tables import Tables
from enzyme.search.query import Query
from enzyme.search.ranking.pool import Allowed
from enzyme.text.bm25 import KeywordIndex, Matches

KEYS_FROM_EACH_SEARCH = 24


class KeyMatches(NamedTuple):
    """An entry for each passage of each matching key."""

    passages: Array
    keys: Array
    cosines: Array
    bm25: Array

    def best_at(self, passages: Array, values: Array) -> Array:
        """For each of these sorted passages, the highest of the `values` that lead to it; or 0."""
        places, found = locate(passages, self.passages)
        best = np.zeros(len(passages), np.float32)
        np.maximum.at(best, places[found], values[found])
        return best


NO_KEYS = KeyMatches(*[np.zeros(0, int)] * len(KeyMatches._fields))


class GistKeys:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._keywords = tables, KeywordIndex(tables.key_keywords)

    def matching(self, query: Query, direction: Array, allowed: Allowed) -> KeyMatches:
        tables, matches = self._tables, Matches(self._keywords, query.terms)
        mask = None if allowed.passages is None else allowed.passages.take(tables.key_passages[:, 0])
        nearest = tables.key_vectors.nearest(direction, KEYS_FROM_EACH_SEARCH, mask)
        keys = distinct(np.concatenate([nearest, matches.best(KEYS_FROM_EACH_SEARCH, mask)]))
        firsts, lasts = tables.key_passages.take(keys, axis=0).T
        sizes = np.maximum(lasts - firsts + 1, 0)
        cosines = tables.key_vectors.similarities(direction, keys)
        bm25 = np.add.reduce(matches.term_scores(keys))
        return KeyMatches(ranges(firsts, sizes), keys.repeat(sizes), cosines.repeat(sizes), bm25.repeat(sizes))
