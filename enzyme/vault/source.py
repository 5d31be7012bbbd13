"""For programs that edit a note: its source goes in, exactly as saved, and comes out in parts or rewritten.

The frontmatter and the comments are found by the same code that reads a note for the index.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from enzyme.errors import EnzymeError
from enzyme.vault.files import Unindexable
from enzyme.vault.readers.markdown.blocks import Markdown
from enzyme.vault.readers.markdown.comments import WHOLE_COMMENT
from enzyme.vault.readers.markdown.frontmatter import FENCED, FIRST_LINE, BrokenFrontmatter, Entry, read_entries

_BOM = "\ufeff"
_KEY = re.compile(r"""\A\s*\{|:\s""")
_LINE = re.compile(r"[^\n]*\n")
_SURROGATE = re.compile("[\ud800-\udfff]")  # stands for a byte that is not UTF-8
_LINE_END = re.compile(r"\r?\n")


def split_source(text: str) -> tuple[str, str]:
    """The head (any BOM, and the frontmatter with its fences) and the body. Together they are `text`.

    Prose between two rules, with no `key:` in it, is body.
    """
    fenced = FENCED.match(text)
    if fenced and (_KEY.search(fenced[1]) or not fenced[1].strip()):
        return fenced[0], text[fenced.end() :]
    return (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def replace_body(old: str, new: str) -> str:
    """The note `old` with the body of `new`. The properties of `new` update its own, and remove none.

    Its BOM, its line ends and the text of its other properties are kept. Raises EnzymeError rather than corrupt one.
    """
    newline = newline_of(old)
    head = split_source(old)[0]
    new_head, body = split_source(_LINE_END.sub(newline, new))
    if fenced := FENCED.match(new_head):
        head = with_properties(head, fenced[1], newline)
    if head in ("", _BOM):
        # Prose between two rules at the very start would be taken for broken frontmatter.
        return head + newline + body if FENCED.match(body) else head + body
    return head + body if head.endswith("\n") or not body else head + newline + body


def with_properties(head: str, updates: str, newline: str) -> str:
    """`head`, as split_source gives it, with these YAML lines set in it by key."""
    updates = _LINE_END.sub(newline, updates)
    fenced = FENCED.match(head)
    current = fenced[1] if fenced else ""
    if updates == current:
        return head
    merged = _merged(current, updates)
    if not fenced:
        return f"{head}---{newline}{merged}---{newline}"
    closing_fence = head[fenced.end(1) :]
    return head[: fenced.start(1)] + merged + (closing_fence if head.endswith("\n") else closing_fence + newline)


def property_lines(text: str) -> tuple[int, dict[str, range]]:
    """How many lines the frontmatter has, with its fences, and each key's lines from 0. If broken, it has no keys."""
    fenced = FENCED.match(split_source(text)[0])
    if not fenced:
        return 0, {}
    try:
        entries = read_entries(_SURROGATE.sub("\ufffd", fenced[1]))
    except BrokenFrontmatter:
        entries = []
    rows = _rows(_LINE.findall(fenced[1]), entries)
    by_key = {entry.key: range(it.start + 1, it.stop + 1) for entry, it in zip(entries, rows, strict=True)}
    return fenced[1].count("\n") + 2, by_key


def comment_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each comment and template command, marks included: what the index leaves out."""
    head, body = split_source(_SURROGATE.sub("\ufffd", text))
    try:
        markdown = Markdown(body)
    except Unindexable as reason:
        raise EnzymeError(f"The note cannot be read: {reason}.") from None
    in_bytes = [offset for span in markdown.comments.spans for offset in span]
    offsets = [len(head) + offset for offset in _offsets_in(body, markdown.source, in_bytes)]
    return [comment.span() for comment in WHOLE_COMMENT.finditer(head)] + [
        *zip(offsets[::2], offsets[1::2], strict=True)
    ]


def _offsets_in(body: str, steered: bytes, byte_offsets: list[int]) -> list[int]:
    """The parser reads `body` with a few characters inserted, and counts in bytes."""
    offsets = []
    position = done = 0
    for offset in byte_offsets:
        for character in steered[done:offset].decode(errors="ignore"):
            original = body[position : position + 1]
            if original == character or (original, character) == ("\u00a0", " "):
                position += 1
        offsets.append(position)
        done = max(done, offset)
    return offsets


def _merged(current: str, updates: str) -> str:
    before, after = _entries(current, "The note's"), _entries(updates, "The new")
    known = {entry.key.lower(): entry.node for entry in before}
    changed = {it.key.lower(): it for it in after if it.key.lower() not in known or known[it.key.lower()] != it.node}
    new_texts = {key: text for key, text in _texts(updates, after) if key in changed}
    pieces = [new_texts.get(key, text) if key else text for key, text in _texts(current, before)]
    merged = "".join(pieces) + "".join(text for key, text in new_texts.items() if key not in known)

    # JSON, anchors and odd indents cannot be edited by the line. Reading the result back catches them all.
    expected = known | {key: entry.node for key, entry in changed.items()}
    if {entry.key.lower(): entry.node for entry in _entries(merged, "The merged")} != expected:
        raise EnzymeError("The properties cannot be merged safely. Leave the frontmatter out, or edit it in place.")
    return merged


def _entries(frontmatter: str, whose: str) -> list[Entry]:
    try:
        return read_entries(frontmatter)
    except BrokenFrontmatter as error:
        raise EnzymeError(f"{whose} frontmatter is invalid: {error}. Mend it, or leave it out.") from None


def _texts(frontmatter: str, entries: list[Entry]) -> list[tuple[str | None, str]]:
    """All of `frontmatter` in order: each entry under its folded key, and the comments between them under None."""
    lines = _LINE.findall(frontmatter)
    texts: list[tuple[str | None, str]] = []
    done = 0
    for entry, rows in zip(entries, _rows(lines, entries), strict=True):
        texts += [
            (None, "".join(lines[done : rows.start])),
            (entry.key.lower(), "".join(lines[rows.start : rows.stop])),
        ]
        done = rows.stop
    return [*texts, (None, "".join(lines[done:]))]


def _rows(lines: list[str], entries: list[Entry]) -> Iterator[range]:
    """An entry runs to the next one, less the blank lines and comments just above that."""
    starts = [entry.line_start - FIRST_LINE for entry in entries] + [len(lines)]
    for entry, (start, stop) in zip(entries, pairwise(starts), strict=True):
        stop = min(stop, len(lines))
        while stop > entry.line_end - FIRST_LINE + 1 and lines[stop - 1].strip()[:1] in ("", "#"):
            stop -= 1
        yield range(start, stop)
