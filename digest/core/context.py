"""A chat's messages in; out, as many as the model's window holds, with older turns stubbed or summarised."""

from collections.abc import Callable, Generator, Sequence
from threading import Event

from digest.core.prompts import render
from digest.core.sources import Source, shortened
from digest.core.transcript import Entry, Transcript, Turn
from enzyme.models.chat.protocol import ChatModel, ContextOverflow, Message, ModelError, Notice, Reply, ToolSpec, Usage

COMPACT_AT = 0.7  # of the window
REFILL_TO = 0.6  # of the space for turns; compacting well below the limit keeps it rare
EXCERPT_SHARE = 2 / 3  # of the free space, since an endpoint's tokens are only estimated
REPLY_SHARE = 1 / 8  # of the window, kept free
LONGEST_CHAT_TOKENS = 48_000  # whatever the window, since an endpoint charges for all of it on every turn
LONGEST_REPLY_TOKENS = 2048
TURN_TOKENS = 900
SUMMARY_TOKENS = 160
USUAL_WINDOW_TOKENS = 8192
LARGE_WINDOW_TOKENS = 32_000

_STUBBED = "To make room, older excerpts and tool results were dropped from the model's context."
_SUMMARISED = "To make room, the earlier turns were replaced by a summary."


class Context:
    """The model is opened when it is first needed."""

    def __init__(
        self,
        open_model: Callable[[], ChatModel],
        transcript: Transcript,
        max_context: int | None,
        max_tokens: int | None,
    ) -> None:
        self._open_model, self._max_context = open_model, max_context
        self._max_tokens = max_tokens or LONGEST_REPLY_TOKENS
        self.opened: ChatModel | None = None
        self.transcript = transcript
        self.system = ""
        self.memory = ""  # the part of `system` that comes from the user's memory file
        self.tools: Sequence[ToolSpec] = ()  # those on offer
        self.read_ahead: list[Source] = []  # for the prompt that is being typed

    @property
    def model(self) -> ChatModel:
        self.opened = self.opened or self._open_model()
        return self.opened

    @property
    def window(self) -> int:
        """A guess, until the model is open."""
        return self.opened.window if self.opened else self._max_context or USUAL_WINDOW_TOKENS

    @property
    def is_in_process(self) -> bool:
        """A guess, until the model is open."""
        return self.opened.in_process if self.opened else True

    @property
    def has_large_model(self) -> bool:
        """An endpoint with a large window: the only sign there is of a model that cites and searches well."""
        return not self.model.in_process and self.model.window >= LARGE_WINDOW_TOKENS

    def messages(self, turns: Sequence[Turn] | None = None) -> list[Message]:
        turns = self.transcript.turns if turns is None else turns
        return [Message("system", self.system), *(entry.message for turn in turns for entry in turn)]

    def size(self, turns: Sequence[Turn] | None = None, prompt: str = "") -> int:
        asked = [Message("user", prompt)] if prompt else []
        return self.model.count_prompt([*self.messages(turns), *asked], self.tools)

    def room(self, prompt: str = "") -> int:
        """The tokens of excerpts that can be added and still leave room to reply."""
        return int((self.model.window - self._reply_reserve - self.size(prompt=prompt)) * EXCERPT_SHARE)

    def reply_limit(self) -> int:
        return min(self._max_tokens, self.model.window - self.size())

    def make_room(self, prompt: str, stop: Event) -> Generator[Notice, None, Usage]:
        """Stub old results and then, if that is not enough, summarise. The prompt itself is never cut."""
        needed = self.size([], prompt) + self._reply_reserve
        if needed > self.model.window:
            raise ContextOverflow(
                f"This prompt needs about {needed:,} tokens and the window holds {self.model.window:,}: "
                "shorten it, or raise --max-context and the server's window."
            )
        if notice := self.stub_if_enough(prompt):
            yield notice
        turns = self.transcript.turns
        if not turns or self.size(prompt=prompt) <= self._limit:
            return Usage()

        stubbed = [[entry.stubbed() for entry in turn] for turn in turns]
        if self.size(stubbed, prompt) <= self._target:
            self.transcript.turns = stubbed
            yield Notice(_STUBBED)
            return Usage()
        summary, usage = self._summary(stop)
        if not stop.is_set():
            choices = ([summary, turns[-1]], [summary, stubbed[-1]], [summary])
            self.transcript.turns = next((it for it in choices if self.size(it, prompt) <= self._target), [])
            if not self.transcript.turns and self.size([summary], prompt) + self._reply_reserve <= self.model.window:
                self.transcript.turns = [summary]
            yield Notice(_SUMMARISED if self.transcript.turns else "To make room, the earlier turns were dropped.")
        return usage

    def stub_if_enough(self, prompt: str = "") -> Notice | None:
        """The part of making room that needs no model, and so can be done between turns."""
        turns = self.transcript.turns
        if len(turns) < 2 or self.size(prompt=prompt) <= self._limit:
            return None
        stubbed = [*([entry.stubbed() for entry in turn] for turn in turns[:-1]), turns[-1]]
        if self.size(stubbed, prompt) > self._target:
            return None
        self.transcript.turns = stubbed
        return Notice(_STUBBED)

    @property
    def _reply_reserve(self) -> int:
        return min(int(self.model.window * REPLY_SHARE), LONGEST_REPLY_TOKENS // 2)

    @property
    def _limit(self) -> int:
        window = self.model.window
        return min(int(window * COMPACT_AT), window - self._reply_reserve - TURN_TOKENS, LONGEST_CHAT_TOKENS)

    @property
    def _target(self) -> int:
        fixed = self.size([])
        return fixed + int((self._limit - fixed) * REFILL_TO)

    def _summary(self, stop: Event) -> tuple[Turn, Usage]:
        """Asked for as one more turn, so that the cache serves it. The latest prompts stand in if that fails."""
        request = render("summarise")
        turns = self.transcript.turns
        while turns and self.size(turns, request) + SUMMARY_TOKENS > self.model.window:
            turns = turns[1:]
        messages = [*self.messages(turns), Message("user", request)]
        text, usage = "", Usage()
        try:
            *_, reply = self.model.reply(messages, self.tools, max_tokens=SUMMARY_TOKENS, may_call=False, stop=stop)
            assert isinstance(reply, Reply)
            text, usage = reply.message.content, reply.usage
        except ModelError:
            pass
        asked = "; ".join(exchange.prompt for exchange in reversed(self.transcript.exchanges))
        text = shortened(text or f"I asked, latest first: {asked}", SUMMARY_TOKENS, self.model.count_text)
        summary = Message("user", f"A summary of our conversation so far:\n{text}")
        return [Entry(summary), Entry(Message("assistant", "Noted."))], usage
