"""What every kind of answer starts from: a reading, the caller's scope, and a budget."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.questions.reading import Reading
from enzyme.search.excerpts import BYTES_PER_TOKEN
from enzyme.search.listing.order import in_order
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.search.quoting import result_bytes
from enzyme.search.results import Result

FACT_TOKENS = 500
USUAL_WINDOW_TOKENS = 8192
WINDOW_SHARE = 0.25  # for a summary: the rest is for the instructions, the conversation and the reply


@dataclass(frozen=True, slots=True)
class Request:
    vocabulary: Vocabulary
    reading: Reading
    given: list[Condition]  # the caller's scope
    budget: int | None
    window: int | None
    today: date
    fact_budget: int = FACT_TOKENS

    @property
    def tables(self) -> Tables:
        return self.vocabulary.tables

    @property
    def conditions(self) -> list[Condition]:
        return self.given + self.reading.conditions

    @property
    def wide_budget(self) -> int:
        return self.budget or max(1, int((self.window or USUAL_WINDOW_TOKENS) * WINDOW_SHARE))

    def scope(self, *more: Condition) -> Array:
        """The notes in question that may be shown now. A model's draft is among them only if it is named."""
        conditions = [*self.conditions, *more]
        notes = meeting_all(conditions, self.vocabulary.everything)
        if all(condition.slot != "named" for condition in conditions):
            notes &= ~self.tables.note_is_draft
        return self.vocabulary.visibility.shown(notes)

    def limited_scope(self) -> Array:
        """With "my last three meetings" narrowed to those three."""
        notes, order = self.scope(), self.reading.order
        if order and order.limit:
            chosen = in_order(self.tables, notes, order)
            notes[:] = False
            notes[chosen] = True
        return notes

    def without_period(self) -> "Request":
        kept = [condition for condition in self.reading.conditions if condition.slot != "period"]
        return replace(self, reading=replace(self.reading, conditions=kept))

    def scope_words(self, noun: str = "Notes") -> str:
        order = self.reading.order
        words = " ".join([noun, *(it.words for it in self.conditions if it.words)])
        return f"{words}, {order.words}" if order else words

    def day_of(self, note: int) -> str:
        return date.fromordinal(self.tables.note_days.item(note, CREATED)).isoformat()


def as_many_as_fit(results: Iterable[Result], budget: int | None) -> list[Result]:
    if budget is None:
        return list(results)
    room, kept = budget * BYTES_PER_TOKEN, []
    for result in results:
        room -= result_bytes(result)
        if room < 0:
            break
        kept.append(result)
    return kept


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
