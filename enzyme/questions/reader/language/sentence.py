"""A question as tokens, with the cues among them. Each step of the reading takes the tokens that it understands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from enzyme.questions.reader.language.lexicon import lexicon, words_in
from enzyme.questions.reader.language.tokens import TokenKind, tokenize

LONGEST_NAME_WORDS = 8


def span_at(position: int) -> range:
    return range(position, position + 1)


class Sentence:
    """A span is a range of token positions. A token is free until it is taken.

    Roles are the keys of cues.toml, and classes are the keys of words.toml.
    """

    def __init__(self, question: str) -> None:
        self.question = question
        self.tokens = tokenize(question)
        self.words = tuple("" if token.is_marked else token.plain for token in self.tokens)
        self.taken: set[int] = set()
        self._cues: dict[str, list[range]] = defaultdict(list)
        cues = lexicon().cues
        for start, word in enumerate(self.words):
            for phrase, role in cues.get(word, ()):
                if self.words[start : start + len(phrase)] == phrase:
                    self._cues[role].append(range(start, start + len(phrase)))

    # Words.

    @property
    def has_marks(self) -> bool:
        """Whether it has a link, a tag or a quotation."""
        return not all(self.words)

    @property
    def last_word(self) -> str:
        return self.word(len(self.words) - 1)

    def word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def is_a(self, position: int, *classes: str) -> bool:
        return self.word(position) in words_in(*classes)

    def has_a(self, *classes: str) -> bool:
        return not words_in(*classes).isdisjoint(self.words)

    def is_capitalized(self, position: int) -> bool:
        """As a name is: the first word and "I" do not count."""
        return position > 0 and self.word(position) != "i" and self.tokens[position].text[0].isupper()

    def number(self, position: int) -> float | None:
        word = self.word(position)
        if word and self.tokens[position].kind == "number":
            return float(word)
        return lexicon().numbers.get(word)

    def before_articles(self, position: int) -> int:
        """The position of the word before this one, passing over "the" or "my"."""
        position -= 1
        while self.is_a(position, "article"):
            position -= 1
        return position

    def phrase(self, span: range) -> str:
        return " ".join(self.words[max(0, span.start) : span.stop])

    def typed(self, span: range) -> str:
        return self.question[self.tokens[span.start].start : self.tokens[span.stop - 1].end]

    def text_after(self, position: int) -> str:
        return self.question[self.tokens[position].end :]

    def text_of(self, positions: Iterable[int]) -> str:
        return " ".join(self.tokens[at].text for at in positions)

    # Cues.

    def has_role(self, *roles: str) -> bool:
        """Whether it has such a cue, taken or not."""
        return any(role in self._cues for role in roles)

    def cues(self, *roles: str) -> Iterator[range]:
        """Role by role, those that are still free when each is reached; the longer first where two start together."""
        return (span for role in roles for span in self._cues.get(role, ()) if self.is_free(span))

    def cue(self, *roles: str) -> range | None:
        return next(self.cues(*roles), None)

    def cue_before(self, position: int, *roles: str, gap: int = 0) -> range | None:
        """The nearest that ends at most `gap` tokens before this position; of two there, the longer."""
        near = [span for span in self.cues(*roles) if 0 <= position - span.stop <= gap]
        return max(near, key=lambda span: (span.stop, len(span)), default=None)

    def cue_after(self, position: int, *roles: str, gap: int = 0) -> range | None:
        near = [span for span in self.cues(*roles) if 0 <= span.start - position <= gap]
        return min(near, key=lambda span: (span.start, -len(span)), default=None)

    def first_cue(self, *roles: str) -> range | None:
        return self.cue_after(0, *roles, gap=len(self.words))

    def role_of(self, span: range, *roles: str) -> str:
        return next(role for role in roles if span in self._cues.get(role, ()))

    def is_cue(self, position: int, *roles: str) -> bool:
        """Whether the word is part of a cue with one of these roles, or with any role if none is given."""
        return any(position in span for role in roles or self._cues for span in self._cues.get(role, ()))

    # Taking.

    def is_free(self, span: range) -> bool:
        return self.taken.isdisjoint(span)

    def take(self, *spans: Iterable[int] | None) -> None:
        for span in spans:
            self.taken.update(span or ())

    def take_cues(self, *roles: str) -> bool:
        spans = list(self.cues(*roles))
        self.take(*spans)
        return bool(spans)

    def take_frame(self, *roles: str) -> None:
        """These cues change nothing, unless one is also a "not" or an "or", which must still be heeded."""
        heeded = {at for span in self.cues("not", "or") for at in span}
        self.take(*[span for span in self.cues(*roles) if heeded.isdisjoint(span)])

    def start_over(self) -> None:
        self.taken.clear()

    # What is left.

    def free(self, *kinds: TokenKind) -> list[range]:
        return [span_at(at) for at, token in enumerate(self.tokens) if token.kind in kinds and at not in self.taken]

    def spans(self, longest: int = LONGEST_NAME_WORDS, shortest: int = 1) -> Iterator[range]:
        """Every run of words that is still free when it is reached, the longer ones first."""
        for size in range(min(longest, len(self.words)), shortest - 1, -1):
            for start in range(len(self.words) - size + 1):
                span = range(start, start + size)
                if self.is_free(span) and all(self.words[start : start + size]):
                    yield span

    def unexplained(self, *ignored: str) -> list[int]:
        """The positions that are neither taken, nor mere grammar, nor in the `ignored` classes."""
        skipped = words_in("grammar", *ignored)
        free = (at for at, token in enumerate(self.tokens) if at not in self.taken and token.kind != "sign")
        return [at for at in free if self.words[at] not in skipped]

    def topic(self, *ignored: str) -> list[int]:
        """The same, less the vague words."""
        return self.unexplained("vague", *ignored)

    def untaken_text(self) -> str:
        """The question with blanks in the place of what is taken, so that offsets hold."""
        characters = list(self.question)
        for position in self.taken:
            token = self.tokens[position]
            characters[token.start : token.end] = " " * (token.end - token.start)
        return "".join(characters)
