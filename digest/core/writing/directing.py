"""A request to write in; out, the write, done by code as far as it can be, and an account of it."""

import re
from dataclasses import replace

from digest.core.tools import ToolError
from digest.core.writing.adding import add
from digest.core.writing.drafting import create, refers_back
from digest.core.writing.editing import edit
from digest.core.writing.job import NOTHING_WRITTEN, Job, Outcome, Undirected
from digest.core.writing.mentions import Mention
from digest.core.writing.note import Note
from digest.core.writing.orders import orders_in
from digest.core.writing.requests import Request, asks_for_new_note
from digest.core.writing.targets import Target, destination, searched_target, subject, target_of, within_section
from digest.core.writing.ticking import tick
from digest.core.writing.words import stems
from enzyme import EnzymeError
from enzyme.models.chat import ModelError


def direct(job: Job, request: Request) -> Outcome | None:
    """None if the model must work it out with its tools."""
    reports: list[str] = []
    for order in orders_in(job, request):
        writes_before = len(job.written)
        try:
            reports.append(_carry_out(job, order, follows_a_write=bool(reports)))
        except Undirected:
            if not reports:
                return None
            reports.append(f"Nothing was written for this: {order.verb} {order.rest}")
            break
        except EnzymeError as refusal:
            reports += [f"Changed {path}." for path in job.written[writes_before:]]
            if isinstance(refusal, ModelError) and not reports:
                raise ModelError(f"{NOTHING_WRITTEN} {refusal}") from None
            reports.append(f"{'Nothing more was written.' if reports else NOTHING_WRITTEN} {refusal}")
            break
    return Outcome("\n\n".join(reports), job.usage, "cancelled" if job.stop.is_set() else "stop", job.excerpts)


def _carry_out(job: Job, request: Request, *, follows_a_write: bool) -> str:
    if follows_a_write and not (destination if request.action == "add" else subject)(job, request):
        request = replace(request, lead=f"In [[{job.written[-1]}]]")
    match request.action:
        case "create":
            return _create_or_add(job, request)
        case "add":
            return _create_or_add(job, request) if request.verb == "write" else add(job, request)
        case "tick" | "untick":
            if report := tick(job, request):
                return report
            if request.verb not in ("mark", "set", "cross"):
                raise Undirected
            request = replace(request, action="remove" if request.verb == "cross" else "change")
            request = replace(request, rest=re.sub(r"(?i)^off +", "", request.rest))
    target = _target(job, request)
    if not stems(f"{target.words} {request.dictated}") and not target.section and not request.lead:
        if request.action in ("remove", "move"):
            raise ToolError("digest does not delete, move or rename notes.")
        if request.action == "change":
            raise ToolError(f"The request does not say what to change in {target.note.path}.")
    if request.action == "move" and re.match(r"(?i)(to|into|as)\b", target.words):
        raise ToolError("digest does not delete, move or rename notes.")
    return edit(job, request, target)


def _create_or_add(job: Job, request: Request) -> str:
    """To save or write into a note that exists is to add to it. To draft with no note in view is only to reply."""
    place = destination(job, request)
    exists = place is not None and (place.path is not None or place.kind != "link")
    says_note = re.search(r"(?i)\b(note|page|file|draft)\b|\.md\b", request.rest)
    if place and exists and _adds_to(request, place):
        return add(job, request)
    if request.action == "add" and not place:
        return add(job, request)
    keeps = request.verb in ("save", "store") and (refers_back(request.rest) or request.dictated)
    is_an_answer = re.match(
        r"(?i)(me +)?(an? +)?(\w+ +)?(list of|summary|timeline|overview|table|comparison)", request.rest
    )
    is_a_document = request.verb in ("create", "draft", "compose") and stems(request.rest) and not is_an_answer
    if (
        says_note
        or keeps
        or is_a_document
        or (place and not exists)
        or re.search(r"(?i)\b(called|named|titled)\b", request.rest)
    ):
        return create(job, request)
    raise Undirected


def _adds_to(request: Request, place: Mention) -> bool:
    """In "write an email to Dana", Dana is a person, though she has a note. In "write on Roof", Roof is a topic."""
    if request.verb not in ("write", "save", "store") or asks_for_new_note(request.rest):
        return False
    is_message = re.search(r"(?i)\b(e-?mail|letter|message|reply|card|note)\b.*\bto\b", request.rest)
    return not (request.verb == "write" and not place.is_certain and (is_message or place.preposition == "on"))


def _target(job: Job, request: Request) -> Target:
    if mention := subject(job, request):
        is_loose = not (mention.is_certain or mention.preposition)
        if request.verb in ("give", "make", "turn") and is_loose and mention.start and not request.lead:
            raise Undirected
        target = target_of(job, request, mention)
        if request.verb == "give" and stems(target.words).isdisjoint(stems(" ".join(target.note.properties))):
            raise Undirected  # "give three ideas for Roof" asks for a reply
        return target
    if request.verb in ("give", "make", "turn") or request.action in ("rewrite", "move"):
        raise Undirected  # "make it shorter" is about the last answer
    exchanges = job.context.transcript.exchanges
    if job.written and exchanges and job.written[-1] in exchanges[-1].answer.partition("\n")[0]:
        just_written = Note.load(job.files, job.written[-1])
        if stems(request.rest) & stems(just_written.text):
            return within_section(just_written, request.rest)
    return searched_target(job, request)
