"""A request in; out, the text that a model should write from, inside a budget."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from digest.core.sources import shortened
from digest.core.tools import ToolError
from digest.core.writing.job import Job
from digest.core.writing.note import Line
from digest.core.writing.requests import Request
from digest.core.writing.targets import named_notes, path_of
from digest.core.writing.words import stems
from enzyme import Excerpt

SEARCH_TOKENS = 400
NAMED_SHARE_OF_WINDOW = 0.25  # for the notes that a request names
NOTE_SHARE_OF_WINDOW = 0.1  # for the note that is being changed
_EXCHANGES_SHOWN = 3
_ABOUT_THE_CHAT = re.compile(r"(?i)\b(that|this|it|above|discussed|conversation|chat|your (\w+ )?(answer|reply))\b")


@dataclass(frozen=True, slots=True)
class Material:
    """`named` notes were asked for, and `found` ones came from a search. Each maps a path to the text shown."""

    named: dict[str, str]
    found: dict[str, str]
    chat: str

    @property
    def text(self) -> str:
        notes = [f"Note: {PurePosixPath(path).stem}\n{text}\n\n" for path, text in (self.named | self.found).items()]
        return "".join(notes) + (f"The conversation so far:\n{self.chat}\n\n" if self.chat else "")


def material_for(job: Job, request: Request, *, besides: str, search: bool = True) -> Material:
    """From the notes that the request names, other than the one to be written. If it names none, from a search."""
    model = job.context.model
    mentions = [it for it in named_notes(job, request.wording) if it.kind != "last"]
    for mention in mentions:
        is_the_new_note = mention.preposition in ("to", "into", "in") or besides in (mention.name, f"{mention.name}.md")
        if mention.kind == "link" and not (mention.path or is_the_new_note):
            raise ToolError(f"There is no note called {mention.name} to read.")
    paths = [path for path in dict.fromkeys(path_of(job, it) for it in mentions) if path and path != besides]
    budget = int(model.window * NAMED_SHARE_OF_WINDOW)
    named = [excerpt for path in paths for excerpt in _read(job, path, budget // len(paths))]

    chat = ""
    if _ABOUT_THE_CHAT.search(request.wording) and not request.describes_first:
        exchanges = job.context.transcript.exchanges[-_EXCHANGES_SHOWN:]
        share = budget // (2 * _EXCHANGES_SHOWN)
        chat = "\n".join(shortened(f"Q: {it.prompt}\nA: {it.answer}", share, model.count_text) for it in exchanges)
    found: list[Excerpt] = []
    if search and not (named or chat):
        evidence = job.index.gather(request.text, want="fact", budget=SEARCH_TOKENS, folders=job.folders, tags=job.tags)
        found = [it for it in evidence.results if it.file_path != besides and evidence.familiarity != "none"]
    job.excerpts += [*named, *found]
    return Material(_by_note(named), _by_note(found), chat)


def relevant_lines(job: Job, lines: list[Line], request: str) -> list[Line]:
    """All that are not blank, if they fit. Otherwise those that share the most words with the request, in order."""
    model, asked = job.context.model, stems(request)
    room = int(model.window * NOTE_SHARE_OF_WINDOW)
    kept: list[Line] = []
    for line in sorted((it for it in lines if it.text.strip()), key=lambda it: -len(asked & stems(it.text))):
        room -= model.count_text(line.text) + 1
        if room < 0 and kept:
            break
        kept.append(line)
    return sorted(kept, key=lambda line: line.start)


def _read(job: Job, path: str, budget: int) -> list[Excerpt]:
    """Whole if it fits, and otherwise covered from end to end."""
    if not job.index.shows(path):
        raise ToolError(f"{path} is not in the index yet: ask again after a refresh.")
    passages = job.index.read(path).passages
    if job.context.model.count_text("\n".join(passage.content for passage in passages)) <= budget:
        return list(passages)
    return list(job.index.gather(f"Summarise [[{path}]]", want="summary", notes=[path], budget=budget).results)


def _by_note(excerpts: list[Excerpt]) -> dict[str, str]:
    parts: dict[str, list[str]] = {}
    for excerpt in excerpts:
        parts.setdefault(excerpt.file_path, []).append(excerpt.content)
    return {path: "\n".join(texts) for path, texts in parts.items()}
