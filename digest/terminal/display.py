"""Events as plain text: the answer and its sources on stdout, everything else on stderr."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from digest.core.events import Answer, Event, Notice, Prefetched, Text, ToolFinished, ToolStarted
from digest.core.loop import NOTHING_FOUND
from digest.core.sources import Source
from digest.core.writing.tool import Change
from enzyme.console.program import one_line, print_json, say
from enzyme.terminal import inert


class Display:
    """Every string that reaches the screen passes through `inert`."""

    def __init__(self) -> None:
        self._in_text = False

    @contextmanager
    def turn(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.end_text()

    def show(self, event: Event) -> None:
        match event:
            case Text(text):
                self.stream(inert(text))
            case Notice(text):
                self.tell(text)
            case Prefetched(date_range=dates) if dates:
                verb = "Searching only" if dates.strict else "Favouring"
                self.tell(f"{verb} notes {dates.field} from {dates.since or 'the start'} to {dates.until or 'today'}.")
            case ToolStarted(name, arguments):
                brief = ", ".join(f"{key}={str(value)[:60]}" for key, value in arguments.items() if key != "content")
                self.tell(f"{name}({brief})")
            case ToolFinished(result=result, failed=True):
                self.tell(result)
            case Answer():
                self.end_text()
                self.conclude(event)

    def conclude(self, answer: Answer) -> None:
        if answer.finish != "stop":
            self.tell("Stopped." if answer.finish == "cancelled" else "The reply was cut at its token limit.")
        if answer.sources and answer.text:
            self.write("\nSources:" if answer.cited else "\nSources (shown to the model; it cited none):")
            self.list_sources(answer.sources)
        if answer.unverified:
            self.write(f"\nUnverified (not among the sources shown to the model): {', '.join(answer.unverified)}")
        if answer.nothing_found and answer.text not in ("", NOTHING_FOUND):
            self.write("\nNothing was found in your notes for this, so the reply does not come from them.")
        self.tell(_statistics(answer))

    def list_sources(self, sources: Sequence[Source]) -> None:
        for source in sources:
            self.write(f"[{source.number}] {one_line(source.place)}  {source.url}")

    def stream(self, text: str) -> None:
        self._in_text = True
        click.echo(text, nl=False)

    def end_text(self) -> None:
        if self._in_text:
            self._in_text = False
            click.echo()

    def write(self, text: str) -> None:
        click.echo(inert(text))

    def tell(self, text: str) -> None:
        self.end_text()
        say(text)

    def show_change(self, change: Change) -> None:
        self.end_text()
        for line in inert(change.diff).split("\n"):
            click.secho(line, fg={"+": "green", "-": "red"}.get(line[:1]), err=True)

    def confirm(self, question: str) -> bool:
        """Ctrl-C says no, and stops the reply. Keys typed ahead are dropped, so that they cannot say yes."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        _drop_typed_ahead()
        try:
            reply: str = PromptSession(output=create_output(sys.stderr)).prompt(f"{one_line(question)} [y/N] ")
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)  # the line editor took it for a key
            return False
        except EOFError:
            return False
        return reply.strip().lower() in ("y", "yes")


class JsonDisplay(Display):
    """One line of JSON for each answer, and nothing else on stdout."""

    def stream(self, text: str) -> None:
        pass

    def conclude(self, answer: Answer) -> None:
        print_json(answer.as_json())

    def write(self, text: str) -> None:
        click.echo(inert(text), err=True)


def _statistics(answer: Answer) -> str:
    usage = answer.usage
    about = "about " if usage.estimated else ""
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    first = "" if answer.first_text_seconds is None else f"first text {answer.first_text_seconds:.1f} s, "
    return (
        f"{usage.model_calls} call{'' if usage.model_calls == 1 else 's'} · {about}{usage.prompt_tokens:,} tokens in"
        f"{cached}, {usage.completion_tokens:,} out · {first}{answer.seconds:.1f} s in all"
    )


def _drop_typed_ahead() -> None:
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
