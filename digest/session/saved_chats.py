"""Chats on disk, to resume."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from digest.core.private_files import private_folder
from digest.core.sources import Ledger, Source
from digest.core.transcript import Entry, Exchange, Transcript
from enzyme.errors import EnzymeError
from enzyme.models.chat.protocol import Json, Message, ToolCall
from enzyme.system import write_atomically

FORMAT_VERSION = 1


class SavedChat(NamedTuple):
    path: Path
    transcript: Transcript


def latest_chat(owner: Path) -> Path | None:
    chats = private_folder("chats", owner).glob("*.json")
    return max(chats, key=lambda path: (path.stat().st_mtime_ns, path.name), default=None)


def save_chat(path: Path, transcript: Transcript) -> None:
    saved = {
        "format_version": FORMAT_VERSION,
        "topic": transcript.topic,
        "turns": [[asdict(entry) for entry in turn] for turn in transcript.turns],
        "exchanges": [asdict(exchange) for exchange in transcript.exchanges],
        "sources": [asdict(source) for source in transcript.ledger.by_number.values()],
    }
    write_atomically(path, [json.dumps(saved).encode()])


def load_chat(path: Path) -> Transcript:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format_version"] > FORMAT_VERSION:
            raise EnzymeError(f"{path} was saved by a newer digest: upgrade, or start a chat without --continue.")
        transcript = Transcript(
            [[_entry(**entry) for entry in turn] for turn in saved["turns"]],
            [Exchange(**exchange) for exchange in saved["exchanges"]],
            Ledger(Source(**source) for source in saved["sources"]),
            saved["topic"],
        )
        transcript.visible_sources()  # fails if a turn names a source that is not there
    except (ValueError, TypeError, LookupError):
        raise EnzymeError(f"{path} is damaged: delete it, or start a chat without --continue.") from None
    return transcript


def _entry(message: Json, sources: list[int], stub: str | None) -> Entry:
    calls = tuple(ToolCall(**call) for call in message["tool_calls"])
    details = tuple(message["reasoning_details"])
    return Entry(
        Message(message["role"], message["content"], calls, message["tool_call_id"], details), tuple(sources), stub
    )
