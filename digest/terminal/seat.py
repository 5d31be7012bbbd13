"""The terminal's side of a chat: its display, Ctrl-C, the question before a write, and the exit status."""

import signal
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from types import FrameType

from digest.core.events import Answer, Event
from digest.core.writing.tool import Change
from digest.session.chat import Chat
from digest.session.options import Options
from digest.session.saved_chats import TITLE_CHARACTERS, PastChat
from digest.session.workspace import Workspace
from digest.terminal.display import Display, JsonDisplay
from enzyme import INTERRUPTED
from enzyme.console import can_ask
from enzyme.models.chat import ChatModel


class Seat:
    def __init__(self, workspace: Workspace, display: Display, resume: str | None = None) -> None:
        self.workspace, self.display = workspace, display
        self.exit_code = 0
        self.listed_chats: list[PastChat] = []
        self.open_chat(resume)

    def open_chat(self, resume: str | None = None) -> None:
        self.chat = Chat(self.workspace, consent=self._consent, model=self._model, resume=resume)

    def recall(self) -> None:
        """Say where the chat stands."""
        if exchanges := self.chat.transcript.exchanges:
            count = f"{len(exchanges)} prompt{'' if len(exchanges) == 1 else 's'}"
            self.display.tell(f"Continuing after {count}; the last was: {exchanges[-1].prompt[:TITLE_CHARACTERS]}")
        if self.chat.agent.scope:
            self.display.tell(f"Answers come from {self.chat.agent.scope}.")

    def show_turn(self, events: Generator[Event, None, None]) -> None:
        """Ctrl-C stops the reply, not the program."""
        with _on_interrupt(lambda *_: self.chat.cancel()), self.display.turn(), closing(events):
            for event in events:
                self.display.show(event)
                if isinstance(event, Answer) and event.finish == "cancelled":
                    self.exit_code = INTERRUPTED

    def _model(self) -> ChatModel:
        if not self.workspace.model_choice.ready:
            self.display.end_text()  # a download asks first, and draws its own progress
            with _on_interrupt(signal.default_int_handler):
                return self.workspace.model()
        return self.workspace.model()

    def _consent(self, change: Change) -> bool:
        self.display.show_change(change)
        if self.workspace.options.allow_write:
            return True
        if not can_ask():
            self.display.tell("Changing an existing note needs consent: run at a terminal, or pass --allow-write.")
            return False
        return self.display.confirm(f"Change {change.file_path}?")


@contextmanager
def take_seat(options: Options, *, interactive: bool, resume: bool, as_json: bool) -> Iterator[Seat]:
    display = _display(as_json)
    with Workspace(options, display.tell, long_lived=interactive, may_ask=can_ask()) as workspace:
        if interactive:
            workspace.preload_model()
        latest = workspace.saved_chats.latest_id() if resume else None
        if resume and not latest:
            display.tell("There is no earlier chat to continue, so this is a new one.")
        seat = Seat(workspace, display, latest)
        yield seat
        if not interactive and seat.exit_code != INTERRUPTED:
            workspace.finish_indexing()


def _display(as_json: bool) -> Display:
    if as_json:
        return JsonDisplay()
    if sys.stdout.isatty():
        from digest.terminal.live import LiveDisplay

        return LiveDisplay()
    return Display()


@contextmanager
def _on_interrupt(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
