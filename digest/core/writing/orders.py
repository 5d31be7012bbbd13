"""A request in; out, one request for each change that it orders, each to a single note."""

import re
from dataclasses import replace

from digest.core.writing.job import Job
from digest.core.writing.mentions import Mention
from digest.core.writing.requests import Request, hide_quotes, later_orders, read_request
from digest.core.writing.targets import destination, named_notes, subject

MOST_CLAUSES = 5  # each with a verb of its own, in one prompt

_AND = re.compile(r"(?i),? +and +|, +")
_TAKES_A_NOTE = re.compile(r"(?i)\b(to|that|links?)\b")  # in "a task to talk to Dana and Ines", Dana is no place


def orders_in(job: Job, request: Request) -> list[Request]:
    return [order for clause in _clauses(job, request) for order in _one_for_each_note(job, clause)]


def _clauses(job: Job, request: Request) -> list[Request]:
    """In "add a task to call Dana and fix the gutter", the fixing is not one."""
    clauses = [request]
    while len(clauses) < MOST_CLAUSES and clauses[-1].action != "create":
        pairs = ((read_request(head), read_request(tail)) for head, tail in later_orders(clauses[-1]))
        pair = next(([one, two] for one, two in pairs if one and two and _stand_apart(job, one, two)), None)
        if pair is None:
            break
        clauses[-1:] = pair
    return clauses


def _stand_apart(job: Job, first: Request, second: Request) -> bool:
    if first.action != "add":
        return subject(job, first) is not None
    named = destination(job, second) if second.action == "add" else subject(job, second)
    return destination(job, first) is not None and named is not None and bool(named.preposition)


def _one_for_each_note(job: Job, request: Request) -> list[Request]:
    """One verb can serve several: "tag Roof and Garden with #house", "add eggs to Shopping and garlic to Dal"."""
    words = request.rest
    notes = [] if request.action == "create" else [it for it in named_notes(job, words) if _is_whole(words, it)]
    first = next((it for it in notes if _is_changed(request, it)), None)
    joint = _AND.match(words, first.end) if first else None
    if not (first and joint) or _TAKES_A_NOTE.search(hide_quotes(words[: first.start])):
        return [request]

    series = [first]
    for note in notes:
        if _AND.fullmatch(words, series[-1].end, note.start):
            series.append(note)
    if len(series) > 1:
        before, after = words[: first.start], words[series[-1].end :]
        names = (f"{'' if it.preposition else first.preposition} {words[it.start : it.end]}".strip() for it in series)
        return [replace(request, rest=f"{before}{name}{after}") for name in names]
    if any(note.start > first.end and note.preposition and _is_changed(request, note) for note in notes):
        others = _one_for_each_note(job, replace(request, rest=words[joint.end() :]))
        return [replace(request, rest=words[: first.end]), *others]
    return [request]


def _is_whole(words: str, note: Mention) -> bool:
    """Not as in "Dana's sauce"."""
    return note.ends_phrase and not words.startswith(("'", "’"), note.end)


def _is_changed(request: Request, note: Mention) -> bool:
    """Whether it stands where the note to change would."""
    if request.action == "add":
        return note.is_a_place or (request.verb == "tag" and note.start == 0)
    return note.is_a_container
