from concurrent.futures import ThreadPoolExecutor, as_completed

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from digest.web import limits
from digest.web.reply_text import ImageBreaker
from tests.support.scripted_server import Response, calls, delta, fails, says
from tests.support.site import TOKEN, HeldReply, until

QUESTION = "Where is the dinghy moored?"
WAIT_SECONDS = 60


@pytest.fixture
def client(site):
    with openai.OpenAI(base_url=f"{site.url}/v1", api_key=TOKEN, max_retries=0) as client:
        yield client


def user(content):
    return {"role": "user", "content": content}


def complete(client, *messages, **settings):
    return client.chat.completions.create(model="digest", messages=list(messages) or [user(QUESTION)], **settings)


def text_of(completion):
    return completion.choices[0].message.content


def test_the_vault_is_listed_as_a_model(client):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("digest").id] == ["digest"]
    with pytest.raises(openai.AuthenticationError, match="token"):
        client.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
        client.embeddings.create(model="digest", input="dinghy")


def test_a_reply_has_its_sources_whether_streamed_or_not(site, client):
    site.script(says("The dinghy is moored ", "at Gull Creek [1]."))
    whole = complete(client)
    assert text_of(whole).startswith("The dinghy is moored at Gull Creek [1].\n\n---\n\nSources:\n\n- [1] [Boat.md:1")
    assert text_of(whole).endswith("(obsidian://open?vault=Notes&file=Boat.md)")
    assert whole.choices[0].finish_reason == "stop"
    assert [source["file_path"] for source in whole.digest["sources"]] == ["Boat.md"]

    *chunks, last = complete(client, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == text_of(whole)
    assert [chunk.choices[0].finish_reason for chunk in chunks] == [None] * (len(chunks) - 1) + ["stop"]
    assert last.usage.total_tokens == last.usage.prompt_tokens + last.usage.completion_tokens > 0
    assert "quetzal" not in site.model.posts[0].text


def test_earlier_messages_are_the_conversation(site, client):
    first = text_of(complete(client))
    system = {"role": "system", "content": [{"type": "text", "text": "Answer as a sailor would."}]}
    follow_up = user([{"type": "text", "text": "Which buoy is it on?"}])
    complete(client, system, user(QUESTION), {"role": "assistant", "content": first}, follow_up, max_tokens=33)
    sent = site.model.posts[-1].body
    instructions, asked, answered, last = (message["content"] for message in sent["messages"])
    assert "Answer as a sailor would." in instructions
    assert (asked, answered) == (QUESTION, "The dinghy is moored at Gull Creek.")
    assert "buoy seven" in last
    assert sent.get("max_tokens", sent.get("max_completion_tokens")) == 33


def test_a_note_that_copilot_attaches_is_read_but_not_searched_for(site, client):
    attached = "<active_note>Runner beans, sown in May beside the shed, need canes.</active_note>"
    reply = complete(client, user(f"{attached}\n\n---\n\n[User query]:\n\n{QUESTION}"))
    assert reply.digest["prompt"] == QUESTION
    assert "need canes" in site.model.posts[0].text
    assert [source["file_path"] for source in reply.digest["sources"]] == ["Boat.md"]


def test_instructions_that_fill_the_window_are_refused(site, client):
    with pytest.raises(openai.BadRequestError, match="window") as refusal:
        complete(client, {"role": "system", "content": "Be brief and kind. " * 40_000}, user(QUESTION))
    print(refusal.value.body)
    assert site.model.posts == []


def test_open_webui_gets_its_title_with_no_notes_or_sources(site, client):
    site.script('{"title": "Moorings"}')
    chore = f"### Task:\nGive this chat a title.\n<chat_history>\nUSER: {QUESTION}\n</chat_history>"
    assert text_of(complete(client, user(chore))) == '{"title": "Moorings"}'
    assert "Gull Creek" not in site.model.posts[0].text


def test_it_never_writes(site, client, web_vault):
    def files():
        return {file: file.read_bytes() for file in web_vault.rglob("*.md")}

    before = files()
    for prompt in ("Create a note called Rope about the dinghy", "Add buy paint to [[Boat]]"):
        site.script(calls(("WriteFile", {"path": "Rope.md", "content": "Rope.", "mode": "create"})), "Done.")
        complete(client, user(prompt))
        assert "WriteFile" not in str([post.body.get("tools") for post in site.model.posts])
    assert files() == before
    assert site.workspace.saved_chats.recent() == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"messages": []}, "must end with"),
        ({"messages": "hello"}, "must be an array"),
        ({"messages": [{"role": [], "content": "x"}]}, "'role' is one of"),
        ({"messages": [user(" ")]}, "empty"),
        ({"messages": [user(7)]}, "array of parts"),
        ({"messages": [user([{"type": "image_url", "image_url": {"url": "data:,"}}])]}, "only text"),
        ({"n": 2}, "one answer"),
        ({"max_tokens": 0}, "1 or more"),
        ({"response_format": {"type": "json_object"}}, "answers in text"),
        ({"tool_choice": "required"}, "none of a client's tools"),
    ],
)
def test_what_cannot_be_done_is_refused(client, settings, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as refusal:
        client.chat.completions.create(**{"model": "digest", "messages": [user(QUESTION)], **settings})
    assert refusal.value.type == "invalid_request_error"


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b"[" * 100_000], ids=["empty", "array", "binary", "deep"])
def test_a_body_that_is_no_object_is_refused(site, body):
    assert site.http.post("/v1/chat/completions", content=body).json()["error"]["code"] == "invalid_request"


def test_half_a_character_is_no_failure(site):
    body = rb'{"messages": [{"role": "user", "content": "Where is the dinghy \ud83d"}]}'
    assert site.http.post("/v1/chat/completions", content=body).status_code == 200


def test_the_models_failures_and_limits_reach_the_client(site, client):
    site.script(fails(400, "no such weights"))
    for streamed in (False, True):
        with pytest.raises(openai.InternalServerError, match="no such weights"):
            complete(client, stream=streamed)
    site.script(Response([delta(content="The dinghy is moored "), {"error": {"message": "out of memory"}}]))
    with pytest.raises(openai.APIError, match="out of memory"):
        list(complete(client, stream=True))
    site.script(says("The dinghy", finish="length"))
    assert complete(client).choices[0].finish_reason == "length"


def test_a_client_that_leaves_stops_the_model(site, client):
    site.script(held := HeldReply())
    with complete(client, stream=True) as chunks:
        next(chunks)
    assert held.ended.wait(WAIT_SECONDS)

    site.script(held := HeldReply(start=""))
    with pytest.raises(openai.APITimeoutError):
        complete(client, timeout=1)
    assert not held.started.is_set() or held.ended.wait(WAIT_SECONDS)


def test_twenty_clients_each_get_their_own_answer(site, client):
    site.script(lambda request: f"Ticket {request.text.rpartition('ticket ')[2][:3]}.")
    with ThreadPoolExecutor(20) as clients:
        replies = list(clients.map(lambda at: complete(client, user(f"{QUESTION} ticket {at}")), range(100, 120)))
    assert [text_of(reply)[:11] for reply in replies] == [f"Ticket {at}." for at in range(100, 120)]
    assert [post.text.count("ticket ") for post in site.model.posts] == [1] * 20


def test_a_full_queue_refuses_but_lists_and_search_do_not_wait(site, client, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_FOR_MODEL", 1)
    site.script(held := HeldReply(), "The dinghy is moored at Gull Creek.")
    with site.turn(QUESTION) as first, ThreadPoolExecutor(2) as clients:
        until(first, "text")
        others = as_completed([clients.submit(complete, client, stream=False) for _ in range(2)])
        refusal = next(others).exception()
        assert isinstance(refusal, openai.RateLimitError)
        assert refusal.response.headers["retry-after"]
        try:
            assert "Varnish the oars" in text_of(complete(client, user("What tasks are open?"), timeout=20))
            assert site.http.get("/api/search", params={"q": "beans"}).json()["results"][0]["title"] == "Beans"
        finally:
            held.release.set()
        assert "Gull Creek" in text_of(next(others).result())


@given(st.lists(st.sampled_from(["!", "[x](u)", "<", "im", "g", " src=u>", "\\", "a < b", "style", "!["])))
def test_no_image_survives_however_the_text_is_cut(pieces):
    breaker, text = ImageBreaker(), "".join(pieces)
    sent = "".join(map(breaker.add, pieces)) + breaker.add("", is_last=True)
    assert sent == ImageBreaker().add(text, is_last=True)
    assert sent.replace("\u2060", "") == text
    assert not any(opening in sent for opening in ("![", "<img ", "<style"))
