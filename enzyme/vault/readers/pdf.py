"""A PDF goes in; passages come out, page by page: its text layer, what was filled into it, and what was typed on it."""

import ctypes
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from enzyme.vault.files import MAX_TEXT_BYTES, Unindexable
from enzyme.vault.note import Note
from enzyme.vault.readers.passages import cut_passages
from enzyme.vault.readers.plain import note_doubtful_tags, note_keywords, plain_block

MAX_PAGES = 10_000

# Where a line ends in a hyphen, PDFium either puts a mark for both or leaves both.
_LINE_END_HYPHEN = re.compile(r"(?<=\w)(?:[\x02\ufffe]|-\r\n)(?=\w)")
_SOFT_HYPHENS = re.compile("[\x02\ufffe\xad]")
_NEVER_TYPED = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)  # a pop-up repeats the annotation that it belongs to
_PASSWORD_FIELD = 1 << 13
_UNTICKED = "Off"


def read_pdf(note: Note, content: bytes) -> None:
    characters = 0
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            if len(document) > MAX_PAGES:
                raise Unindexable(f"more than {MAX_PAGES:,} pages; split it")
            note_keywords(note, document.get_metadata_value("Keywords"))
            if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            for number, page in enumerate(document, 1):
                texts = []
                with closing(page):
                    for text in _page_texts(page):
                        characters += len(text)
                        if characters > MAX_TEXT_BYTES:
                            raise Unindexable(f"more than {MAX_TEXT_BYTES >> 20} MB of text; split it")
                        texts.append(text)
                _add_page(note, number, texts)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unindexable("an encrypted PDF; save a copy with no password" if is_locked else "a broken PDF") from None
    if not note.passages:
        raise Unindexable("a PDF with no text layer, such as a scan; run OCR on it")


def _add_page(note: Note, number: int, texts: list[str]) -> None:
    blocks, first_line = [], 1
    for text in dict.fromkeys(texts):  # each button of a group has the group's value
        text = unicodedata.normalize("NFC", _SOFT_HYPHENS.sub("", _LINE_END_HYPHEN.sub(_joined, text)))
        note_doubtful_tags(note, text)
        lines = text.splitlines()
        blocks += plain_block("prose", enumerate(lines, first_line))
        first_line += len(lines)
    note.passages += cut_passages(blocks, number)


def _joined(hyphen: re.Match[str]) -> str:
    """The hyphen belongs to `INV-2024` and `Anglo-Saxon`, but not to `inter-national`."""
    before, after = hyphen.string[hyphen.start() - 1], hyphen.string[hyphen.end()]
    is_broken_word = before.isalpha() and after.isalpha() and not after.isupper() and len(hyphen[0]) == 1
    return "" if is_broken_word else "-"


def _page_texts(page: Any) -> Iterator[str]:
    yield page.get_textpage().get_text_range()
    for position in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, position)
        try:
            yield _annotation_text(annotation, page.formenv)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _annotation_text(annotation: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind in _NEVER_TYPED or raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return ""
    if kind != raw.FPDF_ANNOT_WIDGET:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if not form or raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD_FIELD:
        return ""
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    if value.strip() in ("", _UNTICKED):
        return ""
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)  # the tooltip, which is for people
    return f"{label or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)}: {value}"


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """PDFium is asked twice: for a text's size in bytes, then for the text."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
