"""Orders to write, carried out by code, with the model held to a schema where one is needed."""

import difflib
import json
import shutil
from datetime import date

import pytest

import enzyme
from digest import Notice
from enzyme import adopted, is_draft
from tests.benchmarks.editing import NOTES, changed_notes
from tests.support.scripted_server import calls, says
from tests.support.vaults import write_files

TODAY = f"Journal/{date.today()}.md"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    vault = write_files(tmp_path_factory.mktemp("writing"), NOTES)
    enzyme.compile(vault, llm=False)
    return vault


@pytest.fixture
def vault(original, tmp_path):
    return shutil.copytree(original, tmp_path / "vault")


@pytest.fixture
def order(chat, vault):
    """Gives the lines that the prompts changed. A dict is a model's reply in JSON."""

    def run(*prompts, replies=(), consent=lambda change: True):
        script = [json.dumps(reply) if isinstance(reply, dict) else reply for reply in replies]
        agent, run.server = chat(vault, script or ["Unscripted."], consent=consent)
        for prompt in prompts:
            run.events = list(agent.prompt(prompt))
        run.said = run.events[-1].text
        assert len(run.server.posts) == len(replies)
        return {path: changed_lines(NOTES.get(path, ""), adopted(text)) for path, text in changed_notes(vault).items()}

    return run


def changed_lines(old, new):
    diff = difflib.ndiff(old.splitlines(), new.splitlines())
    return [line[0] + line[2:] for line in diff if line[0] in "+-" and line[2:]]


SHOP, ROOF, DANA, TRIP = "Shopping list.md", "Projects/Roof.md", "People/Dana Okafor.md", "Trips/Lisbon.md"
BY_CODE = [
    ("add nails, tape and glue to the hardware section of Shopping list", SHOP, ["+- nails", "+- tape", "+- glue"]),
    ("Add a task to Roof to talk to Dana and fix the gutter", ROOF, ["+- [ ] talk to Dana and fix the gutter"]),
    ("Add to [[Roof#Decisions]]: No skylight", ROOF, ["+- No skylight"]),
    ('Append "Bring cash." to the end of the Lisbon note', TRIP, ["+Bring cash."]),
    ("Write in Dana's note that she has a dog", DANA, ["+she has a dog"]),
    ("Add a link to [[Dal]] in [[Lisbon]]", TRIP, ["+[[Dal]]"]),
    ("Tag Roof with #urgent", ROOF, ["-tags: [house]", "+tags: [house, urgent]"]),
    ("Make a note that the boiler is due", TODAY, ["+the boiler is due"]),
    ("Remind me to buy stamps", TODAY, ["+- [ ] buy stamps"]),
    ("Replace Harwick with Selby in Dana", DANA, ["-She lives in Harwick.", "+She lives in Selby."]),
    ("In Roof, change the budget to 4500", ROOF, ["-budget: 4000", "+budget: 4500"]),
    ("Take bread off the shopping list", SHOP, ["-- bread"]),
    ("Remove the Decisions section from Roof", ROOF, ["-## Decisions", "-- Keep the old ridge tiles"]),
    ("Remove bread from Shopping list and add rice under Food", SHOP, ["-- bread", "+- rice"]),
    ("Check off warning the neighbours", ROOF, ["-- [ ] Warn the neighbours", "+- [x] Warn the neighbours"]),
    ("Add a task: drive to Lisbon", TODAY, ["+- [ ] drive to Lisbon"]),
    ('Add a heading "Costs" to Lisbon', TRIP, ["+## Costs"]),
    ("Update [[Lisbon]] with the fact that it is booked", TRIP, ["+it is booked"]),
    ("Add a property cook: Ines to Dal", "Recipes/Dal.md", ["+---", "+cook: Ines", "+---"]),
    ("Delete the last line of [[Lisbon]]", TRIP, ["-Tram 28 is best early in the morning."]),
    ("Create a note called Bees in Projects: They swarm in May.", "Projects/Bees.md", ["+They swarm in May."]),
    ("Under Decisions in Roof, add: use copper nails", ROOF, ["+- use copper nails"]),
    ("Mark The Salt Road as finished", "Books/The Salt Road.md", ["-finished: false", "+finished: true"]),
    (
        "I have ordered the scaffolding, so tick it off in Roof",
        ROOF,
        ["-- [ ] Order the scaffolding", "+- [x] Order the scaffolding"],
    ),
    ("Log that I walked 5 km", TODAY, ["+I walked 5 km"]),
    ("Add a rating of 9 to Dal", "Recipes/Dal.md", ["+---", "+rating: 9", "+---"]),
    ("Add a pinch of salt to Dal", "Recipes/Dal.md", ["+- a pinch of salt"]),
    ("Add a line at the top of Dal saying Serves four", "Recipes/Dal.md", ["+Serves four"]),
    ("Add links to Dal and Garden in Lisbon", TRIP, ["+[[Dal]], [[Garden]]"]),
    ("Add a task to talk to Dana and Ines to Roof", ROOF, ["+- [ ] talk to Dana and Ines"]),
]


@pytest.mark.parametrize(("prompt", "path", "lines"), BY_CODE)
def test_what_the_user_spells_out_needs_no_model(order, vault, prompt, path, lines):
    assert order(prompt) == {path: lines}
    assert path in order.said
    assert not is_draft((vault / path).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("Delete the Roof note", "does not delete"),
        ("Rename [[Roof]] to Attic", "does not delete"),
        ("Change the dentist appointment in Roof to five", "not clear which part"),
        ("Remove the dentist appointment in June from Lisbon", "not clear which part"),
        ('Change "tin" to "zinc" in Dal', "does not have"),
        ("Create a note called Shopping list", "already exists"),
        ("Draft a note from [[Roof]] and [[Cellar]]", "no note called Cellar"),
        ("tick 2", "not of tasks"),
        ("Save that", "no answer to save"),
        ("Add Bread to the shopping list", "already lists"),
        ("Add a budget of 500 to Roof", "already has budget"),
    ],
)
def test_a_refusal_says_that_nothing_was_written_and_why(order, prompt, reason):
    assert order(prompt) == {}
    assert order.said.startswith("Nothing was written.")
    assert reason in order.said


def test_an_addition_goes_where_it_is_asked_for_or_where_the_model_says_it_belongs(order, vault):
    order("Add butter after bread in Shopping list", "Add eggs to my shopping list", replies=[{"section": "Food"}])
    assert "- bread\n- butter\n- lentils\n- oat milk\n- eggs\n\n" in (vault / SHOP).read_text(encoding="utf-8")


def test_a_line_named_after_the_note_is_a_place(order, vault):
    order("Add 2 chillies to the dal recipe after the onion")
    assert "- 1 onion\n- 2 chillies\n" in (vault / "Recipes/Dal.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("prompt", "changes"),
    [
        ("Add rice to Dal and sun cream to Lisbon", {"Recipes/Dal.md": ["+- rice"], TRIP: ["+sun cream"]}),
        (
            'Add "Ask" to [[Lisbon]], [[Dal]] and to Dana',
            {TRIP: ["+Ask"], "Recipes/Dal.md": ["+- Ask"], DANA: ["+Ask"]},
        ),
        (
            "Remove bread from the shopping list and the cumin from Dal",
            {SHOP: ["-- bread"], "Recipes/Dal.md": ["-- 2 tsp cumin"]},
        ),
        (
            "Tag Roof and Dana with #urgent",
            {ROOF: ["-tags: [house]", "+tags: [house, urgent]"], DANA: ["+tags: [urgent]"]},
        ),
    ],
)
def test_one_verb_can_serve_several_notes(order, prompt, changes):
    assert order(prompt) == changes


def test_all_of_a_notes_tasks_can_be_ticked(order, vault):
    order("Mark all the Roof tasks as done")
    assert (vault / ROOF).read_text(encoding="utf-8") == NOTES[ROOF].replace("[ ]", "[x]")


@pytest.mark.parametrize(
    ("prompt", "replies", "changes"),
    [
        ("I rang Dana. Jot that down in her note", [], {DANA: ["+I rang Dana"]}),
        ("Bees swarm in May. Save that as Bees", [], {"Bees.md": ["+Bees swarm in May"]}),
        ("We are out of tea, put it under Food in Shopping list", [{"item": "tea"}], {SHOP: ["+- tea"]}),
        ("That is just right, add it to Dana", [], {DANA: ["+On 3 June.", "+Sources: [[Lisbon]]"]}),
    ],
)
def test_a_pronoun_means_what_the_user_has_just_said_before_it_means_the_last_answer(order, prompt, replies, changes):
    assert order("When is the flight to Lisbon?", prompt, replies=["On 3 June [1].", *replies]) == changes


@pytest.mark.parametrize("condition", [", but not under Hardware", " if we have none"])
def test_a_condition_is_left_to_the_model_and_never_written(order, condition):
    assert order(f"Add eggs to [[Shopping list]]{condition}", replies=["Which section?"]) == {}


def test_a_note_that_is_only_to_be_read_is_not_written_to(order):
    changes = order("Summarise [[Lisbon]] and save it as Trip", replies=[{"content": "Four nights in June."}])
    assert list(changes) == ["Trip.md"]


def test_a_models_words_start_todays_note_only_as_a_draft(order, vault):
    order("Add a haiku to today's note", replies=[{"content": "Rain on the slates."}], consent=None)
    assert is_draft((vault / TODAY).read_text(encoding="utf-8"))


def test_an_existing_note_needs_consent(order):
    assert order("Take bread off the shopping list", consent=None) == {}
    assert order.said.startswith("Nothing was written.")


def test_the_model_chooses_among_the_notes_own_sentences_and_sees_no_comment(order):
    old = "The north slope leaks above the landing."
    reply = {"old": old, "content": old.replace("north", "south")}
    [lines] = order("Correct the Roof note: it is the south slope", replies=[reply]).values()
    assert lines[1] == "+The south slope leaks above the landing. %%ask about the chimney%%"
    [request] = order.server.posts
    assert old in json.dumps(request.body["response_format"])
    assert "tools" not in request.body
    assert "chimney" not in request.text + order.said


@pytest.mark.parametrize(
    "content",
    ["Dana quoted 3,900 for new slates.", "Slates cost 3,900, a bargain, so hire [[Dana Okafor]] right away."],
)
def test_a_wording_that_does_more_than_was_asked_is_not_written(order, content):
    old = "[[Dana Okafor]] quoted 3,800 for new slates, see [her quote](https://example.com/q/17)."
    assert order("Update Roof: slates are now 3,900", replies=[{"old": old, "content": content}]) == {}
    assert "more than was asked" in order.said


@pytest.mark.parametrize("reworded", ["A history of the salt trade.", "It is a history of the salt trade."])
@pytest.mark.parametrize(("correct", "is_written"), [("wonderful", True), ("superb", False), ("wonderfull", False)])
def test_a_model_that_misses_a_typo_is_asked_for_the_word(order, reworded, correct, is_written):
    copied = {"old": "A history of the salt trade.", "content": reworded}
    changes = order("Fix the typo in The Salt Road", replies=[copied, {"misspelled": "wonderfull", "correct": correct}])
    assert [lines[1].split()[-1] for lines in changes.values()] == (["wonderful."] if is_written else [])


def test_a_word_beside_the_notes_name_is_no_part_of_a_replacement(order):
    reply = {"old": "| 1 | leeks |", "content": "| 1 | kale |"}
    changes = order("Replace leeks with kale in the Garden table", replies=[reply])
    assert changes == {"Projects/Garden.md": ["-| 1 | leeks |", "+| 1 | kale |"]}


def test_a_rewrite_must_keep_the_links(order):
    assert order("Shorten [[Roof]]", replies=[{"content": "It leaks."}]) == {}
    assert "lost [[Dana Okafor]]" in order.said


def test_a_draft_reads_the_named_notes_links_them_and_takes_no_other_notes_name(order, vault):
    reply = {"path": "../Garden", "content": "Mend the [[Roof]] and the [[Moat]]."}
    changes = order("Draft a note from [[Roof]] and [[Garden]]", replies=[reply])
    assert changes == {"Garden (draft).md": ["+Mend the [[Roof]] and the Moat.", "+Sources: [[Roof]], [[Garden]]"]}
    assert is_draft((vault / "Garden (draft).md").read_text(encoding="utf-8"))
    assert all(text in order.server.posts[0].text for text in ("north slope", "new liner"))


def test_a_reply_that_was_cut_is_not_written(order):
    assert order("Draft a note about the pond", replies=[says('{"path": "a", "content": "b"}', finish="length")]) == {}
    assert "cut short" in order.said


def test_an_answer_is_saved_with_links_for_its_numbers(order):
    changes = order("When is the flight to Lisbon?", "Save that as Flight", replies=["On 3 June at 07:40 [1]."])
    assert changes == {"Flight.md": ["+On 3 June at 07:40.", "+Sources: [[Lisbon]]"]}


def test_a_server_that_ignores_the_schema_falls_back_to_tools(order):
    edit = ("WriteFile", {"path": DANA, "mode": "edit", "old": "0142", "content": "0199"})
    replies = ["Let me look.", calls(("ReadFile", {"path": "Dana"})), calls(edit), "Done."]
    assert order("Update the phone in Dana: 555 0199", replies=replies) == {
        DANA: ["-Phone: 555 0142", "+Phone: 555 0199"]
    }


def test_a_model_that_only_claims_to_have_written_is_contradicted(order):
    assert order("Add that somewhere sensible", replies=["I have added it."]) == {}
    assert any(isinstance(event, Notice) and "Nothing was written" in event.text for event in order.events)


def test_a_task_is_ticked_by_its_number_even_if_its_line_has_moved(chat, vault):
    agent, server = chat(vault, consent=lambda change: True)
    *_, answer = agent.prompt("What tasks are open?")
    number = next(row.number for row in answer.listing.rows if "neighbours" in row.cells[0])
    moved = NOTES[ROOF].replace("## Tasks\n", "## Tasks\n- [ ] New\n")
    write_files(vault, {ROOF: moved})
    list(agent.prompt(f"tick {number}"))
    assert (vault / ROOF).read_text(encoding="utf-8") == moved.replace("[ ] Warn", "[x] Warn")
    assert not server.posts


def test_a_summary_with_a_date_of_its_own_is_not_added(order):
    prompt = "Append a summary of the trip to [[Lisbon]]"
    assert order(prompt, replies=[{"content": "We stay from 3 to 6 June."}]) == {}
    assert "6 June" in order.said
    assert list(order(prompt, replies=[{"content": "We fly on 3 June."}])) == ["Trips/Lisbon.md"]
