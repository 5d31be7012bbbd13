"""One prompt: prefetch, then the model answers, or calls tools and then answers."""

import threading
import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from digest.core.citations import check_citations
from digest.core.context import Context
from digest.core.events import Answer, Event, Notice, Text, ToolFinished, ToolStarted
from digest.core.prefetch import prefetch
from digest.core.sources import Ledger, Source, shortened
from digest.core.tools import BadArguments, Tool, ToolOutput, run_call
from digest.core.transcript import Entry, Exchange
from enzyme.index import Index
from enzyme.models.chat.protocol import Finish, Message, ModelError, Reply, ToolCall, Usage

TOOL_RESULT_TOKENS = 750
CALLS_IN_A_ROUND = 6
NOTHING_FOUND = "I found nothing about that in your notes."
NO_ROOM = "Notes match, but the window has no room for them: shorten the prompt, or raise --max-context."


class Loop:
    def __init__(
        self,
        prompt: str,
        context: Context,
        tools: Sequence[Tool],
        tool_rounds: int,
        stop: threading.Event,
        log: Callable[..., None],
    ) -> None:
        self._prompt, self._context, self._tools, self._tool_rounds = prompt, context, tools, tool_rounds
        self._stop, self._log = stop, log
        self.usage = Usage()
        self.called_tools = False
        self._started = time.monotonic()
        self._first_text_seconds: float | None = None
        self._text = ""
        self._streaming = ""  # the end of the text, which no message holds yet
        self._finish: Finish = "stop"
        self._sources: list[Source] = []
        self._nothing_found = False

    def run(self, index: Index) -> Iterator[Event]:
        transcript = self._context.transcript
        shown_before = Ledger(transcript.ledger.by_number.values())
        entry, found = prefetch(self._prompt, index, self._context)
        self._log("prefetch", found=found)
        self._sources = list(found.sources)
        self._nothing_found = found.familiarity == "none"
        transcript.turns.append([entry])
        try:
            yield found
            if found.query and not (self._nothing_found or found.sources):
                yield Notice(NO_ROOM)
            if self._nothing_found and not self._context.model.calls_tools and len(transcript.turns) == 1:
                # With nothing to read and no way to search, a model could only make something up.
                yield self._say(NOTHING_FOUND)
            else:
                yield from self._converse(index.vault)
            if not self._text and self._finish != "cancelled":
                cause = "reached its token limit" if self._finish == "length" else "stopped"
                raise ModelError(f"The model {cause} before it answered: ask again, or use a larger model or window.")
        finally:
            transcript.end_turn(self._streaming, shown_before)

    def answer(self, written: Collection[str], index: Index) -> Answer:
        transcript = self._context.transcript
        cited, unverified = check_citations(self._text, transcript.ledger, written, index)
        sources = cited or sorted(set(self._sources), key=lambda source: source.number)
        if self._text:
            transcript.exchanges.append(Exchange(self._prompt, self._text, [it.number for it in sources], unverified))
        return Answer(
            text=self._text,
            sources=sources,
            cited=bool(cited),
            unverified=unverified,
            nothing_found=self._nothing_found and not cited,
            finish=self._finish,
            usage=self.usage,
            seconds=self._elapsed(),
            first_text_seconds=self._first_text_seconds,
            prompt=self._prompt,
        )

    def _converse(self, vault: Path | None) -> Iterator[Event]:
        rounds_left, may_mend = self._tool_rounds, True
        while rounds_left > 0:
            calls = (yield from self._call_model(may_call=True)).tool_calls
            if not calls:
                return
            outputs = yield from self._run_tools(calls, vault)
            if may_mend and all(isinstance(output.failure, BadArguments) for output in outputs):
                may_mend = False  # a round lost to bad arguments is given back, once
            else:
                rounds_left -= 1

        message = yield from self._call_model(may_call=False)
        if message.tool_calls and not message.content:  # some servers ignore tool_choice
            self._refuse(message.tool_calls)
            yield from self._call_model(may_call=False)

    def _call_model(self, *, may_call: bool) -> Generator[Event, None, Message]:
        model, messages, limit = self._context.model, self._context.messages(), self._context.reply_limit()
        self._log("request", model=model.name, messages=messages, may_call=may_call, max_tokens=limit)
        earlier_text = self._text
        with closing(model.reply(messages, self._tools, max_tokens=limit, may_call=may_call, stop=self._stop)) as parts:
            for part in parts:
                if isinstance(part, Reply):
                    reply = part
                else:
                    yield self._say(part) if isinstance(part, str) else part
        self._log("reply", reply=reply)
        self._text = "\n\n".join(filter(None, (earlier_text, reply.message.content)))
        self._streaming, self._finish = "", reply.finish
        self.usage += reply.usage
        if reply.message.content or reply.message.tool_calls:
            self._append(Entry(reply.message))
        return reply.message

    def _run_tools(self, calls: Sequence[ToolCall], vault: Path | None) -> Generator[Event, None, list[ToolOutput]]:
        self.called_tools = True
        outputs: list[ToolOutput] = []
        allowed = calls[:CALLS_IN_A_ROUND]
        for call in allowed:
            yield ToolStarted(call.name, call.arguments)
            if self._stop.is_set():
                break
            output = run_call(call, self._tools)
            budget = min(TOOL_RESULT_TOKENS, self._context.room() // (len(allowed) - len(outputs)))
            result = self._add_result(call, output, vault, budget)
            outputs.append(output)
            self._log("tool", call=call, result=result)
            yield ToolFinished(call.name, result, failed=output.failure is not None)
            if output.notice:
                yield Notice(output.notice)
        self._refuse(calls[len(outputs) :])
        return outputs

    def _add_result(self, call: ToolCall, output: ToolOutput, vault: Path | None, budget: int) -> str:
        count = self._context.model.count_text
        text = shortened(output.text, max(budget, 60), count)
        sources = self._context.transcript.ledger.show(output.excerpts, vault, budget - count(text), count)
        is_cut = text != output.text or len(sources) < len(output.excerpts)
        parts = [*(source.for_model for source in sources), text, "(Cut to fit.)" if is_cut else ""]
        result = "\n\n".join(filter(None, parts)) or "Done."
        stub = "(Dropped to make room.)" if sources or len(result) > 200 else None
        self._append(Entry(Message("tool", result, tool_call_id=call.id), tuple(it.number for it in sources), stub))
        self._sources += sources
        if not output.failure and (sources or call.name != "VaultSearch"):
            self._nothing_found = False
        return result

    def _refuse(self, calls: Sequence[ToolCall]) -> None:
        for call in calls:
            self._append(Entry(Message("tool", "Not run. Answer now from what you have.", tool_call_id=call.id)))

    def _say(self, piece: str) -> Text:
        if self._first_text_seconds is None:
            self._first_text_seconds = self._elapsed()
        shown = f"\n\n{piece}" if self._text and not self._streaming else piece
        self._text += shown
        self._streaming += piece
        return Text(shown)

    def _append(self, entry: Entry) -> None:
        self._context.transcript.turns[-1].append(entry)

    def _elapsed(self) -> float:
        return round(time.monotonic() - self._started, 3)
