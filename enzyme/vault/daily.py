"""Obsidian's daily-note settings and a day go in; that day's file name and opening text come out."""

import json
import re
from calendar import SATURDAY
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from enzyme.vault.dates import MONTHS, WEEKDAYS
from enzyme.vault.settings import read_table

DEFAULT_FORMAT = "YYYY-MM-DD"

_MOMENT_TOKEN = re.compile(
    r"\[([^\[\]]*)\]|YYYY|YY|gggg|GGGG|M{1,4}|DDDD|DDD|Do|DD?|d{1,4}|ww?|WW?|HH?|hh?|mm?|ss?|[QEAa]"
)
_PLACEHOLDER = re.compile(r"\{\{ *(date|time|title|yesterday|tomorrow) *(?::([^{}]{1,100}))?\}\}", re.IGNORECASE)


class DailyNote(NamedTuple):
    path: str
    template: str  # with its placeholders filled in; empty if there is none


class DailySettings(NamedTuple):
    folder: str
    format: str
    template: str


def daily_settings(vault: Path) -> DailySettings:
    """Those of the Periodic Notes plugin if it keeps daily notes, else those of Obsidian's own."""
    plugin = read_table(vault / ".obsidian/plugins/periodic-notes/data.json", json.loads) or {}
    table = plugin.get("daily")
    if not (isinstance(table, dict) and table.get("enabled")):
        table = read_table(vault / ".obsidian/daily-notes.json", json.loads) or {}
    folder, moment_format, template = (str(table.get(key) or "").strip().strip("/") for key in DailySettings._fields)
    return DailySettings(folder, moment_format or DEFAULT_FORMAT, template)


def moment_text(moment_format: str, day: date, clock: time = time.min) -> str:
    """`day` in a Moment.js format, in its English locale, whose weeks (`w`, `gggg`) start on Sunday."""
    month, weekday, iso = MONTHS[day.month - 1].title(), WEEKDAYS[day.weekday()].title(), day.isocalendar()
    saturday = day + timedelta((SATURDAY - day.weekday()) % 7)  # a local week belongs to the year that it ends in
    ending = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    half = "AM" if clock.hour < 12 else "PM"
    numbers = {
        "M": day.month,
        "D": day.day,
        "W": iso.week,
        "w": (saturday.timetuple().tm_yday + 6) // 7,
        "H": clock.hour,
        "h": clock.hour % 12 or 12,
        "m": clock.minute,
        "s": clock.second,
    }
    tokens = {
        **numbers,
        **{token * 2: f"{number:02}" for token, number in numbers.items()},
        "YYYY": day.year,
        "YY": f"{day.year % 100:02}",
        "GGGG": iso.year,
        "gggg": saturday.year,
        "MMMM": month,
        "MMM": month[:3],
        "Q": (day.month + 2) // 3,
        "Do": f"{day.day}{ending}",
        "DDD": day.timetuple().tm_yday,
        "DDDD": f"{day.timetuple().tm_yday:03}",
        "dddd": weekday,
        "ddd": weekday[:3],
        "dd": weekday[:2],
        "d": iso.weekday % 7,
        "E": iso.weekday,
        "A": half,
        "a": half.lower(),
    }
    return _MOMENT_TOKEN.sub(lambda match: str(tokens.get(match[0], match[1])), moment_format)


def fill_template(template: str, day: date, title: str, moment_format: str) -> str:
    """Obsidian's own placeholders, such as {{title}} and {{date:dddd}}. Templater's code is left as it is."""
    clock = datetime.now().time()

    def filled(match: re.Match[str]) -> str:
        name = match[1].lower()
        if name == "title":
            return title
        shift = timedelta({"yesterday": -1, "tomorrow": 1}.get(name, 0))
        default = "HH:mm" if name == "time" else moment_format.rpartition("/")[2]
        return moment_text((match[2] or default).strip(), day + shift, clock)

    return _PLACEHOLDER.sub(filled, template)
