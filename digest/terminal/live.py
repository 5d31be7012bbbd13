"""Events at a terminal: Markdown drawn as it streams."""

import re
import sys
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
from rich.text import Text

from digest.core.events import Answer, Event, ToolStarted
from digest.core.sources import Source
from digest.terminal.display import Display
from enzyme.console.program import one_line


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
        with _keys_unechoed(), super().turn():
            yield

    def show(self, event: Event) -> None:
        super().show(event)
        if self._live is None and not isinstance(event, Answer | ToolStarted):  # a tool may ask for consent
            self._draw(Spinner("dots", style="dim"))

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


@contextmanager
def _keys_unechoed() -> Iterator[None]:
    """An echoed key, or the ^C of Ctrl-C, would move the cursor from where the redrawing expects it."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios
    import tty

    usual, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[tty.LFLAG] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)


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
