"""An index's catalysts as a reader gets them: each entity's summary and questions, and each question's evidence."""

import numpy as np

from enzyme.arrays import Array, ranges
from enzyme.artifact.tables import Tables
from enzyme.search.results import CatalystText
from enzyme.search.visibility import Visibility


def shown_sets(tables: Tables, visibility: Visibility, entity: int) -> list[int]:
    return [row for row in np.flatnonzero(tables.set_entity == entity).tolist() if visibility.shows_set(row)]


def summary_in(tables: Tables, sets: list[int]) -> str:
    """The newest one."""
    return next(filter(None, (tables.catalyst_sets[row].summary for row in reversed(sets))), "")


def catalysts_in(tables: Tables, row: int) -> list[CatalystText]:
    catalysts = []
    for position, text in enumerate(tables.catalyst_sets[row].questions):
        notes = dict.fromkeys(tables.passage_note[_evidence(tables, row, position)].tolist())
        catalysts.append(CatalystText(text, [tables.note_path.text(note) for note in notes]))
    return catalysts


def evidence_for(tables: Tables, visibility: Visibility, question: str) -> Array:
    """If the question is a catalyst, the passages that it was written about. Otherwise none."""
    row = tables.set_by_question.get(question.strip())
    if row is None or not visibility.shows_set(row):
        return np.zeros(0, int)
    return _evidence(tables, row, tables.catalyst_sets[row].questions.index(question.strip()))


def _evidence(tables: Tables, row: int, position: int) -> Array:
    written, notes = tables.catalyst_sets[row], tables.set_notes[row]
    sources = set(written.evidence[position] if position < len(written.evidence) else ())
    keys = np.array([key for at, (key, _) in enumerate(written.sources) if at in sources], np.uint64)
    passages = ranges(tables.note_start[notes], tables.note_size[notes])
    return np.asarray(passages[np.isin(tables.vector_key[tables.passage_vector[passages]], keys)])
