"""A request to add something to a note in; out, that note with it in the right place.

Words that the user gave go in as they are. The model writes only what the user describes, such as "a summary".
"""

import re

from digest.core.tools import ToolError
from digest.core.writing.changes import ends_in_list, with_items, with_paragraph, with_tag
from digest.core.writing.daily import todays_note, with_entry
from digest.core.writing.drafting import last_answer, refers_back, without_dead_links
from digest.core.writing.job import TEXT, Job, Undirected
from digest.core.writing.material import material_for, relevant_lines
from digest.core.writing.note import Line, Note
from digest.core.writing.requests import Request, hide_quotes
from digest.core.writing.targets import Target, destination, named_notes, target_of, within_section
from digest.core.writing.words import stems, unquoted

ADDITION_TOKENS = 600
ROW_TOKENS = 150
SHORT_ITEM_WORDS = 3
_ITEMS_SHOWN_OF_A_SECTION = 3

_KIND = re.compile(
    r"(?i)(?:(?:an?|another|one|this|the following|the)\b *(?:new +|quick +|short +)?)?"
    r"(?:(?P<task>task|to-?do|reminder|checkbox|action item)|(?P<item>bullet(?: point)?|item)"
    r"|line|note|entry|sentence|text|comment|words?)?s?"
    r" *(?:$|(?P<joint>that says|that reads|that|saying|reading|to|of)\b|(?=[\"“'‘`]))"
)
_AS_TASK = re.compile(r"(?i) +as +(an? +)?(new +)?(task|to-?do)s?\b")
_POSITION = re.compile(r"(?i) *\b(at|to) +the +(?P<where>end|bottom|top|start|beginning)( +of\b)?")
# What the user describes rather than gives: a kind of writing, or a fact to be looked up.
_DESCRIBED = re.compile(
    r"(?i)\b(summary|paragraph|section|description|conclusion|intro|introduction|overview|outline|recap|explanation"
    r"|sentences?|ideas|questions|tips|steps|suggestions|examples|points|bullets|poem|haiku|table|checklist|heading"
    r"|list of|something|anything|details|ingredients)\b|^(the|what|when|where|how|his|her|their)\b|\w['’]s +\w"
    r"|^(an?|some) +(\w+ +){0,2}(line|note|words?) +(about|on|explaining|describing)\b"
)
_TAG = re.compile(
    r"(?i)(?:(?:an?|the) +)?(?P<said>tag +)?(?:as +|with +)?(?P<hash>#)?(?P<tag>[\w/-]+)(?P<called> +tag)?"
)


def add(job: Job, request: Request) -> str:
    mention = destination(job, request)
    if mention:
        target = target_of(job, request, mention, may_be_new=True)
    elif _is_a_jotting(request):
        target = within_section(todays_note(job.files)[0], re.sub(r"(?i)^me\b *", "a task ", request.rest))
    else:
        raise Undirected
    note, words = target.note, _POSITION.sub("", target.words).strip()

    tag = _TAG.fullmatch(words)
    if tag and (request.verb == "tag" or tag["said"] or tag["hash"] or tag["called"]):
        return job.change(note, with_tag(note, tag["tag"]), "edit")
    if re.search(r"(?i)\brow\b|\b(to|in) the table\b", hide_quotes(words)) and (table := _last_table(target.lines)):
        return job.change(note, note.spliced(table[-1].end, table[-1].end, _row(job, request, note, table)), "append")

    words, said_task = _AS_TASK.subn("", words)
    kind = _KIND.match(words)
    as_task = bool(said_task or (kind and kind["task"]))
    given = _given_text(job, request, words, kind)
    text = given or _written_by_model(job, request, target)
    if not note.data and not job.files.file(note.path).exists():
        return job.create(note.path, f"- [ ] {text}" if as_task else text, by_model=not given or refers_back(words))

    is_statement = bool(kind and kind["joint"] and not (kind["task"] or kind["item"]))
    may_be_item = bool(given) and not is_statement and not refers_back(words)
    as_item = as_task or bool(kind and kind["item"])
    return job.change(note, _placed(job, request, target, text, as_task, as_item, may_be_item), "append")


def _is_a_jotting(request: Request) -> bool:
    """Something to keep, with no place named, goes in today's note."""
    if request.verb == "remind":
        return request.rest.casefold().startswith("me to ")
    if request.verb == "add":
        kind = _KIND.match(request.rest)
        return bool(kind and kind["task"])
    says_down = bool(re.search(rf"(?i)\b{request.verb} +down\b", request.text))
    return request.verb in ("jot", "capture", "make", "take") or says_down


def _given_text(job: Job, request: Request, words: str, kind: re.Match[str] | None) -> str | None:
    """The very words to add, if the request holds them or points at them."""
    if request.dictated:
        is_plain = not words or (kind and kind.end() == len(words)) or not _DESCRIBED.search(words)
        return unquoted(request.dictated) if is_plain else None
    if refers_back(words):
        return None if request.describes_first else last_answer(job)
    if link := re.match(r"(?i)(an? +)?(link|reference) +to\b|(?=to\b)", words):
        linked = [it for it in named_notes(job, words) if it.start <= link.end() and it.kind in ("link", "name")]
        if linked and (link[0] or request.verb == "link"):
            return f"[[{linked[0].name.removesuffix('.md')}]]"
    if kind and kind.end() < len(words):
        return unquoted(words[kind.end() :])
    if not words or (kind and kind.end() == len(words)):
        raise ToolError('The request does not say what to add: give the words, as in "add eggs to [[Shopping]]".')
    if request.verb in ("note", "jot", "log", "record", "mention", "capture"):
        return words
    return None if request.verb == "write" or _DESCRIBED.search(hide_quotes(words)) else unquoted(words)


def _written_by_model(job: Job, request: Request, target: Target) -> str:
    note = target.note
    shown = note.excerpt(relevant_lines(job, [line for line in target.lines if line not in note.head], request.text))
    others = material_for(job, request, besides=note.path, search=not re.search(r"(?i)summar|recap", request.text))
    job.excerpts += [shown] if shown.content else []
    prompt = (
        f"{others.text}Note: {note.title}\n{shown.content}\n\nRequest: {request.text}\n\n"
        'Give as "content" only the new text to add to the note. Do not repeat the note or the request.'
    )
    text = without_dead_links(job, job.ask(prompt, {"content": TEXT}, ADDITION_TOKENS)["content"])
    present = {line.text.strip() for line in note.lines if line.text.strip()}
    text = "\n".join(line for line in text.split("\n") if line.strip() not in present).strip()
    if not text:
        raise ToolError("The model wrote nothing new.")
    return text


def _placed(
    job: Job, request: Request, target: Target, text: str, as_task: bool, as_item: bool, may_be_item: bool
) -> str:
    note = target.note
    lines = target.lines if target.section else note.body
    position = _POSITION.search(hide_quotes(request.wording))
    where = position["where"].casefold() if position else {"append": "end", "prepend": "top"}.get(request.verb)
    if where in ("top", "start", "beginning"):
        first = next((line for line in lines if line.text.strip() and not line.heading), None)
        if first:
            marker = "- [ ] " if as_task or first.is_task else "- " if as_item or first.item else ""
            return note.spliced(first.start, first.start, f"{marker}{text}\n" + ("" if first.item else "\n"))
    is_marked_up = "\n" in text or bool(re.match(r"[-*+#>|]+ ", text))
    if is_marked_up:
        return with_entry(note, text) if not target.section else with_paragraph(note, lines, text)
    prose = [line for line in lines if line.text.strip() and not line.heading]
    is_mostly_list = sum(bool(line.item) for line in prose) * 2 > len(prose)
    if as_item or (ends_in_list(lines) and (may_be_item or target.section)) or (may_be_item and is_mostly_list):
        if not (target.section or where):
            lines = _best_list(job, note, text, as_task) or lines
        return with_items(note, lines, [text] if as_item else _items(text), as_tasks=as_task)
    return with_paragraph(note, lines or note.lines, text)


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
    listed = "\n".join(f"{name}: {' '.join(items[name][:_ITEMS_SHOWN_OF_A_SECTION])}" for name in choices)
    prompt = f"The sections of {note.title}:\n{listed}\n\nIn which section does this new item belong? {text}"
    job.excerpts.append(note.excerpt(sections[choices[0]]))
    return sections.get(job.ask(prompt, {"section": TEXT | {"enum": choices}}, ROW_TOKENS)["section"])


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
