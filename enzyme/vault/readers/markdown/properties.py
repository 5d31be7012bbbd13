"""Entries of frontmatter go in; they give a Note its tags, aliases, title, dates and typed properties."""

import re
from collections.abc import Container, Iterator
from datetime import date

from enzyme.vault import syntax
from enzyme.vault.dates import AmbiguousDate, find_date
from enzyme.vault.files import Unindexable
from enzyme.vault.note import Note, Problem, Property, Value
from enzyme.vault.periodic import period_start
from enzyme.vault.readers.markdown.frontmatter import Entry, Node, scalars
from enzyme.vault.readers.markdown.values import typed_values

SAVED_CHAT = "a saved chat; remove its digest-chat property to index it"

# Names are compared without case, spaces, hyphens or underscores. Earlier ones win.
_CREATED = ("created", "datecreated", "createdat", "createdtime", "creationdate", "createddate", "date")
_MODIFIED = (
    *("modified", "datemodified", "modifiedat", "updated", "updatedat"),
    *("lastmodified", "lastupdated", "lasteditedtime"),
)
DATE_NAMES = _CREATED + _MODIFIED
_NOT_CONTENT = ("cssclass", "cssclasses", "excalidrawplugin", "digestdraft")
_SEPARATORS = re.compile(r"[ _-]")


def name_of(key: str) -> str:
    return _SEPARATORS.sub("", key.lower())


def add_entries(note: Note, entries: list[Entry]) -> list[Entry]:
    """Returns those that are content. What the note has been given already wins."""
    content = []
    by_name: dict[str, Entry] = {}
    for entry in entries:
        name = name_of(entry.key)
        if name in by_name and by_name[name].key == entry.key:
            note.problems.append(Problem(entry.line_start, f"invalid frontmatter: {entry.key} is set twice"))
        by_name[name] = entry
        if name == "digestchat":  # a model's words, which may be wrong or quote a note that is now excluded
            raise Unindexable(SAVED_CHAT)
        if name in ("tags", "tag"):
            note.tags += _listed_tags(entry)
        elif name in ("aliases", "alias"):
            aliases = entry.values[0].split(",") if entry.is_plain else entry.values
            note.aliases += [alias.strip()[: syntax.MAX_NAME_CHARACTERS] for alias in aliases if alias.strip()]
        elif name not in _NOT_CONTENT:
            note.properties += _typed(entry)
            content.append(entry)
    note.created = note.created or _stated_date(note, [by_name[name] for name in _CREATED if name in by_name])
    note.modified = note.modified or _stated_date(note, [by_name[name] for name in _MODIFIED if name in by_name])
    if "title" in by_name and by_name["title"].values:
        note.title = " ".join(by_name["title"].values[0].split())[: syntax.MAX_NAME_CHARACTERS] or note.title
    return content


def add_field_dates(note: Note, fields: list[Property], item_lines: Container[int]) -> None:
    """A `date::` field dates the note, unless it is a list item's own or one of several."""
    names = [name_of(field.key) for field in fields]
    days = {
        name: date.fromordinal(int(field.values[0].number))
        for name, field in zip(names, fields, strict=True)
        if name in DATE_NAMES and field.line not in item_lines and [it.kind for it in field.values] == ["date"]
    }
    days = {name: day for name, day in days.items() if names.count(name) == 1}
    note.created = note.created or next((days[name] for name in _CREATED if name in days), None)
    note.modified = note.modified or next((days[name] for name in _MODIFIED if name in days), None)


def _typed(entry: Entry) -> Iterator[Property]:
    """A nested mapping gives a property for each of its keys, such as `book.author`."""
    values: dict[str, list[Value]] = {}
    for key, text in _leaves(entry.key, entry.node):
        values.setdefault(key[: syntax.MAX_NAME_CHARACTERS], []).extend(typed_values(text))
    for key, typed in values.items():
        if key.lower() == "title":  # 1984
            typed = [Value("text", value.text) for value in typed]
        is_list = isinstance(entry.node, list) and not _unquoted_link(entry.node)
        yield Property(key, typed, is_list or len(typed) > 1, entry.line_start)


def _leaves(key: str, node: Node) -> Iterator[tuple[str, str]]:
    if not node or isinstance(node, str):
        yield key, node if isinstance(node, str) else ""
    elif isinstance(node, tuple):
        for inner_key, child in zip(node[::2], node[1::2], strict=True):
            # A template's {{date}} is a mapping whose key is a mapping.
            yield from _leaves(f"{key}.{inner_key}", child) if isinstance(inner_key, str) else [(key, "")]
    elif link := _unquoted_link(node):
        yield key, link
    else:
        for child in node:
            yield from _leaves(key, child)


def _unquoted_link(node: list[Node]) -> str:
    """To YAML, `[[Ada]]` is a list within a list."""
    inner = node[0] if len(node) == 1 else None
    if inner and isinstance(inner, list) and all(isinstance(part, str) for part in inner):
        return f"[[{', '.join(scalars(inner))}]]"
    return ""


def _listed_tags(entry: Entry) -> list[str]:
    """Older vaults write `tags: a b, c`. In a real list, `machine learning` is not two tags; it is no tag."""
    items = [item.strip() for value in entry.values for item in value.split(",")]
    words = [word for item in items for word in (item.split() if entry.is_plain or item[:1] == "#" else [item])]
    bare = [word.lstrip("#") for word in words]
    return [tag for word in bare if syntax.TAG_WORD.fullmatch(word) and (tag := syntax.as_tag(word))]


def _stated_date(note: Note, entries: list[Entry]) -> date | None:
    for entry in entries:
        value = " ".join(entry.values)[: syntax.MAX_NAME_CHARACTERS]
        try:
            if found := find_date(value):
                return found[0]
            if len(value.split()) <= 2 and (first_day := period_start(value)):  # 2026-W12, but not 31 February 2026
                return first_day
            reason = f"{value!r} is not a whole date; write it as YYYY-MM-DD"
        except AmbiguousDate as error:
            reason = str(error)
        if value:
            note.problems.append(Problem(entry.line_start, f"{entry.key} is ignored: {reason}"))
    return None
