"""A line of input: a slash command, or a prompt."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime

from digest.core.context import COMPACT_AT
from digest.core.prompts import render
from digest.core.writing.tool import create_note
from digest.session.session import Session
from enzyme.errors import INTERRUPTED, EnzymeError


def handle_line(session: Session, line: str) -> bool:
    """Whether to go on. A failure is reported and the chat survives it."""
    name, _, argument = line.strip().partition(" ")
    if name in ("/quit", "/exit"):
        return False
    try:
        if name in COMMANDS:
            COMMANDS[name](session, argument.strip())
        elif re.fullmatch(r"/[a-z]+", name):
            raise EnzymeError(f"There is no command {name}: /help lists them.")
        elif name:
            session.answer(line.strip())
    except BrokenPipeError:
        raise
    except (EnzymeError, OSError) as error:
        session.display.tell(f"Error: {error}")
        session.exit_code = 1
    return True


def answer_lines(session: Session, lines: Iterable[str]) -> None:
    for line in lines:
        if not handle_line(session, line) or session.exit_code == INTERRUPTED:
            return


def _context(session: Session, _: str) -> None:
    context, model = session.agent.context, session.agent.model
    used, fixed = context.size(), context.size([])
    session.display.write(
        f"{model.name}: {used:,} of {model.window:,} tokens ({used / model.window:.0%}); "
        f"room is made near {COMPACT_AT:.0%}.\n"
        f"Fixed prompt: {fixed:,} tokens. Turns: {len(context.transcript.turns)}, with {used - fixed:,} tokens and "
        f"{len(context.transcript.visible_sources())} excerpts.\n"
        f"Tools: {', '.join(tool.name for tool in context.tools if model.calls_tools) or 'none'}."
    )


def _sources(session: Session, _: str) -> None:
    transcript = session.agent.context.transcript
    numbers = transcript.exchanges[-1].sources if transcript.exchanges else []
    if not numbers:
        session.display.tell("The last answer has no sources.")
    for number in numbers:
        source = transcript.ledger.by_number[number]
        session.display.list_sources([source])
        session.display.write("    " + source.content.replace("\n", "\n    "))


def _new(session: Session, _: str) -> None:
    session.agent.reset()
    session.display.tell("This is a new chat.")


def _save(session: Session, name: str) -> None:
    vault, transcript = session.agent.index.vault, session.agent.context.transcript
    if vault is None:
        raise EnzymeError("This index has no vault to save a note in. The chat is kept for --continue.")
    if not transcript.exchanges:
        raise EnzymeError("There is nothing to save yet: ask something first.")
    text = render("saved_note", exchanges=transcript.exchanges, sources=transcript.ledger.by_number)
    path = create_note(vault, name or f"Chats/{datetime.now():%Y-%m-%d %H%M%S}.md", text)
    session.display.tell(f"Saved as {path}")


def _help(session: Session, _: str) -> None:
    session.display.write(
        "/context       how full the model's window is\n"
        "/sources       the excerpts behind the last answer\n"
        "/new           start a new chat\n"
        "/save [PATH]   save this chat as a new note\n"
        "/help          this list\n"
        "/quit          leave (also Ctrl-D)\n"
        "[[ completes a note's name. Ctrl-C stops a reply. Alt-Enter starts a new line."
    )


COMMANDS: dict[str, Callable[[Session, str], None]] = {
    "/context": _context,
    "/sources": _sources,
    "/new": _new,
    "/save": _save,
    "/help": _help,
}
