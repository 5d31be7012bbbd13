"""Pieces of text go in, line by line; a Block comes out, in two forms: cleaned for search, and as written."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from enzyme.vault import syntax

SPACER = "\u2060"  # put into the source to steer the parser, and taken out here

_BLOCK_ID = re.compile(r"(?<!\S)\^[A-Za-z0-9-]+$", re.MULTILINE)
_CALLOUT_TYPE = r"^\[![\w-]+(?:\|[^\]\n]*)?\][+-]?"
_HIGHLIGHT = r"(?<![!-~])==([^=\s][^=]*+)(?<!\s)=="
_DECORATION = re.compile(f"{_CALLOUT_TYPE}|{_BLOCK_ID.pattern}|{_HIGHLIGHT}", re.MULTILINE)
_WORD = re.compile(r"[^\W_]")

BlockKind = Literal["prose", "item", "code", "heading"]
Line = tuple[int, str]  # its number in the file, and its text


class Block(NamedTuple):
    kind: BlockKind
    lines: list[Line]  # the words that are embedded and matched: no markup and no URLs
    level: int = 0  # of a heading
    written: Sequence[Line] = ()  # the same lines with their links and marks, less comments; empty if none differs
    context: tuple[str, ...] = ()  # its table's header, or the list items that it stands under


class BlockBuilder:
    def __init__(self, last_line: int) -> None:
        self._last_line = last_line
        self._reset()

    def _reset(self) -> None:
        self.kind: BlockKind = "prose"
        self.level = 0
        self.prefix = self.written_prefix = ""  # a list marker or cell border, kept only if something follows
        self.cleaned: dict[int, list[str]] = {}
        self.written: dict[int, list[str]] = {}

    def add(self, line: int, cleaned: str, written: str) -> None:
        if cleaned:
            self._append(self.cleaned, line, self.prefix + cleaned)
            self.prefix = ""
        if written:
            self._append(self.written, line, self.written_prefix + written)
            self.written_prefix = ""

    def _append(self, lines: dict[int, list[str]], first: int, text: str) -> None:
        if "\n" not in text:
            lines.setdefault(first, []).append(text)
            return
        for number, line in enumerate(text.split("\n"), first):
            lines.setdefault(min(number, self._last_line), []).append(line)

    def finish(self, context: tuple[str, ...]) -> Block | None:
        """The block so far, unless it says nothing. One that is only a URL has `written` lines and no others."""
        block = None
        if self.written or self.cleaned:
            block = self._block(context)
        self._reset()
        return block

    def _block(self, context: tuple[str, ...]) -> Block | None:
        joined = _joined(self.cleaned)
        cleaned = joined
        written = joined if self.written == self.cleaned else _joined(self.written)
        if self.kind != "code":
            cleaned = syntax.without_urls(cleaned)
            if "^" in cleaned or "==" in cleaned or "[!" in cleaned:
                cleaned = _DECORATION.sub(r"\1", cleaned)
                written = _BLOCK_ID.sub("", written)
        lines = self._numbered(self.cleaned, cleaned)
        written_lines = [] if written == cleaned else self._numbered(self.written, written)
        if not lines and not written_lines:
            return None
        return Block(self.kind, lines, self.level, () if written_lines == lines else written_lines, context)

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
