"""One conversation over a workspace: prompts go in, events come out, and each turn is saved."""

from collections.abc import Callable, Generator, Sequence
from typing import Any

from digest.core.agent import Agent
from digest.core.events import Event, Notice
from digest.core.transcript import Entry, Exchange, Transcript
from digest.core.writing.tool import Consent
from digest.session.workspace import Workspace
from enzyme.models.chat import ChatModel
from enzyme.models.chat.protocol import Message


class Chat:
    """Cheap to make. One thread at a time may use it, except that any may `cancel`.

    `consent` is asked before an existing note changes. `model` stands in for the workspace's own, so that a server
    can queue for it. `resume` is the id of a saved chat. A `read_only` chat writes nothing: no note, and no saved chat.
    `earlier` holds prompts and answers to start from.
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
    ) -> None:
        self.workspace = workspace
        self.id = resume  # a new chat gets one when it is first saved
        self._read_only = read_only
        transcript = workspace.saved_chats.load(resume) if resume else Transcript()
        self._saved_transcript = transcript
        for prompt, answer in earlier:
            transcript.turns.append([Entry(Message("user", prompt)), Entry(Message("assistant", answer))])
            transcript.exchanges.append(Exchange(prompt, answer, [], []))
        self.agent = Agent(
            workspace.index,
            (model or workspace.model)(),
            tool_rounds=workspace.options.tool_rounds,
            consent=consent,
            transcript=transcript,
            log=workspace.log,
        )

    @property
    def transcript(self) -> Transcript:
        return self.agent.context.transcript

    def ask(self, prompt: str, **details: Any) -> Generator[Event, None, None]:
        """The turn's events. `details` are those of `Agent.prompt`."""
        self.workspace.freshen()
        self.workspace.wait_for_embedder()
        try:
            yield from self.agent.prompt(prompt, **details)
        finally:
            failure = self._save()
        if failure:
            yield Notice(failure)

    def cancel(self) -> None:
        self.agent.cancel()

    def _save(self) -> str | None:
        """What to tell the user if it failed."""
        if self._read_only or not self.transcript.turns:
            return None
        try:
            if self.id is None or self._saved_transcript is not self.transcript:  # a fresh start takes no old file
                self.id, self._saved_transcript = self.workspace.saved_chats.new_id(), self.transcript
            self.workspace.saved_chats.save(self.id, self.transcript)
        except OSError as error:
            return f"The chat was not saved, so it cannot be resumed: {error}"
        return None
