"""Evidence that answers by itself in; out, a numbered and linked table, and the same as Markdown."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from digest.core.sources import Source
from enzyme import Evidence, Index, Want

ROWS_FOR_MODEL = 20  # of a listing, in the transcript that later turns read


@dataclass(frozen=True, slots=True)
class ListingRow:
    """A note, or one line of it. It has a cell for each of its listing's columns."""

    number: int
    file_path: str
    line: int
    cells: list[str]
    url: str

    @property
    def markdown(self) -> str:
        name = self.file_path.removesuffix(".md")
        names = ("", self.file_path, name, PurePosixPath(name).name)
        cells = [" ".join(cell.split()) for cell in self.cells if cell not in names]
        parts = [*cells, f"[[{name}]]"] if self.cells and self.cells[0] not in names else [f"[[{name}]]", *cells]
        return f"{self.number}. {' · '.join(parts)}"

    def as_source(self) -> Source:
        content = " · ".join(filter(None, self.cells))
        return Source(self.file_path, content, "", self.line, self.line, None, self.number, "", self.url, "")


@dataclass(frozen=True, slots=True)
class Listing:
    """A list, a count or tasks, answered by code. `total` may be more than there are rows."""

    want: Want
    headline: str
    columns: list[str]
    rows: list[ListingRow]
    total: int | None
    value: float | None

    def markdown(self, most_rows: int | None = None) -> str:
        rows = self.rows[:most_rows]
        left_out = max(self.total or 0, len(self.rows)) - len(rows)
        remark = f"And {left_out:,} more. Narrow the question to see them." if rows and left_out > 0 else ""
        return "\n\n".join(filter(None, (self.headline, "\n".join(row.markdown for row in rows), remark)))


def listing_of(evidence: Evidence, index: Index) -> Listing | None:
    if evidence.answer is None:
        return None
    columns, rows = (evidence.table.columns, evidence.table.rows) if evidence.table else ([], [])
    numbered = [
        ListingRow(number, row.file_path, row.line, row.cells, index.url(row.file_path))
        for number, row in enumerate(rows, start=1)
    ]
    return Listing(evidence.want, evidence.answer, columns, numbered, evidence.total, evidence.value)
