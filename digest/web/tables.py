"""A listing goes in; the table that the page draws comes out, with no column that says nothing."""

from pathlib import PurePosixPath

from digest.core.listing import Listing, ListingRow
from digest.web.markdown import plain_text
from enzyme.models.chat.protocol import Json

_STATUS = "Status"
_SHOWN_BY_THE_BOX = ("open", "done")


def table_view(listing: Listing) -> Json:
    is_tasks = listing.want == "tasks"

    def is_telling(at: int) -> bool:
        cells = [row.cells[at] for row in listing.rows]
        if is_tasks and listing.columns[at] == _STATUS:
            return any(cell not in _SHOWN_BY_THE_BOX for cell in cells)
        return any(cells)

    kept = [at for at in range(len(listing.columns)) if is_telling(at)]

    def row_view(row: ListingRow) -> Json:
        name = row.file_path.removesuffix(".md")
        names = (row.file_path, name, PurePosixPath(name).name)
        cells = [row.cells[at] for at in kept]
        return {
            "number": row.number,
            "cells": [plain_text(cell) if "[[" in cell or "](" in cell else cell for cell in cells],
            "url": row.url,
            "title": names[-1],
            "link_cell": next((at for at, cell in enumerate(cells) if cell in names), None),
            "status": row.cells[listing.columns.index(_STATUS)] if is_tasks else None,
        }

    columns = [listing.columns[at] for at in kept]
    return {"columns": columns, "rows": [row_view(row) for row in listing.rows], "total": listing.total}
