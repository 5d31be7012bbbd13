"""What the user can do in a chat besides asking. Each returns the line to show, or raises `EnzymeError`."""

from datetime import datetime

from digest.core.prompts import render
from digest.core.writing.disk import create_note
from digest.session.chat import Chat
from enzyme import EnzymeError


def save_as_note(chat: Chat, name: str = "") -> str:
    vault, transcript = chat.agent.index.files, chat.transcript
    if vault is None:
        raise EnzymeError("This index has no vault to save a note in. The chat is kept for --continue.")
    if not transcript.exchanges:
        raise EnzymeError("There is nothing to save yet: ask something first.")
    text = render("saved_note", exchanges=transcript.exchanges, sources=transcript.ledger.by_number)
    path = create_note(vault, name or f"Chats/{datetime.now():%Y-%m-%d %H%M%S}.md", text, by_model=False)
    return f"Saved as {path}"
