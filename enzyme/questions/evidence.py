"""What `gather`, `list` and `tasks` return. The field names are the JSON names."""

from dataclasses import dataclass, field
from typing import Literal

from enzyme.search.results import DateRange, Familiarity, Result

Want = Literal["fact", "list", "count", "tasks", "summary", "timeline", "comparison", "themes"]
TaskStatus = Literal["open", "done", "cancelled"]
Scalar = str | int | float | bool


@dataclass(frozen=True)
class Row:
    """A note, or a task or other line of one. It has a cell for each of its table's columns."""

    file_path: str
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class Evidence:
    """With an `answer`, code has answered in full: show it and the `table`, and call no model."""

    want: Want
    reading: str  # how the question was understood, as one line for the user
    total: int | None
    value: float | None
    results: list[Result]
    answer: str | None = None
    table: Table | None = None  # the matches, whatever the budget; `total` says if there are yet more
    coverage: float | None = None  # the share of the scope's text that a summary's results hold
    familiarity: Familiarity = "well"
    date_range: DateRange | None = None
    thread: list[str] = field(default_factory=list)  # pass it as `earlier` with the next question


@dataclass(frozen=True)
class ListedNote:
    file_path: str
    date: str
    properties: dict[str, Scalar | list[Scalar] | None]


@dataclass(frozen=True)
class NoteList:
    total: int
    notes: list[ListedNote]


@dataclass(frozen=True)
class ListedTask:
    file_path: str
    line: int
    text: str
    status: TaskStatus
    due: str | None
    parents: list[str]


@dataclass(frozen=True)
class TaskList:
    total: int
    tasks: list[ListedTask]
