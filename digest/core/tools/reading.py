"""VaultSearch and ReadFile. Both read only what the exclusion policy allows, inside the chat's scope."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from digest.core.context import Context
from digest.core.listing import ROWS_FOR_MODEL, listing_of
from digest.core.prefetch import WEAK_MATCHES
from digest.core.request import Scope
from digest.core.sources import CountTokens, unseen
from digest.core.tools import BadArguments, Tool, ToolError, ToolOutput
from digest.core.writing.source import source_pages
from enzyme import EnzymeError, Evidence, Excerpt, Index, NoteText, Want, fold

SEARCH_TOKENS = 1000  # before dropping what the model has already seen
PAGE_TOKENS = 700
PAGE_SHARE = 1 / 8  # of the window, at most
EXCERPT_TOKENS = 160  # neighbours merge up to this, so that a citation still points at a few lines
HEADING_TOKENS = 30
_DEEPEST_INVENTED_FOLDER = 8

_STRING = {"type": "string"}
_STRINGS = {"type": "array", "items": _STRING}
_WANT = {"type": "string", "enum": ["fact", "list", "count", "tasks", "summary", "timeline"]}


def search_tool(index: Callable[[], Index], scope: Callable[[], Scope], context: Context) -> Tool:
    def search(
        query: str,
        want: Want | None = None,
        notes: Sequence[str] = (),
        where: Sequence[str] = (),
        tag: str = "",
        link: str = "",
        folder: str = "",
        since: str = "",
        until: str = "",
    ) -> ToolOutput:
        if not (query.strip() or want):
            raise BadArguments("query is empty.")
        first_day, last_day = _day(since), _day(until)
        folders = _narrowed(scope().folders, folder)
        try:
            evidence = index().gather(
                query.strip() or "notes",
                budget=SEARCH_TOKENS if want in (None, "fact") else min(context.window // 4, context.room()),
                want=want,
                notes=notes,
                where=where,
                tags=[*scope().tags, *filter(None, [tag])],
                links=[link] if link else [],
                folders=folders,
                since=first_day,
                until=last_day,
            )
        except EnzymeError as error:
            raise BadArguments(str(error)) from None
        if listing := listing_of(evidence, index()):
            paths = [row.file_path for row in listing.rows[:ROWS_FOR_MODEL]]
            return ToolOutput(f"{evidence.reading}\n{listing.markdown(ROWS_FOR_MODEL)}", notes=paths)
        if not evidence.results and (tag or link or folder) and not (since or until):
            raise BadArguments("No note has that tag, link or folder. Search without it.")
        return _excerpts(evidence, context)

    properties = {"query": _STRING, "want": _WANT, "notes": _STRINGS, "where": _STRINGS}
    properties |= dict.fromkeys(("tag", "link", "folder", "since", "until"), _STRING)
    parameters = {"type": "object", "properties": properties, "required": ["query"]}
    description = "Search the notes. where tests properties, as in rating >= 8. Dates are YYYY-MM-DD."
    return Tool("VaultSearch", description, parameters, search)


def read_tool(index: Callable[[], Index], scope: Callable[[], Scope], context: Context) -> Tool:
    def read(path: str, page: int = 1, source: bool = False) -> ToolOutput:
        # A title that the model was shown means that note, whatever other notes share it.
        shown = context.transcript.ledger.latest(path)
        note = _note(index(), shown.file_path if shown else path)
        if not _is_inside(scope(), note.file_path, index()):
            raise ToolError(f"That note is outside this chat's scope, which is {scope()}.")
        page_tokens, count = min(PAGE_TOKENS, int(context.window * PAGE_SHARE)), context.model.count_text
        if source:
            pages = source_pages(index(), note.file_path, page_tokens, count)
        else:
            pages = _pages(note.passages, page_tokens, count)
        if not 1 <= page <= len(pages):
            raise BadArguments(f"page must be from 1 to {len(pages)}.")
        place = f"{note.file_path} ({note.date}), page {page} of {len(pages)}."
        place += " It is a model's draft, not the user's words." if note.draft else ""
        return ToolOutput(place, pages[int(page) - 1], notes=note.embeds)

    properties = {"path": _STRING, "page": {"type": "integer"}, "source": {"type": "boolean"}}
    parameters = {"type": "object", "properties": properties, "required": ["path"]}
    return Tool("ReadFile", "Read a note by title or path. Set source to see its markup.", parameters, read)


def _excerpts(evidence: Evidence, context: Context) -> ToolOutput:
    is_weak = evidence.familiarity == "none"
    results = evidence.results[:WEAK_MATCHES] if is_weak else evidence.results
    fresh, repeated = unseen(results, context.transcript.visible_sources())
    remarks = [] if results else ["No note matches."]
    if results and is_weak:
        remarks.append("These are only weak matches.")
    if repeated:
        remarks.append("Also matching, above: " + "".join(f"[{source.number}]" for source in repeated))
    if dates := evidence.date_range:
        remarks.append(f"Dates: {dates.since or 'any'} to {dates.until or 'now'}.")
    if evidence.coverage is not None and evidence.coverage < 1:
        remarks.append(f"This is {evidence.coverage:.0%} of the text in scope.")
    return ToolOutput(" ".join(remarks), fresh, found_nothing=is_weak or not results)


def _narrowed(allowed: Sequence[str], folder: str) -> Sequence[str]:
    """The folders that are both inside the chat's scope and inside the one asked for."""
    if not (allowed and folder):
        return [folder] if folder else allowed
    if any(_is_under(folder, it) for it in allowed):
        return [folder]
    if inner := [it for it in allowed if _is_under(it, folder)]:
        return inner
    raise BadArguments("That folder is outside this chat's scope. Search without it.")


def _is_under(path: str, folder: str) -> bool:
    return f"{fold(path).strip('/')}/".startswith(f"{fold(folder).strip('/')}/")


def _is_inside(scope: Scope, path: str, index: Index) -> bool:
    if not scope:
        return True
    return bool(
        index.gather(
            path, budget=PAGE_TOKENS, want="summary", notes=[path], folders=scope.folders, tags=scope.tags
        ).results
    )


def _note(index: Index, name: str) -> NoteText:
    # Small models put a home folder of their own invention before the path.
    parts = name.split("/", _DEEPEST_INVENTED_FOLDER) if name.startswith("/") else [name]
    for start in range(len(parts)):
        with suppress(EnzymeError):
            return index.read("/".join(parts[start:]))
    raise BadArguments("There is no such note. Give its title, or its path inside the vault.")


def _pages(passages: list[Excerpt], page_tokens: int, count: CountTokens) -> list[list[Excerpt]]:
    pages: list[list[Excerpt]] = [[]]
    on_page = in_excerpt = 0
    for passage in passages:
        size = count(passage.content) + 1
        if pages[-1] and on_page + size + HEADING_TOKENS > page_tokens:
            pages.append([])
            on_page = 0
        last = pages[-1][-1] if pages[-1] else None
        if last and (last.heading, last.page) == (passage.heading, passage.page) and in_excerpt < EXCERPT_TOKENS:
            pages[-1][-1] = replace(last, content=f"{last.content}\n{passage.content}", line_end=passage.line_end)
            in_excerpt += size
        else:
            pages[-1].append(passage)
            in_excerpt = size
            on_page += HEADING_TOKENS
        on_page += size
    return pages


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise BadArguments("since and until must be dates, as YYYY-MM-DD.") from None
