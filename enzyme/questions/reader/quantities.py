"""Numbers in a question: comparisons ("over 300 pages"), order ("the last three") and what to add up."""

from enzyme.questions.reader.lexicon import stemmed
from enzyme.questions.reader.parse import OWN_WORD, Parse, key_words
from enzyme.questions.reader.periods import FIRST_YEAR, LAST_YEAR, date_column, year_column
from enzyme.questions.reading import Measure
from enzyme.search.listing.order import Order
from enzyme.search.listing.properties import Column, Comparator
from enzyme.search.listing.scope import with_number

Bounds = list[tuple[Comparator, float]]

_BEFORE: dict[str, Comparator] = {"at_least": ">=", "at_most": "<=", "above": ">", "below": "<", "exactly": "="}
_AFTER: dict[str, Comparator] = {"or_more": ">=", "or_less": "<="}
_HOURS, _MINUTES = ("hour", "hours", "hr", "hrs", "h"), ("minute", "minutes", "min", "mins")
_A_FEW = {"few": 3, "couple": 2}
_ORDERS = ("latest", "earliest", "highest", "lowest")


def read_years(parse: Parse) -> None:
    """ "Films from the 90s", where the year is a number among their properties."""
    sentence = parse.sentence
    numbers = [(span, float(sentence.phrase(span))) for span in sentence.free("number")]
    years = [(span, it) for span, it in numbers if FIRST_YEAR <= it <= LAST_YEAR or sentence.word(span.stop) == "s"]
    column = year_column(parse) if years else None
    for span, number in years if column else ():
        if column and sentence.is_free(span) and sentence.word(span.stop) == "s":
            start = number if number >= FIRST_YEAR else number + (1900 if number >= 30 else 2000)
            parse.add(range(span.start, span.stop + 1), with_number(column, [(">=", start), ("<", start + 10)]))
        elif (
            column and sentence.is_free(span) and parse.likeliest(parse.columns("number"), span.start) in (column, None)
        ):
            whole, bounds = _bounds(parse, span.start, number)
            parse.add(whole, with_number(column, bounds))


def read_comparisons(parse: Parse) -> None:
    sentence = parse.sentence
    for span in sentence.spans(1):
        number = _number(parse, span.start)
        if number is None or not (columns := parse.columns("number")):
            continue
        whole, bounds = _bounds(parse, span.start, number)
        column = parse.likeliest(columns, span.start)
        if not column and len(whole) > 1:
            column = parse.nearest_in_meaning(columns, span.start)
        if not column and sentence.tokens[span.start].kind == "number" and parse.has_kind:
            # "Films over 8": only one of their numbers ranges over that.
            near = [it for it in columns if it.numbers.min() <= number <= it.numbers.max()]
            column = near[0] if len(near) == 1 and len(whole) > 1 else None
        if not column or (
            sentence.word(span.start) == "one" and len(whole) == 1 and sentence.word(span.stop) != "star"
        ):
            continue
        unit = next((it for it in range(span.stop, whole.stop + 1) if sentence.word(it) in _HOURS + _MINUTES), None)
        if unit is not None:
            sentence.take(range(unit, unit + 1))
            bounds = [(comparator, bound * _scale(sentence.word(unit), column)) for comparator, bound in bounds]
        parse.add(whole, with_number(column, bounds))
        parse.has_comparison |= len(whole) > 1


def read_order(parse: Parse) -> Order | None:
    sentence = parse.sentence
    order = _sorted_by(parse) or _superlative(parse)
    if sentence.take_cues("alphabetical"):
        order = Order("name")
    if order and sentence.take_cues("descending"):
        order = order._replace(is_descending=True)
    if order and sentence.take_cues("ascending"):
        order = order._replace(is_descending=False)
    if order:
        sentence.take_cues("sort")
        parse.used_columns += [order.by] if isinstance(order.by, Column) else []
    return order


def read_measure(parse: Parse, inherited: Measure | None) -> Measure | None:
    """ "How many kilometres" is a sum, where "how many runs" is a count."""
    sentence, columns = parse.sentence, parse.columns("number")
    cue = sentence.cue("average", "amount", "count", "sum")
    if not cue or not columns:
        return None
    counted = sentence.cue("count")
    if counted and not sentence.cue("average"):
        noun = [
            at for at in range(counted.stop, counted.stop + 2) if at in sentence.rest() and at not in (parse.head or ())
        ]
        column = (
            parse.likeliest(columns, counted.stop, noun[:1])
            if not sentence.cue_after(counted.stop, "occasion")
            else None
        )
    else:
        column = parse.likeliest(columns, cue.stop) or (inherited.column if inherited else None)
        column = column or parse.likeliest(columns, cue.stop, parse.head or ())  # "total expenses"
        column = column or (None if sentence.cue("amount") else parse.nearest_in_meaning(columns, cue.stop))
        if not column and len(columns) == 1 and parse.has_kind and not sentence.cue("amount"):
            column = columns[0]
    if not column:
        return None
    parse.used_columns.append(column)
    measure = Measure("average" if sentence.cue("average") else "sum", column)
    sentence.take_cues("average", "amount", "count", "sum")
    return measure


def _number(parse: Parse, position: int) -> float | None:
    sentence = parse.sentence
    if sentence.word(position + 1) == "hour" and sentence.word(position) == "an":
        return None if sentence.word(position - 1) == "half" else 1
    if sentence.phrase(range(position, position + 3)) == "half an hour":
        return 0.5
    return sentence.number(position)


def _bounds(parse: Parse, position: int, number: float) -> tuple[range, Bounds]:
    """The whole comparison around a number, and what it asks."""
    sentence = parse.sentence
    stop = position + 3 if sentence.word(position) == "half" else position + 1
    following = sentence.question[sentence.tokens[position].end :]
    for joint in (1, 2, 3):  # "8-9", "8 and 9", "£8 and £9"
        high, between = sentence.number(position + joint), set(sentence.plain[stop : position + joint])
        is_range = between & {"and", "to"} if between else following.startswith(("-", "–"))
        if high is not None and high > number and is_range and between <= {"and", "to", "£", "$", "€"}:
            start = next((at for at in (position - 1, position - 2) if sentence.word(at) == "between"), position)
            return range(start, position + joint + 1), [(">=", number), ("<=", high)]
    if following.startswith("/"):
        stop += 1
    elif sentence.phrase(range(stop, stop + 2)) == "out of":
        stop += 3
    if before := sentence.cue_before(position, *_BEFORE, gap=1):
        return range(before.start, stop), [(_BEFORE[sentence.role_of(before, *_BEFORE)], number)]
    if after := sentence.cue_after(stop, *_AFTER, gap=1):
        sentence.take(after)
        return range(position, stop), [(_AFTER[sentence.role_of(after, *_AFTER)], number)]
    return range(position, stop), [("=", number)]


def _scale(unit: str, column: Column) -> float:
    is_in_hours = any(key_words(column.name, column.unit).get(stemmed(it)) == OWN_WORD for it in (*_HOURS, "sleep"))
    if unit in _HOURS:
        return 1 if is_in_hours else 60
    return 1 / 60 if is_in_hours else 1


def _sorted_by(parse: Parse) -> Order | None:
    sentence = parse.sentence
    for cue in sentence.cues("sort"):
        named = [at for at in sentence.rest() if cue.stop <= at <= cue.stop + 2]
        if not named or sentence.word(cue[-1]) != "by":
            continue
        column = parse.likeliest(parse.columns(), cue.stop, named)
        if sentence.word(named[0]) == "date" and (not column or column.kind != "date"):
            sentence.take(range(named[0], named[0] + 1))
            order = Order(date_column(parse, cue.stop) or "date", is_descending=True)
        elif column:
            order = Order(column, is_descending=column.kind in ("number", "date", "checkbox"))
        else:
            continue
        if end := sentence.cue(*_ORDERS):
            limit = _limit(parse, end) or (None if parse.is_plural or end.start > cue.start else 1)
            order = order._replace(is_descending=sentence.role_of(end, *_ORDERS) in ("latest", "highest"), limit=limit)
            sentence.take_cues(*_ORDERS)
        return order
    return None


def _superlative(parse: Parse) -> Order | None:
    sentence = parse.sentence
    bounds = [span for role in ("at_least", "at_most") for span in sentence.cues(role) if len(span) > 1]
    cues = [span for role in _ORDERS for span in sentence.cues(role) if not any(span.start in it for it in bounds)]
    if not cues:
        return None
    cue = min(cues, key=lambda span: (span.start, -len(span)))
    role = sentence.role_of(cue, *_ORDERS)
    by: Column | None
    if role in ("latest", "earliest"):
        by = year_column(parse) if sentence.word(cue.start) in ("oldest", "newest") else None
        by = by or date_column(parse, cue.start)
    else:
        numbers = parse.columns("number")
        by = parse.likeliest(numbers, cue.stop) or parse.nearest_in_meaning(numbers, cue.stop)
        if not by:
            return None
    is_sorting = sentence.word(cue.stop) in ("first", "to") or sentence.word(cue.stop + 1) == "first" or len(cue) > 2
    limit = _limit(parse, cue)
    sentence.take(*cues)
    is_single = limit is None and not parse.is_plural and not is_sorting
    is_descending = role in ("latest", "highest")
    if not by and sentence.take_cues("changed"):
        return Order("modified", is_descending, 1 if is_single else limit)
    return Order(by or "date", is_descending, 1 if is_single else limit, is_single and role in ("highest", "lowest"))


def _limit(parse: Parse, cue: range) -> int | None:
    """The 3 of "last 3", "3 latest" or "which 3 films are best"."""
    sentence = parse.sentence
    for at in (cue.stop, cue.start - 1, parse.head.start - 1 if parse.head else -1):
        number = sentence.number(at) or _A_FEW.get(sentence.word(at))
        if number and at not in sentence.taken and number % 1 == 0:
            sentence.take(range(at, at + 1))
            return int(number)
    return None
