"""VaultSearch and ReadFile. Both read only the index, which applies the exclusion policy."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date

from digest.core.context import Context
from digest.core.sources import unseen
from digest.core.tools import BadArguments, Tool, ToolOutput
from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.search.results import Excerpt, NoteText

SEARCH_TOKENS = 1000  # before dropping what the model has already seen
PAGE_TOKENS = 700
EXCERPT_TOKENS = 160  # neighbours merge up to this, so that a citation still points at a few lines
_HEADING_TOKENS = 30
_DEEPEST_INVENTED_FOLDER = 8

_STRING = {"type": "string"}


def search_tool(index: Callable[[], Index], context: Context) -> Tool:
    def search(
        query: str, tag: str = "", link: str = "", folder: str = "", since: str = "", until: str = ""
    ) -> ToolOutput:
        if not query.strip():
            raise BadArguments("query is empty.")
        findings = index().catalyze(
            query,
            budget=SEARCH_TOKENS,
            tags=[tag] if tag else [],
            links=[link] if link else [],
            folders=[folder] if folder else [],
            since=_day(since),
            until=_day(until),
        )
        if not findings.results and (tag or link or folder) and not (since or until):
            raise BadArguments("No note has that tag, link or folder. Search without it.")
        is_filtered = any((tag, link, folder, since, until))
        results = findings.results if is_filtered or findings.familiarity != "none" else []
        fresh, repeated = unseen(results, context.transcript.visible_sources())
        remarks = [] if results else ["No note matches."]
        if repeated:
            remarks.append("Also matching, above: " + "".join(f"[{source.number}]" for source in repeated))
        if dates := findings.date_range:
            remarks.append(f"Dates: {dates.since or 'any'} to {dates.until or 'now'}.")
            remarks += ["More notes match than are shown."] * findings.truncated
        return ToolOutput(" ".join(remarks), fresh)

    properties = dict.fromkeys(("query", "tag", "link", "folder", "since", "until"), _STRING)
    parameters = {"type": "object", "properties": properties, "required": ["query"]}
    return Tool("VaultSearch", "Search the notes. Dates are YYYY-MM-DD.", parameters, search)


def read_tool(index: Callable[[], Index], context: Context) -> Tool:
    def read(path: str, page: int = 1) -> ToolOutput:
        # A title that the model was shown means that note, whatever other notes share it.
        shown = context.transcript.ledger.latest(path)
        note = _note(index(), shown.file_path if shown else path)
        pages = _pages(note.passages, min(PAGE_TOKENS, context.model.window // 8), context.model.count_text)
        if not 1 <= page <= len(pages):
            raise BadArguments(f"page must be from 1 to {len(pages)}.")
        return ToolOutput(f"{note.file_path} ({note.date}), page {page} of {len(pages)}.", pages[page - 1])

    properties = {"path": _STRING, "page": {"type": "integer"}}
    parameters = {"type": "object", "properties": properties, "required": ["path"]}
    return Tool("ReadFile", "Read a note by title, alias or relative path.", parameters, read)


def _note(index: Index, name: str) -> NoteText:
    # Small models put a home folder of their own invention before the path.
    parts = name.split("/", _DEEPEST_INVENTED_FOLDER) if name.startswith("/") else [name]
    for start in range(len(parts)):
        with suppress(EnzymeError):
            return index.read("/".join(parts[start:]))
    raise BadArguments("There is no such note. Give its title, or its path inside the vault.")


def _pages(passages: list[Excerpt], page_tokens: int, count: Callable[[str], int]) -> list[list[Excerpt]]:
    pages: list[list[Excerpt]] = [[]]
    on_page = in_excerpt = 0
    for passage in passages:
        size = count(passage.content) + 1
        if pages[-1] and on_page + size + _HEADING_TOKENS > page_tokens:
            pages.append([])
            on_page = 0
        last = pages[-1][-1] if pages[-1] else None
        if last and (last.heading, last.page) == (passage.heading, passage.page) and in_excerpt < EXCERPT_TOKENS:
            pages[-1][-1] = replace(last, content=f"{last.content}\n{passage.content}", line_end=passage.line_end)
            in_excerpt += size
        else:
            pages[-1].append(passage)
            in_excerpt = size
            on_page += _HEADING_TOKENS
        on_page += size
    return pages


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise BadArguments("since and until must be dates, as YYYY-MM-DD.") from None
