"""An excerpt and the day it was written in; out, the excerpt with "yesterday" and the like spelled out.

Small models take "yesterday" in a note for the note's own date. The additions are for the model alone, and are
marked, as in "yesterday (= 7 May 2023)", so that they do not pass for the user's words.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta

MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
NUMBER_WORDS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]

_DAYS_AWAY = {
    "the day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "the day after tomorrow": 2,
    "vorgestern": -2,
    "gestern": -1,
    "übermorgen": 2,
    "avant-hier": -2,
    "demain": 1,
    "anteayer": -2,
    "ayer": -1,
}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1}
_WEEKDAY_SPELLINGS = {
    spelling: number
    for number, name in enumerate(WEEKDAYS)
    for spelling in (name.lower(), name[:3].lower(), name[:4].lower(), name[:5].lower())
    if spelling not in ("sat", "sun")  # "last sat down", "this sun"
}
_COUNTS = {"a": 1, "an": 1} | {word: number for number, word in enumerate(NUMBER_WORDS)}
_UNITS = "day|weekend|week|month|year"
_ADDITION = re.compile(r" \(= [^()\n]*\)")


def spelled(day: date) -> str:
    """As in "7 May 2023", whatever the locale."""
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def with_dates_resolved(text: str, written: date) -> str:
    def annotate(match: re.Match[str], resolve: Callable[[re.Match[str], date], str]) -> str:
        try:
            return f"{match[0]} (= {resolve(match, written)})"
        except (OverflowError, ValueError):  # beyond the calendar
            return match[0]

    for pattern, resolve in _FORMS:
        text = pattern.sub(lambda match: annotate(match, resolve), text)  # noqa: B023 (called at once)
    return text


def without_additions(text: str) -> str:
    return _ADDITION.sub("", text)


def _named_day(match: re.Match[str], written: date) -> str:
    return spelled(written + timedelta(days=_DAYS_AWAY[match[0].lower()]))


def _weekday(match: re.Match[str], written: date) -> str:
    weekday = _WEEKDAY_SPELLINGS[match["weekday"].lower()]
    if _STEPS[match["step"].lower()] < 0:
        days = -((written.weekday() - weekday) % 7 or 7)
    else:
        days = (weekday - written.weekday()) % 7 or 7
    return f"{WEEKDAYS[weekday]} {spelled(written + timedelta(days=days))}"


def _adjacent_period(match: re.Match[str], written: date) -> str:
    step, unit = _STEPS[match["step"].lower()], match["unit"].lower()
    if unit in ("week", "weekend"):  # people disagree on where a week starts
        relation = {-1: "before", 0: "of", 1: "after"}[step]
        return f"the {unit} {relation} {spelled(written)}"
    return _shifted(written, step, unit)


def _time_ago(match: re.Match[str], written: date) -> str:
    count, unit = match["count"].lower(), match["unit"].lower()
    number = int(count) if count.isdigit() else _COUNTS.get(count)
    if number is None or unit in ("week", "weekend"):
        return f"{match[0][: -len(' ago')].lower()} before {spelled(written)}"
    return _shifted(written, -number, unit)


def _shifted(written: date, steps: int, unit: str) -> str:
    """No more exact than its unit: two years ago is a year, not a day."""
    if unit == "day":
        return spelled(written + timedelta(days=steps))
    if unit == "year":
        return str(date(written.year + steps, 1, 1).year)
    year, month = divmod(written.year * 12 + written.month - 1 + steps, 12)
    return f"{MONTHS[month]} {year}"


def _phrase(pattern: str) -> re.Pattern[str]:
    """Whole words, outside tags, paths and links."""
    return re.compile(rf"(?<![\w#/\[=.-])(?:{pattern})(?![\w/\]-]|['’]s)", re.IGNORECASE | re.ASCII)


# "The last week of term" and "her last year" are not counted from the day of writing.
_NOT_ORDINAL = r"(?<!\bthe )(?<!\bmy )(?<!\bour )(?<!\bhis )(?<!\btheir )(?<!\byour )"
_FORMS = [
    (_phrase(_NOT_ORDINAL + f"(?:{'|'.join(sorted(_DAYS_AWAY, key=len, reverse=True))})"), _named_day),
    (_phrase(rf"{_NOT_ORDINAL}(?P<step>last|this past|next) (?P<weekday>{'|'.join(_WEEKDAY_SPELLINGS)})"), _weekday),
    (_phrase(rf"{_NOT_ORDINAL}(?P<step>{'|'.join(_STEPS)}) (?P<unit>weekend|week|month|year)"), _adjacent_period),
    (_phrase(rf"(?P<count>a few|a couple(?: of)?|\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>{_UNITS})s? ago"), _time_ago),
]
