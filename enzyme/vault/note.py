"""A file, once read."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple


class Passage(NamedTuple):
    text: str
    heading: str
    line_start: int
    line_end: int
    page: int = 0
    opens: str = ""  # the headings directly above, for the first passage of a section


class Link(NamedTuple):
    target: str  # as written, less `.md` and any #fragment
    line: int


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
    problems: list[Problem] = field(default_factory=list)
    skipped: str = ""
