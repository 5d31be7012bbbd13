"""A note's bytes in; out, its source as a model may see it, and changed source as bytes again.

Each comment is masked by a placeholder such as `%%1%%`, so that no model reads it and no change loses it.
"""

import re
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from digest.core.tools import ToolError
from enzyme import Excerpt, Vault, comment_spans, property_lines, split_source

MAX_NOTE_BYTES = 2 << 20

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FENCE = re.compile(r"\s*(```+|~~~+)")
_HEADING = re.compile(r"(#{1,6})[ \t](.*)")
_ITEM = re.compile(r"(?P<indent>[ \t>]*)(?P<bullet>[-*+]|\d{1,9}[.)])(?:[ \t]+|$)(?:\[(?P<box>.)\](?:[ \t]+|$))?")
_PLACEHOLDER = re.compile(r"%%\d+%%")
_BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True, slots=True)
class Line:
    """`start` and `end` are offsets in the masked text, and take in the line break. `text` does not."""

    number: int
    start: int
    end: int
    text: str
    is_prose: bool  # outside frontmatter and code

    @property
    def item(self) -> re.Match[str] | None:
        """Its `indent`, `bullet` and check `box`, if it starts a list item."""
        return _ITEM.match(self.text) if self.is_prose else None

    @property
    def is_task(self) -> bool:
        return bool(self.item and self.item["box"])

    @property
    def heading(self) -> tuple[int, str] | None:
        """Its level and words."""
        match = _HEADING.fullmatch(self.text) if self.is_prose and self.text.startswith("#") else None
        return (len(match[1]), match[2].strip()) if match else None


class Note:
    def __init__(self, path: str, data: bytes) -> None:
        if data.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in data:
            raise ToolError(f"{path} is not UTF-8, so it was left alone.")
        self.path, self.data = path, data
        source = data.decode(errors="surrogateescape")  # stray bytes come back as they were
        self._mark = _BYTE_ORDER_MARK if source.startswith(_BYTE_ORDER_MARK) else ""
        source = source.removeprefix(_BYTE_ORDER_MARK)
        self.newline = "\r\n" if "\r\n" in source else "\n"
        self.is_utf8 = not re.search("[\udc80-\udcff]", source)

        # A placeholder must differ from all text that stays, such as a `%%1%%` in a code block.
        spans = comment_spans(source)
        edges = [0, *(edge for span in spans for edge in span), len(source)]
        kept = [source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        taken = {int(number) for part in kept for number in re.findall(r"%%(\d{1,9})(?=%%)", part)}
        numbered = enumerate(spans, max(taken, default=0) + 1)
        self.comments = {f"%%{number}%%": source[start:end] for number, (start, end) in numbered}
        self.text = "".join(part + mask for part, mask in zip(kept, [*self.comments, ""], strict=True))

    @classmethod
    def load(cls, files: Vault, path: str) -> "Note":
        """The rules are asked after reading, so that they judge these very bytes or newer ones."""
        file = files.file(path)
        if not file.is_file():
            raise ToolError(f"There is no note at {path}.")
        if file.stat().st_size > MAX_NOTE_BYTES:
            raise ToolError(f"{path} is larger than 2 MB, so it was left alone.")
        data = file.read_bytes()
        if not files.allows(path):
            raise ToolError("That path is excluded by the vault's rules.")
        return cls(path, data)

    @property
    def title(self) -> str:
        return PurePosixPath(self.path).stem

    @cached_property
    def head_text(self) -> str:
        """The frontmatter, with both of its fences."""
        return split_source(self.text)[0]

    @cached_property
    def lines(self) -> list[Line]:
        lines: list[Line] = []
        number, fence = 1, ""
        for match in _LINE.finditer(self.text):
            text, mark = match[0].rstrip("\r\n"), _FENCE.match(match[0])
            is_prose = match.start() >= len(self.head_text) and not (fence or mark)
            if mark and mark[1].startswith(fence):
                fence = "" if fence else mark[1]
            lines.append(Line(number, match.start(), match.end(), text, is_prose))
            number += 1 + sum(self.comments[mask].count("\n") for mask in self.masks_in(text))
        return lines

    @property
    def head(self) -> list[Line]:
        return [line for line in self.lines if line.start < len(self.head_text)]

    @property
    def body(self) -> list[Line]:
        return self.lines[len(self.head) :]

    @property
    def properties(self) -> dict[str, list[Line]]:
        """The lines of each one."""
        _, spans = property_lines(self.head_text)
        return {key: self.lines[span.start : span.stop] for key, span in spans.items()}

    def section(self, heading: Line) -> list[Line]:
        """The heading, and the lines down to the next one of its level or above."""
        level, _ = heading.heading or (0, "")
        rest = self.lines[self.lines.index(heading) + 1 :]
        length = next((at for at, line in enumerate(rest) if line.heading and line.heading[0] <= level), len(rest))
        return [heading, *rest[:length]]

    def masks_in(self, text: str) -> list[str]:
        return [found[0] for found in _PLACEHOLDER.finditer(text) if found[0] in self.comments]

    def with_text(self, masked: str) -> "Note":
        """The same note part-way through a change: its bytes on disk and its placeholders stay as they are."""
        changed = copy(self)
        changed.text = masked
        for name in ("lines", "head_text"):
            vars(changed).pop(name, None)
        return changed

    def spliced(self, start: int, end: int, text: str) -> str:
        """The masked text with `text` in place of a span. Comments that were in the span follow it."""
        staying = set(self.masks_in(text))
        lost = "".join(mask for mask in self.masks_in(self.text[start:end]) if mask not in staying)
        if lost and (text.endswith("\n") or (not text and self.text[start:end].endswith("\n"))):
            lost += "\n"
        if start == len(self.text) and self.text and not self.text.endswith("\n"):
            text = f"\n{text}"
        return self.text[:start] + re.sub(r"\r?\n", self.newline, text + lost) + self.text[end:]

    def as_bytes(self, masked: str) -> bytes:
        """Changed text, with each comment put back once."""
        if not self.is_utf8 and not all(character.isascii() for character in set(masked) - set(self.text)):
            raise ToolError(f"{self.path} is not UTF-8, so it was left alone.")
        left = dict(self.comments)
        source = _PLACEHOLDER.sub(lambda mask: left.pop(mask[0], "") if mask[0] in self.comments else mask[0], masked)
        return (self._mark + source).encode(errors="surrogateescape")

    def excerpt(self, lines: list[Line]) -> Excerpt:
        text = "\n".join(line.text for line in lines).encode(errors="replace").decode()
        first, last = (lines[0].number, lines[-1].number) if lines else (1, 1)
        return Excerpt(self.path, text, "", first, last, None)
