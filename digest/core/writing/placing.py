"""An addition and the request for it in; out, the note with it in the right place, in the style of its neighbours."""

import re
from dataclasses import dataclass
from typing import Literal

from digest.core.tools import ToolError
from digest.core.writing.changes import ends_in_list, with_items, with_paragraph
from digest.core.writing.daily import with_entry
from digest.core.writing.job import TEXT, Job
from digest.core.writing.mentions import without
from digest.core.writing.note import Line, Note
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.targets import Target
from digest.core.writing.words import stems

SHORT_ITEM_WORDS = 3
CHOICE_TOKENS = 100
ITEMS_SHOWN_OF_A_SECTION = 3

Form = Literal["task", "item", "prose", "either"]  # "either" is an item if the note is a list

_EDGE = re.compile(r"(?i) *\b(?:at|to) +the +(?:end|bottom|(?P<top>top|start|beginning))(?: +of\b)?")
_BESIDE = re.compile(r"(?i)(?:^| +)(?:right +|just +)?(?:after|below|(?P<before>before|above)) +(?P<line>.+)")


@dataclass(frozen=True, slots=True)
class Place:
    """With no `line`, it is the end if the request said so, and otherwise wherever the addition belongs."""

    line: Line | None = None
    is_before: bool = False
    is_end: bool = False


def place_in(request: Request, target: Target) -> tuple[Place, str]:
    """The place that the request names, and its other words."""
    lines = [line for line in target.lines[bool(target.section) :] if line.is_prose and line.text.strip()]
    words = _EDGE.sub("", target.words).strip()
    edge = _EDGE.search(hide_quotes(request.wording))
    if request.verb == "prepend" or (edge and edge["top"]):
        return Place(next((line for line in lines if not line.heading), None), is_before=True), words
    if beside := _BESIDE.search(hide_quotes(words)):
        asked = stems(words[beside.start("line") :]) - {"head", "paragraph"}
        is_explicit = re.search(r"(?i)\b(line|item|bullet|heading|paragraph)\b|_", beside["line"])
        follows_the_note = words not in request.rest and words[: beside.start()] in request.rest
        # Otherwise, as in "call Dana after lunch", the words name a line only if they are the whole of it.
        found = [line for line in lines if asked and asked <= stems(line.text)]
        found = [line for line in found if is_explicit or follows_the_note or asked == stems(line.text)]
        if len(found) == 1:
            return Place(found[0], is_before=bool(beside["before"])), without(words, *beside.span())
        if is_explicit:
            raise ToolError(f"It is not clear which line of {target.note.path} that means: quote a few words of it.")
    return Place(is_end=bool(edge) or request.verb == "append"), words


def placed(job: Job, target: Target, place: Place, text: str, form: Form) -> str:
    note = target.note
    lines = target.lines if target.section else note.body
    if any(_is_the_open_item(line, text) for line in lines):
        raise ToolError(f'{note.path} already lists "{text}".')
    if place.line:
        return _beside(note, place.line, place.is_before, text, form)
    if "\n" in text or re.match(r"[-*+#>|]+ ", text):  # it has markup of its own
        return with_paragraph(note, lines, text) if target.section else with_entry(note, text)
    prose = [line for line in lines if line.text.strip() and not line.heading]
    is_mostly_list = sum(bool(line.item) for line in prose) * 2 > len(prose)
    joins_list = ends_in_list(lines) and (form == "either" or target.section)
    if form in ("task", "item") or joins_list or (form == "either" and is_mostly_list and not place.is_end):
        if not (target.section or place.is_end):
            lines = _best_list(job, note, text, form == "task") or lines
        return with_items(note, lines, _items(text) if form == "either" else [text], as_tasks=form == "task")
    return with_paragraph(note, lines or note.lines, text)


def _is_the_open_item(line: Line, text: str) -> bool:
    item = line.item
    return bool(item and item["box"] in (None, " ") and line.text[item.end() :].strip().casefold() == text.casefold())


def _beside(note: Note, line: Line, is_before: bool, text: str, form: Form) -> str:
    if line.item and not is_before:
        children = [it for it in note.lines if it.start > line.start]
        indent = len(line.item["indent"])
        count = next((at for at, it in enumerate(children) if not it.text[indent:].startswith((" ", "\t"))), None)
        return with_items(note, [line, *children[:count]], [text], as_tasks=False)
    if line.item and form == "prose" and not any(it.item and it.end == line.start for it in note.lines):
        return note.spliced(line.start, line.start, f"{text}\n\n")  # above the list, not in it
    bullet = f"{line.item['indent']}{line.item['bullet']} " if line.item else "- " if form in ("task", "item") else ""
    box = "[ ] " if form == "task" or line.is_task else ""
    at = line.start if is_before else line.end
    return note.spliced(at, at, f"{bullet}{box}{text}\n")


def _items(text: str) -> list[str]:
    """Short parts are split: "eggs, oat milk and tea" is three items, but "call Dana and ask why" is one."""
    parts = re.split(r",? +and +|, +", text)
    longest = max(len(part.split()) for part in parts)
    return parts if longest <= (SHORT_ITEM_WORDS if "," in text else 1) else [text]


def _best_list(job: Job, note: Note, text: str, as_task: bool) -> list[Line] | None:
    """The section for a new item. Only if several have lists does the model choose."""
    sections: dict[str, list[Line]] = {}
    name = ""
    for line in note.body:
        name = line.heading[1] if line.heading else name
        sections.setdefault(name or note.title, []).append(line)
    items = {
        name: [line.text.strip() for line in lines if line.item and (line.is_task or not as_task)]
        for name, lines in sections.items()
    }
    choices = [name for name in sections if items[name]]
    if len(choices) < 2:
        return sections[choices[0]] if choices else None
    if len(named := [name for name in choices if stems(name) & stems(text)]) == 1:
        return sections[named[0]]
    listed = "\n".join(f"{name}: {' '.join(items[name][:ITEMS_SHOWN_OF_A_SECTION])}" for name in choices)
    prompt = f"The sections of {note.title}:\n{listed}\n\nIn which section does this new item belong? {text}"
    return sections.get(job.ask(prompt, {"section": TEXT | {"enum": choices}}, CHOICE_TOKENS)["section"])
