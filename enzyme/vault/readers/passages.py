"""Blocks go in; passages come out, small enough that a token budget buys evidence, not its surroundings."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from enzyme.vault.note import ELISION, Passage
from enzyme.vault.readers.markdown.lines import Block, Line
from enzyme.vault.readers.written import cut_alike, for_display, with_wordless_attached
from enzyme.vault.syntax import MAX_NAME_CHARACTERS

# Sizes are in UTF-8 bytes, which follow token counts across scripts better than characters do.
MAX_BYTES = 450
MIN_BYTES = 80
MAX_ADDRESS_CHARACTERS = 900  # of lines that are only URLs, around one passage
_LEAST_PIECE_SHARE = 1 / 4  # of the longest piece: an earlier break is not taken

_SENTENCE_END = re.compile(r"""[.!?…।؟]["'”’)\]]*\s+|[。！？][」』”）]?\s*""")
_LINE_END = re.compile(r"\n")
_BREAKS = (_SENTENCE_END, _LINE_END, re.compile(r"[,;:]\s+|[，、；]"), re.compile(r"\s+"))
_ADDRESS = re.compile(r"://|www\.|!\[")


def cut_passages(blocks: Sequence[Block], page: int = 0) -> list[Passage]:
    blocks = with_wordless_attached([for_display(block) for block in blocks])
    if blocks and not blocks[0].lines:
        return list(_addresses_only(blocks[0].written, "", page))
    passages: list[Passage] = []
    previous = None
    for headings, body in _sections(blocks):
        titles = [_text(block.lines)[:MAX_NAME_CHARACTERS].replace("\n", " ") for block in headings]
        heading, opens = titles[-1] if titles else "", "\n".join(titles)
        levels = sum(1 << block.level for block in headings)  # a bit for each level that the section opens
        if not body or any(len(_text(block.lines)) > MAX_NAME_CHARACTERS for block in headings):
            body, opens = [_joined(headings)._replace(kind="prose"), *body], ""
        elif addresses := [line for block in headings for line in block.written if _ADDRESS.search(line[1])]:
            body[0] = body[0]._replace(written=[*addresses, *body[0].as_written])
        for group in _groups(body):
            passages += _passages_of(group, previous, (heading, page, opens, levels))
            opens, levels, previous = "", 0, group[-1]
    return passages


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Runs of ever deeper headings, each with the blocks under it."""
    headings: list[Block] = []
    body: list[Block] = []
    for block in blocks:
        if block.kind == "heading" and (body or (headings and block.level <= headings[-1].level)):
            yield headings, body
            headings, body = [], []
        (headings if block.kind == "heading" else body).append(block)
    if headings or body:
        yield headings, body


def _groups(body: list[Block]) -> Iterator[list[Block]]:
    """Join the items of a list, and any block too short to mean much alone with the one after it."""
    group, size = [body[0]], len(_text(body[0].lines).encode())
    for block in body[1:]:
        added = len(_text(block.lines).encode())
        belongs = size < MIN_BYTES or group[-1].kind == block.kind == "item"
        if belongs and size + added < MAX_BYTES:
            group.append(block)
            size += added + 1
        else:
            yield group
            group, size = [block], added
    yield group


def _joined(group: list[Block]) -> Block:
    if len(group) == 1:
        return group[0]
    lines = [line for block in group for line in block.lines]
    differs = any(block.written for block in group)
    return Block(group[-1].kind, lines, written=[line for it in group for line in it.as_written] if differs else ())


def _passages_of(group: list[Block], previous: Block | None, place: tuple[str, int, str, int]) -> Iterator[Passage]:
    heading, page, opens, levels = place
    block, first = _joined(group), group[0]
    pieces = list(_split(block))
    written: Sequence[Sequence[Line]] = [block.written] * len(pieces)
    if block.written and len(pieces) > 1:
        written = list(cut_alike(block.written, [text for text, _, _ in pieces]))
    context = _context(first, previous)
    for (text, line_start, line_end), lines in zip(pieces, written, strict=True):
        before, lines, after = _within_limit(lines, line_start, line_end)
        shown = _text(lines)
        if lines:
            line_start, line_end = min(line_start, lines[0][0]), max(line_end, lines[-1][0])
        if before:
            yield from _addresses_only(before, heading, page)
        shown = "" if shown == text else shown
        yield Passage(text, heading, line_start, line_end, page, opens, shown, context, levels)
        context = "\n".join([*first.context, ELISION]) if first.series else ""
        opens, levels = "", 0
        if after:
            yield from _addresses_only(after, heading, page, context)


def _context(block: Block, previous: Block | None) -> str:
    """Empty unless the block carries on a list or a table. An elision stands for the rows in between."""
    if not block.series or not previous or previous.series != block.series:
        return "\n".join(block.context)
    follows_its_parent = len(previous.context) < len(block.context)
    return "\n".join(block.context if follows_its_parent else [*block.context, ELISION])


def _split(block: Block) -> Iterator[tuple[str, int, int]]:
    """Pieces of about equal size, cut at sentences where there are any, each with its first and last line."""
    text = _text(block.lines)
    longest = MAX_BYTES * len(text) // len(text.encode())  # in characters
    if len(text) <= longest:
        yield text, block.lines[0][0], block.lines[-1][0]
        return
    line_ends = list(accumulate(len(line) + 1 for _, line in block.lines))
    breaks = (_LINE_END, *_BREAKS) if block.kind == "code" else _BREAKS
    start = 0
    while start < len(text):
        end = _piece_end(text, start, longest, breaks)
        if piece := text[start:end].rstrip():
            first, last = (block.lines[bisect_right(line_ends, at)][0] for at in (start, start + len(piece) - 1))
            yield piece, first, last
        start = end


def _piece_end(text: str, start: int, longest: int, breaks: Sequence[re.Pattern[str]]) -> int:
    """The break of the best kind that is nearest to an even division of what is left."""
    left = len(text) - start
    if left <= longest:
        return len(text)
    ideal = start + left // math.ceil(left / longest)
    earliest, latest = start + int(longest * _LEAST_PIECE_SHARE), start + longest
    for pattern in breaks:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return min(ends, key=lambda end: abs(end - ideal))
    return ideal


def _within_limit(
    lines: Sequence[Line], first: int, last: int
) -> tuple[Sequence[Line], Sequence[Line], Sequence[Line]]:
    """The lines that go before a passage, in it and after it. Its words are on lines `first` to `last`."""
    start, stop, room = 0, len(lines), MAX_ADDRESS_CHARACTERS
    if not lines or (lines[0][0] >= first and lines[-1][0] <= last):
        return (), lines, ()
    above = [line for line in lines if line[0] < first]
    if len(_text(above)) > room:
        start = len(above)
    for at, (number, line) in enumerate(lines):
        if number > last and (room := room - len(line)) < 0:
            stop = at
            break
    return lines[:start], lines[start:stop], lines[stop:]


def _addresses_only(lines: Sequence[Line], heading: str, page: int, context: str = "") -> Iterator[Passage]:
    """Passages with nothing to embed. They are found by their heading, and shown when their note is read."""
    start = size = 0
    for at, (_, line) in enumerate(lines):
        size += len(line)
        if size > MAX_BYTES or at == len(lines) - 1:
            shown = _text(lines[start : at + 1])
            yield Passage("", heading, lines[start][0], lines[at][0], page, shown=shown, context=context)
            start, size = at + 1, 0


def _text(lines: Sequence[Line]) -> str:
    return "\n".join([line for _, line in lines])
