"""Reading a question as a list, a count or a sum. It is one only if every word is accounted for."""

import numpy as np

from enzyme.artifact.tables import CREATED
from enzyme.questions.evidence import Want
from enzyme.questions.reader import quantities, subjects
from enzyme.questions.reader.lexicon import is_plural, lexicon
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.periods import date_column, read_period
from enzyme.questions.reading import Measure, Occasions, Reading
from enzyme.search.listing import naming
from enzyme.search.listing.order import Order
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.text.terms import name_key, term_ids
from enzyme.vault.dates import MONTHS

_TIME_WORDS = frozenset(("this", "last", "week", "month", "year", *MONTHS))
MOST_UNKNOWN_WORDS = 3  # beyond this, a question is about an event or an idea, not a filter
_NEVER_LISTS = ("why", "where", "when", "how", "whose", "is", "was", "does", "should", "can")
_FRAME = ("list", "note", "links_to", "links_from", "mentions", "sum", "written", "narrowing", "pointer", "occasion")


def read_list(parse: Parse, previous: Reading | None) -> Reading | None:
    sentence = parse.sentence
    subjects.read_marked(parse)
    is_marked = bool(parse.found or sentence.cue("links_to", "links_from", "orphan"))
    subjects.read_head(parse)
    if parse.head and sentence.word(parse.head.start) in ("pages", "page") and not sentence.cue("links_to", "mentions"):
        sentence.taken.difference_update(parse.head if parse.vocabulary.properties.column("pages") else ())
        parse.head = parse.head if parse.head.start in sentence.taken else None
    measure = quantities.read_measure(parse, previous.measure if previous else None)
    is_count = bool(sentence.cue("count"))
    if not (measure or is_count or previous or _asks_for_notes(parse)):
        return None
    counted = sentence.cue("count")
    sentence.take(counted)
    order = read_conditions(parse)
    _read_unknown_head(parse)
    if counted and not previous and not _counts_its_head(parse, counted):
        return None
    if not measure and previous and not is_count and not sentence.cue("list"):
        measure = previous.measure
    if not _account_for_the_rest(parse, is_open=bool(measure or is_count or previous or sentence.cue("list"))):
        return None
    conditions = parse.conditions()
    if sentence.rest(lexicon().doing):
        return None

    has_test = any(it.column and it.slot != "kind" for it in conditions)
    is_listable = parse.is_plural or has_test or is_marked or (parse.head and order)
    if not (measure or previous or is_listable) or not (
        conditions or order or is_count or measure or previous or parse.is_plural
    ):
        return None
    notes = meeting_all([*conditions, *(() if previous else parse.given)], parse.vocabulary.everything)
    if (parse.is_guess and not notes.any()) or (measure and not _is_worth_adding(parse, measure, conditions)):
        return None
    keeps_count = previous and previous.want == "count" and not _says_list(parse)
    want: Want = "count" if measure or is_count or keeps_count else "list"
    return Reading(want, conditions=conditions, order=order, measure=measure)


def read_occasions(parse: Parse, previous: Reading | None) -> Reading | None:
    """ "How many times did I run in May?", "Which days did I swim?" and "When did I last see Ada?"."""
    sentence = parse.sentence
    end, count = sentence.cue("last_time", "first_time"), sentence.cue("count", "list")
    unit = sentence.cue_after(0, "occasion") or (count and sentence.cue_after(count.stop, "occasion", gap=1))
    is_count = bool(sentence.cue("count"))
    if not (end or previous or ((unit or is_count) and parse.is_first_person)):
        return None
    is_loose = not (end or unit or previous or sentence.phrase(count or range(0)) in ("how often", "how frequently"))
    is_latest = bool(sentence.cue("last_time"))
    sentence.take(end, count if not end else None, unit)
    subjects.read_marked(parse)
    if is_loose and (len(sentence.rest(lexicon().doing, _TIME_WORDS)) != 1 or not _is_done_by_user(parse)):
        return None
    subjects.read_head(parse)
    read_conditions(parse, are_dated=True)
    parse.take_key_words()
    sentence.take_frame("narrowing", "pointer", "occasion", "sum", "note")
    conditions = parse.conditions()
    names_something = any(it.slot != "period" for it in conditions)
    rest = sentence.rest(lexicon().meeting) if names_something or len(sentence.rest()) > 1 else sentence.rest()
    if names_something:
        rest = [
            at for at in rest if sentence.plain[at] not in lexicon().doing or not any(it.column for it in conditions)
        ]
    if len(rest) == 1 and parse.has_comparison and _is_mere_verb(parse, rest[0]):
        rest = []
    if len(rest) > MOST_UNKNOWN_WORDS or sentence.cue("not") or not (rest or names_something or previous):
        return None
    words = sentence.text_of(rest)
    occasions = Occasions(words, term_ids(words), is_by_day=bool(unit and sentence.phrase(unit) in ("days", "dates")))
    if previous and previous.occasions and not rest:
        occasions = previous.occasions
    if end:
        order = Order(date_column(parse, end.stop) or "date", is_latest, limit=1)
        return Reading("list", conditions=conditions, order=order, occasions=occasions)
    keeps_count = previous and previous.want == "count" and not _says_list(parse)
    return Reading("count" if is_count or keeps_count else "list", conditions=conditions, occasions=occasions)


def read_conditions(parse: Parse, *, are_dated: bool = False) -> Order | None:
    """Names of several words come first, so that "The Last Mile" is not taken for an order."""
    subjects.read_links(parse)
    subjects.read_things(parse, shortest=2, are_dated=are_dated)
    quantities.read_years(parse)
    read_period(parse)
    order = quantities.read_order(parse)
    quantities.read_comparisons(parse)
    subjects.read_things(parse, are_dated=are_dated)
    if cue := parse.sentence.cue("orphan"):
        parse.add(cue, naming.unlinked(parse.tables))
    parse.take_key_words()
    return order


def _is_done_by_user(parse: Parse) -> bool:
    """ "How many runs did I do" counts occasions; "how many cousins do I have" does not."""
    return any(word in parse.sentence.plain for word in ("do", "done", "go", "log", "logged")) and (
        "did" in parse.sentence.plain or "done" in parse.sentence.plain
    )


def _says_list(parse: Parse) -> bool:
    return any(word in ("which", "list", "show", "name") for word in parse.sentence.plain)


def _asks_for_notes(parse: Parse) -> bool:
    """ "What books did I read" asks for books. "What do my notes say" asks what they say."""
    sentence, opening = parse.sentence, parse.sentence.word(0)
    if opening in _NEVER_LISTS and sentence.phrase(range(2)) not in ("can you", "is there", "can i"):
        return False
    if opening == "who":
        return not parse.head or parse.head.start == 0 or (sentence.word(1) in ("are", "is") and parse.is_plural)
    auxiliary = next(
        (at for at, word in enumerate(sentence.plain) if word in ("do", "does", "did")), len(sentence.plain)
    )
    return not (opening == "what" and parse.head and auxiliary < parse.head.start)


def _read_unknown_head(parse: Parse) -> None:
    """In "Mexican places", the value says which notes are meant, whatever the vault calls them."""
    for span, condition in () if parse.head else parse.found:
        if condition.values and span.stop in parse.sentence.rest() and is_plural(parse.sentence.word(span.stop)):
            parse.head, parse.is_plural = range(span.stop, span.stop + 1), True
            parse.sentence.take(parse.head)


def _counts_its_head(parse: Parse, cue: range) -> bool:
    """ "How many children does my friend have" does not count the notes on friends."""
    if not parse.head:
        return any(span.start == cue.stop or not parse.sentence.word(span.start) for span, _ in parse.found)
    between = parse.sentence.plain[cue.stop : parse.head.start]
    return not any(word in ("do", "does", "did", "is", "are", "was", "were", "have", "has") for word in between)


def _account_for_the_rest(parse: Parse, *, is_open: bool) -> bool:
    """Words that the vault has no name for may still stand in the notes' text."""
    sentence = parse.sentence
    mention = sentence.cue("mentions")
    introduced = mention or next(
        (at for at, word in enumerate(sentence.plain) if word in ("with", "on", "for", "at", "by", "from", "in")), None
    )
    sentence.take_frame(*_FRAME)
    negations = {at for role in ("not", "or") for span in sentence.cues(role) for at in span}
    rest = [at for at in sentence.rest(lexicon().doing) if at not in negations]
    if not rest or (len(rest) == 1 and _is_mere_verb(parse, rest[0])):
        sentence.taken.update(rest)
        return True
    start = mention.start if mention else introduced
    is_before_head = bool(parse.head and rest[-1] == parse.head.start - 1 and parse.has_kind)
    is_introduced = isinstance(start, int) and start < rest[0] and bool(mention or parse.has_kind or parse.used_columns)
    is_one_phrase = rest[-1] - rest[0] <= len(rest)
    if (
        len(rest) > MOST_UNKNOWN_WORDS
        or not is_one_phrase
        or not (is_introduced or is_before_head)
        or not (is_open or mention)
    ):
        return False
    parse.add(range(rest[0], rest[-1] + 1), naming.saying(parse.snapshot, sentence.text_of(rest)))
    parse.is_guess = True
    return True


def _is_mere_verb(parse: Parse, position: int) -> bool:
    """Beside a plain test of a named key, as in "did I walk over 10000 steps", the verb adds nothing."""
    sentence = parse.sentence
    is_verb = sentence.word(position - 1) in ("i", "we") or sentence.word(position).endswith("ing")
    names_key = any(name_key(column.name) in sentence.plain for column in parse.used_columns)
    return is_verb and (names_key or parse.has_comparison)


def _is_worth_adding(parse: Parse, measure: Measure, conditions: list[Condition]) -> bool:
    """ "How much did the boiler cost" asks for one note's value, which is a fact."""
    column = measure.column
    values = np.count_nonzero(meeting_all(conditions, parse.vocabulary.everything)[column.notes])
    for condition in conditions:
        homes = condition.subject.homes if condition.subject else None
        if homes is not None and values <= np.count_nonzero(homes[column.notes]):
            return False
    is_dated = parse.tables.note_stated_days[column.notes, CREATED].any()
    return bool(values > 1 or (not parse.is_guess and (values or is_dated)))
