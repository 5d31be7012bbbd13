"""The text layer of a PDF."""

import re
import unicodedata
from contextlib import closing

import pypdfium2

from enzyme.vault import syntax
from enzyme.vault.files import MAX_TEXT_BYTES, Unindexable
from enzyme.vault.note import Passage
from enzyme.vault.readers.markdown.blocks import Block
from enzyme.vault.readers.passages import cut_passages

MAX_PAGES = 10_000
# PDFium marks a word hyphenated across lines with one of these.
_SOFT_HYPHENS = re.compile("[\x02\ufffe\xad]")


def pdf_passages(content: bytes) -> list[Passage]:
    passages: list[Passage] = []
    characters = 0
    try:
        with closing(pypdfium2.PdfDocument(content)) as document:
            if len(document) > MAX_PAGES:
                raise Unindexable(f"more than {MAX_PAGES:,} pages; split it")
            for number, page in enumerate(document, 1):
                with closing(page):
                    text = page.get_textpage().get_text_range()
                if (characters := characters + len(text)) > MAX_TEXT_BYTES:
                    raise Unindexable(f"more than {MAX_TEXT_BYTES >> 20} MB of text; split it")
                passages += _page_passages(text, number)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise Unindexable("an encrypted PDF; save a copy with no password" if locked else "a broken PDF") from None
    if not passages:
        raise Unindexable("a PDF with no text layer, such as a scan; run OCR on it")
    return passages


def _page_passages(text: str, page: int) -> list[Passage]:
    text = syntax.without_urls(unicodedata.normalize("NFC", _SOFT_HYPHENS.sub("", text)))
    lines = [(number, " ".join(line.split())) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    return cut_passages([Block("prose", lines)], page) if lines else []
