"""What the user can do in a chat besides asking. Each returns the line to show, or raises `EnzymeError`.

In those that write, the user gives the exact change, so no consent is asked. All can be undone.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from digest.core.prompts import render
from digest.core.request import Scope
from digest.core.writing import daily, disk
from digest.core.writing.tool import NoteWriter
from digest.session.chat import Chat
from enzyme import EnzymeError


def save_as_note(chat: Chat, name: str = "") -> str:
    writer, transcript = _writer(chat), chat.transcript
    if not transcript.exchanges:
        raise EnzymeError("There is nothing to save yet: ask something first.")
    text = render("saved_note", exchanges=transcript.exchanges, sources=transcript.ledger.by_number)
    name = name or f"Chats/{datetime.now():%Y-%m-%d %H%M%S}.md"
    writer.written.append(disk.create_note(writer.files, name, text, by_model=False))  # the template marks it
    return f"Saved as {writer.written[-1]}"


def today(chat: Chat, text: str) -> str:
    writer = _writer(chat)
    writer.written.append(daily.capture(writer.files, text))
    return f"Added to {writer.written[-1]}."


def tick(chat: Chat, numbers: Sequence[int]) -> str:
    """By their numbers in the last list of tasks."""
    if not numbers:
        raise EnzymeError("Give the task's number in the last list, as in /done 2.")
    return "\n".join(f"Ticked: {task}" for task in _writer(chat).tick(numbers))


def adopt(chat: Chat, name: str = "") -> str:
    """Make a draft the user's own. With no name, it is the note that this chat wrote last."""
    writer = _writer(chat)
    if not (name or writer.written):
        raise EnzymeError("Name the draft, as in /adopt [[Title]].")
    known = writer.written[::-1]
    path = chat.workspace.index.resolve(name or known[0], among=known) or name.strip("[]")
    path = disk.writable_path(writer.files, path)
    disk.adopt(writer.files, path)
    writer.written.append(path)
    return f"{path} is now your own note, and counts as evidence."


def undo(chat: Chat) -> str:
    writer = _writer(chat)
    undone = disk.undo(writer.files)
    if writer.written[-1:] == [undone.path]:
        writer.written.pop()
    return undone.message


def set_scope(chat: Chat, text: str = "") -> str:
    """`text` is folders, with commas between them, and #tags. "all" clears the scope, and nothing only reports it."""
    if text.strip().casefold() == "all":
        chat.agent.scope = Scope()
    elif text.strip():
        tag = r"(?<![^\s,])#([^\s,]+)"
        folders = (folder.strip(" \"'") for folder in re.sub(tag, ",", text).split(","))
        scope = Scope(tuple(filter(None, folders)), tuple(re.findall(tag, text)))
        chat.workspace.check_scope(scope)
        chat.agent.scope = scope
    return chat.save() or f"Answers come from {chat.agent.scope}."


def _writer(chat: Chat) -> NoteWriter:
    if chat.agent.writer is None:
        raise EnzymeError("This chat is read-only." if chat.read_only else "This index has no vault to write in.")
    return chat.agent.writer
