"""Chats on disk: one JSON file each, outside the vault."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from digest.core.private_files import new_private_file, private_folder
from digest.core.transcript import Transcript
from digest.session.chat_format import FORMAT_VERSION, SavedChat, as_json, from_json
from enzyme import EnzymeError, write_atomically

TITLE_CHARACTERS = 80


@dataclass(frozen=True, slots=True)
class PastChat:
    """`title` is the start of its first prompt."""

    id: str
    title: str
    time: datetime
    prompts: int


class SavedChats:
    """`owner` is the vault, or the index file if there is no vault."""

    def __init__(self, owner: Path) -> None:
        self._owner = owner

    def new_id(self) -> str:
        return new_private_file("chats", self._owner, ".json").stem

    def latest_id(self) -> str | None:
        return next((path.stem for path in self._newest_first()), None)

    def recent(self, limit: int = 20) -> list[PastChat]:
        """Newest first. Only the files that are listed are read, and one that cannot be is passed over."""
        found: list[PastChat] = []
        for path in self._newest_first():
            if len(found) == limit:
                break
            with suppress(EnzymeError, OSError):
                exchanges = self.load(path.stem).exchanges
                title = " ".join(exchanges[0].prompt.split())[:TITLE_CHARACTERS] if exchanges else "(no answer)"
                found.append(PastChat(path.stem, title, datetime.fromtimestamp(path.stat().st_mtime), len(exchanges)))
        return found

    def save(self, chat_id: str, chat: SavedChat) -> None:
        write_atomically(self.path(chat_id), [json.dumps(as_json(chat)).encode()])

    def load(self, chat_id: str) -> Transcript:
        return self.open(chat_id).transcript

    def open(self, chat_id: str) -> SavedChat:
        path = self.path(chat_id)
        try:
            saved = json.loads(path.read_bytes())
            if saved["format_version"] > FORMAT_VERSION:
                raise EnzymeError(f"{path} was saved by a newer digest: upgrade, or start a new chat.")
            return from_json(saved)
        except FileNotFoundError:
            raise EnzymeError(f"There is no saved chat {chat_id}: choose one from the list of chats.") from None
        except (ValueError, TypeError, LookupError):
            raise EnzymeError(f"{path} is damaged: delete it, or start a new chat.") from None

    def delete(self, chat_id: str) -> None:
        self.path(chat_id).unlink(missing_ok=True)

    def path(self, chat_id: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]{0,63}", chat_id, re.ASCII):
            raise EnzymeError("That is not a chat's id: choose one from the list of chats.")
        return private_folder("chats", self._owner) / f"{chat_id}.json"

    def _newest_first(self) -> list[Path]:
        times = {}
        for path in private_folder("chats", self._owner).glob("*.json"):
            with suppress(FileNotFoundError):  # deleted meanwhile
                times[path] = path.stat().st_mtime_ns
        return sorted(times, key=lambda path: (times[path], path.name), reverse=True)
