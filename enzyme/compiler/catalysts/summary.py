"""An entity's sampled passages go in; out come the gists' statements that are most typical of it, in date order.

These have been vetted against their own lines. Asked to sum up several notes at once, a small model mixes them up.
"""

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.compiler.catalysts.dossier import Entry, in_date_order, statements_about
from enzyme.models.embedder.base import unit

LINES = 2


def typical_statements(tables: Tables, about: Array, sample: list[int], name_vector: Array) -> list[Entry]:
    """Nearest to the entity's name and to the centroid of its sample, and each from another note."""
    passages = set(about.tolist())
    found = dict(it for passage in sample for it in statements_about(tables, passages, passage))
    if not found:
        return []
    entries, vectors = list(found), np.array(list(found.values()))
    centroid = tables.vectors.at(tables.passage_vector[sample]).mean(axis=0, keepdims=True) - tables.mean_vector
    merits = unit(vectors - tables.mean_vector) @ unit(centroid)[0] + vectors @ name_vector
    best_of_note: dict[int, Entry] = {}
    for at in np.argsort(-merits, kind="stable").tolist():
        best_of_note.setdefault(entries[at].note, entries[at])
    return in_date_order(tables, list(best_of_note.values())[:LINES])
