"""Cutting a vault's history into days, weeks, months or years."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from enzyme.arrays import Array

MOST_PERIODS = 72


@dataclass(frozen=True, slots=True)
class Periods:
    unit: str
    starts: list[date]
    names: list[str]

    @classmethod
    def covering(cls, days: Array) -> "Periods":
        """In the finest unit that a strip has room for. `days` are date ordinals."""
        if not len(days):
            return cls("day", [], [])
        # A few stray dates far in the past must not squeeze the rest: they join the first period.
        early, last = int(np.sort(days)[len(days) // 100]), int(days.max())
        first = days[days >= early - (last - early) // 2].min()
        unit, starts = _unit_and_starts(date.fromordinal(first), date.fromordinal(last))
        names = [_name(unit, start) for start in starts]
        if days.min() < starts[0].toordinal():
            names[0] += " and earlier"
        return cls(unit, starts, names)

    def count(self, days: Array) -> list[int]:
        periods = np.searchsorted([start.toordinal() for start in self.starts[1:]], days, side="right")
        return [int(notes) for notes in np.bincount(periods, minlength=len(self.starts))]


def _unit_and_starts(first: date, last: date) -> tuple[str, list[date]]:
    days = range(first.toordinal(), last.toordinal() + 1)
    mondays = range(days.start - first.weekday(), days.stop, 7)
    for unit, ordinals in (("day", days), ("week", mondays)):
        if len(ordinals) <= MOST_PERIODS // 2:
            return unit, [date.fromordinal(day) for day in ordinals]
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    if len(months) <= MOST_PERIODS:
        return "month", [date(month // 12, month % 12 + 1, 1) for month in months]
    step = (last.year - first.year) // MOST_PERIODS + 1
    unit = "year" if step == 1 else f"{step} years"
    return unit, [date(year, 1, 1) for year in range(first.year, last.year + 1, step)]


def _name(unit: str, start: date) -> str:
    if unit in ("day", "week"):
        return f"{start.day} {start:%b} {start.year}"
    return f"{start:%b} {start.year}" if unit == "month" else str(start.year)
