"""A number in a question, with its unit: "300", "$40", "20k", "4/5", "70%" or "an hour and a half"."""

from typing import NamedTuple

from enzyme.questions.reader.keys import unit_of_key
from enzyme.questions.reader.language.sentence import Sentence
from enzyme.search.listing.properties import Column
from enzyme.search.listing.units import CURRENCIES, conversion, known_unit

_MULTIPLES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}
_HOURS_IN_WORDS = {"an hour and a half": 1.5, "half an hour": 0.5, "an hour": 1.0}


class Amount(NamedTuple):
    span: range
    number: float
    unit: str = ""  # as units.py spells it, or "k"

    def in_unit_of(self, column: Column) -> float | None:
        """None if the key is in a unit that cannot be had from this one, such as another currency."""
        target = unit_of_key(column)
        if self.unit == "k":  # a run of 5k, or a budget of 5k
            return self.number * (conversion("km", target) or 1000)
        if not self.unit or not target:
            return self.number
        factor = conversion(self.unit, target)
        return None if factor is None else round(self.number * factor, 9)


def amount_at(sentence: Sentence, start: int) -> Amount | None:
    """The amount that starts at this position."""
    for phrase, hours in _HOURS_IN_WORDS.items():
        span = range(start, start + len(phrase.split()))
        if sentence.phrase(span) == phrase:
            return Amount(span, hours, "h")
    if sentence.word(start - 1) in CURRENCIES and sentence.number(start - 2) is None:
        return None
    currency = sentence.word(start) if sentence.word(start) in CURRENCIES else ""
    position = start + 1 if currency else start
    number = sentence.number(position)
    stop = position + 1
    if sentence.word(stop) in _MULTIPLES and (number or sentence.word(position) == "a"):
        number, stop = (number or 1) * _MULTIPLES[sentence.word(stop)], stop + 1
    if number is None:
        return None
    if sentence.text_after(position).startswith("/") and sentence.number(stop):
        return Amount(range(start, stop + 1), number)
    if sentence.phrase(range(stop, stop + 2)) == "out of" and sentence.number(stop + 2):
        return Amount(range(start, stop + 3), number)
    if sentence.word(stop) == "k":
        return Amount(range(start, stop + 1), number * 1000 if currency else number, currency or "k")
    unit = known_unit(sentence.word(stop))
    if not unit or currency:
        return Amount(range(start, stop), number, currency)
    minutes = sentence.number(stop + 1)
    if unit == "h" and minutes and known_unit(sentence.word(stop + 2)) in ("m", "min"):
        return Amount(range(start, stop + 3), number + minutes / 60, unit)
    return Amount(range(start, stop + 1), number, unit)
