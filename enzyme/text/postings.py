"""Documents' terms go in, and an inverted index comes out. Building and merging sort one packed number a posting."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array, Ragged, distinct, starts_of_runs

# From the high bits down: the term's row, the document, the count.
_TERM_SHIFT, _DOCUMENT_SHIFT = 37, 8
_DOCUMENT_MASK = (1 << (_TERM_SHIFT - _DOCUMENT_SHIFT)) - 1
_MAX_COUNT = 255


class Postings(NamedTuple):
    """An inverted index. `terms` is sorted, and so is each term's list of documents."""

    terms: Array
    documents: Ragged
    counts: Array  # beside documents.values: how often the term occurs there
    lengths: Array  # of each document, in terms


class PostingsBuilder:
    def __init__(self) -> None:
        self._terms = array("Q")
        self._sizes: list[int] = []
        self._lengths: list[int] = []

    def add(self, terms: list[int], labels: Sequence[int] = ()) -> None:
        """The next document. `labels` can be looked up like terms, but add nothing to its length."""
        self._terms.extend(terms)
        self._terms.extend(labels)
        self._sizes.append(len(terms) + len(labels))
        self._lengths.append(len(terms))

    def build(self) -> Postings:
        vocabulary, rows = np.unique(np.frombuffer(self._terms, np.uint64), return_inverse=True)
        documents = np.repeat(np.arange(len(self._sizes)), np.array(self._sizes, int))
        packed = np.sort((rows << _TERM_SHIFT) | (documents << _DOCUMENT_SHIFT))
        starts = np.flatnonzero(starts_of_runs(packed))
        counts = np.minimum(np.diff(starts, append=len(packed)), _MAX_COUNT)
        return _unpacked(packed[starts] | counts, vocabulary, np.array(self._lengths, np.uint32))


def merge_postings(parts: Sequence[tuple[Postings, Array]], size: int) -> Postings:
    """Each part comes with its documents' new numbers, or -1 for those that are dropped."""
    vocabulary = distinct(np.concatenate([postings.terms for postings, _ in parts]))
    lengths = np.zeros(size, np.uint32)
    packed = np.empty(sum(len(postings.counts) for postings, _ in parts), np.int64)
    start = 0
    for postings, numbers in parts:
        is_kept = numbers >= 0
        lengths[numbers[is_kept]] = postings.lengths[is_kept]
        piece = packed[start : start + len(postings.counts)]  # filled in place, to spare memory
        start += len(piece)
        # A dropped document makes the whole number negative, so it sorts first and is cut off.
        np.take(numbers.astype(np.int64) << _DOCUMENT_SHIFT, postings.documents.values, out=piece, mode="clip")
        piece |= np.repeat(vocabulary.searchsorted(postings.terms) << _TERM_SHIFT, postings.documents.sizes)
        piece |= postings.counts
    packed.sort()
    return _unpacked(packed[packed.searchsorted(0) :], vocabulary, lengths)


def _unpacked(packed: Array, vocabulary: Array, lengths: Array) -> Postings:
    """It overwrites `packed`."""
    term_starts = packed.searchsorted(np.arange(len(vocabulary) + 1) << _TERM_SHIFT)
    sizes = np.diff(term_starts)
    counts = packed.astype(np.uint8)  # the low byte
    packed >>= _DOCUMENT_SHIFT
    packed &= _DOCUMENT_MASK
    is_used = sizes > 0
    return Postings(vocabulary[is_used], Ragged.of_sizes(sizes[is_used], packed.astype(np.int32)), counts, lengths)
