"""What the page asks of a chat: a turn, streamed as lines of JSON; stopping and approving it; and past chats."""

import json
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from digest.core.exclusions import ExclusionGuard
from digest.core.writing.ticking import numbers_in
from digest.session import actions
from digest.session.chat import Chat
from digest.session.workspace import Workspace
from digest.web import limits
from digest.web.following import Follower
from digest.web.open_chats import OpenChats
from digest.web.turns import Turn, Turns
from digest.web.views import Ended, Presenter
from digest.web.wire import Refusal, bad_request, field, json_response, read_json
from enzyme import EnzymeError
from enzyme.models.chat.protocol import Json

PAST_CHATS = 30
MOST_PAST_CHATS = 1000

_ACTIONS: dict[str, Callable[[Chat, str], str]] = {
    "today": actions.today,
    "done": lambda chat, numbers: actions.tick(chat, numbers_in(numbers)),
    "undo": lambda chat, _: actions.undo(chat),
    "save": actions.save_as_note,
    "adopt": actions.adopt,
    "scope": actions.set_scope,
}


class ChatRoutes:
    def __init__(self, workspace: Workspace, turns: Turns, follower: Follower) -> None:
        self._workspace, self._turns, self._follower = workspace, turns, follower
        self._chats = OpenChats(self._open_chat)
        self._reading_ahead = threading.Lock()

    def routes(self) -> list[Route]:
        return [
            Route("/api/chats", self._past_chats),
            Route("/api/chats/{chat}", self._past_chat),
            Route("/api/chats/{chat}", self._delete, methods=["DELETE"]),
            Route("/api/chats/{chat}/turns", self._take_turn, methods=["POST"]),
            Route("/api/chats/{chat}/draft", self._read_draft, methods=["POST"]),
            Route("/api/turns/{turn}/stop", self._stop, methods=["POST"]),
            Route("/api/turns/{turn}/decision", self._decide, methods=["POST"]),
        ]

    def warm_up(self) -> None:
        """Open the model, and have it read the fixed prompt. Whoever next needs it meets any failure again."""
        if self._workspace.model_choice.ready:
            with suppress(EnzymeError):
                self._open_chat(None).agent.warm()

    def _open_chat(self, saved_id: str | None) -> Chat:
        return Chat(self._workspace, consent=self._turns.ask_consent, model=self._turns.model, resume=saved_id)

    async def _take_turn(self, request: Request) -> Response:
        act = self._requested(await read_json(request))

        def work(turn: Turn) -> Iterator[object]:
            with self._chats.using(request.path_params["chat"]) as chat:
                turn.on_cancel(chat.cancel)
                writes = chat.writes
                yield from act(chat)
                yield Ended(chat.id, wrote=chat.writes > writes)

        presenter = Presenter(self._workspace.index)
        return StreamingResponse(_lines(self._turns.start(request, work), presenter), media_type="application/x-ndjson")

    def _requested(self, body: Json) -> Callable[[Chat], Iterable[object]]:
        """`open_note` is the one that the page names, which is what the user means by "this note"."""
        action, text = field(body, "action", str, "ask"), _text(body)
        open_note, fresh = field(body, "open_note", str, "") or None, self._follower.should_check
        if action == "ask":
            return lambda chat: chat.ask(text, open_note=open_note, fresh=fresh)
        if action == "retry":
            return lambda chat: chat.retry(open_note=open_note, fresh=fresh)
        if action not in _ACTIONS:
            raise bad_request(f"There is no command /{action}. Type / to see them.")
        return lambda chat: [_ACTIONS[action](chat, text)]

    async def _read_draft(self, request: Request) -> Response:
        """A model in this process can read a question's evidence while it is still being typed."""
        draft = _text(await read_json(request))
        if self._reading_ahead.acquire(blocking=False):
            try:
                await run_in_threadpool(lambda: self._chats.get(request.path_params["chat"]).agent.anticipate(draft))
            finally:
                self._reading_ahead.release()
        return json_response({})

    async def _stop(self, request: Request) -> Response:
        self._turns.find(request.path_params["turn"]).cancel()
        return json_response({})

    async def _decide(self, request: Request) -> Response:
        approved = field(await read_json(request), "approved", bool, False)
        self._turns.find(request.path_params["turn"]).decide(approved=approved)
        return json_response({})

    def _past_chats(self, request: Request) -> Response:
        limit = MOST_PAST_CHATS if "all" in request.query_params else PAST_CHATS
        recent = self._workspace.saved_chats.recent(limit + 1)
        chats = [{"id": it.id, "title": it.title, "time": it.time.timestamp()} for it in recent[:limit]]
        return json_response({"chats": chats, "has_more": len(recent) > limit and limit == PAST_CHATS})

    def _past_chat(self, request: Request) -> Response:
        index = self._workspace.index
        transcript = self._workspace.saved_chats.load(request.path_params["chat"])
        if not ExclusionGuard().may_still_send(transcript, index):
            raise Refusal(403, "excluded", "This chat quoted a note that is now excluded or gone, so it is not shown.")
        return json_response({"exchanges": Presenter(index).past(transcript)})

    def _delete(self, request: Request) -> Response:
        self._chats.forget(request.path_params["chat"])
        self._workspace.saved_chats.delete(request.path_params["chat"])
        return json_response({})


def _text(body: Json) -> str:
    text = field(body, "text", str, "")
    if len(text) > limits.PROMPT_CHARACTERS:
        cure = "Put it in a note, and ask about that."
        raise Refusal(413, "prompt_too_long", f"A prompt may hold {limits.PROMPT_CHARACTERS:,} characters. {cure}")
    return text


async def _lines(turn: Turn, presenter: Presenter) -> AsyncIterator[str]:
    yield json.dumps({"kind": "turn", "id": turn.id}) + "\n"
    async for batch in turn.batches():
        yield "".join(json.dumps(event) + "\n" for event in presenter.batch(batch))
