"""Lists, counts, sums and tasks. Code answers these in full, with the rows behind the answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.structure import label_id
from enzyme.artifact.tables import CREATED
from enzyme.questions.answers.request import Request, as_many_as_fit, counted
from enzyme.questions.evidence import Evidence, Row, Table
from enzyme.questions.reading import Measure, Occasions
from enzyme.search.listing.mentions import lines_of, mentions_in, tells_of
from enzyme.search.listing.order import Order, in_order
from enzyme.search.listing.properties import Column
from enzyme.search.listing.tasks import TaskFilter
from enzyme.search.quoting import result_in
from enzyme.vault.files import note_name
from enzyme.vault.readers.markdown.values import unit_of

MOST_ROWS = 1000
_CURRENCIES = ("£", "$", "€", "¥", "₹")


class Match(NamedTuple):
    note: int
    line: int
    cells: list[str]
    content: str  # the same as one line, for a model
    heading: str = ""


def list_notes(request: Request) -> Evidence:
    notes = in_order(request.tables, request.scope(), request.reading.order or Order("path"))
    columns = _columns_to_show(request)
    matches = [_note_match(request, note, columns) for note in notes[:MOST_ROWS].tolist()]
    heads = ["Note", "Date", *(column.name for column in columns)]
    return _evidence(request, request.scope_words(), counted(len(notes), "note"), len(notes), heads, matches)


def add_up(request: Request, measure: Measure) -> Evidence:
    column = measure.column
    positions = np.flatnonzero(request.limited_scope()[column.notes] & column.is_of("number"))
    positions = _on_lines_in_question(request, column, positions)
    shown = positions[:MOST_ROWS].tolist()
    texts = [column.text(position) for position in shown]
    matches = []
    for position, text in zip(shown, texts, strict=True):
        note = int(column.notes[position])
        name = request.vocabulary.name_of(note)
        matches.append(Match(note, column.line(position), [name, request.day_of(note), text], f"{column.name}: {text}"))
    words = f"{measure.operation.capitalize()} of {column.name} in {request.scope_words('notes')}"
    heads = ["Note", "Date", column.name]
    units = Counter(filter(None, map(unit_of, texts)))
    if len({unit.lower().removesuffix("s") for unit in units}) > 1:
        headline = f"Not added up, because its values are in different units ({', '.join(units)})"
        return _evidence(request, words, headline, len(positions), heads, matches)
    if not len(positions):
        return _evidence(request, words, "No values", 0, heads, matches)
    numbers = column.numbers[positions]
    value = round(float(numbers.sum() if measure.operation == "sum" else numbers.mean()), 6)
    headline = f"{_with_unit(value, next(iter(units), ''))}, from {counted(len(positions), 'value')}"
    return _evidence(request, words, headline, len(positions), heads, matches, value)


def list_occasions(request: Request, occasions: Occasions) -> Evidence | None:
    """None if the notes are no log of this thing, so that it is better searched for."""
    tables, order = request.tables, request.reading.order
    notes = request.scope()
    if not (order and isinstance(order.by, Column)) and not any(
        it.slot == "period" and it.column for it in request.conditions
    ):
        days = tables.note_stated_days[:, CREATED]
        notes &= (days > 0) & (days <= request.today.toordinal())
    candidates = request.vocabulary.snapshot.ranker.passage_keywords.holding_all(occasions.terms)
    if occasions.terms:
        notes &= np.bincount(tables.passage_note[candidates], minlength=len(notes)) > 0
    matches: dict[object, Match] = {}
    for note in in_order(tables, notes, (order or Order("date"))._replace(limit=None)).tolist():
        if match := _occasion_in(request, note, occasions, candidates):
            matches.setdefault(match.cells[0] if occasions.is_by_day else note, match)
        if order and order.limit == len(matches):
            break
    has_period = any(condition.slot == "period" for condition in request.conditions)
    is_logged = len(matches) > (0 if order or has_period else 1) or (has_period and len(candidates) > 1)
    if not is_logged and (occasions.terms or order):
        return None
    noun = "day" if occasions.is_by_day else "note"
    words = request.scope_words(
        f"{noun.capitalize()}s" + (f" that record “{occasions.words}”" if occasions.terms else "")
    )
    rows = list(matches.values())
    headline = rows[0].cells[0] if order and order.limit == 1 else counted(len(rows), noun)
    return _evidence(request, words, headline, len(rows), ["Date", "Note", "Line"], rows[:MOST_ROWS])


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
    return _evidence(
        request, words, counted(len(chosen), "task"), len(chosen), ["Task", "Status", "Due", "Note"], matches
    )


def _evidence(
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


def _columns_to_show(request: Request) -> list[Column]:
    order = request.reading.order
    columns = [it.column for it in request.conditions if it.column and it.slot != "kind"]
    return list(dict.fromkeys([*columns, *([order.by] if order and isinstance(order.by, Column) else [])]))


def _note_match(request: Request, note: int, columns: Sequence[Column]) -> Match:
    name = note_name(request.tables.note_path.text(note))
    values = [", ".join(map(column.text, column.positions_of(note))) for column in columns]
    details = "; ".join(f"{column.name}: {value}" for column, value in zip(columns, values, strict=True) if value)
    return Match(note, 1, [name, request.day_of(note), *values], f"{name} ({details})" if details else name)


def _occasion_in(request: Request, note: int, occasions: Occasions, candidates: Array) -> Match | None:
    tables, name = request.tables, request.vocabulary.name_of(note)
    dated_by = next((it for it in _columns_to_show(request) if it.kind == "date" and it.positions_of(note)), None)
    day = dated_by.text(dated_by.positions_of(note)[-1]) if dated_by else request.day_of(note)
    if occasions.terms:
        found = next(mentions_in(tables, note, candidates, lambda line: tells_of(line, occasions.terms)), None)
        return found and Match(note, found.line, [day, name, found.text.strip()], found.text.strip())
    subjects = [it.subject for it in request.conditions if it.subject and not it.is_negated]
    lines = (
        [(line, text) for line, text in _lines(request, note) if any(it.is_in(text) for it in subjects)]
        if subjects
        else []
    )
    if lines and not any(tells_of(text, []) for _, text in lines):
        return None  # only a task that is still open names it
    line, text = next(iter(lines), (1, ""))
    return Match(note, line, [day, name, text.strip()], text.strip() or name)


def _lines(request: Request, note: int) -> Iterator[tuple[int, str]]:
    for passage in request.tables.passages_of(note):
        yield from lines_of(request.tables, passage)


def _on_lines_in_question(request: Request, column: Column, positions: Array) -> Array:
    """Where a note logs several amounts, each on its own line, "on coffee" means only the coffee's."""
    if not (np.bincount(column.notes) > 1).any():
        return positions
    is_kept = np.ones(len(positions), bool)
    for condition in request.conditions:
        subject, sibling = condition.subject, condition.column
        if condition.is_negated or not (subject or sibling) or sibling is column:
            continue
        for at, position in enumerate(positions.tolist()):
            note = int(column.notes[position])
            own_lines = {column.line(it) for it in column.positions_of(note)}
            if subject:
                hits = {line for line, text in _lines(request, note) if subject.is_in(text)}
            elif sibling:
                wanted = [
                    it
                    for it in sibling.positions_of(note)
                    if int(sibling.labels[it]) in map(label_id, condition.values)
                ]
                hits = set(map(sibling.line, wanted))
            if hits & own_lines and column.line(position) not in hits:
                is_kept[at] = False
    return positions[is_kept]


def _with_unit(value: float, unit: str) -> str:
    number = f"{value:,.2f}".removesuffix(".00")
    if unit in _CURRENCIES:
        return unit + number
    number = number.removesuffix("0") if "." in number else number
    return number + unit if unit.startswith(("/", "%")) else f"{number} {unit}".strip()
