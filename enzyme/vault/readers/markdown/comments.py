"""Comments and template commands, which may open in one block of a note and close in another."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

_CLOSERS = {"%%": "%%", "<!--": "-->", "<%": "%>"}
_OPENER = re.compile("|".join(_CLOSERS))
WHOLE_COMMENT = re.compile("|".join(f"{mark}(?:(?!{mark}).)*?{closer}" for mark, closer in _CLOSERS.items()), re.DOTALL)


def without_comments(text: str, keeps_lines: bool = False) -> str:
    """For frontmatter or a link's address, where no comment can reach beyond the text."""
    if "%" not in text and "<" not in text:
        return text
    return WHOLE_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n") if keeps_lines else "", text)


def before_comment(value: str) -> str:
    opener = _OPENER.search(value)
    return value[: opener.start()].rstrip() if opener else value


Part = tuple[str, bool, bool]  # a piece of text, whether it is shown, and whether its tags and links count


class Comments:
    """Fed a note's text outside code, in order."""

    def __init__(self, source: bytes, code_spans: Callable[[], Iterable[tuple[int, int]]]) -> None:
        self._source, self._code_spans = source, code_spans
        self._closer = ""
        self.is_open = False
        self.spans: list[tuple[int, int]] = []  # of the comments so far, in the source; an open one runs to its end

    @property
    def marks_count(self) -> bool:
        """Whether a tag or a link here is one. To Obsidian, those inside %% are, and those in HTML comments are not."""
        return self._closer in ("", "%%")

    @cached_property
    def _last_closer(self) -> dict[str, int]:
        """Where each closing mark last stands outside code: a diagram's `-->` closes nothing."""
        prose = bytearray(self._source)
        for start, end in self._code_spans():
            prose[start:end] = bytes(end - start)
        return {closer: prose.rfind(closer.encode()) for closer in _CLOSERS.values()}

    def split(self, text: str, start: int, end: int) -> list[Part]:
        """Cut `text`, which stands at these byte offsets, at its comment marks."""
        if not self._closer and "%" not in text and "<" not in text:
            return [(text, True, True)]
        parts: list[Part] = []
        position, offset = 0, start
        while True:
            if self._closer:
                stop = text.find(self._closer, position)
                parts.append((text[position : stop if stop >= 0 else None], False, self.marks_count))
                if stop < 0:
                    return parts
                found = self._source.find(self._closer.encode(), offset, end)
                offset = found + len(self._closer) if found >= 0 else end  # it may be spelled with entities
                self.spans[-1] = (self.spans[-1][0], offset)
                position, self._closer = stop + len(self._closer), ""
                self.is_open = False
            opener = self._next_opener(text, position, start, end)
            parts.append((text[position : opener.start() if opener else None], True, True))
            if not opener:
                return parts
            found = self._source.find(opener[0].encode(), offset, end)
            self.spans.append((max(found, offset), len(self._source)))
            offset = max(found + len(opener[0]), offset)
            position, self._closer = opener.end(), _CLOSERS[opener[0]]
            self.is_open = True

    def _next_opener(self, text: str, position: int, start: int, end: int) -> re.Match[str] | None:
        """A mark that never closes is ordinary text, unless it is a comment's and starts a line."""
        unclosed = set()
        for opener in _OPENER.finditer(text, position):
            closer = _CLOSERS[opener[0]]
            starts_line = opener.start() == 0 and self._source[max(start - 1, 0) : start] in (b"", b"\n")
            closes_here = closer not in unclosed and text.find(closer, opener.end()) >= 0
            if closes_here or (starts_line and opener[0] != "<%") or self._last_closer[closer] >= end:
                return opener
            unclosed.add(closer)
        return None
