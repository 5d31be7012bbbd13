"""The files that are notes, and their content as every machine sees it."""

import os
import unicodedata
from pathlib import Path

import xxhash

NOTE_SUFFIXES = (".md", ".markdown", ".canvas", ".excalidraw", ".pdf")
MAX_TEXT_BYTES = 32 << 20
MAX_PDF_BYTES = 256 << 20


class Unindexable(Exception):
    """This file's content cannot be indexed, for the reason given. Other files are unaffected."""


def read_content(file: Path | str) -> bytes:
    """A PDF as it is; any other file as UTF-8 with no BOM, composed accents and LF line ends."""
    is_pdf = os.fspath(file).lower().endswith(".pdf")
    limit = MAX_PDF_BYTES if is_pdf else MAX_TEXT_BYTES
    if os.path.getsize(file) > limit:
        raise Unindexable(f"larger than the limit of {limit >> 20} MB; split it")
    if is_pdf:
        return Path(file).read_bytes()
    with open(file, encoding="utf-8-sig", errors="replace") as stream:
        return unicodedata.normalize("NFC", stream.read()).encode()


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
