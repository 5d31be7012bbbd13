import json
import random
import re
import shutil
import subprocess
import threading
import time

import pytest

import enzyme
from digest import Agent
from enzyme.compiler import model_work
from enzyme.compiler.prompting import line_pattern, strings_under
from tests.support.catalysts import ask_about_excerpts, catalyst_server, is_for_gist
from tests.support.scripted_server import ScriptedServer
from tests.support.vaults import enzyme_command, enzyme_json, everything_stored, paths, run_enzyme, write_files

VISIT = """\
[[Mara]]: Yesterday I finally sold the tandem bicycle to a neighbour for 240 pounds, after years of dithering.

[[Tomas]]: Goodness, that must leave plenty of empty space in your garage beside the freezer and the ladders.

[[Mara]]: Plenty. Next comes the piano, although shifting it down those narrow stairs frightens everybody involved.

[[Tomas]]: My own news is duller: I started learning Portuguese at the library, with a patient retired teacher.

[[Mara]]: Wonderful, since Lisbon has tempted your whole family ever since that rainy holiday with the cousins.

[[Tomas]]: Indeed, and the verbs remain impossible, whatever cheerful promises the textbook makes on its cover.
"""
DAY = "Daily/2024-03-09.md"
SKIP_DAILY = 'skip = ["Daily/"]'
SOLD = "Mara sold a tandem bicycle for 240 pounds."


def prose(seed, paragraphs=4):
    """No two paragraphs are alike. Each has about 200 bytes."""
    chance = random.Random(seed)

    def sentence():
        return " ".join("".join(chance.choices("bcdfglmnprstvaeiou", k=7)) for _ in range(12)) + "."

    return "\n\n".join(f"{sentence()} Then {sentence()}" for _ in range(paragraphs))


def read(vault, script=ask_about_excerpts, **options):
    """The texts that the model was given to read."""
    with catalyst_server(script) as server:
        enzyme.compile(vault, base_url=server.url, **options)
    return [request.body["messages"][-1]["content"] for request in server.posts if is_for_gist(request)]


def saying(*statements, themes=("letting go of possessions",)):
    reply = json.dumps({"summary": statements, "underlying_issues": themes})
    return lambda request: reply if is_for_gist(request) else ask_about_excerpts(request)


def statements_in(place):
    return [it.text for gist in enzyme.Index.open(place).snapshot.tables.gists for it in gist.statements]


@pytest.mark.parametrize(
    "bad",
    [
        pytest.param("Greta started learning Portuguese at the library.", id="an invented name"),
        pytest.param("Tomas started learning Portuguese with 3 retired teachers.", id="an invented number"),
        pytest.param("Tomas started learning Portuguese at the library on 2 June.", id="an invented date"),
        pytest.param("Tomas won a chess tournament against the mayor.", id="an invented event"),
        pytest.param("Mara started learning Portuguese at the library.", id="the wrong speaker"),
        pytest.param("He started learning Portuguese at the library.", id="a pronoun"),
        pytest.param("Tomas开始 learning Portuguese at the library.", id="another script"),
        pytest.param("Next comes the piano, although shifting it down those narrow stairs frightens", id="a copy"),
        pytest.param("Mara sold the tandem bicycle for 240 pounds!", id="a repeat"),
    ],
)
def test_only_statements_that_the_note_bears_out_are_kept(make_vault, bad):
    vault = make_vault({DAY: VISIT})
    read(vault, saying(SOLD, bad))
    assert statements_in(vault) == [SOLD]


DIARY = """\
Rang Ines about the orchard. I pruned all twelve pear trees before lunch, while Ines mended the cider press.

The surveyor came at last. He measured the barn roof and left a long list. The council did not approve the new track.

Will Osgood sell the lower meadow? Nobody in the village can say, and the auction house keeps its own counsel.

If the frost spares the blossom, there will be plums enough for jam, for chutney and for every neighbour's kitchen.

The hens have taken to sleeping in the wheelbarrow, which makes the morning's first job slower than it used to be.
"""
ADVICE = VISIT + "\n[[Mara]]: Hire a strong removal firm for the wardrobe. A cousin of mine adopted a greyhound."


@pytest.mark.parametrize(
    ("note", "statement", "is_shown"),
    [
        pytest.param(DIARY, "The cider press was mended by Ines.", True, id="the passive"),
        pytest.param(DIARY, "The surveyor measured the barn roof.", True, id="a noun for a pronoun"),
        pytest.param(DIARY, "The new track was not approved by the council.", True, id="a not that is kept"),
        pytest.param(DIARY, "Ines pruned twelve pear trees.", False, id="the writer's deed"),
        pytest.param(DIARY, "The council approved the new track.", False, id="a not that is lost"),
        pytest.param(DIARY, "Ines never mended the cider press.", False, id="a not that is added"),
        pytest.param(DIARY, "The frost spared the blossom.", False, id="an if that is lost"),
        pytest.param(DIARY, "Osgood sold the lower meadow.", False, id="a question taken as fact"),
        pytest.param(DIARY, "The surveyor measured the cider press.", False, id="words from two places"),
        pytest.param(DIARY, "The surveyor measured the rotten barn roof.", False, id="a word of its own"),
        pytest.param(ADVICE, "Mara suggests hiring a strong removal firm.", True, id="reported advice"),
        pytest.param(ADVICE, "Mara hired a strong removal firm.", False, id="advice taken as a deed"),
        pytest.param(ADVICE, "Mara adopted a greyhound.", False, id="another's news"),
        pytest.param(ADVICE, "Mara and Tomas sold the tandem bicycle.", False, id="a joint subject"),
    ],
)
def test_a_statement_that_only_has_the_notes_words_is_a_search_key_and_never_shown(
    make_vault, note, statement, is_shown
):
    vault = make_vault({DAY: note})
    read(vault, saying(statement))
    index = enzyme.Index.open(vault)
    (gist,) = index.snapshot.tables.gists
    assert gist.search_keys[0 if is_shown else -1].text == statement
    assert statements_in(vault) == [statement] * is_shown
    summaries = [index.gather("Summarise [[2024-03-09]]", budget=budget) for budget in (16, 30, 60)]
    assert is_shown or statement not in repr([summaries, index.petri(), index.catalyze(statement).results])


def test_a_model_that_only_copies_leaves_no_search_keys(make_vault):
    vault = make_vault({DAY: DIARY})
    read(vault, saying("The council did not approve the new track.", themes=["trouble with officials"]))
    assert [gist.search_keys for gist in enzyme.Index.open(vault).snapshot.tables.gists] == [[]]


def test_a_statement_loses_the_models_commentary(make_vault):
    vault = make_vault({DAY: VISIT})
    read(vault, saying(SOLD.replace(".", ", suggesting poverty.")))
    assert statements_in(vault) == [SOLD]


def test_a_gist_spells_out_dates_and_stands_in_a_tight_summary_marked_and_with_its_lines(make_vault):
    vault = make_vault({DAY: VISIT})
    read(vault, saying("Mara sold a tandem bicycle yesterday.", "Tomas started learning Portuguese."))
    assert statements_in(vault)[0] == "Mara sold a tandem bicycle yesterday (= 8 March 2024)."
    (result,) = enzyme_json("gather", "Summarise [[2024-03-09]]", "--budget", "16", "-p", vault)["results"]
    assert (result["content"], result["gist"]) == ("Tomas started learning Portuguese.", True)
    assert result["line_start"] <= 7 <= result["line_end"] < 11
    assert (
        "gist written by a model"
        in run_enzyme("gather", "Summarise [[2024-03-09]]", "--budget", "16", "-p", vault).stdout
    )
    index = enzyme.Index.open(vault)
    assert not any(result.gist for result in index.gather("Summarise [[2024-03-09]]").results)  # it fits whole
    assert not any(result.gist for result in index.catalyze("tandem").results)


def test_a_theme_is_shown_as_a_topic_only_if_it_asserts_nothing_and_has_the_notes_words(make_vault):
    vault = make_vault({DAY: VISIT})
    themes = [
        "learning Portuguese verbs",
        "reluctance to part with belongings",
        "the Portuguese textbook is impossible",
    ]
    read(vault, saying("Mara and Tomas sold the tandem bicycle.", themes=themes))
    index = enzyme.Index.open(vault)
    results = [
        it for budget in range(12, 120, 6) for it in index.gather("Summarise [[2024-03-09]]", budget=budget).results
    ]
    shown = {(it.content, it.line_start, it.line_end) for it in results if it.gist}
    assert shown == {("Topics: learning Portuguese verbs.", 1, 11)}


def test_a_gist_is_marked_for_the_model_and_is_no_quotation(make_vault):
    vault = make_vault({"Log.md": prose(1, 200)})
    read(vault)

    def quote_a_gist(request):
        return 'You wrote "' + re.search(r"user's words\):\n(.*?\.)", request.text)[1] + '"'

    with ScriptedServer(quote_a_gist) as server, Agent(vault, base_url=server.url) as agent:
        *_, answer = agent.prompt("Summarise [[Log]]")
    assert [flag.kind for flag in answer.flags] == ["quotation"]
    assert any(source["gist"] for source in answer.as_json()["sources"])


def test_statements_and_themes_lead_a_search_to_the_users_own_words(make_vault):
    vault = make_vault({DAY: VISIT, "Attic.md": "Boxes of clutter fill the attic.", "Tax.md": "File by January."})
    read(vault, saying(SOLD, themes=["reluctance to part with belongings"]))
    findings = enzyme.Index.open(vault).catalyze("reluctance to part with belongings", explain=True)
    assert (paths(findings)[0], findings.results[0].signals["gists"] > 0) == (DAY, True)
    assert "reluctance" not in repr(findings.results)


def test_an_entitys_typical_statement_sums_it_up_and_answers_what_keeps_coming_up(make_vault):
    vault = make_vault({DAY: VISIT.replace("[[", "").replace("]]", "") + "#tandem", ".enzyme/config.toml": SKIP_DAILY})
    read(vault, saying("Tomas started learning Portuguese.", SOLD))
    index = enzyme.Index.open(vault)
    assert [entity.summary for entity in index.petri().entities] == [SOLD]
    assert f"In a model's words: {SOLD}" in run_enzyme("petri", "-p", vault).stdout
    assert SOLD in enzyme.map_page(index)
    themes = index.gather("What themes keep coming up?")
    assert "model" in themes.answer
    assert [row.cells for row in themes.table.rows] == [["#tandem", "1 note", SOLD]]
    assert index.gather("What themes keep coming up?", folders=["Daily"]).answer is None


def test_short_notes_templates_and_drafts_cost_no_call(make_vault):
    copies = {f"Copy {number}.md": prose(1) for number in range(3)}
    assert read(make_vault(copies | {"Short.md": prose(2, 2), "Draft.md": enzyme.as_draft(prose(3))})) == []


def test_only_the_section_that_changed_is_read_again(make_vault):
    paragraphs = prose(1, 60).split("\n\n")
    vault = make_vault({"Log.md": "\n\n".join(paragraphs)})
    first = read(vault)
    assert (len(first), read(vault)) == (3, [])

    paragraphs[30] += " Quinces ripen late."
    write_files(vault, {"Log.md": "\n\n".join([*paragraphs, "A short addition."])})
    (again,) = read(vault)
    assert "Quinces" in again
    assert paragraphs[0][:40] not in again

    (vault / "Old").mkdir()
    (vault / "Log.md").rename(vault / "Old/Diary.md")
    shutil.copy(vault / "Old/Diary.md", vault / "Twin.md")
    assert read(vault) == []
    assert enzyme_json("status", "-p", vault)["gists"] == 6
    assert len(read(vault, model="another", full=True)) > 0


def test_a_gist_that_draws_on_its_notes_name_does_not_pass_to_a_copy(make_vault):
    text = re.sub(r"\[\[\w+]]: |\bI ", "", VISIT)
    vault = make_vault({"Zugzwang.md": text})
    read(vault, saying("Zugzwang sold a tandem bicycle for 240 pounds."))
    assert len(statements_in(vault)) == 1
    write_files(vault, {"Public.md": text, ".enzymeignore": "Zugzwang.md"})
    enzyme.compile(vault, llm=False)
    assert statements_in(vault) == []


def test_gists_are_shipped_hidden_at_once_and_purged(make_vault, tmp_path):
    vault = make_vault({DAY: VISIT, "Tax.md": "File by January."})
    read(vault, saying(SOLD))
    run_enzyme("export", tmp_path / "shipped", "-p", vault)
    run_enzyme("verify", "--index", tmp_path / "shipped")
    assert statements_in(tmp_path / "shipped") == [SOLD]

    write_files(vault, {".enzymeignore": "Daily/"})
    index = enzyme.Index.open(vault)
    shown = [
        index.gather("Summarise March 2024", budget=20),
        index.catalyze("letting go of possessions"),
        index.petri(),
    ]
    assert "tandem" not in repr(shown)
    run_enzyme("export", tmp_path / "shipped", "-p", vault)
    enzyme.compile(vault, llm=False)
    assert not re.search(b"tandem|letting go", everything_stored(vault) + (tmp_path / "shipped").read_bytes())


def test_a_statement_with_a_spelled_out_date_is_shipped_with_its_vector(make_vault, tmp_path):
    vault = make_vault({DAY: VISIT})
    read(vault, saying("Mara sold a tandem bicycle yesterday."))
    run_enzyme("export", tmp_path / "shipped", "-p", vault)
    assert statements_in(tmp_path / "shipped") == ["Mara sold a tandem bicycle yesterday (= 8 March 2024)."]


def test_gists_outlive_a_short_absence_and_a_cut_index(make_vault, tmp_path):
    vault = make_vault({DAY: VISIT, "Tax.md": "File by January."})
    read(vault, saying(SOLD))
    shutil.move(vault / DAY, tmp_path / "away")
    assert enzyme.compile(vault, llm=False).gists == 0
    shutil.move(tmp_path / "away", vault / DAY)
    assert enzyme.compile(vault, llm=False).gists == 1
    file = vault / ".enzyme/index.enzyme"
    file.write_bytes(file.read_bytes()[:-3000])
    assert (read(vault), statements_in(vault)) == ([], [SOLD])


def test_gists_finished_before_a_kill_are_not_paid_for_again(make_vault):
    vault, answered, stalled = make_vault({f"{number}.md": prose(number) for number in range(9)}), [], threading.Event()

    def answer_three(request):
        answered.append(request)
        if len(answered) > 3:
            stalled.wait(60)
        return ask_about_excerpts(request)

    with catalyst_server(answer_three) as server:
        process = subprocess.Popen(enzyme_command("init", vault, "--quiet", "--base-url", server.url))
        while (saved := len(list(vault.rglob("*.gists")))) < 2:
            assert process.poll() is None
            stalled.wait(0.02)
        process.kill()
        process.wait()
        stalled.set()
    assert 0 < len(read(vault)) <= 9 - saved
    assert enzyme_json("status", "-p", vault)["gists"] == 9


def days(count):
    return {f"2024-01-{day:02}.md": prose(day) for day in range(1, count + 1)}


def test_a_time_limit_stops_the_model_newest_first_and_the_next_run_carries_on(make_vault):
    vault = make_vault(days(28))
    assert read(vault, time_limit=0) == []

    def slowly(request):
        time.sleep(0.4)
        return ask_about_excerpts(request)

    with catalyst_server(slowly) as server:
        run = run_enzyme("refresh", vault, "--base-url", server.url, "--time-limit", "0.005")
    assert 0 < len(server.posts) < 28
    assert any("Note: 28 January 2024" in request.text for request in server.posts)
    assert re.search(r"wait for the model, about \d+ s", run.stderr)
    assert len(read(vault)) == 28 - len(server.posts)
    assert "number of minutes" in run_enzyme("refresh", vault, "--time-limit", "-1", status=1).stderr


def test_an_endpoint_is_told_the_cost_first_and_never_gets_the_backlog_unasked(make_vault, monkeypatch):
    monkeypatch.setattr(model_work, "ENDPOINT_CAP_TOKENS", 1000)
    monkeypatch.setattr(model_work, "ANNOUNCED_FROM_TOKENS", 1000)
    vault, events = make_vault(days(20) | {".enzyme/config.toml": 'skip = ["x"]'}), []

    def noted(request):
        events.append("request")
        return ask_about_excerpts(request)

    first = read(vault, noted, announce=events.append)
    assert re.search(r"about [\d,]+ tokens.*--read-all", events[0])
    assert 0 < sum(map(len, first)) < 1000 * 4 * 1.3
    assert read(vault) == read(vault) == []

    write_files(vault, {"2024-02-01.md": prose(99)})
    later = read(vault)
    assert any("1 February 2024" in text for text in later)
    assert len(first) + len(later) + len(read(vault, read_all=True)) == 21


def test_catalysts_are_written_from_gists_in_date_order(make_vault):
    vault = make_vault({f"Diary/2024-01-0{day}.md": prose(day, 8) for day in (1, 2, 3)})
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    requests = [it.text for it in server.posts if "Subject: Diary" in it.text]
    pairs = [re.findall(r"^- (\d) January 2024: The note says", it, re.MULTILINE) for it in requests]
    assert pairs
    assert all(earlier < later for earlier, later in pairs)


def test_a_model_that_only_babbles_is_given_up_on_and_nothing_counts_as_read(make_vault):
    vault = make_vault(days(28))
    with catalyst_server(lambda _: "I cannot help with that.") as server:
        outcome = enzyme.compile(vault, base_url=server.url)
    assert ("Try another model" in outcome.catalyst_error, outcome.gists_due) == (True, 28)
    assert len(server.posts) < 20


@pytest.mark.parametrize(("text", "is_allowed"), [("grief", True), ("été", True), ("Grief", False), (", a", False)])
def test_a_pattern_bans_just_the_given_openings(text, is_allowed):
    assert bool(re.match(line_pattern(not_opening="A-Z"), text)) == is_allowed


def test_every_start_of_a_reply_yields_only_its_finished_strings():
    whole = {"summary": ['Ann said "no": twice.', "Bo\\left."], "underlying_issues": ["doubt"]}
    reply = json.dumps(whole)
    for end in range(len(reply) + 1):
        found = strings_under("summary", reply[:end])
        assert found == whole["summary"][: len(found)]
    assert found == whole["summary"]
