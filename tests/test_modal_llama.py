from threading import Event

import modal
import pytest

import modal_llama
from enzyme.models.chat import choose_model, open_model
from enzyme.models.chat.protocol import Message
from tests.support import llama_server
from tests.support.smollm import gguf_path


def test_modal_accepts_the_server_definition():
    assert isinstance(modal_llama.LlamaServer, modal.Server)


@pytest.mark.skipif(not llama_server.installed(), reason="llama-server is not on PATH")
def test_its_command_line_serves_the_test_model(monkeypatch):
    monkeypatch.setattr(modal_llama, "WINDOW", 2048)
    port = llama_server.free_port()
    command = modal_llama.server_command(str(gguf_path()), binary="llama-server", host="127.0.0.1", port=port)
    with llama_server.serving(command, port) as url, open_model(choose_model(None, url)) as model:
        *_, reply = model.reply([Message("user", "Say hello.")], (), max_tokens=4, may_call=False, stop=Event())
    assert (model.name, model.window) == (modal_llama.MODEL_NAME, 2048)
    assert reply.message.content
