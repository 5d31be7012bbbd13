"""A turn's events, or a saved exchange, go in; the JSON that the page draws comes out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from itertools import groupby
from pathlib import PurePosixPath

from digest.core.checking.verdict import with_markers
from digest.core.events import Answer, Notice, Prefetched, Text, ToolFinished, ToolStarted
from digest.core.sources import Source
from digest.core.transcript import Exchange, Transcript
from digest.core.writing.tool import Change
from digest.web.markdown import StreamedMarkdown, tree_of
from digest.web.model_queue import Queued
from digest.web.reply_text import warnings_about
from digest.web.tables import table_view
from digest.web.wire import as_refusal
from enzyme import Excerpt, Index
from enzyme.models.chat.protocol import Json

_TOOL_WORK = {"VaultSearch": "Searching again", "ReadFile": "Reading a note", "WriteFile": "Preparing a change"}
_ENDINGS = {
    "cancelled": "Stopped.",
    "length": "The reply was cut at its token limit.",
    "looping": "The reply was stopped, because it was repeating itself.",
    "filtered": "The reply was cut by the endpoint's content filter.",
}


@dataclass(frozen=True, slots=True)
class Ended:
    """The last event of a turn that did not fail. `chat_id` is None while the chat has nothing to save."""

    chat_id: str | None
    wrote: bool


def note_url(index: Index, name: str) -> str | None:
    path = index.resolve(name)
    return index.url(path) if path else None


def note_view(path: str, index: Index) -> Json:
    file = PurePosixPath(path)
    folder = "" if "/" not in path else str(file.parent)
    return {"path": path, "title": file.name.removesuffix(".md"), "folder": folder, "url": index.url(path)}


def excerpt_view(excerpt: Excerpt, index: Index) -> Json:
    place = f"line {excerpt.line_start}" if excerpt.page is None else f"page {excerpt.page}"
    if isinstance(excerpt, Source) and excerpt.provenance:
        place += f", {excerpt.provenance}"
    return note_view(excerpt.file_path, index) | {"heading": excerpt.heading, "place": place, "text": excerpt.content}


class Presenter:
    """For one response."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._note_url = cache(partial(note_url, index))
        self._markdown = StreamedMarkdown(self._note_url)
        self._has_table = False

    def batch(self, events: Sequence[object]) -> list[Json]:
        """Pieces of text that came together are parsed together, and not at all if the whole answer came too."""
        is_over = any(isinstance(event, Answer) for event in events)
        shown: list[Json] = []
        for is_text, run in groupby(events, key=lambda event: isinstance(event, Text)):
            if not is_text:
                shown += filter(None, map(self._event, run))
            elif not (is_over or self._has_table):
                keep, blocks = self._markdown.add("".join(it.text for it in run if isinstance(it, Text)))
                shown.append({"kind": "text", "keep": keep, "blocks": blocks})
        return shown

    def past(self, transcript: Transcript) -> list[Json]:
        def view(exchange: Exchange) -> Json:
            sources = [transcript.ledger.by_number[number] for number in exchange.sources]
            warnings = [flag.message for flag in exchange.flags] or [f"Unverified: {it}" for it in exchange.unverified]
            return self._answer(exchange, exchange.answer, sources) | {"warnings": warnings}

        return [view(exchange) for exchange in transcript.exchanges]

    def _event(self, event: object) -> Json | None:
        match event:
            case Prefetched():
                self._has_table = event.listing is not None
                sources = [] if event.listing else self._sources(event.sources)
                return {"kind": "found", "reading": event.reading, "weak": event.weak, "sources": sources}
            case Queued(ahead):
                return {"kind": "queued", "ahead": ahead}
            case ToolStarted(name):
                return {"kind": "working", "text": _TOOL_WORK.get(name, name)}
            case Notice(text) | ToolFinished(result=text, failed=True):
                return {"kind": "notice", "text": text}
            case Change():
                return {"kind": "change", "note": note_view(event.file_path, self._index), "diff": event.diff}
            case Answer():
                ending = {"ending": _ENDINGS.get(event.finish), "seconds": event.seconds}
                return self._answer(event, event.text, event.sources) | ending | {"warnings": warnings_about(event)}
            case str():
                return {"kind": "said", "blocks": [["p", {}, [line]] for line in event.splitlines()]}
            case Ended():
                return {"kind": "ended", **asdict(event)}
            case Exception():
                return {"kind": "error", "text": str(as_refusal(event))}
        return None

    def _answer(self, answer: Answer | Exchange, text: str, sources: Sequence[Source]) -> Json:
        markdown = answer.listing.headline if answer.listing else with_markers(text, answer.sentences)
        return {
            "kind": "answer",
            "prompt": answer.prompt,
            "reading": "" if answer.listing else answer.reading,  # a listing's headline says the same
            "markdown": answer.listing.markdown() if answer.listing else markdown,
            "blocks": tree_of(markdown, self._note_url),
            "table": table_view(answer.listing) if answer.listing else None,
            "sources": [] if answer.listing else self._sources(sources),
            "cited": answer.cited,
            "weak": answer.weak,
        }

    def _sources(self, sources: Sequence[Source]) -> list[Json]:
        return [excerpt_view(source, self._index) | {"number": source.number} for source in sources]
