"""Which files are notes, and their content as every machine sees it: a path goes in, and bytes to hash come out."""

import os
import re
import unicodedata
from importlib.util import find_spec
from pathlib import Path

import xxhash

NOTE_SUFFIXES = (".md", ".markdown", ".canvas", ".excalidraw", ".pdf")  # read in every vault
OPTIONAL_TYPES = ("txt", "html", "org", "csv", "docx", "epub")  # read where the vault has them turned on
_OTHER_SUFFIXES = {"text": "txt", "htm": "html", "xhtml": "html", "tsv": "csv"}
ALL_SUFFIXES = (*NOTE_SUFFIXES, *(f".{suffix}" for suffix in (*OPTIONAL_TYPES, *_OTHER_SUFFIXES)))

MAX_TEXT_BYTES = 32 << 20
MAX_DOCUMENT_BYTES = 256 << 20  # most of a PDF, a Word file or a book is pictures

UNKNOWN_ENCODING = "not text in a known encoding; save it as UTF-8"

BINARY_TYPES = ("pdf", "docx", "epub")
_LIBRARIES = {"html": ("lxml",), "epub": ("lxml",), "docx": ("lxml", "mammoth")}  # the `documents` extra
# Only one of the old code pages, since a short note's few accents fit them all.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
# Another script, read as Windows-1252, is runs of accented letters and signs.
_GARBLED = re.compile(r"[\x80-\xff\u0152-\u02dc\u2013-\u2122\ufffd]{4,}")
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
        import chardet

        encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
        text = data.decode(encoding or "utf-8", errors="replace")
        if sum(map(len, _GARBLED.findall(text))) > MAX_LOST_SHARE * len(text):
            raise Unindexable(UNKNOWN_ENCODING) from None
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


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
