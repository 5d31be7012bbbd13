"""A chat: its index, model, tools and transcript. Each prompt runs the loop in loop.py."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Self

from digest.core.context import Context
from digest.core.events import Event, Notice
from digest.core.exclusions import may_still_send
from digest.core.fixed_prompt import fixed_prompt, overview_notes
from digest.core.loop import Loop
from digest.core.tools import Tool
from digest.core.tools.reading import read_tool, search_tool
from digest.core.transcript import Transcript
from digest.core.writing.tool import Consent, NoteWriter
from enzyme.errors import EnzymeError
from enzyme.index import Index
from enzyme.models.chat import ChatModel, choose_model, open_model
from enzyme.models.chat.protocol import ContextOverflow

OVERFLOW_RETRIES = 2


class Agent:
    """One chat over one index. Without `consent`, no existing note is ever changed."""

    def __init__(
        self,
        index: Index | str | os.PathLike[str],
        model: ChatModel | str | os.PathLike[str] | None = None,
        *,
        base_url: str | None = None,
        max_context: int | None = None,
        tools: Sequence[Tool] = (),
        tool_rounds: int = 1,
        consent: Consent | None = None,
        transcript: Transcript | None = None,
        log: Callable[..., None] | None = None,
    ) -> None:
        self.index = index if isinstance(index, Index) else Index.open(Path(index))
        self._owns_model = not isinstance(model, ChatModel)
        if not isinstance(model, ChatModel):
            model = open_model(choose_model(os.fspath(model) if model else None, base_url), max_context=max_context)
        self.model = model
        self.context = Context(model, [], "", transcript or Transcript())
        self._writer = NoteWriter(lambda: self.index, self.context, consent)
        built_in = [search_tool(lambda: self.index, self.context), read_tool(lambda: self.index, self.context)]
        built_in += [self._writer.tool()] if self.index.vault else []
        self._tools = list({tool.name: tool for tool in (*built_in, *tools)}.values()) if tool_rounds else []
        self.context.tools = self._tools
        self._tool_rounds = tool_rounds
        self._log = log or (lambda step, **details: None)
        self._stop = threading.Event()
        self._fixed_for: object = None
        self._overview_of: set[str] = set()

    def prompt(self, text: str) -> Iterator[Event]:
        """Events, ending with an `Answer`. After a `ModelError`, or leaving early, the chat can go on."""
        self._stop.clear()
        return self._answer(text)

    def cancel(self) -> None:
        """Stop the reply in progress, from any thread. Its `Answer` holds the text so far."""
        self._stop.set()

    def warm(self) -> list[Notice]:
        """Use idle time to get the model's cache ready for the next prompt. Returns at once."""
        notices = [*self._catch_up(), self.context.stub_if_enough()]
        self.model.warm(self.context.messages(), self._tools)
        return [notice for notice in notices if notice]

    def reset(self) -> None:
        self.context.transcript = Transcript()
        self._fixed_for = None

    def close(self) -> None:
        if self._owns_model:
            self.model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, text: str) -> Iterator[Event]:
        if not text.strip():
            raise EnzymeError("The prompt is empty: ask a question.")
        loop = Loop(text, self.context, self._tools, self._tool_rounds, self._stop, self._log)
        yield from self._catch_up()
        for retries_left in range(OVERFLOW_RETRIES, -1, -1):
            loop.usage += yield from self.context.make_room(text, self._stop)
            try:
                yield from loop.run(self.index)
                break
            except ContextOverflow:  # the model now knows its real window
                if loop.called_tools or not retries_left:
                    raise
        yield loop.answer(self._writer.written, self.index)

    def _catch_up(self) -> Iterator[Notice]:
        """Take up a newer index. The fixed prompt changes only with the day, or with what is excluded."""
        self.index = self.index.latest()
        if not may_still_send(self.context.transcript.ledger.by_number.values(), self.index):
            self.reset()
            yield Notice("This chat quoted a note that is now excluded or gone, so a new chat starts here.")
        policy, notes = self.index.snapshot.visibility.policy, overview_notes(self.index)
        if self._fixed_for != (fixed_for := (date.today(), policy and policy.fingerprint)) or self._overview_of - notes:
            self.context.system, notices = fixed_prompt(self.index, self.model)
            self._fixed_for, self._overview_of = fixed_for, notes
            yield from notices
