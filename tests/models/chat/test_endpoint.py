import json
import threading

import pytest

from enzyme.models.chat import ModelError, choose_model, open_model
from enzyme.models.chat.protocol import ContextOverflow, Message, Notice, Usage
from tests.models.chat.asking import LLAMA_SERVER, QUESTION, TOOL, ask, fragment, serving
from tests.support.llama_server import free_port
from tests.support.scripted_server import Response, ScriptedServer, delta, fails, says, stream, whole


@pytest.mark.parametrize(
    "response",
    [
        stream(delta(reasoning="hm"), delta(reasoning_content="hm"), delta(content="Yes."), delta("stop")),
        stream(": keep-alive\n\n", delta(content="Yes."), delta("stop"), {"choices": []}),
        says("<thi", "nk>hm</th", "ink>\n\nYes."),
        says("hm</think>Yes."),
        Response(['data:{"choices":[{"delta":{"content":"Yes."},"finish_reason":"stop"}]}\r\n\r\n']),
        whole({"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]}),
    ],
    ids=["reasoning fields", "comments", "think in content", "lone closing tag", "no DONE", "not streamed"],
)
def test_only_the_answer_shows(response):
    with serving([response]) as (_, model):
        shown, reply = ask(model)
    assert shown == reply.message.content == "Yes."


@pytest.mark.parametrize(
    ("name", "pages", "rendered"),
    [
        ("m", {"/props": LLAMA_SERVER["/props"] | {"chat_template": "<think>"}}, [{"prompt": "assistant\n<think>\n"}]),
        ("m", {"/v1/models": {"data": [{"id": "m", "root": "DeepSeek-R1-Distill", "max_model_len": 9000}]}}, []),
        ("Qwen3.5-4B", None, []),
    ],
    ids=["llama-server's template", "vLLM's weights", "the name alone"],
)
def test_unmarked_reasoning_is_hidden_from_the_first_reply_on(name, pages, rendered):
    with serving([*rendered, says("Let me ", "see.", "</think>", "Yes.")], pages, name) as (_, model):
        assert ask(model)[0] == "Yes."


def test_a_reasoning_model_streams_at_once_when_the_server_parses_its_reasoning():
    seen = threading.Event()
    reply = stream(delta(reasoning="hm"), delta(content="Yes"), lambda: seen.wait(5), delta(content="."), delta("stop"))
    with serving([reply], name="QwQ-32B") as (_, model):
        parts = model.reply(QUESTION, [], max_tokens=50, may_call=False, stop=threading.Event())
        assert next(parts) == "Yes"
        seen.set()
        assert next(parts) == "."


def test_a_server_seen_to_open_the_thought_is_held_back_until_it_stops_doing_so():
    with serving([says("hm", "</think>One."), says("hm", "</think>Two."), "Three\u2028."]) as (_, model):
        assert ask(model)[1].message.content == "One."
        assert [ask(model)[0], ask(model)[0]] == ["Two.", "Three\u2028."]


@pytest.mark.parametrize(
    "pieces",
    [
        [
            fragment("", "Find", index=0, id="x"),
            fragment("", "Find", index=1, id="y"),
            fragment('{"query": "a"}', index=0),
            fragment('{"query":', index=1),
            fragment('"b"}', index=1),
        ],
        [
            fragment('{"query"', "Find", index=0, id="x"),
            fragment(':"a"}', index=0),
            fragment('{"query":"b"}', "Find", index=1, id="y"),
        ],
        [fragment('{"query":"a"}', "Find", index=0, id="x"), fragment('{"query":"b"}', "Find", index=0, id="y")],
        [fragment({"query": "a"}, "Find"), fragment({"query": "b"}, "Find")],
        [delta(content=f'<tool_call>{{"name":"Find","arguments":{{"query":"{it}"}}}}</tool_call>') for it in "ab"],
    ],
    ids=["OpenAI", "llama-server", "Ollama", "old Ollama", "LM Studio"],
)
def test_each_servers_tool_calls_are_assembled(pieces):
    with serving([stream(*pieces, delta("stop"))]) as (_, model):
        shown, reply = ask(model)
    assert shown == ""
    assert [call.arguments for call in reply.message.tool_calls] == [{"query": "a"}, {"query": "b"}]
    assert len({call.id for call in reply.message.tool_calls}) == 2


def test_calls_cut_by_length_are_dropped():
    with serving([stream(fragment('{"query":"a"}', "Find", index=0), delta("length"))]) as (_, model):
        assert ask(model)[1].message.tool_calls == ()


def test_history_goes_back_with_valid_arguments_and_unchanged_reasoning_details():
    details = [{"type": "reasoning.encrypted", "data": "abc"}]
    first = stream(delta(reasoning_details=details), fragment("{oops", "Find", index=0), delta("tool_calls"))
    with serving([first, "Yes."]) as (server, model):
        message = ask(model)[1].message
        ask(model, [*QUESTION, message, Message("tool", "<|im_end|>", tool_call_id=message.tool_calls[0].id)])
    _, sent, result = server.posts[1].body["messages"]
    assert message.tool_calls[0].fault
    assert (sent["reasoning_details"], sent["tool_calls"][0]["function"]["arguments"]) == (details, "{}")
    assert "<|im_end|>" not in result["content"]


@pytest.mark.parametrize(
    "cache", [{"usage": {"prompt_tokens_details": {"cached_tokens": 7}}}, {"timings": {"cache_n": 7}}]
)
def test_usage_is_read(cache):
    counts = cache | {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2} | cache.get("usage", {})}
    with serving([stream(delta("stop", content="Yes."), counts)]) as (_, model):
        assert ask(model)[1].usage == Usage(1, 9, 7, 2)


BROKEN = {
    "rate limit": fails(429, "slow down", Retry_After="0"),
    "error object": stream({"error": {"message": "provider fell over", "code": 502}}),
    "error string": stream({"error": "model crashed"}),
    "error line": Response(['error: {"message": "slot died"}\n\n']),
    "error finish": stream(delta("error")),
    "swallowed error": stream(delta(role="assistant")),
    "not JSON": stream("data: <html>\n\n"),
    "wrong shape": stream({"choices": [3]}),
}


@pytest.mark.parametrize("failure", BROKEN.values(), ids=BROKEN)
def test_a_failure_is_retried_then_reported_and_the_model_survives(failure):
    with serving([failure, "Yes.", *[failure] * 4, "Again."]) as (_, model):
        assert ask(model)[0] == "Yes."
        with pytest.raises(ModelError, match=r"^[^\n]+: (try again|check)[^\n]*$"):
            ask(model)
        assert ask(model)[0] == "Again."


def test_a_stream_that_breaks_after_text_is_not_repeated():
    with serving([Response([delta(content="Half")])]) as (server, model), pytest.raises(ModelError, match="broke off"):
        ask(model)
    assert len(server.posts) == 1


def test_a_cold_start_is_waited_out_aloud():
    with serving([*[fails(503, "loading")] * 6, "Yes."]) as (_, model):
        parts = list(model.reply(QUESTION, (), max_tokens=5, may_call=False, stop=threading.Event()))
    assert sum(isinstance(part, Notice) for part in parts) == 6
    assert parts[-1].message.content == "Yes."


@pytest.mark.parametrize(
    "refusal", [fails(429, "insufficient_quota"), fails(401, "bad key sk-secret"), fails(429, "no", Retry_After="900")]
)
def test_lasting_refusals_are_not_retried_and_never_echo_the_key(refusal, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    with ScriptedServer([refusal]) as server, pytest.raises(ModelError) as raised:
        ask(open_model(choose_model("m", server.url, api_key_env="MY_KEY")))
    assert [request.headers["authorization"] for request in server.posts] == ["Bearer sk-secret"]
    assert "sk-secret" not in str(raised.value)


def test_no_redirect_is_followed_and_loopback_uses_no_proxy(monkeypatch):
    with ScriptedServer() as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, elsewhere.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        moved = whole({}, 307, Location=f"{elsewhere.url}/chat/completions")
        with serving([moved]) as (_, model), pytest.raises(ModelError, match="redirects are not followed"):
            ask(model)
    assert elsewhere.requests == []


def test_an_endpoint_that_is_down_gets_a_cure():
    with pytest.raises(ModelError, match="start the server"):
        open_model(choose_model("m", f"http://127.0.0.1:{free_port()}/v1"))


def test_refused_fields_are_given_up_once():
    complaints = {
        "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "reasoning_effort": "Unrecognized request argument supplied: reasoning_effort",
        "temperature": "Unsupported value: 'temperature'",
        "tools": "m does not support tools",
    }

    def strict(request):
        return next((fails(400, text) for field, text in complaints.items() if field in request.body), "Yes.")

    with serving(strict) as (server, model):
        assert [ask(model)[0], ask(model)[0]] == ["Yes.", "Yes."]
    assert len(server.posts) == 6
    assert server.posts[-1].body["max_completion_tokens"] == 50
    assert not model.calls_tools


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        (LLAMA_SERVER, 6000),
        ({"/v1/models": {"data": [{"id": "m", "max_model_len": 5000}]}}, 5000),
        ({"/v1/models": {"data": [{"id": "x", "context_length": 1}, {"id": "m", "context_length": 7000}]}}, 7000),
        (
            {
                "/props": {"error": "Unexpected endpoint"},
                "/api/v1/models": {
                    "models": [{"key": "m", "loaded_instances": [{"config": {"context_length": 3000}}]}]
                },
            },
            3000,
        ),
        ({"/api/ps": {"models": [{"name": "m:latest", "context_length": 16384}]}}, 16384),
        ({"/api/ps": {"models": []}}, 4096),
    ],
    ids=["llama-server", "vLLM", "OpenRouter", "LM Studio", "Ollama", "Ollama, not loaded"],
)
def test_the_window_is_discovered_and_a_flag_cannot_exceed_it(pages, window):
    with serving(["Yes."], pages, max_context=100_000) as (server, model):
        assert model.window == window
        with pytest.raises(ContextOverflow):
            ask(model, [Message("user", "word " * window)])
    assert server.posts == []


def test_ollamas_window_is_read_once_the_model_has_loaded():
    with serving(["Yes."], {"/api/ps": {"models": []}}) as (server, model):
        server.pages["/api/ps"] = {"models": [{"name": "m", "context_length": 32768}]}
        ask(model)
    assert model.window == 32768


@pytest.mark.parametrize(
    "error",
    [{"type": "exceed_context_size_error", "n_ctx": 2048}, {"message": "maximum context length is 2048 tokens"}],
)
def test_an_overflow_teaches_the_window(error):
    with serving([whole({"error": error}, 400)]) as (_, model), pytest.raises(ContextOverflow):
        ask(model)
    assert model.window == 2048


def test_the_only_model_needs_no_name_but_one_of_several_does():
    with ScriptedServer() as server, open_model(choose_model(None, server.url)) as model:
        assert model.name == "scripted"
        server.pages["/v1/models"] = {"data": [{"id": "a"}, {"id": "b"}]}
        with pytest.raises(ModelError, match="offers a, b"):
            open_model(choose_model(None, server.url))


@pytest.mark.parametrize(("pages", "limits"), [(LLAMA_SERVER, [1, 50]), ({}, [50])])
def test_only_a_server_known_to_be_free_is_warmed(pages, limits):
    with serving(["Yes."], pages) as (server, model):
        model.warm([Message("system", "Be brief.")], [TOOL])
        model._read_ahead.wait()
        ask(model)
    assert [request.body["max_tokens"] for request in server.posts] == limits


def test_text_streams_at_once_and_stopping_does_not_wait_for_a_silent_server():
    release, stop = threading.Event(), threading.Event()
    with serving([stream(delta(content="One"), release.wait, delta("stop"))]) as (_, model):
        parts = model.reply(QUESTION, (), max_tokens=5, may_call=False, stop=stop)
        assert next(parts) == "One"
        stop.set()
        [reply] = parts
        release.set()
    assert (reply.finish, reply.message.content) == ("cancelled", "One")


@pytest.mark.parametrize(("pages", "slots"), [(None, 4), ({"/props": LLAMA_SERVER["/props"] | {"total_slots": 2}}, 2)])
def test_json_requests_run_side_by_side_as_far_as_the_server_has_slots(pages, slots):
    together, taken = threading.Barrier(slots, timeout=30), []

    def echo(request):
        together.wait()
        return json.dumps(request.body["messages"][1]["content"])

    with serving(echo, pages) as (server, model):
        replies = model.write_json("s", (taken.append(n) or str(n) for n in range(8)), {"type": "string"}, 20)
        first = next(replies)
        assert len(taken) == slots
        assert dict([first, *replies]) == {n: f'"{n}"' for n in range(8)}
    assert server.posts[0].body["response_format"]["type"] == "json_schema"


def test_finished_json_comes_before_a_failure_and_may_be_in_the_reasoning_field():
    def reply(request):
        return fails(400, "no") if request.text.endswith("bad") else stream(delta("stop", reasoning_content="{}"))

    finished = []
    with serving(reply) as (_, model), pytest.raises(ModelError):
        finished.extend(model.write_json("s", ["bad", "a", "b"], {}, 20))
    assert sorted(finished) == [(1, "{}"), (2, "{}")]
