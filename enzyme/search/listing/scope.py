"""Which notes a question is about: conditions, each a mask over notes with the words that describe it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, MODIFIED, Tables
from enzyme.search.filters import between
from enzyme.search.listing.properties import Column, Comparator
from enzyme.search.listing.units import with_unit

SIGNS: dict[Comparator, str] = {"=": "=", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_NEGATIONS = {"with ": "without ", "not ": "", "without ": "with "}


class Subject(NamedTuple):
    """How a condition applies to one task rather than to a whole note."""

    is_in: Callable[[str], bool]  # whether a line is about it
    homes: Array | None  # the notes that are about it throughout; if None, those in which no task singles it out
    words: str  # for the reading, such as "for [[Ada]]"


@dataclass(frozen=True, slots=True)
class Condition:
    words: str  # they follow "Notes", as in "tagged #book"
    notes: Array
    slot: str = ""  # a follow-up's condition takes the place of one with the same slot
    column: Column | None = None  # the property that it tests, which is then worth showing
    subject: Subject | None = None
    is_negated: bool = False
    values: Sequence[str] = ()  # those that the property must have one of
    is_either: bool = False

    def negated(self) -> "Condition":
        start = next((start for start in _NEGATIONS if self.words.startswith(start)), None)
        words = _NEGATIONS[start] + self.words.removeprefix(start) if start else f"not {self.words}"
        if self.is_either:
            words = f"not ({self.words})"
        return replace(self, words=words, notes=~self.notes, is_negated=not self.is_negated)

    def either(self, other: "Condition") -> "Condition":
        ours, theirs, subject = self.subject, other.subject, None
        if ours and theirs:
            homes = None if ours.homes is None or theirs.homes is None else ours.homes | theirs.homes
            subject = Subject(
                lambda line: ours.is_in(line) or theirs.is_in(line), homes, f"{ours.words} or {theirs.words}"
            )
        words, notes = f"{self.words} or {other.words}", self.notes | other.notes
        values = [*self.values, *other.values]
        return replace(self, words=words, notes=notes, subject=subject, values=values, is_either=True)


def meeting_all(conditions: Sequence[Condition], everything: Array) -> Array:
    notes = everything.copy()
    for condition in conditions:
        notes &= condition.notes
    return notes


def mask_of(tables: Tables, notes: Sequence[int] | Array) -> Array:
    mask = np.zeros(len(tables.note_hash), bool)
    mask[np.asarray(notes, int)] = True
    return mask


def in_period(
    tables: Tables, first: date, last: date, column: Column | None = None, changed: bool = False
) -> Condition:
    """By a date property if one is given, else by the day on which the note was made, or last `changed`."""
    if column:
        notes = column.compared("date", [(">=", first.toordinal()), ("<=", last.toordinal())])
        return Condition(f"with {column.name} {period_words(first, last)}", notes, "period", column)
    notes = between(tables, first, last, MODIFIED if changed else CREATED)
    return Condition(f"{'changed' if changed else 'dated'} {period_words(first, last)}", notes, "period")


def in_period_of_any_year(column: Column, first: date, last: date) -> Condition:
    """For a birthday."""
    days = [first + timedelta(offset) for offset in range((last - first).days + 1)]
    wanted = {(day.month, day.day) for day in days}
    positions = np.flatnonzero(column.is_of("date"))
    dates = map(date.fromordinal, column.numbers[positions].astype(int).tolist())
    notes = column.notes_where(positions[[(day.month, day.day) in wanted for day in dates]])
    return Condition(f"with {column.name} {first:%m-%d} to {last:%m-%d} of any year", notes, "period", column)


def period_words(first: date, last: date) -> str:
    if first == date.min:
        return f"up to {last}"
    if last == date.max:
        return f"{first} or later"
    return str(first) if first == last else f"{first} to {last}"


def with_number(column: Column, bounds: Sequence[tuple[Comparator, float]]) -> Condition:
    tests = " and ".join(f"{SIGNS[comparator]} {with_unit(bound, column.unit)}" for comparator, bound in bounds)
    return Condition(f"with {column.name} {tests}", column.compared("number", bounds), column.name, column)


def with_value(column: Column, texts: Sequence[str], shown: Sequence[str] = ()) -> Condition:
    """`shown` stands for the texts in the reading, where only a part of each was asked for."""
    words = f"with {column.name} = {' or '.join(dict.fromkeys(shown or texts))}"
    return Condition(words, column.equal_to(texts), column.name, column, values=texts)


def with_key(column: Column) -> Condition:
    words = f"with {column.name} ticked" if column.kind == "checkbox" else f"with {column.name}"
    return Condition(words, column.holders, column.name, column)
