"""A chat: its index, model, tools and transcript. Code answers a prompt if it can; any other goes to loop.py."""

import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import takewhile
from pathlib import Path
from typing import Self

from digest.core.context import Context
from digest.core.events import Event, Notice
from digest.core.exclusions import ExclusionGuard
from digest.core.fixed_prompt import Overview, fixed_prompt, overview_of, read_memory, state_folder
from digest.core.listing import listing_of
from digest.core.loop import Loop
from digest.core.outcome import Outcome
from digest.core.prefetch import brief, look_up, prefetched
from digest.core.request import Request, Scope
from digest.core.sources import estimated_tokens
from digest.core.tools import Tool
from digest.core.tools.offer import could_need_tools
from digest.core.tools.reading import read_tool, search_tool
from digest.core.transcript import Exchange, Transcript
from digest.core.translation import in_english, is_in_another_language
from digest.core.writing.tool import Consent, NoteWriter
from enzyme import EnzymeError, Evidence, Index
from enzyme.models.chat import ChatModel, choose_model, open_model
from enzyme.models.chat.protocol import ContextOverflow

OVERFLOW_RETRIES = 2
SHORTEST_DRAFT_WORDS = 3

_NEW_CHAT = "This chat quoted a note that is now excluded or gone, so a new chat starts here."


class Agent:
    """One chat over one index. Without `consent` no existing note is ever changed, and without `writes` none is made.

    The model is opened only when a prompt needs it. `model` may be a function that gives one.
    """

    def __init__(
        self,
        index: Index | str | os.PathLike[str],
        model: ChatModel | Callable[[], ChatModel] | str | os.PathLike[str] | None = None,
        *,
        base_url: str | None = None,
        max_context: int | None = None,
        max_tokens: int | None = None,
        tools: Sequence[Tool] = (),
        tool_rounds: int = 1,
        consent: Consent | None = None,
        writes: bool = True,
        scope: Scope | None = None,
        instructions: str = "",
        transcript: Transcript | None = None,
        log: Callable[..., None] | None = None,
    ) -> None:
        self.index = index if isinstance(index, Index) else Index.open(Path(index))
        self.scope = scope or Scope()
        self._owns_model = not (isinstance(model, ChatModel) or callable(model))
        self.context = Context(
            _opener(model, base_url, max_context), transcript or Transcript(), max_context, max_tokens
        )
        self.writer = NoteWriter(lambda: self.index, self.context, consent) if writes and self.index.vault else None
        built_in = [make(lambda: self.index, lambda: self.scope, self.context) for make in (search_tool, read_tool)]
        built_in += [self.writer.tool()] if self.writer else []
        self._tools = list({tool.name: tool for tool in (*built_in, *tools)}.values()) if tool_rounds else []
        # Whoever adds tools or rounds means them to be used.
        self._standing_tools = self._tools if tools or tool_rounds > 1 else []
        self.context.tools = self._standing_tools
        self._tool_rounds, self._instructions = tool_rounds, instructions
        self._log = log or (lambda step, **details: None)
        self._stop = threading.Event()
        self._guard = ExclusionGuard()
        self._fixed: tuple[date, Overview] | None = None
        self._state_folder: Path | None = None
        self._notices: list[Notice] = []  # for the user, from work done between prompts
        self._between_prompts = threading.Lock()
        self._is_answering = False

    @property
    def model(self) -> ChatModel:
        return self.context.model

    def prompt(self, text: str, *, open_note: str | None = None, attached: str = "") -> Iterator[Event]:
        """Events, ending with an `Answer`. After a `ModelError`, or leaving early, the chat can go on.

        "This note" means `open_note`, or else the one open in Obsidian. The model reads `attached` before the prompt.
        """
        self._stop.clear()
        return self._turn(Request(text, self.scope, open_note, attached))

    def cancel(self) -> None:
        """Stop the reply in progress, from any thread. Its `Answer` holds the text so far."""
        self._stop.set()

    def warm(self) -> list[Notice]:
        """Open the model, and have it read the chat so far in the background."""
        with self._between_prompts:
            if self._is_answering:
                return []
            self._catch_up()
            self._ready_model("", None)
            notices = [*self._take_notices(), self.context.stub_if_enough()]
            self.model.warm(self.context.messages(), self.context.tools)
        return [notice for notice in notices if notice]

    def anticipate(self, draft: str, *, open_note: str | None = None) -> None:
        """Have a model in this process read the likely evidence for a prompt that is still being typed.

        It takes as long as a search, and any thread may call it. A draft never goes to an endpoint.
        """
        with self._between_prompts, suppress(EnzymeError):  # the prompt itself will report it
            context, request = self.context, Request(draft, self.scope, open_note)
            is_idle = context.opened is not None and context.opened.in_process and not self._is_answering
            if not is_idle or len(draft.split()) < SHORTEST_DRAFT_WORDS:
                return
            self._catch_up()
            evidence = look_up(request, self.index, context)
            if evidence and evidence.answer is None and evidence.familiarity != "none":
                briefing = brief(request, evidence, self.index, context, is_draft=True)
                context.read_ahead = briefing.fresh
                self.model.warm(context.messages(), context.tools, briefing.opening)

    def record(self, prompt: str, answer: str) -> None:
        """Add a turn that took place elsewhere, so that the next prompt can follow it up."""
        self.context.transcript.add_turn(prompt, answer)
        thread = [*self.context.transcript.thread[-2:], prompt]
        self.context.transcript.exchanges.append(Exchange(prompt, answer, [], [], thread=thread))

    def take_back(self) -> str | None:
        """Drop the last turn, and return its prompt."""
        self.context.read_ahead = []
        return self.context.transcript.take_back()

    def reset(self) -> None:
        self.context.transcript, self.context.read_ahead = Transcript(), []
        self.context.tools = self._standing_tools
        self._fixed = None

    def close(self) -> None:
        if self._owns_model and self.context.opened:
            self.context.opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _turn(self, request: Request) -> Iterator[Event]:
        if not request.text.strip():
            raise EnzymeError("The prompt is empty: ask a question.")
        outcome = Outcome(request, self.context)
        with self._between_prompts:
            self._is_answering = True
        try:
            self._catch_up()
            yield from self._take_notices()
            if not (yield from self._by_writer(outcome)):
                yield from self._from_notes(outcome)
        finally:
            self.context.read_ahead, self._is_answering = [], False

    def _by_writer(self, outcome: Outcome) -> Generator[Event, None, bool]:
        """Whether it was a request to write that code could direct."""
        request, transcript = outcome.request, self.context.transcript
        if self.writer is None:
            return False
        done = self.writer.carry_out(
            request.text,
            self._stop,
            folders=request.scope.folders,
            tags=request.scope.tags,
            open_note=request.open_note,
        )
        if done is None:
            return False
        outcome.sources = transcript.ledger.number(done.excerpts, self.index, sys.maxsize, estimated_tokens)
        transcript.ledger.add(outcome.sources)
        transcript.add_turn(request.text, done.text)
        outcome.usage, outcome.finish = done.usage, done.finish
        yield outcome.say(done.text)
        yield outcome.from_code()
        return True

    def _from_notes(self, outcome: Outcome) -> Iterator[Event]:
        request, context = outcome.request, self.context
        guessed = (context.window, context.is_in_process)
        evidence = look_up(request, self.index, context)
        if evidence and is_in_another_language(request.text, evidence):
            self.model.keep_state_in(self._state_folder)
            english, outcome.usage = in_english(request.text, context, self._stop)
            request, guessed = replace(request, translation=english), (context.window, context.is_in_process)
            evidence = look_up(request, self.index, context)
        outcome.thread = evidence.thread if evidence else []
        if evidence and (listing := listing_of(evidence, self.index)):
            yield from outcome.from_listing(prefetched(evidence, request), listing)
            return
        if (self.model.window, self.model.in_process) != guessed:
            evidence = look_up(request, self.index, context)

        self._ready_model(request.text, evidence)
        loop = Loop(outcome, self.index, context, self._tools, self._tool_rounds, self._stop, self._log)
        for retries_left in range(OVERFLOW_RETRIES, -1, -1):
            outcome.usage += yield from context.make_room(request.whole, self._stop)
            try:
                yield from loop.run(evidence)
                break
            except ContextOverflow:  # the model now knows its real window
                if loop.called_tools or not retries_left:
                    raise
        if self.writer and (notice := self.writer.closing_notice(request.text)):
            yield Notice(notice)
        written = self.writer.written if self.writer else ()
        yield outcome.from_model(written, self.index) if loop.asked_model else outcome.from_code(declined=True)

    def _ready_model(self, prompt: str, evidence: Evidence | None) -> None:
        self.model.keep_state_in(self._state_folder)
        if could_need_tools(prompt, evidence, self.context):
            self.context.tools = self._tools

    def _catch_up(self) -> None:
        """Take up a newer index. In one chat, the fixed prompt changes only with the day, or with what is excluded."""
        context, earlier_index = self.context, self.index
        self.index = self.index.latest()
        if self.index is not earlier_index:
            context.read_ahead = []
        context.read_ahead = list(
            takewhile(lambda source: all(map(self.index.shows, source.notes)), context.read_ahead)
        )
        if not self._guard.may_still_send(context.transcript, self.index):
            self.reset()
            self._notices.append(Notice(_NEW_CHAT))
        if self._fixed and self._fixed[0] == date.today() and self._fixed[1].is_allowed(self.index):
            return
        overview = overview_of(self.index)
        context.memory, notice = read_memory(self.index.vault, context.window)
        context.system = fixed_prompt(overview, context.memory, self._instructions)
        self._fixed, self._state_folder = (date.today(), overview), state_folder(self.index, overview, context.memory)
        self._notices += [notice] if notice else []

    def _take_notices(self) -> list[Notice]:
        notices, self._notices = self._notices, []
        return notices


def _opener(
    model: ChatModel | Callable[[], ChatModel] | str | os.PathLike[str] | None,
    base_url: str | None,
    max_context: int | None,
) -> Callable[[], ChatModel]:
    if isinstance(model, ChatModel):
        return lambda: model
    if callable(model):
        return model
    choice = choose_model(os.fspath(model) if model else None, base_url)  # a mistake in it shows at once
    return lambda: open_model(choice, max_context=max_context)
