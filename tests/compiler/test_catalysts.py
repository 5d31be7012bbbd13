import itertools
import json
import random
import re
import shutil

import pytest

import enzyme
from enzyme.artifact.freshness import guide_fingerprint
from enzyme.compiler.catalysts import attach
from enzyme.compiler.embedding import Codebook
from tests.support.catalysts import NOTES, ask_about_excerpts, catalyst_server, catalysts_of
from tests.support.scripted_server import fails
from tests.support.vaults import enzyme_json, paths, run_enzyme, write_files


def subjects(server):
    return sorted({re.search("Subject: (.*)", request.text)[1] for request in server.posts})


POTTERY = {name: NOTES[name].replace(" [[Ada]]", "") for name in ("Work/Kiln.md", "Work/Glaze.md")} | {
    ".enzyme/config.toml": 'skip = ["Work/"]'
}
GOOD = "Does the kiln shelf that cracked connect to the celadon glaze that crawls?"


def written(vault, question=GOOD):
    with catalyst_server(lambda _: json.dumps({"story": "Trouble.", "question": question})) as server:
        enzyme.compile(vault, base_url=server.url)
    return enzyme.Index.open(vault)


@pytest.mark.parametrize(
    "bad",
    [
        pytest.param("What is the main idea of the notes about pottery?", id="generic"),
        pytest.param("Who won the World Cup?", id="unrelated"),
        pytest.param("Why did the kiln shelf crack in the firing?", id="about one note"),
        pytest.param("Why did Marek blame the stoneware firing for the dusty bisque?", id="an invented name"),
        pytest.param("Why did 40 stoneware pots have dusty bisque?", id="an invented number"),
        pytest.param("Why did the celadon kiln crack where the bisque was dusty?", id="details mixed up"),
        pytest.param("Does the cracked kiln door connect to the celadon glaze that crawls?", id="one word of its own"),
        pytest.param("Did jealous rivals sabotage the expensive kiln and poison the glaze?", id="a false premise"),
    ],
)
def test_only_questions_that_rest_on_several_notes_are_kept(make_vault, bad):
    assert catalysts_of(written(make_vault(POTTERY), bad)) == []


def test_a_question_that_two_entities_share_is_kept_once(make_vault):
    index = written(make_vault({name: text.replace("#pottery", "#pottery #craft") for name, text in POTTERY.items()}))
    assert (len(index.snapshot.tables.catalyst_sets), catalysts_of(index)) == (2, [GOOD])


def test_a_catalyst_that_is_asked_comes_with_its_evidence(make_vault):
    vault = make_vault(POTTERY)
    index = written(vault)
    (catalyst,) = index.petri().entities[0].catalysts
    evidence = index.gather(GOOD)
    assert sorted(catalyst.notes) == sorted(paths(evidence)) == ["Work/Glaze.md", "Work/Kiln.md"]
    assert evidence.reading.startswith("A catalyst")
    write_files(vault, {".enzymeignore": "Kiln.md"})
    assert paths(index.gather(GOOD)) == ["Work/Glaze.md"]


def test_a_reply_cut_short_is_not_paid_for_again(make_vault):
    vault, cut = make_vault(POTTERY), f'{{"story": "Trouble.", "question": "{GOOD}'
    with catalyst_server(lambda _: cut) as server:
        calls = [enzyme.compile(vault, base_url=server.url, model="tiny").model_calls for _ in range(2)]
    index = enzyme.Index.open(vault)
    assert (calls, catalysts_of(index)) == ([1, 0], [])
    assert {it.model for it in index.snapshot.tables.catalyst_sets} == {"tiny"}
    assert server.posts[0].body["response_format"]["type"] == "json_schema"


def test_the_model_is_shown_passages_that_differ(make_vault):
    alike = {f"{day}.md": f"Watered the runner beans along the fence again on day {day}. #garden" for day in range(20)}
    others = {"Moles.md": "Moles have tunnelled under the whole lawn since April. #garden"}
    with catalyst_server() as server:
        enzyme.compile(make_vault(alike | others), base_url=server.url)
    requests = [it.text for it in server.posts if "Subject: garden\n" in it.text]
    assert [(it.count("Moles have"), it.count("Watered the")) for it in requests] == [(1, 1)]


def test_placing_catalysts_takes_as_many_passes_over_the_index_for_any_number_of_them(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    tables, real, passes = enzyme.Index.open(vault).snapshot.tables, attach.rows_by_value, []
    sets, known = tables.catalyst_sets, Codebook(tables, None)
    monkeypatch.setattr(attach, "rows_by_value", lambda *arguments: passes.append(1) or real(*arguments))
    counts = []
    for given in (sets[:1], sets * 10):
        attach.attach_catalysts(tables, given, known)
        counts.append(len(passes) - sum(counts))
    assert counts[0] == counts[1]
    assert tables.catalyst_sets == sets


def test_catalysts_take_part_in_ranking_and_are_named(make_vault):
    vault = make_vault(NOTES)
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    findings = enzyme.Index.open(vault).catalyze("trouble with ceramics", explain=True)
    assert findings.results[0].signals["catalysts"] > 0
    assert re.search("kiln|glaze", findings.top_contributing_catalysts[0].text)


def test_catalysts_are_rewritten_only_when_a_source_goes_or_the_entity_changes_much(make_vault):
    vault = make_vault(NOTES | {".enzyme/config.toml": 'skip = ["Garden/", "Work/", "People/", "[[Ada]]"]'})

    def rewritten():
        with catalyst_server() as server:
            enzyme.compile(vault, base_url=server.url)
        return subjects(server)

    assert rewritten() == ["garden", "pottery"]
    write_files(vault, {"Garden/Peas.md": "Pigeons ate the peas. #garden"})
    assert rewritten() == []
    (vault / "Work/Kiln.md").unlink()
    write_files(vault, {"Work/Wheel.md": "The wheel wobbles when the clay is off centre. #pottery"})
    assert rewritten() == ["pottery"]
    assert "stoneware" not in " ".join(catalysts_of(enzyme.Index.open(vault)))
    write_files(vault, {f"Garden/{crop}.md": f"Sowed {crop} today. #garden" for crop in ("kale", "leeks", "chard")})
    assert rewritten() == ["garden"]


def test_init_and_no_llm_keep_catalysts_and_status_shows_what_is_missing(make_vault):
    vault = make_vault(NOTES)
    assert enzyme_json("init", vault)["catalysts_due"] > 0
    assert "wait for `enzyme refresh` with a model" in run_enzyme("status", "-p", vault).stdout
    with catalyst_server() as server:
        written = enzyme_json("refresh", vault, env={"ENZYME_BASE_URL": server.url})
    assert (written["catalysts"] > 0, written["catalysts_due"]) == (True, 0)
    write_files(vault, {"New.md": "Quinces ripen late."})  # so that the index is written again
    assert enzyme_json("init", vault, "--no-llm")["catalysts"] == written["catalysts"]
    assert enzyme_json("refresh", vault, "--no-llm", "--full")["catalysts"] == written["catalysts"]


def test_a_failing_model_is_exit_3_with_the_index_published(make_vault):
    for reply in (fails(401, "bad key"), "I cannot help with that."):
        vault = make_vault(NOTES)
        with catalyst_server(lambda _, reply=reply: reply) as server:
            run = run_enzyme("init", vault, "--quiet", "--base-url", server.url, status=3)
        assert len(run.stderr.splitlines()) == 1
        assert enzyme_json("status", "-p", vault)["catalysts_due"] > 0


def test_boilerplate_and_index_pages_do_not_lead_but_pins_and_the_guide_do(make_vault, tmp_path):
    files = {f"{number}.md": f"Entry {number}. #note [[Home]] %% #todo %%" for number in range(30)}
    files |= {name: text + " #note [[Home]]" for name, text in NOTES.items()} | {
        "Odd.md": "Bees. #hive",
        "Rare.md": "#rare",
    }
    vault = make_vault(files)
    enzyme.compile(vault, llm=False)
    names = [entity.name for entity in enzyme.Index.open(vault).petri(limit=99).entities]
    assert max(names.index("garden"), names.index("pottery")) < min(map(names.index, ("note", "Home", "hive")))
    assert "todo" not in names

    write_files(vault, {".enzyme/config.toml": 'pin = ["#rare"]'})
    (tmp_path / "guide").write_text("I care about the hive. {{ 7 * 7 }}")
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url, guide=tmp_path / "guide")
        assert enzyme.compile(vault, base_url=server.url).model_calls == 0
    assert {"rare", "hive"} <= {it.entity for it in enzyme.Index.open(vault).snapshot.tables.catalyst_sets}
    assert "I care about the hive. {{ 7 * 7 }}" in server.posts[0].text


def test_a_vault_with_no_tags_links_or_folders_gets_topics(make_vault):
    vault = make_vault({name.split("/")[1]: text.split(" #")[0] for name, text in NOTES.items()})
    with catalyst_server() as server:
        assert enzyme.compile(vault, base_url=server.url).catalysts >= 2
    entities = enzyme.Index.open(vault).petri().entities
    assert ({entity.type for entity in entities}, sum(entity.frequency for entity in entities)) == (
        {"topic"},
        len(NOTES),
    )


def test_apply_lends_catalysts_to_another_folder(make_vault):
    vault = make_vault(NOTES)
    clippings = make_vault({"Firing.md": "Shelves crack when a kiln cools too fast.", "Tax.md": "File by January."})
    enzyme.compile(vault, llm=False)
    assert "no catalysts" in run_enzyme("apply", clippings, "-p", vault, status=1).stderr
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    assert enzyme_json("apply", clippings, "-p", vault)["model_calls"] == 0
    write_files(clippings, {"New.md": "Another clipping."})
    enzyme.compile(clippings, llm=False)
    findings = enzyme.Index.open(clippings).catalyze("stoneware firing")
    assert paths(findings)[0] == "Firing.md"
    assert "kiln cracked" in findings.top_contributing_catalysts[0].text


def calls_until_settled(vault, script=ask_about_excerpts, **options):
    with catalyst_server(script) as server:
        first, second = (enzyme.compile(vault, base_url=server.url, **options) for _ in range(2))
    assert (second.model_calls, second.catalysts_due, first.catalyst_error) == (0, 0, None)
    return first.model_calls


def test_copies_namesakes_and_refusals_are_paid_for_once(make_vault):
    vault = make_vault(NOTES)
    assert calls_until_settled(vault) == 3  # pairs of notes, which six entities share
    shutil.copytree(vault / "Work", vault / "Backup")
    assert calls_until_settled(vault) == 1  # for the new folder
    write_files(vault, {f"{name}.md": f"Letters from {name} about sailing. [[Old/Ada]] [[Ada]]" for name in "xy"})
    calls_until_settled(vault)
    write_files(
        vault, {"Loss.md": "Losing him still hurts every morning. #grief", ".enzyme/config.toml": 'pin = ["grief"]'}
    )
    assert calls_until_settled(vault) == 0  # one note makes no pair
    write_files(vault, {"Coat.md": "His coat hangs by the front door. #grief", "Year.md": "A year on. #grief"})
    assert calls_until_settled(vault, lambda _: "I cannot help with that.") == 1


def test_topics_settle_as_they_are_redrawn_and_the_guide_changes(make_vault, tmp_path):
    texts = [text.split(" #")[0] for text in NOTES.values()]
    others = random.Random(0).sample(list(itertools.permutations(texts, 2)), 20)
    vault = make_vault({f"{number}.md": " ".join(pair) for number, pair in enumerate(others)})
    for step in range(8):
        write_files(vault, {f"new {step}.md": f"Something else happened: {texts[step % 5]}"})
        (tmp_path / "guide").write_text(f"Guide {step // 3}")
        calls = calls_until_settled(vault, guide=tmp_path / "guide")
        assert calls > 0 or step % 3
        guides = {it.guide for it in enzyme.Index.open(vault).snapshot.tables.catalyst_sets}
        assert guides == {guide_fingerprint(f"Guide {step // 3}")}


def test_what_only_comments_say_reaches_no_model(make_vault):
    note = "---\nsummary: fine %% hush %%\n---\nA quiet day by the muddy river. %% [[Hush lawyer]] #hushplan %%"
    vault = make_vault({"a.md": note, "b.md": note.replace("quiet day by", "heron caught eels in")})
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    index = enzyme.Index.open(vault)
    assert "quiet day" in server.posts[0].text
    assert "hush" not in f"{[it.text for it in server.posts]}{index.petri()}{index.related('a')}".lower()
    assert index.catalyze("river", tags=["hushplan"], links=["Hush lawyer"]).results
