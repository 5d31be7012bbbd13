"""Blocks of text become passages: small enough that a token budget buys evidence, not its surroundings."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from enzyme.vault.note import Passage
from enzyme.vault.readers.markdown.blocks import Block
from enzyme.vault.syntax import MAX_NAME_CHARACTERS

# Sizes are in UTF-8 bytes, which follow token counts across scripts better than characters do.
MAX_BYTES = 450
MIN_BYTES = 80

_SENTENCE_END = re.compile(r"""[.!?…।؟]["'”’)\]]*\s+|[。！？][」』”）]?\s*""")
_LINE_END = re.compile(r"\n")
_BREAKS = (_SENTENCE_END, _LINE_END, re.compile(r"[,;:]\s+|[，、；]"), re.compile(r"\s+"))


def cut_passages(blocks: list[Block], page: int = 0) -> list[Passage]:
    passages: list[Passage] = []
    for headings, body in _sections(blocks):
        titles = [_text(block)[:MAX_NAME_CHARACTERS].replace("\n", " ") for block in headings]
        heading, opens = titles[-1] if titles else "", "\n".join(titles)
        if not body or any(len(_text(block)) > MAX_NAME_CHARACTERS for block in headings):
            body, opens = [Block("prose", [line for block in headings for line in block.lines]), *body], ""
        for group in _gather(body):
            for text, line_start, line_end in _split(group):
                passages.append(Passage(text, heading, line_start, line_end, page, opens))
                opens = ""
    return passages


def _sections(blocks: list[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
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


def _gather(body: list[Block]) -> Iterator[Block]:
    """Join the items of a list, and any block too short to mean much alone with the one after it."""
    group, size = body[0], len(_text(body[0]).encode())
    for block in body[1:]:
        added = len(_text(block).encode())
        belongs = size < MIN_BYTES or group.kind == block.kind == "item"
        if belongs and size + added < MAX_BYTES:
            group, size = Block(block.kind, group.lines + block.lines), size + added + 1
        else:
            yield group
            group, size = block, added
    yield group


def _split(block: Block) -> Iterator[tuple[str, int, int]]:
    """Pieces of about equal size, cut at sentences where there are any, each with its first and last line."""
    text = _text(block)
    longest = MAX_BYTES * len(text) // len(text.encode())
    if len(text) <= longest:
        yield text, block.lines[0][0], block.lines[-1][0]
        return
    line_ends = list(accumulate(len(line) + 1 for _, line in block.lines))
    breaks = (_LINE_END, *_BREAKS) if block.kind == "code" else _BREAKS
    start = 0
    while start < len(text):
        end = len(text)
        if end - start > longest:
            ideal = start + (end - start) // math.ceil((end - start) / longest)
            options = (
                [match.end() for match in it.finditer(text, start + longest // 4, start + longest)] for it in breaks
            )
            end = min(next(filter(None, options), [ideal]), key=lambda option: abs(option - ideal))
        if piece := text[start:end].rstrip():
            first, last = (block.lines[bisect_right(line_ends, at)][0] for at in (start, start + len(piece) - 1))
            yield piece, first, last
        start = end


def _text(block: Block) -> str:
    return "\n".join([line for _, line in block.lines])
