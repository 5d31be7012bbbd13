"""Comments and template commands, which may open in one block of a note and close in another."""

import re
from typing import NamedTuple

_CLOSERS = {"%%": "%%", "<!--": "-->", "<%": "%>"}
_OPENER = re.compile("|".join(_CLOSERS))


class Part(NamedTuple):
    text: str
    shown: bool
    counts: bool  # whether its tags and links do: Obsidian counts those inside %%


class Comments:
    """Fed a note's text outside code, in order."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._last_closer = {closer: source.rfind(closer.encode()) for closer in _CLOSERS.values()}
        self._closer = ""

    @property
    def is_open(self) -> bool:
        return bool(self._closer)

    @property
    def counts(self) -> bool:
        return self._closer in ("", "%%")

    def split(self, text: str, start: int, end: int) -> list[Part]:
        """Cut `text`, which stands at these byte offsets, at its comment marks."""
        parts = []
        position = 0
        while True:
            if self._closer:
                stop = text.find(self._closer, position)
                parts.append(Part(text[position : stop if stop >= 0 else None], False, self.counts))
                if stop < 0:
                    return parts
                position, self._closer = stop + len(self._closer), ""
            opener = self._next_opener(text, position, start, end)
            parts.append(Part(text[position : opener.start() if opener else None], True, True))
            if not opener:
                return parts
            position, self._closer = opener.end(), _CLOSERS[opener[0]]

    def _next_opener(self, text: str, position: int, start: int, end: int) -> re.Match[str] | None:
        """A mark that never closes is ordinary text, unless it is a comment's and starts a line."""
        unclosed = set()
        for opener in _OPENER.finditer(text, position):
            closer = _CLOSERS[opener[0]]
            starts_line = opener.start() == 0 and self._source[max(start - 1, 0) : start] in (b"", b"\n")
            if (starts_line and opener[0] != "<%") or self._last_closer[closer] >= end:
                return opener
            if self._last_closer[closer] >= start and closer not in unclosed and text.find(closer, opener.end()) >= 0:
                return opener
            unclosed.add(closer)
        return None
