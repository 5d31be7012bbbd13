"""A Word file or an EPUB book is a zip archive of markup. It goes in; the HTML reader's passages come out."""

import io
import posixpath
import zipfile
import zlib
from urllib.parse import unquote

from lxml import etree

from enzyme.vault import files, syntax
from enzyme.vault.dates import stated_day
from enzyme.vault.files import Unindexable, as_text
from enzyme.vault.note import Note, Property, Value
from enzyme.vault.readers.html import Element, add_pages, parse_html
from enzyme.vault.readers.passages import cut_passages
from enzyme.vault.readers.plain import note_doubtful_tags, note_keywords, plain_block

MAX_PARTS = 10_000

_OLD_OR_ENCRYPTED_WORD = b"\xd0\xcf\x11\xe0"
_TEMPLATE_STAMP = "2013-12-23T23:15:00Z"  # in every file that python-docx has made
_WORD_STYLES = "p[style-name='Title'] => h1:fresh"


class _Archive:
    """However much an archive claims or holds, no more is unpacked than one text file may have."""

    def __init__(self, content: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self.names = self._zip.namelist()
        self._bytes_left = files.MAX_TEXT_BYTES
        if len(self.names) > MAX_PARTS:
            raise Unindexable(f"an archive of more than {MAX_PARTS:,} parts; split it")

    def read(self, name: str) -> bytes:
        if self._zip.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile  # neither format allows another method, and those cannot be stopped midway
        with self._zip.open(name) as part:
            data = part.read(self._bytes_left + 1)
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise Unindexable(f"more than {files.MAX_TEXT_BYTES >> 20} MB of text once unpacked; split it")
        return data


# What a damaged archive, a missing part, a part with a password, and broken markup raise.
_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    LookupError,
    RuntimeError,
    ValueError,
    etree.XMLSyntaxError,
)


def read_word(note: Note, content: bytes) -> None:
    import mammoth

    if content.startswith(_OLD_OR_ENCRYPTED_WORD):
        raise Unindexable("an encrypted or old Word file; save a copy as .docx with no password")
    try:
        archive, markup = _Archive(content), io.BytesIO()
        with zipfile.ZipFile(markup, "w") as copy:  # with no pictures, and of a known size
            for name in sorted({name for name in archive.names if name.endswith((".xml", ".rels"))}):
                data = archive.read(name)
                _add_word_part(note, name, _parse_xml(data))
                copy.writestr(name, data)
        page = mammoth.convert_to_html(markup, style_map=_WORD_STYLES, convert_image=lambda _: []).value
    except _BROKEN:
        raise Unindexable("a broken Word file; open it and save it again") from None
    add_pages(note, [parse_html(page)])


def _add_word_part(note: Note, name: str, part: Element) -> None:
    """Comments, headers and footers are not indexed, but a tag in them still excludes the file."""
    for paragraph in part.iter("{*}p"):
        runs = paragraph.iter("{*}t", "{*}tab", "{*}br")
        note_doubtful_tags(note, "".join(run.text or " " for run in runs))
    if name == "docProps/core.xml":
        note_keywords(note, part.findtext("{*}keywords", ""))
        stamps = (part.findtext(f"{{*}}{key}", "") for key in ("created", "modified"))
        note.created, note.modified = (None if stamp == _TEMPLATE_STAMP else stated_day(stamp) for stamp in stamps)


def read_epub(note: Note, content: bytes) -> None:
    try:
        archive = _Archive(content)
        package_name = _parse_xml(archive.read("META-INF/container.xml")).findall(".//{*}rootfile")[0].get("full-path")
        package = _parse_xml(archive.read(package_name))
        chapters = _chapters(package, posixpath.dirname(package_name))
        if _encrypted_parts(archive).intersection(chapters):
            raise Unindexable("a book locked with DRM; use a copy that has none")
        pages = [parse_html(as_text(archive.read(name))) for name in chapters]
    except _BROKEN:
        raise Unindexable("a broken EPUB book; download or convert it again") from None
    add_pages(note, pages)
    if not note.passages:
        raise Unindexable("a book with no text, such as a comic; run OCR on it")
    _add_book_details(note, package)


def _chapters(package: Element, folder: str) -> list[str]:
    """The parts that are text, in reading order."""
    texts = {
        item.get("id"): posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))
        for item in package.iter("{*}item")
        if "html" in item.get("media-type", "")
    }
    order = dict.fromkeys(reference.get("idref") for reference in package.iter("{*}itemref"))
    return [texts[item] for item in order if item in texts]


def _encrypted_parts(archive: _Archive) -> set[str]:
    """A book with no DRM may still have its fonts among them."""
    if "META-INF/encryption.xml" not in archive.names:
        return set()
    listing = _parse_xml(archive.read("META-INF/encryption.xml"))
    return {unquote(part.get("URI", "")) for part in listing.iter("{*}CipherReference")}


def _add_book_details(note: Note, package: Element) -> None:
    def texts(name: str) -> list[str]:
        found = (" ".join((element.text or "").split()) for element in package.iter(f"{{*}}{name}"))
        return [text[: syntax.MAX_NAME_CHARACTERS] for text in found if text]

    note.title = next(iter(texts("title")), note.title)
    note_keywords(note, " ".join(texts("subject")))  # where Calibre keeps a book's tags
    if authors := texts("creator"):
        note.properties.append(Property("author", [Value("text", name) for name in authors], len(authors) > 1, 1))
        note.passages[:0] = cut_passages(plain_block("item", [(1, f"author: {', '.join(authors)}")]))


def _parse_xml(data: bytes) -> Element:
    """Entities are never expanded or fetched, and lxml refuses more than 256 levels."""
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
