"""Markdown as Obsidian reads it: the visible text in blocks, with the tags and links that count."""

import html
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, Literal, NamedTuple

import pyromark

from enzyme.vault import syntax
from enzyme.vault.files import Unindexable
from enzyme.vault.note import Link
from enzyme.vault.readers.markdown.comments import Comments

MAX_LINK_NESTING = 1000
_MAX_SHOWN_LIST_DEPTH = 6

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_WIKILINKS
)
_HTML_MARKUP = re.compile(r"<(script|style|svg)\b(?:(?!<\1).)*?</\1\s*>|</?[a-z!?][^<>]*>", re.DOTALL | re.IGNORECASE)
# A callout's type, a block ID, and the marks around a highlight.
_DECORATION = re.compile(
    r"^\[![\w-]+(?:\|[^\]\n]*)?\][+-]?|(?<!\S)\^[A-Za-z0-9-]+$|(?<![!-~])==([^=\s][^=]*+)(?<!\s)==", re.MULTILINE
)
# People write [[Note|label]] in tables without escaping the pipe, and `[Owner]: Ada` without meaning a link definition.
_TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)
_LINK_PIPE = re.compile(r"(\[\[[^\[\]|\\]+)\|")
_NOT_A_DEFINITION = re.compile(r"^( *\[[^\[\]^\n]+\])(?=: *+(?:\[\[|[^\s/.#<]*+\.?$))", re.MULTILINE)
_SPACER = "\u2060"
_WORD = re.compile(r"[^\W_]")

BlockKind = Literal["prose", "item", "code", "heading"]


class Block(NamedTuple):
    """`lines` pairs each line of visible text with its line in the file. Only a heading has a `level`."""

    kind: BlockKind
    lines: list[tuple[int, str]]
    level: int = 0


class Markdown:
    def __init__(self, text: str, first_line: int = 1) -> None:
        self.blocks: list[Block] = []
        self.tags: set[str] = set()
        self.commented_tags: set[str] = set()
        self.links: list[Link] = []
        self.doubtful_tags: set[str] = set()  # in HTML or math, where Obsidian does not see them
        self.commented_links: set[str] = set()
        text = _TABLE_ROW.sub(lambda row: _LINK_PIPE.sub(r"\1\\|", row[0]), text) if "|" in text else text
        text = _NOT_A_DEFINITION.sub(f"\\1{_SPACER}", text) if "]:" in text else text
        self._source = text.encode()
        self._line, self._line_offset = first_line, 0
        self._last_line = first_line + text.count("\n")
        self._lines: dict[int, list[str]] = {}  # of the block being read
        self._kind: BlockKind = "prose"
        self._level = 0
        self._prefix = ""  # a list marker or cell border, shown only if text follows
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
        elif name == "TableCell":
            self._prefix, self._may_start_tag = " | " if self._lines else "", True
        elif name != "Paragraph" or self._lines:
            self._close_block()
            self._open_block(name, detail, start)

    def _open_block(self, name: str, detail: Any, start: int) -> None:
        if name == "Heading":
            self._kind, self._level = "heading", int(detail["level"][1])
        elif name == "List":
            self._list_numbers.append(detail)
        elif name == "Item":
            number = self._list_numbers[-1]
            self._list_numbers[-1] = None if number is None else number + 1
            indent = "  " * min(len(self._list_numbers) - 1, _MAX_SHOWN_LIST_DEPTH)
            self._kind, self._prefix = "item", indent + ("- " if number is None else f"{number}. ")
        elif name in ("TableHead", "TableRow"):
            self._kind = "item"
        elif name == "HtmlBlock":
            self._raw = ("html", start, [])
        elif name == "CodeBlock":
            self._raw = ("indented" if detail == "Indented" else "fence " + detail["Fenced"], start, [])

    def _end(self, name: str, end: int) -> None:
        if name == "TableCell":
            self._cells_end = end
        elif name == "TableRow" and (surplus := self._source[self._cells_end : end].decode().strip("| \t\n")):
            self._prefix, self._may_start_tag = " | ", True  # the parser drops cells that the header has no column for
            self._text(surplus, self._cells_end, end)
        if name in ("Link", "Image"):
            self._muted.pop()
            self._may_start_tag = False
        elif name not in ("Emphasis", "Strong", "TableCell"):
            if self._raw:
                self._raw_block(self._raw[0], self._raw[1], "".join(self._raw[2]))
                self._raw = None
            if name == "List":
                self._list_numbers.pop()
            self._close_block()

    def _leaf(self, kind: str, value: Any, start: int, end: int) -> None:
        self._may_start_tag = kind in ("SoftBreak", "HardBreak", "TaskListMarker")
        if kind == "TaskListMarker":
            self._prefix += "[x] " if value else "[ ] "
        elif kind == "InlineHtml":
            self._doubt(value * value.startswith("<!--"))
            self._comments.split(value, start, end)
            if value.lower().startswith("<br") and not self._comments.is_open:
                self._show(" ", start)
        elif kind == "Code" and not self._comments.is_open:
            self._show(value, start)
        elif kind in ("Code", "InlineMath", "DisplayMath"):  # a stray backtick in a comment must not hide its end
            self._doubt(value)
            for part, shown, _ in self._comments.split(value if kind == "Code" else f"${value}$", start, end):
                if shown:
                    self._show(part, start)

    def _text(self, text: str, start: int, end: int) -> None:
        is_escaped = self._source[start - 1 : start] == b"\\"
        lead = " " if self._may_start_tag and not is_escaped else ""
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
        if unlabelled and (target or not embeds) and not self._comments.is_open:
            self._show(syntax.wikilink_label(destination), start)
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
            self._kind = "code"
        first = self._line_at(start) + kind.startswith("fence")
        self._lines = {first + offset: [line] for offset, line in enumerate(text.split("\n"))}

    def _doubt(self, text: str) -> None:
        self.doubtful_tags.update(syntax.tags_in(" " + text))

    def _show(self, text: str, start: int) -> None:
        if text and not (self._muted and self._muted[-1]):
            first = self._line_at(start)
            for offset, line in enumerate((self._prefix + text).split("\n")):
                self._lines.setdefault(min(first + offset, self._last_line), []).append(line)
            self._prefix = ""

    def _close_block(self) -> None:
        if self._lines:
            text = syntax.without_payloads("\n".join(map("".join, self._lines.values())).replace(_SPACER, ""))
            if self._kind != "code":
                text = _DECORATION.sub(r"\1", syntax.without_urls(text))
            if _WORD.search(text) or not text.isascii():
                numbered = zip(self._lines, text.split("\n"), strict=True)
                lines = [(number, self._tidy(line)) for number, line in numbered if line.strip()]
                if lines:
                    self.blocks.append(Block(self._kind, lines, self._level))
            self._lines = {}
        self._kind, self._level, self._prefix, self._may_start_tag = "prose", 0, "", True

    def _tidy(self, line: str) -> str:
        if self._kind == "code":
            return line.rstrip()
        indent = len(line) - len(line.lstrip(" ")) if self._kind == "item" else 0
        return line[:indent] + " ".join(line.split())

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
