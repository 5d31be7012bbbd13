"""Unit vectors stored a byte a dimension, in faiss indexes that are searched where they lie in the file.

Nothing is trained on the data, so a vector's bytes depend only on its own text.
"""

import threading
from typing import Any

import faiss
import numpy as np

from enzyme.arrays import Array, highest

SCALE = 127
ZERO = 128
# From this many vectors on, a scan of one bit a dimension picks a shortlist, which is then scored exactly.
SHORTLIST_FROM = 5_000
SHORTLIST_FACTOR = 4

_EXACT, _SIGNS = b"IxSQ", b"IPfs"  # faiss's tags for the only two index types that are ever read
_BYTES = faiss.ScalarQuantizer.QT_8bit_direct_signed
_ROWS_AT_ONCE = 192  # as floats, these stay in the processor's cache
_BLOCK = 32
_LEAST_SOUGHT = 32  # a shorter shortlist saves little, and misses more
_READING = threading.Lock()  # faiss has one limit on sizes for the whole process
_WIDEN = faiss.IndexRefineSearchParameters(k_factor=SHORTLIST_FACTOR)


def quantise(vectors: Array) -> Array:
    return np.asarray(np.rint(vectors * SCALE) + ZERO, np.uint8)


def dequantise(codes: Array) -> Array:
    vectors = codes.astype(np.float32)
    vectors -= ZERO
    vectors *= 1 / SCALE
    return vectors


class Vectors:
    def __init__(self, exact: Array, signs: Array) -> None:
        """From the two serialised indexes. Raises ValueError on any other type or shape of index."""
        self.exact, self.signs = exact, signs
        self._index = index = _deserialise(exact, _EXACT)
        size = index.ntotal * index.d
        shape = (index.sq.qtype, index.sq.d, index.code_size, index.sq.code_size, index.codes.size())
        if shape != (_BYTES, index.d, index.d, index.d, size) or not index.is_trained or index.d < 1:
            raise ValueError("its vectors have the wrong shape")
        self.codes = exact[len(exact) - size :].reshape(index.ntotal, index.d)
        self._shortlister = faiss.IndexRefine(self._read_signs(), index) if len(signs) else None

    @classmethod
    def of_codes(cls, codes: Array) -> "Vectors":
        index = faiss.IndexScalarQuantizer(codes.shape[1], _BYTES, faiss.METRIC_INNER_PRODUCT)
        index.add_sa_codes(np.ascontiguousarray(codes))
        wants_shortlist = len(codes) >= SHORTLIST_FROM and codes.shape[1] % 8 == 0
        signs = faiss.serialize_index(_sign_index(codes)) if wants_shortlist else np.zeros(0, np.uint8)
        return cls(faiss.serialize_index(index), signs)

    def __len__(self) -> int:
        return len(self.codes)

    def at(self, rows: Array | int) -> Array:
        return dequantise(self.codes.take(rows, axis=0))

    def similarities(self, query: Array, rows: Array) -> Array:
        products = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            np.dot(self.codes.take(rows[span], axis=0).astype(np.float32), query, out=products[span])
        return np.asarray((products - ZERO * np.add.reduce(query)) / SCALE)

    def nearest(self, query: Array, count: int, allowed: Array | None = None) -> Array:
        """The rows nearest to `query`, best first, among those that the `allowed` mask lets through."""
        # faiss truncates the query to whole numbers, so it is scaled to their full range first.
        whole = np.rint(query * (SCALE / max(highest(np.abs(query)), 1e-9)))
        if self._shortlister and allowed is None:
            return _search(self._shortlister, whole, max(count, _LEAST_SOUGHT), _WIDEN)[:count]
        if self._shortlister and allowed is not None and allowed.mean() > 0.5:
            rows = _search(self._shortlister, whole, max(count, _LEAST_SOUGHT) * 2, _WIDEN)
            if len(rows := rows[allowed[rows]]) >= count:
                return np.asarray(rows[:count])
        if allowed is None:
            return _search(self._index, whole, count)
        bitmap = np.packbits(allowed, bitorder="little")
        return _search(self._index, whole, count, faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap)))

    def _read_signs(self) -> Any:
        index = _deserialise(self.signs, _SIGNS)
        (rows, width), parts = self.codes.shape, self.codes.shape[1] // 4
        padded = rows + -rows % _BLOCK
        expected = {"d": width, "ntotal": rows, "ntotal2": padded, "M": parts, "M2": parts, "nbits": 4, "bbs": _BLOCK}
        is_plain = all(getattr(index, name) == value for name, value in (expected | {"implem": 0, "qbs": 0}).items())
        sizes = (index.pq.d, index.pq.M, index.pq.centroids.size(), index.codes.size())
        if not is_plain or not index.is_trained or sizes != (width, parts, 16 * width, padded * width // 8):
            raise ValueError("its shortlist index has the wrong shape")
        return index


def _sign_index(codes: Array) -> Any:
    """Product quantisation with a fixed codebook: four bits are the signs of four dimensions."""
    parts = codes.shape[1] // 4
    index = faiss.IndexPQ(codes.shape[1], parts, 4, faiss.METRIC_INNER_PRODUCT)
    corners = (np.arange(16)[:, None] >> np.arange(4) & 1) * 2 - 1
    faiss.copy_array_to_vector(np.tile(corners.ravel(), parts).astype(np.float32), index.pq.centroids)
    index.is_trained = True
    middle = codes[:: max(1, len(codes) // 4096)].mean(axis=0).astype(np.uint8)
    index.add_sa_codes(np.packbits(codes > middle, axis=1, bitorder="little"))
    return faiss.IndexPQFastScan(index, _BLOCK)


def _deserialise(serialised: Array, tag: bytes) -> Any:
    if serialised[:4].tobytes() != tag:
        raise ValueError("it holds an unexpected type of faiss index")
    with _READING:
        limit = faiss.get_deserialization_vector_byte_limit()
        faiss.set_deserialization_vector_byte_limit(len(serialised))  # a false size cannot exhaust memory
        try:
            index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(serialised), len(serialised)))
        except (RuntimeError, MemoryError):
            raise ValueError("faiss cannot read its vectors") from None
        finally:
            faiss.set_deserialization_vector_byte_limit(limit)
    if index.metric_type != faiss.METRIC_INNER_PRODUCT:
        raise ValueError("its vectors have the wrong metric")
    return index


def _search(index: Any, query: Array, count: int, parameters: Any = None) -> Array:
    # One query gains nothing from more threads, and waking them can take twenty times as long as the search.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        rows = index.search(query[None], max(1, min(count, index.ntotal)), params=parameters)[1][0]
    finally:
        faiss.omp_set_num_threads(threads)
    return np.asarray(rows[rows >= 0])
