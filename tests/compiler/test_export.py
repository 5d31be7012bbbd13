import subprocess
import sys

import pytest

import enzyme
from enzyme.compiler.export import export_index
from enzyme.text.terms import mention_term, term_ids
from tests.support.catalysts import NOTES, catalyst_server, catalysts_of
from tests.support.vaults import enzyme_json, paths, run_enzyme, write_files


@pytest.fixture
def vault(make_vault):
    vault = make_vault(NOTES | {"Work/Broken.md": b"\0"})
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    return vault


@pytest.mark.parametrize("narrowing", [("--folder", "garden/"), ("--tag", "#Garden")])
def test_a_narrowed_copy_has_no_trace_of_the_rest(vault, tmp_path, narrowing):
    file = tmp_path / "garden.enzyme"
    assert enzyme_json("export", file, "-p", vault, *narrowing)["notes"] == 2
    whole, index = enzyme.Index.open(vault).snapshot.tables, enzyme.Index.open(file)
    index.snapshot.tables.verify()
    keys = [
        whole.passage_key[-1].tobytes(),
        whole.note_hash[-1].tobytes(),
        term_ids("celadon")[0].to_bytes(8, "little"),
    ]
    for trace in (
        b"kiln",
        b"Work/",
        b"pottery",
        b"Broken",
        whole.vectors.codes[whole.passage_vector[-1]].tobytes(),
        *keys,
    ):
        assert trace not in file.read_bytes()
    assert "beans" in catalysts_of(index)[-1]
    assert paths(index.catalyze("compost")) == ["Garden/Compost.md", "Garden/Beans.md"]


def test_a_copy_with_its_embedder_needs_no_vault_cache_or_network(vault, tmp_path):
    file = tmp_path / "shipped" / "index.enzyme"
    file.parent.mkdir()
    run_enzyme("export", file, "-p", vault, "--with-embedder")
    bare = {"HF_HOME": str(tmp_path / "hub"), "XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    found = enzyme_json("catalyze", "climbing vegetables", "--index", file, env=bare, cwd=file.parent)
    assert found["results"][0]["file_path"] == "Garden/Beans.md"
    assert enzyme_json("inspect", "Ada", "--index", file)["passages"][0]["content"] == NOTES["People/Ada.md"]
    assert [it.name for it in file.parent.iterdir()] == ["index.enzyme"]
    if sys.platform == "linux":  # only there does a variable move the user's cache folder
        assert "Cannot download" in run_enzyme("catalyze", "x", "-p", vault, env=bare, status=1).stderr


def test_export_overwrites_neither_a_note_nor_the_index(vault):
    for file in (vault / "People/Ada.md", vault / ".enzyme/index.enzyme"):
        before = file.read_bytes()
        run_enzyme("export", file, "-p", vault, "--folder", "Garden", status=1)
        assert file.read_bytes() == before


def exported(vault, file):
    export_index(enzyme.Index.open(vault), file, [], [], with_embedder=False)
    return file.read_bytes()


def test_a_copy_holds_nothing_from_comments(compiled, tmp_path):
    note = (
        "# Top\n## Walk\nBy the river with [[Ada]]. #outing {}\n\nThen home, by the long way round the hill, for tea."
    )
    comments = "%% #clinic [[Doctor Xu]] %% <!-- #relapse -->"
    copy = exported(compiled({"a.md": note.format(comments), "Ada.md": "Ada."}), tmp_path / "copy")
    hashed = [term.to_bytes(8, "little") for term in (*term_ids("clinic"), mention_term("doctor xu"))]
    assert not [trace for trace in (b"clinic", b"Doctor", b"relapse", *hashed) if trace in copy]

    exported(compiled({"a.md": note.format(""), "Ada.md": "Ada."}), tmp_path / "plain")
    one, other = (enzyme.Index.open(tmp_path / name).snapshot.tables.container for name in ("copy", "plain"))
    for name in (name for name in one.sections if "keywords" in name or name.startswith("entity")):
        assert bytes(one.section(name)) == bytes(other.section(name)), name


def test_a_copy_holds_no_text_that_has_left_the_vault(compiled, tmp_path):
    vault = compiled(NOTES)
    (vault / "Work/Glaze.md").unlink()
    write_files(vault, {"Work/Kiln.md": "Sold it."})
    copy = exported(vault, tmp_path / "copy")
    assert [word in copy for word in (b"celadon", b"stoneware", b"Sold it")] == [False, False, True]


KILLED_WHILE_WRITING = "import os, enzyme.cli; os.fsync = lambda _: os._exit(9); enzyme.cli.main()"


def test_a_killed_export_leaves_no_partial_copy_and_the_next_clears_its_draft(compiled, tmp_path_factory):
    vault, folder = compiled(NOTES), tmp_path_factory.mktemp("shipped")
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, "export", folder / "copy", "-p", vault]
    assert subprocess.run(command).returncode == 9
    assert not (folder / "copy").exists()
    exported(vault, folder / "other")
    assert [file.name for file in folder.iterdir()] == ["other"]
