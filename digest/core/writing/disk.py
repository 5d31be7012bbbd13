"""New notes and changed ones in; out, files written whole, each with a record that lets it be undone.

The records and backups are kept outside the vault, so `undo` works from any later chat.
"""

import difflib
import json
import re
import stat
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from digest.core.private_files import new_private_file, private_folder
from digest.core.sources import version_of
from digest.core.tools import BadArguments, ToolError
from digest.core.writing.changes import ending_a_line
from digest.core.writing.note import Note
from enzyme import (
    EnzymeError,
    Vault,
    adopted,
    append_in_place,
    as_draft,
    create_atomically,
    inert,
    is_draft,
    rewrite,
    write_atomically,
)

_ONE_WRITE_AT_A_TIME = threading.Lock()  # chats on other threads may check and change the same note


@dataclass(frozen=True, slots=True)
class Change:
    """A change to an existing note, put to the user."""

    file_path: str
    mode: str
    diff: str


@dataclass(frozen=True, slots=True)
class Undone:
    path: str
    message: str


Consent = Callable[[Change], bool]


def no_need_to_ask(change: Change) -> bool:
    """The consent of a command in which the user gives the exact change."""
    return True


def writable_path(files: Vault, name: str) -> str:
    path = name.strip().removeprefix("./")
    if not re.search(r"\.[A-Za-z]{1,10}$", path):
        path += ".md"
    if reason := files.why_unwritable(path):
        raise (BadArguments if reason.startswith("path must") else ToolError)(reason)
    return path


def create_note(files: Vault, name: str, content: str, *, by_model: bool) -> str:
    """The new note's path. An existing file is never touched. A model's note is marked as a draft."""
    path = writable_path(files, name)
    text = ending_a_line(inert(content))
    data = (as_draft(text) if by_model else text).encode()
    file = files.file(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        create_atomically(file, data)
    except FileExistsError:
        raise BadArguments(f"{path} already exists: choose another name, or append to it.") from None
    _record(files, path, data, backup=None)
    return path


def change_note(files: Vault, note: Note, masked: str, mode: str, consent: Consent | None) -> Path:
    """Give the note this text, and return its backup. A draft stays a draft, since the user has not edited it."""
    new = note.as_bytes(masked)
    if new == note.data:
        raise ToolError(f"{note.path} already reads that way.")
    diff = _diff(note.data, new, note.path)
    if is_draft(_text(note.data)):
        new = as_draft(_text(new)).encode(errors="surrogateescape")
    return _overwrite(files, note, new, Change(note.path, mode, diff), consent)


def adopt(files: Vault, path: str) -> None:
    """Make a draft the user's own note."""
    note = Note.load(files, path)
    if not is_draft(_text(note.data)):
        raise EnzymeError(f"{path} is not a draft: it is already yours.")
    new = adopted(_text(note.data)).encode(errors="surrogateescape")
    _overwrite(files, note, new, Change(path, "adopt", ""), no_need_to_ask)


def undo(files: Vault) -> Undone:
    """Revert the vault's latest write that has not been undone."""
    with _ONE_WRITE_AT_A_TIME:
        record_file = max(private_folder("writes", files.root).glob("*.json"), default=None)
        if record_file is None:
            raise EnzymeError("There is no write to undo.")
        record = json.loads(record_file.read_bytes())
        path, backup = record["path"], record["backup"] and private_folder("backups", files.root) / record["backup"]
        file = files.file(writable_path(files, path))
        if not file.is_file() or version_of(file.read_bytes()) != record["version"]:
            earlier = f" Its earlier text is in {backup}" if backup else ""
            raise EnzymeError(f"{path} has changed since digest wrote it, so it was left alone.{earlier}")
        old = backup.read_bytes() if backup else None
        undone = _back_up(files, file.read_bytes())
        if old is None:
            file.unlink()
        else:
            rewrite(file, old)
        record_file.unlink()
    return Undone(path, f"{'Restored' if backup else 'Removed'} {path}. What was undone is in {undone}")


def _overwrite(files: Vault, note: Note, new: bytes, change: Change, consent: Consent | None) -> Path:
    file = files.file(writable_path(files, note.path))
    if not file.stat().st_mode & stat.S_IWUSR:
        raise ToolError(f"{note.path} is read-only.")
    if not consent or not consent(change):
        raise ToolError(f"The change was not allowed, so {note.path} was left alone.")
    with _ONE_WRITE_AT_A_TIME:
        backup = _back_up(files, note.data)
        if files.why_unwritable(note.path) or not file.is_file() or file.read_bytes() != note.data:
            backup.unlink()
            raise ToolError(f"{note.path} changed in the meantime, so it was left alone.")
        if new.startswith(note.data):
            append_in_place(file, new[len(note.data) :])
        else:
            rewrite(file, new)
        _record(files, note.path, new, backup)
    return backup


def _back_up(files: Vault, data: bytes) -> Path:
    backup = new_private_file("backups", files.root, ".md")
    write_atomically(backup, [data])
    return backup


def _record(files: Vault, path: str, data: bytes, backup: Path | None) -> None:
    record = {"path": path, "version": version_of(data), "backup": backup and backup.name}
    write_atomically(new_private_file("writes", files.root, ".json"), [json.dumps(record).encode()])


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _diff(old: bytes, new: bytes, path: str) -> str:
    before, after = (text.decode(errors="replace").splitlines() for text in (old, new))
    return "\n".join(difflib.unified_diff(before, after, path, path, lineterm=""))
