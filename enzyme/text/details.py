"""Text in; out, the dates, numbers and names in it, each in a form that ignores its spelling."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from enzyme.text.relative_dates import MONTHS, NUMBER_WORDS

Span = tuple[int, int]


class Day(NamedTuple):
    """A date, as far as it is given."""

    year: int | None
    month: int
    day: int | None

    def follows_from(self, known: "Day") -> bool:
        """May 2023 follows from 7 May 2023, but not the reverse. A year that `known` lacks is not judged here."""
        years_agree = self.year is None or known.year in (None, self.year)
        return years_agree and self.month == known.month and self.day in (None, known.day)


_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_VALUES = {word: value for value, word in enumerate([*NUMBER_WORDS, *_TEENS.split()])}
_VALUES |= {word: 20 + 10 * at for at, word in enumerate(_TENS.split())}
_VALUES |= {"twice": 2, "dozen": 12, "hundred": 100, "thousand": 1000}
_CARDINALS = frozenset(_VALUES)
_VALUES |= {word: value for value, word in enumerate(_ORDINALS.split())} | {"thirtieth": 30}
_NUMBER_WORD = rf"(?:(?:{_TENS.replace(' ', '|')})-)?(?:{'|'.join(_VALUES)})\b"
_NUMBER = re.compile(rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?|\b{_NUMBER_WORD}", re.IGNORECASE)

_MONTH_NUMBERS = {it: at + 1 for at, name in enumerate(MONTHS) for it in (name, name[:3])} | {"Sept": 9}
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\b"
_DAY = rf"(?P<day>\d{{1,2}}(?:st|nd|rd|th)?\b(?!:\d)|(?i:{_NUMBER_WORD}))"
_YEAR = r"(?P<year>\d{4})\b"
_DATE_FORMS = [
    re.compile(r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)"),
    re.compile(rf"\b{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?"),
    re.compile(rf"\b{_MONTH}\.? (?:the )?{_DAY}(?:,? {_YEAR})?"),
    re.compile(rf"\b{_MONTH},? (?:of )?{_YEAR}"),
]

_CAPITALISED = re.compile(r"(?<![\w'’])[^\W\d_a-z][^\W\d_]+")


def dates(text: str) -> Iterator[tuple[Span, Day]]:
    for form in _DATE_FORMS:
        for match in form.finditer(text):
            parts = match.groupdict()
            month = _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"])
            day = int(_value(re.sub(r"(?<=\d)\D+", "", parts["day"]))) if parts.get("day") else None
            yield match.span(), Day(int(parts["year"]) if parts["year"] else None, month, day)
        text = form.sub(lambda match: " " * len(match[0]), text)


def numbers(text: str) -> Iterator[tuple[Span, str]]:
    """1,240 and 1240.00 both give "1240", and "seventh" gives "7"."""
    for match in _NUMBER.finditer(text):
        yield match.span(), _value(match[0])


def states_an_amount(number: str) -> bool:
    """Words such as "one" and "first" are mostly not amounts."""
    return number[0].isdigit() or (number.lower().rpartition("-")[2] in _CARDINALS and number.lower() != "one")


def capitalised_words(text: str) -> Iterator[tuple[Span, str]]:
    for match in _CAPITALISED.finditer(text):
        if match[0][0].isupper():
            yield match.span(), match[0]


def blanked(text: str, spans: Sequence[Span]) -> str:
    """`text` with spaces in place of the spans, so that positions stay as they are."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def _value(number: str) -> str:
    if not number[0].isdigit():
        return str(sum(_VALUES.get(word, 0) for word in number.lower().split("-")))
    whole, _, fraction = number.replace(",", "").partition(".")
    return f"{whole.lstrip('0') or '0'}.{fraction}".rstrip("0").rstrip(".")
