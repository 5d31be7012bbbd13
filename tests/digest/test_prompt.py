"""What the model reads: evidence, dates, instructions, tools, and what it reads ahead."""

import json
from datetime import date

import pytest

from digest import Agent, Prefetched, Scope, Text
from digest.core.fixed_prompt import MEMORY_FILE
from digest.core.intent import asks_for_action
from enzyme import EnzymeError, with_dates_resolved
from tests.digest.conftest import MOORING, answer, latest, window
from tests.support.smollm import local_model
from tests.support.vaults import write_files
from tests.support.waiting import eventually

MONDAY = date(2023, 5, 8)


@pytest.mark.parametrize(
    ("words", "meaning"),
    [
        ("Yesterday", "7 May 2023"),
        ("the day before yesterday", "6 May 2023"),
        ("gestern", "7 May 2023"),
        ("last Friday", "Friday 5 May 2023"),
        ("last Monday", "Monday 1 May 2023"),
        ("next Tues", "Tuesday 9 May 2023"),
        ("last week", "the week before 8 May 2023"),
        ("next month", "June 2023"),
        ("last year", "2022"),
        ("3 days ago", "5 May 2023"),
        ("six months ago", "November 2022"),
        ("a few weeks ago", "a few weeks before 8 May 2023"),
    ],
)
def test_a_relative_date_is_spelled_out_no_more_exactly_than_it_was_given(words, meaning):
    assert with_dates_resolved(f"We met {words}.", MONDAY) == f"We met {words} (= {meaning})."


@pytest.mark.parametrize("text", ["the last week of term", "#today", "[[Today]]", "today's list", "a.org/tomorrow"])
def test_words_that_only_look_like_one_are_left_alone(text):
    assert with_dates_resolved(text, MONDAY) == text


def test_dates_are_resolved_for_the_model_alone_and_only_where_the_note_states_its_own(chat, compiled):
    notes = {"2023-05-08.md": "The kiln cracked yesterday.", "Pots.md": "The kiln was mended yesterday."}
    agent, server = chat(compiled(notes))
    found, *_ = agent.prompt("When did the kiln crack?")
    assert "Written on 8 May 2023:\nThe kiln cracked yesterday (= 7 May 2023)." in latest(server)
    assert "Pots.md:\nThe kiln was mended yesterday.\n" in latest(server)
    assert {source.content for source in found.sources} == set(notes.values())


def test_a_short_memory_file_is_said_again_after_the_question(chat, vault):
    write_files(vault, {MEMORY_FILE: "Answer in French."})
    agent, server = chat(vault)
    answer(agent, MOORING)
    assert "Answer in French." in latest(server).partition(MOORING)[2]
    assert server.posts[0].body["messages"][0]["content"].splitlines()[-1].startswith("Today is")


def test_a_small_model_gets_tools_once_it_is_told_to_act_and_then_keeps_them(chat, vault):
    agent, server = chat(vault, pages=window(8192))
    for prompt in (MOORING, "Search for oars", "What is a sandwich?"):
        answer(agent, prompt)
    agent.reset()
    answer(agent, MOORING)
    assert ["tools" in post.body for post in server.posts] == [False, True, True, False]
    assert "[1]" not in server.posts[0].text


def test_a_large_model_gets_tools_and_numbered_excerpts(chat, vault):
    agent, server = chat(vault, pages=window(128_000))
    answer(agent, MOORING)
    assert "tools" in server.posts[0].body
    assert "[1] Boat.md" in latest(server)


def test_a_question_about_writing_is_no_order_to_write():
    assert not any(map(asks_for_action, ["What did I write about oars?", "Which books did Ann read?"]))
    assert all(map(asks_for_action, ["Could you save that?", "Find the date, and add it to Boat"]))


def test_a_scope_holds_until_it_is_changed(chat, vault):
    agent, server = chat(vault, scope=Scope(folders=["Garden"]))
    answer(agent, MOORING)
    agent.scope = Scope()
    answer(agent, MOORING)
    assert ["buoy seven" in post.text for post in server.posts] == [False, True]


def test_this_note_is_the_one_open_in_obsidian_and_is_named(chat, vault):
    agent, _ = chat(vault)
    with pytest.raises(EnzymeError, match="No note is open"):
        answer(agent, "Summarise this note")
    write_files(vault, {".obsidian/workspace.json": json.dumps({"lastOpenFiles": ["Glossary.md"]})})
    for open_note, path in ((None, "Glossary.md"), ("Boat", "Boat.md")):
        found, *_ = agent.prompt("Summarise this note", open_note=open_note)
        assert (path in found.reading, {source.file_path for source in found.sources}) == (True, {path})
    with pytest.raises(EnzymeError, match="excluded"):
        list(agent.prompt("Summarise this note", open_note="Private/Diary.md"))


def test_code_answers_with_a_whole_numbered_list_and_opens_no_model(compiled):
    vault = compiled({"Jobs.md": "".join(f"- [ ] Paint fence panel {n}\n" for n in range(40)) + "- [x] Buy paint\n"})
    agent = Agent(vault, lambda: pytest.fail("a model was opened"))
    found, text, result = agent.prompt("What tasks are open?")
    assert (type(found), type(text), result.usage.model_calls) == (Prefetched, Text, 0)
    assert [row.line for row in agent.context.transcript.listing.rows] == list(range(1, 41))
    assert result.text.splitlines()[-1].startswith("40. Paint fence panel 39")
    assert result.text.endswith("[[Jobs]]")


def test_a_listed_note_that_becomes_excluded_is_not_sent_to_the_model(chat, compiled, notes):
    vault = compiled(notes | {"Clinic.md": "- [ ] Collect the biopsy result\n"})
    agent, server = chat(vault)
    assert "biopsy" in answer(agent, "What tasks are open?").text
    write_files(vault, {".enzymeignore": "Clinic.md\n"})
    answer(agent, "Hello")
    assert "biopsy" not in server.posts[0].text


def test_a_summary_of_part_of_a_note_says_how_much_and_reaches_its_end(chat, compiled):
    log = "\n\n".join(f"Gauge {n} at station {n * 7} read high that morning, said warden {n * 3}." for n in range(400))
    agent, server = chat(compiled({"Log.md": log}), pages=window(4096))
    found, *_ = agent.prompt("Summarise [[Log]]")
    assert 0 < found.coverage < 0.5
    assert f"{found.coverage:.0%}" in found.reading
    assert max(source.line_end for source in found.sources) > 600
    assert "Sum up" in latest(server)


def test_a_recorded_turn_can_be_followed_up_and_a_turn_taken_back(chat, vault):
    agent, server = chat(vault)
    agent.record(MOORING, "At a creek.")
    answer(agent, "Tell me more")
    assert "buoy seven" in latest(server)
    answer(agent, agent.take_back())
    assert server.posts[1].body["messages"] == server.posts[0].body["messages"]


def test_a_draft_never_goes_to_an_endpoint(chat, vault):
    agent, server = chat(vault)
    answer(agent, "Hello")
    agent.anticipate(MOORING)
    assert (len(server.posts), agent.context.read_ahead) == (1, [])


def test_what_was_read_ahead_for_a_draft_opens_the_real_prompt(vault, monkeypatch):
    with local_model() as model:
        starts = []
        monkeypatch.setattr(model, "warm", lambda messages, tools, user_start="": starts.append(user_start))
        agent = Agent(vault, model, max_tokens=1)
        agent.warm()
        agent.anticipate("Where is the dinghy")
        assert agent.context.transcript.ledger.by_number == {}
        answer(agent, "Where is the dinghy, and when were the beans sown?")
    sent = agent.context.messages()[1].content
    assert "buoy seven" in starts[-1]
    assert sent.startswith(starts[-1].partition("buoy seven")[0])
    assert (sent.count("buoy seven"), sent.count("ninth of May")) == (1, 1)


@pytest.mark.parametrize("is_reached", [True, False])
def test_a_drafts_order_is_kept_only_as_far_as_the_model_has_read(vault, monkeypatch, is_reached):
    with local_model() as model:
        starts, warm = [], model.warm
        monkeypatch.setattr(model, "warm", lambda messages, tools, user_start="": starts.append(user_start))
        agent = Agent(vault, model, max_tokens=1)
        agent.warm()
        agent.anticipate(MOORING)
        if is_reached:
            warm(agent.context.messages(), (), starts[-1])
            eventually(lambda: model.has_read(agent.context.messages(), (), starts[-1]), "it was not read")
        answer(agent, MOORING)
    sent = agent.context.messages()[1].content
    assert (sent.startswith("Boat.md"), sent.startswith(starts[-1])) == (True, is_reached)


def test_a_models_saved_state_is_deleted_when_the_rules_change(chat, vault, monkeypatch):
    agent, _ = chat(vault)
    folders = []
    monkeypatch.setattr(agent.model, "keep_state_in", folders.append)
    answer(agent, "Hello")
    write_files(folders[0], {"state": "saved"})
    answer(agent, "Hello")
    assert (folders[0] / "state").exists()
    write_files(vault, {".enzymeignore": "Garden/\n"})
    answer(agent, "Hello")
    assert not folders[0].exists()


def test_a_question_in_another_language_is_searched_for_in_the_models_english(chat, vault):
    question = "Wo ist die Jolle vertäut?"
    agent, server = chat(vault, [f"Here it is: {json.dumps({'english': MOORING})}", "In Gull Creek."])
    reply = answer(agent, question)
    assert (reply.sources[0].file_path, reply.weak, reply.usage.model_calls) == ("Boat.md", False, 2)
    assert MOORING in reply.reading
    assert f"Question: {question}" in latest(server)

    agent, _ = chat(vault, ["I cannot do that.", "The notes do not say."])
    assert answer(agent, question).declined
