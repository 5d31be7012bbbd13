"""A test such as `rating >= 8`, from `--where` or a tool call, becomes a Condition."""

import difflib
import re
from dataclasses import replace
from datetime import date

import numpy as np

from enzyme.artifact.structure import label_id
from enzyme.errors import EnzymeError
from enzyme.search.filters import tagged
from enzyme.search.listing.properties import TICKS, Column, Comparator, Properties
from enzyme.search.listing.scope import Condition, in_period, with_key, with_number, with_value
from enzyme.search.listing.units import conversion
from enzyme.search.when import days_of
from enzyme.text.terms import name_key
from enzyme.vault.files import note_name
from enzyme.vault.readers.markdown.values import typed_values, unit_of

MAX_CHARACTERS = 1000
_KEYS_SUGGESTED_FROM = 200
_OPERATOR = re.compile(r"!=|<>|<=|>=|==|[=<>≤≥≠]| contains ")
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)")
_SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_COMPARATORS: dict[str, Comparator] = {"=": "=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_CURE = "Write it like 'rating >= 8', 'status != done', 'author contains ada', 'due' or '!due'."


def parse_where(text: str, properties: Properties, today: date) -> Condition:
    if len(text) > MAX_CHARACTERS:
        raise EnzymeError(f"A test has more than {MAX_CHARACTERS:,} characters. Shorten it.")
    sign = _OPERATOR.search(text)
    if not sign:
        key = text.strip()
        condition = with_key(column_named(properties, key.removeprefix("!")))
        return condition.negated() if key.startswith("!") else condition
    key, value = text[: sign.start()].strip(), text[sign.end() :].strip().strip("\"'")
    operator = _SYNONYMS.get(sign[0], sign[0].strip())
    if not key or not value or _OPERATOR.match(value):
        raise EnzymeError(f"{text!r} is not a test. {_CURE}")
    if operator != "!=":
        return _tested(properties, key, operator, value, today)
    equal = _tested(properties, key, "=", value, today)
    unequal = equal.negated()
    if equal.column:  # a note that lacks the property has no value that could differ
        return replace(unequal, notes=unequal.notes & equal.column.bearers)
    return unequal


def column_named(properties: Properties, key: str) -> Column:
    if column := properties.column(key):
        return column
    names = [column.name for column in properties.commonest(_KEYS_SUGGESTED_FROM)]
    suggested = difflib.get_close_matches(key, names) or names[:8]
    cure = f"Try {', '.join(suggested)}." if suggested else "Add it to a note, and run `enzyme refresh`."
    raise EnzymeError(f"No note has a property called {key!r}. {cure}")


def _tested(properties: Properties, key: str, operator: str, value: str, today: date) -> Condition:
    tables = properties.tables
    if key.lower() in ("tag", "tags") and operator in ("=", "contains"):
        return Condition(f"tagged #{value.lstrip('#')}", tagged(tables, [value]))
    if key.lower() == "date":
        return in_period(tables, *_days(operator, value, today))
    column = column_named(properties, key)
    value = note_name(value.removeprefix("[[").removesuffix("]]").partition("|")[0]) if "[[" in value else value
    if operator == "contains":
        texts = (column.text(position) for position in column.distinct.tolist())
        labels = [label_id(note_name(text)) for text in texts if name_key(value) in name_key(text)]
        notes = column.notes_where(np.isin(column.labels, np.array(labels, np.uint64)))
        return Condition(f"with {column.name} containing {value}", notes, column.name, column)
    if value.lower() in TICKS and operator == "=" and column.is_of("checkbox").any():
        notes = column.compared("checkbox", [("=", TICKS[value.lower()])]) | column.equal_to([value])
        return Condition(f"with {column.name} = {value}", notes, column.name, column)
    if column.kind != "date" and column.is_of("number").any() and (number := _number(value, column)) is not None:
        return with_number(column, [(_COMPARATORS[operator], number)])
    if column.kind == "date" or (operator != "=" and column.is_of("date").any()):
        return in_period(tables, *_days(operator, value, today), column)
    if operator == "=":
        return with_value(column, [value])
    wanted = "a plain number, such as 8 or 7.5" if column.kind == "number" else "=, != or contains"
    raise EnzymeError(
        f"{key} {operator} {value} compares a {column.kind} property in a way that has no meaning. Use {wanted}."
    )


def _number(value: str, column: Column) -> float | None:
    """A plain one is in the key's own unit. Another unit is converted, as in `length > 1h`."""
    if _PLAIN_NUMBER.fullmatch(value):
        return float(value)
    typed = typed_values(value)
    factor = conversion(unit_of(value), column.unit)
    if len(typed) != 1 or typed[0].kind != "number" or factor is None:
        return None
    return round(typed[0].number * factor, 9)


def _days(operator: str, value: str, today: date) -> tuple[date, date]:
    """A value may be a whole month or year, and `>` then means after all of it."""
    try:
        first, last = days_of(value, today)
        if operator == "<":
            return date.min, date.fromordinal(first.toordinal() - 1)
        if operator == ">":
            return date.fromordinal(last.toordinal() + 1), date.max
    except ValueError as error:
        raise EnzymeError(f"{error}.") from None
    return date.min if operator == "<=" else first, date.max if operator == ">=" else last
