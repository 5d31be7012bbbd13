"""A line of input in: a slash command, or a prompt. Out, its result on the display."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from digest.core.context import COMPACT_AT
from digest.core.writing.ticking import numbers_in
from digest.session import actions
from digest.session.chat import Chat
from digest.terminal.seat import Seat
from enzyme import INTERRUPTED, EnzymeError
from enzyme.console import is_broken_pipe

CHATS_LISTED = 20


class Command(NamedTuple):
    argument: str
    help: str
    run: Callable[[Seat, str], None]


def handle_line(seat: Seat, line: str) -> bool:
    """Whether to go on. A failure is reported and the chat survives it."""
    name, argument, *_ = *line.split(maxsplit=1), "", ""
    if name in ("/quit", "/exit"):
        return False
    try:
        if name in COMMANDS:
            COMMANDS[name].run(seat, argument.strip())
        elif re.fullmatch(r"/[a-z]+", name):
            raise EnzymeError(f"There is no command {name}: /help lists them.")
        elif name:
            seat.show_turn(seat.chat.ask(line.strip()))
    except (EnzymeError, OSError) as error:
        if isinstance(error, OSError) and is_broken_pipe(error):
            raise
        seat.display.show_error(error)
        seat.exit_code = 1
    return True


def answer_lines(seat: Seat, lines: Iterable[str]) -> None:
    for line in lines:
        if not handle_line(seat, line) or seat.exit_code == INTERRUPTED:
            return


def _action(action: Callable[[Chat, str], str]) -> Callable[[Seat, str], None]:
    def run(seat: Seat, argument: str) -> None:
        for line in action(seat.chat, argument).split("\n"):
            seat.display.tell(line)

    return run


def _context(seat: Seat, _: str) -> None:
    context, model = seat.chat.agent.context, seat.chat.agent.model
    used, fixed = context.size(), context.size([])
    seat.display.write(
        f"{model.name}: {used:,} of {model.window:,} tokens ({used / model.window:.0%}); "
        f"room is made near {COMPACT_AT:.0%}.\n"
        f"Fixed prompt: {fixed:,} tokens. Turns: {len(context.transcript.turns)}, with {used - fixed:,} tokens and "
        f"{len(context.transcript.visible_sources())} excerpts.\n"
        f"Tools on offer: {', '.join(tool.name for tool in context.tools if model.calls_tools) or 'none'}."
    )


def _sources(seat: Seat, _: str) -> None:
    transcript = seat.chat.transcript
    numbers = transcript.exchanges[-1].sources if transcript.exchanges else []
    if not numbers:
        seat.display.tell("The last answer has no sources.")
    for number in numbers:
        source = transcript.ledger.by_number[number]
        seat.display.list_sources([source])
        seat.display.write("    " + source.content.replace("\n", "\n    "))


def _new(seat: Seat, _: str) -> None:
    scope = seat.chat.agent.scope
    seat.open_chat()
    seat.chat.agent.scope = scope
    seat.display.tell(f"This is a new chat, on {scope}." if scope else "This is a new chat.")


def _chats(seat: Seat, number: str) -> None:
    """The numbers are those of the last list shown, though chats saved since then would change the order."""
    if not (number and seat.listed_chats):
        seat.listed_chats = seat.workspace.saved_chats.recent(CHATS_LISTED)
    listed = seat.listed_chats
    if not listed:
        seat.display.tell("There are no saved chats yet.")
    elif not number:
        for position, chat in enumerate(listed, start=1):
            here = "  (this chat)" if chat.id == seat.chat.id else ""
            seat.display.write(f"{position:>2}. {chat.time:%Y-%m-%d %H:%M}  {chat.title}{here}")
        seat.display.tell("/chats NUMBER resumes one.")
    elif number in map(str, range(1, len(listed) + 1)):
        seat.open_chat(listed[int(number) - 1].id)
        seat.recall()
    else:
        raise EnzymeError(f"Give a chat's number, from 1 to {len(listed)}.")


def _help(seat: Seat, _: str) -> None:
    for name, command in COMMANDS.items():
        seat.display.write(f"{name} {command.argument}".ljust(24) + command.help)
    seat.display.write("/quit".ljust(24) + "leave (also Ctrl-D)")
    seat.display.write("[[ completes a note's name. Ctrl-C stops a reply. Alt-Enter starts a new line.")


COMMANDS = {
    "/sources": Command("", "the excerpts behind the last answer", _sources),
    "/retry": Command("", "ask the last prompt again", lambda seat, _: seat.show_turn(seat.chat.retry())),
    "/scope": Command(
        "[FOLDER] [#TAG]", "answer only from these notes; /scope all clears it", _action(actions.set_scope)
    ),
    "/today": Command("TEXT", "add to today's daily note", _action(actions.today)),
    "/done": Command(
        "NUMBER...", "tick tasks in the last list", _action(lambda chat, text: actions.tick(chat, numbers_in(text)))
    ),
    "/adopt": Command("[NOTE]", "make a draft your own note", _action(actions.adopt)),
    "/undo": Command("", "revert the last write", _action(lambda chat, _: actions.undo(chat))),
    "/save": Command("[PATH]", "save this chat as a new note", _action(actions.save_as_note)),
    "/new": Command("", "start a new chat", _new),
    "/chats": Command("[NUMBER]", "list past chats, or resume one", _chats),
    "/context": Command("", "how full the model's window is", _context),
    "/help": Command("", "this list", _help),
}
