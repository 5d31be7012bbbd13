"""A request to add something to a note in; out, that note with the addition.

Words that the user gave go in as they are. The model writes only what the user describes, such as "a summary".
"""

import re
from dataclasses import replace

from digest.core.tools import ToolError
from digest.core.writing.changes import ends_in_list, with_paragraph, with_property, with_tag, yaml_text
from digest.core.writing.daily import todays_note
from digest.core.writing.drafting import last_answer, refers_back, without_dead_links
from digest.core.writing.job import TEXT, Job, Undirected
from digest.core.writing.material import material_for, relevant_lines
from digest.core.writing.mentions import Mention
from digest.core.writing.note import Line, Note
from digest.core.writing.placing import CHOICE_TOKENS, Form, place_in, placed
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.targets import Target, destination, named_notes, target_of, within_section
from digest.core.writing.words import stems, unquoted
from enzyme import Claim, EnzymeError, Known

ADDITION_TOKENS = 600
ROW_TOKENS = 150
LONGEST_CHOICE_WORDS = 12  # of a statement whose phrases the model chooses among

_KIND = re.compile(
    r"(?i)(?:(?:an?|another|one|this|the following|the)\b *(?:new +|quick +|short +)?)?"
    r"(?:(?P<task>task|to-?do|reminder|checkbox|action item)|(?P<item>bullet(?: point)?|item)"
    r"|line|note|entry|sentence|text|comment|words?|fact)?s?"
    r" *(?:$|(?P<joint>that says|that reads|that|saying|reading|to|of)\b|: |(?=[\"“'‘`]))"
)
_AS_TASK = re.compile(r"(?i) +as +(an? +)?(new +)?(task|to-?do)s?\b")
_PROPERTY = re.compile(
    r"(?i)(?:an?|the) +(?:new +)?property +(?P<key>[\w -]+?)(?::| with the value| set to| =) +(?P<value>.+)"
)
_VALUE = re.compile(r"(?i)an? +(?P<key>[\w-]+) +of +(?P<value>\S+)")
_HEADING = re.compile(
    r"(?i)(?:an?|the) +(?:new +)?(?:(?:section|heading)(?: +(?:called|named|titled) +| +(?=[\"“'‘]))(?P<after>.+)"
    r"|(?P<before>[\"“'‘].+[\"”'’]) +(?:section|heading))"
)
# What the user describes rather than gives: a kind of writing, or a fact to be looked up.
_DESCRIBED = re.compile(
    r"(?i)\b(summary|paragraph|section|description|conclusion|intro|introduction|overview|outline|recap|explanation"
    r"|sentences?|ideas|questions|tips|steps|suggestions|examples|points|bullets|poem|haiku|table|checklist|heading"
    r"|list of|something|anything|details|ingredients)\b|^(the|what|when|where|how|his|her|their)\b|\w['’]s +\w"
    r"|^(an?|some) +(\w+ +){0,2}(line|note|words?) +(about|on|explaining|describing)\b"
)
_SUMMARY = re.compile(r"(?i)summar|recap")
_TAG = re.compile(
    r"(?i)(?:(?:an?|the) +)?(?P<said>tag +)?(?:as +|with +)?(?P<hash>#)?(?P<tag>[\w/-]+)(?P<called> +tag)?"
)


def add(job: Job, request: Request) -> str:
    request, target = _with_target(job, request)
    note = target.note
    place, words = place_in(request, target)
    if changed := _with_structure(job, request, target, words):
        return job.change(note, changed, "append")

    words, said_task = _AS_TASK.subn("", words)
    kind = _KIND.match(words)
    means_statement = refers_back(words) and request.statement and not request.dictated
    given = _from_statement(job, request, words, note) if means_statement else _given_text(job, request, words, kind)
    text = given or _written_by_model(job, request, target)
    by_model = not given or (refers_back(words) and not (request.dictated or means_statement))
    form: Form = "prose" if by_model or (kind and kind["joint"]) else "either"
    if said_task or (kind and (kind["task"] or kind["item"])):
        form = "item" if kind and kind["item"] else "task"
    return job.change(note, placed(job, target, place, text, form), "append", by_model=by_model)


def _with_target(job: Job, request: Request) -> tuple[Request, Target]:
    """The note may be named after a colon, as in "add a task: call Dana, to Roof"."""
    rejoined = replace(request, rest=f"{request.rest}: {request.dictated}".rstrip("."), dictated="")
    may_rejoin = request.verb == "add" and request.dictated and "\n" not in request.dictated
    for reading in (request, rejoined) if may_rejoin else (request,):
        mention = destination(job, reading)
        if mention and (reading is request or _is_set_off(reading, mention)):
            return reading, target_of(job, reading, mention, may_be_new=True)
    if not _is_a_jotting(request):
        raise Undirected
    return request, within_section(todays_note(job.files)[0], re.sub(r"(?i)^me\b *", "a task ", request.rest))


def _is_set_off(request: Request, mention: Mention) -> bool:
    """Whether a note's name after dictated words is no part of them, as it is in "add a task: drive to Lisbon"."""
    is_marked = request.wording[: mention.start].endswith((", ", '" ')) or mention.is_certain
    return mention.end == len(request.wording) and (is_marked or not _is_a_jotting(request))


def _with_structure(job: Job, request: Request, target: Target, words: str) -> str | None:
    """The note with a new tag, property, heading or table row, if that is what the words ask for."""
    note = target.note
    tag = _TAG.fullmatch(words)
    if tag and (request.verb == "tag" or tag["said"] or tag["hash"] or tag["called"]):
        return with_tag(note, tag["tag"])
    if found := _PROPERTY.fullmatch(f"{words}: {request.dictated}" if request.dictated else words):
        return with_property(note, found["key"], yaml_text(unquoted(found["value"])))
    if (found := _VALUE.fullmatch(words)) and _is_a_property(job, found["key"]):
        if found["key"].casefold() in map(str.casefold, note.properties):
            raise ToolError(f"{note.path} already has {found['key']}: ask to set it, if it is to change.")
        return with_property(note, found["key"], yaml_text(unquoted(found["value"])))
    found = _HEADING.fullmatch(words)
    name = found and (found["after"] or found["before"])
    if name and not re.search(r"(?i)\b(with|about|that|listing|saying|summari[sz]ing)\b", hide_quotes(name)):
        return with_paragraph(note, target.lines, f"## {unquoted(name)}\n{request.dictated}")
    if re.search(r"(?i)\brow\b|\b(to|in) the table\b", hide_quotes(words)) and (table := _last_table(target.lines)):
        return note.spliced(table[-1].end, table[-1].end, _row(job, request, note, table))
    return None


def _is_a_property(job: Job, name: str) -> bool:
    """Of any note. That tells "a rating of 9" from "a pinch of salt"."""
    try:
        return job.index.list(where=[name], limit=1).total > 0
    except EnzymeError:
        return False


def _is_a_jotting(request: Request) -> bool:
    """Something to keep, with no place named, goes in today's note."""
    if request.verb == "remind":
        return request.rest.casefold().startswith("me to ")
    if request.verb == "add":
        kind = _KIND.match(request.rest)
        return bool(kind and kind["task"])
    says_down = bool(re.search(rf"(?i)\b{request.verb} +((it|that|this|them) +)?down\b", request.text))
    is_logged = request.verb == "log" and request.rest.casefold().startswith("that ")
    return request.verb in ("jot", "capture", "make", "take") or says_down or is_logged


def _given_text(job: Job, request: Request, words: str, kind: re.Match[str] | None) -> str | None:
    """The very words to add, if the request holds them or points at them."""
    if request.dictated:
        is_plain = not words or (kind and kind.end() == len(words)) or not _DESCRIBED.search(words)
        return unquoted(request.dictated) if is_plain else None
    if refers_back(words):
        return None if request.describes_first else last_answer(job)
    if link := re.match(r"(?i)(an? +)?(link|reference)s? +to\b|(?=to\b)", words):
        linked = [it for it in named_notes(job, words) if it.kind in ("link", "name")]
        if linked and linked[0].start <= link.end() and (link[0] or request.verb == "link"):
            return ", ".join(f"[[{it.name.removesuffix('.md')}]]" for it in linked)
    if kind and kind.end() < len(words):
        return unquoted(words[kind.end() :])
    if not words or (kind and kind.end() == len(words)):
        raise ToolError('The request does not say what to add: give the words, as in "add eggs to [[Shopping]]".')
    if request.verb in ("note", "jot", "log", "record", "mention", "capture"):
        return words
    return None if request.verb == "write" or _DESCRIBED.search(hide_quotes(words)) else unquoted(words)


def _from_statement(job: Job, request: Request, pronoun: str, note: Note) -> str:
    """All of it, unless a list is to get one thing from it: "we are out of tea, add it". The model chooses which."""
    words = request.statement.split()
    if not (re.match(r"(?i)(it|them)\b", pronoun) and ends_in_list(note.body)) or len(words) > LONGEST_CHOICE_WORDS:
        return request.statement
    ends = [at for at, word in enumerate(words) if stems(word)]
    phrases = [" ".join(words[first : last + 1]).strip(",.") for first in ends for last in ends if first <= last]
    choices = list(dict.fromkeys([*phrases, request.statement]))
    prompt = f'Request: {request.text}\n\nGive as "item" just the thing to add to {note.title}.'
    chosen: str = job.ask(prompt, {"item": TEXT | {"enum": choices}}, CHOICE_TOKENS)["item"]
    return chosen if chosen in choices else request.statement


def _written_by_model(job: Job, request: Request, target: Target) -> str:
    note = target.note
    shown = note.excerpt(relevant_lines(job, target.lines if target.section else note.body, request.text))
    others = material_for(job, request, besides=note.path, search=not _SUMMARY.search(request.text))
    job.excerpts += [shown] if shown.content else []
    task = (
        f"Request: {request.text}\n\n"
        'Give as "content" only the new text to add to the note. Do not repeat the note or the request.'
    )
    is_summary = _SUMMARY.search(target.words) and not request.dictated
    if is_summary:
        # Told to add and not to repeat, a small model makes up something new.
        task = f'Write {target.words}. State the main facts, with their names and dates. Give it as "content".'
    prompt = f"{others.text}Note: {note.title}\n{shown.content}\n\n{task}"
    text = without_dead_links(job, job.ask(prompt, {"content": TEXT}, ADDITION_TOKENS)["content"])
    present = {line.text.strip() for line in note.lines if line.text.strip()}
    text = "\n".join(line for line in text.split("\n") if line.strip() not in present).strip()
    if not text:
        raise ToolError("The model wrote nothing new.")
    if is_summary:
        _refuse_invented_dates(text, prompt)
    return text


def _refuse_invented_dates(summary: str, material: str) -> None:
    for kind, (start, end) in Known([Claim(material)]).unknown_details(summary, may_open_with_name=False):
        if kind == "date":
            raise ToolError(f"The model's summary gave a date that the note does not: {summary[start:end]}.")


def _last_table(lines: list[Line]) -> list[Line]:
    rows = [line for line in lines if line.is_prose and line.text.lstrip().startswith("|")]
    starts = [at for at, row in enumerate(rows) if at == 0 or rows[at - 1].end != row.start]
    return rows[starts[-1] :] if rows else []


def _row(job: Job, request: Request, note: Note, table: list[Line]) -> str:
    """The model fills in one cell for each column, so the row always fits."""
    names = [name.strip() or f"column {at}" for at, name in enumerate(table[0].text.strip().strip("|").split("|"), 1)]
    shown = note.excerpt([*table[:2], *table[2:][-2:]])
    job.excerpts.append(shown)
    prompt = f"{shown.content}\n\nRequest: {request.text}\n\nGive the cells of the new row, in the style of the others."
    cells = job.ask(prompt, dict.fromkeys(names, TEXT), ROW_TOKENS)
    if stems(" ".join(cells.values())).isdisjoint(stems(request.text)):
        raise ToolError("The model's row held nothing from the request.")
    return "| " + " | ".join(" ".join(cells[name].replace("|", "\\|").split()) for name in names) + " |\n"
