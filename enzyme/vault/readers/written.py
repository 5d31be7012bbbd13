"""Blocks are cut into passages by their cleaned text. This makes their written form follow the same cuts."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from enzyme.vault import syntax
from enzyme.vault.readers.markdown.lines import Block, Line

# [[Ada]] says no more than Ada does, and costs a model two tokens more. Code is matched so that it is passed over.
_PLAIN_WIKILINK = re.compile(r"(`[^`]*`)|(?<!!)\[\[([^\[\]|#/]+)\]\]")
_WORD = re.compile(r"[^\W_]+")
_ONLY_WRITTEN = re.compile(
    r"!\[[^\[\]]*\]\([^\s()]*\)|!\[\[[^\[\]]*\.\w{3,4}(?:\|[^\[\]]*)?\]\]"  # pictures
    r"|\]\([^\s()]*\)|\[\[[^\[\]|]*[|/]"  # link targets
    rf"|^\[![\w-]+\]|{syntax.BLOCK_ID.pattern}|(?a:{syntax.URL.pattern})",
    re.MULTILINE | re.IGNORECASE,
)
_LONGEST_WORD = 30  # characters; a longer run of letters is in a script with no spaces
_SENTENCE_MARKS = "。！？，、；"


def for_display(block: Block) -> Block:
    if block.kind == "code" or not (block.written or block.context):
        return block
    written = [(number, _without_plain_links(line)) for number, line in block.written]
    context = tuple(map(_without_plain_links, block.context))
    return Block(block.kind, block.lines, block.level, () if written == block.lines else written, context, block.series)


def with_wordless_attached(blocks: Sequence[Block]) -> list[Block]:
    """A block that is only a URL or a picture joins the one before it; at the start, the one after it."""
    worded: list[Block] = []
    attached: dict[int, list[Line]] = {}
    for block in blocks:
        if block.lines:
            worded.append(block)
        else:
            attached.setdefault(len(worded) - 1, []).extend(block.written)
    if leading := attached.pop(-1, None):
        first = worded[0] if worded else Block("prose", [])
        worded[:1] = [first._replace(written=[*leading, *first.as_written])]
    for at, lines in attached.items():
        worded[at] = worded[at]._replace(written=[*worded[at].as_written, *lines])
    return worded


def cut_alike(written: Sequence[Line], pieces: Sequence[str]) -> Iterator[list[Line]]:
    """`written` in as many parts as its cleaned text was cut into. Nothing is lost, even where the two disagree."""
    text = "\n".join(line for _, line in written)
    line_ends = list(accumulate(len(line) + 1 for _, line in written))
    start = 0
    for end in [*_cuts(text, pieces), len(text)]:
        end = max(start, end)
        first = bisect_right(line_ends, start)
        lines = text[start:end].split("\n")
        yield [(written[first + at][0], line.rstrip()) for at, line in enumerate(lines) if line.strip()]
        start = end


def _cuts(text: str, pieces: Sequence[str]) -> Iterator[int]:
    """Both forms have the same letters once the written one's addresses are masked, so letters are counted."""
    masked = _ONLY_WRITTEN.sub(lambda match: "\0" * len(match[0]), text)
    words = [word.span() for word in _WORD.finditer(masked)]
    letters_through_word = list(accumulate(end - start for start, end in words))
    letters_through_piece = list(accumulate(sum(map(len, _WORD.findall(piece))) for piece in pieces))
    if not words or not letters_through_piece[-1]:
        yield from accumulate(len(piece) for piece in pieces[:-1])
        return
    for letters in letters_through_piece[:-1]:
        letters = letters * letters_through_word[-1] // letters_through_piece[-1]
        word = bisect_right(letters_through_word, letters)  # the first of the next piece
        if word == len(words):
            yield len(text)
            continue
        start, end = words[word]
        into_word = letters - (letters_through_word[word] - (end - start))
        if into_word and end - start > _LONGEST_WORD:
            yield start + into_word
        else:
            yield _outside_links(text, _break_in(masked, words[word - 1][1] if word else 0, start))


def _break_in(masked: str, start: int, end: int) -> int:
    """The best place between two words. Addresses stay with the words before them."""
    for marks in ("\n", " ", _SENTENCE_MARKS):
        if (found := max(masked.rfind(mark, start, end) for mark in marks)) >= 0:
            return found + 1
    return end


def _outside_links(text: str, cut: int) -> int:
    nearby = max(0, cut - syntax.MAX_NAME_CHARACTERS)
    opening = text.rfind("[[", nearby, cut)
    if opening <= text.rfind("]]", nearby, cut):
        return cut
    return opening - 1 if text[opening - 1 : opening] == "!" else opening


def _without_plain_links(line: str) -> str:
    if "[[" not in line:
        return line
    return _PLAIN_WIKILINK.sub(lambda match: match[1] or syntax.wikilink_label(match[2]), line)
