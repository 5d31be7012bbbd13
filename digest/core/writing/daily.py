"""Text in; out, that text at the end of today's daily note. No model or index is needed."""

from datetime import date

from digest.core.writing.changes import ends_in_list, with_items, with_paragraph
from digest.core.writing.disk import change_note, create_note, no_need_to_ask, writable_path
from digest.core.writing.note import Note
from enzyme import EnzymeError, Vault, inert


def todays_note(files: Vault) -> tuple[Note, bool]:
    """The note, and whether it exists. One that does not holds the vault's template."""
    daily = files.daily_note(date.today())
    path = writable_path(files, daily.path)
    if files.file(path).exists():
        return Note.load(files, path), True
    return Note(path, daily.template.encode()), False


def capture(files: Vault, text: str) -> str:
    """The note's path."""
    text = inert(text).strip()
    if not text:
        raise EnzymeError("There is nothing to add: give the text.")
    note, exists = todays_note(files)
    changed = with_entry(note, text)
    if exists:
        change_note(files, note, changed, "append", no_need_to_ask)
    else:
        create_note(files, note.path, note.as_bytes(changed).decode(), by_model=False)
    return note.path


def with_entry(note: Note, text: str) -> str:
    """At the end: as one more item if the note ends in a plain list, and otherwise as it is written."""
    first = Note(note.path, text.encode()).lines[0]
    last = next((line for line in reversed(note.lines) if line.text.strip()), None)
    if last and last.item and first.item:
        return note.spliced(last.end, last.end, f"{text}\n")
    if last and ends_in_list(note.body) and not (last.is_task or first.item or first.heading or "\n" in text):
        return with_items(note, note.body, [text], as_tasks=False)
    return with_paragraph(note, note.lines, text)
