"""Events in, plain text out: the answer and its sources on stdout, everything else on stderr."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from digest.core.events import Answer, Event, Notice, Prefetched, Text, ToolFinished, ToolStarted
from digest.core.listing import Listing
from digest.core.sources import Source
from digest.core.writing.tool import Change
from enzyme.console import discard_typed_input, inert
from enzyme.console.program import one_line, print_json, say

ARGUMENT_CHARACTERS = 60  # of each argument of a tool call, as shown

_ENDINGS = {
    "cancelled": "Stopped.",
    "length": "The reply was cut at its token limit.",
    "looping": "The reply was cut, because the model began to repeat itself.",
    "filtered": "The reply was cut by the endpoint's content filter.",
}


class Display:
    """Every string that reaches the screen passes through `inert`."""

    def __init__(self) -> None:
        self._in_text = False
        self._has_listed = False  # in this turn, so its text would only repeat the listing

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._has_listed = False
        try:
            yield
        finally:
            self.end_text()

    def show(self, event: Event) -> None:
        match event:
            case Prefetched(listing=Listing() as listing):
                self._has_listed = True
                self.show_listing(listing)
            case Prefetched():
                self.show_reading(event)
            case Text(text) if not self._has_listed:
                self.stream(inert(text))
            case Notice(text):
                self.tell(text)
            case ToolStarted(name, arguments):
                brief = (f"{key}={str(it)[:ARGUMENT_CHARACTERS]}" for key, it in arguments.items() if key != "content")
                self.tell(f"{name}({', '.join(brief)})")
            case ToolFinished(result=result, failed=True):
                self.tell(result)
            case Answer():
                self.conclude(event)

    def show_reading(self, found: Prefetched) -> None:
        if found.reading:
            self.tell(found.reading)

    def show_listing(self, listing: Listing) -> None:
        self.write(listing.headline + ("\n" if listing.rows else ""))
        for row in listing.rows:
            self.write(f"{row.markdown}  {row.url}")

    def conclude(self, answer: Answer) -> None:
        self.end_text()
        if answer.finish != "stop":
            self.tell(_ENDINGS[answer.finish])
        if answer.listing is None and answer.text:
            self._show_grounds(answer)
        self.tell(_statistics(answer))

    def list_sources(self, sources: Sequence[Source]) -> None:
        for source in sources:
            mark = f" ({source.provenance})" if source.provenance else ""
            self.write(f"[{source.number}] {one_line(source.place)}{mark}  {source.url}")

    def stream(self, text: str) -> None:
        self._in_text = True
        click.echo(text, nl=False)

    def end_text(self) -> None:
        if self._in_text:
            self._in_text = False
            click.echo()

    def write(self, text: str) -> None:
        click.echo(inert(text))

    def warn(self, text: str) -> None:
        """A doubt about the answer, which stays with it on stdout."""
        click.secho(inert(text), fg="yellow")

    def tell(self, text: str) -> None:
        self.end_text()
        say(text)

    def show_error(self, error: Exception) -> None:
        self.tell(f"Error: {error}")
        for note in getattr(error, "__notes__", ()):
            click.echo(inert(note), err=True)

    def show_change(self, change: Change) -> None:
        self.end_text()
        for line in inert(change.diff).split("\n"):
            click.secho(line, fg={"+": "green", "-": "red"}.get(line[:1]), err=True)

    def confirm(self, question: str) -> bool:
        """Ctrl-C says no, and stops the reply. Keys typed ahead are dropped, so that they cannot say yes."""
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        discard_typed_input()
        try:
            reply: str = PromptSession(output=create_output(sys.stderr)).prompt(f"{one_line(question)} [y/N] ")
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)  # the line editor took it for a key
            return False
        except EOFError:
            return False
        return reply.strip().lower() in ("y", "yes")

    def _show_grounds(self, answer: Answer) -> None:
        """Its sources, and whatever they do not bear out."""
        if answer.sources:
            uncited = "weak matches" if answer.weak else "shown to the model; it cited none"
            self.write("\nSources:" if answer.cited else f"\nSources ({uncited}):")
            self.list_sources(answer.sources)
        doubts = [one_line(flag.message) for flag in answer.flags if flag.text not in answer.unverified]
        if answer.unverified:
            doubts.append(f"Unverified (not among the sources shown to the model): {', '.join(answer.unverified)}")
        if answer.nothing_found and not answer.declined:
            doubts.append("Nothing was found in your notes for this, so the reply does not come from them.")
        if doubts:
            self.warn("\n" + "\n".join(doubts))


class JsonDisplay(Display):
    """One line of JSON for each answer, and nothing else on stdout."""

    def stream(self, text: str) -> None:
        pass

    def show_listing(self, listing: Listing) -> None:
        pass

    def conclude(self, answer: Answer) -> None:
        print_json(answer.as_json())

    def write(self, text: str) -> None:
        click.echo(inert(text), err=True)


def _statistics(answer: Answer) -> str:
    usage = answer.usage
    if not usage.model_calls:
        return f"No model call · {answer.seconds:.2f} s"
    about = "about " if usage.estimated else ""
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    first = "" if answer.first_text_seconds is None else f"first text {answer.first_text_seconds:.1f} s, "
    return (
        f"{usage.model_calls} call{'' if usage.model_calls == 1 else 's'} · {about}{usage.prompt_tokens:,} tokens in"
        f"{cached}, {usage.completion_tokens:,} out · {first}{answer.seconds:.1f} s in all"
    )
