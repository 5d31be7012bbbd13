"""Text goes in, and keyword terms come out, the same way for notes and for queries.

Indexes store only the terms' hashes, so a change to any term here would stop it matching in indexes already shipped.
"""

import threading
import unicodedata
from functools import lru_cache

import regex
import Stemmer
import xxhash

from enzyme.text.english import BASE_FORMS, STOPWORDS

MAX_WORD_CHARACTERS = 80
_LEAST_NAMEABLE_CHARACTERS = 3

Word = tuple[str, tuple[str, ...]]  # as written, and its terms

# Scripts without spaces, by the length of the character n-grams that they are cut into.
_PAIRED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_TRIPLED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_PAIRED}{_TRIPLED}]]+"
_WORD = regex.compile(
    rf"(?P<pairs>[{_PAIRED}]+)|(?P<triples>[{_TRIPLED}]+)|{_LETTERS}(?:[-_./:'@]{_LETTERS})*[+#]{{0,2}}|\p{{So}}",
    regex.VERSION1,
)
_NAME_PART = regex.compile(r"[\p{L}\p{M}\p{N}\p{So}]+[+#]{0,2}")
_HAN_PAIR = regex.compile(r"\p{Han}{2}")
_JOINER = regex.compile(r"[-_./:'@]")
_CAMEL_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")
# Accents that people leave out when typing: Latin, Greek and Cyrillic ones, and Hebrew and Arabic vowel points.
_ACCENT = regex.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]")
_STEMMER_BY_SCRIPT = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic", "DEVANAGARI": "hindi"}
_stemming = threading.Lock()  # stemmers keep state


def term_id(term: str) -> int:
    return xxhash.xxh3_64_intdigest(term.encode(errors="replace"))


def term_ids(text: str) -> list[int]:
    return [term for chunk in text.split() for term in _chunk_ids(chunk)]


def single_term_id(word: str) -> int:
    """For a word of letters alone. Unlike `term_ids`, it does not fill the cache."""
    return term_id(_stem(_plain(word)))


def words(text: str) -> list[Word]:
    return [word for chunk in text.split() for word in _known_chunk_words(chunk)]


def nameable_words(text: str) -> list[tuple[str, str]]:
    """Terms fit to be shown to a person, each with its spelling: plain words, and pairs of Chinese characters."""
    nameable = []
    for word, terms in words(text):
        if len(terms) == 1 and len(word) >= _LEAST_NAMEABLE_CHARACTERS and word.isalpha():
            nameable.append((terms[0], word))
        elif not word.isascii():
            nameable += [(term, term) for term in terms if _HAN_PAIR.fullmatch(term)]
    return nameable


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """A title, alias or entity name without its case, accents and punctuation."""
    plain = _plain(name)
    return " ".join(_NAME_PART.findall(plain)) or plain


def name_term(name: str) -> int:
    """Stands in a note's keywords for its file name, its title and each alias."""
    return term_id("name " + name_key(name))


def mention_term(name: str) -> int:
    """Stands in a passage's keywords for each link and tag in it."""
    return term_id("mention " + name_key(name))


def _chunk_words(chunk: str) -> list[Word]:
    matches = _WORD.finditer(unicodedata.normalize("NFKC", chunk).replace("’", "'"))
    return [(match[0], _terms(match)) for match in matches]


_known_chunk_words = lru_cache(maxsize=1 << 14)(_chunk_words)


@lru_cache(maxsize=1 << 18)
def _chunk_ids(chunk: str) -> tuple[int, ...]:
    return tuple(term_id(term) for _, terms in _chunk_words(chunk) for term in terms)


def _terms(match: "regex.Match[str]") -> tuple[str, ...]:
    word = match[0]
    if match.lastgroup == "pairs":  # no spaces to go by: characters, and pairs of them
        return (*word, *(word[at : at + 2] for at in range(len(word) - 1)))
    if match.lastgroup == "triples":
        return tuple(word[at : at + size] for size in (2, 3) for at in range(len(word) - size + 1)) or (word,)
    word = word[:MAX_WORD_CHARACTERS]
    parts = _JOINER.split(word.rstrip("+#"))
    # camelCase also matches by its parts.
    humps = [hump for part in parts if not part.islower() for hump in _CAMEL_HUMP.split(part) if hump != part]
    terms = [_stem(part) for part in map(_plain, parts + humps) if part and part not in STOPWORDS]
    # INV-0042, 3.12.1, a/b and C++ also match whole.
    is_compound = parts[0] != word and "'" not in word
    return (*terms, _plain(word)) if is_compound else tuple(terms)


def _plain(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _stem(word: str) -> str:
    script = "" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
    with _stemming:
        return str(_stemmer(_STEMMER_BY_SCRIPT.get(script, "english")).stemWord(BASE_FORMS.get(word, word)))


@lru_cache
def _stemmer(language: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(language, 0)
