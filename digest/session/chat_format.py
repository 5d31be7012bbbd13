"""A chat in, JSON out, and back. This is the one place that knows the saved formats, and every one still opens."""

from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

from digest.core.checking.verdict import Flag, Sentence
from digest.core.listing import Listing, ListingRow
from digest.core.request import Scope
from digest.core.sources import Ledger, Source
from digest.core.transcript import Entry, Exchange, Transcript
from enzyme.models.chat.protocol import Json, Message, ToolCall

FORMAT_VERSION = 2


class SavedChat(NamedTuple):
    transcript: Transcript
    scope: Scope


def as_json(chat: SavedChat) -> Json:
    transcript = chat.transcript
    return {
        "format_version": FORMAT_VERSION,
        "scope": asdict(chat.scope),
        "topic": transcript.topic,
        "mentioned": sorted(transcript.mentioned),
        "turns": [[asdict(entry) for entry in turn] for turn in transcript.turns],
        "exchanges": [asdict(exchange) for exchange in transcript.exchanges],
        "sources": [asdict(source) for source in transcript.ledger.by_number.values()],
    }


def from_json(saved: Json) -> SavedChat:
    """Raises ValueError, TypeError or LookupError if it is damaged."""
    for version in range(saved["format_version"], FORMAT_VERSION):
        saved = _MIGRATIONS[version](saved)
    transcript = Transcript(
        turns=[[_entry(**entry) for entry in turn] for turn in saved["turns"]],
        exchanges=[_exchange(exchange) for exchange in saved["exchanges"]],
        ledger=Ledger(Source(**source) for source in saved["sources"]),
        topic=saved["topic"],
        mentioned=set(saved["mentioned"]),
    )
    cited = [number for exchange in transcript.exchanges for number in exchange.sources]
    shown = [number for turn in transcript.turns for entry in turn for number in entry.sources]
    if not transcript.ledger.by_number.keys() >= {*cited, *shown}:
        raise LookupError("a source is missing")
    return SavedChat(transcript, Scope(**saved["scope"]))


def _from_format_1(saved: Json) -> Json:
    """Format 1 had no scope, listings or checked sentences, and did not say whether an answer cited its sources."""
    exchanges = []
    for exchange in saved["exchanges"]:
        cited = any(f"[{number}]" in exchange["answer"] for number in exchange["sources"])
        exchanges.append(exchange | {"cited": cited, "sentences": [], "flags": [], "listing": None})
    return saved | {"scope": {}, "mentioned": [], "exchanges": exchanges}


_MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_format_1}  # each gives the next format


def _entry(message: Json, sources: list[int], stub: str | None) -> Entry:
    calls = tuple(ToolCall(**call) for call in message["tool_calls"])
    details = tuple(message["reasoning_details"])
    return Entry(
        Message(message["role"], message["content"], calls, message["tool_call_id"], details), tuple(sources), stub
    )


def _exchange(saved: Json) -> Exchange:
    listing = saved["listing"]
    nested: Json = {
        "sentences": [Sentence(**sentence) for sentence in saved["sentences"]],
        "flags": [Flag(**flag) for flag in saved["flags"]],
        "listing": listing and Listing(**listing | {"rows": [ListingRow(**row) for row in listing["rows"]]}),
    }
    return Exchange(**saved | nested)
