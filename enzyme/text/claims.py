"""A model's sentence and its sources go in; out come the names, numbers and dates that the sources do not have.

Gists, catalysts and answers are all checked this way. It catches what was made up. It cannot tell whether words that
are all in the sources were put together rightly.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Literal

from enzyme.text import details
from enzyme.text.details import Day, Span, blanked
from enzyme.text.relative_dates import MONTHS, WEEKDAYS
from enzyme.text.terms import words

DetailKind = Literal["name", "number", "date"]

# Words with which a model speaks of its sources or to its reader, and not of its subject.
_FRAMING = """note excerpt source vault user according based mention say said state write wrote written record indicate
    suggest describe show answer question information provide specifically include also yes likely probably seem
    appear however additionally overall summary date approximately around currently mainly various several
    writer author narrator speaker"""
# German capitalises every noun, so a capital there marks no name.
_GERMAN = re.compile(r"\b(?:der|das|und|ist|eine?|den|dem|nicht|mit|wurde|sind)\b")
_OPENS_CLAUSE = re.compile(r"""(?:^|[:"“(|–—-])[\s*_#]*$""")
_LOOK_BACK_CHARACTERS = 20


class Claim:
    """What a text holds, for comparing. Its `terms` are its stems, with one for each number and date."""

    def __init__(self, text: str) -> None:
        self.dates = list(details.dates(text))
        text = blanked(text, [span for span, _ in self.dates])
        self.numbers = list(details.numbers(text))
        text = blanked(text, [span for span, _ in self.numbers])
        self.capitalised = list(details.capitalised_words(text))
        self.terms = _stems(text)
        self.terms |= {value for _, value in self.numbers}
        self.terms |= {f"{day.month}/{day.day or ''}" for _, day in self.dates}

    @property
    def subject_terms(self) -> set[str]:
        """Its terms, less words such as "mentions" and "notes"."""
        return self.terms - _framing()

    @property
    def implied_terms(self) -> set[str]:
        """Its terms, and those of vaguer ways to give its dates."""
        implied = set(self.terms)
        for _, day in self.dates:
            names = [_month_name(day)]
            with suppress(ValueError):  # it has no year or no day, or is not in the calendar
                names.append(WEEKDAYS[date(day.year or 0, day.month, day.day or 0).weekday()])
            implied |= {f"{day.month}/", str(day.year), *_stems(" ".join(names))}
        return implied


class Known:
    """All that some sources hold."""

    def __init__(self, sources: Iterable[Claim]) -> None:
        self.terms: set[str] = set()
        self._dates: set[Day] = set()
        for source in sources:
            self.terms |= source.implied_terms
            self._dates.update(day for _, day in source.dates)

    def unknown_details(self, sentence: str, *, may_open_with_name: bool) -> Iterator[tuple[DetailKind, Span]]:
        """A capital that opens a clause is taken for a name only before an 's, or with `may_open_with_name`."""
        claim = Claim(sentence)
        for span, day in claim.dates:
            if not self._knows_date(day):
                yield "date", span

        # A date in another language or in digits alone is read as numbers, beside its year.
        values = {value for _, value in claim.numbers}
        date_parts = {str(part) for day in self._dates if str(day.year) in values for part in day}
        for (start, end), value in claim.numbers:
            if details.states_an_amount(sentence[start:end]) and value not in self.terms and value not in date_parts:
                yield "number", (start, end)

        for span, word in () if _GERMAN.search(sentence) else claim.capitalised:
            if not _stems(word) - _framing() <= self.terms and _is_name(span, sentence, may_open_with_name):
                yield "date" if word in MONTHS + WEEKDAYS else "name", span

    def _knows_date(self, day: Day) -> bool:
        if day.year is not None and str(day.year) not in self.terms:
            return False
        # A month that only a full date implies says nothing of that month in another year.
        bare_terms = self.terms - _stems(" ".join(map(_month_name, self._dates)))
        if day.day is None and _stems(_month_name(day)) & bare_terms:
            return True
        return any(day.follows_from(known) for known in self._dates)


def _is_name(span: Span, sentence: str, may_open_with_name: bool) -> bool:
    before, word, after = sentence[: span[0]], sentence[span[0] : span[1]], sentence[span[1] :]
    if sentence.startswith("#") or before.count("**") % 2:  # a heading or a bold label, in title case
        return False
    if not _OPENS_CLAUSE.search(before[-_LOOK_BACK_CHARACTERS:]):
        return True
    if word.endswith(("ly", "ing", "ed")):
        return False
    return may_open_with_name or after.startswith(("'s", "’s")) or word in MONTHS + WEEKDAYS


def _month_name(day: Day) -> str:
    return MONTHS[(day.month - 1) % len(MONTHS)]


def _stems(text: str) -> set[str]:
    return {term for _, terms in words(text) for term in terms}


@cache
def _framing() -> frozenset[str]:
    return frozenset(_stems(_FRAMING))
