"""Markdown as Obsidian reads it: the visible text in blocks, with the tags and links that count."""

import html
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pyromark

from enzyme.vault import syntax
from enzyme.vault.files import Unindexable
from enzyme.vault.note import Link, Task
from enzyme.vault.readers.markdown.comments import Comments, without_comments
from enzyme.vault.readers.markdown.lines import SPACER, BlockBuilder
from enzyme.vault.readers.markdown.lines import Block as Block
from enzyme.vault.readers.markdown.tasks import task_in

MAX_LINK_NESTING = 1000
_MAX_SHOWN_LIST_DEPTH = 6
_EMPHASIS = {"Emphasis": 1, "Strong": 2}  # how many asterisks

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_WIKILINKS
)
_HTML_MARKUP = re.compile(r"<(script|style|svg)\b(?:(?!<\1).)*?</\1\s*>|</?[a-z!?][^<>]*>", re.DOTALL | re.IGNORECASE)
# People write [[Note|label]] in tables without escaping the pipe, and `[Owner]: Ada` without meaning a link definition.
_TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)
_LINK_PIPE = re.compile(r"(\[\[[^\[\]|\\]+)\|")
_NOT_A_DEFINITION = re.compile(r"^( *\[[^\[\]^\n]+\])(?=: *+(?:\[\[|[^\s/.#<]*+\.?$))", re.MULTILINE)


class Markdown:
    def __init__(self, text: str, first_line: int = 1) -> None:
        self.blocks: list[Block] = []
        self.tags: set[str] = set()
        self.commented_tags: set[str] = set()
        self.links: list[Link] = []
        self.tasks: list[Task] = []
        self.doubtful_tags: set[str] = set()  # in HTML or math, where Obsidian does not see them
        self.commented_links: set[str] = set()
        text = _TABLE_ROW.sub(lambda row: _LINK_PIPE.sub(r"\1\\|", row[0]), text) if "|" in text else text
        text = _NOT_A_DEFINITION.sub(f"\\1{SPACER}", text) if "]:" in text else text
        self._source = text.encode()
        self._line, self._line_offset = first_line, 0
        self._block = BlockBuilder(first_line + text.count("\n"))
        self._heading = ""
        self._parents: list[str] = []  # the first line of each open list item; empty until it has been read
        self._opens_item = self._in_bare_wikilink = False
        self._table_header = ""
        self._cells = 0  # in this row so far
        self._link_ends: list[str] = []  # for each open link, how it closes as written
        self._list_numbers: list[int | None] = []
        self._comments = Comments(self._source, lambda: _code_spans(text))
        self._muted: list[bool] = []  # for each open link, whether its own text is dropped
        self._raw: tuple[str, int, list[str]] | None = None  # an open code or HTML block
        self._may_start_tag = True
        _check_nesting(text)
        self._cells_end = 0
        self._shown_links: set[str] = set()
        self._read(text)
        self.commented_links -= self._shown_links
        self.hides_its_end = self._comments.is_open

    def _read(self, text: str) -> None:
        # The parser splits text at every character that could have been markup, so runs are joined again.
        run: list[str] = []
        run_start = run_end = 0
        value: Any
        events: Any = _PARSER.events_with_range(text)
        for event, span in events:
            ((kind, value),) = ((event, None),) if type(event) is str else event.items()
            start = span["start"]
            if self._raw and kind != "End":
                self._raw[2].append(value or "")
                continue
            if run and (kind != "Text" or start != run_end):
                self._text("".join(run), run_start, run_end)
                run = []
            if kind == "Text":
                run_start, run_end = run_start if run else start, span["end"]
                run.append(" " if value == "\n" else value)  # &#10; starts no line of the file
            elif kind == "Start" or kind == "End":
                ((name, detail),) = ((value, None),) if type(value) is str else value.items()
                if kind == "Start":
                    self._start(name, detail, start)
                else:
                    self._end(name, span["end"])
            else:
                self._leaf(kind, value, start, span["end"])
        self._close_block()

    def _start(self, name: str, detail: Any, start: int) -> None:
        if name in ("Link", "Image"):
            self._link(detail, start, embeds=name == "Image")
        elif name in ("Emphasis", "Strong"):
            self._may_start_tag = False
            self._mark(_EMPHASIS[name] * chr(self._source[start]), start)
        elif name == "TableCell":
            self._cell(start)
        elif name != "Paragraph" or self._block.written:
            self._close_block()
            self._open_block(name, detail, start)

    def _cell(self, start: int) -> None:
        self._block.prefix = " | " if self._block.cleaned else ""
        self._block.written_prefix += " | " if self._cells else ""
        self._cells += 1
        self._may_start_tag = True

    def _open_block(self, name: str, detail: Any, start: int) -> None:
        if name == "Heading":
            self._block.kind, self._block.level = "heading", int(detail["level"][1])
        elif name == "List":
            self._list_numbers.append(detail)
        elif name == "Item":
            number = self._list_numbers[-1]
            self._list_numbers[-1] = None if number is None else number + 1
            indent = "  " * min(len(self._list_numbers) - 1, _MAX_SHOWN_LIST_DEPTH)
            self._block.kind = "item"
            self._block.prefix = self._block.written_prefix = indent + ("- " if number is None else f"{number}. ")
            self._parents.append("")
            self._opens_item = True
        elif name in ("TableHead", "TableRow"):
            self._block.kind, self._cells = "item", 0
        elif name == "HtmlBlock":
            self._raw = ("html", start, [])
        elif name == "CodeBlock":
            self._raw = ("indented" if detail == "Indented" else "fence " + detail["Fenced"], start, [])

    def _end(self, name: str, end: int) -> None:
        if name == "TableCell":
            self._cells_end = end
        elif name == "TableRow" and (surplus := self._source[self._cells_end : end].decode().strip("| \t\n")):
            self._cell(self._cells_end)  # the parser drops cells that the header has no column for
            self._text(surplus, self._cells_end, end)
        if name in ("Link", "Image"):
            self._muted.pop()
            self._in_bare_wikilink = False
            self._mark(self._link_ends.pop(), end)
            self._may_start_tag = False
        elif name in _EMPHASIS:
            self._mark(_EMPHASIS[name] * chr(self._source[end - 1]), end)
        elif name != "TableCell":
            if self._raw:
                self._raw_block(self._raw[0], self._raw[1], "".join(self._raw[2]))
                self._raw = None
            written = self._close_block()
            if name == "List":
                self._list_numbers.pop()
            elif name == "Item":
                self._parents.pop()
            elif name in ("TableHead", "Table"):
                self._table_header = written

    def _leaf(self, kind: str, value: Any, start: int, end: int) -> None:
        self._may_start_tag = kind in ("SoftBreak", "HardBreak", "TaskListMarker")
        if kind == "TaskListMarker":
            self._block.prefix += "[x] " if value else "[ ] "
            self._block.written_prefix = self._block.prefix
        elif kind == "InlineHtml":
            self._doubt(value * value.startswith("<!--"))
            self._comments.split(value, start, end)
            if value.lower().startswith("<br") and not self._comments.is_open:
                self._show(" ", start)
        elif kind == "Code" and not self._comments.is_open:
            self._show(value, start, f"`{value}`")
        elif kind in ("Code", "InlineMath", "DisplayMath"):  # a stray backtick in a comment must not hide its end
            self._doubt(value)
            for part, shown, _ in self._comments.split(value if kind == "Code" else f"${value}$", start, end):
                if shown:
                    self._show(part, start)

    def _text(self, text: str, start: int, end: int) -> None:
        is_escaped = self._source[start - 1 : start] == b"\\"
        lead = " " if self._may_start_tag and not is_escaped else ""
        if is_escaped and not text[0].isalnum():
            self._mark("\\", start)
        for part, shown, counts in self._comments.split(text, start, end):
            if counts and "#" in part and not self._muted:
                (self.tags if shown else self.commented_tags).update(syntax.tags_in(lead + part))
            if shown:
                self._show(part, start)
            lead = " "
        self._may_start_tag = text[-1:].isspace()

    def _link(self, link: dict[str, Any], start: int, embeds: bool) -> None:
        kind, destination = link["link_type"], link["dest_url"]
        is_wikilink = type(kind) is dict
        target = syntax.wikilink_target(destination) if is_wikilink else syntax.markdown_link_target(destination)
        if target and kind != "Email" and self._comments.counts:
            (self.commented_links if self._comments.is_open else self._shown_links).add(target)
            self.links.append(Link(target, self._line_at(start)))
        unlabelled = is_wikilink and not kind["WikiLink"]["has_pothole"]
        bang = "!" if embeds else ""
        if unlabelled and not self._comments.is_open:
            label = syntax.wikilink_label(destination) if target or not embeds else ""
            self._show(label, start, f"{bang}[[{without_comments(destination)}]]")
        elif is_wikilink:
            self._mark(f"{bang}[[{destination.rstrip(chr(92))}|", start)
        elif kind not in ("Autolink", "Email"):
            self._mark(bang + "[", start)
        if unlabelled or kind in ("Autolink", "Email"):
            self._link_ends.append("")
        else:
            self._link_ends.append("]]" if is_wikilink else f"]({destination})")
        self._in_bare_wikilink = unlabelled
        muted = unlabelled or kind == "Autolink" or (embeds and not target)
        self._muted.append(muted or bool(self._muted and self._muted[-1]))

    def _raw_block(self, kind: str, start: int, text: str) -> None:
        if kind == "html" or (kind == "indented" and self._comments.is_open):
            self._doubt(text)
            parts = self._comments.split(text, start, start + len(text.encode()))
            text = "".join(part if shown else "\n" * part.count("\n") for part, shown, _ in parts)
            text = _HTML_MARKUP.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
            text = "\n".join(html.unescape(line).replace("\n", " ") for line in text.split("\n"))
        elif self._comments.is_open or kind == "fence compressed-json":
            return
        else:
            self._block.kind = "code"
        first = self._line_at(start) + kind.startswith("fence")
        self._block.prefix = self._block.written_prefix = ""
        self._block.add(first, text, text)

    def _doubt(self, text: str) -> None:
        self.doubtful_tags.update(syntax.tags_in(" " + text))

    def _show(self, text: str, start: int, written: str | None = None) -> None:
        cleaned = "" if self._muted and self._muted[-1] else text
        if not self._in_bare_wikilink:
            self._block.add(self._line_at(start), cleaned, text if written is None else written)

    def _mark(self, markup: str, start: int) -> None:
        if markup and not self._comments.is_open:
            self._show("", start, without_comments(markup))

    def _close_block(self) -> str:
        """Returns its first line as written."""
        opens_item, self._opens_item, self._may_start_tag = self._opens_item, False, True
        above = [*self._parents[-_MAX_SHOWN_LIST_DEPTH - 1 :], self._table_header]
        block = self._block.finish(tuple(filter(None, above)))
        if not block:
            return ""
        self.blocks.append(block)
        first_line = (block.written or block.lines)[0][1][: syntax.MAX_NAME_CHARACTERS]
        if block.kind == "heading":
            self._heading = " ".join(text for _, text in block.lines)[: syntax.MAX_NAME_CHARACTERS]
        elif opens_item:
            self._parents[-1] = first_line
            if task := task_in(block, self._heading):
                self.tasks.append(task)
        return first_line

    def _line_at(self, offset: int) -> int:
        if offset > self._line_offset:
            self._line += self._source.count(b"\n", self._line_offset, offset)
            self._line_offset = offset
        return self._line


def _code_spans(text: str) -> Iterator[tuple[int, int]]:
    events: Any = _PARSER.events_with_range(text)
    for event, span in events:
        if type(event) is dict and ("Code" in event or event.get("End") == "CodeBlock"):
            yield span["start"], span["end"]


def _check_nesting(text: str) -> None:
    """The parser's time grows with the square of the depth of embeds within embeds."""
    if text.count("![[") > MAX_LINK_NESTING:
        steps = (1 if mark == "[[" else -1 for mark in re.findall(r"\[\[|\]\]", text))
        if max(accumulate(steps, lambda depth, step: max(0, depth + step), initial=0)) > MAX_LINK_NESTING:
            raise Unindexable(f"links nested deeper than {MAX_LINK_NESTING}; close the open [[ brackets")
