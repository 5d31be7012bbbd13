"""A note's text goes in; its frontmatter comes out as entries, each a top-level key with its values and lines.

Values stay text: YAML's guesses at types would turn `no` and `1.10` into other things.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

MAX_CHARACTERS = 1 << 20
MAX_NESTING = 32
MAX_VALUES = 20_000
FIRST_LINE = 2  # of the file, below the opening `---`

FENCED = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
_NULLS = ("", "~", "null", "Null", "NULL")

# A scalar, a null, a sequence, or a mapping as a tuple of its keys and values in turn.
Node = str | None | list["Node"] | tuple["Node", ...]


class Entry(NamedTuple):
    key: str
    node: Node
    line_start: int
    line_end: int
    is_plain: bool  # one unquoted value, which older vaults use for a list with commas

    @property
    def values(self) -> list[str]:
        return scalars(self.node)


class BrokenFrontmatter(Exception):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


def split_frontmatter(text: str) -> tuple[str, str, int]:
    """The frontmatter, the body, and the body's first line."""
    match = FENCED.match(text)
    return (match[1], text[match.end() :], match[0].count("\n") + 1) if match else ("", text, 1)


def read_entries(frontmatter: str) -> list[Entry]:
    if len(frontmatter) > MAX_CHARACTERS:
        raise BrokenFrontmatter("it is larger than 1 MB")
    try:
        return list(_Composer(frontmatter).entries())
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        raise BrokenFrontmatter(error.problem or "not YAML", mark.line + FIRST_LINE if mark else 1) from None
    except (yaml.YAMLError, UnicodeError):
        raise BrokenFrontmatter("it holds a control character") from None


def scalars(node: Node) -> list[str]:
    if isinstance(node, str):
        return [node]
    return [text for child in node or () for text in scalars(child)]


class _Anchored(NamedTuple):
    node: Node
    values: int
    characters: int
    depth: int


class _Composer:
    """Builds nodes from the parser's events, so that nesting and alias expansion are bounded before they cost."""

    def __init__(self, frontmatter: str) -> None:
        self._events: Iterator[Any] = yaml.parse(frontmatter, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = self._deepest = 0  # once aliases are expanded
        self._line = FIRST_LINE  # where the last value ended

    def entries(self) -> Iterator[Entry]:
        for event in self._events:
            if isinstance(event, yaml.MappingStartEvent):
                for key_event in self._children():
                    key = " ".join(scalars(self._node(key_event, 1)))
                    value_event = next(self._events)
                    node = self._node(value_event, 1)
                    is_plain = isinstance(value_event, yaml.ScalarEvent) and not value_event.style and node is not None
                    yield Entry(key, node, key_event.start_mark.line + FIRST_LINE, self._line, is_plain)
            elif isinstance(event, yaml.NodeEvent):
                raise BrokenFrontmatter("it is not a list of `name: value` lines", FIRST_LINE)

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            anchored = self._anchors.get(event.anchor or "", _Anchored(None, 1, 0, 0))
            self._count(event, anchored.values, anchored.characters, depth + anchored.depth)
            return anchored.node
        values, characters = self._values, self._characters
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            self._count(event, 1, len(event.value), depth)
            node = event.value if event.style or event.value not in _NULLS else None
        else:
            self._count(event, 1, 0, depth + 1)
            children = [self._node(child, depth + 1) for child in self._children()]
            node = children if isinstance(event, yaml.SequenceStartEvent) else tuple(children)
        if event.anchor:
            sizes = self._values - values, self._characters - characters, self._deepest - depth
            self._anchors[event.anchor] = _Anchored(node, *sizes)
        return node

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        end = event.end_mark
        self._line = end.line + FIRST_LINE if end.column else end.line + FIRST_LINE - 1
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_NESTING:
            raise BrokenFrontmatter(f"it is nested deeper than {MAX_NESTING} levels", self._line)
        if self._values > MAX_VALUES:
            raise BrokenFrontmatter(f"it expands to more than {MAX_VALUES:,} values", self._line)
        if self._characters > 2 * MAX_CHARACTERS:
            raise BrokenFrontmatter("it expands to more than 2 MB", self._line)
