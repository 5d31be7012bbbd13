"""Sums and averages of a property, with the values behind them."""

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.structure import label_id
from enzyme.questions.answers.request import Request, counted
from enzyme.questions.answers.tabular import MOST_ROWS, Match, tabulated
from enzyme.questions.evidence import Evidence
from enzyme.questions.reading import Measure
from enzyme.search.listing.mentions import lines_in
from enzyme.search.listing.properties import Column
from enzyme.search.listing.scope import Condition
from enzyme.search.listing.units import conversion, with_unit
from enzyme.vault.readers.markdown.values import unit_of


def add_up(request: Request, measure: Measure) -> Evidence:
    column = measure.column
    in_scope = _on_lines_in_question(request, column, np.flatnonzero(request.limited_scope()[column.notes]))
    positions = in_scope[column.is_of("number")[in_scope]]
    matches = [_match(request, column, position) for position in positions[:MOST_ROWS].tolist()]
    units = list(dict.fromkeys(filter(None, (unit_of(match.cells[-1]) for match in matches))))
    is_in_own_unit = all(conversion(unit, column.unit) for unit in units)

    value = None
    if not matches:
        headline = "No values"
    elif not is_in_own_unit and any(conversion(unit, units[0]) != 1 for unit in units):
        headline = f"Not added up, because its values are in different units ({', '.join(units)})"
    else:
        numbers = column.numbers[positions] * measure.factor
        value = round(float(numbers.sum() if measure.operation == "sum" else numbers.mean()), 6)
        unit = measure.unit or (column.unit if is_in_own_unit and units else "".join(units[:1]))
        headline = f"{with_unit(value, unit)}, from {counted(len(positions), 'value')}"
    if unread := len(in_scope) - len(positions):
        headline += f"; {unread:,} more could not be read as a number"
    words = f"{measure.operation.capitalize()} of {column.name} in {request.scope_words('notes')}"
    return tabulated(request, words, headline, len(positions), ["Note", "Date", column.name], matches, value)


def _match(request: Request, column: Column, position: int) -> Match:
    note, text = int(column.notes[position]), column.text(position)
    cells = [request.vocabulary.name_of(note), request.day_of(note), text]
    return Match(note, column.line(position), cells, f"{column.name}: {text}")


def _on_lines_in_question(request: Request, column: Column, positions: Array) -> Array:
    """Where a note logs several amounts, each on its own line, "on coffee" means only the coffee's."""
    if not (np.bincount(column.notes) > 1).any():
        return positions
    is_kept = np.ones(len(positions), bool)
    for condition in request.conditions:
        if condition.is_negated or not (condition.subject or condition.values) or condition.column is column:
            continue
        for at, position in enumerate(positions.tolist()):
            note = int(column.notes[position])
            wanted = _lines_meeting(request, condition, note)
            singles_out = any(column.line(other) in wanted for other in column.positions_of(note))
            if singles_out and column.line(position) not in wanted:
                is_kept[at] = False
    return positions[is_kept]


def _lines_meeting(request: Request, condition: Condition, note: int) -> set[int]:
    if subject := condition.subject:
        return {line for line, text in lines_in(request.tables, note) if subject.is_in(text)}
    if column := condition.column:
        labels = set(map(label_id, condition.values))
        return {column.line(at) for at in column.positions_of(note) if int(column.labels[at]) in labels}
    return set()
