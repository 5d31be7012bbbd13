"""The chat at a terminal: line editing, history and completion."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from prompt_toolkit import PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings

from digest.core.private_files import private_folder
from digest.core.writing.requests import read_request
from digest.terminal.commands import COMMANDS, handle_line
from digest.terminal.seat import Seat
from enzyme import EnzymeError
from enzyme.console.program import one_line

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


class ReadAhead:
    """Has the model read a prompt's likely evidence while the rest of it is typed."""

    def __init__(self, seat: Seat, worker: ThreadPoolExecutor) -> None:
        self._seat, self._worker = seat, worker
        self._latest: Future[None] | None = None

    def on_typing(self, buffer: Buffer) -> None:
        draft = buffer.text
        has_finished_a_word = draft.endswith((" ", "?", "]]"))
        if has_finished_a_word and not draft.startswith("/") and read_request(draft) is None:
            if self._latest:
                self._latest.cancel()  # if it has not begun, this draft takes its place
            self._latest = self._worker.submit(self._seat.chat.agent.anticipate, draft)

    def settle(self) -> None:
        """The chat is for one thread at a time."""
        if self._latest:
            self._latest.cancel()
        self._worker.submit(lambda: None).result()


def converse(seat: Seat) -> None:
    workspace, display = seat.workspace, seat.display
    history = private_folder("chats", workspace.owner) / "history"
    history.touch(mode=0o600)
    keys = KeyBindings()
    keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
    editor: PromptSession[str] = PromptSession(
        history=FileHistory(history),
        completer=NameCompleter(lambda: workspace.index.note_names()),
        key_bindings=keys,
        reserve_space_for_menu=4,
    )

    model = workspace.model_choice.name if workspace.model_choice.ready else "no model yet (lists and tasks need none)"
    display.tell(f"{workspace.owner.name} · {model} · /help lists the commands")
    seat.recall()
    with ThreadPoolExecutor(1) as worker:
        read_ahead = ReadAhead(seat, worker)
        editor.default_buffer.on_text_changed += read_ahead.on_typing
        may_warm = True
        while True:
            try:
                read_ahead.settle()
                may_warm = _use_idle_time(seat, may_warm)
                line = editor.prompt("> ")
                read_ahead.settle()
                if not handle_line(seat, line):
                    return
                display.write("")
            except KeyboardInterrupt:
                display.tell("Ctrl-D or /quit leaves.")
            except EOFError:
                return


def _use_idle_time(seat: Seat, may_warm: bool) -> bool:
    """Whether it went well. A model that failed to open is left alone until a prompt has opened it."""
    agent = seat.chat.agent
    try:
        seat.workspace.freshen(patience=0)
        if agent.context.opened or (may_warm and seat.workspace.model_choice.ready):
            for notice in agent.warm():
                seat.display.tell(notice.text)
    except (EnzymeError, OSError) as error:
        seat.display.show_error(error)
        return False
    return may_warm
