"""Pieces of text go in, line by line; a Block comes out, in two forms: cleaned for search, and as written."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from enzyme.vault import syntax

SPACER = "\u2060"  # put into the source to steer the parser, and taken out here

_CALLOUT_TYPE = r"^\[![\w-]+(?:\|[^\]\n]*)?\][+-]?"
_HIGHLIGHT = r"(?<![!-~])==([^=\s][^=]*+)(?<!\s)=="
_DECORATION = re.compile(f"{_CALLOUT_TYPE}|{syntax.BLOCK_ID.pattern}|{_HIGHLIGHT}", re.MULTILINE)
# What Logseq writes for its own use: a block's identity and state, and its clock.
_BOOKKEEPING = re.compile(
    r"^(?:id:: [0-9a-f-]{36}|collapsed:: (?:true|false)|(?:logseq\.[\w.-]+|background-color|card-[a-z-]+):: .*"
    r"|:LOGBOOK:|CLOCK: \[.*|:END:)$",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W_]")

BlockKind = Literal["prose", "item", "code", "heading"]
Line = tuple[int, str]  # its number in the file, and its text


class Block(NamedTuple):
    kind: BlockKind
    lines: list[Line]  # the words that are embedded and matched: no markup and no URLs
    level: int = 0  # of a heading
    written: Sequence[Line] = ()  # the same lines with their links and marks, less comments; empty if none differs
    context: tuple[str, ...] = ()  # its table's header, or the list items that it stands under
    series: int = 0  # shared by the blocks of one list or table

    @property
    def as_written(self) -> Sequence[Line]:
        return self.written or self.lines


class BlockBuilder:
    def __init__(self, last_line: int) -> None:
        self._last_line = last_line
        self._reset()

    def _reset(self) -> None:
        self.kind: BlockKind = "prose"
        self.level = 0
        self._cleaned: dict[int, list[str]] = {}
        self._written: dict[int, list[str]] = {}
        self._cleaned_prefix = self._written_prefix = ""  # a list marker or cell borders, kept if something follows
        self._is_row = False

    @property
    def is_empty(self) -> bool:
        return not self._written

    def add_marker(self, marker: str) -> None:
        self._cleaned_prefix += marker
        self._written_prefix += marker

    def open_cell(self) -> None:
        """As written, empty cells keep their borders, so that a row lines up with its header."""
        self._cleaned_prefix = " | " if self._cleaned else ""
        self._written_prefix += " | " if self._is_row else "| "
        self._is_row = True

    def add(self, line: int, cleaned: str, written: str) -> None:
        if cleaned:
            self._append(self._cleaned, line, self._cleaned_prefix + cleaned)
            self._cleaned_prefix = ""
        if written:
            self._append(self._written, line, self._written_prefix + written)
            self._written_prefix = ""

    def _append(self, lines: dict[int, list[str]], first: int, text: str) -> None:
        if "\n" not in text:
            lines.setdefault(first, []).append(text)
            return
        for number, line in enumerate(text.split("\n"), first):
            lines.setdefault(min(number, self._last_line), []).append(line)

    def finish(self) -> Block | None:
        """The block so far, unless it says nothing. One that is only a URL has `written` lines and no others."""
        block = self._block() if self._written else None
        self._reset()
        return block

    def _block(self) -> Block | None:
        if self._is_row:
            self._written[max(self._written)].append(self._written_prefix + " |")
        cleaned = _joined(self._cleaned)
        written = cleaned if self._written == self._cleaned else _joined(self._written)
        if self.kind != "code":
            cleaned = syntax.without_urls(cleaned)
            if "^" in cleaned or "==" in cleaned or "[!" in cleaned:
                cleaned = _DECORATION.sub(r"\1", cleaned)
            if "::" in cleaned or ":LOGBOOK:" in cleaned:
                cleaned, written = _BOOKKEEPING.sub("", cleaned), _BOOKKEEPING.sub("", written)
        lines = self._numbered(self._cleaned, cleaned)
        written_lines = [] if written == cleaned else self._numbered(self._written, written)
        if not lines and not written_lines:
            return None
        return Block(self.kind, lines, self.level, () if written_lines == lines else written_lines)

    def _numbered(self, numbers: dict[int, list[str]], text: str) -> list[Line]:
        if text.isascii() and not _WORD.search(text):
            return []
        numbered = zip(numbers, text.split("\n"), strict=True)
        return [(number, self._tidy(line)) for number, line in numbered if line.strip()]

    def _tidy(self, line: str) -> str:
        if self.kind == "code":
            return line.rstrip()
        indent = len(line) - len(line.lstrip(" ")) if self.kind == "item" else 0
        return line[:indent] + " ".join(line.split())


def _joined(lines: dict[int, list[str]]) -> str:
    return syntax.without_payloads("\n".join(map("".join, lines.values())).replace(SPACER, ""))
