"""Dates as people spell them in properties, file names and questions."""

import re
from datetime import date
from functools import cache

# Not from `calendar`, whose names follow the locale: an index must not depend on the machine that built it.
MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
MONTH = "(?:" + "|".join([*MONTHS, "sept", *(name[:3] for name in MONTHS)]) + r")(?![a-z])\.?"

_YEAR, _DAY = r"(?P<year>[12]\d{3})", r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_SPELLINGS = (
    rf"{_YEAR}(?P<mark>[-/._ ])(?P<month>\d{{1,2}})(?P=mark){_DAY}",
    rf"{_YEAR}[年년] ?(?P<month>\d{{1,2}})[月월] ?{_DAY}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)(?:\d{4}|\d{6})?",
    rf"{_DAY}\.?(?: of |[-/ ])?(?P<month>{MONTH}),?[-/ ]?{_YEAR}",
    rf"(?<![a-z])(?P<month>{MONTH})[- ]{_DAY}(?:, ?|[- ]){_YEAR}",
    rf"{_YEAR}[-/ ](?P<month>{MONTH})[-/ ]{_DAY}",
    rf"(?P<day>\d{{1,2}})\.(?P<month>\d{{1,2}})\.{_YEAR}",
    rf"(?P<first>\d{{1,2}})(?P<mark>[-/])(?P<second>\d{{1,2}})(?P=mark){_YEAR}",
)
_MOMENT_TOKEN = re.compile(r"\[([^\[\]]*)\]|(YYYY|YY|MMMM|MMM|MM|M|Do|DD|D|dddd|ddd|dd|gggg|GGGG|ww|WW|Q)|(.)")
_MOMENT_FIELDS = {"Y": "year", "M": "month", "D": "day"}


class AmbiguousDate(ValueError):
    """Such as 01/02/2024: January in one country, February in the next."""


def find_date(text: str) -> tuple[date, tuple[int, int]] | None:
    """The first whole date in `text`, and where it stands."""
    if not re.search(r"[12]\d{3}", text):
        return None
    matches = [match for spelling in _spellings() for match in spelling.finditer(text)]
    for match in sorted(matches, key=lambda match: match.start()):
        if found := _date_of(match):
            return found, match.span()
    return None


def daily_note_date(path: str, moment_format: str) -> date | None:
    """The date of the note at `path` (with no suffix), if a daily note in this Moment.js format would be there."""
    match = _moment_pattern(moment_format).search(path)
    return _date_of(match) if match and {"year", "month", "day"} <= match.groupdict().keys() else None


def month_number(name: str) -> int:
    return [month[:3] for month in MONTHS].index(name[:3].casefold()) + 1


def date_words(day: date) -> str:
    return f"{day.isoformat()} {WEEKDAYS[day.weekday()]} {day.day} {MONTHS[day.month - 1]}"


def _date_of(match: re.Match[str]) -> date | None:
    fields = match.groupdict()
    if "first" in fields:
        first, second = int(fields["first"]), int(fields["second"])
        if first != second and max(first, second) <= 12:
            raise AmbiguousDate(f"{match[0]} could be day first or month first; write it as YYYY-MM-DD")
        fields |= {"month": str(min(first, second)), "day": str(max(first, second))}
    try:
        month = int(fields["month"]) if fields["month"].isdigit() else month_number(fields["month"])
        return date(int(fields["year"]) + 2000 * (len(fields["year"]) == 2), month, int(fields["day"]))
    except ValueError:
        return None


@cache
def _spellings() -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<!\d){spelling}(?!\d)", re.IGNORECASE) for spelling in _SPELLINGS]


@cache
def _moment_pattern(moment_format: str) -> re.Pattern[str]:
    pieces: list[str] = []
    named = set()
    # Folders may repeat a field; the one nearest the file's name is kept.
    for literal, token, other in reversed(_MOMENT_TOKEN.findall(moment_format[:100])):
        field = _MOMENT_FIELDS.get(token[:1])
        if not token:
            piece = re.escape(literal + other)
        elif token.startswith(("MMM", "d")):
            piece = r"[^\W\d]++\.?"
        else:
            piece = r"\d{1,2}" if token in ("M", "D", "Do", "Q") else rf"\d{{{len(token)}}}"
        if field and field not in named:
            named.add(field)
            piece = f"(?P<{field}>{piece})"
        pieces.append(piece + "(?:st|nd|rd|th)" * (token == "Do"))
    return re.compile(rf"(?:^|/){''.join(reversed(pieces))}$", re.IGNORECASE)
