"""Numbers that test a property: "over 300 pages", "rated 8 or more", "between £5 and £10", "from the 90s"."""

from typing import NamedTuple

from enzyme.questions.reader import keys
from enzyme.questions.reader.language.key_words import OWN_WORD
from enzyme.questions.reader.language.sentence import Sentence
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope.amounts import Amount, amount_at
from enzyme.questions.reader.scope.periods import FIRST_YEAR, LAST_YEAR, year_column
from enzyme.search.listing.properties import Column, Comparator
from enzyme.search.listing.scope import with_number
from enzyme.search.listing.units import conversion

FIRST_DECADE_OF_LAST_CENTURY = 30  # "the 20s" are the 2020s, and "the 30s" the 1930s
_BEFORE: dict[str, Comparator] = {"at_least": ">=", "at_most": "<=", "above": ">", "below": "<", "exactly": "="}
_AFTER: dict[str, Comparator] = {"or_more": ">=", "or_less": "<="}


class Comparison(NamedTuple):
    span: range
    bounds: list[tuple[Comparator, Amount]]
    is_bare: bool = False  # a number alone, which may not be a test at all
    ending: range | None = None  # the "or more" of "8 stars or more"

    @property
    def amount(self) -> Amount:
        return self.bounds[-1][1]


def read_years(parse: Parse) -> None:
    """Where the year is a number among the notes' properties, as a film's is."""
    sentence = parse.sentence
    for span in sentence.free("number"):
        number, is_decade = float(sentence.phrase(span)), sentence.word(span.stop) == "s"
        if not sentence.is_free(span) or not (is_decade or FIRST_YEAR <= number <= LAST_YEAR):
            continue
        if not (column := year_column(parse)):
            return
        if is_decade:
            if number < FIRST_YEAR:
                number += 1900 if number >= FIRST_DECADE_OF_LAST_CENTURY else 2000
            parse.add(range(span.start, span.stop + 1), with_number(column, [(">=", number), ("<", number + 10)]))
        elif keys.pointed_at(parse, parse.columns("number"), span.start, _own_words(parse, span)) in (column, None):
            _add(parse, _comparison_around(sentence, Amount(span, number)), column)


def read_comparisons(parse: Parse) -> None:
    sentence = parse.sentence
    for span in sentence.spans(1):
        amount = amount_at(sentence, span.start)
        if not amount or not sentence.is_free(amount.span):
            continue
        comparison = _comparison_around(sentence, amount)
        is_pronoun = comparison.is_bare and sentence.phrase(amount.span) == "one" and sentence.word(span.stop) != "star"
        if not is_pronoun and (column := _column_compared(parse, comparison)) and _add(parse, comparison, column):
            parse.has_comparison |= not comparison.is_bare


def _add(parse: Parse, comparison: Comparison, column: Column) -> bool:
    bounds = []
    for comparator, amount in comparison.bounds:
        number = amount.in_unit_of(column)
        if number is None:
            return False
        bounds.append((comparator, number))
    parse.add(comparison.span, with_number(column, bounds), comparison.ending)
    noun = parse.sentence.word(comparison.span.stop)
    if keys.strength(column, noun) or noun == "times":  # "for 2 people", "cited 50 times"
        parse.sentence.take([comparison.span.stop])
    return True


def _comparison_around(sentence: Sentence, amount: Amount) -> Comparison:
    start, stop = amount.span.start, amount.span.stop
    is_dashed = sentence.text_after(stop - 1).lstrip().startswith(("-", "–"))
    is_between = sentence.word(start - 1) == "between"
    is_worded = sentence.word(stop) == "to" or (is_between and sentence.word(stop) == "and")
    high = amount_at(sentence, stop + 1 if is_worded else stop)
    if high and (is_dashed or is_worded):
        low = amount if amount.unit or high.unit == "k" else amount._replace(unit=high.unit)
        return Comparison(range(start - 1 if is_between else start, high.span.stop), [(">=", low), ("<=", high)])
    if before := sentence.cue_before(start, *_BEFORE, gap=1):
        return Comparison(range(before.start, stop), [(_BEFORE[sentence.role_of(before, *_BEFORE)], amount)])
    if after := sentence.cue_after(stop, *_AFTER, gap=1):
        return Comparison(amount.span, [(_AFTER[sentence.role_of(after, *_AFTER)], amount)], ending=after)
    return Comparison(amount.span, [("=", amount)], is_bare=True)


def _column_compared(parse: Parse, comparison: Comparison) -> Column | None:
    """By the words around the number; else by its unit; else by what the key's numbers range over."""
    amount, near = comparison.amount, comparison.amount.span.start
    columns = [column for column in parse.columns("number") if amount.in_unit_of(column) is not None]
    in_its_unit = [column for column in columns if amount.unit and conversion(amount.unit, keys.unit_of_key(column))]
    if column := keys.pointed_at(parse, in_its_unit or columns, near, _own_words(parse, amount.span)):
        return column
    if parse.sentence.word(near - 1) in ("a", "an") and parse.has_kind:  # "films that got a 9"
        return next((column for column in columns if keys.strength(column, "rating")), None)
    if len(in_its_unit) == 1:
        return in_its_unit[0]
    if comparison.is_bare or amount.unit not in ("", "k") or _names_another_key(parse, columns):
        return None
    if column := keys.nearest_in_meaning(parse, columns, near):
        return column
    in_range = [it for it in columns if it.numbers.min() <= amount.number <= it.numbers.max()]
    return in_range[0] if len(in_range) == 1 and parse.has_kind else None


def _own_words(parse: Parse, number: range) -> list[int]:
    """The free words, less those of the next number: the "rated" and "stars" of "under 20, rated 4 stars"."""
    sentence = parse.sentence
    free = [at for at in range(len(sentence.words)) if at not in sentence.taken]
    later = next((at for at in free if at > number.stop and sentence.number(at) is not None), None)
    if later is None or sentence.word(sentence.before_articles(later)) in ("or", "and", "to"):
        return free
    verbs = [at for at in range(number.stop, later) if sentence.word(at).endswith("ed")]
    return [at for at in free if at < min([*verbs, later])]


def _names_another_key(parse: Parse, columns: list[Column]) -> bool:
    """In "films over 100 pages", the films have no such key, and no other will do."""
    others = [it for it in parse.vocabulary.columns if it.kind == "number" and it not in columns]
    words = [parse.sentence.word(at) for at in parse.sentence.topic("doing")]
    return any(keys.strength(column, word) == OWN_WORD for column in others for word in words)
