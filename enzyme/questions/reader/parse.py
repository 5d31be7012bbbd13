"""One attempt at reading a question: the sentence, and the conditions found in it so far."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.questions.reader.lexicon import lexicon, stemmed
from enzyme.questions.reader.sentence import Sentence
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.text.terms import name_key, words
from enzyme.vault.note import ValueKind

OWN_WORD, ALIKE_WORD = 3.0, 1.0  # how strongly a word points at a key
NEARBY_WORDS = 3
MOST_KEYS_EMBEDDED = 20
_FIRST_PERSON = frozenset(("i", "we", "my", "our", "me"))
_SAYS_NOTHING_OF_A_KEY = frozenset(("of", "the", "in", "on", "at", "is", "my", "date"))


class Found(NamedTuple):
    span: range
    condition: Condition


class Parse:
    def __init__(self, sentence: Sentence, vocabulary: Vocabulary, today: date, given: Sequence[Condition]) -> None:
        """`given` are the conditions that hold already: the caller's, and those of the question followed up."""
        self.sentence, self.vocabulary, self.today, self.given = sentence, vocabulary, today, given
        self.snapshot, self.tables = vocabulary.snapshot, vocabulary.tables
        self.found: list[Found] = []
        self.head: range | None = None  # the noun that says what is listed
        self.is_plural = False
        self.is_guess = False  # it rests on words that need not have been meant as a condition
        self.has_comparison = False
        self.used_columns: list[Column] = []
        self.kinds: Array = meeting_all([it for it in given if it.slot == "kind"], vocabulary.everything)
        sentence.taken.clear()

    @property
    def is_first_person(self) -> bool:
        return not _FIRST_PERSON.isdisjoint(self.sentence.plain)

    @property
    def has_kind(self) -> bool:
        """Whether the question is about some kind of note, rather than all of them."""
        return not np.array_equal(self.kinds, self.vocabulary.everything)

    def add(self, span: range, condition: Condition, *also_taken: range | None) -> None:
        self.sentence.take(span, *also_taken)
        self.found.append(Found(span, condition))
        if condition.column:
            self.used_columns.append(condition.column)

    def columns(self, *kinds: ValueKind) -> list[Column]:
        """The keys that the kind of note in question has."""
        typed = (column for column in self.vocabulary.columns if not kinds or column.kind in kinds)
        return [column for column in typed if self.kinds[column.notes].any()]

    def likeliest(self, columns: Sequence[Column], near: int, among: Sequence[int] | None = None) -> Column | None:
        """The key that the question's words point at, those nearer to a position counting for more."""
        sentence = self.sentence
        positions = [at for at in range(len(sentence.plain)) if at not in sentence.taken] if among is None else among

        def score(column: Column) -> float:
            strengths = key_words(column.name, column.unit)
            return sum(strengths.get(stemmed(sentence.plain[at]), 0) / (1 + abs(at - near) / 2) for at in positions)

        best = max(columns, key=score, default=None)
        return best if best and score(best) else None

    def nearest_in_meaning(self, columns: Sequence[Column], near: int) -> Column | None:
        """The key most like an unknown word beside this position, once the kind of note is known. It takes the word."""
        beside = [at for at in self.sentence.rest(lexicon().doing) if abs(at - near) <= NEARBY_WORDS]
        unknown = [at for at in beside if self.sentence.tokens[at].kind == "word" and not self.sentence.is_cue(at)]
        if not unknown or not 0 < len(columns) <= MOST_KEYS_EMBEDDED or not self.has_kind:
            return None
        at = min(unknown, key=lambda at: abs(at - near))
        nearest = self.vocabulary.meanings.nearest_key(self.sentence.word(at), [column.name for column in columns])
        if nearest is None:
            return None
        self.sentence.take(range(at, at + 1))
        return columns[nearest]

    def take_key_words(self) -> None:
        """Once a key is in use, the words that pointed at it are accounted for."""
        known = {word for column in self.used_columns for word in key_words(column.name, column.unit)}
        self.sentence.taken.update(at for at, word in enumerate(self.sentence.plain) if stemmed(word) in known)

    def conditions(self) -> list[Condition]:
        """With each "or" and each "not" applied."""
        sentence, joined = self.sentence, list[Found]()
        for span, condition in sorted(self.found, key=lambda found: found.span.start):
            if joined and self._are_alternatives(joined[-1], Found(span, condition)):
                earlier = joined.pop()
                span, condition = range(earlier.span.start, span.stop), earlier.condition.either(condition)
            joined.append(Found(span, condition))
        for cue in sentence.cues("not"):
            following = (at for at, found in enumerate(joined) if found.span.start >= cue.stop)
            if (at := next(following, None)) is not None:
                sentence.take(cue)
                joined[at] = Found(joined[at].span, self._negated(joined[at].condition))
        return [found.condition for found in joined]

    def _are_alternatives(self, first: Found, second: Found) -> bool:
        """ "Horror and comedy films" means either, since no film is both."""
        between = self.sentence.plain[first.span.stop : second.span.start]
        if cue := next(
            (it for it in self.sentence.cues("or") if first.span.stop <= it.start < second.span.start), None
        ):
            self.sentence.take(cue)
            return True
        is_same_slot = first.condition.slot == second.condition.slot and between in ((), ("and",))
        return is_same_slot and not (first.condition.notes & second.condition.notes).any()

    def _negated(self, condition: Condition) -> Condition:
        """ "What is not done" is not about every note that has no status."""
        negated, column = condition.negated(), condition.column
        if column and not self.has_kind and condition.notes is not column.holders:
            return replace(negated, notes=negated.notes & column.holders)
        return negated


@lru_cache(maxsize=1 << 12)
def key_words(key: str, unit: str = "") -> dict[str, float]:
    """The stems that point at a key, each with its strength."""
    humps = [term for _, terms in words(key) for term in terms]
    own = [word for word in name_key(key).split() if word not in _SAYS_NOTHING_OF_A_KEY] or [name_key(key)]
    alike = [other for name in (name_key(key), *own, *humps, unit.lower()) for other in lexicon().alike("keys", name)]
    strengths = {stemmed(word): ALIKE_WORD for phrase in alike for word in phrase.split()}
    return strengths | {stemmed(word): OWN_WORD for word in (*own, *humps, unit.lower()) if word}
