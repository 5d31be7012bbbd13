"""Events in; out, Markdown drawn at a terminal as it streams, with tables and links."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile

import click
from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import Segment
from rich.spinner import Spinner
from rich.style import Style
from rich.table import Table
from rich.text import Text

from digest.core.checking.verdict import with_markers
from digest.core.events import Answer, Event, Prefetched, ToolStarted
from digest.core.listing import Listing
from digest.core.sources import Source
from digest.terminal.display import Display
from enzyme.console import without_echo
from enzyme.console.program import one_line

NOTES_NAMED = 8


class LiveDisplay(Display):
    """Finished blocks are printed for good and only the last is redrawn, so a long answer scrolls."""

    def __init__(self) -> None:
        super().__init__()
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._live: Live | None = None
        self._block = ""

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._draw(Spinner("dots", style="dim"))
        with without_echo(), super().turn():  # an echoed key would move the cursor from where redrawing expects it
            yield

    def show(self, event: Event) -> None:
        super().show(event)
        if self._live is None and not isinstance(event, Answer | ToolStarted):  # a tool may ask for consent
            self._draw(Spinner("dots", style="dim"))

    def show_reading(self, found: Prefetched) -> None:
        """The notes are named at once, as links, while the model reads them."""
        super().show_reading(found)
        notes = {source.file_path: source for source in found.sources}.values()
        if notes:
            names = [Text(one_line(it.title), Style(link=it.url)) for it in list(notes)[:NOTES_NAMED]]
            names += [Text(f"{len(notes) - NOTES_NAMED} more")] if len(notes) > NOTES_NAMED else []
            label = "Weak matches: " if found.weak else "Reading: "
            self._console.print(Text.assemble(label, Text(" · ").join(names), style="dim"))

    def show_listing(self, listing: Listing) -> None:
        """Each row links to its note. A column with nothing in it is left out."""
        self.end_text()
        self._console.print(Text(one_line(listing.headline), "bold"))
        filled = [at for at in range(len(listing.columns)) if any(row.cells[at] for row in listing.rows)]
        table = Table(box=None, header_style="dim", pad_edge=False)
        table.add_column(justify="right", style="dim", no_wrap=True)
        for at in filled:
            table.add_column(Text(one_line(listing.columns[at])), overflow="fold")
        for row in listing.rows:
            cells = [Text(one_line(row.cells[at])) for at in filled]
            for cell in cells[:1]:
                cell.stylize(Style(color="cyan", link=row.url))
            table.add_row(f"{row.number}.", *cells)
        if listing.rows:
            self._console.print(table)

    def conclude(self, answer: Answer) -> None:
        """The last block can still be redrawn, so it gets the numbers of the sources that code found for it."""
        if self._block and answer.text.endswith(self._block):
            start = len(answer.text) - len(self._block)
            self._block = with_markers(answer.text, [it for it in answer.sentences if it.end > start])[start:]
        super().conclude(answer)

    def stream(self, text: str) -> None:
        finished, self._block = split_finished_blocks(self._block + text)
        self._draw(_Block(self._block))
        if finished.strip():
            self._console.print(_Block(finished))
            self._console.print()

    def end_text(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
        if self._block.strip():
            self._console.print(_Block(self._block))
        self._block = ""

    def list_sources(self, sources: Sequence[Source]) -> None:
        for source in sources:
            place = (one_line(source.place), Style(color="cyan", link=source.url))
            self._console.print(Text.assemble(f"[{source.number}] ", place, "  ", (source.url, "dim")), soft_wrap=True)

    def tell(self, text: str) -> None:
        self.end_text()
        click.secho(one_line(text), dim=True, err=True)

    def _draw(self, content: RenderableType) -> None:
        if self._live is None:
            self._live = Live(console=self._console, transient=True, refresh_per_second=12, redirect_stdout=False)
            self._live.start()
        self._live.update(content)


def split_finished_blocks(text: str) -> tuple[str, str]:
    """Cut at the last blank line that is outside a code fence and is followed by unindented text."""
    for gap in reversed(list(re.finditer(r"\n\n+(?=\S)", text))):
        if len(re.findall(r"^ *(?:```|~~~)", text[: gap.start()], re.MULTILINE)) % 2 == 0:
            return text[: gap.start()], text[gap.end() :]
    return "", text


@dataclass(frozen=True, slots=True)
class _Block:
    """Markdown that shows where each link leads, shows HTML as text, and starts with no blank line."""

    text: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        markdown = Markdown("", hyperlinks=False)
        markdown.parsed = _parser().parse(self.text)
        lines = console.render_lines(markdown, options.update(height=None), pad=False, new_lines=True)
        for line in dropwhile(lambda line: not any(segment.text.strip() for segment in line), lines):
            yield from line


@cache
def _parser() -> MarkdownIt:
    """Entities stay as typed, because one can spell a control character. So does `[1]: Title`, which would vanish."""
    parser = MarkdownIt(options_update={"html": False})
    return parser.enable(["strikethrough", "table"]).disable(["entity", "reference"])
