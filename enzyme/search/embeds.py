"""Text with `![[Other#Part]]` goes in; it comes out with that part quoted below the link.

This happens when text is shown, not when it is compiled, so an embedded note obeys today's exclusions.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

from enzyme.artifact.tables import Tables
from enzyme.search.lookup import find_note
from enzyme.search.visibility import Visibility
from enzyme.text.bm25 import KeywordIndex
from enzyme.text.terms import name_key
from enzyme.vault.note import ELISION
from enzyme.vault.syntax import is_picture, without_block_ids

MAX_DEPTH = 3
MAX_EMBEDS = 200  # looked up for one search or one note

# Code is matched so that it is passed over.
_EMBED = re.compile(r"`[^`]*`|!\[\[(?P<wikilink>[^\[\]|]+)(?:\|[^\[\]]*)?\]\]|!\[[^\[\]]*\]\((?P<path>[^()\[:]+)\)")
_LIST_ITEM = re.compile(r" *(?:-|\d+\.) ")
_PAGE = re.compile(r"page=(\d{1,6})")
_QUOTE = "> "

Place = tuple[int, str]  # a note, and the part of it that follows `#`


class Embeds:
    def __init__(self, tables: Tables, visibility: Visibility) -> None:
        self._tables, self._visibility = tables, visibility
        self._lookups_left = MAX_EMBEDS
        self._bytes_left = 0
        self._quoted: list[str] = []

    def expanded(self, text: str, note: int, byte_limit: int) -> tuple[str, list[str]]:
        """`text`, which stands in `note`, longer by about `byte_limit` at most; and the paths of the notes quoted."""
        self._bytes_left, self._quoted = byte_limit, []
        return "\n".join(self._with_quotes(text, [(note, "")])), list(dict.fromkeys(self._quoted))

    def _with_quotes(self, text: str, within: list[Place]) -> Iterator[str]:
        for line in text.split("\n"):
            yield line
            if "![" in line and len(within) <= MAX_DEPTH:
                for embed in _EMBED.finditer(line):
                    place = self._place(embed["wikilink"] or unquote(embed["path"] or ""), within[-1][0])
                    if place and place not in within:
                        yield from self._quote(place, within)

    def _place(self, destination: str, source: int) -> Place | None:
        """An excluded note is as absent as one that does not exist. A draft is not the user's words."""
        target, _, fragment = destination.rstrip("\\").partition("#")
        if not destination or is_picture(target) or self._lookups_left <= 0 or self._bytes_left <= 0:
            return None
        self._lookups_left -= 1
        tables = self._tables
        source_path = tables.note_path.text(source)
        note = find_note(tables, self._names, self._visibility, target, source_path) if target else source
        if note is None or (note != source and tables.note_is_draft[note]):
            return None
        return note, fragment.rpartition("#")[2].strip()

    def _quote(self, place: Place, within: list[Place]) -> Iterator[str]:
        prefix_bytes = len(_QUOTE) * len(within) + 1
        for text in self._texts(*place):
            self._quoted.append(self._tables.note_path.text(place[0]))
            shown = shortened(text, self._bytes_left - prefix_bytes * (text.count("\n") + 1))
            self._bytes_left -= len(text.encode()) + prefix_bytes * (text.count("\n") + 1)
            for line in self._with_quotes(shown or ELISION, [*within, place]):
                yield _QUOTE + line
            if shown != text:
                return

    def _texts(self, note: int, fragment: str) -> Iterator[str]:
        tables = self._tables
        passages: Sequence[int] = tables.passages_of(note)
        if fragment.startswith("^"):
            yield from self._block(passages, fragment)
            return
        if page := _PAGE.match(fragment):
            passages = [it for it in passages if tables.passage_place[it, 2] == int(page[1])]
        elif fragment:
            passages = self._section(tables.passages_of(note), name_key(fragment))
        heading = fragment
        for passage in passages:
            text, previous = without_block_ids(tables.shown_text(passage)), heading
            heading = tables.passage_heading.text(passage)
            if text:
                is_new = name_key(heading) != name_key(previous) and heading not in ("", text)
                yield f"# {heading}\n{text}" if is_new else text

    def _block(self, passages: Sequence[int], block_id: str) -> Iterator[str]:
        """The list item with this ID, or else the passage up to it."""
        for passage in passages:
            lines = self._tables.shown_text(passage).split("\n")
            for at, line in enumerate(lines):
                if line.rpartition(" ")[2] == block_id:
                    yield without_block_ids(line.strip() if _LIST_ITEM.match(line) else "\n".join(lines[: at + 1]))
                    return

    def _section(self, passages: range, heading: str) -> range:
        """From the heading to the next one that is as high."""
        tables = self._tables
        for first in passages:
            if not (bits := tables.passage_levels.item(first)):
                continue
            levels = [level for level in range(bits.bit_length()) if bits >> level & 1]
            titles = [*tables.passage_above.text(first).splitlines(), tables.passage_heading.text(first)]
            for level, title in zip(reversed(levels), reversed(titles), strict=False):
                if name_key(title) == heading:
                    as_high = (2 << level) - 1
                    later = range(first + 1, passages.stop)
                    return range(first, next((it for it in later if tables.passage_levels[it] & as_high), later.stop))
        return range(0)

    @cached_property
    def _names(self) -> KeywordIndex:
        return KeywordIndex(self._tables.note_keywords)


def shortened(text: str, byte_limit: int) -> str:
    """At most this many bytes, cut after a line or else a word, and ending in an elision if there is room for one."""
    if len(text.encode()) <= byte_limit:
        return text
    room = byte_limit - len(f" {ELISION}".encode())
    kept = text.encode()[: max(0, room if room > 0 else byte_limit)].decode(errors="ignore")
    if room <= 0:
        return kept
    for separator in ("\n", " "):
        if (end := kept.rfind(separator)) > len(kept) // 2:
            return kept[: end + 1] + ELISION
    return f"{kept} {ELISION}"
