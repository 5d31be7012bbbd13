"""What a question adds up or averages. "How many kilometres" is a sum, where "how many runs" is a count."""

import numpy as np

from enzyme.artifact.tables import CREATED
from enzyme.questions.reader import keys
from enzyme.questions.reader.language.sentence import span_at
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reading import Measure
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.search.listing.units import conversion, known_unit


def counting_cue(parse: Parse) -> range | None:
    """The "count" of "word count" is none."""
    sentence = parse.sentence
    for cue in sentence.cues("count"):
        is_key = keys.pointed_at(parse, parse.columns("number"), cue.start, by=[cue.start - 1])
        if not (sentence.word(cue.start) == "count" and is_key):
            return cue
    return None


def read_measure(parse: Parse, inherited: Measure | None) -> Measure | None:
    sentence = parse.sentence
    counting, is_average = counting_cue(parse), bool(sentence.cue("average"))
    cue = sentence.cue("average", "amount") or counting or sentence.cue("sum") or _asks_what_was_spent(parse)
    if not cue or not (columns := parse.columns("number")):
        return None
    if counting and not is_average:
        column = _counted_key(parse, columns, counting)
    else:
        column = _measured_key(parse, columns, cue, inherited)
    if not column:
        return None
    parse.used_columns.append(column)
    sentence.take_cues("average", "amount", "count", "sum")
    if is_average:
        _take_per(parse, column)
    return _in_unit_asked(parse, Measure("average" if is_average else "sum", column), counting)


def is_worth_adding(parse: Parse, measure: Measure, conditions: list[Condition]) -> bool:
    """ "How much did the boiler cost" asks for one note's value, which is a fact."""
    holders = measure.column.notes
    count = np.count_nonzero(meeting_all(conditions, parse.vocabulary.everything)[holders])
    for condition in conditions:
        homes = condition.subject.homes if condition.subject else None
        if homes is not None and count <= np.count_nonzero(homes[holders]):
            return False
    if count > 1:
        return True
    is_a_log = parse.tables.note_stated_days[holders, CREATED].any()  # then "none in May" is an answer
    return not parse.is_guess and bool(count or is_a_log)


def _asks_what_was_spent(parse: Parse) -> range | None:
    sentence = parse.sentence
    is_asked = sentence.word(0) == "what" and sentence.is_a(1, "auxiliary") and sentence.has_a("spending")
    return span_at(0) if is_asked and "on" not in sentence.words[-1:] and not sentence.cue("highest") else None


def _counted_key(parse: Parse, columns: list[Column], cue: range) -> Column | None:
    """The key that the noun after "how many" names, or the key that is in that unit."""
    sentence = parse.sentence
    noun = next((at for at in sentence.topic() if cue.stop <= at <= cue.stop + 1), None)
    if noun is None or (parse.head and parse.head.start == cue.stop):
        return None
    word = sentence.word(noun)
    if sentence.is_cue(noun, "occasion"):  # "nights" in a hotel, but not "nights" on which something happened
        return next((column for column in columns if column.name.lower() == word), None)
    if unit := known_unit(word):
        in_that_unit = [column for column in columns if conversion(unit, keys.unit_of_key(column))]
        if column := keys.pointed_at(parse, in_that_unit, noun) or _the_only(parse, in_that_unit):
            return column
    return keys.pointed_at(parse, columns, noun, by=[noun])


def _measured_key(parse: Parse, columns: list[Column], cue: range, inherited: Measure | None) -> Column | None:
    if column := keys.pointed_at(parse, columns, cue.stop):
        return column
    if inherited:
        return inherited.column
    if column := keys.pointed_at(parse, columns, cue.stop, by=parse.head or ()):  # "total expenses"
        return column
    if parse.sentence.cue("amount"):
        return None
    if column := keys.nearest_in_meaning(parse, columns, cue.stop):
        return column
    counts_head = parse.head and parse.head.start == cue.stop and not parse.sentence.cue("average")  # "total books"
    return None if counts_head else _the_only(parse, columns)


def _the_only(parse: Parse, columns: list[Column]) -> Column | None:
    return columns[0] if len(columns) == 1 and parse.has_kind else None


def _take_per(parse: Parse, column: Column) -> None:
    """An average is taken over values. That is "per book"; and it is "per day" only if each day has one."""
    sentence = parse.sentence
    if parse.head and sentence.word(parse.head.start - 1) in ("per", "each"):
        sentence.take(span_at(parse.head.start - 1))
    if sentence.cue("per_day"):
        days = np.sort(parse.tables.note_stated_days[column.notes, CREATED])
        if len(days) > 1 and np.median(np.diff(days)) == 1 and np.diff(days).all():
            sentence.take_cues("per_day")


def _in_unit_asked(parse: Parse, measure: Measure, counting: range | None) -> Measure | None:
    """ "How many hours" of a key that is kept in minutes. None if the key's unit cannot be turned into that one."""
    sentence = parse.sentence

    def is_asked(at: int) -> bool:
        is_counted = counting and at == counting.stop
        return bool(is_counted or sentence.word(at - 1) == "in" or sentence.word(at + 1) == "of")

    asked = [at for at in sentence.topic() if known_unit(sentence.word(at)) and is_asked(at)]
    own_unit = keys.unit_of_key(measure.column)
    if not asked or not own_unit:
        return measure
    unit = known_unit(sentence.word(asked[0]))
    factor = conversion(own_unit, unit)
    sentence.take(asked[:1])
    return None if factor is None else measure._replace(unit=unit, factor=factor)
