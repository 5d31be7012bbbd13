"""Words of a query that no note has go in; out come the vault's own words that were probably meant.

The index keeps only hashes of terms. So a longer word is found by scanning the text, and a misspelling by looking up
every word that is one edit away. Neither runs for a query whose words are all known.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from string import ascii_lowercase

from enzyme.artifact.tables import Tables
from enzyme.search.query import Query
from enzyme.search.ranking.exact import scanned_for
from enzyme.search.visibility import Visibility
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.language import FOREIGN_STOPWORDS
from enzyme.text.terms import single_term_id

MOST_WORDS_REPLACED = 3
MOST_LONGER_WORDS = 3
SHORT_QUERY_TERMS = 2  # in a query this short, even a dictionary word may be the start of another
LEAST_PART_CHARACTERS = 4  # to be sought at the start of a word, or anywhere in a number
LEAST_INNER_PART_CHARACTERS = 5  # to be sought anywhere in a word, as in a compound
LEAST_MISSPELT_CHARACTERS, MOST_MISSPELT_CHARACTERS = 3, 24
LEAST_CHARACTERS_FOR_ANY_EDIT = 6  # a shorter word is near too many: it may only lack a letter, or have two swapped
_PASSAGES_READ = 40
_WORD = re.compile(r"[^\W_]+")


class NearWords:
    """It offers only words of notes that may be shown."""

    def __init__(self, tables: Tables, keywords: KeywordIndex, visibility: Visibility) -> None:
        self._tables, self._keywords, self._visibility = tables, keywords, visibility

    def stand_ins(self, query: Query, is_dictionary_word: Callable[[str], bool]) -> dict[str, list[str]]:
        if query.phrases or len(query.titled):  # these ask for just what was typed
            return {}
        found = {}
        suspects = [word for word in query.unknown_words if word.isalnum() and word.lower() not in FOREIGN_STOPWORDS]
        if len(query.terms) > SHORT_QUERY_TERMS:
            suspects = [word for word in suspects if word.isdigit() or not is_dictionary_word(word)]
        for word in sorted(suspects, key=len, reverse=True)[:MOST_WORDS_REPLACED]:
            meant = self._longer_words(word)
            if not meant and word.isalpha() and not is_dictionary_word(word):
                meant = self._respelled(word.lower(), is_dictionary_word)
            if meant:
                found[word] = meant
        return found

    def _longer_words(self, part: str) -> list[str]:
        """The commonest words that hold `part`."""
        if len(part) < LEAST_PART_CHARACTERS:
            return []
        part = part.lower()
        may_be_inside = not part.isalpha() or len(part) >= LEAST_INNER_PART_CHARACTERS
        # Leaving out the first letter, which may be a capital, keeps the scan a fast search for plain bytes.
        literal = part if part.isdigit() else part[1:]
        passages = scanned_for(self._tables, re.compile(re.escape(literal.encode())))
        longer = [it for it in self._words_in(passages.tolist(), part) if may_be_inside or it.lower().startswith(part)]
        spelling = {word.lower(): word for word in reversed(longer)}
        return [spelling[word] for word, _ in Counter(map(str.lower, longer)).most_common(MOST_LONGER_WORDS)]

    def _respelled(self, typed: str, is_dictionary_word: Callable[[str], bool]) -> list[str]:
        """The commonest word within a Damerau-Levenshtein distance of 1."""
        if not LEAST_MISSPELT_CHARACTERS <= len(typed) <= MOST_MISSPELT_CHARACTERS:
            return []
        edits = list(dict.fromkeys(_one_edit_from(typed)))
        holders = self._keywords.documents([single_term_id(edit) for edit in edits])
        found = [(edit, passages.tolist()) for edit, passages in zip(edits, holders, strict=True) if len(passages)]
        for edit, passages in sorted(found, key=lambda it: -len(it[1])):
            # Only its stem was looked up, and "reasonate" has the stem of "reason".
            if written := next((word for word in self._words_in(passages, edit) if word.lower() == edit), None):
                return [written]
            if is_dictionary_word(edit) and any(self._shown(passages)):
                return [edit]
        return []

    def _shown(self, passages: list[int]) -> Iterator[str]:
        """The heading and text of each passage that may be shown."""
        tables = self._tables
        for passage in passages:
            if self._visibility.shows(tables.passage_note.item(passage)):
                yield f"{tables.passage_heading.text(passage)} {tables.passage_text.text(passage)}"

    def _words_in(self, passages: list[int], holding: str) -> Iterator[str]:
        texts = (text for text in self._shown(passages) if holding in text.lower())
        for text in islice(texts, _PASSAGES_READ):
            yield from (word for word in _WORD.findall(text) if holding in word.lower())


def with_stand_ins(text: str, stand_ins: dict[str, list[str]]) -> str:
    return _WORD.sub(lambda word: " ".join(stand_ins.get(word[0], [word[0]])), text)


def _one_edit_from(word: str) -> Iterator[str]:
    """The first letter is kept: it is seldom the wrong one."""
    letters = sorted(set(ascii_lowercase + word))
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield from (head + letter + tail for letter in letters)
        if len(tail) >= 2:
            yield head + tail[1] + tail[0] + tail[2:]
        if tail and len(word) >= LEAST_CHARACTERS_FOR_ANY_EDIT:
            yield head + tail[1:]
            yield from (head + letter + tail[1:] for letter in letters)
