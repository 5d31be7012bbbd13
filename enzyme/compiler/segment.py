"""Freshly read notes become the columns that depend on one note alone, and those merge with an older index's."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

import msgpack
import numpy as np
import xxhash

from enzyme.arrays import Ragged
from enzyme.artifact.markup import pack_markup
from enzyme.artifact.records import NoteRecord
from enzyme.artifact.tables import Tables
from enzyme.compiler.structure import STRUCTURE_COLUMNS, add_structure
from enzyme.text.postings import PostingsBuilder, merge_postings
from enzyme.text.terms import mention_term, name_term, term_ids
from enzyme.vault.dates import date_words
from enzyme.vault.files import note_name
from enzyme.vault.names import link_name
from enzyme.vault.note import Note
from enzyme.vault.syntax import tags_in

_OF_NOTES = ("note_path", "note_record", "note_hash", "note_stated_days", "note_size", *STRUCTURE_COLUMNS)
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
    tables.note_record = Ragged.of_bytes(msgpack.packb(_record(note), unicode_errors="replace") for note in notes)
    tables.note_hash = np.array([note.content_hash for note in notes], np.uint64)
    tables.note_stated_days = np.array(days, np.int32).reshape(-1, 2)
    tables.note_size = np.array([len(note.passages) for note in notes], np.int32)
    tables.passage_text = Ragged.of_texts(passage.text for passage in passages)
    tables.passage_markup = Ragged.of_bytes(map(pack_markup, passages))
    tables.passage_levels = np.array([passage.levels for passage in passages], np.uint8)
    tables.passage_heading = Ragged.of_texts(passage.heading for passage in passages)
    tables.passage_above = Ragged.of_texts(passage.opens.rpartition("\n")[0] for passage in passages)
    tables.passage_place = np.array([(it.line_start, it.line_end, it.page) for it in passages], np.uint32).reshape(
        -1, 3
    )
    tables.passage_key = np.array(keys, np.uint64)
    add_structure(tables, notes)
    by_note, by_passage = PostingsBuilder(), PostingsBuilder()
    for note in notes:
        _add_keywords(note, by_note, by_passage)
    tables.note_keywords, tables.passage_keywords = by_note.build(), by_passage.build()
    return tables


def merge(segments: Sequence[Tables], rows: Sequence[Row]) -> Tables:
    """These notes, in this order, and no trace of any other."""
    runs = [(0, 0, 0)]  # gives the columns their types even when there are no notes
    for (segment, _), run in groupby(enumerate(rows), lambda it: (it[1].segment, it[1].note - it[0])):
        notes = [row.note for _, row in run]
        runs.append((segment, notes[0], notes[-1] + 1))
    passage_runs = [(it, segments[it].note_start[start], segments[it].note_start[stop]) for it, start, stop in runs]

    tables = Tables()
    for names, keywords, spans in (
        (_OF_NOTES, "note_keywords", runs),
        (_OF_PASSAGES, "passage_keywords", passage_runs),
    ):
        for name in names:
            pieces = [(getattr(segments[segment], name), start, stop) for segment, start, stop in spans]
            if isinstance(pieces[0][0], Ragged):
                setattr(tables, name, Ragged.joined(pieces))
            else:
                setattr(tables, name, np.concatenate([column[start:stop] for column, start, stop in pieces]))
        postings = [getattr(segment, keywords) for segment in segments]
        numbers, size = [np.full(len(it.lengths), -1) for it in postings], 0
        for segment, start, stop in spans:
            numbers[segment][start:stop] = np.arange(size, size := size + stop - start)
        setattr(tables, keywords, merge_postings(list(zip(postings, numbers, strict=True)), size))
    return tables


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


def _add_keywords(note: Note, by_note: PostingsBuilder, by_passage: PostingsBuilder) -> None:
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
            # A very long line spans many passages; giving each of them all its links would be quadratic.
            mentioned += [link_name(link.target) for link in links[first:stop]] if stop - first <= 100 else []
        by_passage.add(own + above, [mention_term(name) for name in mentioned])
    by_note.add(terms, [name_term(name) for name in names])
