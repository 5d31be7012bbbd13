"""One run of the command: an agent, with the indexer, display and saved chat around it."""

import math
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from digest.core.agent import Agent
from digest.core.events import Answer
from digest.core.private_files import new_private_file
from digest.core.writing.tool import Change
from digest.session.debug_log import DebugLog
from digest.session.indexer import Indexer
from digest.session.saved_chats import SavedChat, latest_chat, load_chat, save_chat
from digest.terminal.display import Display, JsonDisplay
from enzyme.console.options import index_place
from enzyme.errors import INTERRUPTED
from enzyme.index import Index
from enzyme.models.chat import choose_model, open_model
from enzyme.terminal import can_ask
from enzyme.vault.location import index_path

REFRESH_PATIENCE_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Options:
    vault: Path | None
    index_file: Path | None
    model: str | None
    base_url: str | None
    enzyme_model: str | None
    enzyme_base_url: str | None
    max_context: int | None
    tool_rounds: int
    allow_write: bool
    resume: bool
    debug: bool
    as_json: bool

    @property
    def names_catalyst_model(self) -> bool:
        named = (self.enzyme_model, self.enzyme_base_url, os.getenv("ENZYME_MODEL"), os.getenv("ENZYME_BASE_URL"))
        return any(named)


@dataclass(slots=True)
class Session:
    agent: Agent
    display: Display
    indexer: Indexer | None
    options: Options
    interactive: bool
    saved: SavedChat | None
    loader: ThreadPoolExecutor
    exit_code: int = 0

    @property
    def owner(self) -> Path:
        return self.agent.index.vault or self.agent.index.path

    def freshen(self, patience: float) -> None:
        if self.indexer:
            self.indexer.freshen(self.agent.index, patience, with_catalysts=self.options.names_catalyst_model)

    def answer(self, prompt: str) -> None:
        """Ctrl-C stops the reply."""
        self.freshen(REFRESH_PATIENCE_SECONDS if self.interactive else math.inf)
        self.loader.shutdown()
        previous = signal.signal(signal.SIGINT, lambda *_: self.agent.cancel())
        try:
            with self.display.turn():
                for event in self.agent.prompt(prompt):
                    self.display.show(event)
                    if isinstance(event, Answer) and event.finish == "cancelled":
                        self.exit_code = INTERRUPTED
        finally:
            signal.signal(signal.SIGINT, previous)
            self._save()

    def _save(self) -> None:
        transcript = self.agent.context.transcript
        if not transcript.turns:
            return
        try:
            if not self.saved or self.saved.transcript is not transcript:  # a new chat never takes an old one's file
                self.saved = SavedChat(new_private_file("chats", self.owner, ".json"), transcript)
            save_chat(*self.saved)
        except OSError as error:
            self.display.tell(f"The chat was not saved, so --continue will not find it: {error}")


@contextmanager
def open_session(options: Options, *, interactive: bool) -> Iterator[Session]:
    place = index_place(options.vault, options.index_file)
    vault = None if options.index_file else place
    display = _display(options)
    choice = choose_model(options.model, options.base_url)

    def consent(change: Change) -> bool:
        display.show_change(change)
        if not options.allow_write and not can_ask():
            display.tell("Changing an existing note needs consent: run at a terminal, or pass --allow-write.")
        return options.allow_write or (can_ask() and display.confirm(f"Change {change.file_path}?"))

    with ExitStack() as stack:
        index = None if vault and not index_path(vault).exists() else Index.open(place)
        # The embedder loads on another core while the model opens and the vault is checked for changes.
        loader = stack.enter_context(ThreadPoolExecutor(1))
        if index:
            loader.submit(index.warm)
        model = stack.enter_context(open_model(choice, may_ask=can_ask(), max_context=options.max_context))
        indexer = None
        if vault:
            flags = _catalyst_flags(options) if interactive or options.names_catalyst_model else ["--no-llm"]
            indexer = stack.enter_context(closing(Indexer(vault, flags, _enzyme_environment(options), display.tell)))
            if index is None:
                indexer.build()
        index = index or Index.open(place)

        owner = index.vault or index.path
        chat_file = latest_chat(owner) if options.resume else None
        if options.resume and not chat_file:
            display.tell("There is no earlier chat to continue, so this is a new one.")
        log = DebugLog(new_private_file("logs", owner, ".jsonl")) if options.debug else None
        if log:
            display.tell(f"Logging to {log.path}")
        saved = SavedChat(chat_file, load_chat(chat_file)) if chat_file else None
        transcript = saved.transcript if saved else None
        agent = Agent(index, model, tool_rounds=options.tool_rounds, consent=consent, transcript=transcript, log=log)
        session = Session(agent, display, indexer, options, interactive, saved, loader)
        yield session
        if indexer and not interactive and session.exit_code != INTERRUPTED:
            indexer.wait()


def _display(options: Options) -> Display:
    if options.as_json:
        return JsonDisplay()
    if sys.stdout.isatty():
        from digest.terminal.live import LiveDisplay

        return LiveDisplay()
    return Display()


def _catalyst_flags(options: Options) -> list[str]:
    named = {"--model": options.enzyme_model, "--base-url": options.enzyme_base_url}
    return [f"{flag}={value}" for flag, value in named.items() if value]


def _enzyme_environment(options: Options) -> dict[str, str]:
    """A key with no URL beside it belongs to the chat's --base-url, so another endpoint does not get it."""
    environment = dict(os.environ)
    if not os.getenv("OPENAI_BASE_URL") and options.enzyme_base_url != options.base_url:
        environment.pop("OPENAI_API_KEY", None)
    return environment
