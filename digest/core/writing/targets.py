"""A request in; out, the one note that it is to change, and its words without that note's name."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from digest.core.tools import ToolError
from digest.core.writing.daily import todays_note
from digest.core.writing.disk import writable_path
from digest.core.writing.job import Job, Undirected
from digest.core.writing.mentions import Mention, mentions_in, without
from digest.core.writing.note import Line, Note
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.sentences import described_by
from digest.core.writing.words import stems
from enzyme import fold

LEAST_SHARED_WORDS = 2  # between a request and a note that it does not name
_SEARCHED_NOTES = 5
# Before "to X", these words show that X is the note: "Add a task to X to call Y".
_ONLY_A_KIND = re.compile(r"(?i)((an?|another|this|that|the following)( +\w+){0,2})? *")
_THEIR_NOTE = re.compile(r"(?i)\b(to|in|into|on) +(her|his|their|its) +(note|page|file)\b")
_CONDITION = re.compile(r"(?i)[ ,]*(but|if|only if|unless|except|provided|as long as)\b")


@dataclass(frozen=True, slots=True)
class Target:
    """`words` are those after the verb, less the phrases that named the note and its `section`."""

    note: Note
    words: str
    section: Line | None = None

    @property
    def lines(self) -> list[Line]:
        return self.note.section(self.section) if self.section else self.note.lines


def named_notes(job: Job, text: str) -> list[Mention]:
    shown = [source.file_path for source in reversed(job.context.transcript.ledger.by_number.values())]
    known = list(dict.fromkeys([*reversed(job.written), *shown]))
    return mentions_in(text, lambda name: job.index.resolve(name, among=known))


def destination(job: Job, request: Request) -> Mention | None:
    """The note that something is to be added to."""
    found = named_notes(job, request.wording)
    offset = len(request.wording) - len(request.rest)
    theirs = _THEIR_NOTE.search(hide_quotes(request.wording), offset)
    if theirs and len(found) == 1 and found[0].end <= theirs.start():  # "add Dana's address to her note"
        return replace(found[0], start=theirs.start(), end=theirs.end(), preposition=theirs[1], is_certain=True)
    if request.describes_first:  # in "summarise Roof and save it", Roof is only read
        found = [it for it in found if it.start >= offset]
    places = [it for it in found if it.is_a_place or (it.ends_phrase and _follows_a_part(request, it))]
    if not places:  # "Tag Roof with #house", "Shopping list: add eggs"
        is_object = request.verb in ("tag", "link")
        places = [it for it in found if (it.start == offset and is_object) or it.end <= offset]
    leading = [it for it in places if it.start < offset or _ONLY_A_KIND.fullmatch(request.wording[offset : it.start])]
    if leading and not re.search(r"(?i)\b(link|reference)s?\b", request.wording[offset : leading[0].start]):
        return leading[0]
    return max(reversed(places), key=lambda it: it.is_certain, default=None)


def subject(job: Job, request: Request) -> Mention | None:
    """The note in which something is to change. In "change the roofer to Dana", Dana is not it."""
    found = named_notes(job, request.wording)
    found = [it for it in found if it.preposition != "to" or re.search(r"(?i)changes? $", request.wording[: it.start])]
    named = [it for it in found if it.kind != "last"] or found

    def sureness(it: Mention) -> tuple[bool, bool, bool]:
        return it.is_a_container, it.is_certain, it.preposition == "in"

    return max(named, key=sureness, default=None)


def target_of(job: Job, request: Request, mention: Mention, *, may_be_new: bool = False) -> Target:
    if request.action != "rewrite" and _CONDITION.match(request.wording, mention.end):
        raise Undirected  # code cannot judge it, and would take it for words to write
    note = _note_of(job, mention, may_be_new)
    offset = len(request.wording) - len(request.rest)
    words = request.rest
    if mention.start >= offset:
        words = without(words, mention.start - offset, mention.end - offset)
    headings = {fold(line.heading[1]): line for line in reversed(note.lines) if line.heading}
    if mention.heading and fold(mention.heading) not in headings:
        raise ToolError(f"{note.path} has no heading {mention.heading}.")
    if mention.heading:
        return Target(note, words, headings[fold(mention.heading)])
    if mention.start < offset:  # "Under Decisions in Roof, add ..."
        in_lead = within_section(note, without(request.lead, mention.start, mention.end)).section
        if in_lead:
            return Target(note, words, in_lead)
    return within_section(note, words)


def within_section(note: Note, words: str) -> Target:
    for line in sorted(note.lines, key=lambda line: -len(line.text)):
        if line.heading and line.heading[1]:
            name = rf"(?:the +|my +)?[\"“']?(?:#+ *)?{re.escape(line.heading[1])}[\"”']?"
            phrase = (
                rf"\b(?:under|to|in|into|from) +(?:the +(?:section|heading) +)?{name}(?: +(?:section|heading|list))?"
            )
            if found := re.search(rf"{phrase}(?= *$|,| +(?:that|saying|to|about)\b)", words, re.IGNORECASE):
                return Target(note, without(words, *found.span()), line)
    return Target(note, words)


def searched_target(job: Job, request: Request) -> Target:
    """For a change that names no note: the only note that has a line with the most of the request's words."""
    described = described_by(request.rest)
    asked = described or stems(f"{request.wording} {request.dictated}")
    least_shared = len(described) or LEAST_SHARED_WORDS
    if len(asked) < least_shared:
        raise Undirected
    found = job.index.catalyze(request.text, limit=_SEARCHED_NOTES, folders=job.folders, tags=job.tags).results
    shared = {
        result.file_path: max(len(asked & stems(line)) for line in result.content.split("\n"))
        for result in found
        if result.file_path.endswith(".md")
    }
    best = [path for path, count in shared.items() if count == max(least_shared, *shared.values())]
    if len(best) != 1:
        raise Undirected
    return Target(Note.load(job.files, best[0]), request.rest)


def last_note(job: Job) -> str | None:
    """The note that "that note" means: the one source of the last answer, or else the last that was written."""
    transcript = job.context.transcript
    numbers = transcript.exchanges[-1].sources if transcript.exchanges else []
    paths = {transcript.ledger.by_number[number].file_path for number in numbers}
    return paths.pop() if len(paths) == 1 else next(reversed(job.written), None)


def path_of(job: Job, mention: Mention) -> str | None:
    if mention.kind == "open":
        return job.open_note or job.files.open_note() or last_note(job)
    if mention.kind == "today":
        return todays_note(job.files)[0].path
    return last_note(job) if mention.kind == "last" else mention.path


def _follows_a_part(request: Request, mention: Mention) -> bool:
    """As in "the Tasks section of Roof"."""
    part = re.search(r"(?i)\b(to|in|under) .*\b(section|heading|list|table) $", request.wording[: mention.start])
    return mention.preposition == "of" and part is not None


def _note_of(job: Job, mention: Mention, may_be_new: bool) -> Note:
    if mention.kind == "today":
        own = job.index.resolve(mention.name) if mention.name.casefold() in ("journal", "diary") else None
        return Note.load(job.files, own) if own else todays_note(job.files)[0]
    path = path_of(job, mention)
    if path is None and mention.kind != "link":
        raise ToolError(f'It is not clear which note "{mention.name}" means: name it, as in [[Title]].')
    if mention.path:
        _refuse_namesakes(job, mention.name, mention.path)
    path = writable_path(job.files, path or mention.name)
    return Note(path, b"") if may_be_new and not job.files.file(path).exists() else Note.load(job.files, path)


def _refuse_namesakes(job: Job, name: str, path: str) -> None:
    """A guess between two notes of one name could change the wrong one."""
    title = fold(PurePosixPath(path).stem)
    is_known = path in job.written or any(
        it.file_path == path for it in job.context.transcript.ledger.by_number.values()
    )
    if is_known or "/" in name or "/" not in path or fold(name.removesuffix(".md")) != title:
        return
    if sum(fold(other) == title for other in job.index.note_names()) > 1:
        raise ToolError(f"Several notes are called {name}: give its folder too, as in [[{path.removesuffix('.md')}]].")
