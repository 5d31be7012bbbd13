"""Reading a question as a search. Only a plain scope narrows it: "in Paris" is not the note called Paris."""

from functools import reduce

from enzyme.questions.reader.language.sentence import span_at
from enzyme.questions.reader.parse import Parse
from enzyme.questions.reader.scope import kinds, logic, notes, things
from enzyme.questions.reader.scope.notes import Named
from enzyme.questions.reader.scope.order import read_order
from enzyme.questions.reading import Reading
from enzyme.search.listing import naming
from enzyme.search.listing.order import Order
from enzyme.search.listing.scope import Condition

_CLAUSE_ENDS = tuple(",;(?.-–—")


def read_fact(parse: Parse) -> Reading:
    sentence = parse.sentence
    kinds.read_marked(parse)
    parse.found = [found for found in parse.found if found.condition.notes.any()]
    _read_left_out(parse)
    linked = notes.take_linked(parse)
    inside = notes.take_numbered(parse) + [named for named in linked if _is_looked_inside(parse, named)]
    inside += _take_titled(parse)
    order = None if inside else _read_latest(parse)

    conditions = logic.combined(parse)
    if inside:
        conditions.append(naming.called(parse.tables, [named.note for named in inside]))
    elif linked:
        themselves = naming.called(parse.tables, [named.note for named in linked])
        conditions.append(reduce(Condition.either, [notes.about(parse, named) for named in linked], themselves))
    is_narrowed = inside or any(condition.is_negated for condition in conditions)
    return Reading("fact", sentence.untaken_text().strip() if is_narrowed else sentence.question, conditions, order)


def _is_looked_inside(parse: Parse, named: Named) -> bool:
    """ "In [[Roof]]" and "[[Roof]] says" mean that note alone. Otherwise the notes that mention it count too."""
    sentence, span = parse.sentence, named.span
    is_source = sentence.word(span.start - 2) == "according" or sentence.is_a(span.stop, "telling")
    return is_source or sentence.is_a(span.start - 1, "inside")


def _take_titled(parse: Parse) -> list[Named]:
    """As in "the roof note"."""
    sentence, found = parse.sentence, []
    for span in sentence.spans() if "note" in sentence.words else ():
        if sentence.word(span.stop) == "note" and (note := notes.note_called(parse, span)) is not None:
            found.append(Named(span, note))
            sentence.take(span)
    return found


def _read_latest(parse: Parse) -> Order | None:
    """As in "what did we decide in my last meeting with Ada?"."""
    cue = parse.sentence.cue("latest")
    if not cue or not parse.vocabulary.names_collection(parse.sentence.word(cue.stop)):
        return None
    kinds.read_head(parse)
    order = read_order(parse) if parse.head == span_at(cue.stop) else None
    if not order:
        parse.found = [found for found in parse.found if found.span != parse.head]
        return None
    if parse.sentence.is_a(cue.stop + 1, "topic_lead"):
        things.read_things(parse)
    return order


def _read_left_out(parse: Parse) -> None:
    """As in "…, not clippings". A "not" in mid-sentence is part of the question."""
    sentence = parse.sentence
    for cue in sentence.cues("leave_out", "not"):
        start = cue.stop
        while sentence.is_a(start, "article", "inside"):
            start += 1
        before = sentence.question[: sentence.tokens[cue.start].start].rstrip()
        stands_apart = sentence.is_cue(cue.start, "leave_out") or not before or before.endswith(_CLAUSE_ENDS)
        for span in (it for it in sentence.spans(kinds.LONGEST_COLLECTION_WORDS) if it.start == start):
            phrase = sentence.phrase(span)
            ends_in_plural = span.stop == len(sentence.words) and phrase.endswith("s")
            if (stands_apart or ends_in_plural) and (found := parse.vocabulary.collections(phrase)):
                parse.add(span, found[0].negated(), range(cue.start, start))
