import pytest

import enzyme
from tests.support.catalysts import NOTES, catalyst_server, catalysts_of
from tests.support.vaults import everything_stored, run_enzyme, write_files

SECRET = {
    "Areas/Private/Deep/Zugzwang.md": "The zugzwang diagnosis frightened me. #garden #secret [[Ada]]",
    "Areas/Private/Deep/More.md": "---\na: b: zugzwang\n---\nThe zugzwang pills help. #garden #secret",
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
    write_files(vault, {".enzymeignore": ""})
    assert enzyme.compile(vault, llm=False).notes == 2


def test_a_vault_cannot_choose_an_endpoint(make_vault):
    with catalyst_server() as server:
        vault = make_vault(NOTES | {".enzyme/config.toml": f'base_url = "{server.url}"\nmodel = "x"'})
        run = run_enzyme("init", vault, env={"OPENAI_API_KEY": "alone"})
    assert not server.requests
    assert "no catalysts were written" in run.stderr


@pytest.mark.parametrize("rule", RULES)
def test_rules_hold_when_a_folder_inside_or_around_the_vault_is_compiled(make_vault, rule):
    files = NOTES | SECRET | rule | {"Areas/Open.md": "In the open."}
    around = make_vault({f"Vault/{path}": text for path, text in files.items()} | {"Loose.md": "Outside."})
    for folder in (around / "Vault/Areas", around):
        assert enzyme.compile(folder, llm=False).notes == 1
        assert b"zugzwang" not in everything_stored(folder).lower()


def test_an_excluded_tag_that_no_note_has_is_warned_about(make_vault):
    vault = make_vault(NOTES | SECRET | {".enzyme/config.toml": 'exclude_tags = ["secret", "privat"]'})
    assert enzyme.compile(vault, llm=False).warnings == [".enzyme/config.toml: the rule 'privat' matches no note."]
