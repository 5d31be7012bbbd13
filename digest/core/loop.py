"""One prompt and its evidence in; out, events, as the model answers, or calls tools and then answers."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing

from digest.core.context import Context
from digest.core.events import Event, Notice, Text, ToolFinished, ToolStarted
from digest.core.intent import asks_for_action
from digest.core.outcome import Outcome
from digest.core.prefetch import brief
from digest.core.tools import BadArguments, Tool, ToolOutput, run_call
from digest.core.tools.results import add_result
from digest.core.transcript import Entry
from enzyme import Evidence, Index
from enzyme.models.chat.protocol import Message, ModelError, Reply, ToolCall

CALLS_IN_A_ROUND = 6
READS_BEFORE_A_WRITE = 3  # rounds of ReadFile alone that are not counted, so that a note can be read and then changed
PREAMBLE_CHARACTERS = 200  # "Let me search again." is held back this long, in case an unwanted call follows
NOTHING_FOUND = "I found nothing about that in your notes."
NO_ROOM = "Notes match, but the window has no room for them: shorten the prompt, or raise --max-context."


class Loop:
    def __init__(
        self,
        outcome: Outcome,
        index: Index,
        context: Context,
        tools: Sequence[Tool],
        tool_rounds: int,
        stop: threading.Event,
        log: Callable[..., None],
    ) -> None:
        self._outcome, self._index, self._context = outcome, index, context
        self._tools, self._tool_rounds, self._stop, self._log = tools, tool_rounds, stop, log
        self.called_tools = False
        self.asked_model = False
        self._streaming = ""  # the end of the text, which no message holds yet

    def run(self, evidence: Evidence | None) -> Iterator[Event]:
        outcome, transcript = self._outcome, self._context.transcript
        briefing = brief(outcome.request, evidence, self._index, self._context)
        self._log("prefetch", found=briefing.found)
        outcome.found, outcome.sources = briefing.found, list(briefing.found.sources)
        outcome.nothing_found = evidence is not None and (evidence.familiarity == "none" or not evidence.results)
        sources_before = len(transcript.ledger.by_number)
        transcript.ledger.add(briefing.fresh)
        transcript.turns.append([briefing.entry])
        try:
            yield briefing.found
            if evidence and evidence.results and not outcome.sources:
                yield Notice(NO_ROOM)
            if self._could_only_invent():
                yield self._say(NOTHING_FOUND)
            else:
                yield from self._converse()
            if not outcome.text and outcome.finish != "cancelled":
                cause = {"length": "reached its token limit", "filtered": "was stopped by a content filter"}
                raise ModelError(
                    f"The model {cause.get(outcome.finish, 'stopped')} before it answered: "
                    "ask again, or use a larger model or window."
                )
        finally:
            transcript.end_turn(self._streaming, sources_before)

    def _could_only_invent(self) -> bool:
        """It would have nothing to read, no chat to go on from and no way to search."""
        context = self._context
        can_search = bool(context.tools) and context.model.calls_tools
        has_more = len(context.transcript.turns) > 1 or self._outcome.request.attached
        return self._outcome.nothing_found and not (self._outcome.sources or can_search or has_more)

    def _converse(self) -> Iterator[Event]:
        self.asked_model = True
        rounds_left, may_mend = self._tool_rounds, True
        free_reads = READS_BEFORE_A_WRITE if asks_for_action(self._outcome.request.text) else 0
        while rounds_left > 0:
            calls = (yield from self._call_model(may_call=True)).tool_calls
            if not calls:
                return
            self._context.tools = self._tools  # the transcript now holds calls of them
            outputs = yield from self._run_tools(calls)
            if may_mend and all(isinstance(output.failure, BadArguments) for output in outputs):
                may_mend = False  # a round lost to bad arguments is given back, once
            elif free_reads and all(call.name == "ReadFile" for call in calls):
                free_reads -= 1
            else:
                rounds_left -= 1

        message = yield from self._call_model(may_call=False)
        if message.tool_calls:  # some servers ignore tool_choice, so take the tools away
            self._refuse(message.tool_calls)
            yield from self._call_model(may_call=False, with_tools=False)

    def _call_model(self, *, may_call: bool, with_tools: bool = True) -> Generator[Event, None, Message]:
        context, outcome = self._context, self._outcome
        model, messages, limit = context.model, context.messages(), context.reply_limit()
        tools = context.tools if with_tools else ()
        self._log("request", model=model.name, messages=messages, may_call=may_call, max_tokens=limit)
        earlier_text, held = outcome.text, ""
        hold_until = PREAMBLE_CHARACTERS if tools and not may_call and not model.in_process else 0
        stream = model.reply(messages, tools, max_tokens=limit, may_call=may_call, stop=self._stop)
        with closing(stream) as parts:
            for part in parts:
                if isinstance(part, Reply):
                    reply = part
                elif isinstance(part, Notice):
                    yield part
                elif len(held := held + part) > hold_until:
                    yield self._say(held)
                    held, hold_until = "", 0
        self._log("reply", reply=reply)

        message = reply.message
        is_unwanted = bool(message.tool_calls) and not may_call  # then its text is no answer
        if held and not is_unwanted:
            yield self._say(held)
        if is_unwanted and self._streaming:
            yield Notice("That text led up to a tool call that was not allowed, so it is no part of the answer.")
        outcome.text = earlier_text if is_unwanted else "\n\n".join(filter(None, (earlier_text, message.content)))
        outcome.finish, self._streaming = reply.finish, ""
        outcome.usage += reply.usage
        if message.content or message.tool_calls:
            context.transcript.turns[-1].append(Entry(message))
        return message

    def _run_tools(self, calls: Sequence[ToolCall]) -> Generator[Event, None, list[ToolOutput]]:
        self.called_tools = True
        outputs: list[ToolOutput] = []
        allowed = calls[:CALLS_IN_A_ROUND]
        for call in allowed:
            yield ToolStarted(call.name, call.arguments)
            if self._stop.is_set():
                break
            output = run_call(call, self._tools)
            result, sources = add_result(call, output, len(allowed) - len(outputs), self._index, self._context)
            outputs.append(output)
            self._outcome.sources += sources
            if not (output.failure or output.found_nothing):
                self._outcome.nothing_found = False
            self._log("tool", call=call, result=result)
            yield ToolFinished(call.name, result, failed=output.failure is not None)
            if output.notice:
                yield Notice(output.notice)
        self._refuse(calls[len(outputs) :])
        return outputs

    def _refuse(self, calls: Sequence[ToolCall]) -> None:
        for call in calls:
            refusal = Message("tool", "Not run. Answer now from what you have.", tool_call_id=call.id)
            self._context.transcript.turns[-1].append(Entry(refusal))

    def _say(self, piece: str) -> Text:
        starts_paragraph = bool(self._outcome.text) and not self._streaming
        self._streaming += piece
        return self._outcome.say(f"\n\n{piece}" if starts_paragraph else piece)
