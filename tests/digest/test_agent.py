import threading

import pytest

import enzyme
from digest import Answer, Notice, Prefetched, Text, Tool, ToolFinished, ToolStarted
from digest.core.fixed_prompt import MEMORY_FILE
from enzyme.models.chat import ModelError
from tests.digest.conftest import ABSENT, MOORING, NO_TOOLS, answer, latest
from tests.support.scripted_server import Response, calls, delta, fails, says, stream
from tests.support.vaults import write_files


def test_one_call_answers_from_evidence_fetched_before_it(chat, vault):
    agent, server = chat(vault, [says("At Gull ", "Creek [1].")])
    events = list(agent.prompt(MOORING))
    assert [type(event) for event in events] == [Prefetched, Text, Text, Answer]
    assert len(server.posts) == events[-1].usage.model_calls == 1
    assert "Boat.md" in latest(server)
    assert "buoy seven" in latest(server)
    assert "%%" not in latest(server)
    [source] = events[-1].sources
    assert (source.file_path, source.line_end, events[-1].cited) == ("Boat.md", 6, True)
    assert source.url == f"obsidian://open?vault={vault.name}&file=Boat.md"


def test_a_notes_own_definition_reaches_the_model(chat, vault):
    agent, server = chat(vault)
    assert answer(agent, "What is a sandwich?").sources[0].file_path == "Glossary.md"
    assert "between two holidays" in latest(server)


def test_the_sources_of_a_failed_turn_cannot_be_cited(chat, vault):
    agent, _ = chat(vault, [fails(400, "no"), "It is so [1]."])
    with pytest.raises(ModelError):
        answer(agent, MOORING)
    assert answer(agent, "Hello").unverified == ["[1]"]


def test_a_corrected_line_is_shown_again(chat, compiled):
    vault = compiled({"Flat.md": "The flat's rent is 9500"})
    agent, server = chat(vault)
    answer(agent, "What is the flat's rent?")
    (vault / "Flat.md").write_text("The flat's rent is 950", encoding="utf-8")
    enzyme.compile(vault)
    answer(agent, "What is the flat's rent?")
    assert "rent is 950\n" in latest(server)


def test_a_full_window_is_not_taken_for_an_empty_vault(chat, vault):
    agent, server = chat(vault, max_context=4096)
    agent.warm()
    prompt = MOORING
    while agent.context.room(prompt) > 40:
        prompt += f" {MOORING}"
    *events, last = agent.prompt(prompt)
    assert any(isinstance(event, Notice) and "no room" in event.text for event in events)
    assert not last.nothing_found
    assert "No note matches" not in latest(server)


def test_weak_matches_are_shown_and_marked_to_both_model_and_user(chat, vault):
    agent, server = chat(vault, ["It was Bach."])
    found, *_, result = agent.prompt(ABSENT)
    assert "No note matches this well" in latest(server)
    assert (found.weak, result.weak, result.nothing_found, result.cited) == (True, True, True, False)
    assert 0 < len(found.sources) <= 3
    assert [flag.text for flag in result.flags] == ["Bach"]


def test_a_model_with_nothing_to_read_and_no_tools_is_not_asked(chat, vault):
    agent, server = chat(vault, pages=NO_TOOLS)
    result = answer(agent, "What did I write in March 1987?")
    assert (result.nothing_found, result.flags, server.posts) == (True, [], [])


def test_a_model_that_declines_is_not_flagged_for_it(chat, vault):
    result = answer(chat(vault, ["The notes do not say what colour it is."])[0], "What colour is the dinghy?")
    assert (result.declined, result.nothing_found, result.flags) == (True, True, [])


@pytest.mark.parametrize("prompt", ["Hello there!", "thanks"])
def test_nothing_is_looked_up_for_a_greeting(chat, vault, prompt):
    agent, server = chat(vault, ["Hello! What would you like to know about Sunday's notes?"])
    result = answer(agent, prompt)
    assert (result.nothing_found, result.sources, result.flags, latest(server)) == (False, [], [], prompt)


def test_a_question_made_only_of_small_words_is_searched(chat, compiled, notes):
    agent, server = chat(compiled(notes | {"Papers.md": "My will is in the blue folder, in the bureau."}))
    answer(agent, "Where is my will?")
    assert "blue folder" in latest(server)


def test_tell_me_more_brings_evidence_that_the_chat_lacks(chat, example_vault):
    agent, _ = chat(example_vault)
    first, *_ = agent.prompt("Restoring Pipit")
    second, *_ = agent.prompt("tell me more")
    assert second.query == "Restoring Pipit"
    assert {source.number for source in second.sources} - {source.number for source in first.sources}


def test_requests_only_ever_grow_and_repeat_no_evidence(chat, vault):
    agent, server = chat(vault, ["One.", calls(("VaultSearch", {"query": "dinghy"})), "Two.", "Three."])
    for prompt in (MOORING, "When were the beans sown?", MOORING):
        answer(agent, prompt)
    for earlier, later in zip(server.posts, server.posts[1:], strict=False):
        assert later.body["messages"][: len(earlier.body["messages"])] == earlier.body["messages"]
    assert server.posts[-1].text.count("buoy seven") == 1


@pytest.mark.parametrize("rounds", [1, 3])
def test_after_its_rounds_the_model_must_answer(chat, vault, rounds):
    def eager(request):
        return "Done." if request.body.get("tool_choice") == "none" else calls(("VaultSearch", {"query": "beans"}))

    events = list(chat(vault, eager, tool_rounds=rounds)[0].prompt(MOORING))
    assert sum(isinstance(event, ToolStarted) for event in events) == rounds
    assert (events[-1].text, events[-1].usage.model_calls) == ("Done.", rounds + 1)


def test_a_model_that_never_stops_calling_is_cut_off_and_the_chat_goes_on(chat, vault):
    agent, server = chat(vault, [*[calls(("VaultSearch", {"query": "beans"}))] * 3, "Fine."])
    with pytest.raises(ModelError, match="before it answered"):
        answer(agent, MOORING)
    assert answer(agent, MOORING).text == "Fine."
    roles = [message["role"] for message in server.posts[-1].body["messages"]]
    assert roles == ["system", "user", *["assistant", "tool"] * 3, "assistant", "user"]


@pytest.mark.parametrize("preamble", ["Let me search again.", f"Let me {list(range(70))} search again."])
def test_text_beside_a_call_that_was_not_allowed_is_not_the_answer(chat, vault, preamble):
    search = calls(("VaultSearch", {"query": "beans"}))
    agent, server = chat(vault, [search, Response([delta(content=preamble), *search.pieces]), "At Gull Creek."])
    events = list(agent.prompt(MOORING))
    assert events[-1].text == "At Gull Creek."
    assert "tools" not in server.posts[-1].body
    was_streamed = any(isinstance(event, Text) and "search again" in event.text for event in events)
    assert was_streamed == (len(preamble) > 200) == any(isinstance(event, Notice) for event in events)


def test_a_call_written_as_text_is_run_and_never_shown(chat, vault):
    markup = '<tool_call>{"name": "ReadFile", "arguments": {"path": "Beans"}}</tool_call>'
    agent, server = chat(vault, [says(*markup), "In May."])
    assert "".join(event.text for event in agent.prompt("Hello") if isinstance(event, Text)) == "In May."
    assert "ninth of May" in latest(server)


def test_custom_tools_run_and_their_failures_go_to_the_model(chat, vault):
    numbers = {"type": "object", "properties": {"a": {"type": "number"}}, "required": ["a"]}
    script = [calls(("Invert", {"a": 4}), ("Invert", {"a": 0})), "Done."]
    agent, _ = chat(vault, script, tools=[Tool("Invert", "One over a.", numbers, lambda a: str(1 / a))])
    results = [(event.result, event.failed) for event in agent.prompt("Hello") if isinstance(event, ToolFinished)]
    assert results == [("0.25", False), ("Error: division by zero", True)]


def test_cancelling_keeps_the_text_so_far_and_the_chat(chat, vault):
    release = threading.Event()
    agent, server = chat(vault, [stream(delta(content="At"), release.wait), "Again."])
    for event in agent.prompt(MOORING):
        if isinstance(event, Text):
            threading.Thread(target=agent.cancel).start()
    release.set()
    assert (event.text, event.finish) == ("At", "cancelled")
    assert answer(agent, "go on").text == "Again."
    assert server.posts[-1].body["messages"][2] == {"role": "assistant", "content": "At"}


def test_cancelling_before_the_first_event_sends_nothing(chat, vault):
    agent, server = chat(vault)
    events = agent.prompt(MOORING)
    agent.cancel()
    assert list(events)[-1].finish == "cancelled"
    assert server.posts == []


def test_cancelling_before_a_tool_runs_writes_nothing(chat, vault):
    agent, _ = chat(vault, [calls(("WriteFile", {"path": "New.md", "content": "x"})), "Done."])
    for event in agent.prompt("Hello"):
        if isinstance(event, ToolStarted):
            agent.cancel()
    assert event.finish == "cancelled"
    assert not (vault / "New.md").exists()


@pytest.mark.parametrize("failure", [fails(400, "no"), says(""), Response([delta(content="Half")])])
def test_the_chat_survives_a_failed_turn_with_its_evidence(chat, vault, failure):
    agent, server = chat(vault, [failure, "At Gull Creek [1]."])
    with pytest.raises(ModelError):
        answer(agent, MOORING)
    assert answer(agent, MOORING).cited
    assert server.posts[-1].text.count("buoy seven") == 1


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_memory_is_read_in_any_encoding_that_a_note_may_have(chat, vault, encoding):
    write_files(vault, {".digest/memory/MEMORY.md": "Call me René.".encode(encoding)})
    agent, server = chat(vault)
    answer(agent, MOORING)
    assert "Call me René." in server.posts[0].text


def test_memory_joins_the_prompt_within_a_cap_and_as_text(chat, vault):
    (vault / MEMORY_FILE).parent.mkdir(parents=True)
    (vault / MEMORY_FILE).write_text("Call me {{ 6 * 7 }}. " + "filler " * 5000, encoding="utf-8")
    agent, server = chat(vault)
    assert "Only the first 400 tokens" in next(agent.prompt("Hello")).text
    answer(agent, "Hello")
    assert "Call me {{ 6 * 7 }}." in server.posts[0].text
    assert server.posts[0].text.count("filler") < 400


def test_a_linked_memory_file_is_not_read(chat, vault):
    (vault / MEMORY_FILE).parent.mkdir(parents=True)
    (vault / MEMORY_FILE).symlink_to(vault / "Private/Diary.md")
    agent, server = chat(vault)
    answer(agent, "Hello")
    assert "quetzal" not in server.posts[0].text


def test_a_note_excluded_in_mid_chat_is_not_sent_again(chat, vault):
    agent, server = chat(vault, ["On buoy seven [1].", "Noted."])
    answer(agent, MOORING)
    (vault / ".enzymeignore").write_text("Boat.md\n", encoding="utf-8")
    assert any(isinstance(event, Notice) and "excluded" in event.text for event in list(agent.prompt(MOORING)))
    assert "buoy seven" not in server.posts[-1].text


@pytest.mark.parametrize("refreshed", [False, True])
def test_a_note_moved_into_an_excluded_folder_is_not_sent_again(chat, vault, refreshed):
    agent, server = chat(vault)
    answer(agent, MOORING)
    (vault / "Boat.md").rename(vault / "Private/Boat.md")
    if refreshed:
        enzyme.compile(vault)
    answer(agent, MOORING)
    assert "buoy seven" not in server.posts[-1].text


def test_a_note_that_was_embedded_in_an_excerpt_is_not_sent_again_once_excluded(chat, compiled, notes):
    vault = compiled(notes | {"Mooring.md": "The harbour mooring permit: ![[Permit]]", "Permit.md": "Code okapi."})
    agent, server = chat(vault, [calls(("ReadFile", {"path": "Mooring"})), "Noted."])
    answer(agent, "Hello")
    (vault / ".enzymeignore").write_text("Permit.md\n", encoding="utf-8")
    answer(agent, "Hello")
    assert ["okapi" in post.text for post in server.posts] == [False, True, False]


def test_a_long_chat_does_not_parse_its_notes_again_on_each_turn(chat, vault, monkeypatch):
    agent, _ = chat(vault)
    for prompt in (MOORING, "When were the beans sown?", "What is a sandwich?"):
        answer(agent, prompt)
    judged = []
    monkeypatch.setattr(enzyme.Vault, "allows", lambda _, path: judged.append(path) or True)
    for _ in range(5):
        answer(agent, "Hello")
    assert (judged, len(agent.context.transcript.exchanges)) == ([], 8)


def test_a_renamed_note_does_not_end_the_chat(chat, vault):
    agent, _ = chat(vault)
    answer(agent, MOORING)
    (vault / "Boat.md").rename(vault / "Dinghy.md")
    enzyme.compile(vault)
    answer(agent, "Hello")
    assert len(agent.context.transcript.exchanges) == 2


def test_notes_given_an_excluded_tag_leave_the_overview_at_once(chat, compiled, notes):
    visits = {f"Visit {n}.md": f"Talked with [[Dr Okapi]] about the biopsy, visit {n}." for n in range(4)}
    vault = compiled(notes | visits)
    agent, server = chat(vault)
    answer(agent, "Hello")
    for name, text in visits.items():
        (vault / name).write_text(f"{text} #hidden", encoding="utf-8")
    answer(agent, "Hello")
    assert ["Okapi" in post.text for post in server.posts] == [True, False]


def test_a_newly_published_index_is_used_from_the_next_turn(chat, vault):
    agent, server = chat(vault)
    answer(agent, "Hello")
    (vault / "Kiln.md").write_text("The kiln fires at 1240 degrees.", encoding="utf-8")
    enzyme.compile(vault)
    answer(agent, "How hot does the kiln fire?")
    assert "1240" in latest(server)
