"""Small Word files and EPUB books, with the parts that Word and publishers write."""

import io
import tempfile
import zipfile
from pathlib import Path

from enzyme.vault.readers.dispatch import read_note

_W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'


def read(path, content):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"file.{path.rpartition('.')[2]}")
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_note(file, path)


def archive(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as file:
        for name, text in parts.items():
            file.writestr(name, text)
    return data.getvalue()


def paragraph(*runs, style=""):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}{''.join(f'<w:r><w:t>{run}</w:t></w:r>' for run in runs)}</w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def word(*body, footer="", keywords=""):
    created = '<created xmlns="http://purl.org/dc/terms/">2021-04-05T09:00:00Z</created>'
    return archive(
        {
            "word/document.xml": f"<w:document {_W}><w:body>{''.join(body)}</w:body></w:document>",
            "word/footer1.xml": f"<w:ftr {_W}>{paragraph(footer)}</w:ftr>",
            "docProps/core.xml": f"<coreProperties><keywords>{keywords}</keywords>{created}</coreProperties>",
        }
    )


def epub(*chapters, subject="", encrypted=""):
    """The chapters are stored in the reverse of their reading order."""
    numbers = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="ch%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers[::-1]
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    details = f"<dc:title>Tides</dc:title><dc:creator>Helen Marsh</dc:creator><dc:subject>{subject}</dc:subject>"
    page = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    return archive(
        {
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="OPS/a.opf"/></rootfiles></container>',
            "META-INF/encryption.xml": f'<encryption><CipherReference URI="{encrypted}"/></encryption>',
            "OPS/a.opf": f'<package xmlns="http://www.idpf.org/2007/opf" {_DC}><metadata>{details}</metadata>'
            f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"OPS/ch {n}.xhtml": page.format(chapters[n]) for n in numbers[::-1]},
        }
    )
