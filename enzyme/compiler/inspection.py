"""`enzyme inspect` and `enzyme check`: the compiler's reading of a vault, with nothing embedded or written."""

import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from enzyme.errors import EnzymeError
from enzyme.vault.files import optional_type
from enzyme.vault.names import LinkResolver, link_name
from enzyme.vault.note import Link, Note, Passage
from enzyme.vault.policy import Policy
from enzyme.vault.readers.dispatch import read_note
from enzyme.vault.readers.markdown.properties import SAVED_CHAT
from enzyme.vault.scan import Scan
from enzyme.vault.settings import CONFIG


class Fault(NamedTuple):
    file_path: str
    line: int
    message: str


def inspect_notes(place: Path, name: str | None) -> Iterator[dict[str, Any]]:
    """From the files of a vault, or from the index file at `place`."""
    if not place.is_dir():
        yield from map(_described, _indexed_notes(place, name))
        return
    scan = Scan(Policy.load(place))
    if name:
        yield _described(_named_note(scan, _relative(place, name)))
    else:
        yield from (_described(note) for note in _read(scan, sorted(scan.files)) if not note.skipped)


def _named_note(scan: Scan, name: str) -> Note:
    paths = sorted({*scan.files, *scan.skipped})
    at = LinkResolver(paths, []).find(name)
    if at is None:  # only reading every note tells their titles and aliases
        notes = list(_read(scan, sorted(scan.files)))
        at = LinkResolver([it.path for it in notes], [[it.title, *it.aliases] for it in notes]).find(name)
        note = None if at is None else notes[at]
    elif paths[at] in scan.files:
        note = next(_read(scan, [paths[at]]), None)
    else:
        note = Note(paths[at], "", skipped=scan.skipped[paths[at]])
    if note and not note.skipped:
        return note
    if (kind := optional_type(name)) and kind not in scan.policy.file_types:
        raise EnzymeError(f'This vault does not read {kind} files. Add "{kind}" to file_types in {CONFIG}.')
    cause = f"{note.path} is skipped: {note.skipped}" if note else f"The vault has no note called {name!r}"
    raise EnzymeError(f"{cause}. Run `enzyme inspect` alone to list its notes.")


def find_faults(vault: Path) -> list[Fault]:
    scan = Scan(Policy.load(vault))
    notes = list(_read(scan, sorted(scan.files)))
    # A link to an excluded or skipped note is not broken.
    others = sorted({*scan.files, *scan.excluded, *scan.skipped, *scan.unreadable} - {note.path for note in notes})
    resolver = LinkResolver([note.path for note in notes] + others, [note.aliases for note in notes])
    faults = [Fault(path, 1, f"skipped: {reason}") for path, reason in scan.skipped.items()]
    faults += [Fault(path, 1, f"cannot be read: {reason}") for path, reason in scan.unreadable.items()]
    faults += [Fault(file, 1, message) for file, message in scan.warnings()]
    for note in notes:
        if note.skipped not in ("", SAVED_CHAT):
            faults.append(Fault(note.path, 1, f"skipped: {note.skipped}"))
        faults += [Fault(note.path, *problem) for problem in note.problems]
        faults += _broken_links(note, resolver)
    return sorted(faults)


def _broken_links(note: Note, resolver: LinkResolver) -> Iterator[Fault]:
    for target, line in dict.fromkeys(note.links):
        if resolver.by_name(target, note.path) is not None:
            continue
        message = f"broken link [[{target}]]"
        if (owner := resolver.by_alias(target)) is not None:
            message += f"; that is an alias, so write [[{resolver.shortest_link(owner)}|{target}]]"
        yield Fault(note.path, line, message)


def _read(scan: Scan, paths: list[str]) -> Iterator[Note]:
    for path in paths:
        file = scan.files[path]
        try:
            note = read_note(file.location, path, scan.policy.settings.daily_formats)
        except OSError as error:
            scan.unreadable[path] = error.strerror or str(error)
            continue
        note.modified = note.modified or date.fromordinal(file.day)
        note.created = note.created or min(note.modified, date.fromordinal(file.day))
        if scan.policy.allows_tags(note):
            yield note


def _relative(vault: Path, name: str) -> str:
    """A shell completes a file's name from the current folder, which need not be the vault."""
    if os.path.isfile(name) and Path(name).resolve().is_relative_to(vault):
        return Path(name).resolve().relative_to(vault).as_posix()
    return name


def _indexed_notes(file: Path, name: str | None) -> Iterator[Note]:
    from enzyme.index import Index

    index = Index.open(file)
    tables, visibility = index.snapshot.tables, index.snapshot.visibility
    named = [tables.note_path.texts().index(index.read(name).file_path)] if name else []
    for row in named or filter(visibility.shows, range(len(tables.note_hash))):
        record = tables.record(row)
        note = Note(tables.note_path.text(row), record.title, aliases=record.aliases, tags=record.tags)
        note.links = [Link(*link) for link in record.links]
        note.created, note.modified = map(date.fromordinal, tables.note_days[row])
        note.passages = [
            Passage(tables.passage_text.text(it), tables.passage_heading.text(it), *tables.passage_place[it].tolist())
            for it in tables.passages_of(row)
        ]
        yield note


def _described(note: Note) -> dict[str, Any]:
    return {
        "file_path": note.path,
        "title": note.title,
        "date": str(note.created),
        "modified": str(note.modified),
        "aliases": note.aliases,
        "tags": note.tags,
        "links": sorted({link_name(link.target) for link in note.links}),
        "passages": [
            {"content": text, "heading": heading, "line_start": first, "line_end": last, "page": page or None}
            for text, heading, first, last, page, *_ in note.passages
            if text
        ],
    }
