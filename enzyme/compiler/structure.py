"""Freshly read notes' properties and tasks become columns."""

from collections.abc import Sequence
from typing import Any

import msgpack
import numpy as np

from enzyme.arrays import Ragged
from enzyme.artifact.structure import TASK_ROW, VALUE_KINDS, VALUE_ROW, StoredProperty, StoredTask, Structure, label_id
from enzyme.artifact.tables import Tables
from enzyme.vault.files import note_name
from enzyme.vault.note import Note, Task


def add_structure(tables: Tables, notes: Sequence[Note]) -> None:
    tables.note_is_draft = np.array([note.is_draft for note in notes], bool)
    tables.note_structure = Ragged.of_bytes(map(_packed, notes))
    tables.note_values = Ragged.of_lists([_value_rows(note) for note in notes], VALUE_ROW)
    tables.note_tasks = Ragged.of_lists([[_task_row(task) for task in note.tasks] for note in notes], TASK_ROW)


def _packed(note: Note) -> bytes:
    if not note.properties and not note.tasks:
        return b""
    properties = [
        StoredProperty(it.key, [value.text for value in it.values], it.is_list, it.line) for it in note.properties
    ]
    tasks = [StoredTask(task.text, task.parents, task.heading) for task in note.tasks]
    return bytes(msgpack.packb(Structure(properties, tasks), unicode_errors="replace"))


def _value_rows(note: Note) -> list[Any]:
    rows = []
    for entry in note.properties:
        for value in entry.values:
            label = note_name(value.text) if value.kind == "link" else value.text
            rows.append((label_id(entry.key), label_id(label), value.number, VALUE_KINDS.index(value.kind)))
    return rows


def _task_row(task: Task) -> Any:
    days = (day.toordinal() if day else 0 for day in (task.due, task.scheduled, task.start, task.done))
    return (task.line, ord(task.mark), *days)
