"""What `digest serve` adds to an answer, and its memory over many chats. The model is scripted, and takes no time.

python -m tests.benchmarks.serving VAULT [CHATS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import httpx2

from digest.session.chat import Chat
from digest.session.options import Options
from digest.session.workspace import Workspace
from tests.benchmarks.timing import row
from tests.support.scripted_server import ScriptedServer, says

TOKEN = "benchmark"
TIMED_ANSWERS = 60
WARM_UP_ANSWERS = 10
MEMORY_SAMPLES = 10
FLAT = 1.1
WORDS = "The notes say that this was settled in the spring and that nobody has had cause to change it since [1]."


def measure(vault, chats=1000):
    """On a compiled vault. Times are medians in milliseconds, each against the same chat run in this process."""
    reply = says(*(f"{word} " for word in WORDS.split()))
    with ScriptedServer([reply]) as model, _server(vault, model.url) as (http, pid):
        with Workspace(Options(vault, model="scripted", base_url=model.url), print) as workspace:
            questions = [f"What did I write about {name}?" for name in workspace.index.note_names()[:TIMED_ANSWERS]]
            figures = _overheads(http, workspace, questions)
        memory = []
        for count, question in enumerate(islice(cycle(questions), chats), start=1):
            (_on_page if count % 2 else _by_api)(http, question)
            model.requests.clear()
            if count % (chats // MEMORY_SAMPLES) == 0:
                memory.append(_resident_mb(pid))
    return figures | {"chats": chats, "resident_mb_at_each_tenth": memory}


def run(vault):
    figures = measure(vault)
    for way in ("api", "api_streamed", "page"):
        added = figures[f"{way}_adds_ms"]
        row(f"{way.replace('_', ', ')}: added to an answer", f"{added} ms", added < 20, "under 20 ms")
    first, *_, last = figures["resident_mb_at_each_tenth"]
    row(f"memory, over {figures['chats']:,} chats", f"{first} MB, then {last} MB", last < FLAT * first, "flat")


def _overheads(http, workspace, questions):
    ways = {
        "direct": lambda question: list(Chat(workspace, read_only=True).ask(question, fresh=False)),
        "api": lambda question: _by_api(http, question),
        "api_streamed": lambda question: _by_api(http, question, streamed=True),
        "page": lambda question: _on_page(http, question),  # which also saves the chat
    }
    times = {name: [] for name in ways}
    for question in islice(cycle(questions), WARM_UP_ANSWERS + TIMED_ANSWERS):
        for name, answer in ways.items():
            started = time.perf_counter()
            answer(question)
            times[name].append(1000 * (time.perf_counter() - started))
    direct = times.pop("direct")[WARM_UP_ANSWERS:]
    figures = {"direct_ms": round(statistics.median(direct), 1)}
    for name, served in times.items():
        added = [one - other for one, other in zip(served[WARM_UP_ANSWERS:], direct, strict=True)]
        figures[f"{name}_adds_ms"] = round(statistics.median(added), 1)
    return figures


def _by_api(http, question, streamed=False):
    body = {"messages": [{"role": "user", "content": question}], "stream": streamed}
    assert '"finish_reason": "stop"' in http.post("/v1/chat/completions", json=body).text


def _on_page(http, question):
    assert '"kind": "ended"' in http.post(f"/api/chats/new-{os.urandom(8).hex()}/turns", json={"text": question}).text


def _resident_mb(pid):
    return round(int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024, 1)


@contextmanager
def _server(vault, model_url):
    flags = ["--vault", str(vault), "--port", "0", "--model", "scripted", "--base-url", model_url]
    with tempfile.TemporaryDirectory() as saved_chats:
        environment = os.environ | {"DIGEST_TOKEN": TOKEN, "XDG_DATA_HOME": saved_chats}
        command = [sys.executable, "-m", "digest", "serve", *flags]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                url, headers = server.stdout.readline().partition("/?")[0], {"Authorization": f"Bearer {TOKEN}"}
                with httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
                    yield http, server.pid
            finally:
                server.terminate()


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), *map(int, sys.argv[2:])), indent=2))
