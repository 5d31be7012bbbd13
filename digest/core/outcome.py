"""A turn's text, sources and costs in, as they come; out, its checked `Answer`, which the transcript then records."""

import time
from collections.abc import Collection, Iterator
from dataclasses import replace

from digest.core.checking.citations import Resolver
from digest.core.checking.support import Grounds, Verdict, check
from digest.core.context import Context
from digest.core.events import Answer, Event, Prefetched, Text
from digest.core.listing import ROWS_FOR_MODEL, Listing
from digest.core.request import Request
from digest.core.sources import Source
from digest.core.transcript import Exchange
from enzyme import Index
from enzyme.models.chat.protocol import Finish, Usage


class Outcome:
    def __init__(self, request: Request, context: Context) -> None:
        self.request, self._context = request, context
        self.found = Prefetched(None, None, None, [])
        self.thread: list[str] = []
        self.text = ""
        self.sources: list[Source] = []  # all that were shown for this prompt
        self.nothing_found = False
        self.finish: Finish = "stop"
        self.usage = Usage()
        self._started = time.monotonic()
        self._first_text_seconds: float | None = None

    def say(self, piece: str) -> Text:
        if self._first_text_seconds is None:
            self._first_text_seconds = self._elapsed()
        self.text += piece
        return Text(piece)

    def from_listing(self, found: Prefetched, listing: Listing) -> Iterator[Event]:
        """A list, a count or tasks. Later turns show a model only its first rows."""
        self.found = replace(found, listing=listing)
        self.sources = [row.as_source() for row in listing.rows]
        self._context.transcript.mentioned.update(row.file_path for row in listing.rows[:ROWS_FOR_MODEL])
        self.nothing_found = not listing.rows and not listing.total
        yield self.found
        yield self.say(listing.markdown())
        self._context.transcript.add_turn(self.request.text, listing.markdown(ROWS_FOR_MODEL))
        yield self.from_code()

    def from_code(self, *, declined: bool = False) -> Answer:
        """For code's own words, which need no check."""
        return self._answer(Verdict(self.sources, [], [], declined))

    def from_model(self, written: Collection[str], index: Index) -> Answer:
        """The text may name the notes that the chat has `written`."""
        transcript = self._context.transcript
        resolver = Resolver(transcript.ledger, [*written, *sorted(transcript.mentioned)], index)
        makes_claims = self.found.query is not None or bool(self.sources)
        return self._answer(check(self.text, self._grounds() if makes_claims else None, resolver))

    def _grounds(self) -> Grounds:
        """What the model can read, but for what it wrote itself."""
        transcript = self._context.transcript
        earlier = transcript.exchanges[max(0, len(transcript.exchanges) - len(transcript.turns)) :]
        cited_last = [transcript.ledger.by_number[number] for it in earlier[-1:] for number in it.sources]
        sources = dict.fromkeys([*self.sources, *cited_last, *reversed(transcript.visible_sources())])
        results = [it.message for turn in transcript.turns for it in turn if it.message.role == "tool"]
        other = [self._context.system, self.found.reading, self.request.attached]
        other += [message.content for message in results]
        other += [exchange.prompt for exchange in earlier]
        other += [exchange.listing.markdown(ROWS_FOR_MODEL) for exchange in earlier if exchange.listing]
        return Grounds(self.request.text, list(sources), other)

    def _answer(self, verdict: Verdict) -> Answer:
        found, is_cited = self.found, bool(verdict.sources)
        answer = Answer(
            text=self.text,
            sources=verdict.sources or sorted(set(self.sources), key=lambda source: source.number),
            cited=is_cited,
            unverified=verdict.unverified,
            nothing_found=(self.nothing_found or verdict.declined) and not is_cited,
            finish=self.finish,
            usage=self.usage,
            seconds=self._elapsed(),
            first_text_seconds=self._first_text_seconds,
            prompt=self.request.text,
            sentences=verdict.sentences,
            flags=verdict.flags,
            reading=found.reading,
            want=found.want,
            coverage=found.coverage,
            weak=found.weak,
            listing=found.listing,
            declined=verdict.declined,
        )
        if self.text:
            self._context.transcript.exchanges.append(self._exchange(answer))
        return answer

    def _exchange(self, answer: Answer) -> Exchange:
        return Exchange(
            prompt=answer.prompt,
            answer=answer.text,
            sources=[] if answer.listing else [source.number for source in answer.sources],
            unverified=answer.unverified,
            cited=answer.cited,
            reading=answer.reading,
            weak=answer.weak,
            sentences=answer.sentences,
            flags=answer.flags,
            listing=answer.listing,
            thread=self.thread,
        )

    def _elapsed(self) -> float:
        return round(time.monotonic() - self._started, 3)
