"""What a new index inherits from the old one besides its notes: the earliest dates known, and absent notes' work."""

import time
from collections import Counter
from datetime import date

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, Tables
from enzyme.compiler.absent import Absentees, AbsentNote
from enzyme.compiler.catalysts.attach import Holders
from enzyme.vault.files import note_name
from enzyme.vault.hashes import path_key
from enzyme.vault.scan import Scan

RENAMED_FROM_SHARE = 0.5  # of a vanished note's passages; a new note with more of them is that note, renamed and edited
_EARLIEST_REAL_DAY = date(1990, 1, 1).toordinal()  # archives and sync tools leave 1970 or 1980 when they lose a date


def earliest_days(tables: Tables, file_days: Array, old: Tables | None, absent: Absentees) -> Array:
    """For each note, the earliest day on which its file is known to have existed. An edit must not make it new."""
    known = np.zeros(len(file_days), np.int32)
    if old and len(old.note_hash):
        before = _earlier_rows(tables, old)
        known = np.where(before >= 0, _unstated_days(old)[before], 0)
    if returning := {note.content_hash: note.first_day for note in absent.notes}:
        on_return = [returning.get(content_hash, 0) for content_hash in tables.note_hash.tolist()]
        known = np.where(known > 0, known, np.array(on_return, np.int64))
    return np.where(known >= _EARLIEST_REAL_DAY, np.minimum(known, file_days), file_days)


def note_absences(absent: Absentees, old: Tables, tables: Tables, scan: Scan) -> None:
    """Adds the old index's notes that are nowhere in the vault now, and a model's work on them."""
    seen, hashes = _paths_seen(scan, tables), set(tables.note_hash.tolist())
    rows = zip(old.note_path.texts(), old.note_hash.tolist(), _unstated_days(old).tolist(), strict=True)
    gone = [
        AbsentNote(path_key(path), content_hash, day, int(time.time()), [old.gists[it] for it in old.gists_of(note)])
        for note, (path, content_hash, day) in enumerate(rows)
        if path not in seen and content_hash not in hashes
    ]
    if gone:
        absent.notes += gone
        absent.sets += old.catalyst_sets


def note_returns(absent: Absentees, tables: Tables, scan: Scan) -> None:
    """Drops the notes that are back, and the catalysts that the others' return would not restore."""
    if not absent.notes:
        return
    keys, hashes = set(map(path_key, _paths_seen(scan, tables))), set(tables.note_hash.tolist())
    absent.notes = [note for note in absent.notes if note.path_key not in keys and note.content_hash not in hashes]
    awaited, holders = {note.content_hash for note in absent.notes}, Holders(tables, absent.sets)
    waiting = []
    for written in absent.sets:
        missing = {note_hash for key, note_hash in written.sources if not holders.notes(key, note_hash)}
        if missing and missing <= awaited:
            waiting.append(written)
    absent.sets = waiting


def _paths_seen(scan: Scan, tables: Tables) -> set[str]:
    return {*scan.files, *scan.excluded, *scan.skipped, *scan.unreadable, *tables.note_path.texts()}


def _unstated_days(tables: Tables) -> Array:
    """0 for a note that states its own date."""
    return np.where(tables.note_stated_days[:, CREATED] > 0, 0, tables.note_days[:, CREATED])


def _earlier_rows(tables: Tables, old: Tables) -> Array:
    """Each note's row in the old index, or -1: by path, else by the content, name or passages of one now gone."""
    paths, old_paths = tables.note_path.texts(), old.note_path.texts()
    by_path = {path: row for row, path in enumerate(old_paths)}
    rows = np.array([by_path.pop(path, -1) for path in paths], np.int64)
    gone, new = list(by_path.values()), np.flatnonzero(rows < 0).tolist()
    if not gone or not new:
        return rows
    by_hash = {old.note_hash.item(row): row for row in gone}
    namesakes = Counter(map(note_name, old_paths))
    by_name = {name: row for row in gone if namesakes[name := note_name(old_paths[row])] == 1}
    # A passage that several notes had, such as a template's, tells nothing.
    by_passage = {
        old.passage_key.item(passage): row
        for row in gone
        for passage in old.passages_of(row)
        if old.vector_copies[old.passage_vector[passage]] == 1 and len(old.passage_text[passage])
    }
    for note in new:
        row = by_hash.get(tables.note_hash.item(note), by_name.get(note_name(paths[note]), -1))
        if row < 0:
            keys = tables.passage_key[tables.note_start[note] : tables.note_start[note + 1]].tolist()
            shared = Counter(by_passage[key] for key in keys if key in by_passage).most_common(1)
            row = next((it for it, count in shared if count >= RENAMED_FROM_SHARE * old.note_size[it]), -1)
        rows[note] = row
    return rows
