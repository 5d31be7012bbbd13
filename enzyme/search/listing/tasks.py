"""Tasks, chosen by their state, their own dates and what they are about."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.structure import StoredTask
from enzyme.artifact.tables import CREATED, Tables
from enzyme.search.listing.scope import Condition, Subject, period_words

TaskStatus = Literal["open", "done", "cancelled"]
TaskState = Literal["open", "done", "cancelled", "started", "unstarted"]  # the last two are both open
TaskDate = Literal["due", "scheduled", "start", "done", "written", "planned"]

ANY_STATE: tuple[TaskState, ...] = ("open", "done", "cancelled")
DONE_MARKS, CANCELLED_MARKS, STARTED_MARKS = "xX", "-", "/"  # any other mark leaves a task open
_NO_DAY = date.max.toordinal() + 1
# As the Tasks plugin, Dataview and Logseq write them.
_HIGH_PRIORITY = re.compile(r"[⏫🔺]|priority:: *high|\[#A\]", re.IGNORECASE)
_LOW_PRIORITY = re.compile(r"[🔽⏬]|priority:: *low|\[#C\]", re.IGNORECASE)


class TaskFilter(NamedTuple):
    states: tuple[TaskState, ...] = ("open",)
    which: TaskDate = "due"
    days: tuple[date, date] | None = None
    is_outside: bool = False  # of those days, or with no date at all
    has_date: bool | None = None
    latest_first: bool = False
    limit: int | None = None

    @property
    def words(self) -> str:
        words = "Tasks" if self.states == ANY_STATE else f"{' or '.join(self.states).capitalize()} tasks"
        if self.days:
            verb = {"start": "starting", "done": "ticked", "planned": "due, scheduled or noted"}.get(
                self.which, self.which
            )
            words += f" {'not ' if self.is_outside else ''}{verb} {period_words(*self.days)}"
        elif self.has_date is not None:
            words += f" with {'a' if self.has_date else 'no'} {self.which} date"
        return f"{words}, the {'last' if self.latest_first else 'first'} {self.limit}" if self.limit else words


class FoundTask(NamedTuple):
    note: int
    line: int
    mark: str
    stored: StoredTask
    due: date | None

    @property
    def status(self) -> TaskStatus:
        return "done" if self.mark in DONE_MARKS else "cancelled" if self.mark in CANCELLED_MARKS else "open"


def with_priority(tables: Tables, *, is_high: bool) -> Condition:
    sign, words = (_HIGH_PRIORITY, "of high priority") if is_high else (_LOW_PRIORITY, "of low priority")
    notes = np.asarray(tables.note_tasks.sizes > 0)
    subject = Subject(lambda line: bool(sign.search(line)), np.zeros_like(notes), words)
    return Condition(words, notes, "priority", subject=subject)


class Tasks:
    """A task is known by its row among all of the vault's."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._rows = self._tables.note_tasks.values
        self.note_of = np.repeat(np.arange(len(tables.note_hash)), self._tables.note_tasks.sizes)

    def select(self, wanted: TaskFilter, conditions: Sequence[Condition], notes: Array) -> Array:
        """Among these notes' tasks. In order of their date, then those with none, by note and line."""
        days = self._days(wanted.which)
        is_chosen = notes[self.note_of] & self._is_in(wanted.states)
        if wanted.days:
            is_inside = (wanted.days[0].toordinal() <= days) & (days <= wanted.days[1].toordinal())
            is_chosen &= ~is_inside if wanted.is_outside else is_inside
        if wanted.has_date is not None:
            is_chosen &= (self._rows[wanted.which] > 0) == wanted.has_date
        for condition in conditions:
            is_chosen &= self._meeting(condition, is_chosen)
        tasks = np.flatnonzero(is_chosen)
        ranks = np.where(days[tasks] == _NO_DAY, _NO_DAY, -days[tasks] if wanted.latest_first else days[tasks])
        return tasks[ranks.argsort(kind="stable")][: wanted.limit]

    def read(self, tasks: Array) -> list[FoundTask]:
        notes = self.note_of[tasks].tolist()
        stored = {note: self._tables.structure(note).tasks for note in set(notes)}
        positions = (tasks - self._tables.note_tasks.offsets[notes]).tolist()
        rows = self._rows[["line", "mark", "due"]][tasks].tolist()
        return [
            FoundTask(note, line, chr(mark), stored[note][position], date.fromordinal(due) if due else None)
            for note, position, (line, mark, due) in zip(notes, positions, rows, strict=True)
        ]

    def stand_in_each_note_of(self, condition: Condition) -> bool:
        """Whether each note that meets the condition has a task whose own text does."""
        notes, subject = np.flatnonzero(condition.notes).tolist(), condition.subject
        if not subject or not notes or not self._tables.note_tasks.sizes[notes].all():
            return False
        return all(any(subject.is_in(task.text) for task in self._tables.structure(note).tasks) for note in notes)

    def _is_in(self, states: Sequence[TaskState]) -> Array:
        def marked(marks: str) -> Array:
            return np.isin(self._rows["mark"], [ord(mark) for mark in marks])

        is_in = np.zeros(len(self._rows), bool)
        for state in states:
            if state == "open":
                is_in |= ~marked(DONE_MARKS + CANCELLED_MARKS)
            elif state == "unstarted":
                is_in |= ~marked(DONE_MARKS + CANCELLED_MARKS + STARTED_MARKS)
            else:
                is_in |= marked({"done": DONE_MARKS, "cancelled": CANCELLED_MARKS, "started": STARTED_MARKS}[state])
        return is_in

    def _days(self, which: TaskDate) -> Array:
        stated_by_note = self._tables.note_stated_days[self.note_of, CREATED]
        if which == "written":
            days = self._tables.note_days[self.note_of, CREATED]
        elif which == "done":  # a box ticked with no date, in a daily note, was most likely ticked that day
            days = np.where(self._rows["done"], self._rows["done"], stated_by_note)
        elif which == "planned":  # an undated task in today's note is one of today's
            days = np.where(self._rows["due"], self._rows["due"], self._rows["scheduled"])
            days = np.where(days, days, stated_by_note)
        else:
            days = self._rows[which]
        return np.where(days, days, _NO_DAY).astype(np.int64)

    def _meeting(self, condition: Condition, candidates: Array) -> Array:
        if not condition.subject:
            return np.asarray(condition.notes[self.note_of])
        notes = ~condition.notes if condition.is_negated else condition.notes
        is_about = self._about(condition.subject, notes, candidates)
        return ~is_about if condition.is_negated else is_about

    def _about(self, subject: Subject, notes: Array, candidates: Array) -> Array:
        """A daily note that names someone once does not make each of its tasks theirs."""
        is_about = np.zeros(len(self._rows), bool)
        if subject.homes is not None:
            is_about = subject.homes[self.note_of]
        offsets = self._tables.note_tasks.offsets
        for note in set(self.note_of[candidates & ~is_about & notes[self.note_of]].tolist()):
            tasks = self._tables.structure(note).tasks
            hits = [subject.is_in(" ".join([task.text, *task.parents, task.heading])) for task in tasks]
            is_about[offsets[note] : offsets[note + 1]] = hits if any(hits) or subject.homes is not None else True
        return is_about
