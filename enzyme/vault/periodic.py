"""The path of a daily, weekly, monthly, quarterly or yearly note goes in; the first day of its period comes out."""

import json
import re
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from enzyme.vault.dates import MONTHS_THAT_ARE_WORDS, month_number

_MAX_FORMAT_CHARACTERS = 200
_MAX_SETTINGS_BYTES = 1 << 20

_PERIODIC_NOTES = ".obsidian/plugins/periodic-notes/data.json"
_LOGSEQ = "logseq/config.edn"
_DEFAULT_FORMATS = {
    "day": "YYYY-MM-DD",
    "week": "gggg-[W]ww",
    "month": "YYYY-MM",
    "quarter": "YYYY-[Q]Q",
    "year": "YYYY",
}
_LOGSEQ_FORMAT = re.compile(r'^[ \t{]*:journal/file-name-format\s+"([^"\n]+)"', re.MULTILINE)
_LOGSEQ_TOKENS = {
    "yyyy": "YYYY",
    "yy": "YY",
    "EEEE": "dddd",
    "EEE": "ddd",
    "E": "ddd",
    "do": "Do",
    "dd": "DD",
    "d": "D",
}

_MOMENT_TOKEN = re.compile(r"\[([^\[\]]*)\]|(YYYY|YY|gggg|GGGG|M{1,4}|Do|DD?|d{2,4}|ww?|WW?|Q)|(.)")
_MOMENT_FIELDS = {
    **dict.fromkeys("YgG", "year"),
    "Q": "quarter",
    "M": "month",
    "W": "iso_week",
    "w": "local_week",
    "D": "day",
}

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WEEK = r"(?:w|kw|cw|week) ?(?P<iso_week>\d\d?)"
_MONTH_NAME = r"(?P<month>[^\W\d_]{3,12})"
_USUAL_NAMES = (
    rf"{_YEAR}[-_ ]?{_WEEK}",
    rf"{_WEEK},?[-_ ]{_YEAR}",
    rf"{_YEAR}[-_ ]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[-_ ]{_YEAR}",
    rf"{_YEAR}[-_](?P<month>\d\d)",
    rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월]",
    rf"{_MONTH_NAME},?[-_ ]{_YEAR}",
    rf"{_YEAR}[-_ ]{_MONTH_NAME}",
)


def format_files(vault: Path) -> list[Path]:
    return [vault / _PERIODIC_NOTES, vault / _LOGSEQ]


def date_formats(vault: Path) -> list[str]:
    """The Moment.js formats of the Periodic Notes plugin and of Logseq's journals.

    These settings exclude nothing, so a file that cannot be read only leaves notes to be dated by their names.
    """
    formats = []
    with suppress(OSError, ValueError, RecursionError, AttributeError, TypeError):
        formats += _periodic_formats(json.loads(_settings_text(vault / _PERIODIC_NOTES)))
    with suppress(OSError, ValueError):
        for logseq_format in _LOGSEQ_FORMAT.findall(_settings_text(vault / _LOGSEQ)):
            formats.append(re.sub("|".join(_LOGSEQ_TOKENS), lambda token: _LOGSEQ_TOKENS[token[0]], logseq_format))
    return formats


def formatted_date(path: str, moment_format: str) -> date | None:
    """The date of the note at `path` (with no suffix), if a note named in this Moment.js format would be there."""
    match = _moment_pattern(moment_format).search(path)
    return _first_day(match.groupdict()) if match else None


def period_start(name: str) -> date | None:
    """For a name with a week, a month or a quarter among its words: `2026-W12`, `Budget 2026-03`, `Q1 2026`."""
    if not re.search(_YEAR, name):
        return None
    for pattern in _usual_names():
        for match in pattern.finditer(name):
            if (match[0] == name or not _is_doubtful(match)) and (day := _first_day(match.groupdict())):
                return day
    return None


def _is_doubtful(match: re.Match[str]) -> bool:
    """Among other words, `2011-12` is a season and `Mars 2020` a mission."""
    month = match.groupdict().get("month", "").lower()
    return month in MONTHS_THAT_ARE_WORDS or month == str(int(match["year"]) + 1)[2:]


def _settings_text(file: Path) -> str:
    is_readable = file.is_file() and file.stat().st_size <= _MAX_SETTINGS_BYTES
    return file.read_text(encoding="utf-8-sig") if is_readable else ""


def _periodic_formats(settings: dict[str, dict[str, str]]) -> list[str]:
    """Version 0 of the plugin has `weekly` and its like at the top; version 1 has `week` in each calendar set."""
    formats = []
    for calendar in [settings, *settings.get("calendarSets", ())]:
        for period, default in _DEFAULT_FORMATS.items():
            entry = calendar.get(period) or calendar.get("daily" if period == "day" else f"{period}ly") or {}
            if entry.get("enabled"):
                folder = (entry.get("folder") or "").strip("/")
                moment_format = str(entry.get("format") or default)
                # A year alone could be the name of any note, so it counts only in its folder.
                formats.append(f"[{folder}/]{moment_format}" if folder and period == "year" else moment_format)
    return formats


def _first_day(fields: dict[str, str]) -> date | None:
    try:
        year = int(fields["year"] if len(fields["year"]) == 4 else "20" + fields["year"])
        if "day" in fields:
            return date(year, month_number(fields["month"]), int(fields["day"]))
        if "iso_week" in fields:
            return date.fromisocalendar(year, int(fields["iso_week"]), 1)
        if "local_week" in fields:
            return _local_monday(year, int(fields["local_week"]))
        if "month" in fields:
            return date(year, month_number(fields["month"]), 1)
        return date(year, 3 * int(fields.get("quarter", 1)) - 2, 1)
    except (KeyError, ValueError, OverflowError):
        return None


def _local_monday(year: int, week: int) -> date:
    """In Moment's English locale, weeks start on Sunday, and the first is the one with 1 January in it."""
    if not 1 <= week <= 53:
        raise ValueError("no such week")
    new_year = date(year, 1, 1)
    first_sunday = new_year - timedelta(new_year.isoweekday() % 7)
    return first_sunday + timedelta(days=1, weeks=week - 1)


@cache
def _usual_names() -> list[re.Pattern[str]]:
    # Not inside a longer name, such as INV-2024-03.
    return [re.compile(rf"(?<![\w-]){name}(?![^\W_]|[-_.]\d)", re.IGNORECASE) for name in _USUAL_NAMES]


@cache
def _moment_pattern(moment_format: str) -> re.Pattern[str]:
    pieces: list[str] = []
    named = set()
    # Folders may repeat a field; the one nearest the file's name is kept.
    for literal, token, other in reversed(_MOMENT_TOKEN.findall(moment_format[:_MAX_FORMAT_CHARACTERS])):
        piece = _token_pattern(token) if token else re.escape(literal + other)
        field = _MOMENT_FIELDS.get(token[:1])
        if field and field not in named:
            named.add(field)
            piece = f"(?P<{field}>{piece})"
        pieces.append(piece + r"(?:st|nd|rd|th|er|\.|º)?" if token == "Do" else piece)
    return re.compile(rf"(?:^|/){''.join(reversed(pieces))}$", re.IGNORECASE)


def _token_pattern(token: str) -> str:
    if token.startswith(("MMM", "d")):
        return r"[^\W\d_]++\.?"
    return r"\d{1,2}" if len(token) == 1 or token == "Do" else rf"\d{{{len(token)}}}"
