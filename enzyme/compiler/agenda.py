"""An index goes in; out comes the model work that it still wants, in the order in which to do it."""

from collections.abc import Iterator
from itertools import chain, zip_longest

import numpy as np

from enzyme.arrays import ranges
from enzyme.artifact.tables import MODIFIED, Tables
from enzyme.compiler.catalysts.plan import due_entities, entities_in_quota, varied_sample
from enzyme.compiler.gists.sections import Unread
from enzyme.search.excerpts import BYTES_PER_TOKEN
from enzyme.text.bm25 import KeywordIndex

LARGEST_SHARE_OF_CAP = 1 / 3  # that one note may take, so that a book does not shut out all else


class Agenda:
    """`guide` is today's fingerprint. With `model`, other models' work is done again.

    A `cap`, in tokens, limits reading to the notes at the head of the order, read or not. So no number of runs gets
    further into the backlog, while a new note is always read.
    """

    def __init__(self, tables: Tables, guide: str, model: str | None, cap: int | None) -> None:
        self._tables, self._unread = tables, Unread(tables, model)
        keywords = KeywordIndex(tables.passage_keywords)
        self.entities = due_entities(tables, guide, model)
        self.samples = {entity: varied_sample(tables, keywords, entity) for entity in entities_in_quota(tables)}
        self.sections = list(self._within(cap * BYTES_PER_TOKEN) if cap else self._all_sections())
        self.tokens = sum(map(self._unread.bytes_in, self.sections)) // BYTES_PER_TOKEN
        self.tokens_beyond_cap = self._unread.total_bytes // BYTES_PER_TOKEN - self.tokens

    def ready_entities(self) -> list[int]:
        """Those whose catalysts wait for no gist."""
        starts = np.array([section.start for section in self.sections], int)
        is_pending = np.zeros(len(self._tables.passage_note), bool)
        is_pending[ranges(starts, np.array(list(map(len, self.sections)), int))] = True
        return [entity for entity in self.entities if not is_pending[self.samples[entity]].any()]

    def _all_sections(self) -> Iterator[range]:
        unread = set(self._unread.notes.tolist())
        return chain.from_iterable(self._unread.sections_of(note) for note in self._in_order() if note in unread)

    def _within(self, cap_bytes: int) -> Iterator[range]:
        room, unread = cap_bytes, self._unread
        for note in self._in_order():
            passages = self._tables.passages_of(note)
            allowance = min(room, unread.bytes_in(passages), int(LARGEST_SHARE_OF_CAP * cap_bytes))
            for section in unread.sections_of(note):
                if unread.bytes_in(range(passages.start, section.stop)) <= allowance:
                    yield section
            if (room := room - allowance) <= 0:
                return

    def _in_order(self) -> list[int]:
        """The newest and the most central in turn. Central are those that catalysts draw on, then the most linked."""
        tables = self._tables
        stated = tables.note_stated_days.max(axis=1)
        newest = np.argsort(-np.where(stated > 0, stated, tables.note_days[:, MODIFIED]), kind="stable").tolist()
        drawn_on = tables.passage_note[list(chain.from_iterable(self.samples.values()))].tolist()
        backlinks = tables.note_backlinks.astype(int)
        linked = [note for note in np.argsort(-backlinks, kind="stable").tolist() if backlinks[note]]
        in_turn = chain.from_iterable(zip_longest(newest, dict.fromkeys(drawn_on + linked)))
        return [note for note in dict.fromkeys(in_turn) if note is not None]
