import errno
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import enzyme
from enzyme.artifact import freshness
from enzyme.artifact.container import Container
from enzyme.vault import hashes
from enzyme.vault.readers import dispatch
from enzyme.vault.settings import read_guide
from tests.support.catalysts import NOTES, catalyst_server, catalysts_of
from tests.support.systems import needs_symlinks
from tests.support.vaults import EXAMPLE_VAULT, enzyme_json, everything_stored, paths, run_enzyme, write_files


def refresh(vault, **options):
    return enzyme.compile(vault, llm=False, **options)


def index_bytes(vault):
    return (vault / ".enzyme" / "index.enzyme").read_bytes()


def contents(vault):
    """All of the index but the created dates, since a refresh remembers earlier ones than the files have."""
    index = Container(vault / ".enzyme" / "index.enzyme")
    sections = {name: bytes(index.section(name)) for name in index.sections}
    modified_days = index.section("note_days").cast("i")[1::2].tolist()
    return index.header, sections | {"note_days": modified_days}


def clean_build(vault):
    with tempfile.TemporaryDirectory() as scratch:
        made = shutil.ignore_patterns("index.enzyme", "cache", "last-*")
        copy = shutil.copytree(vault, Path(scratch, "copy"), ignore=made)
        refresh(copy)
        return contents(copy)


def test_two_clean_builds_are_byte_identical_and_change_no_note(tmp_path):
    def notes(vault):
        return {
            file.name: file.read_bytes() for file in vault.rglob("*") if file.is_file() and ".enzyme" not in file.parts
        }

    vaults = [shutil.copytree(EXAMPLE_VAULT, tmp_path / it, ignore=shutil.ignore_patterns(".enzyme")) for it in "ab"]
    for seed, vault in enumerate(vaults):
        enzyme_json("init", vault, "--no-llm", env={"PYTHONHASHSEED": str(seed)})
    assert index_bytes(vaults[0]) == index_bytes(vaults[1])
    assert str(tmp_path).encode() not in index_bytes(vaults[0])
    assert notes(vaults[0]) == notes(EXAMPLE_VAULT)


IGNORE_FILES = ["# none", "Sub/", "b.md", "a.md", "!a.md"]
names = st.sampled_from(["a.md", "A.md", "b.md", "Sub/a.md", "Sub/2024-01-02.md", "Other/c.md"])
paragraphs = st.sampled_from(
    [
        *NOTES.values(),
        "",
        "# Heading",
        "rating:: 8\n- [ ] Fire **the** kiln 📅 2024-01-02\n  - [x] [[a|again]]",
        "See [[a]] and [[b]].",
        "#private",
        "---\naliases: [b]\nx: [\n---",
        "明天讨论预算",
        "\0",
    ]
)
edits = st.one_of(
    st.tuples(st.just("write"), names, st.lists(paragraphs, max_size=4).map("\n\n".join)),
    st.tuples(st.sampled_from(["rename", "copy"]), names, names),
    st.tuples(st.sampled_from(["delete", "touch"]), names, st.integers(0, 2_000_000_000)),
    st.tuples(st.just("write"), st.sampled_from([".enzymeignore", "Sub/.enzymeignore"]), st.sampled_from(IGNORE_FILES)),
    st.tuples(st.just("write"), st.just(".enzyme/config.toml"), st.sampled_from(["#", 'exclude_tags = ["private"]'])),
)


@settings(max_examples=40)
@given(st.lists(st.lists(edits, min_size=1, max_size=4), min_size=1, max_size=4))
def test_after_any_edits_a_refresh_equals_a_clean_build(compiled, rounds):
    vault = compiled({"kept.md": "Always here.", "a.md": NOTES["Work/Kiln.md"], "Sub/a.md": "[[b]]", "Other/c.md": "C"})
    for changes in rounds:
        for action, name, argument in changes:
            if action == "write":
                write_files(vault, {name: argument})
            elif (vault / name).exists() and name != argument:
                {
                    "rename": lambda file, other: file.replace(vault / other),
                    "copy": lambda file, other: shutil.copy(file, vault / other),
                    "delete": lambda file, _: file.unlink(),
                    "touch": lambda file, time: os.utime(file, (time, time)),
                }[action](vault / name, argument)
        refresh(vault)
    assert contents(vault) == clean_build(vault)


def test_an_unchanged_refresh_loads_no_heavy_library(compiled):
    program = "import sys, enzyme; print(enzyme.compile(sys.argv[1]).changed, *sys.modules)"
    changed, *modules = subprocess.check_output([sys.executable, "-c", program, compiled(NOTES)], text=True).split()
    assert changed == "False"
    assert not {"numpy", "faiss", "onnxruntime", "llama_cpp", "huggingface_hub"} & set(modules)


def test_renamed_touched_and_copied_notes_cost_nothing_even_on_another_machine(make_vault, tmp_path):
    vault = make_vault(NOTES)
    with catalyst_server() as server:
        first = enzyme.compile(vault, base_url=server.url)
        questions = catalysts_of(enzyme.Index.open(vault))
        assert first.model_calls > 0 < len(questions)

        elsewhere = shutil.copytree(vault, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("cache"))
        for file in elsewhere.rglob("*.md"):
            file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
            os.utime(file, (1e9, 1e9))
        # In two steps, for Wine ignores a change of case alone.
        (elsewhere / "Work/Kiln.md").rename(elsewhere / "Kiln").rename(elsewhere / "Work/KILN.md")
        (elsewhere / "Garden").rename(elsewhere / "Plot")
        shutil.copy(elsewhere / "Plot/Beans.md", elsewhere / "Plot/Beans 1.md")
        second = enzyme.compile(elsewhere, base_url=server.url)
    assert (second.embedded, second.model_calls) == (0, 0)
    assert catalysts_of(enzyme.Index.open(elsewhere)) == questions
    assert paths(enzyme.Index.open(elsewhere).catalyze("kiln"))[0] == "Work/KILN.md"


def test_an_edit_embeds_only_its_new_passage_and_a_deleted_note_vanishes(compiled):
    long = "This paragraph is long enough to stand as a passage of its own, well clear of the next."
    vault = compiled({**NOTES, "Long.md": long})
    write_files(vault, {"Long.md": f"{long}\n\nA new thought about quinces."})
    (vault / "Work/Glaze.md").unlink()
    outcome = refresh(vault)
    assert (outcome.notes_read, outcome.embedded, outcome.notes_removed) == (1, 1, 1)
    assert b"quinces" in everything_stored(vault)
    assert b"celadon" not in everything_stored(vault)


def test_an_edit_that_keeps_size_and_time_is_seen(compiled, monkeypatch):
    monkeypatch.setattr(hashes, "SETTLING_NS", 0)
    vault = compiled({"a.md": "apples"})
    with monkeypatch.context() as patch:
        patch.setattr(hashes, "read_content", None)  # while the stats hold, the file is not read at all
        assert not refresh(vault).changed
    before = (vault / "a.md").stat()
    write_files(vault, {"a.md": "quince"})
    os.utime(vault / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert refresh(vault).embedded == 1


def test_changed_chunking_is_detected_and_keeps_catalysts(make_vault, monkeypatch):
    vault = make_vault(NOTES)
    with catalyst_server() as server:
        catalysts = enzyme.compile(vault, base_url=server.url).catalysts
    monkeypatch.setattr("enzyme.vault.readers.passages.MAX_BYTES", 40)
    monkeypatch.setattr(freshness, "_code_fingerprint", lambda: b"another release")
    outcome = refresh(vault)
    assert (outcome.notes_read, outcome.catalysts) == (len(NOTES), catalysts)
    assert outcome.passages > len(NOTES)


def test_full_embeds_everything_again(compiled):
    vault = compiled(NOTES)
    assert [refresh(vault, full=full).embedded for full in (False, True)] == [0, len(NOTES)]


@pytest.mark.parametrize("module", [hashes, dispatch])
def test_an_unreadable_note_keeps_its_entry_and_is_warned_about_once(compiled, monkeypatch, module):
    vault = compiled(NOTES)
    write_files(vault, {"Work/Kiln.md": "Sold the kiln."})
    real = module.read_content

    def flaky(file):
        if "Kiln" in str(file):
            raise OSError(errno.EAGAIN, "Resource temporarily unavailable")
        return real(file)

    with monkeypatch.context() as patch:
        patch.setattr(module, "read_content", flaky)
        assert [len(refresh(vault).warnings) for _ in range(2)] == [1, 0]
    assert "stoneware" in enzyme.Index.open(vault).read("Kiln").passages[0].content
    refresh(vault)
    assert enzyme.Index.open(vault).read("Kiln").passages[0].content == "Sold the kiln."


def test_an_unreadable_folder_keeps_its_notes(compiled, monkeypatch):
    vault, real = compiled(NOTES), os.scandir

    def flaky(folder):
        if str(folder).endswith("Work"):
            raise OSError(errno.EIO, "Input/output error")
        return real(folder)

    monkeypatch.setattr(os, "scandir", flaky)
    outcome = refresh(vault)
    assert outcome.warnings == ["Cannot read Work/ (Input/output error); it stays as it was for now."]
    assert (outcome.changed, outcome.notes) == (True, len(NOTES))


def test_a_bad_file_is_skipped_with_its_reason(compiled):
    vault = compiled({**NOTES, "bad.md": b"\0\1\2", "odd.md": "---\na: b: c\n---\nText"})
    status = enzyme_json("status", "-p", vault)
    assert status["notes"] == len(NOTES) + 1
    assert [(it["file_path"], "UTF-8" in it["reason"]) for it in status["skipped"]] == [("bad.md", True)]
    assert [(it["file_path"], it["line"]) for it in status["problems"]] == [("odd.md", 2)]


@needs_symlinks
def test_links_out_of_the_vault_are_followed_only_on_request(make_vault):
    outside = make_vault({"Far.md": "From outside."})
    vault = make_vault({"a.md": "Inside.", "Private/p.md": "Hidden.", ".enzymeignore": "Private"})
    for name, target in {"out": outside, "loop": vault, "gone": "nowhere", "side.md": "Private/p.md"}.items():
        (vault / name).symlink_to(target)
    (outside / "back").symlink_to(vault / "Private")
    assert refresh(vault).notes == 1
    assert {it["file_path"] for it in enzyme_json("status", "-p", vault)["skipped"]} == {
        "out/",
        "loop/",
        "gone",
        "side.md",
    }
    refresh(vault, follow_links=True)
    assert not refresh(vault).changed
    assert enzyme.Index.open(vault).note_names() == ["a", "Far"]
    unmounted = outside.rename(outside.with_name("unmounted"))
    assert refresh(vault).notes == 2
    unmounted.rename(outside)
    assert refresh(vault, follow_links=False).notes == 1


def test_a_new_guide_makes_the_index_stale(compiled):
    vault = compiled(NOTES)
    index = enzyme.Index.open(vault)
    assert not index.is_stale()
    write_files(vault, {".enzyme/guide.md": "I care about pottery."})
    assert index.is_stale()
    assert refresh(vault).changed
    assert not index.latest().is_stale()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_guide_is_read_in_any_encoding_that_a_note_may_have(make_vault, encoding):
    vault = make_vault({".enzyme/guide.md": "I care about the café.\r\nAnd pots.".encode(encoding)})
    assert read_guide(vault) == "I care about the café.\nAnd pots."


def test_a_new_vault_reads_every_type_and_counts_the_rest(make_vault):
    vault = make_vault({"a.md": "A", "b.txt": "B", "c.png": b"", "d.PNG": b"", "x/e.rtf": b"", ".enzymeignore": "x"})
    lines = run_enzyme("init", vault, "--no-llm").stderr.splitlines()
    assert lines[-2:] == ["Also read: 1 .txt.", "Not read: 2 .png."]


def test_a_vault_reads_no_more_types_than_it_did_until_the_user_says_so(compiled):
    vault = compiled({"a.md": "A", "b.txt": "Eggs.", ".enzyme/config.toml": "file_types = []"})
    shutil.rmtree(vault / ".enzyme")
    outcome = refresh(vault, full=True)
    assert (outcome.notes, outcome.unread_types) == (1, {".txt": 1})
    assert 'file_types = ["txt"]' in outcome.remarks[0]
    assert not enzyme.Vault(vault).allows("b.txt")

    write_files(vault, {".enzyme/config.toml": 'file_types = ["txt"]'})
    assert refresh(vault).optional_types == {".txt": 1}
    index = enzyme.Index.open(vault)
    assert index.shows("b.txt")
    write_files(vault, {".enzyme/config.toml": "file_types = []"})
    assert index.note_names() == ["a"]
