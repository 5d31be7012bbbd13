"""The state of one attempt at reading a question: the sentence, and what has been found in it so far."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.questions.reader.language.sentence import Sentence
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.vault.note import ValueKind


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
        self.is_plural = False  # whether that noun is
        self.is_guess = False  # it rests on words that need not have been meant as a condition
        self.has_comparison = False
        self.used_columns: list[Column] = []
        # The notes of the kind in question, such as books. Keys and values are looked up among these.
        self.kinds: Array = vocabulary.everything
        self.has_kind = False  # whether they are fewer than all
        self._columns: dict[tuple[ValueKind, ...], list[Column]] = {}
        self.narrow_kinds(*(condition for condition in given if condition.slot == "kind"))
        sentence.start_over()

    def anew(self) -> "Parse":
        return Parse(self.sentence, self.vocabulary, self.today, self.given)

    def add(self, span: range, condition: Condition, *also_taken: range | None) -> None:
        self.sentence.take(span, *also_taken)
        self.found.append(Found(span, condition))
        if condition.column:
            self.used_columns.append(condition.column)

    def set_head(self, span: range, is_plural: bool, kind: Condition | None = None) -> None:
        self.head, self.is_plural = span, is_plural
        self.sentence.take(span)
        if kind:
            self.add(span, kind)
            self.narrow_kinds(kind)

    def narrow_kinds(self, *conditions: Condition) -> None:
        self.kinds = meeting_all(conditions, self.kinds)
        self.has_kind = not np.array_equal(self.kinds, self.vocabulary.everything)
        self._columns.clear()

    def columns(self, *kinds: ValueKind) -> list[Column]:
        """The keys that the kind of note in question has."""
        if kinds not in self._columns:
            typed = [column for column in self.vocabulary.columns if not kinds or column.kind in kinds]
            self._columns[kinds] = [it for it in typed if self.kinds[it.notes].any()] if self.has_kind else typed
        return self._columns[kinds]
