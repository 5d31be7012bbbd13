"""A line of input: a slash command, or a prompt."""

import re
from collections.abc import Callable, Iterable

from digest.core.context import COMPACT_AT
from digest.session import actions
from digest.terminal.seat import Seat
from enzyme.errors import INTERRUPTED, EnzymeError


def handle_line(seat: Seat, line: str) -> bool:
    """Whether to go on. A failure is reported and the chat survives it."""
    name, _, argument = line.strip().partition(" ")
    if name in ("/quit", "/exit"):
        return False
    try:
        if name in COMMANDS:
            COMMANDS[name](seat, argument.strip())
        elif re.fullmatch(r"/[a-z]+", name):
            raise EnzymeError(f"There is no command {name}: /help lists them.")
        elif name:
            seat.show_turn(seat.chat.ask(line.strip()))
    except BrokenPipeError:
        raise
    except (EnzymeError, OSError) as error:
        seat.display.tell(f"Error: {error}")
        seat.exit_code = 1
    return True


def answer_lines(seat: Seat, lines: Iterable[str]) -> None:
    for line in lines:
        if not handle_line(seat, line) or seat.exit_code == INTERRUPTED:
            return


def _context(seat: Seat, _: str) -> None:
    context, model = seat.chat.agent.context, seat.chat.agent.model
    used, fixed = context.size(), context.size([])
    seat.display.write(
        f"{model.name}: {used:,} of {model.window:,} tokens ({used / model.window:.0%}); "
        f"room is made near {COMPACT_AT:.0%}.\n"
        f"Fixed prompt: {fixed:,} tokens. Turns: {len(context.transcript.turns)}, with {used - fixed:,} tokens and "
        f"{len(context.transcript.visible_sources())} excerpts.\n"
        f"Tools: {', '.join(tool.name for tool in context.tools if model.calls_tools) or 'none'}."
    )


def _sources(seat: Seat, _: str) -> None:
    transcript = seat.chat.agent.context.transcript
    numbers = transcript.exchanges[-1].sources if transcript.exchanges else []
    if not numbers:
        seat.display.tell("The last answer has no sources.")
    for number in numbers:
        source = transcript.ledger.by_number[number]
        seat.display.list_sources([source])
        seat.display.write("    " + source.content.replace("\n", "\n    "))


def _new(seat: Seat, _: str) -> None:
    seat.chat.agent.reset()
    seat.display.tell("This is a new chat.")


def _save(seat: Seat, name: str) -> None:
    seat.display.tell(actions.save_as_note(seat.chat, name))


def _help(seat: Seat, _: str) -> None:
    seat.display.write(
        "/context       how full the model's window is\n"
        "/sources       the excerpts behind the last answer\n"
        "/new           start a new chat\n"
        "/save [PATH]   save this chat as a new note\n"
        "/help          this list\n"
        "/quit          leave (also Ctrl-D)\n"
        "[[ completes a note's name. Ctrl-C stops a reply. Alt-Enter starts a new line."
    )


COMMANDS: dict[str, Callable[[Seat, str], None]] = {
    "/context": _context,
    "/sources": _sources,
    "/new": _new,
    "/save": _save,
    "/help": _help,
}
