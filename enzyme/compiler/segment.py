"""Freshly read notes become the columns that depend on one note alone, and those merge with an older index's."""

from bisect import bisect_left
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import msgpack
import numpy as np
import xxhash

from enzyme.arrays import Array, Ragged
from enzyme.artifact.markup import pack_markup
from enzyme.artifact.migrations import OPTIONAL_COLUMNS
from enzyme.artifact.records import NoteRecord
from enzyme.artifact.tables import Tables
from enzyme.compiler.structure import add_structure
from enzyme.text.postings import Postings, PostingsBuilder, merge_postings
from enzyme.text.terms import mention_term, name_term, term_ids
from enzyme.vault.dates import date_words
from enzyme.vault.files import note_name
from enzyme.vault.names import link_name
from enzyme.vault.note import Note
from enzyme.vault.syntax import tags_in

# A very long line spans many passages, and giving each of them all its links would be quadratic.
MAX_LINKS_IN_PASSAGE = 100

_OF_NOTES = ("note_path", "note_record", "note_hash", "note_stated_days", "note_size", *OPTIONAL_COLUMNS["structure"])
_OF_PASSAGES = (
    "passage_text",
    "passage_markup",
    "passage_levels",
    "passage_heading",
    "passage_above",
    "passage_place",
    "passage_key",
)


class Row(NamedTuple):
    """A note in a segment."""

    segment: int
    note: int


class _Run(NamedTuple):
    """Rows of a segment, from `start` to before `stop`."""

    segment: int
    start: int
    stop: int


def text_key(text: str) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(errors="replace"))


def segment_of(notes: Sequence[Note], texts: dict[int, str]) -> Tables:
    """Also adds to `texts`, by key, what each passage is embedded as. No file name is in it, so a rename is free."""
    passages = [passage for note in notes for passage in note.passages]
    embedded = [f"{passage.opens}\n{passage.text}".strip() for passage in passages]
    keys = [text_key(text) for text in embedded]
    texts.update(zip(keys, embedded, strict=True))
    days = [day.toordinal() if day else 0 for note in notes for day in (note.created, note.modified)]

    tables = Tables()
    tables.note_path = Ragged.of_texts(note.path for note in notes)
    add_records(tables, notes)
    tables.note_hash = np.array([note.content_hash for note in notes], np.uint64)
    tables.note_stated_days = np.array(days, np.int32).reshape(-1, 2)
    tables.note_size = np.array([len(note.passages) for note in notes], np.int32)
    tables.passage_text = Ragged.of_texts(passage.text for passage in passages)
    tables.passage_markup = Ragged.of_bytes(map(pack_markup, passages))
    tables.passage_levels = np.array([passage.levels for passage in passages], np.uint8)
    tables.passage_heading = Ragged.of_texts(passage.heading for passage in passages)
    tables.passage_above = Ragged.of_texts(passage.opens.rpartition("\n")[0] for passage in passages)
    places = [(passage.line_start, passage.line_end, passage.page) for passage in passages]
    tables.passage_place = np.array(places, np.uint32).reshape(-1, 3)
    tables.passage_key = np.array(keys, np.uint64)
    add_structure(tables, notes)
    add_keywords(tables, notes)
    return tables


def add_records(tables: Tables, notes: Sequence[Note]) -> None:
    tables.note_record = Ragged.of_bytes(msgpack.packb(_record(note), unicode_errors="replace") for note in notes)


def record_of(tables: Tables, note: int) -> NoteRecord:
    """Of tables that are still being built, and so have no file to check it against."""
    return NoteRecord(*msgpack.unpackb(tables.note_record[note].data))


def add_keywords(tables: Tables, notes: Sequence[Note]) -> None:
    by_note, by_passage = PostingsBuilder(), PostingsBuilder()
    for note in notes:
        _add_terms(note, by_note, by_passage)
    tables.note_keywords, tables.passage_keywords = by_note.build(), by_passage.build()


def merge(segments: Sequence[Tables], rows: Sequence[Row]) -> Tables:
    """These notes, in this order, and no trace of any other."""
    note_runs = _runs(rows)
    passage_runs = []
    for segment, start, stop in note_runs:
        first_passages = segments[segment].note_start
        passage_runs.append(_Run(segment, first_passages[start], first_passages[stop]))

    tables = Tables()
    for name in _OF_NOTES:
        setattr(tables, name, _joined([getattr(segment, name) for segment in segments], note_runs))
    for name in _OF_PASSAGES:
        setattr(tables, name, _joined([getattr(segment, name) for segment in segments], passage_runs))
    tables.note_keywords = _joined_postings([segment.note_keywords for segment in segments], note_runs)
    tables.passage_keywords = _joined_postings([segment.passage_keywords for segment in segments], passage_runs)
    return tables


def _runs(rows: Sequence[Row]) -> list[_Run]:
    """Neighbouring rows of one segment are copied together."""
    runs = [_Run(0, 0, 0)]  # an empty run gives the columns their types even when there are no notes
    for segment, note in rows:
        last = runs[-1]
        if last.segment == segment and last.stop == note:
            runs[-1] = _Run(segment, last.start, note + 1)
        else:
            runs.append(_Run(segment, note, note + 1))
    return runs


def _joined(columns: Sequence[Any], runs: Sequence[_Run]) -> Ragged | Array:
    if isinstance(columns[0], Ragged):
        return Ragged.joined([(columns[segment], start, stop) for segment, start, stop in runs])
    return np.concatenate([columns[segment][start:stop] for segment, start, stop in runs])


def _joined_postings(postings: Sequence[Postings], runs: Sequence[_Run]) -> Postings:
    new_numbers = [np.full(len(it.lengths), -1) for it in postings]  # of each segment's documents; -1 if dropped
    size = 0
    for segment, start, stop in runs:
        new_numbers[segment][start:stop] = np.arange(size, size + stop - start)
        size += stop - start
    return merge_postings(list(zip(postings, new_numbers, strict=True)), size)


def _record(note: Note) -> NoteRecord:
    return NoteRecord(
        note.title,
        note.aliases,
        note.tags,
        note.commented_tags,
        note.doubtful_tags,
        [*note.links],
        note.commented_links,
    )


def _add_terms(note: Note, by_note: PostingsBuilder, by_passage: PostingsBuilder) -> None:
    names = list(dict.fromkeys([note_name(note.path), note.title, *note.aliases]))
    folder = PurePosixPath(note.path).parent.name
    terms = term_ids(" ".join([*names, folder, *note.tags, date_words(note.created) if note.created else ""]))
    links = sorted(note.links, key=lambda link: link.line)
    lines = [link.line for link in links]
    for passage in note.passages:
        own, above = term_ids(passage.text), term_ids(passage.opens or passage.heading)
        terms += own + above if passage.opens else own
        mentioned = tags_in(" " + passage.text) if "#" in passage.text else []
        if links:
            first, stop = bisect_left(lines, passage.line_start), bisect_left(lines, passage.line_end + 1)
            if stop - first <= MAX_LINKS_IN_PASSAGE:
                mentioned += [link_name(link.target) for link in links[first:stop]]
        by_passage.add(own + above, [mention_term(name) for name in mentioned])
    by_note.add(terms, [name_term(name) for name in names])
