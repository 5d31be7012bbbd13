"""`enzyme export`: a copy of an index to hand to someone, built from the chosen notes alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from enzyme.artifact.container import MAGIC
from enzyme.artifact.records import Report
from enzyme.artifact.vectors import Vectors
from enzyme.compiler.assemble import derive
from enzyme.compiler.catalysts.attach import attach_catalysts, known_codes
from enzyme.compiler.entities import Steering
from enzyme.compiler.segment import Row, merge
from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.models.embedder.load import source_for
from enzyme.search.filters import in_folders, tagged


def export_index(index: Index, file: Path, folders: Sequence[str], tags: Sequence[str], with_embedder: bool) -> int:
    """Writes the notes that are in any of the folders and have any of the tags, and returns their number."""
    old, visibility, header = index.snapshot.tables, index.snapshot.visibility, index.snapshot.tables.container.header
    _check_destination(index, file)
    old.verify()
    for option, names, select in (("--folder", folders, in_folders), ("--tag", tags, tagged)):
        if unknown := [name for name in names if not select(old, [name]).any()]:
            raise EnzymeError(f"No note matches {option} {unknown[0]}, so nothing was exported. Check its spelling.")
    wanted = (in_folders(old, folders) | (not folders)) & (tagged(old, tags) | (not tags))
    notes = [note for note in np.flatnonzero(wanted).tolist() if visibility.shows(note)]
    if not notes:
        raise EnzymeError("No note matches, so nothing was exported. Widen --folder or --tag.")

    tables = merge([old], [Row(0, note) for note in notes])
    tables.lacks = old.lacks
    steering = (
        Steering(visibility.policy.settings.pin, visibility.policy.settings.skip) if visibility.policy else Steering()
    )
    derive(
        tables,
        old.note_days[notes],
        lambda keys: Vectors.of_codes(old.vectors.codes[old.vector_key.searchsorted(keys)]),
        steering,
    )
    # A borrowed set has no sources to check, so it goes only with the whole index.
    sets = [it for it in old.catalyst_sets if it.sources or len(notes) == len(old.note_hash)]
    attach_catalysts(tables, sets, known_codes(old), lambda questions: np.zeros(0))
    exported = set(tables.vector_key.tolist())
    tables.catalyst_sets = [it._replace(sketch=sorted(exported.intersection(it.sketch))) for it in tables.catalyst_sets]
    tables.report = Report({}, {}, {}, [], [])
    files = source_for(header.embedder, index.snapshot.request, old.embedder_files()).files if with_embedder else None
    if with_embedder and not files:
        raise EnzymeError(f"{header.embedder.name} runs on an endpoint and cannot be packed. Drop --with-embedder.")
    tables.write(file, header._replace(inputs="", policy="", recipe="", guide="", catalysts_due=0), files, 0o666)
    return len(notes)


def _check_destination(index: Index, file: Path) -> None:
    if not file.exists():
        return
    with file.open("rb") as existing:
        if existing.read(len(MAGIC)) not in (MAGIC, b"") or file.samefile(index.path):
            raise EnzymeError(f"{file} is this index itself or another kind of file. Export to a new name.")
