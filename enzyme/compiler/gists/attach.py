"""Gists go in. Those whose sections are still in the index come out as columns, with their search keys."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import msgpack
import numpy as np

from enzyme.arrays import Ragged, rows_by_value
from enzyme.artifact.records import Gist
from enzyme.artifact.tables import Tables
from enzyme.artifact.vectors import Vectors
from enzyme.compiler.embedding import Codebook
from enzyme.compiler.gists.sections import checksum, label_of
from enzyme.compiler.segment import text_key
from enzyme.text.postings import PostingsBuilder
from enzyme.text.relative_dates import without_additions
from enzyme.text.terms import term_ids


def attach_gists(tables: Tables, gists: Sequence[Gist], codebook: Codebook) -> None:
    """Later gists are newer, and oust any that they overlap. A copy of a section gets its gist at no cost."""
    placed = sorted(_placed(tables, gists), key=lambda it: it[0])
    tables.gists = [gist for _, gist in placed]
    tables.lacks = tables.lacks - {"gists"} if placed else tables.lacks | {"gists"}
    if not placed:
        return
    tables.gist_record = Ragged.of_bytes(map(msgpack.packb, tables.gists))
    tables.gist_start = np.array([start for start, _ in placed], np.int32)

    owners, passages, is_theme, texts, keywords = [], [], [], [], PostingsBuilder()
    for row, (start, gist) in enumerate(placed):
        for text, first, last in gist.search_keys:
            owners.append(row)
            passages.append((start + first, start + last))
            is_theme.append(text in gist.themes)
            texts.append(without_additions(text))  # spelled-out dates would make all dated statements look alike
            keywords.add(term_ids(text))
    tables.key_gist = np.array(owners, np.int32)
    tables.key_passages = np.array(passages, np.int32).reshape(-1, 2)
    tables.key_is_theme = np.array(is_theme, bool)
    tables.key_vectors = Vectors.of_codes(codebook.codes(texts, len(tables.mean_vector)))
    tables.key_keywords = keywords.build()


def _placed(tables: Tables, gists: Sequence[Gist]) -> Iterator[tuple[int, Gist]]:
    """Each with its first passage."""
    starts = rows_by_value(tables.passage_key, np.array([gist.opening for gist in gists], np.uint64))

    @cache  # thousands of notes may open with one line of a template
    def starts_by_checksum(opening: int, size: int) -> dict[int, list[int]]:
        found = defaultdict(list)
        for start in starts.get(opening, []):
            if start + size <= tables.note_start.item(tables.passage_note.item(start) + 1):
                found[checksum(tables, range(start, start + size))].append(start)
        return found

    is_taken = np.zeros(len(tables.passage_key), bool)
    seen: set[tuple[int, int]] = set()
    for gist in reversed(gists):
        if (gist.checksum, gist.label) in seen:
            continue
        seen.add((gist.checksum, gist.label))
        for start in starts_by_checksum(gist.opening, gist.size).get(gist.checksum, []):
            section = slice(start, start + gist.size)
            if not is_taken[section].any() and _has_label_of(gist, tables, tables.passage_note.item(start)):
                is_taken[section] = True
                yield start, gist


def _has_label_of(gist: Gist, tables: Tables, note: int) -> bool:
    return not gist.label or gist.label == text_key(label_of(tables, note))
