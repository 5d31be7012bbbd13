"""A file becomes a Note. Nothing in one file can stop the reading of others."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from enzyme.vault.dates import AmbiguousDate, daily_note_date, find_date
from enzyme.vault.files import Unindexable, content_hash, note_name, read_content
from enzyme.vault.note import Note, Passage, Problem
from enzyme.vault.readers import drawings
from enzyme.vault.readers.markdown.blocks import Markdown
from enzyme.vault.readers.markdown.note import add_markdown, read_markdown

_MOST_DAMAGE = 0.2  # a few lost characters leave a note worth reading


def read_note(file: Path | str, path: str, daily_formats: Sequence[str] = ()) -> Note:
    """Raises OSError only: content that cannot be indexed gives a note with the reason in `skipped`."""
    note = Note(path, note_name(path))
    try:
        content = read_content(file)
        note.content_hash = content_hash(content)
        _read_into(note, content)
    except Unindexable as reason:
        return Note(path, note.title, note.content_hash, skipped=str(reason))
    except (OSError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Markdown parser is not an Exception
        return Note(
            path,
            note.title,
            note.content_hash,
            skipped=f"the parser failed on it ({type(error).__name__}); please report this",
        )
    note.commented_tags = sorted(set(note.commented_tags) - set(note.tags))
    note.tags = sorted({*note.tags, *note.commented_tags})
    note.doubtful_tags = sorted(set(note.doubtful_tags) - {"-", *note.tags})
    note.created = note.created or _date_in_name(note, daily_formats)
    note.passages = note.passages or [Passage("", "", 1, 1)]  # so that an empty note is still found by name
    return note


def _read_into(note: Note, content: bytes) -> None:
    suffix = note.path.rpartition(".")[2].lower()
    if suffix == "pdf":
        from enzyme.vault.readers.pdf import pdf_passages

        note.passages = pdf_passages(content)
        return
    text = content.decode().replace("\0", "\ufffd")
    if text.count("\ufffd") > _MOST_DAMAGE * len(text):
        raise Unindexable("not UTF-8 text; save it as UTF-8")
    if (damage := text.find("\ufffd")) >= 0:
        message = "some characters are not UTF-8 and were lost; save the file as UTF-8"
        note.problems.append(Problem(text.count("\n", 0, damage) + 1, message))
    if suffix in ("canvas", "excalidraw"):
        for card, line in drawings.cards(text):
            add_markdown(note, Markdown(card), line)
        return
    read_markdown(note, text)


def _date_in_name(note: Note, daily_formats: Sequence[str]) -> date | None:
    stem = note.path.rpartition(".")[0]
    for moment_format in daily_formats:
        if day := daily_note_date(stem, moment_format):
            return day
    try:
        if found := find_date(stem.rpartition("/")[2]):
            return found[0]
    except AmbiguousDate as error:
        note.problems.append(Problem(1, f"the date in the file name is ignored: {error}"))
    return daily_note_date(stem, "YYYY/MM/DD")
