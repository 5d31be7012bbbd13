"""A note's properties. Values stay text: YAML's guesses at types would turn `no` and `1.10` into other things."""

import re
from typing import Any, NamedTuple

import yaml

MAX_CHARACTERS = 1 << 20
MAX_NESTING = 32
MAX_VALUES = 20_000

_FENCED = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_NULLS = ("", "~", "null", "Null", "NULL")


class Entry(NamedTuple):
    key: str
    values: list[str]
    line_start: int
    line_end: int
    is_plain: bool  # one unquoted value, which older vaults use for a list with commas
    is_list: bool


class BrokenFrontmatter(Exception):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


def split_frontmatter(text: str) -> tuple[str, str, int]:
    """The frontmatter, the body, and the body's first line."""
    match = _FENCED.match(text)
    return (match[1], text[match.end() :], match[0].count("\n") + 1) if match else ("", text, 1)


def read_properties(frontmatter: str) -> list[Entry]:
    """Each top-level key with every value beneath it, flattened."""
    if len(frontmatter) > MAX_CHARACTERS:
        raise BrokenFrontmatter("it is larger than 1 MB")
    try:
        return _flatten(frontmatter)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        raise BrokenFrontmatter(error.problem or "not YAML", mark.line + 2 if mark else 1) from None
    except (yaml.YAMLError, UnicodeError):
        raise BrokenFrontmatter("it holds a control character") from None


def _flatten(frontmatter: str) -> list[Entry]:
    # Reading events, not objects, bounds nesting and alias expansion before they cost anything.
    properties: list[Entry] = []
    values: list[str] = []
    anchors: dict[str | None, tuple[int, int]] = {}
    open_collections: list[tuple[str | None, int]] = []
    key: tuple[str, int] | None = None
    taken = last_line = 0
    for event in yaml.parse(frontmatter, Loader=yaml.CSafeLoader):
        end: Any = event.end_mark
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, first = open_collections.pop()
            anchors[anchor] = (first, len(values))
        elif not isinstance(event, yaml.NodeEvent):
            continue
        elif not open_collections and not isinstance(event, yaml.MappingStartEvent):
            raise BrokenFrontmatter("it is not a list of `name: value` lines", 2)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, len(values)))
            if len(open_collections) > MAX_NESTING:
                raise BrokenFrontmatter(f"it is nested deeper than {MAX_NESTING} levels", end.line + 2)
            continue
        else:
            first = len(values)
            if isinstance(event, yaml.ScalarEvent):
                values += [event.value] if event.style or event.value not in _NULLS else []
                anchors[event.anchor] = (first, len(values))
            else:
                values += values[slice(*anchors.get(event.anchor, (0, 0)))]
            last_line = end.line + 1 + (end.column > 0)
            if len(values) > MAX_VALUES:
                raise BrokenFrontmatter(f"it expands to more than {MAX_VALUES:,} values", last_line)
        if len(open_collections) == 1:
            if key:
                is_plain = isinstance(event, yaml.ScalarEvent) and not event.style and len(values) > taken
                is_list = isinstance(event, yaml.SequenceEndEvent) or len(values) > taken + 1
                properties.append(Entry(key[0], values[taken:], key[1], last_line, is_plain, is_list))
            key = None if key else (" ".join(values[taken:]), last_line)
            taken = len(values)
    if sum(map(len, values)) > 2 * MAX_CHARACTERS:
        raise BrokenFrontmatter("it expands to more than 2 MB")
    return properties
