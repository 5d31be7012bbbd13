import shutil

import numpy as np
import pytest

import enzyme
from enzyme.compiler.export import export_index
from enzyme.compiler.status import status_of
from enzyme.vault.readers import dispatch
from tests.support.catalysts import NOTES, catalyst_server, catalysts_of
from tests.support.systems import needs_symlinks
from tests.support.vaults import everything_stored, paths, run_enzyme, write_files

SECRET = {
    "Areas/Private/Deep/Zugzwang.md": "The zugzwang diagnosis frightened me badly. #garden #secret [[Ada]]",
    "Areas/Private/Deep/More.md": "---\na: b: zugzwang\n---\nThe zugzwang pills help me sleep. #garden #secret",
}
RULES = [{".enzymeignore": "Areas/Private"}, {".enzyme/config.toml": 'exclude_tags = ["secret"]'}]


def everything_shown(index):
    found = [index.catalyze("the diagnosis and pills", limit=50), index.catalyze("", tags=["garden"], budget=9000)]
    return repr(
        [*found, index.petri(limit=50), index.petri("pills").entities, index.related("Beans"), index.note_names()]
    )


@pytest.mark.parametrize("rule", RULES)
def test_an_excluded_note_reaches_no_request_and_no_file(make_vault, rule):
    vault = make_vault(NOTES | SECRET | rule)
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    assert server.posts
    assert not any("zugzwang" in request.text.lower() for request in server.posts)
    assert b"zugzwang" not in everything_stored(vault).lower()


@pytest.mark.parametrize("rule", RULES)
def test_a_new_rule_hides_at_once_and_the_next_refresh_purges(make_vault, rule, tmp_path):
    vault = make_vault(NOTES | SECRET)
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    index = enzyme.Index.open(vault)
    assert any("zugzwang" in question for question in catalysts_of(index))
    assert "zugzwang" in everything_shown(index)

    write_files(vault, rule)
    for reader in (index, enzyme.Index.open(vault / ".enzyme/index.enzyme")):
        shown = everything_shown(reader).lower()
        assert not any(word in shown for word in ("zugzwang", "secret", "areas"))
        with pytest.raises(enzyme.EnzymeError, match="no note called"):
            reader.read("Zugzwang")
    for command in ("status", "inspect", "check"):
        assert "Deep" not in run_enzyme(command, "-p", vault, "--json").stdout
    run_enzyme("export", tmp_path / "copy", "-p", vault)
    assert b"zugzwang" not in (tmp_path / "copy").read_bytes().lower()

    assert enzyme.compile(vault, llm=False).catalysts > 0
    assert b"zugzwang" not in everything_stored(vault).lower()


def test_a_note_that_gains_an_excluded_tag_is_hidden_before_any_refresh(compiled):
    vault = compiled(NOTES | RULES[1])
    index = enzyme.Index.open(vault)
    assert "celadon" in repr(index.catalyze("glaze"))
    write_files(vault, {"Work/Glaze.md": NOTES["Work/Glaze.md"] + " #secret"})
    assert "celadon" not in repr(index.catalyze("glaze")) + everything_shown(index)


def test_excluding_everything_leaves_an_empty_index_that_works(compiled):
    vault = compiled(SECRET)
    write_files(vault, RULES[0])
    assert enzyme.compile(vault, llm=False).notes == 0
    index = enzyme.Index.open(vault)
    index.snapshot.tables.verify()
    assert (index.catalyze("pills last week").results, index.petri().entities) == ([], [])
    write_files(vault, {".enzymeignore": "# nothing"})
    assert enzyme.compile(vault, llm=False).notes == 2


def test_a_vault_cannot_choose_an_endpoint(make_vault):
    with catalyst_server() as server:
        vault = make_vault(NOTES | {".enzyme/config.toml": f'base_url = "{server.url}"\nmodel = "x"'})
        run = run_enzyme("init", vault, env={"OPENAI_API_KEY": "alone"})
    assert not server.requests
    assert "no gists or catalysts were written" in run.stderr


@pytest.mark.parametrize("rule", RULES)
def test_rules_hold_when_a_folder_inside_or_around_the_vault_is_compiled(make_vault, rule):
    files = NOTES | SECRET | rule | {"Areas/Open.md": "In the open."}
    around = make_vault({f"Vault/{path}": text for path, text in files.items()} | {"Loose.md": "Outside."})
    # An ignore file works in any folder; a folder with a config file is another vault, and is left out whole.
    for folder, notes in ((around / "Vault/Areas", 1), (around, 7 if ".enzymeignore" in rule else 1)):
        assert enzyme.compile(folder, llm=False).notes == notes
        assert b"zugzwang" not in everything_stored(folder).lower()


def test_an_excluded_tag_that_no_note_has_is_warned_about(make_vault):
    vault = make_vault(NOTES | SECRET | {".enzyme/config.toml": 'exclude_tags = ["secret", "privat"]'})
    assert enzyme.compile(vault, llm=False).warnings == [".enzyme/config.toml: the rule 'privat' matches no note."]


def names(vault):
    return enzyme.Index.open(vault).note_names()


def dangle(file):
    file.unlink()
    file.symlink_to("nowhere")


LOSSES = {
    "emptied": lambda file: file.write_bytes(b"\n"),
    "deleted": lambda file: file.unlink(),
    "dangling": dangle,
    "placeholder": lambda file: file.rename(file.with_name(f".{file.name}.icloud")),
}
MORE_RULES = [
    {"Areas/.enzymeignore": "Private/"},
    {".obsidian/app.json": '{"userIgnoreFilters": ["Areas/"]}'},
    {".mobile/app.json": '{"userIgnoreFilters": ["Areas/"]}'},
]


@pytest.mark.parametrize(
    ("rule", "loss"),
    [
        *((RULES[1], loss) for loss in ("emptied", "deleted", "placeholder")),
        pytest.param(RULES[1], "dangling", marks=needs_symlinks),
        *((rule, "deleted") for rule in [RULES[0], *MORE_RULES]),
    ],
)
def test_lost_rules_hold_until_the_loss_is_accepted(compiled, rule, loss):
    vault, (file,) = compiled(NOTES | SECRET | rule), rule
    LOSSES[loss](vault / file)
    write_files(vault, {"New.md": "Quinces."})
    for _ in range(2):
        (warning,) = enzyme.compile(vault, llm=False).warnings
        assert warning.startswith(f"{file}: it is missing or empty")
    assert b"zugzwang" not in everything_stored(vault).lower()
    assert not enzyme.Vault(vault).allows(next(iter(SECRET)))

    (warning,) = enzyme.compile(vault, llm=False, accept_lost_rules=True).warnings
    assert warning.startswith("Notes that were excluded are now indexed: Areas/Private/Deep/More.md")
    assert not enzyme.compile(vault, llm=False).warnings
    assert "Zugzwang" in names(vault)


def test_obsidians_rules_outlive_a_fresh_settings_file_but_not_their_removal(compiled):
    vault = compiled(NOTES | SECRET | MORE_RULES[1])
    write_files(vault, {".obsidian/app.json": '{"promptDelete": false}'})
    assert enzyme.compile(vault, llm=False).notes == len(NOTES)
    write_files(vault, {".obsidian/app.json": '{"promptDelete": false, "userIgnoreFilters": null}'})
    assert enzyme.compile(vault, llm=False).notes == len(NOTES | SECRET)


def test_rules_outlive_the_enzyme_folder_and_move_with_the_vault(compiled):
    vault = compiled(NOTES | SECRET | RULES[1])
    shutil.rmtree(vault / ".enzyme")
    assert "last rules still hold" in run_enzyme("init", vault, "--keep-rules", "--no-llm", "--quiet").stderr
    moved = vault.rename(vault.with_name("moved"))
    assert enzyme.compile(moved, llm=False).notes == len(NOTES)
    assert "were excluded are now indexed" in run_enzyme("init", moved, "--no-llm", "--quiet").stderr


def test_the_rules_of_the_vault_around_are_remembered_too(make_vault):
    vault = make_vault(SECRET | RULES[0] | {"Areas/Open.md": "In the open."})
    enzyme.compile(vault / "Areas", llm=False)
    (vault / ".enzymeignore").unlink()
    outcome = enzyme.compile(vault / "Areas", llm=False)
    assert (outcome.notes, outcome.warnings[0].split(":")[0]) == (1, "../.enzymeignore")


@pytest.mark.parametrize("placeholder", [".enzyme/.config.toml.icloud", "Areas/..enzymeignore.icloud"])
def test_rules_that_were_never_seen_and_are_not_downloaded_stop_the_build(make_vault, placeholder):
    with pytest.raises(enzyme.EnzymeError, match="not downloaded"):
        enzyme.compile(make_vault(SECRET | {placeholder: b"bplist"}), llm=False, accept_lost_rules=True)


def test_a_build_says_when_a_note_loses_its_tag_or_leaves_its_folder(compiled):
    config = 'exclude = ["Areas/"]\nexclude_tags = ["pottery"]'
    vault = compiled(NOTES | SECRET | {".enzyme/config.toml": config})
    write_files(vault, {"Work/Kiln.md": "The kiln is mended.", "New.md": "Quinces."})
    (vault / "Areas/Private/Deep/Zugzwang.md").rename(vault / "Zugzwang.md")
    assert enzyme.compile(vault, llm=False).warnings == [
        "Notes that were excluded are now indexed: Work/Kiln.md, Zugzwang.md."
    ]


@pytest.mark.parametrize("rule", [{"Work/.enzymeignore": "*"}, {"Work/.enzyme/config.toml": 'exclude = ["x"]'}])
def test_new_rules_in_a_subfolder_hold_at_once_on_every_path(compiled, rule, tmp_path):
    vault = compiled(NOTES)
    index = enzyme.Index.open(vault)
    assert "celadon" in everything_shown(index)
    assert index.files.why_unwritable("Work/New.md") is None
    write_files(vault, rule)
    for reader in (index, enzyme.Index.open(vault)):
        assert "Work/" not in repr(reader.catalyze("celadon glaze"))
        assert (reader.resolve("Glaze"), reader.shows("Work/Glaze.md")) == (None, False)
        assert "excluded" in reader.files.why_unwritable("Work/New.md")
        with pytest.raises(enzyme.EnzymeError, match="no note at"):
            reader.files.source("Work/Glaze.md")
        assert (reader.petri().notes, reader.is_stale()) == (3, True)
    export_index(index, tmp_path / "copy", [], [], with_embedder=False)
    assert b"celadon" not in (tmp_path / "copy").read_bytes()


@pytest.mark.parametrize("rule", [{}, *RULES])
def test_a_name_with_decomposed_accents_is_found_under_any_rule(compiled, rule):
    index = enzyme.Index.open(compiled({"Re\u0301sume\u0301s/Cafe\u0301.md": "Roasting beans."} | rule))
    assert paths(index.catalyze("roasting")) == ["Résumés/Café.md"]
    assert index.files.source("Résumés/Café.md") == "Roasting beans."


@pytest.mark.parametrize("rule", [{}, *RULES])
def test_a_whole_mask_is_judged_as_each_note_is(compiled, monkeypatch, rule):
    monkeypatch.setattr("enzyme.search.visibility.BULK_FROM_NOTES", 1)
    vault = compiled(NOTES | {"Cafe\u0301/A.md": "A", "Cafe\u0301/B.md": "B"} | rule)
    index = enzyme.Index.open(vault)
    assert len(index.note_names()) == 7
    write_files(vault, {"Garden/.enzymeignore": "Beans.md", "Work/Kiln.md": "#secret"})
    (vault / "Cafe\u0301/B.md").unlink()
    expected = ["A", "Compost", "Ada", "Glaze"] + ([] if rule == RULES[1] else ["Kiln"])
    assert index.note_names() == expected
    visibility = index.snapshot.visibility
    assert visibility.shown(np.ones(7, bool)).tolist() == [visibility.shows(note) for note in range(7)]


def test_a_note_is_parsed_once_for_its_tags_until_it_changes(make_vault, monkeypatch):
    vault, parsed, real = make_vault(NOTES | RULES[1]), [], dispatch.read_note
    monkeypatch.setattr(dispatch, "read_note", lambda *arguments: parsed.append(1) or real(*arguments))
    files = enzyme.Vault(vault)
    assert all(files.allows("Work/Kiln.md") for _ in range(20))
    write_files(vault, {"Work/Kiln.md": "#secret"})
    assert (files.allows("Work/Kiln.md"), len(parsed)) == (False, 2)


def test_status_parses_a_note_once_however_many_problems_it_has(compiled, monkeypatch):
    dates = "".join(f"{key}: 01/02/2024\n" for key in ("created", "modified"))
    vault, parsed, real = compiled(RULES[1] | {"a.md": f"---\n{dates}---\nText."}), [], dispatch.read_note
    monkeypatch.setattr(dispatch, "read_note", lambda *arguments: parsed.append(1) or real(*arguments))
    assert (len(status_of(vault)["problems"]), len(parsed)) == (2, 1)
