"""Notes' dates go in; the days, weeks or months that cover them come out."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from enzyme.arrays import Array

MOST_DAYS_OR_WEEKS = 36
MOST_MONTHS = 600


@dataclass(frozen=True, slots=True)
class Periods:
    """The first period also holds whatever came before it."""

    unit: str
    starts: list[date]
    names: list[str]

    @classmethod
    def covering(cls, days: Array) -> "Periods":
        """In the finest unit that a strip has room for, and never coarser than months. `days` are date ordinals."""
        if not len(days):
            return cls("day", [], [])
        unit, starts = _unit_and_starts(date.fromordinal(_first_of_most(days)), date.fromordinal(days.max()))
        names = [f"{start:%b} {start.year}" for start in starts]
        if unit != "month":
            names = [f"{start.day} {name}" for start, name in zip(starts, names, strict=True)]
        if days.min() < starts[0].toordinal():
            names[0] += " and earlier"
        return cls(unit, starts, names)

    def places(self, days: Array) -> Array:
        """The period of each day."""
        return np.searchsorted([start.toordinal() for start in self.starts[1:]], days, side="right")

    def count(self, days: Array) -> list[int]:
        return [int(notes) for notes in np.bincount(self.places(days), minlength=len(self.starts))]


def _first_of_most(days: Array) -> int:
    """The earliest day but for outliers, such as a book's year, which would squeeze all the rest."""
    first_percentile = int(np.sort(days)[len(days) // 100])
    span = int(days.max()) - first_percentile
    return int(days[days >= first_percentile - span // 2].min())


def _unit_and_starts(first: date, last: date) -> tuple[str, list[date]]:
    days = range(first.toordinal(), last.toordinal() + 1)
    mondays = range(days.start - first.weekday(), days.stop, 7)
    for unit, ordinals in (("day", days), ("week", mondays)):
        if len(ordinals) <= MOST_DAYS_OR_WEEKS:
            return unit, [date.fromordinal(day) for day in ordinals]
    months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
    return "month", [date(month // 12, month % 12 + 1, 1) for month in months[-MOST_MONTHS:]]
