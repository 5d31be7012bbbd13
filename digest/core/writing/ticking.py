"""Tasks named by their numbers in the last list, or by their words, in; out, their boxes ticked. No model is needed."""

import re
from collections.abc import Sequence

from digest.core.listing import ListingRow
from digest.core.tools import ToolError
from digest.core.writing.changes import with_box
from digest.core.writing.job import Job
from digest.core.writing.note import Line, Note
from digest.core.writing.requests import Request
from digest.core.writing.targets import Target, subject, target_of
from digest.core.writing.words import stems

MOST_TASKS_SEARCHED = 1000
LEAST_SHARE_MATCHED = 0.6  # of the request's words, that a task must have
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_EVERY = re.compile(r"(?i)\b(all|every|everything|both)\b")
_STATE = re.compile(
    r"(?i)\b(as|to|off|not|yet|done|undone|(in)?completed?|(un)?finished|open|again|number|no|tasks?)\b"
)


def tick(job: Job, request: Request) -> str | None:
    """None if no task matches and the request may be about something else: "mark Roof as finished"."""
    done = request.action == "tick"
    if numbers := numbers_in(request.rest):
        return tick_numbers(job, numbers, done=done)
    mention = subject(job, request)
    if mention and _EVERY.search(request.rest):
        target = target_of(job, request, mention)
        if not stems(_EVERY.sub("", _STATE.sub("", target.words))):
            return _tick_all(job, target, done)
    if mention and (mention.preposition or mention.is_certain):
        target = target_of(job, request, mention)
        asked = stems(_STATE.sub("", f"{target.words} {request.dictated}")) or stems(request.statement)
        notes = [target.note]
    else:
        asked = stems(_STATE.sub("", f"{request.rest} {request.dictated}")) or stems(request.lead)
        if mention and asked <= stems(mention.name):
            return None
        listed = job.index.tasks(done=not done, folders=job.folders, tags=job.tags, limit=MOST_TASKS_SEARCHED).tasks
        paths = dict.fromkeys(task.file_path for task in listed if _matches(asked, task.text))
        notes = [Note.load(job.files, path) for path in paths if path.endswith(".md")]
    tasks = [(note, line) for note in notes for line in note.lines if line.is_task and _is_ticked(line) != done]
    shared = [len(asked & stems(line.text)) if _matches(asked, line.text) else 0 for _, line in tasks]
    best = [task for task, count in zip(tasks, shared, strict=True) if count and count == max(shared)]
    if not best and not re.search(r"(?i)\b(task|to-?do|(un)?tick|check)\b", request.text):
        return None
    if len(best) != 1:
        count = f"{len(best)} tasks match" if best else f"No {'open' if done else 'ticked'} task matches"
        raise ToolError(f"{count} that. Ask for your tasks, then give one's number.")
    note, line = best[0]
    return job.change(note, with_box(note, [line], "x" if done else " "), "edit")


def _tick_all(job: Job, target: Target, done: bool) -> str:
    tasks = [line for line in target.lines if line.item and line.item["box"] in ((" ",) if done else ("x", "X"))]
    if not tasks:
        raise ToolError(f"{target.note.path} has no {'open' if done else 'ticked'} task.")
    return job.change(target.note, with_box(target.note, tasks, "x" if done else " "), "edit")


def numbers_in(words: str) -> list[int]:
    """The numbers, if the words hold nothing else: "tasks 2 and 4 as done", "1-3", "the second one"."""
    words = _STATE.sub("", words).casefold()
    for number, ordinal in enumerate(_ORDINALS, start=1):
        words = re.sub(rf"\b{ordinal}\b", str(number), words)
    if stems(re.sub(r"\b\d{1,4}\b|\b(items|ones)\b", "", words)):
        return []
    spans = re.findall(r"(\d+)(?: *[-–] *(\d+))?", words)
    return list(dict.fromkeys(it for first, last in spans for it in range(int(first), int(last or first) + 1)))


def tick_numbers(job: Job, numbers: Sequence[int], *, done: bool = True) -> str:
    """Every number is checked before any note is changed."""
    listing = job.context.transcript.listing
    if listing is None or listing.want != "tasks":
        raise ToolError("The last list was not of tasks. Ask for your open tasks, then give one's number.")
    notes: dict[str, Note] = {}
    tasks: dict[str, list[Line]] = {}
    for number in numbers:
        if not 1 <= number <= len(listing.rows):
            raise ToolError(f"The last list has no task {number}: it has {len(listing.rows)}.")
        row = listing.rows[number - 1]
        note = notes.get(row.file_path) or notes.setdefault(row.file_path, Note.load(job.files, row.file_path))
        line = _listed_line(note, row)
        if _is_ticked(line) == done:
            raise ToolError(f"Task {number} is already {'ticked' if done else 'open'}.")
        tasks.setdefault(note.path, []).append(line)
    box = "x" if done else " "
    return "\n\n".join(job.change(note, with_box(note, tasks[path], box), "edit") for path, note in notes.items())


def _listed_line(note: Note, row: ListingRow) -> Line:
    """The note may have changed since it was listed, so the line must still have the task's words.

    In the row, these follow the words of its parents.
    """
    words = set(re.findall(r"\w+", row.cells[0].rpartition(" › ")[2].casefold()))
    alike = [line for line in note.lines if line.is_task and words <= set(re.findall(r"\w+", line.text.casefold()))]
    found = [line for line in alike if line.number == row.line] or alike
    if len(found) != 1:
        raise ToolError(f"Task {row.number} is no longer where it was in {note.path}. Ask for the list again.")
    return found[0]


def _matches(asked: set[str], task: str) -> bool:
    return bool(asked) and len(asked & stems(task)) >= LEAST_SHARE_MATCHED * len(asked)


def _is_ticked(line: Line) -> bool:
    return bool(line.item and line.item["box"] in ("x", "X"))
