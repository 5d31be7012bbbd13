"""The real `digest serve` application on a free loopback port, in this process, over a scripted model."""

import json
import secrets
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass

import httpx2

from digest.session.options import Options
from digest.session.workspace import Workspace
from digest.web.app import Site
from digest.web.guard import Access
from digest.web.server import Server, listen
from tests.support.scripted_server import Response, ScriptedServer, delta

TOKEN = "open-sesame"


@dataclass
class RunningSite:
    url: str
    http: httpx2.Client  # with the token
    model: ScriptedServer
    workspace: Workspace

    def script(self, *replies):
        self.model.script = list(replies)
        self.model.requests.clear()

    @contextmanager
    def turn(self, text="", chat=None, **fields):
        """The events of one of the page's turns, as they come."""
        path = f"/api/chats/{chat or f'new-{secrets.token_hex(8)}'}/turns"
        with self.http.stream("POST", path, json={"text": text, **fields}) as response:
            assert response.status_code == 200, response.read()
            yield (json.loads(line) for line in response.iter_lines())

    def ask(self, text="", chat=None, **fields):
        """The last event of each kind."""
        with self.turn(text, chat, **fields) as events:
            return {event["kind"]: event for event in events}


def until(events, kind):
    return next(event for event in events if event["kind"] == kind)


class HeldReply:
    """A scripted reply that starts, then keeps its connection alive until it is released or its reader leaves."""

    def __init__(self, start="The dinghy ", end="is moored at Gull Creek."):
        self._start, self._end = start, end
        self.started, self.release, self.ended = threading.Event(), threading.Event(), threading.Event()

    def __call__(self, _):
        return Response(self._pieces())

    def _pieces(self):
        try:
            self.started.set()
            yield delta(content=self._start)
            while not self.release.wait(0.02):
                yield ": waiting\n\n"
            yield from (delta(content=self._end), delta("stop"), "data: [DONE]\n\n")
        finally:
            self.ended.set()


@contextmanager
def running_site(vault, access=None, **options):
    with (
        ScriptedServer() as model,
        Workspace(Options(vault, model="scripted", base_url=model.url, **options), print) as workspace,
        closing(Site(workspace, access or Access(TOKEN), print)) as site,
        listen("127.0.0.1", 0) as listener,
    ):
        server, url = Server(site), f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
                yield RunningSite(url, http, model, workspace)
        finally:
            server.should_exit = True
            thread.join()
