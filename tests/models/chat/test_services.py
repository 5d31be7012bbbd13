"""Each service's departures from OpenAI's protocol, against a server that behaves as that service documents."""

import itertools
import json
import threading

import pytest

from enzyme.models import http
from enzyme.models.chat import ModelError, choose_model, open_model
from enzyme.models.chat.protocol import REASONING_TOKENS, Message
from enzyme.models.chat.remote import servers
from tests.models.chat.asking import LLAMA_SERVER, QUESTION, TOOL, ask, fragment, serving
from tests.support.scripted_server import Response, ScriptedServer, calls, delta, fails, says, stream, whole

OLLAMA = {"/api/ps": {"models": [{"name": "m", "context_length": 8192}]}}
SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}


def tool_round(model):
    message = ask(model)[1].message
    results = [Message("tool", "Found.", tool_call_id=call.id) for call in message.tool_calls]
    return ask(model, [*QUESTION, message, *results])[0]


def reasoner(needed_tokens, *, visible=True):
    """Reasons for this many tokens, whatever it is told, and counts them against the limit."""

    def reply(request):
        thought = [delta(reasoning='Perhaps "Is this a draft?" would do.')] if visible else []
        if request.body["max_tokens"] < needed_tokens:
            return stream(*thought, delta("length"))
        return stream(*thought, delta("stop", content='{"title": "Bees"}'))

    return reply


def test_a_content_filter_is_reported_as_a_cut_and_its_calls_are_dropped():
    with serving([stream(delta(content="Half"), fragment("{}", "Find"), delta("content_filter"))]) as (_, model):
        reply = ask(model)[1]
    assert (reply.finish, reply.message.content, reply.message.tool_calls) == ("filtered", "Half", ())


@pytest.mark.parametrize("field", ["content", "reasoning"])
def test_a_stream_that_never_ends_is_stopped_at_the_limit(field):
    def endless(_):
        return Response(delta(**{field: f"word{number} " * 20}) for number in itertools.count())

    with serving(endless) as (_, model):
        shown, reply = ask(model)
    assert reply.finish == "length"
    assert len(shown) < 1000


def test_a_stream_of_nothing_but_keep_alives_ends_in_an_error(monkeypatch):
    monkeypatch.setattr(http, "SILENCE_SECONDS", 0.05)
    with serving([Response(itertools.repeat(": ping\n\n"))]) as (_, model), pytest.raises(ModelError, match="nothing"):
        ask(model)


@pytest.mark.parametrize("kind", ["text/event-stream", "application/json"])
def test_a_body_that_never_ends_is_refused(kind, monkeypatch):
    monkeypatch.setattr(http, "LARGEST_BODY_BYTES", 1 << 20)
    response = Response(itertools.repeat("x" * 65536), headers={"Content-Type": kind})
    with serving([response]) as (_, model), pytest.raises(ModelError, match="over 1 MB"):
        ask(model)


@pytest.mark.parametrize("count", ["1e999", "NaN", "-5", "1" + "0" * 400])
def test_impossible_token_counts_get_a_clear_error(count):
    response = stream(delta("stop", content="Yes."), f'data: {{"usage": {{"prompt_tokens": {count}}}}}\n\n')
    with serving([response]) as (_, model), pytest.raises(ModelError, match="token counts are impossible"):
        ask(model)


def test_a_loop_is_stopped_and_trimmed():
    sentence = "The roof was mended in May by the same firm that did the gutters, for less than quoted. "
    with serving([Response(delta(content=sentence) for _ in itertools.count())]) as (_, model):
        shown, reply = ask(model)
    assert (reply.finish, reply.message.content) == ("looping", sentence.strip())
    assert shown == sentence * 3


def test_a_401_says_how_to_name_a_key_and_openais_was_not_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with serving([fails(401, "no key")]) as (server, model), pytest.raises(ModelError, match="--api-key-env"):
        ask(model)
    assert not any("authorization" in request.headers for request in server.requests)


@pytest.mark.parametrize("visible", [True, False], ids=["reasoning shown", "reasoning hidden"])
def test_a_model_that_always_reasons_is_given_room_after_one_wasted_request(visible):
    with serving(reasoner(900, visible=visible), LLAMA_SERVER | {"/props": props(total_slots=1)}) as (server, model):
        written = list(model.write_json("s", ["a", "b", "c"], SCHEMA, 160))
        assert ask(model)[0] == '{"title": "Bees"}'
    assert [text for _, text in written] == ['{"title": "Bees"}'] * 3
    limits = [request.body["max_tokens"] for request in server.posts]
    assert limits == [160, *[160 + REASONING_TOKENS] * 3, 50 + REASONING_TOKENS]


def test_reasoning_that_is_cut_off_is_never_the_reply_and_is_not_paid_for_without_end():
    written = []
    with serving(reasoner(10**6)) as (server, model), pytest.raises(ModelError, match="reasons past its token limit"):
        written.extend(model.write_json("s", map(str, range(100)), SCHEMA, 160))
    assert {text for _, text in written} == {""}
    assert len(server.posts) < 16


def test_ollama_is_shown_no_tools_when_it_may_call_none():
    def ollama(request):
        return (
            stream(delta(content="Let me look."), fragment("{}", "Find"), delta("stop"))
            if "tools" in request.body
            else "Yes."
        )

    with serving(ollama, OLLAMA) as (_, model):
        assert ask(model, may_call=False)[0] == "Yes."
        assert ask(model)[1].message.tool_calls


def test_any_server_that_ignores_tool_choice_loses_the_tools_from_then_on():
    with serving([calls(("Find", {}))]) as (server, model):
        ask(model, may_call=False)
        ask(model, may_call=False)
    assert ["tools" in request.body for request in server.posts] == [True, False]


@pytest.mark.parametrize(("stated", "window"), [(65536, 65536), (1048576, 131072)])
def test_an_ollama_cloud_models_window_comes_from_its_description(stated, window):
    described = {"model_info": {"general.architecture": "kimi", "kimi.context_length": stated}}
    with serving([described], {"/api/ps": {"models": []}}, "kimi:cloud") as (server, model):
        model.warm([Message("system", "Be brief.")], [])
        model._read_ahead.wait()
    assert model.window == window
    assert [request.path for request in server.posts] == ["/api/show"]


def test_geminis_thought_signature_goes_back_on_its_call():
    signature = {"google": {"thought_signature": "EjQKMg=="}}

    def gemini(request):
        if len(request.body["messages"]) == 1:
            first = {"id": "a", "function": {"name": "Find", "arguments": "{}"}, "extra_content": signature}
            second = {"id": "b", "function": {"name": "Find", "arguments": "{}"}}
            return stream(delta("stop", tool_calls=[first, second]))
        sent = [call.get("extra_content") for call in request.body["messages"][1]["tool_calls"]]
        return "Yes." if sent == [signature, None] else fails(400, "Function call is missing a thought_signature.")

    with serving(gemini) as (_, model):
        assert tool_round(model) == "Yes."


def test_a_model_that_refuses_to_stop_thinking_is_asked_to_think_little():
    refusal = whole(
        [{"error": {"code": 400, "message": "Budget 0 is invalid. This model only works in thinking mode."}}], 400
    )
    with serving(lambda it: refusal if it.body.get("reasoning_effort") == "none" else "Yes.") as (server, model):
        assert [ask(model)[0], ask(model)[0]] == ["Yes.", "Yes."]
    sent = [(request.body["reasoning_effort"], request.body["max_tokens"]) for request in server.posts]
    assert sent == [("none", 50), *[("low", 50 + REASONING_TOKENS)] * 2]


def test_a_key_that_cannot_list_models_can_still_chat():
    pages = {"/v1/models": fails(401, "Invalid bearer token")}
    with serving(["Yes."], pages) as (server, model):
        assert ask(model)[0] == "Yes."
        with pytest.raises(ModelError, match="401"):
            open_model(choose_model(None, server.url))


def test_anthropic_is_told_the_schema_in_words_and_its_code_fence_is_removed(monkeypatch):
    monkeypatch.setitem(servers.HOSTED, "127.0.0.1", "anthropic")
    with serving(['```json\n{"title": "Bees"}\n```']) as (server, model):
        assert ask(model, schema=SCHEMA)[1].message.content == '{"title": "Bees"}'
    [request] = server.requests
    assert json.dumps(SCHEMA) in request.text
    assert model.window == 32768


def test_a_schema_is_sent_as_the_response_format_without_tools():
    with serving(['{"title": "Bees"}']) as (server, model):
        assert json.loads(ask(model, schema=SCHEMA)[1].message.content) == {"title": "Bees"}
    assert server.posts[0].body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "tools" not in server.posts[0].body


def test_openrouters_reasoning_fragments_go_back_as_whole_blocks():
    def text(words, **fields):
        return delta(reasoning_details=[{"type": "reasoning.text", "text": words, "index": 0, **fields}])

    encrypted = {"type": "reasoning.encrypted", "data": "abc", "index": 1}
    pieces = [text("Let me ", format="claude"), text("see.", signature=None), text("", signature="sig")]
    first = stream(*pieces, delta(reasoning_details=[encrypted]), fragment("{}", "Find"), delta("tool_calls"))
    with serving([first, "Yes."]) as (server, model):
        tool_round(model)
    merged = {"type": "reasoning.text", "text": "Let me see.", "index": 0, "format": "claude", "signature": "sig"}
    assert server.posts[1].body["messages"][1]["reasoning_details"] == [merged, encrypted]


def test_deepseek_gets_its_reasoning_back_with_its_calls():
    def deepseek(request):
        if len(request.body["messages"]) == 1:
            thought = [delta(reasoning_content="Let me "), delta(reasoning_content="see.")]
            return stream(*thought, fragment("{}", "Find", id="a"), delta("tool_calls"))
        if request.body["messages"][1].get("reasoning_content") != "Let me see.":
            return fails(400, "The reasoning_content in the thinking mode must be passed back to the API.")
        return "Yes."

    with serving(deepseek) as (_, model):
        assert tool_round(model) == "Yes."


def test_a_server_that_will_not_take_its_reasoning_back_is_spared_it():
    first = stream(delta(reasoning_content="Hm."), fragment("{}", "Find", id="a"), delta("tool_calls"))
    with serving([first, fails(400, "property 'reasoning_content' is unsupported"), "Yes."]) as (server, model):
        assert tool_round(model) == "Yes."
    assert ["reasoning_content" in request.body["messages"][1] for request in server.posts[1:]] == [True, False]


def props(n_ctx=6000, **fields):
    return {"default_generation_settings": {"n_ctx": n_ctx}, **fields}


def test_llama_server_in_router_mode_is_asked_about_the_model_once_it_is_loaded():
    own_page = "/props?model=org%2Fm%3AQ4&autoload=false"
    pages = {
        "/v1/models": {"data": [{"id": "org/m:Q4", "context_length": 262144, "status": {"value": "unloaded"}}]},
        "/props": props(0, role="router"),
        own_page: fails(400, "model is not loaded"),
    }
    with serving(["Yes."], pages, "org/m:Q4") as (server, model):
        assert (model.server.kind, model.window) == ("llama-server", 4096)
        server.pages[own_page] = props(16384)
        ask(model)
    assert model.window == 16384
    assert server.posts[0].body["chat_template_kwargs"] == {"enable_thinking": False}


def test_content_can_be_a_list_of_parts():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    with serving([says([thinking], [{"type": "text", "text": "Ye"}], "s.")]) as (_, model):
        assert ask(model)[0] == "Yes."


def test_a_call_written_as_bare_json_is_run_and_not_shown():
    with serving([says('{"name": "Fi', 'nd", "arguments": {"query": "a"}}')]) as (_, model):
        shown, reply = ask(model)
    assert (shown, [call.arguments for call in reply.message.tool_calls]) == ("", [{"query": "a"}])


@pytest.mark.parametrize(
    ("stated", "flag", "window"), [(100_000, None, 100_000), (10**6, None, 131072), (10**6, 200_000, 200_000)]
)
def test_a_stated_window_is_used_as_it_is_up_to_a_cap(stated, flag, window):
    with serving([], {"/v1/models": {"data": [{"id": "m", "max_model_len": stated}]}}, max_context=flag) as (_, model):
        assert model.window == window


def test_only_the_latest_aim_is_read_ahead():
    reading, release = threading.Event(), threading.Event()
    with ScriptedServer([stream(reading.set, release.wait, delta("stop")), "."], LLAMA_SERVER) as server:
        model = open_model(choose_model("m", server.url))
        for start in ("one", "two", "three"):
            model.warm([], [TOOL], start)
            reading.wait()
        release.set()
        model._read_ahead.wait()
    assert [request.text for request in server.posts] == ["one?", "three?"]
