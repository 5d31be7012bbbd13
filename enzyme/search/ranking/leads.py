"""A query's vector goes in; out come the catalysts near it, and the passages that the compiler matched to them."""

from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array, largest, locate, starts_of_runs
from enzyme.artifact.tables import Tables

NEAREST_CATALYSTS = 5
LEAST_COSINE = 0.2


class Leads(NamedTuple):
    catalysts: Array
    texts: Array  # sorted rows of the vector table,
    strengths: Array  # and the strongest lead to each

    def to(self, texts: Array) -> Array:
        places, found = locate(self.texts, texts)
        return np.where(found, self.strengths.take(places), 0)


def follow_catalysts(tables: Tables, vector: Array, usable: Array) -> Leads:
    """A lead is as strong as the query is near the catalyst, times how near the catalyst is to the passage."""
    if not len(usable):
        return Leads(usable, usable, usable)
    nearness = tables.catalyst_vectors.similarities(vector, usable) - LEAST_COSINE
    near = largest(nearness, NEAREST_CATALYSTS)
    near = near[nearness[near] > 0]
    catalysts = usable[near]
    texts = tables.catalyst_matches[catalysts].ravel()
    strengths = (nearness[near, None] * tables.catalyst_similarities[catalysts]).ravel()

    order = np.lexsort((-strengths, texts))  # by text, and the strongest first
    texts, strengths = texts[order], strengths[order]
    kept = starts_of_runs(texts) & (texts >= 0)  # -1 pads a short row of matches
    return Leads(catalysts, texts[kept], strengths[kept])
