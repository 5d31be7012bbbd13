"""A property, a file name or a question goes in; the day that it spells out comes back, in any usual language."""

import json
import re
from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple

# Not from `calendar`, whose names follow the locale: an index must not depend on the machine that built it.
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
MONTH = "(?:" + "|".join([*MONTHS, "sept", *(name[:3] for name in MONTHS)]) + r")(?![a-z])\.?"
# In English these are a planet, a shop, a sauce and people, so they are months only with more to go on.
MONTHS_THAT_ARE_WORDS = ("mars", "mart", "marts", "mayo", "julio", "augustus")

_YEAR, _DAY = r"(?P<year>[12]\d{3})", r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_ANY_MONTH = r"(?P<month>[^\W\d_]{3,12})\.?"  # any word, which is then looked up
_SPELLINGS = (
    rf"{_YEAR}(?P<mark>[-/._ ])(?P<month>\d{{1,2}})(?P=mark){_DAY}",
    rf"{_YEAR}[年년] ?(?P<month>\d{{1,2}})[月월] ?{_DAY}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?:\d{4}|\d{6})?",
    rf"{_DAY}\.?(?: of |[-/ ])?(?P<month>{MONTH}),?[-/ ]?{_YEAR}",
    rf"(?<![a-z])(?P<month>{MONTH})[- ]{_DAY}(?:, ?|[- ]){_YEAR}",
    rf"{_YEAR}[-/ ](?P<month>{MONTH})[-/ ]{_DAY}",
    rf"{_DAY}(?:er|\.?[º°]|\.)?(?: de |[-/ ])?{_ANY_MONTH}(?: del?)?,?[-/ ]{_YEAR}",
    rf"\b{_ANY_MONTH} {_DAY}, {_YEAR}",
    rf"(?P<day>\d{{1,2}})\.(?P<month>\d{{1,2}})\.{_YEAR}",
    rf"(?P<first>\d{{1,2}})(?P<mark>[-/])(?P<second>\d{{1,2}})(?P=mark){_YEAR}",
)
_ENGLISH_MONTHS = {name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}


class AmbiguousDate(ValueError):
    """Such as 01/02/2024: January in one country, February in the next."""


class DateWords(NamedTuple):
    """Of other languages than English, all in lower case."""

    months: dict[str, int]
    numbers: dict[str, int]
    phrases: dict[str, str]  # each with its English; `#` stands for a count


@cache
def foreign_words() -> DateWords:
    """scripts/date_words.py writes the file."""
    return DateWords(**json.loads(Path(__file__).with_name("date_words.json").read_bytes()))


def find_date(text: str) -> tuple[date, tuple[int, int]] | None:
    """The first whole date in `text`, and where it stands."""
    if not re.search(r"[12]\d{3}", text):
        return None
    matches = [match for spelling in _spellings() for match in spelling.finditer(text)]
    for match in sorted(matches, key=lambda match: match.start()):
        if found := _date_of(match):
            return found, match.span()
    return None


def stated_day(text: str) -> date | None:
    """The day of a time stamp that a program wrote, unless it is missing or could be read in two ways."""
    try:
        found = find_date(text)
    except AmbiguousDate:
        return None
    return found[0] if found else None


def month_number(name: str) -> int:
    """From a month's number or its name. Else a ValueError."""
    name = name.lower().rstrip(".")
    number = int(name) if name.isdigit() else _ENGLISH_MONTHS.get(name) or foreign_words().months.get(name)
    if not number:
        raise ValueError(f"{name!r} is not a month")
    return number


def date_words(day: date) -> str:
    return f"{day.isoformat()} {WEEKDAYS[day.weekday()]} {day.day} {MONTHS[day.month - 1]}"


def _date_of(match: re.Match[str]) -> date | None:
    fields = match.groupdict()
    if "first" in fields:
        first, second = int(fields["first"]), int(fields["second"])
        if first != second and max(first, second) <= len(MONTHS):
            raise AmbiguousDate(f"{match[0]} could be day first or month first; write it as YYYY-MM-DD")
        fields |= {"month": str(min(first, second)), "day": str(max(first, second))}
    try:
        return date(int(fields["year"]), month_number(fields["month"]), int(fields["day"]))
    except ValueError:
        return None


@cache
def _spellings() -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE) for spelling in _SPELLINGS]
