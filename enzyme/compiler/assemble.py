"""The columns that depend on the whole vault. They are derived anew each time, so a refresh equals a clean build."""

from collections.abc import Callable

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import CREATED, MODIFIED, Tables
from enzyme.artifact.vectors import Vectors
from enzyme.compiler.embedding import add_note_vectors
from enzyme.compiler.entities import Steering, add_entities


def derive(tables: Tables, file_days: Array, vectors_for: Callable[[Array], Vectors], steering: Steering) -> None:
    """`file_days` has when each note's file was made and changed; it dates those that state no date of their own."""
    stated = tables.note_stated_days
    tables.note_days = np.where(stated > 0, stated, file_days)
    # A note that states only when it last changed was not made after that, whatever its file says.
    made_later = (stated[:, CREATED] == 0) & (tables.note_days[:, MODIFIED] < tables.note_days[:, CREATED])
    tables.note_days[made_later, CREATED] = tables.note_days[made_later, MODIFIED]
    tables.vector_key, tables.vector_passage, tables.passage_vector = np.unique(
        tables.passage_key, return_index=True, return_inverse=True
    )
    tables.vectors = vectors_for(tables.vector_key)
    add_note_vectors(tables)
    add_entities(tables, steering)
