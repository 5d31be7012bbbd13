"""The order that a question asks for, and how many: "sorted by year", "the longest", "my last three"."""

from enzyme.questions.reader import keys
from enzyme.questions.reader.language.sentence import span_at
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope.periods import date_column, year_column
from enzyme.search.listing.order import Order
from enzyme.search.listing.properties import Column
from enzyme.search.listing.units import conversion

ORDERS = ("latest", "earliest", "highest", "lowest")
_DESCENDING = ("latest", "highest")
_A_FEW = {"few": 3, "couple": 2}


def read_order(parse: Parse) -> Order | None:
    sentence = parse.sentence
    order = _sorted_by(parse) or _superlative(parse)
    if sentence.take_cues("alphabetical"):
        order = Order("name")
    if not order:
        return None
    if sentence.take_cues("descending"):
        order = order._replace(is_descending=True)
    if sentence.take_cues("ascending"):
        order = order._replace(is_descending=False)
    sentence.take_cues("sort")
    if isinstance(order.by, Column):
        parse.used_columns.append(order.by)
    return order


def take_limit(parse: Parse, cue: range) -> int | None:
    """The 3 of "last 3", "3 latest" or "which 3 films are best"."""
    sentence = parse.sentence
    for at in (cue.stop, cue.start - 1, parse.head.start - 1 if parse.head else -1):
        number = sentence.number(at) or _A_FEW.get(sentence.word(at))
        if number and number % 1 == 0 and at not in sentence.taken and sentence.word(at + 1) != "%":
            sentence.take(span_at(at))
            return int(number)
    return None


def _sorted_by(parse: Parse) -> Order | None:
    sentence = parse.sentence
    for cue in sentence.cues("sort"):
        order = _key_after(parse, cue) if sentence.word(cue[-1]) in ("by", "of") else None
        if not order:
            continue
        if end := sentence.first_cue(*ORDERS):  # "the top 3 by year", or "by year, oldest first"
            is_single = not parse.is_plural and end.start < cue.start
            limit = take_limit(parse, end) or (1 if is_single else None)
            order = order._replace(is_descending=sentence.role_of(end, *ORDERS) in _DESCENDING, limit=limit)
            sentence.take_cues(*ORDERS)
        return order
    return None


def _key_after(parse: Parse, cue: range) -> Order | None:
    """Text sorts from A, years, deadlines and ranks from the first, and all else from the highest."""
    sentence = parse.sentence
    noun = cue.stop + 1 if sentence.is_a(cue.stop, "article", "showing") else cue.stop
    if noun in sentence.taken:  # "by Ada"
        return None
    column = keys.pointed_at(parse, parse.columns(), noun, by=[noun])
    if sentence.word(noun) == "date" and (not column or column.kind != "date"):
        sentence.take([noun])
        return Order(date_column(parse, cue.stop) or "date", is_descending=True)
    if not column:
        return None
    ascends = column.kind in ("text", "link") or keys.is_key_of(column, "due_key", "rank_key")
    ascends = ascends or keys.strength(column, "year") > 0
    return Order(column, is_descending=not ascends)


def _superlative(parse: Parse) -> Order | None:
    sentence = parse.sentence
    cues = [span for span in sentence.cues(*ORDERS) if not _is_part_of_bound(parse, span) and not _is_verb(parse, span)]
    if not cues:
        return None
    cue = min(cues, key=lambda span: (span.start, -len(span)))
    role = sentence.role_of(cue, *ORDERS)
    is_by_number = role in ("highest", "lowest")
    column = _number_ranked(parse, cue) if is_by_number else _date_ranked(parse, cue)
    if is_by_number and (not column or keys.is_key_of(column, "rank_key")):  # is priority 1 high, or low?
        return None
    # "Longest first" and "oldest to newest" sort them all. Any other superlative is left unexplained.
    ending = [span for span in cues if sentence.phrase(span) == "first" or sentence.word(span.start - 1) == "to"]
    is_sorting = any(span.start > cue.start for span in ending)
    repeats = [span for span in cues if sentence.phrase(span) in ("top", sentence.phrase(cue))]
    limit = next(filter(None, (take_limit(parse, span) for span in repeats)), None)  # "best books, top 3"
    sentence.take(*repeats, *ending)
    if limit is None and not parse.is_plural and not is_sorting:
        limit = 1
    if not column and sentence.take_cues("changed"):
        return Order("modified", role in _DESCENDING, limit)
    return Order(column or "date", role in _DESCENDING, limit, keeps_ties=is_by_number and limit == 1)


def _is_verb(parse: Parse, cue: range) -> bool:
    """As in "how long do my meetings last?"."""
    return parse.sentence.phrase(cue) == "last" and bool(parse.head and parse.head.stop == cue.start)


def _is_part_of_bound(parse: Parse, cue: range) -> bool:
    """As "least" is of "at least 4", and "max" of "max 30 minutes"."""
    sentence = parse.sentence
    bound = next((span for span in sentence.cues("at_least", "at_most") if cue.start in span), None)
    return bool(bound and (len(bound) > 1 or sentence.number(bound.stop) or sentence.number(bound.start - 2)))


def _number_ranked(parse: Parse, cue: range) -> Column | None:
    """The word after the cue decides, as in "highest rated"; then the cue, as in "longest"; then any other word."""
    sentence, columns = parse.sentence, parse.columns("number")
    has_distance = any(conversion(keys.unit_of_key(column), "km") for column in columns)
    if has_distance and sentence.phrase(cue) in ("fastest", "quickest", "slowest"):
        return None  # the fastest run is not the briefest
    if "took" in sentence.words and sentence.phrase(cue) == "longest":  # a time, and not a length
        columns = [column for column in columns if keys.strength(column, "took")]
    following = [cue.stop] if cue.stop not in sentence.taken else []
    noun = parse.head if parse.head and sentence.is_a(cue.start, "sizing") else ()  # "the biggest expense"
    for words in (following, cue, None, noun):
        if column := keys.pointed_at(parse, columns, cue.stop, by=words):
            return column
    return keys.nearest_in_meaning(parse, columns, cue.stop)


def _date_ranked(parse: Parse, cue: range) -> Column | None:
    is_of_age = parse.sentence.word(cue.start) in ("oldest", "newest")
    return (year_column(parse) if is_of_age else None) or date_column(parse, cue.start)
