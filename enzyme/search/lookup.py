"""A name, as a person or a model writes it, becomes the row of a note in the index."""

import numpy as np

from enzyme.artifact.tables import Tables
from enzyme.search.visibility import Visibility
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.terms import name_term
from enzyme.vault.files import link_path, note_name
from enzyme.vault.names import LinkResolver
from enzyme.vault.policy import fold


def find_note(tables: Tables, names: KeywordIndex, visibility: Visibility, name: str) -> int | None:
    wanted = name.strip().removeprefix("[[").removesuffix("]]").removeprefix("./")
    for spelling in (name, wanted, wanted.partition("|")[0].partition("#")[0].replace("\\", "/")):
        found = names.documents([name_term(note_name(spelling)), name_term(spelling)])
        notes = [note for note in sorted(set(np.concatenate(found).tolist())) if visibility.shows(note)]
        paths = [tables.note_path.text(note) for note in notes]
        for same in (str, fold):
            if same(spelling) in (listed := [same(path) for path in paths]):
                return int(notes[listed.index(same(spelling))])
        titles = [[record.title, *record.aliases] for record in map(tables.record, notes)]
        if (at := LinkResolver(paths, titles).resolve(link_path(spelling), "")) is not None:
            return int(notes[at])
    return None
