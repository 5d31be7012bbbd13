"""One conversation over a workspace: prompts go in, events come out, and each turn is saved."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from digest.core.agent import Agent
from digest.core.events import Event, Notice
from digest.core.request import Scope
from digest.core.transcript import Transcript
from digest.core.writing.tool import Consent
from digest.session.chat_format import SavedChat
from digest.session.workspace import Workspace
from enzyme import EnzymeError
from enzyme.models.chat import ChatModel

_STILL_REFRESHING = "The index is being refreshed; until then, answers come from the older one."


@dataclass(frozen=True, slots=True)
class _Attempt:
    """The last prompt, and how many exchanges and writes the chat had before it."""

    prompt: str
    exchanges: int
    writes: int


class Chat:
    """Cheap to make. One thread at a time may use it, except that any may `cancel`.

    `consent` is asked before an existing note changes. `model` stands in for the workspace's own, so that a server
    can queue for it. `resume` is the id of a saved chat. A `read_only` chat writes nothing: no note, and no saved chat.
    `earlier` holds prompts and answers to start from. `instructions` and `max_tokens` are as for `Agent`.
    """

    def __init__(
        self,
        workspace: Workspace,
        *,
        consent: Consent | None = None,
        model: Callable[[], ChatModel] | None = None,
        resume: str | None = None,
        read_only: bool = False,
        earlier: Sequence[tuple[str, str]] = (),
        instructions: str = "",
        max_tokens: int | None = None,
    ) -> None:
        self.workspace, self.read_only = workspace, read_only
        self.id = resume  # a new chat gets one when it is first saved
        options = workspace.options
        saved = workspace.saved_chats.open(resume) if resume else SavedChat(Transcript(), Scope())
        self._saved_transcript = saved.transcript
        self._attempt: _Attempt | None = None
        self.agent = Agent(
            workspace.index,
            model or workspace.model,
            max_context=options.max_context,
            max_tokens=max_tokens,
            tool_rounds=options.tool_rounds,
            consent=consent,
            writes=not read_only,
            scope=workspace.scope or saved.scope,
            instructions=instructions,
            transcript=saved.transcript,
            log=workspace.log,
        )
        for prompt, answer in earlier:
            self.agent.record(prompt, answer)

    @property
    def transcript(self) -> Transcript:
        return self.agent.context.transcript

    @property
    def writes(self) -> int:
        """How many it has made that have not been undone."""
        return len(self.agent.writer.written) if self.agent.writer else 0

    def ask(self, prompt: str, *, fresh: bool = True, **details: Any) -> Generator[Event, None, None]:
        """The turn's events. Unless `fresh` is off, a changed vault is refreshed first.

        `details` are those of `Agent.prompt`.
        """
        notices = [Notice(_STILL_REFRESHING)] if fresh and self.workspace.freshen() else []
        self.workspace.wait_for_embedder()
        self._attempt = _Attempt(prompt, len(self.transcript.exchanges), self.writes)
        return self._saving(notices, self.agent.prompt(prompt, **details))

    def retry(self, **details: Any) -> Generator[Event, None, None]:
        """Ask the last prompt again, in place of its answer if it got one."""
        attempt = self._attempt
        if attempt and self.writes > attempt.writes:
            raise EnzymeError("The last prompt wrote to a note, and would do so twice: /undo it first.")
        was_unanswered = attempt and len(self.transcript.exchanges) <= attempt.exchanges
        prompt = attempt.prompt if attempt and was_unanswered else self.agent.take_back()
        if prompt is None:
            raise EnzymeError("There is nothing to try again: ask something first.")
        return self.ask(prompt, **details)

    def cancel(self) -> None:
        self.agent.cancel()

    def save(self) -> str | None:
        """What to tell the user, if it failed."""
        if self.read_only or not self.transcript.turns:
            return None
        try:
            if self.id is None or self._saved_transcript is not self.transcript:  # a fresh start takes no old file
                self.id, self._saved_transcript = self.workspace.saved_chats.new_id(), self.transcript
            self.workspace.saved_chats.save(self.id, SavedChat(self.transcript, self.agent.scope))
        except OSError as error:
            return f"The chat was not saved, so it cannot be resumed: {error}"
        return None

    def _saving(self, notices: list[Notice], events: Iterator[Event]) -> Generator[Event, None, None]:
        try:
            yield from notices
            yield from events
        finally:
            failure = self.save()
        if failure:
            yield Notice(failure)
