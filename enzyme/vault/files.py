"""Which files are notes, and their content as every machine sees it: a path goes in, and bytes to hash come out."""

import codecs
import os
import re
import unicodedata
from importlib.util import find_spec
from pathlib import Path

import xxhash

from enzyme.errors import EnzymeError

NOTE_SUFFIXES = (".md", ".markdown", ".canvas", ".excalidraw", ".pdf")  # read in every vault
OPTIONAL_TYPES = ("txt", "html", "org", "csv", "docx", "epub")  # read where the vault has them turned on
_OTHER_SUFFIXES = {"text": "txt", "htm": "html", "xhtml": "html", "tsv": "csv"}
ALL_SUFFIXES = (*NOTE_SUFFIXES, *(f".{suffix}" for suffix in (*OPTIONAL_TYPES, *_OTHER_SUFFIXES)))

MAX_TEXT_BYTES = 32 << 20
MAX_DOCUMENT_BYTES = 256 << 20  # most of a PDF, a Word file or a book is pictures
_MAX_PROMPT_FILE_BYTES = 1 << 16

UNKNOWN_ENCODING = "not text in a known encoding; save it as UTF-8"

BINARY_TYPES = ("pdf", "docx", "epub")
_LIBRARIES = {"html": ("lxml",), "epub": ("lxml",), "docx": ("lxml", "mammoth")}  # the `documents` extra
_WESTERN, _OTHER_CODE_PAGES = "cp1252", ("cp1250", "cp1254")  # Central European and Turkish
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", _WESTERN, *_OTHER_CODE_PAGES)
_LEAST_CONFIDENCE = 0.1  # to take one of the others: a short note's few accents fit every code page
# Another script, read in a Latin code page, is runs of accented letters and signs.
_GARBLED = re.compile(r"[\x80-\u02dd\u2013-\u2122\ufffd]{4,}")
MAX_LOST_SHARE = 0.2  # of a text's characters: a few lost ones leave a note worth reading


class Unindexable(Exception):
    """This file's content cannot be indexed, for the reason given. Other files are unaffected."""


def file_type(path: str) -> str:
    """The suffix in lower case, with one spelling for each type: `html` for `Page.HTM`."""
    suffix = path.rpartition(".")[2].lower()
    return _OTHER_SUFFIXES.get(suffix, suffix)


def optional_type(path: str) -> str | None:
    kind = file_type(path)
    return kind if kind in OPTIONAL_TYPES and "." in path else None


def read_content(file: Path | str) -> bytes:
    """A binary document as it is; any other file as UTF-8 with no BOM, composed accents and LF line ends."""
    kind = file_type(os.fspath(file))
    if kind in _LIBRARIES and not all(map(find_spec, _LIBRARIES[kind])):
        raise Unindexable("a type that needs enzyme's `documents` extra; add it, or run `pip install lxml mammoth`")
    limit = MAX_DOCUMENT_BYTES if kind in BINARY_TYPES else MAX_TEXT_BYTES
    if os.path.getsize(file) > limit:
        raise Unindexable(f"larger than the limit of {limit >> 20} MB; split it")
    with open(file, "rb") as stream:
        data = stream.read()
    return data if kind in BINARY_TYPES else as_text(data).encode()


def as_text(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode(_detected_encoding(data), errors="replace")
        if sum(map(len, _GARBLED.findall(text))) > MAX_LOST_SHARE * len(text):
            raise Unindexable(UNKNOWN_ENCODING) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def _detected_encoding(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)
    encoding = codecs.lookup(found["encoding"] or "utf-8").name
    return _WESTERN if encoding in _OTHER_CODE_PAGES and found["confidence"] < _LEAST_CONFIDENCE else encoding


def read_start(file: Path, characters: int) -> str:
    """The start of a text file that the user wrote for a model, in any encoding that a note may have."""
    with file.open("rb") as stream:
        data = stream.read(_MAX_PROMPT_FILE_BYTES)
    try:
        return as_text(data)[:characters]
    except Unindexable as reason:
        raise EnzymeError(f"Cannot read {file}: it is {reason}.") from None


def content_hash(content: bytes) -> int:
    return xxhash.xxh3_64_intdigest(content)


def link_path(path: str) -> str:
    """What a link with folders calls the note at `path`."""
    return path[: path.rfind("/") + 1] + note_name(path)


def note_name(path: str) -> str:
    """What a link calls the note at `path`: its file name, less a Markdown suffix."""
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    return stem if stem and suffix.lower() in ("md", "markdown") else name
