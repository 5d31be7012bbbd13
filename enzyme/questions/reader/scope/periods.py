"""The days that a question names become a condition, on whichever of a note's dates is meant."""

from datetime import timedelta

import numpy as np

from enzyme.artifact.tables import CREATED
from enzyme.questions.reader import keys
from enzyme.questions.reader.language.key_words import OWN_WORD
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope.days import Days, find_days, find_days_ahead
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import Condition, in_period, in_period_of_any_year
from enzyme.text.terms import name_key
from enzyme.vault.dates import MONTHS

FIRST_YEAR, LAST_YEAR = 1000, 2100
MOSTLY = 0.5
MOST_PERIODS = 2  # "started in March and finished in April"
_OCCASION_ROLES = ("last_time", "first_time", "occasion")
_NOTE_DATE_KEYS = ("date", "created", "date created", "created at", "modified", "updated")


def read_periods(parse: Parse) -> None:
    for _ in range(MOST_PERIODS):
        days = find_days(parse)
        column = date_column(parse, days.span.start if days else 0)
        if column and keys.is_key_of(column, "due_key", "yearly_key"):
            days = find_days_ahead(parse)
        if not days:
            return
        parse.add(days.span, during(parse, days, column))


def during(parse: Parse, days: Days, column: Column | None = None) -> Condition:
    if column and keys.is_key_of(column, "yearly_key") and (days.last - days.first) < timedelta(364):
        return in_period_of_any_year(column, days.first, days.last)
    is_changed = not column and parse.sentence.take_cues("changed")
    if not days.gap:
        return in_period(parse.tables, days.first, days.last, column, is_changed)
    before = in_period(parse.tables, days.first, days.gap[0] - timedelta(1), column, is_changed)
    return before.either(in_period(parse.tables, days.gap[1] + timedelta(1), days.last, column, is_changed))


def date_column(parse: Parse, near: int) -> Column | None:
    """Books "read in May" go by their `finished`. None stands for the note's own date."""
    sentence = parse.sentence
    columns = [column for column in parse.columns("date") if name_key(column.name) not in _NOTE_DATE_KEYS]
    if column := keys.pointed_at(parse, columns, near):
        # In "when did I last see Ada", the verb must not pick out the day on which a film was seen.
        is_about_someone = not parse.has_kind and sentence.has_role(*_OCCASION_ROLES)
        if not is_about_someone or any(keys.strength(column, word) == OWN_WORD for word in sentence.words):
            return column
    if earlier := next((it for it in parse.given if it.slot == "period" and it.column), None):
        return earlier.column
    columns = [column for column in columns if not keys.is_key_of(column, "yearly_key")]
    if not columns or not parse.has_kind or sentence.cue("changed") or _is_mostly_dated(parse):
        return None
    return max(columns, key=lambda column: np.count_nonzero(column.holders & parse.kinds))


def year_column(parse: Parse) -> Column | None:
    """A number such as a film's `year`, if the question's years mean it and not when the user saw the film."""
    sentence = parse.sentence
    years = list(filter(_holds_years, parse.columns("number")))
    if not years:
        return None
    if pointed := keys.pointed_at(parse, [*years, *parse.columns("date")], 0):
        return pointed if pointed in years else None
    is_calendar = not set(MONTHS).isdisjoint(sentence.words) or any(it.slot == "period" for it in parse.given)
    if sentence.has_a("speaker") or is_calendar or not parse.has_kind:
        return None
    named = [column for column in years if keys.strength(column, "year")]
    has_other_dates = _is_mostly_dated(parse) or parse.columns("date")
    return next(iter(named if named or has_other_dates else years), None)


def _is_mostly_dated(parse: Parse) -> bool:
    return bool((parse.tables.note_stated_days[parse.kinds, CREATED] > 0).mean() > MOSTLY)


def _holds_years(column: Column) -> bool:
    numbers = column.numbers[column.is_of("number")]
    return not column.unit and bool(FIRST_YEAR <= np.median(numbers) <= LAST_YEAR and (numbers % 1 == 0).all())
