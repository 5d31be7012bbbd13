"""What the readers share, and the reader of plain text: words with no markup go in; Blocks and tags come out."""

from collections.abc import Iterable

from enzyme.vault import syntax
from enzyme.vault.note import Note
from enzyme.vault.readers.markdown.doubt import possible_tags
from enzyme.vault.readers.markdown.lines import SPACER, Block, BlockKind, Line
from enzyme.vault.readers.markdown.note import read_markdown

MAX_HEADER_CHARACTERS = 600


def read_text(note: Note, text: str) -> None:
    """People write lists, tasks and tags in a text file as they do in a note, but nothing in it is a comment."""
    read_markdown(note, literal(text))
    note_doubtful_tags(note, text)


def literal(text: str) -> str:
    """Stop the Markdown reader from taking `<`, `%%` and `[1]: ...` for markup that hides text."""
    return text.replace("<", f"<{SPACER}").replace("%%", f"%{SPACER}%{SPACER}").replace("]:", f"]{SPACER}:")


def note_doubtful_tags(note: Note, text: str) -> None:
    """Whatever looks like a tag excludes the file, even where it would not count as one."""
    note.doubtful_tags += possible_tags(text)


def note_keywords(note: Note, keywords: str) -> None:
    """A document's own list of keywords excludes it as tags would."""
    words = keywords.replace(",", " ").replace(";", " ").split()
    note_doubtful_tags(note, " ".join(f"#{word.lstrip('#')}" for word in words))


def plain_block(kind: BlockKind, lines: Iterable[Line], level: int = 0, context: tuple[str, ...] = ()) -> list[Block]:
    """One block, in which URLs are shown but not embedded; or none, if the lines say nothing."""
    written = _tidy((number, syntax.without_payloads(line)) for number, line in lines)
    cleaned = _tidy((number, _without_urls(line)) for number, line in written)
    if not written:
        return []
    return [Block(kind, cleaned, level, () if written == cleaned else written, context)]


def header_line(cells: list[str]) -> str:
    """What every passage of a table is shown under."""
    header = _drawn(cells)
    return header if len(header) <= MAX_HEADER_CHARACTERS else header[:MAX_HEADER_CHARACTERS] + "…"


def row_block(line: int, cells: list[str], header: str, table: int) -> list[Block]:
    """A row of a note's `table`-th table, shown as Markdown would have it. The header's own row has no `header`."""
    context = (header,) if header else ()
    blocks = plain_block("item", [(line, " | ".join(filter(None, cells)))], context=context)
    return [block._replace(written=[(line, _drawn(cells))], series=table) for block in blocks]


def _drawn(cells: list[str]) -> str:
    escaped = (syntax.without_payloads(cell).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _tidy(lines: Iterable[Line]) -> list[Line]:
    return [(number, " ".join(line.split())) for number, line in lines if line.strip()]


def _without_urls(line: str) -> str:
    cleaned = syntax.without_urls(line)
    return cleaned if cleaned == line else cleaned.replace(" <>", "")  # the brackets that a link's address stood in
