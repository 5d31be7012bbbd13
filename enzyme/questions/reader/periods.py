"""The days that a question is about, and which of a note's dates is meant."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from enzyme.artifact.tables import CREATED
from enzyme.questions.reader.lexicon import stemmed
from enzyme.questions.reader.parse import Parse
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import in_period
from enzyme.search.when import days_of, find_period
from enzyme.text.terms import name_key
from enzyme.vault.dates import MONTHS, WEEKDAYS

FIRST_YEAR, LAST_YEAR = 1000, 2100
MOSTLY = 0.5
HALF_A_YEAR = timedelta(183)
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "month": 30}
_NOTE_DATE_KEYS = ("date", "created", "date created", "created at", "modified", "updated")
_OCCASION_CUES = ("last_time", "first_time", "occasion")
_UP_TO = re.compile(r"\b(?:by|on or before|no later than|up to)(?: the)?(?: end of)?(?: the)?\s*$")


class Days(NamedTuple):
    span: range
    first: date
    last: date


def read_period(parse: Parse) -> None:
    if days := find_days(parse):
        sentence = parse.sentence
        column = date_column(parse, days.span.start)
        is_changed = not column and sentence.take_cues("changed")
        parse.add(days.span, in_period(parse.tables, days.first, days.last, column, is_changed))


def find_days(parse: Parse, *, looks_ahead: bool = False) -> Days | None:
    """A month with no year is the latest that the vault reaches; or, looking ahead, the one nearest to today."""
    sentence, today = parse.sentence, parse.today
    if looks_ahead and (coming := _days_to_come(parse)):
        return _with_deadline(parse, coming)
    text = re.sub(r"most recent(ly)?", lambda match: " " * len(match[0]), sentence.untaken_text().lower())
    created = parse.tables.note_days[:, CREATED]
    is_by_note = len(created) and not looks_ahead and not parse.columns("date")
    newest = date.fromordinal(created.max()) if is_by_note else date.max
    if period := find_period(text, today, newest):
        start = next((at for at, pair in enumerate(zip(text, period.rest, strict=False)) if pair[0] != pair[1]), 0)
        stop = start + len(text) - len(period.rest) + 1
        inside = [at for at, token in enumerate(sentence.tokens) if token.start < stop and token.end > start]
        days = Days(range(inside[0], inside[-1] + 1), period.first, period.last) if inside else None
    else:
        days = _bare_month_or_year(parse, newest)
    if days and looks_ahead and not re.search(r"\d{4}|last|past|ago", sentence.typed(days.span).lower()):
        is_long_past = (days.first if days.last == date.max else days.last) < today - HALF_A_YEAR
        days = Days(days.span, _a_year_on(days.first), _a_year_on(days.last)) if is_long_past else days
    return _with_deadline(parse, days) if days else None


def date_column(parse: Parse, near: int) -> Column | None:
    """ "Books read in May" goes by their `finished`. None stands for the note's own date."""
    columns = [column for column in parse.columns("date") if name_key(column.name) not in _NOTE_DATE_KEYS]
    column = parse.likeliest(columns, near)
    # In "when did I see Ada", the verb must not pick out the day on which a film was seen.
    is_about_someone = not parse.has_kind and not parse.sentence.roles.isdisjoint(_OCCASION_CUES)
    if column and not (is_about_someone and stemmed(column.name) not in map(stemmed, parse.sentence.plain)):
        return column
    if earlier := next((it for it in parse.given if it.slot == "period" and it.column), None):
        return earlier.column
    is_dated = parse.tables.note_stated_days[parse.kinds, CREATED] > 0
    if not parse.has_kind or not columns or is_dated.mean() > MOSTLY or parse.sentence.cue("changed"):
        return None
    return max(columns, key=lambda column: np.count_nonzero(column.holders & parse.kinds))


def year_column(parse: Parse) -> Column | None:
    """A number such as a film's `year`, if the question's years mean it and not when the user saw the film."""
    sentence = parse.sentence
    years = [it for it in parse.columns("number") if FIRST_YEAR <= np.median(it.numbers) <= LAST_YEAR and _is_whole(it)]
    if not years:
        return None
    pointed = parse.likeliest([*years, *parse.columns("date")], 0)
    if pointed:
        return pointed if pointed in years else None
    has_actor = "i" in sentence.plain or "we" in sentence.plain
    is_calendar = not set(MONTHS).isdisjoint(sentence.plain) or any(it.slot == "period" for it in parse.given)
    named_year = next((it for it in years if "year" in name_key(it.name)), None)
    return None if has_actor or is_calendar or not parse.has_kind else named_year


def _is_whole(column: Column) -> bool:
    return bool((column.numbers % 1 == 0).all()) and not column.unit


def _bare_month_or_year(parse: Parse, newest: date) -> Days | None:
    """In "review my 2023" and "May's meetings", nothing says that a date is coming."""
    sentence = parse.sentence
    for span in sentence.spans(1):
        word, token = sentence.phrase(span), sentence.tokens[span.start]
        is_month = word in MONTHS and not (word == "may" and (token.text == "may" or span.start == 0))
        is_compared = sentence.cue_before(span.start, "above", "below", "at_least", "at_most", gap=1)
        if is_month or (re.fullmatch(r"(19|20)\d\d", word) and not is_compared):
            with suppress(ValueError):
                return Days(span, *days_of(word, min(parse.today, newest)))
    return None


def _days_to_come(parse: Parse) -> Days | None:
    """ "The next two weeks", "on Friday" and "the end of the month" look forward."""
    sentence, today = parse.sentence, parse.today
    for span in sentence.spans(1):
        at, word = span.start, sentence.phrase(span)
        count, before = sentence.number(at - 1), sentence.word(at - 1)
        if word in WEEKDAYS and before != "last" and sentence.number(at + 1) is None:
            day = today + timedelta((WEEKDAYS.index(word) - today.weekday()) % 7)
            day += timedelta(7) if before == "next" and day.weekday() >= today.weekday() else timedelta()
            return Days(range(at - 1 if before in ("next", "this") else at, at + 1), day, day)
        if word == "weekend" and before != "last":
            sunday = today + timedelta(6 - today.weekday())
            return Days(span, sunday - timedelta(1), sunday)
        if word in ("week", "month", "year") and sentence.phrase(range(max(0, at - 3), at)).endswith(
            ("end of the", "end of")
        ):
            start = at - 3 if before == "the" else at - 2
            return Days(range(start, at + 1), date.min, days_of(f"this {word}", today)[1])
        if length := _DAYS_IN.get(word.removesuffix("s")):
            lead = at - 1 if count is None else at - 2
            is_counted = count is not None and sentence.word(lead) in ("next", "coming", "within", "in")
            if is_counted or (before == "coming") or (before == "next" and sentence.word(at - 2) == "the"):
                return Days(range(lead, at + 1), today, today + timedelta(min(length * int(count or 1), 36_500)))
    return None


def _with_deadline(parse: Parse, days: Days) -> Days:
    """ "By Friday" includes every day before it."""
    sentence = parse.sentence
    before = sentence.phrase(range(days.span.start))
    if lead := _UP_TO.search(before):
        return Days(range(days.span.start - len(lead[0].split()), days.span.stop), date.min, days.last)
    if sentence.word(days.span.start - 1) == "before" and days.first > date.min:
        return Days(range(days.span.start - 1, days.span.stop), date.min, days.first - timedelta(1))
    return days


def _a_year_on(day: date) -> date:
    if day in (date.min, date.max):
        return day
    if day.month == 2 and day.day >= 28:  # the end of February
        return date(day.year + 1, 3, 1) - timedelta(1)
    return day.replace(year=day.year + 1)
