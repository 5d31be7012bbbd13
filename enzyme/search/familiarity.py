"""How well the vault matches a query at all. Scores cannot tell, since the best one is always about the same.

Absolute measures go in: cosines, the share of the query's idf that is found, a reranker's logit. A verdict comes out.
"""

from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array, highest
from enzyme.search.query import Query
from enzyme.search.results import Familiarity
from enzyme.text.language import is_foreign

KNOWN_WELL, KNOWN_A_LITTLE = 0.52, 0.28  # in strength
CONVINCING_STRENGTH, CONVINCING_LOGIT = 0.6, 0.0  # enough to outweigh a name that no note has
SURE_LOGIT, SURE_LEAD_IN_LOGITS = 3.0, 3.0
_EXACT_STRENGTH = 0.9
# The part of the query's mean cosine with the vault that counts for nothing.
_BACKGROUND_SHARE = 0.35
# What having all of the query's words is worth, by whether the embedder can read the query too.
_KEYWORDS_ALONE, _KEYWORDS_BESIDE_VECTORS = 0.9, 0.5


class Fit(NamedTuple):
    """Of the best few passages. Cosines are on the default embedder's scale."""

    best_cosine: float
    mean_cosine: float  # with all of the vault's passages
    coverage: float  # the largest share of the query's idf that one passage has
    fluency: float
    is_exact: bool

    @property
    def strength(self) -> float:
        """From 0 to 1: a noisy-OR of the match by meaning and the match by keywords."""
        background = _BACKGROUND_SHARE * min(1.0, self.mean_cosine)
        by_meaning = self.fluency * min(1.0, max(0.0, (self.best_cosine - background) / (1 - background)))
        keyword_worth = _KEYWORDS_ALONE + self.fluency * (_KEYWORDS_BESIDE_VECTORS - _KEYWORDS_ALONE)
        either = 1 - (1 - by_meaning) * (1 - keyword_worth * self.coverage)
        return max(either, _EXACT_STRENGTH) if self.is_exact else either

    def similarities(self, scores: Array, full_score: float) -> Array:
        """Scores on a scale that compares between queries: `full_score` and above get the whole strength."""
        strength = self.strength
        return np.asarray(np.minimum(strength, np.maximum(0, scores * (strength / max(full_score, 1e-6)))))


def familiarity_of(similarity: float) -> Familiarity:
    if similarity >= KNOWN_WELL:
        return "well"
    return "little" if similarity >= KNOWN_A_LITTLE else "none"


def verdict_on_evidence(query: Query, fit: Fit | None, logits: Array | None) -> Familiarity:
    """A question about someone whom no note names is not answered, however well its other words match."""
    if not fit:
        return "well"
    names = [word for word in query.unknown_words if word.istitle() and not query.text.lstrip().startswith(word)]
    is_convincing = fit.strength >= CONVINCING_STRENGTH if logits is None else highest(logits) >= CONVINCING_LOGIT
    if names and not (is_convincing or is_foreign(query.text)):
        return "none"
    return familiarity_of(fit.strength)


def is_sure(logits: Array) -> bool:
    """Whether the first passage answers, and no other has much to add."""
    return logits.item(0) >= SURE_LOGIT and bool(np.all(logits[1:] <= logits.item(0) - SURE_LEAD_IN_LOGITS))
