"""An Org file goes in, and is put into Markdown line for line, so that its lines, lists and tables stay as they are."""

import re
import textwrap
from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import Any

import orgparse

from enzyme.vault import syntax
from enzyme.vault.dates import stated_day
from enzyme.vault.files import Unindexable
from enzyme.vault.note import Note, Task
from enzyme.vault.readers.markdown.blocks import Markdown
from enzyme.vault.readers.markdown.note import add_markdown
from enzyme.vault.readers.plain import literal, note_doubtful_tags, note_keywords

_USUAL_KEYWORDS = "#+TODO: NEXT WAIT WAITING HOLD LATER NOW DOING TODO | DONE CANCELLED CANCELED"
_CANCELLED = ("CANCELLED", "CANCELED", "KILL")
_MAX_MARKDOWN_LEVEL = 6
_MAX_KEYWORD_LINES = 20
_END_CHARACTERS = 150

_HEADING = re.compile(r"\*+ ")
_HEADING_TAGS = re.compile(r"(?<=\s):\S+:$")
_PLANNING = re.compile(r"\s*(?:SCHEDULED|DEADLINE|CLOSED):")
_KEYWORD = re.compile(r"\s*#\+(\w+): *(.*)")
_TODO_KEYWORDS = re.compile(r"\s*#\+(?:seq_|typ_)?todo:", re.IGNORECASE)
_BLOCK_EDGE = re.compile(r"\s*#\+(begin|end)_(\w+)", re.IGNORECASE)
_DRAWER_LINE = re.compile(r"\s*:([\w+-]+):(?:\s+(.*))?$")
_COMMENT = re.compile(r"\s*#(?: |$)")
_TABLE_RULE = re.compile(r"\s*\|-[-+|]*\s*$")
_LINK = re.compile(r"\[\[([^\[\]]+)\](?:\[([^\[\]]*)\])?\]")
_VERBATIM = re.compile(r"(?<![^\s(])([=~])(?=\S)([^=~`]+)(?<=\S)\1(?![^\s.,;:!?)])")
_CODE_BLOCKS = ("src", "example")
_HIDDEN_BLOCKS = ("comment", "export")


def read_org(note: Note, text: str) -> None:
    lines = text.split("\n")
    outline = _outline(lines)
    _add_keywords(note, lines)
    note_doubtful_tags(note, text)

    markdown = _body(lines[: outline[0].linenumber - 1 if outline else len(lines)])
    commented_level = 0  # of the heading whose subtree is commented out, if any
    for position, node in enumerate(outline, 1):
        end = outline[position].linenumber - 1 if position < len(outline) else len(lines)
        heading, *body = lines[node.linenumber - 1 : end]
        title = _title(note, heading)
        if not commented_level or node.level <= commented_level:
            commented_level = node.level if node.heading.partition(" ")[0] == "COMMENT" else 0
        if commented_level:
            markdown += [""] * (1 + len(body))
            continue
        note.tags += filter(None, map(syntax.as_tag, node.shallow_tags))
        if node.todo:
            note.tasks.append(_task(node, title))
        markdown += ["#" * min(node.level, _MAX_MARKDOWN_LEVEL) + " " + _inline(title), *_body(body)]
    add_markdown(note, Markdown("\n".join(markdown)))
    note.tasks.sort(key=lambda task: task.line)


def _outline(lines: list[str]) -> list[Any]:
    """The headings, with their keywords, tags and planned dates. orgparse sees no other line."""
    declared = list(islice(filter(_TODO_KEYWORDS.match, lines), _MAX_KEYWORD_LINES))
    preamble = [_USUAL_KEYWORDS, *map(_shortened, declared)]
    shown = [_shortened(line) if _HEADING.match(line) or _PLANNING.match(line) else "" for line in lines]
    try:
        nodes = list(orgparse.loadi(preamble + shown)[1:])
    except ValueError as error:
        raise Unindexable(f"an Org file with an impossible SCHEDULED, DEADLINE or CLOSED date ({error})") from None
    for node in nodes:
        node.linenumber -= len(preamble)
    return nodes


def _shortened(line: str) -> str:
    """orgparse's time is quadratic in a heading's length, and it needs only the two ends."""
    line = " ".join(line.split()) + " "
    return line if len(line) <= 2 * _END_CHARACTERS else f"{line[:_END_CHARACTERS]} {line[-_END_CHARACTERS:]}"


def _add_keywords(note: Note, lines: list[str]) -> None:
    for keyword in filter(None, map(_KEYWORD.match, lines)):
        key, value = keyword[1].lower(), keyword[2].strip()
        if key == "title" and value:
            note.title = value[: syntax.MAX_NAME_CHARACTERS]
        elif key == "date":
            note.created = note.created or stated_day(value)
        elif key == "filetags":
            note.tags += filter(None, map(syntax.as_tag, value.replace(":", " ").split()))
        elif key in ("roam_tags", "keywords") or (key == "tags" and "(" not in value):  # "work(w)" only offers a tag
            note_keywords(note, value.replace(":", " "))


def _title(note: Note, heading: str) -> str:
    """A heading without its stars and tags. Tags that Org would not accept, such as `:to-do:`, still exclude."""
    title = heading.lstrip("*").rstrip()
    if tags := _HEADING_TAGS.search(title):
        note_keywords(note, tags[0].replace(":", " "))
        title = title[: tags.start()]
    return title.strip()


def _task(node: Any, title: str) -> Task:
    mark = " "
    if node.todo in node.env.done_keys:
        mark = "-" if node.todo in _CANCELLED else "x"
    text = _LINK.sub(_markdown_link, title.removeprefix(node.todo).strip())
    due, scheduled, done = (_day(stamp) for stamp in (node.deadline, node.scheduled, node.closed))
    return Task(node.linenumber, mark, text, [], "", due=due, scheduled=scheduled, done=done)


def _day(stamp: Any) -> date | None:
    start: date | None = stamp.start if stamp else None
    return start.date() if isinstance(start, datetime) else start


def _body(lines: list[str]) -> list[str]:
    """Org lets the text under a heading be indented, which Markdown would take for code."""
    return list(_body_lines(textwrap.dedent("\n".join(lines)).split("\n"))) if lines else []


def _body_lines(lines: list[str]) -> Iterator[str]:
    verbatim = ""  # the kind of code or hidden block that is open
    for line in lines:
        edge = _BLOCK_EDGE.match(line)
        if verbatim:
            ends = edge and edge[1].lower() == "end" and edge[2].lower() == verbatim
            yield "" if verbatim in _HIDDEN_BLOCKS else "~~~~~~" if ends else line
            verbatim = "" if ends else verbatim
        elif edge:
            kind = edge[2].lower() if edge[1].lower() == "begin" else ""
            verbatim = kind if kind in _CODE_BLOCKS + _HIDDEN_BLOCKS else ""
            yield "~~~~~~" if kind in _CODE_BLOCKS else ""
        else:
            yield _markdown_line(line)


def _markdown_line(line: str) -> str:
    if _KEYWORD.match(line) or _COMMENT.match(line) or line.lstrip().startswith("CLOCK:"):
        return ""
    if entry := _DRAWER_LINE.match(line):
        is_property = entry[2] and entry[1].upper() not in ("ID", "CUSTOM_ID")
        return f"{entry[1].lower()}:: {_inline(entry[2])}" if is_property else ""
    if _TABLE_RULE.match(line):
        return line.replace("+", "|")
    return _inline(line)


def _inline(text: str) -> str:
    return _VERBATIM.sub(r"`\2`", _LINK.sub(_markdown_link, literal(text)))


def _markdown_link(link: re.Match[str]) -> str:
    target, label = link[1].removeprefix("file:").partition("::")[0], link[2]
    if re.match("https?:|mailto:", target):
        return f"[{label}]({target})" if label else target
    if target.endswith((".org", ".md")):
        return f"[[{target}|{label}]]" if label else f"[[{target}]]"
    return label or target  # a heading, an ID or a program
