"""An open index: the one object that commands, the agent and other programs use."""

import os
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from enzyme.artifact.container import Container
from enzyme.artifact.tables import CREATED, Tables
from enzyme.errors import EnzymeError
from enzyme.models.embedder.base import Embedder
from enzyme.models.embedder.load import embedder_for
from enzyme.models.embedder.source import Request
from enzyme.search.asked import Asked
from enzyme.search.catalyze import Searcher
from enzyme.search.excerpts import with_all_headings
from enzyme.search.filters import Filters
from enzyme.search.petri import leading_entities, overview
from enzyme.search.ranking.ranker import Ranker
from enzyme.search.related import related_notes
from enzyme.search.results import Findings, NoteText, Petri, RelatedNote
from enzyme.search.scope import Scope
from enzyme.search.terms import name_term
from enzyme.vault.files import link_path, note_name
from enzyme.vault.links import LinkResolver
from enzyme.vault.location import index_and_vault
from enzyme.vault.policy import fold

MAX_RESULTS = 10_000
MAX_BUDGET = 1_000_000


class Index:
    """A read-only snapshot. Inside a vault, every answer obeys the vault's exclusion rules as they are now."""

    def __init__(self, path: Path, vault: Path | None, request: Request) -> None:
        self.path, self.vault, self.request = path, vault, request
        self.tables = Tables(Container(path))
        self._scope = Scope(self.tables, vault)
        self._searcher: Searcher | None = None

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], *, embedder: str | None = None, embedder_url: str | None = None
    ) -> "Index":
        """`path` is a vault or an index file. The embedder needs naming only if this machine has not used it yet."""
        return cls(*index_and_vault(Path(path).expanduser().absolute()), Request(embedder, embedder_url))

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
        _check_size("limit", limit, MAX_RESULTS)
        _check_size("budget", budget, MAX_BUDGET)
        asked = Asked(query, lambda: self.embedder)
        scope = self.scope
        if not self._searcher or self._searcher.scope is not scope:
            self._searcher = Searcher(self.tables, scope, self.ranker)
        filters = Filters(tags, links, folders, since, until)
        return self._searcher.catalyze(asked, limit, budget, filters, explain, today or date.today())

    def petri(self, query: str | None = None, *, limit: int = 12, today: date | None = None) -> Petri:
        """The leading entities, or those that have most to do with `query`."""
        _check_size("limit", limit, MAX_RESULTS)
        keywords = self.ranker.passage_keywords
        return overview(self.tables, self.scope, keywords, self.entities(query), limit, today or date.today())

    def entities(self, query: str | None = None) -> Iterator[int]:
        """The rows of the entities that `petri` describes, in its order."""
        if not query:
            return leading_entities(self.tables, self.scope)
        findings = self.catalyze(query, limit=30)
        results = findings.results if findings.familiarity != "none" else []
        near = [self.find(result.file_path) for result in results if result.similarity >= results[0].similarity / 2]
        return leading_entities(self.tables, self.scope, np.array(near, int))

    def related(self, name: str, *, limit: int = 10) -> list[RelatedNote]:
        _check_size("limit", limit, MAX_RESULTS)
        return related_notes(self.tables, self.scope, self.find(name), limit)

    def read(self, name: str) -> NoteText:
        tables, note = self.tables, self.find(name)
        return NoteText(
            file_path=tables.note_path.text(note),
            title=tables.record(note).title,
            date=date.fromordinal(tables.note_days[note, CREATED]).isoformat(),
            passages=[with_all_headings(tables, passage) for passage in tables.passages_of(note)],
        )

    def find(self, name: str) -> int:
        """The row of the note with this path, file name, title or alias. An excluded note is simply not there."""
        wanted = name.strip().removeprefix("[[").removesuffix("]]").removeprefix("./")
        scope, tables = self.scope, self.tables
        for spelling in (name, wanted, wanted.partition("|")[0].partition("#")[0].replace("\\", "/")):
            found = self.ranker.note_keywords.documents([name_term(note_name(spelling)), name_term(spelling)])
            notes = [note for note in sorted(set(np.concatenate(found).tolist())) if scope.shows(note)]
            paths = [tables.note_path.text(note) for note in notes]
            for same in (str, fold):
                if same(spelling) in (listed := [same(path) for path in paths]):
                    return int(notes[listed.index(same(spelling))])
            names = [[record.title, *record.aliases] for record in map(tables.record, notes)]
            target = link_path(spelling)
            if (at := LinkResolver(paths, names).resolve(target, "")) is not None:
                return int(notes[at])
        raise EnzymeError(
            f"The index has no note called {name!r}. Give its path, title or alias, or refresh the index."
        )

    def note_names(self) -> list[str]:
        scope = self.scope
        return [note_name(path) for note, path in enumerate(self.tables.note_path.texts()) if scope.shows(note)]

    def latest(self) -> "Index":
        """This index, or the one that has been published in its place."""
        if not self.tables.container.is_replaced():
            return self
        newer = Index(self.path, self.vault, self.request)
        old, new = self.tables.container.header, newer.tables.container.header
        if "embedder" in vars(self) and (old.embedder, old.probe) == (new.embedder, new.probe):
            newer.embedder = self.embedder
        return newer

    def is_stale(self) -> bool:
        """Whether a refresh would change it."""
        from enzyme.vault.scan import Scan

        policy = self.scope.policy
        return policy is not None and Scan(policy).fingerprint() != self.tables.container.header.inputs

    @property
    def scope(self) -> Scope:
        if self._scope.is_outdated():
            self._scope = Scope(self.tables, self.vault)
        return self._scope

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.tables)

    @cached_property
    def embedder(self) -> Embedder:
        header = self.tables.container.header
        return embedder_for(header.embedder, header.probe, self.request, self.tables.embedder_files())


def _check_size(name: str, value: int | None, most: int) -> None:
    if value is not None and not 1 <= value <= most:
        raise EnzymeError(f"A {name} of {value:,} is out of range. Give one from 1 to {most:,}.")
