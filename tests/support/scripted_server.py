"""An OpenAI-compatible server on loopback that answers from a script and records every request.

    with ScriptedServer(["Hello."]) as server:           replies in order; the last one repeats
    with ScriptedServer(lambda request: "Hello.") ...    a function of each POST

A reply is text, a dict (sent as a JSON body), or a `Response` from the helpers below. `pages` answers GETs by path.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: dict | None

    @property
    def text(self):
        """Everything that the model would read."""
        return "\n".join(message["content"] or "" for message in self.body["messages"])


@dataclass
class Response:
    """Each piece is sent at once: a dict as an event, text as it is. A function is called, to hold the stream."""

    pieces: list
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def stream(*pieces):
    return Response([*pieces, "data: [DONE]\n\n"])


def says(*texts, finish="stop"):
    return stream(*(delta(content=text) for text in texts), delta(finish))


def calls(*named_arguments):
    """calls(("ReadFile", {"path": "a.md"}), ...)"""
    fragments = [
        {"index": index, "id": f"call_{index}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (name, arguments) in enumerate(named_arguments)
    ]
    return stream(delta(tool_calls=fragments), delta("tool_calls"))


def whole(body, status=200, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response([json.dumps(body)], status, {"Content-Type": "application/json", **named})


def fails(status, message, **headers):
    return whole({"error": {"message": message}}, status, **headers)


class ScriptedServer:
    def __init__(self, script=("Noted.",), pages=None):
        self.script = script if callable(script) else list(script)
        self.pages = {"/v1/models": {"data": [{"id": "scripted"}]}} | (pages or {})
        self.requests = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def posts(self):
        return [request for request in self.requests if request.method == "POST"]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            if request.method == "GET":
                reply = self.pages.get(request.path, fails(404, "no such page"))
            elif callable(self.script):
                reply = self.script
            else:
                reply = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, str):
            return says(reply)
        return whole(reply) if isinstance(reply, dict) else reply

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.owner.answer(Request(self.command, self.path, headers, json.loads(sent or "null")))
        try:
            self.send_response(response.status)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in response.pieces:
                if callable(piece):
                    piece()
                else:
                    text = f"data: {json.dumps(piece, ensure_ascii=False)}\n\n" if isinstance(piece, dict) else piece
                    self.wfile.write(text.encode())
        except ConnectionError:
            pass  # the client cancelled

    do_GET = do_POST

    def log_message(self, *_):
        pass
