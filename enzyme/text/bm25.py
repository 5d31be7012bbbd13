"""Okapi BM25 over an inverted index. Term ids go in; documents (passages or notes) and their scores come out."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from enzyme.arrays import Array, largest, locate, starts_of_runs
from enzyme.text.english import FILLER
from enzyme.text.postings import Postings
from enzyme.text.terms import nameable_words, term_id, words

K1 = 1.2  # how soon repeats of a term stop adding to a score
B = 0.55  # how much a long document is discounted, from 0 to 1
# Candidates come from the rarest terms, up to this many postings or this share of the documents.
# Commoner terms still count in their scores.
CANDIDATE_POSTINGS = 3000
CANDIDATE_SHARE = 1 / 8


class KeywordIndex:
    def __init__(self, postings: Postings) -> None:
        self.postings = postings
        self.size = len(postings.lengths)
        average_length = max(1.0, postings.lengths.sum() / max(1, self.size))
        self._length_norms = (K1 * (1 - B + B * postings.lengths / average_length)).astype(np.float32)

    def spans(self, terms: Sequence[int]) -> list[slice]:
        """Where each term's postings lie. An unknown term has an empty span."""
        rows, found = locate(self.postings.terms, np.array(terms, np.uint64))
        offset = self.postings.documents.offsets.item
        return [
            slice(offset(row), offset(row + 1)) if is_known else slice(0, 0)
            for row, is_known in zip(rows.tolist(), found.tolist(), strict=True)
        ]

    def frequencies(self, terms: Sequence[int]) -> Array:
        """Each term's document frequency."""
        return _lengths(self.spans(terms))

    def idf(self, frequencies: Array) -> Array:
        """Lucene's form, which is never negative."""
        return np.asarray(np.log((self.size + 1) / (frequencies + 0.5)), np.float32)

    def saturated_tf(self, counts: Array, documents: Array) -> Array:
        """BM25's term frequency part, from 0 to 1."""
        return np.asarray(counts / (counts + self._length_norms.take(documents)))

    def documents(self, terms: Sequence[int]) -> list[Array]:
        """For each term, the sorted documents that hold it."""
        return [self.postings.documents.values[span] for span in self.spans(terms)]

    def holding_all(self, terms: Sequence[int]) -> Array:
        if not terms:
            return np.zeros(0, np.int32)
        found, *others = sorted(self.documents(terms), key=len)
        for documents in others:
            if not len(found):
                break
            _, is_shared = locate(documents, found)
            found = found[is_shared]
        return found

    def distinctive_words(self, texts: Sequence[str], count: int, besides: str = "") -> list[str]:
        """The words that are in many of these texts and few others, by their share of the KL divergence."""
        spelling: dict[str, str] = {}
        texts_with: Counter[str] = Counter()
        unwanted = {term for _, terms in words(f"{besides} {FILLER}") for term in terms}
        for text in texts:
            found = {term: word for term, word in nameable_words(text) if term not in unwanted}
            texts_with.update(found.keys())
            spelling = found | spelling
        terms = [term for term in texts_with if texts_with[term] > 1] or list(texts_with)
        foreground = np.array([texts_with[term] for term in terms]) / max(1, len(texts))
        background = (self.frequencies([term_id(term) for term in terms]) + 1) / (self.size + 1)
        divergence = foreground * np.log(foreground / background)
        return [spelling[terms[at]].lower() for at in largest(divergence, count)]


class Matches:
    """Where a query's terms occur. It takes a byte for each term and document, so give it few terms."""

    def __init__(self, index: KeywordIndex, terms: Sequence[int]) -> None:
        self._index = index
        self._spans = index.spans(terms)
        self.frequencies = _lengths(self._spans)
        self.idf = index.idf(self.frequencies)
        self.idf_shares = self.idf / (sum(self.idf.tolist()) or 1)
        self._counts = np.zeros((len(terms), index.size), np.uint8)
        for row, span in zip(self._counts, self._spans, strict=True):
            row.put(index.postings.documents.values[span], index.postings.counts[span])

    def term_scores(self, documents: Array) -> Array:
        """A row for each term and a column for each of the documents. A column's sum is its BM25 score."""
        counts = self._counts.take(documents, axis=1).astype(np.float32)
        return self._index.saturated_tf(counts, documents) * self.idf[:, None]

    def best(self, count: int, allowed: Array | None) -> Array:
        """The documents that score highest on the rarer terms, among those that the `allowed` mask lets through."""
        terms = self._rarest_terms(count)
        if not terms:
            return np.zeros(0, np.int32)
        postings = self._index.postings
        documents = np.concatenate([postings.documents.values[self._spans[term]] for term in terms], dtype=np.intp)
        counts = np.concatenate([postings.counts[self._spans[term]] for term in terms], dtype=np.float32)
        scores = self._index.saturated_tf(counts, documents) * self.idf[terms].repeat(self.frequencies[terms])
        if len(terms) > 1:
            documents, scores = _sum_by_document(documents, scores)
        if allowed is not None:
            kept = allowed[documents]
            documents, scores = documents[kept], scores[kept]
        return documents[largest(scores, count)]

    def _rarest_terms(self, wanted: int) -> list[int]:
        """As many as the postings budget pays for, but enough to find the `wanted` number of documents."""
        frequencies = self.frequencies.tolist()
        known = [term for term, frequency in enumerate(frequencies) if frequency]
        known.sort(key=frequencies.__getitem__)
        running_totals = list(accumulate(frequencies[term] for term in known))
        affordable = bisect_left(running_totals, max(CANDIDATE_POSTINGS, int(self._index.size * CANDIDATE_SHARE)))
        needed = bisect_left(running_totals, wanted) + 1
        return known[: max(affordable, needed)]


def _sum_by_document(documents: Array, scores: Array) -> tuple[Array, Array]:
    order = documents.argsort(kind="stable")  # a merge sort, which is quick on lists that are each sorted
    documents = documents[order]
    starts = np.flatnonzero(starts_of_runs(documents))
    return documents[starts], np.add.reduceat(scores[order], starts)


def _lengths(spans: Sequence[slice]) -> Array:
    return np.array([span.stop - span.start for span in spans], np.int64)
