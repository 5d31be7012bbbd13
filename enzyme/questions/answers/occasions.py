"""The days on which something happened: each dated note that records it, with the line that does."""

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED
from enzyme.questions.answers.request import Request, counted
from enzyme.questions.answers.tabular import MOST_ROWS, Match, columns_to_show, tabulated
from enzyme.questions.evidence import Evidence
from enzyme.questions.reading import Occasions
from enzyme.search.listing import naming
from enzyme.search.listing.mentions import lines_in, mentions_in, tells_of
from enzyme.search.listing.order import Order, in_order
from enzyme.search.listing.properties import Column


def list_occasions(request: Request, occasions: Occasions) -> Evidence | None:
    """None if the notes are no log of this thing, so that it is better searched for."""
    order = request.reading.order
    passages = request.vocabulary.snapshot.ranker.passage_keywords.holding_all(occasions.terms)
    matches = _matches(request, occasions, passages)
    if (occasions.terms or order) and not _is_a_log(request, occasions, len(matches)):
        return None

    noun = "day" if occasions.is_by_day else "note"
    recording = f" that record “{occasions.words}”" if occasions.terms else ""
    words = request.scope_words(f"{noun.capitalize()}s{recording}")
    headline = matches[0].cells[0] if order and order.limit == len(matches) == 1 else counted(len(matches), noun)
    return tabulated(request, words, headline, len(matches), ["Date", "Note", "Line"], matches[:MOST_ROWS])


def _is_a_log(request: Request, occasions: Occasions, matches: int) -> bool:
    if any(condition.slot == "period" for condition in request.conditions):
        if matches or not occasions.terms:
            return matches > 0
        at_any_time = naming.recording(request.vocabulary.snapshot, occasions.words).notes
        return bool((at_any_time & request.vocabulary.everything).sum() > 1)  # then none is an answer
    if request.reading.order:
        return matches > 0
    return matches > 1  # a single line may well say "three times"


def _matches(request: Request, occasions: Occasions, passages: Array) -> list[Match]:
    tables, order = request.tables, request.reading.order or Order("date")
    notes = request.scope()
    dated_by = next((column for column in columns_to_show(request) if column.kind == "date"), None)
    if not dated_by:  # a note that states no day, or a day to come, records nothing
        days = tables.note_stated_days[:, CREATED]
        notes &= (days > 0) & (days <= request.today.toordinal())
    if isinstance(order.by, Column):
        notes &= order.by.bearers
    if occasions.terms:
        notes &= np.bincount(tables.passage_note[passages], minlength=len(notes)) > 0

    matches: dict[str | int, Match] = {}
    ranking = order if order.keeps_ties and not occasions.terms else order._replace(limit=None)
    for note in in_order(tables, notes, ranking).tolist():
        if found := _record_in(request, note, occasions, passages):
            line, text = found
            name, day = request.vocabulary.name_of(note), _day_of(request, note, dated_by)
            match = Match(note, line, [day, name, text.strip()], text.strip() or name)
            matches.setdefault(day if occasions.is_by_day else note, match)
        if len(matches) == order.limit and not ranking.limit:
            break
    return list(matches.values())


def _day_of(request: Request, note: int, dated_by: Column | None) -> str:
    if dated_by and (positions := dated_by.positions_of(note)):
        return dated_by.text(positions[-1])
    return request.day_of(note)


def _record_in(request: Request, note: int, occasions: Occasions, passages: Array) -> tuple[int, str] | None:
    """The line that shows it, with its number; or None if the note says that it did not happen."""
    tables = request.tables
    if occasions.terms:
        mention = next(mentions_in(tables, note, passages, lambda line: tells_of(line, occasions.terms)), None)
        return (mention.line, mention.text) if mention else None
    subjects = [it.subject for it in request.conditions if it.subject and not it.is_negated]
    lines = lines_in(tables, note) if subjects else []
    if naming := [(line, text) for line, text in lines if any(subject.is_in(text) for subject in subjects)]:
        return next(((line, text) for line, text in naming if tells_of(text, [])), None)  # an open task is no record
    for column in columns_to_show(request):
        for position in column.positions_of(note):
            return column.line(position), f"{column.name}: {column.text(position)}"
    return 1, ""
