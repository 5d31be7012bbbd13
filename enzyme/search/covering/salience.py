"""How likely each term is to belong in a summary of some sentences."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.models.embedder.base import unit
from enzyme.search.covering.sentences import Sentence
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.english import FILLER
from enzyme.text.terms import term_ids

IDF_EXPONENT, COUNT_EXPONENT = 0.5, 0.75
# Burstiness: a term that is used often in one stretch is a topic, and one that is spread evenly is a habit of speech.
STRETCHES, SPREAD_EXPONENT = 12, -0.4
FILLER_WEIGHT, SHORT_WORD_WEIGHT = 0.3, 0.1
SHORTEST_TOPIC_LETTERS, LONGEST_COUNTED_LETTERS = 4, 10
# The rest add to a term's log weight.
PER_LETTER = 0.2
FIRST_USED_EARLY = 0.8  # news comes at the start of a note
PER_DEVIATION_OF_CENTRALITY = 0.15
# In a dated note, what matters is what happened to its writer.
EVENT_SIGNS = (
    (re.compile(r"\b(?:I|we|my|our)\b", re.IGNORECASE), 0.7),
    (re.compile(r"\w\wed\b|\b(?:went|got|had|took|made|met)\b"), 0.4),
    (re.compile(r"\b(?:yesterday|today|last \w+|recently|lately|ago|just|finally)\b", re.IGNORECASE), 0.5),
    (re.compile(r"\byou", re.IGNORECASE), -0.4),
)
_WORD = re.compile(r"[^\W\d_]+")


def term_weights(tables: Tables, keywords: KeywordIndex, sentences: Sequence[Sentence]) -> dict[int, float]:
    """The arrays here have an entry for each use of a term in a sentence, or for each term."""
    used = np.fromiter(chain.from_iterable(sentence.terms for sentence in sentences), np.uint64)
    if not len(used):
        return {}
    vocabulary, term_of = np.unique(used, return_inverse=True)
    sentence_of = np.repeat(np.arange(len(sentences)), [len(sentence.terms) for sentence in sentences])
    counts, terms = np.bincount(term_of), vocabulary.tolist()

    stretch_of = sentence_of * STRETCHES // len(sentences)
    spreads = np.bincount(np.unique(term_of * STRETCHES + stretch_of) // STRETCHES)
    weights = keywords.idf(keywords.frequencies(terms)).clip(0) ** IDF_EXPONENT * counts**COUNT_EXPONENT
    weights *= spreads**SPREAD_EXPONENT * _by_spelling(sentences, terms)

    first_uses = np.ones(len(terms))
    np.minimum.at(first_uses, term_of, _places_in_notes(sentences)[sentence_of])
    merits = _eventfulness(tables, sentences) + PER_DEVIATION_OF_CENTRALITY * _centrality(tables, sentences)
    weights *= np.exp(np.bincount(term_of, merits[sentence_of]) / counts - FIRST_USED_EARLY * first_uses)
    return dict(zip(terms, weights.tolist(), strict=True))


def _by_spelling(sentences: Sequence[Sentence], terms: list[int]) -> Array:
    """Long words name topics more often than short ones do. Scripts without spaces say nothing by length."""
    words = sorted(set(_WORD.findall(" ".join(sentence.text for sentence in sentences))))
    letters_of = {
        term: len(word) if word.isascii() else LONGEST_COUNTED_LETTERS // 2 for word in words for term in term_ids(word)
    }
    letters = np.array([letters_of.get(term, 0) for term in terms])
    weights = np.exp(PER_LETTER * np.minimum(letters, LONGEST_COUNTED_LETTERS))
    weights[letters < SHORTEST_TOPIC_LETTERS] *= SHORT_WORD_WEIGHT
    weights[np.isin(np.array(terms, np.uint64), np.array(term_ids(FILLER), np.uint64))] *= FILLER_WEIGHT
    return np.asarray(weights)


def _places_in_notes(sentences: Sequence[Sentence]) -> Array:
    """From 0 at the start of each note to 1 at its end."""
    _, starts, note_of, sizes = np.unique([it.note for it in sentences], True, True, True)
    return np.asarray((np.arange(len(sentences)) - starts[note_of]) / sizes[note_of])


def _eventfulness(tables: Tables, sentences: Sequence[Sentence]) -> Array:
    is_dated = tables.note_stated_days[[sentence.note for sentence in sentences], CREATED] > 0
    merits = np.zeros(len(sentences))
    for at in np.flatnonzero(is_dated).tolist():
        merits[at] = sum(weight for sign, weight in EVENT_SIGNS if sign.search(sentences[at].text))
    return merits


def _centrality(tables: Tables, sentences: Sequence[Sentence]) -> Array:
    """How like the whole each sentence's passage is, in standard deviations."""
    passages, passage_of = np.unique([sentence.passage for sentence in sentences], return_inverse=True)
    vectors = unit(tables.vectors.at(tables.passage_vector[passages]) - tables.mean_vector)
    cosines = (vectors @ vectors.mean(axis=0))[passage_of]
    return np.asarray((cosines - cosines.mean()) / max(float(cosines.std()), 1e-6))
