import json

import pytest

from digest import Notice
from enzyme.models.chat.protocol import ContextOverflow
from tests.support.scripted_server import calls, fails, whole
from tests.support.smollm import local_model

SUBJECTS = ["the boat", "beans", "Dad", "the gauge network", "Quay Street", "seeds", "the river", "Odile", "the plot"]


@pytest.fixture(scope="module")
def real_size():
    """A request's tokens by a real tokenizer, with an allowance for the template."""
    with local_model() as model:

        def size(request):
            parts = [request.text, json.dumps(request.body.get("tools", ""))]
            parts += [json.dumps(message.get("tool_calls", "")) for message in request.body["messages"]]
            template = 5 * len(request.body["messages"]) + (200 if "tools" in request.body else 0)
            return model.count_text("\n".join(parts)) + template

        yield size


def ollama(window):
    """It cuts a long prompt silently, so nothing but our own count protects the chat."""
    return {"/api/ps": {"models": [{"name": "scripted", "context_length": window}]}}


def talkative(name):
    def reply(request):
        last = request.body["messages"][-1]
        if last["content"].startswith("Summarise our"):
            return "We discussed the harbour."
        if last["role"] == "user" and " read\n" in last["content"][-200:]:
            return calls(("ReadFile", {"path": name}))
        return "The notes say a fair amount about that, and here is the gist of it [1]. " * 4

    return reply


@pytest.mark.parametrize(("window", "turns"), [(8192, 100), (4096, 30)])
def test_a_long_chat_fits_its_window(chat, example_vault, real_size, window, turns):
    agent, server = chat(example_vault, talkative("Restoring Pipit"), ollama(window))
    notices = []
    for turn in range(turns):
        prompt = f"What about {SUBJECTS[turn % len(SUBJECTS)]} in detail, number {turn}?{' read' * (turn % 5 == 0)}"
        notices += [event.text for event in agent.prompt(prompt) if isinstance(event, Notice)]
        assert prompt in server.posts[-1].text
    assert all(real_size(request) + request.body["max_tokens"] <= window for request in server.posts)
    assert len({request.body["messages"][0]["content"] for request in server.posts}) == 1
    assert "dropped" in notices[0]
    assert 0 < sum("summary" in notice for notice in notices) <= turns / 4
    assert "We discussed the harbour." in server.posts[-1].text


def test_a_50_000_token_note_in_a_4k_window(chat, compiled, real_size):
    paragraphs = (f"Entry {n}: the tide gauge at station {n * 7} read high again that morning." for n in range(2500))
    agent, server = chat(compiled({"Log.md": "\n\n".join(paragraphs)}), talkative("Log"), ollama(4096))
    for turn in range(20):
        list(agent.prompt(f"What did station {turn * 700} read"))
        assert "page 1 of" in server.posts[-1].body["messages"][-1]["content"]
    assert all(real_size(request) < 4096 for request in server.posts)


def test_a_prompt_that_cannot_fit_is_refused_not_cut(chat, vault):
    agent, server = chat(vault, pages=ollama(4096))
    with pytest.raises(ContextOverflow, match="shorten it"):
        list(agent.prompt("word " * 5000))
    assert server.posts == []


def test_a_server_that_reveals_a_smaller_window_gets_a_prompt_that_fits(chat, example_vault, real_size):
    def small(request):
        overflow = {"error": {"type": "exceed_context_size_error", "n_ctx": 3000}}
        return whole(overflow, 400) if real_size(request) > 3000 else "Noted."

    agent, _ = chat(example_vault, small)
    assert [list(agent.prompt(f"News of {subject} so far"))[-1].text for subject in SUBJECTS] == ["Noted."] * 9
    assert agent.model.window == 3000


def test_the_latest_prompts_stand_in_for_a_summary_that_fails(chat, vault):
    agent, server = chat(
        vault,
        lambda it: fails(400, "no") if "Summarise our" in it.text else " ".join(f"word{n}" for n in range(400)),
        ollama(4096),
    )
    for prompt in ("Hello", "Hi", "Hey", "Howdy", "Yo"):
        list(agent.prompt(prompt))
    assert "I asked, latest first" in server.posts[-1].text


def test_the_fixed_prompt_and_a_first_answer_keep_to_their_budgets(chat, example_vault, real_size):
    agent, server = chat(example_vault)
    list(agent.prompt("Hi"))
    agent.reset()
    list(agent.prompt("What is wrong with the boat's planks?"))
    assert real_size(server.posts[0]) <= 300
    assert real_size(server.posts[1]) <= 1000
