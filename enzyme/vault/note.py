"""A file, once read."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

ValueKind = Literal["text", "number", "date", "checkbox", "link"]
ELISION = "[…]"  # stands for text that is left out


class Passage(NamedTuple):
    text: str
    heading: str
    line_start: int
    line_end: int
    page: int = 0
    opens: str = ""  # the headings directly above, for the first passage of a section
    shown: str = ""  # as the user wrote it, less comments; empty if that is `text`, which is what gets embedded
    context: str = ""  # what it needs above it to make sense: its table's header, or its list item's parents
    levels: int = 0  # bit n is set if a heading of level n opens here


class Link(NamedTuple):
    target: str  # as written, less `.md` and any #fragment
    line: int


class Value(NamedTuple):
    kind: ValueKind
    text: str  # as written; for a link, its target
    number: float = 0.0  # the number, a date's ordinal, or 1 for a ticked checkbox


class Property(NamedTuple):
    """From the frontmatter, or a `key:: value` field in the body. A key may stand several times in one note."""

    key: str
    values: list[Value]
    is_list: bool
    line: int


class Task(NamedTuple):
    line: int
    mark: str  # the character in its box
    text: str  # as written, after the box
    parents: list[str]  # the list items above it, outermost first
    heading: str
    due: date | None = None
    scheduled: date | None = None
    start: date | None = None
    done: date | None = None


class Problem(NamedTuple):
    line: int
    message: str


@dataclass(slots=True)
class Note:
    path: str
    title: str
    content_hash: int = 0
    aliases: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    commented_tags: list[str] = field(default_factory=list)  # those of `tags` that stand only in comments
    # Not tags to Obsidian, but meant as tags: `tags: #private`, or those in broken frontmatter. They still exclude.
    doubtful_tags: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    commented_links: list[str] = field(default_factory=list)  # the targets that stand only in comments
    created: date | None = None
    modified: date | None = None
    passages: list[Passage] = field(default_factory=list)
    properties: list[Property] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    is_draft: bool = False  # a model wrote it, and the user has not yet edited or adopted it
    problems: list[Problem] = field(default_factory=list)
    skipped: str = ""
