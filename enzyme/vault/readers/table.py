"""A CSV or TSV file goes in; its rows come out as passages, each shown under the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from enzyme.vault.files import Unindexable
from enzyme.vault.note import Note
from enzyme.vault.readers.passages import cut_passages
from enzyme.vault.readers.plain import header_line, note_doubtful_tags, note_keywords, plain_block, row_block

MAX_ROWS = 20_000  # more is a data set, which would take longer to embed than the notes around it

_DELIMITERS = "\t;,|"  # a tie goes to the first: commas are common inside cells
_SAMPLE_ROWS = 50
_EXCEL_DELIMITER_LINE = re.compile(r'"?sep=(.)"?$', re.MULTILINE)
_TAG_COLUMNS = ("tag", "tags", "labels", "keywords")

Row = tuple[int, list[str]]  # its first line in the file, and its cells


def read_table(note: Note, text: str) -> None:
    if stated := _EXCEL_DELIMITER_LINE.match(text):
        text, delimiter = text[stated.end() :], stated[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _regularity(text, delimiter))
    try:
        rows = list(islice(_rows(text, delimiter), MAX_ROWS + 1))
    except csv.Error:
        limit = csv.field_size_limit()
        raise Unindexable(f"a table with a cell of over {limit:,} characters; look for an unclosed quote") from None
    if len(rows) > MAX_ROWS:
        raise Unindexable(f"a table of more than {MAX_ROWS:,} rows; split it")
    if not rows:
        return

    first_line, names = _header(rows[:_SAMPLE_ROWS])
    header = header_line(names)
    tag_columns = {column for column, name in enumerate(names) if name.lower() in _TAG_COLUMNS}
    blocks = []
    for line, cells in rows:
        if line < first_line:
            blocks += plain_block("prose", [(line, " ".join(cells))])
        else:
            blocks += row_block(line, cells, header if line > first_line else "", table=1)
        note_doubtful_tags(note, " ".join(cells))
        if tag_columns and line > first_line:
            note_keywords(note, " ".join(cell for column, cell in enumerate(cells) if column in tag_columns))
    note.passages = cut_passages(blocks)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Without the empty rows and last cells that a spreadsheet pads its tables with."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for record in reader:
        cells = [" ".join(cell.split()) for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells
        line = reader.line_num + 1


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter cuts into the same number of cells, two or more."""
    try:
        widths = Counter(map(len, islice(csv.reader(io.StringIO(text), delimiter=delimiter), _SAMPLE_ROWS)))
    except csv.Error:
        return 0
    return max((rows for width, rows in widths.items() if width > 1), default=0)


def _header(rows: list[Row]) -> Row:
    """The first row that is more than half as full as the fullest. Those above it are the table's title."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
    return next(row for row, count in zip(rows, filled, strict=True) if 2 * count > max(filled))
