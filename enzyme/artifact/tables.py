"""Everything that an index holds, as columns. docs/format.md describes them for other readers."""

import zlib
from bisect import bisect_left
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, get_args

import numpy as np
import xxhash

from enzyme.arrays import Array, offsets_of
from enzyme.artifact.columns import Column, Embeddings, Keywords, Lists, Numbers, Record, Sections
from enzyme.artifact.container import Container, Damaged, write_container
from enzyme.artifact.markup import unpack_markup
from enzyme.artifact.migrations import OPTIONAL_COLUMNS
from enzyme.artifact.records import EMBEDDER_FILES, CatalystSet, EntityType, Gist, Header, NoteRecord, Report
from enzyme.artifact.structure import TASK_ROW, VALUE_KINDS, VALUE_ROW, Structure
from enzyme.vault.names import link_name
from enzyme.vault.policy import Policy, fold

ENTITY_TYPES: tuple[EntityType, ...] = get_args(EntityType)
CREATED, MODIFIED = 0, 1
PASSAGES_PER_CATALYST = 24
_DAYS = date.max.toordinal() + 1
_FIRST_SURROGATE, _LAST_SURROGATE, _LAST_CODE_POINT = 0xD800, 0xDFFF, 0x10FFFF


def _are_values(rows: Array) -> bool:
    days = rows["number"][rows["kind"] == VALUE_KINDS.index("date")]
    are_days = ((days >= 1) & (days < _DAYS)).all()
    return bool(rows["kind"].max() < len(VALUE_KINDS) and np.isfinite(rows["number"]).all() and are_days)


def _are_tasks(rows: Array) -> bool:
    marks = rows["mark"]
    are_characters = (marks < _FIRST_SURROGATE) | ((marks > _LAST_SURROGATE) & (marks <= _LAST_CODE_POINT))
    return bool(are_characters.all()) and all(rows[day].max() < _DAYS for day in ("due", "scheduled", "start", "done"))


class Tables:
    """Over a container, columns load on first use. The compiler makes an empty one and assigns them."""

    # A column of each table that every format has. Its length is checked against the file, as a header's is not.
    ROW_SOURCES: ClassVar = {"notes": "note_hash", "passages": "passage_place"}

    # First in the file, where a cut-off copy still has them: they are what costs most to make again.
    catalyst_sets = Record(list[CatalystSet])
    gist_record = Lists("gists")  # a msgpack Gist
    report = Record(Report)

    # Notes, sorted by path. Days are date ordinals: created, then modified.
    note_path = Lists("notes")
    note_record = Lists("notes")
    note_hash = Numbers("notes", "<u8")
    note_stated_days = Numbers("notes", "<i4", width=2, below=_DAYS)  # 0 where the note itself does not say
    note_days = Numbers("notes", "<i4", width=2, least=1, below=_DAYS)
    note_size = Numbers("notes", "<i4")  # in passages
    note_backlinks = Numbers("notes", "<u4")
    note_focus = Numbers("notes", "u1")  # 255 when all its passages mean the same
    note_vectors = Embeddings("notes")
    note_keywords = Keywords("notes")
    note_is_draft = Numbers("notes", "?")
    note_structure = Lists("notes")  # a msgpack Structure, or nothing
    note_values = Lists("notes", VALUE_ROW, check=_are_values)
    note_tasks = Lists("notes", TASK_ROW, check=_are_tasks)

    # Passages, in the order of their notes.
    passage_text = Lists("passages")
    passage_markup = Lists("passages")  # see markup.py
    passage_heading = Lists("passages")
    passage_above = Lists("passages")  # higher headings just before its own, which head no passage themselves
    passage_levels = Numbers("passages", "u1")  # bit n is set if a heading of level n opens at it
    passage_place = Numbers("passages", "<u4", width=3)  # first line, last line, page
    passage_vector = Numbers("passages", "<i4", below="vectors")
    passage_keywords = Keywords("passages")

    # One row for each distinct passage text, sorted by the text's hash.
    vector_key = Numbers("vectors", "<u8")
    vector_passage = Numbers("vectors", "<i4", below="passages")  # the first passage with that text
    vectors = Embeddings("vectors")
    mean_vector = Numbers("dimensions", "<f4")

    # Entities, the leading ones first.
    entity_name = Lists("entities")
    entity_type = Numbers("entities", "u1", below=len(ENTITY_TYPES))
    entity_key = Numbers("entities", "<u8")  # the hash of its type and folded name
    entity_target = Numbers("entities", "<i4", least=-1, below="notes")  # the note that a link resolves to, or -1
    entity_leads = Numbers("entities", "?")
    entity_pinned = Numbers("entities", "?")
    entity_notes = Lists("entities", "<i4", below="notes")

    # Catalysts: the questions of each set in turn.
    set_entity = Numbers("catalyst_sets", "<i4", least=-1, below="entities")  # -1 for a borrowed set
    set_notes = Lists("catalyst_sets", "<i4", below="notes")  # where its sources are
    catalyst_vectors = Embeddings("catalysts")
    catalyst_matches = Numbers("catalysts", "<i4", width=PASSAGES_PER_CATALYST, least=-1, below="vectors")
    catalyst_similarities = Numbers("catalysts", "<f2", width=PASSAGES_PER_CATALYST)

    # Gists, in the order of their passages. Their search keys are those of each in turn, statements first.
    gist_start = Numbers("gists", "<i4", below="passages")
    key_gist = Numbers("gist_keys", "<i4", below="gists")
    key_passages = Numbers("gist_keys", "<i4", width=2, below="passages")  # the first and last that it leads to
    key_is_theme = Numbers("gist_keys", "?")
    key_vectors = Embeddings("gist_keys")
    key_keywords = Keywords("gist_keys")

    def __init__(self, container: Container | None = None) -> None:
        if container:
            self.container = container
        # The groups of optional columns that it lacks. They read as blank, and are not written.
        self.lacks = {
            group for group, names in OPTIONAL_COLUMNS.items() if container and names[0] not in container.sections
        }

    @property
    def has_structure(self) -> bool:
        """False if it was compiled before properties and tasks were: its notes may have some all the same."""
        return "structure" not in self.lacks

    @property
    def has_gists(self) -> bool:
        """Without any, their columns must not be read."""
        return "gists" not in self.lacks

    @cached_property
    def note_start(self) -> Array:
        """Each note's first passage, and then the number of passages."""
        starts = offsets_of(self.note_size)
        if starts[-1] != len(self.passage_place) or (self.note_size < 1).any():
            raise Damaged(self.container.path, "its notes and passages do not add up")
        return starts

    @cached_property
    def passage_note(self) -> Array:
        return np.repeat(np.arange(len(self.note_size), dtype=np.int32), np.diff(self.note_start))

    @cached_property
    def passage_key(self) -> Array:
        return np.asarray(self.vector_key[self.passage_vector])

    @cached_property
    def vector_copies(self) -> Array:
        """How many passages have each vector's text."""
        return np.bincount(self.passage_vector)

    @cached_property
    def catalysts(self) -> list[tuple[int, str]]:
        """Each catalyst's set and text."""
        catalysts = [(row, text) for row, it in enumerate(self.catalyst_sets) for text in it.questions]
        if (len(catalysts), len(self.catalyst_sets)) != (len(self.catalyst_matches), len(self.set_entity)):
            raise Damaged(self.container.path, "its catalysts do not add up")
        return catalysts

    @cached_property
    def set_by_question(self) -> dict[str, int]:
        return {text: row for row, text in self.catalysts}

    def record(self, note: int) -> NoteRecord:
        record: NoteRecord = self.container.unpack(self.note_record[note].data, NoteRecord)
        return record

    def structure(self, note: int) -> Structure:
        """Its properties and tasks, which match its rows of `note_values` and `note_tasks` one for one."""
        packed = self.note_structure[note]
        found: Structure = self.container.unpack(packed.data, Structure) if len(packed) else Structure([], [])
        sizes = sum(len(entry.texts) for entry in found.properties), len(found.tasks)
        if sizes != (len(self.note_values[note]), len(self.note_tasks[note])):
            raise Damaged(self.container.path, "a note's properties or tasks do not add up")
        return found

    def gist(self, row: int) -> Gist:
        gist: Gist = self.container.unpack(self.gist_record[row].data, Gist)
        start = self.gist_start.item(row)
        ends_in_note = start + gist.size <= self.note_start[self.passage_note[start] + 1]
        if not ends_in_note or not all(it.first <= it.last < gist.size for it in gist.search_keys):
            raise Damaged(self.container.path, "a gist points outside its note")
        return gist

    @cached_property
    def gists(self) -> list[Gist]:
        gists = [self.gist(row) for row in range(len(self.gist_start))] if self.has_gists else []
        if gists and sum(len(gist.search_keys) for gist in gists) != len(self.key_gist):
            raise Damaged(self.container.path, "its gists do not add up")
        return gists

    def gists_of(self, note: int) -> range:
        """Their rows."""
        return range(*self.gist_start.searchsorted(self.note_start[note : note + 2])) if self.has_gists else range(0)

    def shown(self, passage: int) -> tuple[str, str]:
        """A passage's context (its table's header, or its item's parents) and its text as the user wrote it."""
        packed = self.passage_markup[passage]
        try:
            context, text = unpack_markup(packed.data, self.passage_text[passage].data) if len(packed) else ("", "")
        except zlib.error:
            raise Damaged(self.container.path, "a passage's markup cannot be unpacked") from None
        return context, text or self.passage_text.text(passage)

    def shown_context(self, passage: int) -> str:
        return self.shown(passage)[0]

    def shown_text(self, passage: int) -> str:
        return self.shown(passage)[1]

    def row_of(self, path: str) -> int | None:
        note = bisect_left(range(len(self.note_path)), path, key=self.note_path.text)
        return note if note < len(self.note_path) and self.note_path.text(note) == path else None

    def has_allowed_tags(self, note: int, policy: Policy) -> bool:
        return not policy.excluded_tags or policy.allows_tags(self.record(note))

    def entities_of(self, note: int) -> list[int]:
        places = np.flatnonzero(self.entity_notes.values == note)
        return [int(row) for row in self.entity_notes.offsets.searchsorted(places, side="right") - 1]

    def notes_about(self, entity: int) -> Array:
        """Its notes, and for a link the note that it leads to. Sorted."""
        notes, target = self.entity_notes[entity], self.entity_target[entity]
        return notes if target < 0 else np.sort(np.append(notes, target))

    def kind_of(self, entity: int) -> EntityType:
        return ENTITY_TYPES[int(self.entity_type[entity])]

    def passages_of(self, note: int) -> range:
        return range(self.note_start[note], self.note_start[note + 1])

    def embedder_files(self) -> dict[str, bytes]:
        names = [name for name in self.container.sections if name.startswith(EMBEDDER_FILES)]
        return {name.removeprefix(EMBEDDER_FILES): bytes(self.container.section(name)) for name in names}

    def write(
        self, path: Path, header: Header, embedder_files: dict[str, bytes] | None = None, mode: int = 0o600
    ) -> None:
        sections: Sections = {}
        counts = {"catalyst_sets": len(self.catalyst_sets)}
        for name, column in self._columns().items():
            value = getattr(self, name)
            if column.rows and counts.setdefault(column.rows, len(value)) != len(value):
                raise AssertionError(f"{name} has {len(value)} rows for {counts[column.rows]} {column.rows}")
            sections |= column.write(value, name)
        sections |= {EMBEDDER_FILES + name: content for name, content in (embedder_files or {}).items()}
        write_container(path, header._replace(counts=counts), sections, mode)

    def check_columns(self) -> None:
        self.container.check_sections()
        for name in (*self._columns(), "passage_note", "catalysts", "gists"):
            getattr(self, name)

    def verify(self) -> None:
        """Read every section and every record, and check all that a search takes for granted."""
        self.check_columns()
        for note in range(len(self.note_hash)):
            self.record(note)
            self.structure(note)
        for passage in np.flatnonzero(self.passage_markup.sizes).tolist():
            self.shown(passage)

    def _columns(self) -> dict[str, Column[Any]]:
        lacking = {name for group in self.lacks for name in OPTIONAL_COLUMNS[group]}
        return {name: it for name, it in vars(Tables).items() if isinstance(it, Column) and name not in lacking}


def entity_key(kind: EntityType, name: str) -> int:
    return xxhash.xxh3_64_intdigest(
        f"{kind} {link_name(name) if kind == 'link' else fold(name)}".encode(errors="replace")
    )
