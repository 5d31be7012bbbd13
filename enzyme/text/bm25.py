"""BM25 over an inverted index of passages or of notes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from enzyme.arrays import Array, largest, locate, starts_of_runs
from enzyme.text.english import FILLER
from enzyme.text.postings import Postings
from enzyme.text.terms import nameable_words, term_id, words

SATURATION = 1.2
LENGTH_PENALTY = 0.55
# Candidates come from the rarest terms, up to this many postings or an eighth of the documents.
# Commoner terms still count in their scores.
CANDIDATE_POSTINGS = 3000


class Matches:
    """Where some terms occur. It takes a byte for each term and document, so give it few terms."""

    def __init__(self, index: "KeywordIndex", terms: Sequence[int]) -> None:
        self._index = index
        self._spans = index.spans(terms)
        self.frequencies = _lengths(self._spans)
        self.rarity = index.rarity(self.frequencies)
        self.shares = self.rarity / max(sum(self.rarity.tolist()), 1e-6)
        self._counts = np.zeros((len(terms), index.size), np.uint8)
        for row, span in zip(self._counts, self._spans, strict=True):
            row.put(index.postings.documents.values[span], index.postings.counts[span])

    def weights(self, documents: Array) -> Array:
        """A row for each term and a column for each of the documents: its share of their BM25 score."""
        counts = self._counts.take(documents, axis=1).astype(np.float32)
        return self._index.saturate(counts, documents) * self.rarity[:, None]

    def best(self, count: int, allowed: Array | None) -> Array:
        frequencies = self.frequencies.tolist()
        rarest = sorted((term for term, frequency in enumerate(frequencies) if frequency), key=frequencies.__getitem__)
        if not rarest:
            return np.zeros(0, np.int32)
        totals = list(accumulate(frequencies[term] for term in rarest))
        affordable = bisect_left(totals, max(CANDIDATE_POSTINGS, self._index.size // 8))
        rarest = rarest[: max(affordable, bisect_left(totals, count) + 1)]
        postings = self._index.postings
        documents = np.concatenate([postings.documents.values[self._spans[term]] for term in rarest], dtype=np.intp)
        counts = np.concatenate([postings.counts[self._spans[term]] for term in rarest], dtype=np.float32)
        scores = self._index.saturate(counts, documents) * self.rarity[rarest].repeat(self.frequencies[rarest])
        if len(rarest) > 1:
            order = documents.argsort(kind="stable")  # merges the sorted lists
            starts = np.flatnonzero(starts_of_runs(documents := documents[order]))
            documents, scores = documents[starts], np.add.reduceat(scores[order], starts)
        if allowed is not None:
            documents, scores = documents[kept := allowed[documents]], scores[kept]
        return documents[largest(scores, count)]


class KeywordIndex:
    def __init__(self, postings: Postings) -> None:
        self.postings = postings
        self.size = len(postings.lengths)
        relative = postings.lengths / max(1.0, postings.lengths.sum() / max(1, self.size))
        self._damping = (SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative)).astype(np.float32)

    def spans(self, terms: Sequence[int]) -> list[slice]:
        rows, found = locate(self.postings.terms, np.array(terms, np.uint64))
        offsets = self.postings.documents.offsets
        starts, stops = offsets[rows] * found, offsets[rows + found] * found
        return list(map(slice, starts.tolist(), stops.tolist()))

    def frequencies(self, terms: Sequence[int]) -> Array:
        return _lengths(self.spans(terms))

    def rarity(self, frequencies: Array) -> Array:
        return np.asarray(np.log((self.size + 1) / (frequencies + 0.5)), np.float32)

    def documents(self, terms: Sequence[int]) -> list[Array]:
        return [self.postings.documents.values[span] for span in self.spans(terms)]

    def holding_all(self, terms: Sequence[int]) -> Array:
        found, *others = sorted(self.documents(terms), key=len) or [np.zeros(0, np.int32)]
        for documents in others:
            found = found[locate(documents, found)[1]] if len(found) else found
        return found

    def saturate(self, counts: Array, documents: Array) -> Array:
        return np.asarray(counts / (counts + self._damping.take(documents)))

    def distinctive_words(self, texts: Sequence[str], count: int, besides: str = "") -> list[str]:
        """The words that are in many of these texts and few others."""
        spelled: dict[str, str] = {}
        spread: Counter[str] = Counter()
        unwanted = {term for _, terms in words(f"{besides} {FILLER}") for term in terms}
        for text in texts:
            found = {term: word for term, word in nameable_words(text) if term not in unwanted}
            spread.update(found.keys())
            spelled = found | spelled
        terms = [term for term, texts_with in spread.items() if texts_with > 1] or list(spread)
        here = np.array([spread[term] for term in terms]) / max(1, len(texts))
        anywhere = (self.frequencies([term_id(term) for term in terms]) + 1) / (self.size + 1)
        return [spelled[terms[at]].lower() for at in largest(here * np.log(here / anywhere), count)]


def _lengths(spans: Sequence[slice]) -> Array:
    return np.array([span.stop - span.start for span in spans], np.int64)
