"""`enzyme export`: an index goes in, and a copy to hand to someone comes out, built from the chosen notes alone."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.container import MAGIC
from enzyme.artifact.records import Report
from enzyme.artifact.tables import CREATED, Tables
from enzyme.artifact.vectors import Vectors
from enzyme.compiler.assemble import derive
from enzyme.compiler.build import compile_vault
from enzyme.compiler.catalysts.attach import attach_catalysts
from enzyme.compiler.embedding import Codebook
from enzyme.compiler.entities import Steering
from enzyme.compiler.gists.attach import attach_gists
from enzyme.compiler.segment import Row, add_keywords, add_records, merge, text_key
from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.models.embedder.load import source_for
from enzyme.search.filters import in_folders, tagged
from enzyme.vault.note import Link, Note, Passage


def export_index(index: Index, file: Path, folders: Sequence[str], tags: Sequence[str], with_embedder: bool) -> int:
    """Writes the notes that are in any of the folders and have any of the tags, and returns their number."""
    _check_destination(index, file)
    snapshot = _refreshed(index).snapshot
    old, visibility, header = snapshot.tables, snapshot.visibility, snapshot.tables.container.header
    old.verify()
    notes = np.flatnonzero(visibility.shown(_chosen(old, folders, tags))).tolist()
    if not notes:
        raise EnzymeError("No note matches, so nothing was exported. Widen --folder or --tag.")

    tables = _without_comments(old, notes)
    settings = visibility.policy.settings if visibility.policy else None
    derive(
        tables,
        old.note_days[notes],
        lambda keys: Vectors.of_codes(old.vectors.codes[old.vector_key.searchsorted(keys)]),
        Steering(settings.pin, settings.skip) if settings else Steering(),
    )
    # A borrowed set has no sources to check, so it goes only with the whole index.
    sets = [it for it in old.catalyst_sets if it.sources or len(notes) == len(old.note_hash)]
    codebook = Codebook(old, lambda texts: np.zeros(0))  # it has them all
    attach_gists(tables, [old.gists[row] for note in notes for row in old.gists_of(note)], codebook)
    attach_catalysts(tables, sets, codebook)
    exported = set(tables.vector_key.tolist())
    tables.catalyst_sets = [it._replace(sketch=sorted(exported.intersection(it.sketch))) for it in tables.catalyst_sets]
    tables.report = Report({}, {}, {}, [], [])
    files = source_for(header.embedder, snapshot.request, old.embedder_files()).files if with_embedder else None
    if with_embedder and not files:
        raise EnzymeError(f"{header.embedder.name} runs on an endpoint and cannot be packed. Drop --with-embedder.")
    shipped = header._replace(inputs="", policy="", recipe="", guide="", catalysts_due=0, gists_due=0)
    tables.write(file, shipped, files, 0o666)
    return len(notes)


def _refreshed(index: Index) -> Index:
    """Text that has been deleted from the vault must not be handed to anyone."""
    if not (index.vault and index.is_stale()):
        return index
    request = index.snapshot.request
    compile_vault(index.vault, llm=False, embedder=request.name, embedder_url=request.url)
    return Index.open(index.vault, embedder=request.name, embedder_url=request.url)


def _chosen(tables: Tables, folders: Sequence[str], tags: Sequence[str]) -> Array:
    chosen = np.ones(len(tables.note_hash), bool)
    for option, names, select in (("--folder", folders, in_folders), ("--tag", tags, tagged)):
        if unknown := [name for name in names if not select(tables, [name]).any()]:
            raise EnzymeError(f"No note matches {option} {unknown[0]}, so nothing was exported. Check its spelling.")
        if names:
            chosen &= select(tables, names)
    return chosen


def _without_comments(old: Tables, notes: list[int]) -> Tables:
    """These notes, less the tags and links that only their comments have. No passage holds a comment."""
    records = map(old.record, notes)
    marked = [
        note
        for note, record in zip(notes, records, strict=True)
        if record.commented_tags or record.commented_links or record.doubtful_tags
    ]
    cleaned = merge([old], [Row(0, note) for note in marked])
    public = [_public_note(old, note) for note in marked]
    add_records(cleaned, public)
    add_keywords(cleaned, public)
    replaced = {note: Row(1, at) for at, note in enumerate(marked)}
    tables = merge([old, cleaned], [replaced.get(note, Row(0, note)) for note in notes])
    tables.lacks = old.lacks
    return tables


def _public_note(tables: Tables, row: int) -> Note:
    """As much of it as its record and its keywords are made from."""
    record, created = tables.record(row), tables.note_stated_days.item(row, CREATED)
    note = Note(tables.note_path.text(row), record.title, aliases=record.aliases)
    hidden_tags, hidden_links = set(record.commented_tags), set(record.commented_links)
    note.tags = [tag for tag in record.tags if tag not in hidden_tags]
    note.links = [Link(target, line) for target, line in record.links if target not in hidden_links]
    note.created = date.fromordinal(created) if created else None
    for passage in tables.passages_of(row):
        text, heading = tables.passage_text.text(passage), tables.passage_heading.text(passage)
        # Only the first passage of a section is embedded with its headings, which its key shows.
        opens_section = text_key(text.strip()) != tables.passage_key.item(passage)
        opens = f"{tables.passage_above.text(passage)}\n{heading}".strip() if opens_section else ""
        first, last, page = tables.passage_place[passage].tolist()
        note.passages.append(Passage(text, heading, first, last, page, opens))
    return note


def _check_destination(index: Index, file: Path) -> None:
    if not file.exists():
        return
    with file.open("rb") as existing:
        if existing.read(len(MAGIC)) not in (MAGIC, b"") or file.samefile(index.path):
            raise EnzymeError(f"{file} is this index itself or another kind of file. Export to a new name.")
