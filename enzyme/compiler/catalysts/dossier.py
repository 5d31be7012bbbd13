"""An entity's sampled passages go in; out come pairs of statements on one matter, each from two different notes.

Given ten entries, or even several pairs, a small model writes a quiz on each. Given one pair, it sees what changed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.artifact.vectors import dequantise
from enzyme.compiler.embedding import Embedding
from enzyme.compiler.gists.sections import is_boilerplate, label_of
from enzyme.models.embedder.base import unit
from enzyme.search.covering.sentences import sentences_of
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.relative_dates import without_additions
from enzyme.text.terms import term_ids

PAIRS = 4
OWN_WORDS_BELOW_BYTES = 1200  # a note this short says more in its own passages than in its gist
EXCERPT_BYTES, SUBSTANTIAL_BYTES = 280, 50
SENTENCES_OF_PASSAGE, LEAST_TERMS = 6, 4
TEMPLATE_CHARACTERS = 20
SAME_NEWS_FROM_COSINE = 0.85
SHARED_WORDS_WEIGHT = 0.5
SAME_MATTER_FROM_LIKENESS = 0.42  # of meaning, apart from what the whole vault shares, plus that of words
REDUNDANCY_WEIGHT = 0.5

_SIGNPOST = re.compile(r"^#| > ")  # a line of tags, or a link to a heading


class Entry(NamedTuple):
    note: int
    label: str
    text: str
    passages: range  # that it rests on


class Dossiers:
    """Entities overlap, so a pair goes to the first that wants it, and the next looks further."""

    def __init__(self, tables: Tables, keywords: KeywordIndex, embedding: Embedding) -> None:
        self._tables, self._keywords, self._embedding = tables, keywords, embedding
        self._taken: list[tuple[Entry, Entry]] = []

    def pairs(self, name: str, about: Array, sample: list[int]) -> list[list[Entry]]:
        """`about` is the entity's passages. The best pair is first, and each is in date order."""
        entries = list(dict.fromkeys(_candidates(self._tables, about, sample)))
        if len({entry.note for entry in entries}) < 2:
            return []
        vectors = dequantise(self._embedding.codes([without_additions(entry.text) for entry in entries]))
        topics = unit(vectors - self._tables.mean_vector)
        likeness = topics @ topics.T + SHARED_WORDS_WEIGHT * self._tf_idf_cosines(entries, name)
        openings = np.array([entry.text[:TEMPLATE_CHARACTERS] for entry in entries])
        likeness[openings[:, None] == openings] -= 1  # lines of one template are alike whatever they go on to say
        chosen = [(entries[a], entries[b]) for a, b in _varied(self._merits(entries, vectors, likeness), likeness)]
        self._taken += chosen
        return [in_date_order(self._tables, list(pair)) for pair in chosen]

    def _tf_idf_cosines(self, entries: list[Entry], name: str) -> Array:
        """Vectors alone pair sentences of one shape, such as any two outings. A shared rare word marks one matter."""
        terms = [set(term_ids(without_additions(entry.text))) for entry in entries]
        vocabulary = sorted(set[int]().union(*terms).difference(term_ids(name)))
        idf = self._keywords.idf(self._keywords.frequencies(vocabulary))
        weighted = unit(np.array([[term in own for term in vocabulary] for own in terms]) * idf)
        return np.asarray(weighted @ weighted.T)

    def _merits(self, entries: list[Entry], vectors: Array, likeness: Array) -> Array:
        """Of each pair; minus infinity for one that must not be asked about."""
        notes = np.array([entry.note for entry in entries])
        substance = np.array([min(1, len(entry.text.encode()) / SUBSTANTIAL_BYTES) for entry in entries])
        substance[is_boilerplate(self._tables, np.array([entry.passages.start for entry in entries]))] = 0
        merits = (1 + likeness) * np.outer(substance, substance)
        merits[(notes[:, None] == notes) | (vectors @ vectors.T >= SAME_NEWS_FROM_COSINE)] = -np.inf
        place = {entry: at for at, entry in enumerate(entries)}
        for one, other in self._taken:
            if one in place and other in place:
                merits[place[one], place[other]] = merits[place[other], place[one]] = -np.inf
        return np.asarray(merits)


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


def _candidates(tables: Tables, about: Array, sample: list[int]) -> Iterator[Entry]:
    """A passage that has no statement speaks for itself, by the sentence: shown more, a model asks about the rest."""
    passages = set(about.tolist())
    for passage in sample:
        note = tables.passage_note.item(passage)
        is_short = _size(tables, note) < OWN_WORDS_BELOW_BYTES
        statements = [] if is_short else [entry for entry, _ in statements_about(tables, passages, passage)]
        yield from statements or _own_sentences(tables, note, passage)


def _own_sentences(tables: Tables, note: int, passage: int) -> Iterator[Entry]:
    label = label_of(tables, note)
    for sentence in sentences_of(tables, np.array([passage]))[:SENTENCES_OF_PASSAGE]:
        if len(sentence.terms) >= LEAST_TERMS and not _SIGNPOST.search(sentence.text):
            yield Entry(note, label, _shortened(sentence.lead + sentence.text), range(passage, passage + 1))


def _varied(merits: Array, likeness: Array) -> Iterator[tuple[int, int]]:
    """By maximal marginal relevance: the best two, less their likeness to the pairs already chosen."""
    redundancy = np.zeros(len(merits))
    for _ in range(PAIRS):
        scores = merits - REDUNDANCY_WEIGHT * (redundancy[:, None] + redundancy)
        if scores.max() == -np.inf:
            return
        pair = [int(at) for at in np.unravel_index(scores.argmax(), scores.shape)]
        yield pair[0], pair[1]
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
