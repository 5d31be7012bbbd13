"""A chat's state. Only compaction changes what has been appended, so a model's cache holds from turn to turn."""

from dataclasses import dataclass, field, replace

from digest.core.checking.verdict import Flag, Sentence
from digest.core.listing import Listing
from digest.core.sources import Ledger, Source
from enzyme.models.chat.protocol import Message


@dataclass(frozen=True, slots=True)
class Entry:
    """A message, the numbers of the sources in it, and what is left of it when room is short."""

    message: Message
    sources: tuple[int, ...] = ()
    stub: str | None = None

    def stubbed(self) -> "Entry":
        return self if self.stub is None else Entry(replace(self.message, content=self.stub))


Turn = list[Entry]


@dataclass(frozen=True, slots=True)
class Exchange:
    """A prompt and its answer as the user saw them. Compaction leaves these alone."""

    prompt: str
    answer: str
    sources: list[int]
    unverified: list[str]
    cited: bool = False
    reading: str = ""
    weak: bool = False
    sentences: list[Sentence] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    listing: Listing | None = None  # its rows are numbered by themselves, so `sources` is then empty
    thread: list[str] = field(default_factory=list)  # the questions that a follow-up builds on


@dataclass(slots=True)
class Transcript:
    turns: list[Turn] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    ledger: Ledger = field(default_factory=Ledger)
    topic: str = ""  # what a chat was about, if it was saved before exchanges had threads
    mentioned: set[str] = field(default_factory=set)  # the notes in listings that a model may read

    @property
    def thread(self) -> list[str]:
        """The questions that the next one may follow up."""
        threads = (exchange.thread for exchange in reversed(self.exchanges) if exchange.thread)
        return next(threads, [self.topic] if self.topic else [])

    @property
    def listing(self) -> Listing | None:
        """The last table shown, whose rows the user may refer to by number."""
        return next((exchange.listing for exchange in reversed(self.exchanges) if exchange.listing), None)

    def visible_sources(self) -> list[Source]:
        return [self.ledger.by_number[number] for turn in self.turns for entry in turn for number in entry.sources]

    def add_turn(self, prompt: str, reply: str) -> None:
        """One that no model took part in."""
        self.turns.append([Entry(Message("user", prompt)), Entry(Message("assistant", reply))])

    def take_back(self) -> str | None:
        """Drop the last prompt and its answer, and return the prompt."""
        if not self.exchanges:
            return None
        prompt = self.exchanges.pop().prompt
        if self.turns and prompt in self.turns[-1][0].message.content:  # or else it has been summarised
            self.turns.pop()
        return prompt

    def end_turn(self, partial_text: str, sources_before: int) -> None:
        """Leave the last turn well-formed. One in which nothing happened is dropped, with its sources."""
        turn = self.turns[-1]
        if len(turn) == 1 and not partial_text:
            self.turns.pop()
            self.ledger.keep_first(sources_before)
            return
        calling = max(at for at, entry in enumerate(turn) if entry.message.role != "tool")
        for call in turn[calling].message.tool_calls[len(turn) - calling - 1 :]:
            turn.append(Entry(Message("tool", "Not run.", tool_call_id=call.id)))
        if turn[-1].message.role != "assistant":
            turn.append(Entry(Message("assistant", partial_text or "(no reply)")))
