"""The chat at a terminal: line editing, history and completion."""

import re
from collections.abc import Callable, Iterable

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings

from digest.core.private_files import private_folder
from digest.terminal.commands import COMMANDS, handle_line
from digest.terminal.seat import Seat
from enzyme.console.program import one_line
from enzyme.errors import EnzymeError

MOST_COMPLETIONS = 50


class NameCompleter(Completer):
    """Note names after `[[`, and commands after an opening `/`."""

    def __init__(self, note_names: Callable[[], list[str]]) -> None:
        self._note_names = note_names

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        if re.fullmatch(r"/\w*", typed):
            yield from (Completion(name, -len(typed)) for name in (*COMMANDS, "/quit") if name.startswith(typed))
        elif link := re.search(r"\[\[([^\[\]]*)$", typed):
            wanted = link[1].casefold()
            names = [name for name in self._note_names() if wanted in name.casefold()]
            names.sort(key=lambda name: (not name.casefold().startswith(wanted), name.casefold()))
            for name in map(one_line, names[:MOST_COMPLETIONS]):
                yield Completion(f"{name}]]", -len(link[1]), display=name)


def converse(seat: Seat) -> None:
    agent, display = seat.chat.agent, seat.display
    history = private_folder("chats", seat.workspace.owner) / "history"
    history.touch(mode=0o600)
    keys = KeyBindings()
    keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
    editor: PromptSession[str] = PromptSession(
        history=FileHistory(history),
        completer=NameCompleter(lambda: agent.index.note_names()),
        key_bindings=keys,
        reserve_space_for_menu=4,
    )

    display.tell(f"{seat.workspace.owner.name} · {agent.model.name} · /help lists the commands")
    if exchanges := agent.context.transcript.exchanges:
        display.tell(f"Continuing after {len(exchanges)} prompts; the last was: {exchanges[-1].prompt[:80]}")
    while True:
        try:
            _use_idle_time(seat)
            if not handle_line(seat, editor.prompt("> ")):
                return
            display.write("")
        except KeyboardInterrupt:
            display.tell("Ctrl-D or /quit leaves.")
        except EOFError:
            return


def _use_idle_time(seat: Seat) -> None:
    try:
        for notice in seat.chat.agent.warm():
            seat.display.tell(notice.text)
        seat.workspace.freshen(patience=0)
    except (EnzymeError, OSError) as error:
        seat.display.tell(f"Error: {error}")
