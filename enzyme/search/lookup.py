"""A name, as a person or a model writes it, becomes a note of the index."""

from collections.abc import Iterable

import numpy as np

from enzyme.artifact.tables import Tables
from enzyme.search.visibility import Visibility
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.terms import name_term
from enzyme.vault.files import note_name
from enzyme.vault.names import LinkResolver, spellings


def find_note(tables: Tables, names: KeywordIndex, visibility: Visibility, name: str, source: str = "") -> int | None:
    path = find_path(tables, names, visibility, name, source=source)
    return None if path is None else tables.row_of(path)


def find_path(
    tables: Tables, names: KeywordIndex, visibility: Visibility, name: str, among: Iterable[str] = (), source: str = ""
) -> str | None:
    """The inverted index of names gives the candidates, and `LinkResolver` chooses, as for a link in `source`."""
    if (exact := tables.row_of(name)) is not None and visibility.shows(exact):
        return name  # a whole path is never ambiguous
    terms = [name_term(text) for spelling in spellings(name) for text in (spelling, note_name(spelling))]
    titles = {}
    for note in np.unique(np.concatenate(names.documents(terms))).tolist():
        if visibility.shows(note):
            record = tables.record(note)
            titles[tables.note_path.text(note)] = [record.title, *record.aliases]

    def choose(paths: list[str]) -> str | None:
        at = LinkResolver(paths, [titles.get(path, []) for path in paths]).find(name, source)
        return None if at is None else paths[at]

    for path in among:
        if choose([path]) and (path in titles or visibility.shows_unindexed(path)):
            return path
    return choose(list(titles))
