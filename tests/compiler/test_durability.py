import shutil
import signal
import subprocess
import sys
import threading

import pytest

import enzyme
from tests.support.catalysts import NOTES, ask_about_excerpts, catalyst_server
from tests.support.systems import needs_posix_signals
from tests.support.vaults import enzyme_command, enzyme_json, everything_stored, run_enzyme, write_files

# Dies by SIGKILL at the Nth call that makes something durable, visible or gone.
KILLED_AT = """
import os, signal, sys, enzyme
left = int(sys.argv[2])
def dying(real):
    def call(*arguments):
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments)
    return call
os.fsync, os.replace, os.unlink = map(dying, (os.fsync, os.replace, os.unlink))
enzyme.compile(sys.argv[1], llm=False)
"""


@needs_posix_signals
def test_a_kill_at_every_step_of_a_refresh_leaves_a_valid_index(compiled, tmp_path):
    original = compiled(NOTES)
    write_files(original, {"New.md": "Quinces ripen late."})
    embedded_again = []
    for step in range(100):
        vault = shutil.copytree(original, tmp_path / str(step))
        status = subprocess.run([sys.executable, "-c", KILLED_AT, vault, str(step)]).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        enzyme.Index.open(vault).snapshot.tables.verify()
        outcome = enzyme.compile(vault, llm=False)
        assert outcome.notes == len(NOTES) + 1
        assert not list((vault / ".enzyme").rglob("*.draft"))
        embedded_again.append(outcome.embedded)
    # Only the two steps before its checkpoint is in place can lose the embedding.
    assert embedded_again == [1, 1] + [0] * (step - 2)
    assert step > 6


def test_catalysts_finished_before_a_kill_are_not_paid_for_again(make_vault):
    texts = [text.split(" #")[0] for text in NOTES.values()]
    pairs = {f"{tag}{side}.md": f"{texts[tag - side]} #tag{tag}" for tag in range(5) for side in range(2)}
    vault, answered, stalled = make_vault(pairs), [], threading.Event()

    def answer_two(request):
        if len(answered) >= 2:
            stalled.wait(60)
        answered.append(request)
        return ask_about_excerpts(request)

    with catalyst_server(answer_two) as server:
        process = subprocess.Popen(enzyme_command("init", vault, "--quiet", "--base-url", server.url))
        while len(list(vault.rglob("*.catalysts"))) < 2:
            assert process.poll() is None
            stalled.wait(0.02)
        assert enzyme.Index.open(vault).catalyze("kiln").results  # nobody waits on the model to search
        saved = len(list(vault.rglob("*.catalysts")))
        process.kill()
        process.wait()
        stalled.set()
    with catalyst_server() as server:
        whole = enzyme.compile(make_vault(pairs), base_url=server.url).model_calls
        assert enzyme.compile(vault, base_url=server.url).model_calls <= whole - saved


@needs_posix_signals
def test_a_full_disk_keeps_the_old_index_and_the_embeddings(compiled):
    import resource

    vault = compiled(NOTES)
    before = (vault / ".enzyme/index.enzyme").read_bytes()
    write_files(vault, {"New.md": "Quinces ripen late."})
    run = run_enzyme(
        *("refresh", vault, "--no-llm", "--quiet"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        env={"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert "Cannot write" in run.stderr
    assert (vault / ".enzyme/index.enzyme").read_bytes() == before
    assert enzyme.compile(vault, llm=False).embedded == 0


def test_refreshes_at_the_same_time_all_succeed(make_vault):
    vault = make_vault(NOTES)
    runs = [subprocess.Popen(enzyme_command("init", vault, "--no-llm", "--quiet")) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert enzyme_json("status", "-p", vault)["notes"] == len(NOTES)
    run_enzyme("verify", "-p", vault)


def test_a_refresh_and_an_exclusion_while_catalysts_are_being_written(make_vault):
    vault, once = make_vault(NOTES), threading.Lock()

    def meddle(request):
        if once.acquire(blocking=False):
            write_files(vault, {"New.md": "Quinces ripen late.", ".enzymeignore": "Work/"})
            run_enzyme("refresh", vault, "--no-llm")
        return ask_about_excerpts(request)

    with catalyst_server(meddle) as server:
        outcome = enzyme.compile(vault, base_url=server.url)
    assert outcome.catalysts > 0
    assert "New" in enzyme.Index.open(vault).note_names()
    assert b"celadon" not in everything_stored(vault)


def test_a_reader_keeps_its_snapshot(compiled):
    vault = compiled(NOTES)
    index = enzyme.Index.open(vault)
    (vault / "Work/Kiln.md").unlink()
    assert index.is_stale()
    enzyme.compile(vault, llm=False)
    assert index.read("Kiln").passages
    assert "Kiln" not in index.latest().note_names()
    assert not index.latest().is_stale()


def test_a_suddenly_empty_vault_keeps_its_index(compiled):
    vault = compiled({"a.md": "Text"})
    (vault / "a.md").unlink()
    with pytest.raises(enzyme.EnzymeError, match="Mount the drive"):
        enzyme.compile(vault, llm=False)
    assert enzyme.Index.open(vault).note_names() == ["a"]


def test_a_cut_index_is_rebuilt_with_its_catalysts(make_vault):
    vault = make_vault(NOTES)
    with catalyst_server() as server:
        catalysts = enzyme.compile(vault, base_url=server.url).catalysts
    file = vault / ".enzyme/index.enzyme"
    file.write_bytes(file.read_bytes()[:-3000])
    outcome = enzyme.compile(vault, llm=False)
    assert (outcome.catalysts, "was damaged" in outcome.warnings[0]) == (catalysts, True)


@pytest.mark.parametrize("options", [{}, {"full": True}, {"accept_lost_rules": True}], ids=["refresh", "full", "init"])
def test_an_index_whose_start_is_zeroed_is_set_aside_and_rebuilt(compiled, options):
    vault = compiled(NOTES)
    file = vault / ".enzyme/index.enzyme"
    file.write_bytes(zeroed := bytes(4096) + file.read_bytes()[4096:])
    outcome = enzyme.compile(vault, llm=False, **options)
    assert (outcome.notes, "set aside" in outcome.warnings[0]) == (len(NOTES), True)
    assert file.with_name("index.damaged").read_bytes() == zeroed
    write_files(vault, {".enzymeignore": "Work/"})
    enzyme.compile(vault, llm=False)
    assert b"celadon" not in everything_stored(vault)


def test_an_open_index_that_is_written_over_in_place_is_reopened(compiled, tmp_path):
    large, small = (compiled(files) / ".enzyme/index.enzyme" for files in (NOTES, {"a.md": "Quinces."}))
    file = shutil.copyfile(large, tmp_path / "shipped.enzyme")
    index = enzyme.Index.open(file)
    assert index.catalyze("kiln").results
    file.write_bytes(small.read_bytes()[:5000])
    with pytest.raises(enzyme.EnzymeError, match="Copy it again"):
        index.catalyze("kiln")
    shutil.copyfile(small, file)
    assert index.read("a").passages[0].content == "Quinces."


def test_a_newer_index_is_never_overwritten(compiled):
    file = compiled(NOTES) / ".enzyme/index.enzyme"
    file.write_bytes(newer := file.read_bytes()[:8] + b"\7" + file.read_bytes()[9:])
    assert "Upgrade" in run_enzyme("init", file.parents[1], "--no-llm", status=1).stderr
    assert file.read_bytes() == newer


def test_the_cache_can_be_garbage(compiled):
    vault = compiled(NOTES)
    write_files(
        vault / ".enzyme/cache", {"stats.msgpack": b"\xc1", "unfinished/0.vectors": b"?", "unfinished/1.catalysts": b""}
    )
    outcome = enzyme.compile(vault, llm=False)
    assert (outcome.notes, outcome.embedded) == (len(NOTES), 0)
