"""Passages that hold just what was typed: an ID, a quoted phrase, or the query's very words."""

import re

import numpy as np

from enzyme.arrays import Array, distinct
from enzyme.artifact.tables import Tables
from enzyme.search.query import Query
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.terms import name_key, term_ids

# Unquoted words that are in more notes than this are a topic, not a name.
RARE_NOTES = 3
MOST_CHECKED = 2000
_OPENING_PASSAGES = 6
_PROSE = re.compile(r"(?s).{20}[.!?。！？]$")


def exact_passages(tables: Tables, keywords: KeywordIndex, query: Query) -> Array:
    """Sorted."""

    def is_rare(passages: Array, notes: int = RARE_NOTES) -> bool:
        return 0 < len(passages) <= MOST_CHECKED and len(set(tables.passage_note[passages].tolist())) <= notes

    found = [passages for passages in keywords.documents(query.codes) if is_rare(passages)] if query.codes else []
    if (
        not len(query.titled)
        and query.passages.frequencies.all()
        and is_rare(suspects := keywords.holding_all(query.terms), 4 * RARE_NOTES)
    ):
        verbatim = _saying(tables, [name_key(query.text)], suspects)
        found += [verbatim] if is_rare(verbatim) else []
    found += [_opening_prose(tables, note) for note in query.titled[:MOST_CHECKED].tolist()]
    if query.phrases:
        terms = term_ids(" ".join(query.phrases))
        suspects = keywords.holding_all(terms) if terms else _scanned_for(tables, query.phrases[0])
        found.append(_saying(tables, query.phrases, suspects[:MOST_CHECKED]))
    return distinct(np.concatenate(found)) if found else np.zeros(0, np.int32)


def _opening_prose(tables: Tables, note: int) -> Array:
    """For a note asked for by name: its first sentences, which say more than a property that repeats the name."""
    passages = tables.passages_of(note)[:_OPENING_PASSAGES]
    return np.array([it for it in passages if _PROSE.search(tables.passage_text.text(it))][:1], np.int32)


def _saying(tables: Tables, phrases: list[str], suspects: Array) -> Array:
    wanted = [f" {phrase} " if phrase.isascii() else phrase for phrase in phrases]
    texts = (f" {name_key(tables.passage_text.text(passage))} " for passage in suspects)
    return suspects.compress([all(phrase in text for phrase in wanted) for text in texts])


def _scanned_for(tables: Tables, phrase: str) -> Array:
    """For "to be or not to be", which has no keyword to look up."""
    pattern = re.compile(rb"\W+".join(map(re.escape, phrase.encode().split())), re.IGNORECASE)
    matches = zip(range(MOST_CHECKED), pattern.finditer(tables.passage_text.values.data), strict=False)
    places = np.array([match.start() for _, match in matches], int)
    return distinct(tables.passage_text.offsets.searchsorted(places, side="right") - 1).astype(np.int32)
