"""A note's body goes in; out come its blocks of visible text, its tasks, and the tags and links that count."""

import html
import re
from typing import Any, NamedTuple

from enzyme.vault import syntax
from enzyme.vault.note import Link
from enzyme.vault.readers.markdown import parser
from enzyme.vault.readers.markdown.comments import Comments, before_comment, without_comments
from enzyme.vault.readers.markdown.doubt import possible_tags
from enzyme.vault.readers.markdown.lines import BlockBuilder
from enzyme.vault.readers.markdown.outline import Outline

_EMPHASIS_WIDTHS = {"Emphasis": 1, "Strong": 2}
# Obsidian embeds videos and posts with the syntax of pictures. Their addresses are worth showing; a picture's is not.
_REMOTE_PICTURE = re.compile(r"data:|https?://(?!(?:\w+\.)?(?:youtube\.com|youtu\.be|vimeo\.com|twitter\.com|x\.com)/)")
_HTML_MARKUP = re.compile(r"<(script|style|svg)\b(?:(?!<\1).)*?</\1\s*>|</?[a-z!?][^<>]*>", re.DOTALL | re.IGNORECASE)
_HTML_ADDRESS = re.compile(r"""<(?:a|iframe)\s(?:[^<>]*?\s)?(?:href|src)=["']?([a-z]+:[^\s"'<>]+)""", re.IGNORECASE)


class _OpenLink(NamedTuple):
    closer: str  # what ends it, as written
    is_muted: bool  # its own text is no part of the cleaned text: an address, or a picture's caption
    is_unwritten: bool  # its own text is no part of the written form either


class _RawBlock(NamedTuple):
    kind: str  # "html", "indented", or "fence" and its language
    start: int
    pieces: list[str]


class Markdown:
    """Walks the parser's events once. Offsets are in bytes of `source`."""

    def __init__(self, text: str, first_line: int = 1) -> None:
        self.tags: set[str] = set()
        self.commented_tags: set[str] = set()
        self.links: list[Link] = []
        self.commented_links: set[str] = set()
        text = parser.steered(text)
        self.source = text.encode()
        self.comments = Comments(self.source, lambda: parser.code_spans(text))
        self._line, self._line_offset = first_line, 0
        self._block = BlockBuilder(last_line=first_line + text.count("\n"))
        self._outline = Outline()
        self._open_links: list[_OpenLink] = []
        self._shown_links: set[str] = set()
        self._raw: _RawBlock | None = None
        self._prose = bytearray(self.source)  # with its code blanked, once read
        self._may_start_tag = True
        self._cells_end = 0

        self._read(text)
        self.blocks, self.tasks = self._outline.blocks, self._outline.tasks
        self.commented_links -= self._shown_links
        self.doubtful_tags = possible_tags(self._prose.decode())

    def _read(self, text: str) -> None:
        # The parser splits text at every character that could have been markup, so runs are joined again.
        run: list[str] = []
        run_start = run_end = 0
        value: Any
        for event, span in parser.events(text):
            ((kind, value),) = ((event, None),) if type(event) is str else event.items()
            start = span["start"]
            if self._raw and kind != "End":
                self._raw.pieces.append(value or "")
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
        elif name in _EMPHASIS_WIDTHS:
            self._may_start_tag = False
            self._markup(chr(self.source[start]) * _EMPHASIS_WIDTHS[name], start)
        elif name == "TableCell":
            self._block.open_cell()
            self._may_start_tag = True
        elif name != "Paragraph" or not self._block.is_empty:  # a list marker waits for its paragraph
            self._close_block()
            self._open_block(name, detail, start)

    def _open_block(self, name: str, detail: Any, start: int) -> None:
        if name == "Heading":
            self._block.kind, self._block.level = "heading", int(detail["level"][1])
        elif name == "List":
            self._outline.open_list(detail)
        elif name == "Item":
            self._block.kind = "item"
            self._block.add_marker(self._outline.open_item())
        elif name == "Table":
            self._outline.open_table()
        elif name in ("TableHead", "TableRow"):
            self._block.kind = "item"
        elif name == "HtmlBlock":
            self._raw = _RawBlock("html", start, [])
        elif name == "CodeBlock":
            self._raw = _RawBlock("indented" if detail == "Indented" else "fence " + detail["Fenced"], start, [])

    def _end(self, name: str, end: int) -> None:
        if name in ("Link", "Image"):
            self._markup(self._open_links.pop().closer, end)
            self._may_start_tag = False
        elif name in _EMPHASIS_WIDTHS:
            self._markup(chr(self.source[end - 1]) * _EMPHASIS_WIDTHS[name], end)
        elif name == "TableCell":
            self._cells_end = end
        else:
            if name == "TableRow" and (surplus := self.source[self._cells_end : end].decode().strip("| \t\r\n")):
                self._start("TableCell", None, end)  # the parser drops cells that the header has no column for
                self._text(surplus, self._cells_end, end)
            if self._raw:
                self._raw_block(self._raw, end)
                self._raw = None
            self._close_block()
            self._outline.close(name)

    def _leaf(self, kind: str, value: Any, start: int, end: int) -> None:
        self._may_start_tag = kind in ("SoftBreak", "HardBreak", "TaskListMarker")
        if kind == "TaskListMarker":
            self._block.add_marker("[x] " if value else "[ ] ")
        elif kind == "InlineHtml":
            self._markup(_address_in(value), start)
            self.comments.split(value, start, end)
            if value.lower().startswith("<br") and not self.comments.is_open:
                self._show(" ", " ", start)
        elif kind == "Code" and not self.comments.is_open:
            self._show(value, f"`{value}`", start)
            self._prose[start:end] = b" " * (end - start)
        elif kind in ("Code", "InlineMath", "DisplayMath"):  # a stray backtick in a comment must not hide its end
            for part, shown, _ in self.comments.split(value if kind == "Code" else f"${value}$", start, end):
                if shown:
                    self._show(part, part, start)

    def _text(self, text: str, start: int, end: int) -> None:
        is_escaped = self.source[start - 1 : start] == b"\\"
        if is_escaped and text[:1] in "[]|`*_#:!":
            self._markup("\\", start)
        lead = " " if self._may_start_tag and not is_escaped else ""
        for part, shown, marks_count in self.comments.split(text, start, end):
            if marks_count and "#" in part and not self._open_links:
                (self.tags if shown else self.commented_tags).update(syntax.tags_in(lead + part))
            if shown and part:
                self._show(part, part, start)
            lead = " "
        self._may_start_tag = text[-1:].isspace()

    def _link(self, link: dict[str, Any], start: int, embeds: bool) -> None:
        kind, destination = link["link_type"], link["dest_url"]
        is_wikilink = type(kind) is dict
        if is_wikilink:
            destination = before_comment(destination)
        target = syntax.wikilink_target(destination) if is_wikilink else syntax.markdown_link_target(destination)
        if target and kind != "Email" and self.comments.marks_count:
            (self.commented_links if self.comments.is_open else self._shown_links).add(target)
            self.links.append(Link(target, self._line_at(start)))

        bang = "!" if embeds else ""
        is_attachment = embeds and not target
        is_muted = is_attachment or bool(self._open_links and self._open_links[-1].is_muted)
        if kind in ("Autolink", "Email"):
            opened = _OpenLink("", is_muted or kind == "Autolink", False)
        elif is_attachment and _REMOTE_PICTURE.match(destination):
            opened = _OpenLink("", True, True)
        elif not is_wikilink:
            self._markup(bang + "[", start)
            opened = _OpenLink("]()" if destination.startswith("data:") else f"]({destination})", is_muted, False)
        elif kind["WikiLink"]["has_pothole"]:
            self._markup(bang + "[[" + destination.rstrip("\\") + "|", start)
            opened = _OpenLink("]]", is_muted, False)
        else:
            if not self.comments.is_open:
                label = "" if is_attachment else syntax.wikilink_label(destination)
                self._show(label, f"{bang}[[{destination}]]", start)
            opened = _OpenLink("", True, True)
        self._open_links.append(opened)

    def _raw_block(self, raw: _RawBlock, end: int) -> None:
        text = written = "".join(raw.pieces)
        is_fenced = raw.kind.startswith("fence")
        if raw.kind == "html" or (raw.kind == "indented" and self.comments.is_open):
            parts = self.comments.split(text, raw.start, end)
            shown = "".join(part if is_shown else "\n" * part.count("\n") for part, is_shown, _ in parts)
            if not shown.strip():
                return
            text = _html_text(shown, keeps_addresses=False)
            written = _html_text(shown, keeps_addresses=True) if _HTML_ADDRESS.search(shown) else text
        elif self.comments.is_open or raw.kind == "fence compressed-json":
            return
        else:
            self._block.kind = "code"
            # An indent, or a fence that is never closed, may be a slip: tags there stay in doubt.
            if is_fenced and self.source[raw.start : end].rstrip().endswith((b"```", b"~~~")):
                self._prose[raw.start : end] = b"\n" * (end - raw.start)
        line = self._line_at(raw.start)
        self._block.add(line + 1 if is_fenced else line, text, written)

    def _show(self, cleaned: str, written: str, start: int) -> None:
        if self._open_links:
            link = self._open_links[-1]
            cleaned, written = "" if link.is_muted else cleaned, "" if link.is_unwritten else written
        self._block.add(self._line_at(start), cleaned, written)

    def _markup(self, markup: str, start: int) -> None:
        if markup and not self.comments.is_open:
            self._show("", without_comments(markup), start)

    def _close_block(self) -> None:
        if self._block.kind != "prose" or not self._block.is_empty:
            self._outline.add(self._block.finish())
        self._may_start_tag = True

    def _line_at(self, offset: int) -> int:
        if offset > self._line_offset:
            self._line += self.source.count(b"\n", self._line_offset, offset)
            self._line_offset = offset
        return self._line


def _html_text(source: str, keeps_addresses: bool) -> str:
    """Keeps the count of lines."""

    def replacement(markup: re.Match[str]) -> str:
        return " " + (_address_in(markup[0]) if keeps_addresses else "") + "\n" * markup[0].count("\n")

    lines = _HTML_MARKUP.sub(replacement, source).split("\n")
    return "\n".join(html.unescape(line).replace("\n", " ") for line in lines)


def _address_in(tag: str) -> str:
    address = _HTML_ADDRESS.match(tag)
    return f"({html.unescape(address[1])}) " if address and not address[1].startswith("data:") else ""
