"""A question as tokens. Each step of the reading takes the ones that it understands; the rest is the topic."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from enzyme.questions.reader.lexicon import lexicon
from enzyme.text.terms import name_key

LONGEST_NAME_WORDS = 8

TokenKind = Literal["link", "tag", "quote", "number", "sign", "word"]
_TOKEN = re.compile(
    r"""
      \[\[ (?P<link> [^\[\]\n]+ ) \]\]
    | (?<![\w&]) \# (?P<tag> [\w/-]* [^\W\d] [\w/-]* )
    | ["“] (?P<quote> [^"“”\n]+ ) ["”]
    | (?P<number> \d{1,3} (?:,\d{3})+ (?:\.\d+)? | \d+ (?:\.\d+)? )
    | (?P<sign> [<>]= | [<>=≤≥+£$€] )
    | (?P<word> [^\W_]+ (?:['’][^\W\d_]+)? )
    """,
    re.VERBOSE,
)
_ENDINGS = {"m": "am", "re": "are", "ve": "have", "d": "had", "ll": "will"}
_NEGATED = re.compile(r"(do|does|did|is|are|was|were|has|have|had|could|would|should|ca|wo)n'?t")
_WITHOUT_APOSTROPHE = {"whats": "what's", "ive": "i've", "im": "i'm", "whos": "who's", "whens": "when's"}
_TAKE_IS = ("what", "who", "when", "where", "that", "it", "there", "how")


class Token(NamedTuple):
    kind: TokenKind
    text: str  # as typed, less its marks
    plain: str  # without case or accents
    start: int
    end: int


class Sentence:
    """A span is a range of token positions."""

    def __init__(self, question: str) -> None:
        self.question = question
        self.tokens = [token for match in _TOKEN.finditer(question) for token in _tokens(match)]
        self.plain = tuple(token.plain if token.kind not in ("link", "tag", "quote") else "" for token in self.tokens)
        self.taken: set[int] = set()
        self._cues: dict[str, list[range]] = defaultdict(list)
        cues = lexicon().cues
        for start, word in enumerate(self.plain):
            for phrase, role in cues.get(word, ()):
                if self.plain[start : start + len(phrase)] == phrase:
                    self._cues[role].append(range(start, start + len(phrase)))
        self.roles = set(self._cues)

    def word(self, position: int) -> str:
        return self.plain[position] if 0 <= position < len(self.plain) else ""

    def phrase(self, span: range) -> str:
        return " ".join(self.plain[span.start : span.stop])

    def typed(self, span: range) -> str:
        return self.question[self.tokens[span.start].start : self.tokens[span.stop - 1].end]

    def is_free(self, span: range) -> bool:
        return self.taken.isdisjoint(span)

    def take(self, *spans: range | None) -> None:
        for span in spans:
            self.taken.update(span or ())

    def cues(self, role: str) -> Iterator[range]:
        """Those that are still free when each is reached, the longer first where two start together."""
        return (span for span in self._cues.get(role, ()) if self.is_free(span))

    def cue(self, *roles: str) -> range | None:
        return next((span for role in roles for span in self.cues(role)), None)

    def take_cues(self, *roles: str) -> bool:
        spans = [span for role in roles for span in self.cues(role)]
        self.take(*spans)
        return bool(spans)

    def take_frame(self, *roles: str) -> None:
        """These cues change nothing, unless one is also a "not" or an "or", which must still be heeded."""
        heeded = {at for role in ("not", "or") for span in self.cues(role) for at in span}
        self.take(*[span for role in roles for span in self.cues(role) if heeded.isdisjoint(span)])

    def cue_before(self, position: int, *roles: str, gap: int = 0) -> range | None:
        """The nearest that ends at most `gap` tokens before this position; of two there, the longer."""
        near = [span for role in roles for span in self.cues(role) if 0 <= position - span.stop <= gap]
        return max(near, key=lambda span: (span.stop, len(span)), default=None)

    def cue_after(self, position: int, *roles: str, gap: int = 0) -> range | None:
        near = [span for role in roles for span in self.cues(role) if 0 <= span.start - position <= gap]
        return min(near, key=lambda span: (span.start, -len(span)), default=None)

    def role_of(self, span: range, *roles: str) -> str:
        return next(role for role in roles if span in self._cues.get(role, ()))

    def is_cue(self, position: int) -> bool:
        return any(position in span for spans in self._cues.values() for span in spans)

    def free(self, kind: TokenKind) -> list[range]:
        found = (at for at, token in enumerate(self.tokens) if token.kind == kind and at not in self.taken)
        return [range(at, at + 1) for at in found]

    def spans(self, longest: int = LONGEST_NAME_WORDS) -> Iterator[range]:
        """Every run of words that is still free when it is reached, the longer ones first."""
        for size in range(min(longest, len(self.plain)), 0, -1):
            for start in range(len(self.plain) - size + 1):
                span = range(start, start + size)
                if all(self.plain[start : start + size]) and self.is_free(span):
                    yield span

    def number(self, position: int) -> float | None:
        word = self.word(position)
        if word and self.tokens[position].kind == "number":
            return float(word)
        return lexicon().numbers.get(word)

    def rest(self, *ignored: frozenset[str]) -> list[int]:
        """The positions that are neither taken, nor filler, nor among the `ignored` words."""
        skipped = (lexicon().filler, *ignored)
        free = (at for at, token in enumerate(self.tokens) if at not in self.taken and token.kind != "sign")
        return [at for at in free if not any(self.plain[at] in words for words in skipped)]

    def text_of(self, positions: list[int]) -> str:
        return " ".join(self.tokens[at].text for at in positions)

    def untaken_text(self) -> str:
        """The question with blanks in the place of what is taken, so that offsets hold."""
        characters = list(self.question)
        for token in map(self.tokens.__getitem__, self.taken):
            characters[token.start : token.end] = " " * (token.end - token.start)
        return "".join(characters)


def _tokens(match: re.Match[str]) -> list[Token]:
    kind: TokenKind = match.lastgroup  # type: ignore[assignment]
    text, (start, end) = match[kind], match.span()
    if kind != "word":
        return [Token(kind, text, text.replace(",", "") if kind in ("number", "sign") else name_key(text), start, end)]
    lowered = text.lower().replace("’", "'")
    lowered = _WITHOUT_APOSTROPHE.get(lowered, lowered)
    if negated := _NEGATED.fullmatch(lowered):
        parts = [{"ca": "can", "wo": "will"}.get(negated[1], negated[1]), "not"]
    elif "'" in lowered:
        word, _, ending = lowered.partition("'")
        parts = [name_key(word), "is" if word in _TAKE_IS and ending == "s" else _ENDINGS.get(ending, ending)]
    else:
        return [Token(kind, text, lowered if lowered.isascii() else name_key(text), start, end)]
    return [Token(kind, part, part, start, end) for part in parts]
