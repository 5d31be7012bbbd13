"""The vault as a model: /v1/models and /v1/chat/completions. A request is a whole conversation, and writes nothing."""

import secrets
import threading
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from digest.core.events import Answer, Notice, Text
from digest.session.chat import Chat
from digest.session.workspace import Workspace
from digest.web.conversation import Conversation, read_conversation
from digest.web.following import Follower
from digest.web.reply_text import ImageBreaker, footer
from digest.web.turns import Turn, Turns
from digest.web.wire import Refusal, error_body, json_response, read_json, server_event
from enzyme.models.chat.protocol import ContextOverflow, Json, Message, Reply, Usage

MODEL = "digest"
CHORE_TOKENS = 200
_FINISH_REASONS = {"stop": "stop", "filtered": "content_filter"}  # any other reply was cut short: "length"


@dataclass(slots=True)
class Completion:
    """One reply: its text comes from `pieces`, and the rest is known once they end."""

    turn: Turn
    id: str = field(default_factory=lambda: f"chatcmpl-{secrets.token_hex(12)}")
    created: int = field(default_factory=lambda: int(time.time()))
    finish_reason: str = "stop"
    usage: Usage = field(default_factory=Usage)
    details: Json = field(default_factory=dict)

    async def pieces(self) -> AsyncIterator[str]:
        images = ImageBreaker()
        notices = []
        async for batch in self.turn.batches():
            for event in batch:
                if isinstance(event, Exception):
                    raise event
                if isinstance(event, Notice):
                    notices.append(event.text)
                elif isinstance(event, Text):
                    yield images.add(event.text)
                elif isinstance(event, Answer | Reply):
                    self.finish_reason, self.usage = _FINISH_REASONS.get(event.finish, "length"), event.usage
                    if isinstance(event, Answer):
                        self.details = {"digest": event.as_json() | {"notices": notices}}
                    yield images.add(footer(event) if isinstance(event, Answer) else "", is_last=True)

    def body(self, kind: str, choice: Json | None, finish_reason: str | None = None) -> Json:
        choices = [{"index": 0, **choice, "logprobs": None, "finish_reason": finish_reason}] if choice else []
        return {"id": self.id, "object": kind, "created": self.created, "model": MODEL, "choices": choices}

    def token_counts(self) -> Json:
        read, written = self.usage.prompt_tokens, self.usage.completion_tokens
        counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        return {"usage": {**counts, "prompt_tokens_details": {"cached_tokens": self.usage.cached_tokens}}}


class OpenAIApi:
    def __init__(self, workspace: Workspace, turns: Turns, follower: Follower) -> None:
        self._workspace, self._turns, self._follower = workspace, turns, follower
        self._model_card = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}

    def routes(self) -> list[Route]:
        return [
            Route("/v1/models", self._models),
            Route("/v1/models/{name:path}", self._model),
            Route("/v1/chat/completions", self._complete, methods=["POST"]),
        ]

    async def _models(self, _: Request) -> Response:
        return json_response({"object": "list", "data": [self._model_card]})

    async def _model(self, request: Request) -> Response:
        if request.path_params["name"] != MODEL:
            raise Refusal(404, "model_not_found", f"The only model here is '{MODEL}'.")
        return json_response(self._model_card)

    async def _complete(self, request: Request) -> Response:
        conversation = read_conversation(await read_json(request))
        work = self._do_chore if conversation.is_chore else self._answer
        completion = Completion(self._turns.start(request, lambda turn: work(conversation, turn)))
        pieces = completion.pieces()
        first = await anext(pieces, "")  # until there is text, a failure can still be the response's status
        if conversation.streamed:
            chunks = _chunks(completion, first, pieces, conversation.streams_usage)
            return StreamingResponse(chunks, media_type="text/event-stream")
        content = first + "".join([piece async for piece in pieces])
        choice = {"message": {"role": "assistant", "content": content}}
        body = completion.body("chat.completion", choice, completion.finish_reason)
        return json_response(body | completion.token_counts() | completion.details)

    def _answer(self, conversation: Conversation, turn: Turn) -> Iterator[object]:
        chat = Chat(
            self._workspace,
            model=self._turns.model,
            read_only=True,
            earlier=conversation.earlier,
            instructions=conversation.instructions,
            max_tokens=conversation.max_tokens,
        )
        turn.on_cancel(chat.cancel)
        return chat.ask(conversation.prompt, attached=conversation.attached, fresh=self._follower.should_check)

    def _do_chore(self, conversation: Conversation, _: Turn) -> Iterator[object]:
        """Straight to the model, with no notes and no sources, for the client reads the reply as JSON."""
        model, messages = self._turns.model(), [Message("user", conversation.prompt)]
        max_tokens = min(conversation.max_tokens or CHORE_TOKENS, CHORE_TOKENS)
        if model.count_prompt(messages, []) + max_tokens > model.window:
            raise ContextOverflow("This task does not fit the model's window: give it less of the chat's history.")
        for part in model.reply(messages, [], max_tokens=max_tokens, may_call=False, stop=threading.Event()):
            yield Text(part) if isinstance(part, str) else part


async def _chunks(completion: Completion, first: str, rest: AsyncIterator[str], with_usage: bool) -> AsyncIterator[str]:
    kind = "chat.completion.chunk"
    yield server_event(completion.body(kind, {"delta": {"role": "assistant", "content": first}}))
    try:
        async for piece in rest:
            if piece:
                yield server_event(completion.body(kind, {"delta": {"content": piece}}))
    except Exception as error:
        yield server_event(error_body(error))
        return
    yield server_event(completion.body(kind, {"delta": {}}, completion.finish_reason) | completion.details)
    if with_usage:
        yield server_event(completion.body(kind, None) | completion.token_counts())
    yield "data: [DONE]\n\n"
