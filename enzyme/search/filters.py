"""--tag, --link, --folder, --since and --until, as masks over notes."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.records import EntityType
from enzyme.artifact.tables import CREATED, Tables, entity_key
from enzyme.errors import EnzymeError
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.terms import name_term
from enzyme.vault.names import LinkResolver, link_name
from enzyme.vault.syntax import wikilink_target


class Filters(NamedTuple):
    """A note must have every tag and every link, and be in one of the folders."""

    tags: Sequence[str] = ()
    links: Sequence[str] = ()
    folders: Sequence[str] = ()
    since: date | None = None
    until: date | None = None
    within: Array | None = None  # a mask over notes, from a question's scope

    def days(self) -> tuple[date, date]:
        if self.since and self.until and self.since > self.until:
            raise EnzymeError(f"The range from {self.since} to {self.until} runs backwards. Swap its ends.")
        return self.since or date.min, self.until or date.max

    def mask(self, tables: Tables, names: KeywordIndex) -> Array | None:
        if not any((self.tags, self.links, self.folders, self.since, self.until)):
            return self.within
        mask = between(tables, *self.days(), CREATED)
        if self.within is not None:
            mask &= self.within
        for tag in listed(self.tags):
            mask &= tagged(tables, [tag])
        for link in listed(self.links):
            mask &= linking(tables, names, link)
        return mask & in_folders(tables, listed(self.folders)) if self.folders else mask


def between(tables: Tables, first: date, last: date, which: int) -> Array:
    days = tables.note_days[:, which]
    return (first.toordinal() <= days) & (days <= last.toordinal())


def tagged(tables: Tables, tags: Sequence[str]) -> Array:
    return _members(tables, _entities(tables, "tag", [tag.strip("#/ ") for tag in tags]))


def in_folders(tables: Tables, folders: Sequence[str]) -> Array:
    names = [folder.replace("\\", "/").removeprefix("./").strip("/") for folder in folders]
    return _members(tables, _entities(tables, "folder", names)) | bool({"", "."} & set(names))


def linking(tables: Tables, names: KeywordIndex, link: str) -> Array:
    """The notes that link to it, under any of its names."""
    written = wikilink_target(link.strip("[] ").partition("|")[0]) or link
    (targets,) = names.documents([name_term(link_name(written))])
    if "/" in written:
        paths = [tables.note_path.text(note) for note in targets]
        if (at := LinkResolver(paths, []).by_name(written, "")) is not None:
            return _members(tables, tables.entity_target == targets[at])
    return _members(tables, _entities(tables, "link", [written]) | np.isin(tables.entity_target, targets))


def _entities(tables: Tables, kind: EntityType, names: Sequence[str]) -> Array:
    return np.isin(tables.entity_key, np.array([entity_key(kind, name) for name in names], np.uint64))


def _members(tables: Tables, entities: Array) -> Array:
    mask = np.zeros(len(tables.note_hash), bool)
    for entity in np.flatnonzero(entities):
        mask[tables.entity_notes[entity]] = True
    return mask


def listed(names: Sequence[str]) -> Sequence[str]:
    """One name alone is not its letters."""
    return [names] if isinstance(names, str) else names
