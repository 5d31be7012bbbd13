"""A query goes in; the range of days that it names comes out: "last week", "in March 2024", "letzte Woche".

The patterns here are English. other_languages.py puts a query's date words into English first.
"""

import re
from calendar import isleap
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from enzyme.search.other_languages import dates_in_english, without_phrase
from enzyme.vault.dates import MONTH, WEEKDAYS, AmbiguousDate, find_date, month_number

Days = tuple[date, date]

_NUMBERS = "a one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNT = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)}|few|couple of)"
_UNIT = "(day|week|month|year)"
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_RECENT_DAYS = 30
_YEAR = r"((?:19|20)\d\d)"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_TO = " ?(?:to|through|and|-|–) ?"
_LEAD_INS = ("in", "during", "from", "since", "before", "after", "until", "between", "week of", "end of", "start of")
_IN = "(?:" + "|".join(rf"(?<=\b{words} )" for words in _LEAD_INS) + ")"
_OPEN_END = re.compile(r"\b(since|after|before|until)\s+$")
_JOINED = re.compile(r"\s*(?:to|until|through|and|or|-|–)\s*")
_CHANGE = re.compile(r"\b(?:changed|changes|edited|edits|updated|modified|(?:i|we) (?:change|edit|update|modify))\b")
# Spares most queries the compiling of the patterns below.
_MAY_NAME_TIME = re.compile(rf"\d{{4}}|day|week|month|year|night|morning|recent|lately|tomorrow|\b{MONTH}")


class Period(NamedTuple):
    first: date
    last: date
    rest: str  # the query in lower case, with one space for the phrase
    asks_changes: bool
    is_spelled_out: bool  # with a year or a day, so that it means the same whenever it was written


def may_name_period(query: str) -> bool:
    return bool(_MAY_NAME_TIME.search(dates_in_english(query)))


def find_period(query: str, today: date, newest: date = date.max) -> Period | None:
    """A month or day with no year is the latest one that is not after today, or after the `newest` note."""
    text = dates_in_english(query)
    found = _MAY_NAME_TIME.search(text) and _first_phrase(text, today, newest)
    if not found:
        return None
    (first, last), (start, stop) = found
    is_spelled_out = bool(re.search(rf"\d{{4}}|\d.*{MONTH}|{MONTH} \d", text[start:stop]))
    # The phrase may be the start of a range, or follow a word such as "since".
    joint = _JOINED.match(text, stop)
    second = joint and _first_phrase("in " + text[joint.end() :], today, newest)
    if joint and second and second[1][0] == len("in "):
        if not re.search(r"\d{4}|ago|last|this|day", text[start:stop]):  # "from March to May 2024"
            first, last = (_first_phrase(text, second[0][1], date.max) or found)[0]
        first, last = min(first, second[0][0]), max(last, second[0][1])
        stop = joint.end() + second[1][1] - len("in ")
    elif open_end := _OPEN_END.search(text, 0, start):
        start, day = open_end.start(), timedelta(1)
        ends = {"since": (first, date.max), "after": (last + day, date.max), "before": (date.min, first - day)}
        first, last = ends.get(open_end[1], (date.min, last))
    rest = without_phrase(query, text, start, stop)
    return Period(first, last, rest, bool(_CHANGE.search(text)), is_spelled_out)


def days_of(text: str, today: date) -> Days:
    """The days that all of `text` names, such as "2025-03-09", "2024" or "last week". Else a ValueError."""
    find_date(text)  # raises if it is ambiguous
    phrase = "in " + dates_in_english(text.strip()).strip().removeprefix("in ")
    found = _first_phrase(phrase, today, date.max)
    if not found or found[1] != (len("in "), len(phrase)):
        raise ValueError(f"{text!r} is not a date; write it as YYYY-MM-DD")
    if ago := re.fullmatch(f"in {_COUNT} {_UNIT}s? ago", phrase):  # as a bound, it is one day and no calendar period
        return (today - timedelta(min(_number(ago[1]) * _DAYS_IN[ago[2]], today.toordinal() - 1)),) * 2
    return found[0]


def _first_phrase(text: str, today: date, newest: date) -> tuple[Days, tuple[int, int]] | None:
    found: list[tuple[Days, tuple[int, int]]] = []
    with suppress(AmbiguousDate):  # it stays in the query as plain words
        if whole := find_date(text):
            found.append(((whole[0], whole[0]), whole[1]))
    for pattern, days in _phrases(today, min(today, newest)):
        if match := re.search(rf"(?<![\w/.-])(?:{pattern})(?![\w/-])", text):
            with suppress(ValueError, OverflowError):
                found.append((days(*match.groups()), match.span()))
    return min(found, key=lambda it: (it[1][0], -it[1][1]), default=None)


def _phrases(today: date, horizon: date) -> Iterator[tuple[str, Callable[..., Days]]]:
    def back(count: int, unit: str) -> Days:
        """The whole calendar day, week, month or year that lies `count` back. Weeks start on Monday."""
        if unit == "year":
            return _months(today.year - count)
        if unit == "month":
            year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
            return _month(year, month + 1)
        start = today - timedelta(today.weekday()) if unit == "week" else today
        first = start - timedelta(count * _DAYS_IN[unit])
        return first, first + timedelta(_DAYS_IN[unit] - 1)

    def latest(month: str, day: str = "", skip_this: bool = False) -> Days:
        number = month_number(month)
        end = today.replace(day=1) - timedelta(1) if skip_this else horizon
        is_still_to_come = (number, int(day or 1)) > (end.month, end.day)
        year = end.year - 1 if is_still_to_come else end.year
        while (number, day) == (2, "29") and not isleap(year):
            year -= 1
        return (date(year, number, int(day)),) * 2 if day else _month(year, number)

    def span(month: str, first: str, last: str, year: str | None) -> Days:
        start = date(int(year), month_number(month), int(first)) if year else latest(month, first)[0]
        return start, start.replace(day=max(start.day, int(last)))

    yield "today|tonight|this morning", lambda: back(0, "day")
    yield "day before yesterday", lambda: back(2, "day")
    yield "yesterday|last night", lambda: back(1, "day")
    yield "day after tomorrow", lambda: back(-2, "day")
    yield "tomorrow", lambda: back(-1, "day")
    yield "recently|lately", lambda: (today - timedelta(_RECENT_DAYS), today)
    yield f"(this|last|next) {_UNIT}(?! of)", lambda which, unit: back({"this": 0, "last": 1, "next": -1}[which], unit)
    yield "last weekend", lambda: (back(1, "week")[1] - timedelta(1), back(1, "week")[1])
    yield f"{_COUNT} {_UNIT}s? ago", lambda count, unit: back(_number(count), unit)
    yield (
        f"(?:past|the last|last(?= {_COUNT})) (?:{_COUNT} )?{_UNIT}s?(?! of)",
        lambda _, count, unit: (today - timedelta(_number(count) * _DAYS_IN[unit]), today),
    )
    yield (
        rf"(?:last|on) ({'|'.join(WEEKDAYS)})(?!,? (?:the )?(?:\d|{MONTH}))",
        lambda name: back((today.weekday() - WEEKDAYS.index(name) - 1) % 7 + 1, "day"),
    )
    yield f"({MONTH}),? (?:of )?{_YEAR}", lambda month, year: _month(int(year), month_number(month))
    yield f"q([1-4]) (?:of )?{_YEAR}", _quarter
    yield f"{_YEAR}[- ]q([1-4])", lambda year, quarter: _quarter(quarter, year)
    yield rf"(?:week |kw ?)(\d\d?),? (?:of )?{_YEAR}", _iso_week
    yield rf"{_YEAR}-w(\d\d?)", lambda year, week: _iso_week(week, year)
    yield rf"{_YEAR}-(\d\d)", lambda year, month: _month(int(year), int(month))
    yield f"({MONTH}) {_DAY}", latest
    yield f"{_DAY} (?:of )?({MONTH})", lambda day, month: latest(month, day)
    yield f"({MONTH}) {_DAY}{_TO}{_DAY}(?:,? {_YEAR})?(?! {MONTH})", span
    yield f"{_DAY}{_TO}{_DAY} ({MONTH})(?:,? {_YEAR})?", lambda first, last, month, year: span(month, first, last, year)
    yield f"({MONTH}) (?:of )?last year", lambda month: _month(today.year - 1, month_number(month))
    yield f"this ({MONTH})(?<!may)", lambda month: _month(today.year, month_number(month))
    yield f"last ({MONTH})", lambda month: latest(month, skip_this=True)
    # Alone, "may" or "2020" is as likely a word or a number.
    yield f"{_IN}({MONTH})", latest
    yield rf"(?!may|march|april|june|august)(?=[a-z]{{4}})({MONTH})", latest
    yield f"{_IN}{_YEAR}", lambda year: _months(int(year))


def _number(count: str | None) -> int:
    if count and count.isdigit():
        return int(count)
    return max(1, _NUMBERS.index(count)) if count in _NUMBERS else {"few": 3, "couple of": 2}.get(count or "", 1)


def _iso_week(week: str, year: str) -> Days:
    monday = date.fromisocalendar(int(year), int(week), 1)
    return monday, monday + timedelta(6)


def _quarter(quarter: str, year: str) -> Days:
    last_month = 3 * int(quarter)
    return _months(int(year), last_month - 2, last_month)


def _month(year: int, month: int) -> Days:
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1)


def _months(year: int, first: int = 1, last: int = 12) -> Days:
    return _month(year, first)[0], _month(year, last)[1]
