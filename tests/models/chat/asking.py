"""What the tests of endpoints share."""

import threading
from contextlib import contextmanager

from enzyme.models.chat import choose_model, open_model
from enzyme.models.chat.protocol import Message, ToolSpec
from tests.support.scripted_server import ScriptedServer, delta

TOOL = ToolSpec("Find", "Finds.", {"type": "object", "properties": {"query": {"type": "string"}}})
QUESTION = [Message("user", "Hello?")]
LLAMA_SERVER = {"/props": {"default_generation_settings": {"n_ctx": 6000}}}


@contextmanager
def serving(script, pages=None, name="m", **options):
    with ScriptedServer(script, pages) as server, open_model(choose_model(name, server.url), **options) as model:
        yield server, model


def ask(model, messages=QUESTION, may_call=True, schema=None):
    *parts, reply = model.reply(
        messages, [TOOL], max_tokens=50, may_call=may_call, stop=threading.Event(), schema=schema
    )
    return "".join(part for part in parts if isinstance(part, str)), reply


def fragment(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])
