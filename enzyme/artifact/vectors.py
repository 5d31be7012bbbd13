"""Unit vectors stored a byte a dimension, in faiss indexes that are searched where they lie in the file.

Nothing is trained on the data, so a vector's bytes depend only on its own text.
"""

import struct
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
_SHAPE = struct.Struct("<4siq")  # how each begins: its tag, its width and its number of rows
_BYTES = faiss.ScalarQuantizer.QT_8bit_direct_signed
_ROWS_AT_ONCE = 192  # as floats, these stay in the processor's cache
_LEAST_SOUGHT = 32  # a shorter shortlist saves little, and misses more
_LEAST_ALLOWED_SHARE = 0.5  # under a narrower filter, too few of a shortlist would pass
_SIGN_BITS = 4  # in each code of the product quantiser: one for each dimension that it covers
_CENTROIDS = 1 << _SIGN_BITS
_BLOCK = 32  # the rows that fast scan packs together
_MEAN_SAMPLE = 4096  # rows
_BYTE_BITS, _FLOAT_BYTES = 8, 4
_UNUSED_FIELD = 1 << 20  # faiss writes this twice in every header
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
        rows, width = _checked_shape(exact)
        self._index = _deserialise(exact)
        self.codes = exact[len(exact) - rows * width :].reshape(rows, width)
        self._shortlister = None
        if len(signs):
            _check_signs(signs, rows, width)
            self._shortlister = faiss.IndexRefine(_deserialise(signs), self._index)

    @classmethod
    def of_codes(cls, codes: Array) -> "Vectors":
        index = faiss.IndexScalarQuantizer(codes.shape[1], _BYTES, faiss.METRIC_INNER_PRODUCT)
        index.add_sa_codes(np.ascontiguousarray(codes))
        wants_shortlist = len(codes) >= SHORTLIST_FROM and codes.shape[1] % _BYTE_BITS == 0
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
        scaled = np.rint(query * (SCALE / (highest(np.abs(query)) or 1)))
        sought = max(count, _LEAST_SOUGHT)
        if allowed is None:
            if self._shortlister:
                return _search(self._shortlister, scaled, sought, _WIDEN)[:count]
            return _search(self._index, scaled, count)
        if self._shortlister and allowed.mean() > _LEAST_ALLOWED_SHARE:
            rows = _search(self._shortlister, scaled, int(sought / _LEAST_ALLOWED_SHARE), _WIDEN)
            rows = rows[allowed[rows]]
            if len(rows) >= count:
                return np.asarray(rows[:count])
        bitmap = np.packbits(allowed, bitorder="little")
        return _search(self._index, scaled, count, faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap)))


def _sign_index(codes: Array) -> Any:
    """Product quantisation with a fixed codebook: each bit says whether a dimension is above its mean."""
    width = codes.shape[1]
    parts = width // _SIGN_BITS
    index = faiss.IndexPQ(width, parts, _SIGN_BITS, faiss.METRIC_INNER_PRODUCT)
    # The centroids are the corners of a hypercube, in the order of the codes that stand for them.
    corners = [1 if code >> bit & 1 else -1 for code in range(_CENTROIDS) for bit in range(_SIGN_BITS)]
    faiss.copy_array_to_vector(np.array(corners * parts, np.float32), index.pq.centroids)
    index.is_trained = True
    sample = codes[:: max(1, len(codes) // _MEAN_SAMPLE)]
    is_above_mean = codes > sample.mean(axis=0).astype(np.uint8)
    index.add_sa_codes(np.packbits(is_above_mean, axis=1, bitorder="little"))
    return faiss.IndexPQFastScan(index, _BLOCK)


def _checked_shape(exact: Array) -> tuple[int, int]:
    """Its rows and width. faiss allocates whatever sizes it reads, so each must be just what it would have written."""
    if len(exact) < _SHAPE.size or not _starts_with(exact, _EXACT):
        raise ValueError("it holds an unexpected type of faiss index")
    _, width, rows = _SHAPE.unpack(exact[: _SHAPE.size].tobytes())
    if width < 1 or not 0 <= rows * width <= len(exact):
        raise ValueError("its vectors have the wrong shape")
    # The code type, two unused range settings, the width, the code size, no trained values, and the codes' size.
    start = _header(_EXACT, rows, width) + struct.pack("<iifQQQQ", _BYTES, 0, 0, width, width, 0, rows * width)
    if not _starts_with(exact, start) or len(exact) != len(start) + rows * width:
        raise ValueError("its vectors have the wrong shape")
    return rows, width


def _check_signs(signs: Array, rows: int, width: int) -> None:
    parts, padded_rows = width // _SIGN_BITS, rows + -rows % _BLOCK
    centroid_floats, code_bytes = _CENTROIDS * width, padded_rows * width // _BYTE_BITS
    before_centroids = _header(_SIGNS, rows, width) + struct.pack("<QQQQ", width, parts, _SIGN_BITS, centroid_floats)
    # The default implementation, the block size, the default query block, the padded shape, and the codes' size.
    after_centroids = struct.pack("<iiiQQQ", 0, _BLOCK, 0, padded_rows, parts, code_bytes)
    rest = signs[len(before_centroids) + _FLOAT_BYTES * centroid_floats :]
    has_fields = _starts_with(signs, before_centroids) and _starts_with(rest, after_centroids)
    if width % _BYTE_BITS or not has_fields or len(rest) != len(after_centroids) + code_bytes:
        raise ValueError("its shortlist index has the wrong shape")


def _starts_with(serialised: Array, start: bytes) -> bool:
    return serialised[: len(start)].tobytes() == start


def _header(tag: bytes, rows: int, width: int) -> bytes:
    """The shape, two unused fields, that it is trained, and its metric."""
    rest = struct.pack("<qq?i", _UNUSED_FIELD, _UNUSED_FIELD, True, faiss.METRIC_INNER_PRODUCT)
    return _SHAPE.pack(tag, width, rows) + rest


def _deserialise(serialised: Array) -> Any:
    try:
        if not hasattr(faiss, "ZeroCopyIOReader"):  # the last faiss for macOS 13 on Apple silicon must copy
            return faiss.deserialize_index(serialised)
        return faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(serialised), len(serialised)))
    except (RuntimeError, MemoryError):
        raise ValueError("faiss cannot read its vectors") from None


def _search(index: Any, query: Array, count: int, parameters: Any = None) -> Array:
    # One query gains nothing from more threads, and waking them can take twenty times as long as the search.
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        rows = index.search(query[None], max(1, min(count, index.ntotal)), params=parameters)[1][0]
    finally:
        faiss.omp_set_num_threads(threads)
    return np.asarray(rows[rows >= 0])
