"""An open index: the one object that commands, the agent and other programs use. It speaks in paths and results."""

import os
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import compress, islice
from pathlib import Path

import numpy as np

from enzyme.artifact.tables import CREATED
from enzyme.errors import EnzymeError
from enzyme.models.embedder.source import Request
from enzyme.questions.interface import Questions
from enzyme.search.excerpts import whole_note
from enzyme.search.filters import Filters
from enzyme.search.limits import MAX_BUDGET, MAX_RESULTS, check_size
from enzyme.search.lookup import find_path
from enzyme.search.petri import overview
from enzyme.search.related import related_notes
from enzyme.search.results import Findings, NoteText, Petri, RelatedNote
from enzyme.search.snapshot import Snapshot
from enzyme.vault.files import note_name
from enzyme.vault.location import index_and_vault, obsidian_url


class Index(Questions):
    """A read-only snapshot. Inside a vault, every answer obeys the vault's exclusion rules as they are now."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.path, self.vault = snapshot.path, snapshot.vault
        self.files = snapshot.files  # None for an index that has left its vault

    @property
    def snapshot(self) -> Snapshot:
        """For enzyme's own use. A file that was written over in place has lost the snapshot, so it is reopened."""
        if self._snapshot.tables.container.is_overwritten():
            self._snapshot = self._snapshot.latest()
        return self._snapshot

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], *, embedder: str | None = None, embedder_url: str | None = None
    ) -> "Index":
        """`path` is a vault or an index file. The embedder needs naming only if this machine has not used it yet."""
        return cls(Snapshot(*index_and_vault(Path(path).expanduser().absolute()), Request(embedder, embedder_url)))

    def catalyze(
        self,
        query: str,
        *,
        limit: int | None = None,
        budget: int | None = None,
        tags: Sequence[str] = (),
        links: Sequence[str] = (),
        folders: Sequence[str] = (),
        since: date | None = None,
        until: date | None = None,
        explain: bool = False,
        today: date | None = None,
    ) -> Findings:
        """The best passage of each of `limit` notes (10); or, with a `budget` in tokens, the best passages that fit."""
        check_size("limit", limit, MAX_RESULTS)
        check_size("budget", budget, MAX_BUDGET)
        asked, filters = self.snapshot.ask(query), Filters(tags, links, folders, since, until)
        return self.snapshot.searcher.catalyze(asked, limit, budget, filters, explain, today or date.today())

    def petri(self, query: str | None = None, *, limit: int = 12, today: date | None = None) -> Petri:
        """The leading entities, or those that have most to do with `query`."""
        check_size("limit", limit, MAX_RESULTS)
        snapshot = self.snapshot
        keywords, entities = snapshot.ranker.passage_keywords, snapshot.entities(query)
        return overview(snapshot.tables, snapshot.visibility, keywords, entities, limit, today or date.today())

    def related(self, name: str, *, limit: int = 10) -> list[RelatedNote]:
        check_size("limit", limit, MAX_RESULTS)
        return related_notes(self.snapshot.tables, self.snapshot.visibility, self._row(name), limit)

    def read(self, name: str) -> NoteText:
        tables, note = self.snapshot.tables, self._row(name)
        passages, embeds = whole_note(tables, self.snapshot.visibility, note)
        return NoteText(
            file_path=tables.note_path.text(note),
            title=tables.record(note).title,
            date=date.fromordinal(tables.note_days[note, CREATED]).isoformat(),
            passages=passages,
            embeds=embeds,
            draft=tables.note_is_draft.item(note),
        )

    def resolve(self, name: str, among: Iterable[str] = ()) -> str | None:
        """The path of the note with this path, link, file name, title or alias. An excluded note is simply not there.

        A note `among` the given paths wins over its namesakes, the earlier first. It need not be indexed yet.
        """
        return find_path(
            self.snapshot.tables, self.snapshot.ranker.note_keywords, self.snapshot.visibility, name, among
        )

    def shows(self, path: str) -> bool:
        """Whether the index has a note at exactly this path that the rules allow now."""
        note = self.snapshot.tables.row_of(path)
        return note is not None and self.snapshot.visibility.shows(note)

    def url(self, path: str) -> str:
        """The link that opens this note in Obsidian."""
        return obsidian_url(self.vault, path)

    @property
    def rules(self) -> str:
        """A fingerprint that changes when the vault's exclusion rules do. Empty outside a vault."""
        return self.files.policy.fingerprint if self.files else ""

    def petri_sources(self, *, limit: int = 12) -> set[str]:
        """The paths of the notes that `petri` draws on. Empty if the vault has no rule that could come to hide one."""
        if not (self.files and self.files.has_rules):
            return set()
        tables, visibility = self.snapshot.tables, self.snapshot.visibility
        about = np.zeros(len(tables.note_hash), bool)
        for entity in islice(self.snapshot.entities(), limit):
            about[tables.notes_about(entity)] = True
        return {tables.note_path.text(note) for note in np.flatnonzero(visibility.shown(about)).tolist()}

    def note_names(self) -> list[str]:
        paths = self.snapshot.tables.note_path.texts()
        shown = self.snapshot.visibility.shows_each(np.arange(len(paths)))
        return [note_name(path) for path in compress(paths, shown.tolist())]

    def warm(self) -> None:
        """Load what the first question would otherwise wait for."""
        _ = self.snapshot.embedder
        self.snapshot.searcher.warm()

    def latest(self) -> "Index":
        """This index, or the one that has been published in its place."""
        newer = self.snapshot.latest()
        return self if newer is self.snapshot else Index(newer)

    def is_stale(self) -> bool:
        """Whether a refresh would change it."""
        from enzyme.artifact.freshness import is_stale
        from enzyme.vault.scan import Scan

        return self.files is not None and is_stale(self.snapshot.tables.container, Scan(self.files.policy))

    def _row(self, name: str) -> int:
        note = self.snapshot.find(name)
        if note is None:
            raise EnzymeError(
                f"The index has no note called {name!r}. Give its path, title or alias, or refresh the index."
            )
        return note
