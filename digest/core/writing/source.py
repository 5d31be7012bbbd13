"""A note's source for the model to read, in pages, and whether it has read all of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from digest.core.sources import Source, shortened
from digest.core.tools import BadArguments
from digest.core.writing.note import Line, Note
from enzyme import Excerpt, Index, inert

_LABEL_TOKENS = 40  # an excerpt's number and name


def source_pages(index: Index, file_path: str, page_tokens: int, count: Callable[[str], int]) -> list[list[Excerpt]]:
    """The note as it is on disk, with its markup but not its comments."""
    if index.files is None or not file_path.endswith(".md"):
        raise BadArguments("Only a Markdown note in a vault has a source. Read it without source.")
    note = Note.load(index.files, file_path)
    room = max(page_tokens - _LABEL_TOKENS, _LABEL_TOKENS)
    pages: list[list[Line]] = [[]]
    used = 0
    for line in (piece for whole in note.lines for piece in _pieces(whole, room, count)):
        size = count(line.text) + 1
        if pages[-1] and used + size > room:
            pages.append([])
            used = 0
        pages[-1].append(line)
        used += size
    return [[note.excerpt(lines)] for lines in pages]


def has_read_whole(note: Note, shown: Iterable[Source]) -> bool:
    """Whether each line of the body, with its markup, is in what the model can see of this note."""
    sources = [source for source in shown if source.file_path == note.path]
    headings = {name.strip() for source in sources for name in source.heading.split(" > ")}
    seen = {_squeezed(note, line) for source in sources for line in source.content.split("\n")}
    joined = _squeezed(note, "".join(source.content for source in sources))  # a long line is cut across pages

    def was_seen(line: Line) -> bool:
        text = _squeezed(note, line.text)
        return text in seen or bool(line.heading and line.heading[1] in headings) or text in joined

    return all(was_seen(line) for line in note.body)


def _pieces(line: Line, tokens: int, count: Callable[[str], int]) -> Iterator[Line]:
    rest = line.text
    while True:
        piece = shortened(rest, tokens, count) or rest[:1]
        yield replace(line, text=piece)
        rest = rest[len(piece) :]
        if not rest:
            return


def _squeezed(note: Note, text: str) -> str:
    """Without spaces or placeholders. Comments survive whether or not their places were seen."""
    for mask in note.masks_in(text):
        text = text.replace(mask, "")
    return "".join(inert(text).split())
