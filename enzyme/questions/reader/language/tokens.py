"""A question's text goes in. Its tokens come out, with contractions spelled out and courtesies dropped."""

import re
from typing import Literal, NamedTuple, cast

from enzyme.questions.reader.language.lexicon import lexicon
from enzyme.text.terms import name_key

TokenKind = Literal["link", "tag", "quote", "number", "sign", "word"]

_TOKEN = re.compile(
    r"""
      \[\[ (?P<link> [^\[\]\n]+ ) \]\]
    | (?<![\w&]) \# (?P<tag> [\w/-]* [^\W\d] [\w/-]* )
    | ["“] (?P<quote> [^"“”\n]+ ) ["”]
    | (?P<number> \d{1,3} (?:,\d{3})+ (?:\.\d+)? | \d+ (?:\.\d+)? )
    | (?P<sign> [<>!]= | [<>=≠≤≥+£$€%] )
    | (?P<word> [^\W_]+ (?:['’][^\W\d_]+)? )
    """,
    re.VERBOSE,
)
_NEGATED = re.compile(r"(do|does|did|is|are|was|were|has|have|had|could|would|should|ca|wo)n'?t")
_CLIPPED = {"ca": "can", "wo": "will", "m": "am", "re": "are", "ve": "have", "d": "had", "ll": "will"}
_RESPELLED = {
    "whats": "what's",
    "whos": "who's",
    "whens": "when's",
    "wich": "which",
    "ive": "i've",
    "im": "i'm",
    "!=": "not",
    "≠": "not",
}
_DECADES = {"fifties": "50", "sixties": "60", "seventies": "70", "eighties": "80", "nineties": "90"}
_TAKE_IS = ("what", "who", "when", "where", "that", "it", "there", "how")  # after any other word, 's is a possessive


class Token(NamedTuple):
    kind: TokenKind
    text: str  # as typed, less its marks
    plain: str  # without case or accents
    start: int
    end: int

    @property
    def is_marked(self) -> bool:
        return self.kind in ("link", "tag", "quote")


def tokenize(question: str) -> list[Token]:
    tokens = [token for match in _TOKEN.finditer(question) for token in _tokens_in(match)]
    return _without_courtesies(tokens) or tokens


def _tokens_in(match: re.Match[str]) -> list[Token]:
    kind = cast(TokenKind, match.lastgroup)
    text, (start, end) = match[kind], match.span()
    if kind == "word" and (decade := _DECADES.get(text.lower())):
        return [Token("number", decade, decade, start, end), Token("word", "s", "s", start, end)]
    if kind == "word" or (kind == "sign" and text in _RESPELLED):
        parts = _spelled_out(text)
        if len(parts) == 1:
            return [Token("word", text, parts[0], start, end)]
        return [Token("word", part, part, start, end) for part in parts]
    plain = text.replace(",", "") if kind in ("number", "sign") else name_key(text)
    return [Token(kind, text, plain, start, end)]


def _spelled_out(word: str) -> list[str]:
    word = word.lower().replace("’", "'")
    word = _RESPELLED.get(word, word)
    if negated := _NEGATED.fullmatch(word):
        return [_CLIPPED.get(negated[1], negated[1]), "not"]
    if "'" not in word:
        return [word if word.isascii() else name_key(word)]
    base, _, ending = word.partition("'")
    if ending == "s" and base in _TAKE_IS:
        return [base, "is"]
    return [name_key(base), _CLIPPED.get(ending, ending)]


def _without_courtesies(tokens: list[Token]) -> list[Token]:
    words = tuple("" if token.is_marked else token.plain for token in tokens)
    start, stop = 0, len(words)
    while size := _courtesy_at(words, start):
        start += size
    for at in reversed(range(start, len(words))):
        if at + _courtesy_at(words, at) == stop:
            stop = at
    return tokens[start:stop]


def _courtesy_at(words: tuple[str, ...], start: int) -> int:
    """Its length in words, or 0."""
    for phrase, role in lexicon().cues.get(words[start], ()) if start < len(words) else ():
        if role == "courtesy" and words[start : start + len(phrase)] == phrase:
            return len(phrase)
    return 0
