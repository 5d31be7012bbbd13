"""`enzyme list` and `enzyme tasks`: every match, with no question to read and no budget."""

from collections.abc import Sequence
from datetime import date

from enzyme.artifact.structure import VALUE_KINDS, label_id
from enzyme.artifact.tables import CREATED, Tables
from enzyme.errors import EnzymeError
from enzyme.questions.evidence import ListedNote, ListedTask, NoteList, Scalar, TaskList
from enzyme.questions.reader.vocabulary import Vocabulary
from enzyme.search.filters import listed
from enzyme.search.listing.order import Order, in_order
from enzyme.search.listing.properties import require_structure
from enzyme.search.listing.scope import Condition, meeting_all
from enzyme.search.listing.tasks import TaskFilter
from enzyme.search.listing.where import column_named

_OWN_ORDERS = {
    "date": Order("date"),
    "created": Order("date"),
    "modified": Order("modified"),
    "name": Order("name"),
    "title": Order("name"),
    "path": Order("path"),
}


def note_list(
    vocabulary: Vocabulary,
    given: list[Condition],
    sort: str | None,
    reverse: bool,
    show: Sequence[str],
    limit: int | None,
) -> NoteList:
    tables = vocabulary.tables
    _check_limit(limit)
    order = _OWN_ORDERS.get((sort or "path").lower())
    if show or not order:
        require_structure(tables)
    order = order or Order(column_named(vocabulary.properties, sort or ""))
    keys = [column_named(vocabulary.properties, key).name for key in listed(show)]
    mask = vocabulary.visibility.shown(meeting_all(given, vocabulary.everything))
    notes = in_order(tables, mask, order._replace(is_descending=reverse))
    return NoteList(len(notes), [_listed_note(tables, note, keys) for note in notes[:limit].tolist()])


def task_list(
    vocabulary: Vocabulary, given: list[Condition], done: bool, due_before: date | None, limit: int | None
) -> TaskList:
    tables, tasks = vocabulary.tables, vocabulary.tasks
    _check_limit(limit)
    require_structure(tables)
    days = (date.min, date.fromordinal(max(1, due_before.toordinal() - 1))) if due_before else None
    chosen = tasks.select(TaskFilter(("done" if done else "open",), "due", days), given, vocabulary.notes_with_tasks())
    return TaskList(
        len(chosen),
        [
            ListedTask(
                tables.note_path.text(it.note),
                it.line,
                it.stored.text,
                it.status,
                it.due.isoformat() if it.due else None,
                it.stored.parents,
            )
            for it in tasks.read(chosen[:limit])
        ],
    )


def _listed_note(tables: Tables, note: int, keys: Sequence[str]) -> ListedNote:
    """A key that stands several times in the note gives a list, as in Dataview."""
    rows = iter(tables.note_values[note][["kind", "number"]].tolist())
    values: dict[int, list[Scalar]] = {}
    names: dict[int, str] = {}
    lists: set[int] = set()
    for entry in tables.structure(note).properties:
        key = label_id(entry.key)
        names.setdefault(key, entry.key)
        values.setdefault(key, []).extend(_typed(text, *next(rows)) for text in entry.texts)
        if entry.is_list or len(values[key]) > 1:
            lists.add(key)
    wanted = {label_id(key): key for key in keys} or names
    properties = {
        name: values[key] if key in lists else next(iter(values.get(key, ())), None) for key, name in wanted.items()
    }
    return ListedNote(
        tables.note_path.text(note), date.fromordinal(tables.note_days.item(note, CREATED)).isoformat(), properties
    )


def _typed(text: str, kind: int, number: float) -> Scalar:
    match VALUE_KINDS[kind]:
        case "number":
            return int(number) if number.is_integer() else number
        case "date":
            return date.fromordinal(int(number)).isoformat()
        case "checkbox":
            return bool(number)
        case "link":
            return f"[[{text}]]"
    return text


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise EnzymeError(f"A limit of {limit:,} is out of range. Give one from 1 up, or none for all.")
