"""An entity's sampled passages go in; out come pairs of statements on one matter, each from two different notes.

Given ten entries, or even several pairs, a small model writes a quiz on each. Given one pair, it sees what changed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.compiler.gists.sections import is_boilerplate, label_of
from enzyme.models.embedder.base import unit

PAIRS = 3
OWN_WORDS_BELOW_BYTES = 1200  # a note this short says more in its own passages than in its gist
EXCERPT_BYTES, SUBSTANTIAL_BYTES = 280, 80
TEMPLATE_CHARACTERS = 20
SAME_NEWS_FROM_COSINE = 0.85
SAME_MATTER_FROM_LIKENESS = 0.28  # a cosine, apart from what the whole vault shares
REDUNDANCY_WEIGHT = 0.5


class Entry(NamedTuple):
    note: int
    label: str
    text: str
    passages: range  # that it rests on


def dossier(tables: Tables, about: Array, sample: list[int]) -> list[list[Entry]]:
    """`about` is the entity's passages. The best pair is first, each in date order. A lone note pairs with itself."""
    found = dict(_candidates(tables, about, sample))
    entries, vectors = list(found), np.array(list(found.values()))
    pairs = list(_pairs(tables, entries, vectors)) or [tuple(range(len(entries)))[:2]]
    return [in_date_order(tables, [entries[at] for at in pair]) for pair in pairs]


def in_date_order(tables: Tables, entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (tables.note_days.item(entry.note, CREATED), entry.passages.start))


def statements_about(tables: Tables, about: set[int], passage: int) -> Iterator[tuple[Entry, Array]]:
    """Those of the passage's section that rest on a passage in `about`, each with its vector."""
    note = tables.passage_note.item(passage)
    label = label_of(tables, note)
    for row in tables.gists_of(note):
        start, gist = tables.gist_start.item(row), tables.gists[row]
        if not start <= passage < start + gist.size:
            continue
        for key, (text, first, last) in enumerate(gist.statements, int(tables.key_gist.searchsorted(row))):
            passages = range(start + first, start + last + 1)
            if about.intersection(passages):
                yield Entry(note, label, text, passages), tables.key_vectors.at(key)


def _candidates(tables: Tables, about: Array, sample: list[int]) -> Iterator[tuple[Entry, Array]]:
    """Each with its vector. A passage that has no gist speaks for itself."""
    passages = set(about.tolist())
    for passage in sample:
        note = tables.passage_note.item(passage)
        is_short = _size(tables, note) < OWN_WORDS_BELOW_BYTES
        statements = [] if is_short else list(statements_about(tables, passages, passage))
        yield from statements
        if not statements:
            text = _shortened(tables.passage_text.text(passage))
            entry = Entry(note, label_of(tables, note), text, range(passage, passage + 1))
            yield entry, tables.vectors.at(tables.passage_vector.item(passage))


def _pairs(tables: Tables, entries: list[Entry], vectors: Array) -> Iterator[tuple[int, ...]]:
    """By maximal marginal relevance: the two most alike, less their likeness to the pairs already chosen."""
    notes = np.array([entry.note for entry in entries])
    topics = unit(vectors - tables.mean_vector)
    likeness = topics @ topics.T
    substance = np.array([min(1, len(entry.text.encode()) / SUBSTANTIAL_BYTES) for entry in entries])
    substance[is_boilerplate(tables, np.array([entry.passages.start for entry in entries]))] = 0
    merits = (1 + likeness) * np.outer(substance, substance)
    merits[(notes[:, None] == notes) | (vectors @ vectors.T >= SAME_NEWS_FROM_COSINE)] = -np.inf
    openings = np.array([entry.text[:TEMPLATE_CHARACTERS] for entry in entries])
    merits[openings[:, None] == openings] -= 1  # lines of one template are alike whatever they go on to say
    redundancy = np.zeros(len(entries))
    for _ in range(PAIRS):
        scores = merits - REDUNDANCY_WEIGHT * (redundancy[:, None] + redundancy)
        pair = [int(at) for at in np.unravel_index(scores.argmax(), scores.shape)]
        if scores.max() == -np.inf:
            return
        yield tuple(pair)
        merits[pair, :] = merits[:, pair] = -np.inf
        merits[likeness < SAME_MATTER_FROM_LIKENESS] = -np.inf  # only the first pair may be a loose one
        redundancy = np.maximum(redundancy, likeness[pair].max(axis=0))


def _size(tables: Tables, note: int) -> int:
    first, stop = tables.passage_text.offsets[tables.note_start[note : note + 2]]
    return int(stop - first)


def _shortened(text: str) -> str:
    whole = " ".join(text.split())
    cut = whole.encode()[:EXCERPT_BYTES].decode(errors="ignore")
    return whole if cut == whole else (cut.rpartition(" ")[0] or cut) + " …"
