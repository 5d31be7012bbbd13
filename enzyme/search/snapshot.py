"""One published index with what searching it needs: the rules as they are now, the ranker and the embedder.

It speaks in rows and columns, for enzyme's own use. Other programs use `enzyme.Index`.
"""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from enzyme.artifact.container import Container
from enzyme.artifact.tables import Tables
from enzyme.models.embedder.base import Embedder
from enzyme.models.embedder.load import embedder_for
from enzyme.models.embedder.source import Request
from enzyme.search.asked import Asked
from enzyme.search.catalyze import Searcher
from enzyme.search.filters import Filters
from enzyme.search.lookup import find_note
from enzyme.search.petri import leading_entities
from enzyme.search.ranking.ranker import Ranker
from enzyme.search.visibility import Visibility
from enzyme.vault.live import Vault

NOTES_FOR_ENTITIES = 30


class Snapshot:
    def __init__(self, path: Path, vault: Path | None, request: Request) -> None:
        self.path, self.vault, self.request = path, vault, request
        self.files = Vault(vault) if vault else None
        self.tables = Tables(Container(path))
        self._visibility = Visibility(self.tables, self.files)
        self._searcher: Searcher | None = None

    @property
    def visibility(self) -> Visibility:
        if self._visibility.is_outdated():
            self._visibility = Visibility(self.tables, self.files)
        return self._visibility

    @property
    def searcher(self) -> Searcher:
        visibility = self.visibility
        if not self._searcher or self._searcher.visibility is not visibility:
            self._searcher = Searcher(self.tables, visibility, self.ranker)
        return self._searcher

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.tables)

    @cached_property
    def embedder(self) -> Embedder:
        header = self.tables.container.header
        return embedder_for(header.embedder, header.probe, self.request, self.tables.embedder_files())

    def ask(self, text: str) -> Asked:
        return Asked(text, lambda: self.embedder)

    def find(self, name: str) -> int | None:
        """The row of the note with this path, file name, title or alias. An excluded note is simply not there."""
        return find_note(self.tables, self.ranker.note_keywords, self.visibility, name)

    def entities(self, query: str | None = None) -> Iterator[int]:
        """The rows of the leading entities, or of those that have most to do with `query`."""
        if not query:
            return leading_entities(self.tables, self.visibility)
        findings = self.searcher.catalyze(self.ask(query), NOTES_FOR_ENTITIES, None, Filters(), False, date.today())
        results = findings.results if findings.familiarity != "none" else []
        near = [self.find(result.file_path) for result in results if result.similarity >= results[0].similarity / 2]
        return leading_entities(self.tables, self.visibility, np.array([it for it in near if it is not None], int))

    def latest(self) -> "Snapshot":
        """This one, or the one that has been published in its place."""
        if not self.tables.container.is_replaced():
            return self
        newer = Snapshot(self.path, self.vault, self.request)
        old, new = self.tables.container.header, newer.tables.container.header
        if "embedder" in vars(self) and (old.embedder, old.probe) == (new.embedder, new.probe):
            newer.embedder = self.embedder
        return newer
