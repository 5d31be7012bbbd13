"""A file goes in, to the reader for its type; a Note comes out. Nothing in one file can stop the reading of others."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Any

from enzyme.vault.dates import AmbiguousDate, find_date
from enzyme.vault.files import (
    BINARY_TYPES,
    MAX_LOST_SHARE,
    UNKNOWN_ENCODING,
    Unindexable,
    content_hash,
    file_type,
    note_name,
    read_content,
)
from enzyme.vault.note import Note, Passage, Problem
from enzyme.vault.periodic import formatted_date, period_start
from enzyme.vault.readers.markdown.doubt import possible_tags
from enzyme.vault.readers.markdown.note import read_markdown
from enzyme.vault.syntax import without_notion_id

# The module and the function, which is imported only when a file needs it. Any other file is Markdown.
_READERS = {
    "canvas": ("canvas", "read_canvas"),
    "excalidraw": ("canvas", "read_canvas"),
    "pdf": ("pdf", "read_pdf"),
    "txt": ("plain", "read_text"),
    "org": ("org", "read_org"),
    "csv": ("table", "read_table"),
    "html": ("html", "read_html"),
    "docx": ("archives", "read_word"),
    "epub": ("archives", "read_epub"),
}
_DATED_BY_PROGRAMS = ("html", "docx")  # whose date may be that of a template; one in the name is the user's own
_LOGSEQ_SLASH = re.compile(r"(?<=[^_])___(?=[^_])")


def read_note(file: Path | str, path: str, daily_formats: Sequence[str] = ()) -> Note:
    """Raises OSError only: content that cannot be indexed gives a note with the reason in `skipped`."""
    note, kind = Note(path, _title(path)), file_type(path)
    text = ""
    try:
        content = read_content(file)
        note.content_hash = content_hash(content)
        if kind in BINARY_TYPES:
            _reader(kind)(note, content)
        else:
            text = _checked_text(note, content)
            _reader(kind)(note, text)
    except Unindexable as reason:
        return _skipped(note, str(reason), text)
    except (OSError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Markdown parser is not an Exception
        return _skipped(note, f"the parser failed on it ({type(error).__name__}); please report this", text)
    note.commented_tags = sorted(set(note.commented_tags) - set(note.tags))
    note.tags = sorted({*note.tags, *note.commented_tags})
    note.doubtful_tags = sorted(set(note.doubtful_tags) - {"-", *note.tags})
    if not note.created or kind in _DATED_BY_PROGRAMS:
        note.created = _date_in_name(note, daily_formats) or note.created
    note.passages = note.passages or [Passage("", "", 1, 1)]  # so that an empty note is still found by name
    return note


def _reader(kind: str) -> Callable[[Note, Any], None]:
    if kind not in _READERS:
        return read_markdown
    module, function = _READERS[kind]
    reader: Callable[[Note, Any], None] = getattr(import_module(f"{__package__}.{module}"), function)
    return reader


def _skipped(note: Note, reason: str, text: str) -> Note:
    """It keeps whatever may be a tag, since a tool could still open the file by its path."""
    return Note(note.path, note.title, note.content_hash, doubtful_tags=sorted(possible_tags(text)), skipped=reason)


def _title(path: str) -> str:
    """The file's name, less the ID that Notion adds, and with the slashes that Logseq spells as underscores."""
    name = note_name(path)
    stem, dot, suffix = name.rpartition(".")
    name = without_notion_id(name) if " " in suffix or not dot else without_notion_id(stem) + dot + suffix
    return _LOGSEQ_SLASH.sub("/", name) if "pages/" in path else name


def _checked_text(note: Note, content: bytes) -> str:
    text = content.decode().replace("\0", "\ufffd")
    if text.count("\ufffd") > MAX_LOST_SHARE * len(text):
        raise Unindexable(UNKNOWN_ENCODING)
    if (first_lost := text.find("\ufffd")) >= 0:
        message = "some characters could not be read and were lost; save the file as UTF-8"
        note.problems.append(Problem(text.count("\n", 0, first_lost) + 1, message))
    return text


def _date_in_name(note: Note, daily_formats: Sequence[str]) -> date | None:
    stem = without_notion_id(note.path.rpartition(".")[0])
    name = stem.rpartition("/")[2]
    for moment_format in daily_formats:
        if day := formatted_date(stem, moment_format):
            return day
    try:
        if found := find_date(name):
            return found[0]
    except AmbiguousDate as error:
        note.problems.append(Problem(1, f"the date in the file name is ignored: {error}"))
    return formatted_date(stem, "YYYY/MM/DD") or period_start(name)
