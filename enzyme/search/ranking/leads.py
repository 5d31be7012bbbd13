"""Catalysts near a query lead it on to their passages, by similarities that were computed at compile time."""

from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array, largest, locate, starts_of_runs
from enzyme.artifact.tables import Tables

NEAREST = 5
LEAST_NEARNESS = 0.2


class Leads(NamedTuple):
    catalysts: Array
    texts: Array  # sorted rows of the vector table,
    strengths: Array  # and the strongest lead to each

    def to(self, texts: Array) -> Array:
        places, found = locate(self.texts, texts)
        return np.asarray(self.strengths.take(places) * found)


def follow_catalysts(tables: Tables, vector: Array, usable: Array) -> Leads:
    if not len(usable):
        return Leads(usable, usable, usable)
    nearness = tables.catalyst_vectors.similarities(vector, usable) - LEAST_NEARNESS
    near = largest(nearness, NEAREST)
    near = near[nearness[near] > 0]
    texts = tables.catalyst_matches[usable[near]].ravel()
    strengths = (nearness[near, None] * tables.catalyst_similarities[usable[near]]).ravel()
    order = np.lexsort((-strengths, texts))
    order = order[starts_of_runs(texts[order]) & (texts[order] >= 0)]
    return Leads(usable[near], texts[order], strengths[order])
