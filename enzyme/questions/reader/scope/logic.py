"""The conditions found in a question go in. They come out joined by each "or", and turned by each "not"."""

from dataclasses import replace

from enzyme.questions.reader.parse import Found, Parse
from enzyme.questions.reader.scope.order import ORDERS
from enzyme.search.listing.scope import Condition


def combined(parse: Parse) -> list[Condition]:
    """An "or" or a "not" whose reach is in doubt stays free, so `is_settled` is false."""
    joined: list[Found] = []
    for found in sorted(parse.found, key=lambda found: found.span.start):
        if joined and _take_alternative(parse, joined[-1], found):
            earlier = joined.pop()
            found = Found(range(earlier.span.start, found.span.stop), earlier.condition.either(found.condition))
        joined.append(found)
    for cue in parse.sentence.cues("not"):
        if (at := _negated_by(parse, cue, joined)) is not None:
            parse.sentence.take(cue)
            joined[at] = Found(joined[at].span, opposite(parse, joined[at].condition))
    return [found.condition for found in joined]


def is_settled(parse: Parse) -> bool:
    return not parse.sentence.cue("not", "or")


def _take_alternative(parse: Parse, first: Found, second: Found) -> bool:
    sentence = parse.sentence
    between = range(first.span.stop, second.span.start)
    is_same_slot = first.condition.slot == second.condition.slot
    if cue := next((span for span in sentence.cues("or") if span.start in between), None):
        if first.span == parse.head and not is_same_slot:  # in "crime books or anything by Ada", or what?
            return False
        sentence.take(cue)
        return True
    # "Horror and comedy films" means either, since no film is both.
    may_be_both = first.condition.slot == "about" or "both" in sentence.words
    is_listed = is_same_slot and not may_be_both and sentence.phrase(between) in ("", "and")
    return is_listed and not (first.condition.notes & second.condition.notes).any()


def _negated_by(parse: Parse, cue: range, joined: list[Found]) -> int | None:
    """The condition after the "not"; or, as in "meetings that Ada was not in", the last one before it."""
    sentence = parse.sentence
    following = next((at for at, found in enumerate(joined) if found.span.start >= cue.stop), None)
    stop = len(sentence.words) if following is None else joined[following].span.start
    # In "books I have not read by Ada", it is the reading that is denied, and no property records that.
    between = [at for at in sentence.unexplained() if cue.stop <= at < stop]
    if any(sentence.is_cue(at, *ORDERS) for at in range(cue.stop, stop)):  # "all but the longest book"
        return None
    if following is not None:
        is_when = joined[following].condition.slot == "period" and parse.has_kind  # "films I did not see in May"
        return following if not between or (is_when and all(sentence.is_a(at, "doing") for at in between)) else None
    if not joined or between:
        return None
    last = joined[-1]
    is_its_subject = cue.start == last.span.stop + 1 and sentence.is_a(last.span.stop, "auxiliary")
    return len(joined) - 1 if is_its_subject and last.span != parse.head else None


def opposite(parse: Parse, condition: Condition) -> Condition:
    """Asked of no kind of note, "not done" is not about every note that has no status."""
    negated, column = condition.negated(), condition.column
    if not column or parse.has_kind:
        return negated
    asks_for_absence = condition.notes is column.holders and column.kind != "checkbox"
    return negated if asks_for_absence else replace(negated, notes=negated.notes & column.bearers)
