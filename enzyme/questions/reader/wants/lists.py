"""Reading a question as a list, a count or a sum. It is one only if every word is accounted for."""

from dataclasses import replace

from enzyme.questions.evidence import Want
from enzyme.questions.reader.language.lexicon import is_plural
from enzyme.questions.reader.language.sentence import span_at
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import kinds, logic
from enzyme.questions.reader.scope.conditions import read_conditions
from enzyme.questions.reader.wants.leftovers import account_for_the_rest
from enzyme.questions.reader.wants.measures import counting_cue, is_worth_adding, read_measure
from enzyme.questions.reading import Reading
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import meeting_all
from enzyme.search.listing.tasks import TaskFilter


def read_list(parse: Parse, previous: Reading | None = None) -> Reading | None:
    sentence = parse.sentence
    kinds.read_marked(parse)
    is_marked = bool(parse.found or sentence.cue("links_to", "links_from", "orphan") or _asks_where_mentioned(parse))
    kinds.read_head(parse)
    measure = read_measure(parse, previous.measure if previous else None)
    if not measure:
        kinds.read_implied_kind(parse)
    counting = None if measure else counting_cue(parse) or _totals_its_head(parse)
    if not (measure or counting or previous or _asks_for_notes(parse)):
        return None
    if counting and not previous and _counts_something_else(parse, counting):
        return None
    sentence.take(counting)
    order = read_conditions(parse)
    _read_unknown_head(parse)
    if counting and not (previous or parse.head or _counts_a_condition(parse, counting)):
        return None
    if previous and not (measure or counting or sentence.cue("list")):
        measure = previous.measure
    is_count = bool(measure or counting or keeps_counting(parse, previous))

    if not account_for_the_rest(parse, is_count=is_count, is_measure=bool(measure)):
        return None
    conditions = logic.combined(parse)
    if not logic.is_settled(parse):
        return None
    want: Want = "count" if is_count else "list"
    reading = Reading(want, conditions=conditions, order=order, measure=measure)
    if not (measure or previous or is_marked or _is_a_list(parse, reading)):
        return None
    if _names_tasks(parse, reading):
        return replace(reading, want="count" if is_count else "tasks", tasks=TaskFilter())
    return reading if _is_believable(parse, reading, is_follow_up=bool(previous)) else None


def keeps_counting(parse: Parse, previous: Reading | None) -> bool:
    """After a count, "and in June?" is a count too, but "which ones?" is a list."""
    return bool(previous and previous.want == "count" and not parse.sentence.has_a("relisting"))


def _asks_for_notes(parse: Parse) -> bool:
    """ "What books did I read" asks for books. "What do my notes say" asks what they say."""
    sentence, head = parse.sentence, parse.head
    opening = sentence.word(0)
    if sentence.is_a(0, "opens_fact"):
        return sentence.phrase(range(2)) == "is there" or _asks_where_mentioned(parse)
    if opening == "who" and head and head.start > 0:
        return sentence.word(1) in ("are", "is") and parse.is_plural
    if opening == "what" and head:
        return {"do", "does", "did"}.isdisjoint(sentence.words[: head.start])
    return True


def _asks_where_mentioned(parse: Parse) -> bool:
    sentence = parse.sentence
    return sentence.word(0) == "where" and any(word.startswith("mention") for word in sentence.words)


def _totals_its_head(parse: Parse) -> range | None:
    """With no key to add up, "total books" counts them."""
    return parse.sentence.cue("sum") if parse.is_plural else None


def _counts_something_else(parse: Parse, cue: range) -> bool:
    """ "How many children does my friend have" does not count the notes on friends."""
    sentence = parse.sentence
    if parse.head:
        return any(sentence.is_a(at, "auxiliary") for at in range(cue.stop, parse.head.start))
    if parse.found or sentence.has_marks:
        return False
    names = [span for span in sentence.spans(kinds.LONGEST_COLLECTION_WORDS) if span.start == cue.stop]
    return not parse.vocabulary.may_name_value([sentence.phrase(span) for span in names])


def _counts_a_condition(parse: Parse, cue: range) -> bool:
    """As in "how many #ideas" or "how many sci-fi"."""
    return any(span.start == cue.stop or parse.sentence.tokens[span.start].is_marked for span, _ in parse.found)


def _read_unknown_head(parse: Parse) -> None:
    """In "Mexican places", the value says which notes are meant, whatever the vault calls them."""
    sentence = parse.sentence
    for span, condition in parse.found:
        is_before_plural = span.stop in sentence.topic() and is_plural(sentence.word(span.stop))
        is_a_name = sentence.word(span.stop) == "s" or sentence.is_a(span.start - 1, "auxiliary")
        if not parse.head and condition.values and is_before_plural and not is_a_name:
            parse.set_head(span_at(span.stop), is_plural=True)


def _is_a_list(parse: Parse, reading: Reading) -> bool:
    """Rather than a question about one note, such as "what is the budget for the roof?"."""
    sentence, order = parse.sentence, reading.order
    if parse.is_plural or (parse.head is not None and order and order.limit):
        return True
    if parse.head and sentence.word(sentence.before_articles(parse.head.start)) == "in":  # "what's in the archive?"
        return sentence.word(0) == "what" and len(reading.conditions) == 1
    if order and order.limit and isinstance(order.by, Column):  # "my worst grade"
        return all(condition.slot != "about" for condition in reading.conditions)
    asks_for_a_value = sentence.word(0) == "what" and sentence.is_a(2, "article") and not parse.head
    tests = [it for it in reading.conditions if it.column and it.words and it.slot != "kind"]
    asks_about = not parse.head and "about" in sentence.words
    return bool(tests) and not asks_for_a_value and not asks_about


def _names_tasks(parse: Parse, reading: Reading) -> bool:
    """ "My errands" are tasks, if it is only ever tasks that are tagged #errand."""
    if not parse.head or len(reading.conditions) != 1 or reading.order or reading.measure:
        return False
    (kind,) = reading.conditions
    says_notes = parse.sentence.has_a("any_note")
    return not says_notes and kind.slot == "kind" and parse.vocabulary.tasks.stand_in_each_note_of(kind)


def _is_believable(parse: Parse, reading: Reading, *, is_follow_up: bool) -> bool:
    """A guess that matches nothing was a wrong guess. So is "the highest average", which needs groups."""
    conditions = reading.conditions if is_follow_up else [*reading.conditions, *parse.given]
    if parse.is_guess and not meeting_all(conditions, parse.vocabulary.everything).any():
        return False
    if not reading.measure:
        return True
    if reading.order and reading.order.limit in (None, 1):
        return False
    return is_worth_adding(parse, reading.measure, reading.conditions)
