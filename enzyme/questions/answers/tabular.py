"""Lists of notes and of tasks, and the table in which code gives any exact answer."""

from collections.abc import Sequence
from typing import NamedTuple

from enzyme.questions.answers.request import Request, as_many_as_fit, counted
from enzyme.questions.evidence import Evidence, Row, Table
from enzyme.search.listing.order import Order, in_order
from enzyme.search.listing.properties import Column
from enzyme.search.listing.tasks import TaskFilter
from enzyme.search.quoting import result_in
from enzyme.vault.files import note_name

MOST_ROWS = 1000


class Match(NamedTuple):
    note: int
    line: int
    cells: list[str]
    content: str  # the same as one line, for a model
    heading: str = ""


def list_notes(request: Request) -> Evidence:
    notes = in_order(request.tables, request.scope(), request.reading.order or Order("path"))
    columns = columns_to_show(request)
    matches = [_note_match(request, note, columns) for note in notes[:MOST_ROWS].tolist()]
    heads = ["Note", "Date", *(column.name for column in columns)]
    return tabulated(request, request.scope_words(), counted(len(notes), "note"), len(notes), heads, matches)


def list_tasks(request: Request, wanted: TaskFilter) -> Evidence:
    tasks, order = request.vocabulary.tasks, request.reading.order
    is_of_few_notes = bool(order and order.limit)
    notes = request.limited_scope() if is_of_few_notes else request.vocabulary.notes_with_tasks()
    chosen = tasks.select(wanted, [] if is_of_few_notes else request.conditions, notes)
    matches = []
    for task in tasks.read(chosen[:MOST_ROWS]):
        text = " › ".join([*task.stored.parents, task.stored.text])
        cells = [text, task.status, task.due.isoformat() if task.due else "", request.vocabulary.name_of(task.note)]
        matches.append(Match(task.note, task.line, cells, f"- [{task.mark}] {text}", task.stored.heading))
    scope = [
        ("not " if it.is_negated else "") + it.subject.words if it.subject else it.words for it in request.conditions
    ]
    words = " ".join([wanted.words, *filter(None, scope)]) + (f", {order.words}" if order else "")
    return tabulated(
        request, words, counted(len(chosen), "task"), len(chosen), ["Task", "Status", "Due", "Note"], matches
    )


def tabulated(
    request: Request,
    words: str,
    headline: str,
    total: int,
    heads: list[str],
    matches: list[Match],
    value: float | None = None,
) -> Evidence:
    paths = [request.tables.note_path.text(match.note) for match in matches]
    results = (result_in(request.tables, it.note, it.content, it.heading, (it.line, it.line, None)) for it in matches)
    table = Table(heads, [Row(path, match.line, match.cells) for path, match in zip(paths, matches, strict=True)])
    answer = f"{words}: {headline}."
    if total > len(matches):
        answer += f" These are the first {len(matches):,}; narrow the question, or run `enzyme list` or `enzyme tasks`."
    reading = f"{words}: {headline if value is not None else f'{total:,}'}"
    return Evidence(request.reading.want, reading, total, value, as_many_as_fit(results, request.budget), answer, table)


def columns_to_show(request: Request) -> list[Column]:
    order = request.reading.order
    columns = [it.column for it in request.conditions if it.column and it.slot != "kind"]
    return list(dict.fromkeys([*columns, *([order.by] if order and isinstance(order.by, Column) else [])]))


def _note_match(request: Request, note: int, columns: Sequence[Column]) -> Match:
    name = note_name(request.tables.note_path.text(note))
    values = [", ".join(map(column.text, column.positions_of(note))) for column in columns]
    details = "; ".join(f"{column.name}: {value}" for column, value in zip(columns, values, strict=True) if value)
    return Match(note, 1, [name, request.day_of(note), *values], f"{name} ({details})" if details else name)
