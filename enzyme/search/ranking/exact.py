"""A query goes in; out come the passages that hold just what was typed: an ID, a quoted phrase, or its very words."""

import re
from itertools import islice

import numpy as np

from enzyme.arrays import Array, distinct
from enzyme.artifact.tables import Tables
from enzyme.search.query import Query
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.english import DETERMINERS
from enzyme.text.terms import name_key, term_ids

# Unquoted words that are in more notes than this are a topic, not a name.
RARE_NOTES = 3
MOST_PASSAGES_CHECKED = 2000
_MOST_NOTES_WITH_ALL_TERMS = 4 * RARE_NOTES  # with more, the words are not checked for their order
_OPENING_PASSAGES = 6
_ENDS_LIKE_PROSE = re.compile(r"(?s).{20}[.!?。！？]$")
_NONE = np.zeros(0, np.int32)


def exact_passages(tables: Tables, keywords: KeywordIndex, query: Query) -> Array:
    """Sorted."""
    found = [_opening_prose(tables, note) for note in query.titled[:MOST_PASSAGES_CHECKED].tolist()]
    if query.codes:
        found += [passages for passages in keywords.documents(query.codes) if _is_rare(tables, passages)]
    if not len(query.titled) and query.passages.frequencies.all():
        found.append(_saying_the_whole_query(tables, keywords, query))
    if query.phrases:
        found.append(_saying_the_phrases(tables, keywords, query.phrases))
    found += [_using_as_a_noun(tables, noun) for noun in query.stopword_nouns]
    found = [passages for passages in found if len(passages)]
    return distinct(np.concatenate(found)) if found else _NONE


def scanned_for(tables: Tables, pattern: re.Pattern[bytes]) -> Array:
    """The passages that match, sorted, for what has no keyword to look up. It reads the text of the whole vault."""
    matches = islice(pattern.finditer(tables.passage_text.values.data), MOST_PASSAGES_CHECKED)
    places = np.array([match.start() for match in matches], int)
    return distinct(tables.passage_text.offsets.searchsorted(places, side="right") - 1).astype(np.int32)


def _is_rare(tables: Tables, passages: Array, most_notes: int = RARE_NOTES) -> bool:
    return 0 < len(passages) <= MOST_PASSAGES_CHECKED and len(set(tables.passage_note[passages].tolist())) <= most_notes


def _opening_prose(tables: Tables, note: int) -> Array:
    """For a note asked for by name: its first sentences, which say more than a property that repeats the name."""
    opening = tables.passages_of(note)[:_OPENING_PASSAGES]
    prose = [passage for passage in opening if _ENDS_LIKE_PROSE.search(tables.passage_text.text(passage))]
    return np.array(prose[:1], np.int32)


def _saying_the_whole_query(tables: Tables, keywords: KeywordIndex, query: Query) -> Array:
    suspects = keywords.holding_all(query.terms)
    if not _is_rare(tables, suspects, _MOST_NOTES_WITH_ALL_TERMS):
        return _NONE
    verbatim = _saying(tables, [name_key(query.text)], suspects)
    return verbatim if _is_rare(tables, verbatim) else _NONE


def _saying_the_phrases(tables: Tables, keywords: KeywordIndex, phrases: list[str]) -> Array:
    if terms := term_ids(" ".join(phrases)):
        suspects = keywords.holding_all(terms)
    else:  # "to be or not to be" is all stopwords
        pattern = rb"\W+".join(map(re.escape, phrases[0].encode().split()))
        suspects = scanned_for(tables, re.compile(pattern, re.IGNORECASE))
    return _saying(tables, phrases, suspects[:MOST_PASSAGES_CHECKED])


def _using_as_a_noun(tables: Tables, noun: str) -> Array:
    """Such as "my will" and "Dad's will", but not "I will"."""
    before = "|".join(rf"\b{word}" for word in DETERMINERS) + "|'s|’s"
    # Passages lie end to end, so the first word of one may follow the last of another: a capital also starts a word.
    capitalised = "|".join(word.title() for word in DETERMINERS)
    return scanned_for(tables, re.compile(rf"(?:{before}|{capitalised}) (?i:{noun})(?![a-z])".encode()))


def _saying(tables: Tables, phrases: list[str], suspects: Array) -> Array:
    # Spaces keep a phrase from matching inside a word, but some scripts have none.
    wanted = [f" {phrase} " if phrase.isascii() else phrase for phrase in phrases]
    texts = (f" {name_key(tables.passage_text.text(passage))} " for passage in suspects)
    return suspects.compress([all(phrase in text for phrase in wanted) for text in texts])
