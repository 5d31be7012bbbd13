import threading

import pytest

import enzyme
from digest import Answer, Notice, Prefetched, Text, Tool, ToolFinished, ToolStarted
from digest.core.fixed_prompt import MEMORY_FILE
from digest.core.intent import read_intent
from enzyme.models.chat import ModelError
from tests.support.scripted_server import Response, calls, delta, fails, says, stream

MOORING = "Where is the dinghy moored?"
ABSENT = "Who composed the zarzuela Qwxlorp?"
NO_TOOLS = {"/props": {"default_generation_settings": {"n_ctx": 8192}, "chat_template_caps": {"supports_tools": False}}}


def answer(agent, prompt):
    *_, last = agent.prompt(prompt)
    return last


def latest(server):
    return server.posts[-1].body["messages"][-1]["content"]


def test_one_call_answers_from_evidence_fetched_before_it(chat, vault):
    agent, server = chat(vault, [says("At Gull ", "Creek [1].")])
    events = list(agent.prompt(MOORING))
    assert [type(event) for event in events] == [Prefetched, Text, Text, Answer]
    assert len(server.posts) == events[-1].usage.model_calls == 1
    assert "[1] Boat.md" in latest(server)
    assert "buoy seven" in latest(server)
    assert "%%" not in latest(server)
    [source] = events[-1].sources
    assert (source.file_path, source.line_end, events[-1].cited) == ("Boat.md", 6, True)
    assert source.url == f"obsidian://open?vault={vault.name}&file=Boat.md"


def test_a_notes_own_definition_reaches_the_model(chat, vault):
    agent, server = chat(vault)
    assert answer(agent, "What is a sandwich?").sources[0].file_path == "Glossary.md"
    assert "between two holidays" in latest(server)


@pytest.mark.parametrize(
    ("text", "cited", "unverified"),
    [
        ("Yes [1, 99].", True, ["[99]"]),
        ("See [x](#1) and [[No Such Note]].", False, ["[x](#1)", "[[No Such Note]]"]),
        ("See [[Boat|it]], Boat.md and [it](Boat.md).", True, []),
        ("See Invented.md or [this](https://example.org).", False, ["Invented.md", "[this](https://example.org)"]),
        ("In [2024], `rows[77]` and rows[0] were - [x] done at [10:30].", False, []),
        ("[1 and 91], [92, p. 2], [93: Fake], 【94†source】, [0].", True, ["[91]", "[92]", "[93]", "[94]", "[0]"]),
        ("See Other/Boat.md and [[Other/Boat]].", False, ["Other/Boat.md", "[[Other/Boat]]"]),
        ("See [[Pipit]].", True, []),
        (r"[[Boat\|it]], [a](Boat.md#Boat), [b](<Boat.md>), [c](obsidian://open?vault=v&file=Boat.md)", True, []),
    ],
)
def test_citations_are_checked_against_what_was_shown(chat, vault, text, cited, unverified):
    result = answer(chat(vault, [text])[0], MOORING)
    assert (result.cited, result.unverified) == (cited, unverified)
    assert result.sources[0].file_path == "Boat.md"


def test_naming_a_note_cites_the_excerpts_under_that_heading_or_else_all_of_them(chat, compiled):
    vault = compiled({"Zebra.md": "# Food\n\nThe zebra eats grass.\n\n# Sleep\n\nThe zebra sleeps standing up.\n"})
    for text, headings in (("[[Zebra#sleep]]", ["Sleep"]), ("[[Zebra]]", ["Food", "Sleep"])):
        assert sorted(it.heading for it in answer(chat(vault, [text])[0], "zebra habits").sources) == headings


def test_the_sources_of_a_failed_turn_cannot_be_cited(chat, vault):
    agent, _ = chat(vault, [fails(400, "no"), "It is so [1]."])
    with pytest.raises(ModelError):
        answer(agent, MOORING)
    assert answer(agent, "Hello").unverified == ["[1]"]


def test_a_corrected_line_is_shown_again(chat, compiled):
    vault = compiled({"Flat.md": "The flat's rent is 9500"})
    agent, server = chat(vault)
    answer(agent, "What is the flat's rent?")
    (vault / "Flat.md").write_text("The flat's rent is 950")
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


def test_when_the_vault_has_nothing_both_model_and_user_are_told(chat, vault):
    agent, server = chat(vault, ["It was Bach."])
    result = answer(agent, ABSENT)
    assert "No note matches" in latest(server)
    assert (result.nothing_found, result.sources) == (True, [])


def test_a_model_without_tools_is_grounded_and_cannot_invent_from_nothing(chat, vault):
    agent, server = chat(vault, ["At Gull Creek [1]."], NO_TOOLS)
    assert "found nothing" in answer(agent, ABSENT).text
    assert server.posts == []
    assert answer(agent, MOORING).cited
    assert "tools" not in server.posts[0].body


@pytest.mark.parametrize("prompt", ["Hello there!", "What's on my mind lately?", "thanks"])
def test_greetings_are_answered_from_the_overview(chat, vault, prompt):
    agent, server = chat(vault)
    assert not answer(agent, prompt).nothing_found
    assert latest(server) == prompt
    assert "Overview: 4 notes" in server.posts[0].text


@pytest.mark.parametrize(
    ("prompt", "query"),
    [
        ("Tell me more", "the dinghy"),
        ("why?", "the dinghy"),
        ("How much did it cost?", "How much did it cost? the dinghy"),
        ("What did Ada do with her bees?", "What did Ada do with her bees?"),
        ("Tell me more about beans", "Tell me more about beans"),
        ("What did I write this week?", "What did I write this week?"),
        ("hello world program", "hello world program"),
        ("Who is Will?", "Who is Will?"),
        ("TELL ME MORE", "the dinghy"),
        ("🌱", "🌱"),
    ],
)
def test_a_follow_up_keeps_its_topic_and_a_new_question_does_not(prompt, query):
    assert read_intent(prompt, "the dinghy").query == query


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
        assert later.body["tools"] == earlier.body["tools"]
    assert server.posts[-1].text.count("buoy seven") == 1


@pytest.mark.parametrize("rounds", [1, 3])
def test_after_its_rounds_the_model_must_answer(chat, vault, rounds):
    def eager(request):
        return "Done." if request.body["tool_choice"] == "none" else calls(("VaultSearch", {"query": "beans"}))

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


def test_memory_joins_the_prompt_within_a_cap_and_as_text(chat, vault):
    (vault / MEMORY_FILE).parent.mkdir(parents=True)
    (vault / MEMORY_FILE).write_text("Call me {{ 6 * 7 }}. " + "filler " * 5000)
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
    (vault / ".enzymeignore").write_text("Boat.md\n")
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
        (vault / name).write_text(f"{text} #hidden")
    answer(agent, "Hello")
    assert ["Okapi" in post.text for post in server.posts] == [True, False]


def test_a_newly_published_index_is_used_from_the_next_turn(chat, vault):
    agent, server = chat(vault)
    answer(agent, "Hello")
    (vault / "Kiln.md").write_text("The kiln fires at 1240 degrees.")
    enzyme.compile(vault)
    answer(agent, "How hot does the kiln fire?")
    assert "1240" in latest(server)
