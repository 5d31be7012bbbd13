"""A web page goes in; what a reader sees of it comes out: headings, paragraphs, lists and table rows."""

import re
import unicodedata
from typing import Any

from lxml import etree

from enzyme.vault import syntax
from enzyme.vault.dates import stated_day
from enzyme.vault.files import Unindexable
from enzyme.vault.note import Note
from enzyme.vault.readers.markdown.lines import Block, BlockKind, Line
from enzyme.vault.readers.markdown.outline import MAX_LIST_DEPTH
from enzyme.vault.readers.passages import cut_passages
from enzyme.vault.readers.plain import header_line, note_doubtful_tags, note_keywords, plain_block, row_block

MAX_DEPTH = 250  # of elements
_MAX_START_DIGITS = 9  # of a numbered list, as in CommonMark

Element = Any  # lxml has no types

_CODE = {"script", "style"}
_UNSEEN = {"head", "template", "noscript", "svg", "iframe", "nav", "button", "select", "dialog", "rt", *_CODE}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *("p", "div", "pre", "blockquote", "section", "article", "aside", "header", "footer", "address", "hr", "main"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "caption", "tr", "td", "th", "figure", "figcaption", "details"),
    *("summary", "center", "form", "fieldset", *_HEADINGS),
}
_SOFT_HYPHEN = "\xad"
_HIDING_STYLE = re.compile(r"display: *none|visibility: *hidden")
_DATE_NAMES = ("created", "dcterms.created", "dcterms.date", "dc.date", "date", "article:published_time")
_KEYWORD_NAMES = ("keywords", "tag", "tags", "article:tag")


def read_html(note: Note, text: str) -> None:
    page = parse_html(text)
    if title := " ".join(page.findtext("head/title", "").split()):
        note.title = title[: syntax.MAX_NAME_CHARACTERS]
    for meta in page.iter("meta"):
        name = (meta.get("name") or meta.get("property") or meta.get("itemprop") or "").lower()
        if name in _DATE_NAMES:
            note.created = note.created or stated_day(meta.get("content", ""))
        elif name in _KEYWORD_NAMES:
            note_keywords(note, meta.get("content", ""))
    add_pages(note, [page], has_own_lines=True)
    if not note.passages:
        raise Unindexable("a web page with no text; save it from a browser once it has loaded")


def parse_html(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)  # a page saved as one file has huge attributes
    page = etree.fromstring(text.encode(), parser) if text.strip() else None
    if page is None:
        return etree.Element("html")
    depth = 0
    for event, _ in etree.iterwalk(page, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_DEPTH:
            raise Unindexable(f"markup nested deeper than {MAX_DEPTH} elements; save it as a PDF or as text")
    return page


def add_pages(note: Note, pages: list[Element], has_own_lines: bool = False) -> None:
    """Unless the file is the page's own text, its lines are counted as they come out: one for each paragraph."""
    reader = _Reader(has_own_lines)
    for page in pages:
        note_doubtful_tags(note, _all_text(page))
        marked = [main for main in page.iter("main") if _is_seen(main)]
        reader.read(marked[0] if len(marked) == 1 else page)
        reader.close_block()
    for block in reader.blocks:
        for _, line in block.lines:
            note_doubtful_tags(note, line)  # a tag can be split over elements
            if block.kind != "code":
                note.tags += syntax.tags_in(" " + line)
    note.passages += cut_passages(reader.blocks)


def _all_text(page: Element) -> str:
    """Also what is hidden, and the comments beside the root element."""
    nodes = [*page.itersiblings(preceding=True), *page.iter(), *page.itersiblings()]
    return " ".join(f"{'' if node.tag in _CODE else node.text or ''} {node.tail or ''}" for node in nodes)


def _is_seen(element: Element) -> bool:
    if not isinstance(element.tag, str) or element.tag in _UNSEEN:  # a comment's tag is a function
        return False
    is_hidden = element.get("hidden") not in (None, "until-found") or _HIDING_STYLE.search(element.get("style", ""))
    return not is_hidden and element.get("role") != "navigation"


class _Reader:
    def __init__(self, has_own_lines: bool) -> None:
        self.blocks: list[Block] = []
        self._has_own_lines = has_own_lines
        self._lines: list[Line] = []  # of the open block
        self._pieces: list[str] = []  # of its open line
        self._line = self._source_line = 0
        self._kind: BlockKind = "prose"
        self._level = 0
        self._marker = ""  # a list item's, until its first words come
        self._parents: list[str] = []  # the first line of each open list item
        self._numbers: dict[Element, int] = {}  # the last one in each numbered list
        self._series = 0  # counts tables and outermost lists
        self._in_row = False

    def read(self, element: Element) -> None:
        tag = element.tag
        if not self._pieces:
            self._source_line = element.sourceline or 0
        if tag not in _BLOCKS and tag != "br":
            if tag == "sup" and "".join(element.itertext()).strip().isdigit():
                self._add("^")  # or 10 with a footnote or a power of 3 would read as 103
            self._read_children(element)
            self._add(_address(element))
        elif self._in_row:
            self._add(" ")
            self._read_children(element)
            self._add(" ")
        elif tag == "br":
            self._close_line()
        else:
            self._read_block(element)

    def _read_block(self, element: Element) -> None:
        self.close_block()
        self._source_line = element.sourceline or 0
        tag, outer = element.tag, (self._kind, self._level)
        if tag in _HEADINGS:
            self._kind, self._level = "heading", int(tag[1])
        elif tag == "pre":
            self._kind = "code"
        elif tag in ("ul", "ol") and not self._parents:
            self._series += 1
        elif tag == "li":
            self._kind, self._marker = "item", self._item_marker(element.getparent())
            self._parents.append("")
        if tag == "table" and _holds_data(element):
            self._read_table(element)
        else:
            self._read_children(element)
        self.close_block()
        self._kind, self._level = outer
        if tag == "li":
            self._marker = ""
            self._parents.pop()

    def _item_marker(self, items: Element) -> str:
        if items.tag != "ol":
            return "- "
        start = items.get("start", "1")[:_MAX_START_DIGITS]
        self._numbers[items] = self._numbers.get(items, int(start) - 1 if start.isdecimal() else 0) + 1
        return f"{self._numbers[items]}. "

    def _read_children(self, element: Element) -> None:
        self._add(element.text)
        for child in element:
            if _is_seen(child):
                self.read(child)
            self._add(child.tail)

    def _read_table(self, table: Element) -> None:
        for caption in table.iterchildren("caption"):
            self.read(caption)
        self._series += 1
        self._kind, self._in_row = "item", True
        header = ""
        for row in filter(_is_seen, table.iter("tr")):
            cells = [self._cell_text(cell) for cell in row if _is_seen(cell)]
            if any(cells):
                self._source_line = row.sourceline or 0
                self.blocks += row_block(self._next_line(), cells, header, self._series)
                header = header or header_line(cells)
        self._in_row = False

    def _cell_text(self, cell: Element) -> str:
        self.read(cell)
        return " ".join(self._take_text().split())

    def _add(self, text: str | None) -> None:
        if not text:
            return
        *finished, last = text.split("\n") if self._kind == "code" else [text]
        for line in finished:
            self._pieces.append(line)
            self._close_line()
            self._source_line += 1
        if self._pieces or last.strip():
            self._pieces.append(last)

    def _close_line(self) -> None:
        if text := self._take_text():
            self._lines.append((self._next_line(), self._marker + text))
            self._marker = ""

    def _take_text(self) -> str:
        text, self._pieces = "".join(self._pieces), []
        return unicodedata.normalize("NFC", text.replace(_SOFT_HYPHEN, "")).strip()

    def _next_line(self) -> int:
        self._line = max(self._line, self._source_line, 1) if self._has_own_lines else self._line + 1
        return self._line

    def close_block(self) -> None:
        self._close_line()
        if not self._lines:
            return
        first = " ".join(self._lines[0][1].split())[: syntax.MAX_NAME_CHARACTERS]
        context = tuple(filter(None, self._parents[-MAX_LIST_DEPTH:]))
        series = self._series if self._parents else 0
        self.blocks += [it._replace(series=series) for it in plain_block(self._kind, self._lines, self._level, context)]
        self._lines = []
        if self._parents and not self._parents[-1]:
            self._parents[-1] = first


def _holds_data(table: Element) -> bool:
    """Older pages and e-mail use tables to lay out headings, paragraphs and other tables."""
    has_columns = any(len(row) > 1 for row in table.iter("tr"))
    return has_columns and next(table.iterdescendants("table", *_HEADINGS), None) is None


def _address(element: Element) -> str:
    """Where a link to the web leads, to be shown after its text. A link within a page is not worth its tokens."""
    address = element.get("href", "") if element.tag == "a" else ""
    label = "".join(element.itertext()).strip() if address else ""
    is_worth_showing = address.startswith(("http://", "https://")) and "#" not in address and label not in address
    return f" <{address}>" if is_worth_showing else ""
