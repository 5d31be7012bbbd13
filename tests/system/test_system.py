import errno
import os
import subprocess
import sys
import tempfile
import threading
import time

import pytest

import enzyme
from enzyme import system
from enzyme.system.processes import is_running
from enzyme.system.processor import linux_performance_cores
from tests.support.systems import IS_WINDOWS, IS_WINE, needs_posix_permissions
from tests.support.vaults import ROOT, write_files


def python(program, *arguments):
    return [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{program}", *map(str, arguments)]


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def test_a_snapshot_outlives_the_file_that_replaces_it(tmp_path):
    path = tmp_path / "index"
    path.write_bytes(b"old")
    with system.open_to_read(path) as file:
        snapshot = system.map_snapshot(file)
    system.write_atomically(path, [b"newer"])
    assert (bytes(snapshot), path.read_bytes()) == (b"old", b"newer")


def test_publishing_waits_for_a_reader_that_has_the_file_open(tmp_path):
    path = tmp_path / "index"
    path.write_bytes(b"old")
    closing = threading.Timer(0.1, path.open("rb").close)
    closing.start()
    system.write_atomically(path, [b"new"])
    closing.join()
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize("has_hard_links", [True, False])
def test_creating_never_replaces(tmp_path, monkeypatch, has_hard_links):
    def refuse(*_):
        raise OSError(errno.EPERM, "no hard links here")

    if not has_hard_links:
        monkeypatch.setattr(os, "link", refuse)
    system.create_atomically(tmp_path / "a.md", b"first")
    with pytest.raises(FileExistsError):
        system.create_atomically(tmp_path / "a.md", b"second")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a.md": b"first"}


def test_a_killed_writer_leaves_no_note_and_its_draft_goes_with_the_next_write(tmp_path):
    program = """
import os, pathlib
from enzyme.system import create_atomically
os.fsync = lambda _: os._exit(9)
create_atomically(pathlib.Path(sys.argv[1]), b"text")
"""
    assert subprocess.run(python(program, tmp_path / "a.md")).returncode == 9
    live = tmp_path / f".{os.getpid()}-0123abcd.draft"
    live.touch()
    system.create_atomically(tmp_path / "b.md", b"text")
    assert set(tmp_path.iterdir()) == {live, tmp_path / "b.md"}


@pytest.mark.parametrize(("change", "content"), [(system.append_in_place, b"older new"), (system.rewrite, b" new")])
def test_changing_a_note_keeps_its_hard_links(tmp_path, change, content):
    (tmp_path / "a.md").write_bytes(b"older")
    os.link(tmp_path / "a.md", tmp_path / "b.md")
    change(tmp_path / "a.md", b" new")
    assert (tmp_path / "b.md").read_bytes() == content


@needs_posix_permissions
def test_rewriting_keeps_permissions_and_moves_the_modification_time(tmp_path):
    note = write_files(tmp_path, {"a.md": "old"}) / "a.md"
    note.chmod(0o640)
    os.utime(note, (0, 0))
    system.rewrite(note, b"new")
    assert (note.read_bytes(), note.stat().st_mode & 0o777) == (b"new", 0o640)
    assert note.stat().st_mtime > 0


@pytest.mark.skipif(sys.platform != "linux", reason="Python sets extended attributes only on Linux")
@pytest.mark.parametrize("change", [system.append_in_place, system.rewrite])
def test_changing_a_note_keeps_its_owner_and_attributes(tmp_path, change):
    note = write_files(tmp_path, {"a.md": "old"}) / "a.md"
    try:
        os.setxattr(note, "user.colour", b"red")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    owner = 4321 if os.getuid() == 0 else os.getuid()  # only root may give a file away
    os.chown(note, owner, -1)
    change(note, b"new")
    assert (os.getxattr(note, "user.colour"), note.stat().st_uid) == (b"red", owner)


def test_an_append_that_is_killed_loses_nothing_and_leaves_no_draft(tmp_path):
    program = """
import os
from enzyme.system import append_in_place
os.fsync = lambda _: os._exit(9)
append_in_place(sys.argv[1], b" new")
"""
    note = write_files(tmp_path, {"a.md": "old"}) / "a.md"
    assert subprocess.run(python(program, note)).returncode == 9
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a.md": b"old new"}


def test_a_failed_append_is_undone_and_a_missing_note_is_not_created(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left")

    note = write_files(tmp_path, {"a.md": "old\r\n"}) / "a.md"
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        system.append_in_place(note, b"new\n")
    with pytest.raises(FileNotFoundError):
        system.append_in_place(tmp_path / "b.md", b"new\n")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a.md": b"old\r\n"}


def test_the_stamp_is_the_same_from_a_listing_and_changes_with_the_file(tmp_path):
    note = write_files(tmp_path, {"a.md": "old"}) / "a.md"
    [entry] = os.scandir(tmp_path)
    before = system.change_stamp(note, note.stat())
    assert system.change_stamp(entry.path, entry.stat()) == before
    assert abs(before[2] / 1e9 - time.time()) < 3600
    assert eventually(lambda: note.write_bytes(b"new") and system.change_stamp(note, note.stat())[2] > before[2])


@pytest.mark.skipif(IS_WINE, reason="Wine cannot make junctions")
def test_a_linked_folder_is_not_followed(tmp_path):
    outside = write_files(tmp_path / "outside", {"Secret.md": "The code is quetzal."})
    vault = write_files(tmp_path / "vault", {"a.md": "Beans."})
    if IS_WINDOWS:
        subprocess.run(["cmd", "/c", "mklink", "/J", vault / "Linked", outside], check=True)
    else:
        (vault / "Linked").symlink_to(outside)
    assert {entry.name: system.is_link(entry) for entry in os.scandir(vault)} == {"Linked": True, "a.md": False}
    enzyme.compile(vault, llm=False)
    assert enzyme.Index.open(vault).note_names() == ["a"]


CHILD = """
import os, pathlib, time
from filelock import FileLock
from enzyme.system import exit_with_parent
exit_with_parent()
with FileLock(sys.argv[1]):
    pathlib.Path(sys.argv[1] + ".held").touch()
    time.sleep(60)
"""


def is_free(lock):
    from filelock import FileLock, Timeout

    try:
        with FileLock(lock, timeout=0):
            return True
    except Timeout:
        return False


def test_a_background_process_gives_way_and_stops(tmp_path):
    with tempfile.TemporaryFile() as messages:
        child = system.BackgroundProcess(python(CHILD, tmp_path / "lock"), env=os.environ, stderr=messages)
        assert eventually((tmp_path / "lock.held").exists)
        child.give_way()
        assert is_running(child.pid)
        assert os.name == "nt" or os.getpriority(os.PRIO_PROCESS, child.pid) == 19
        child.stop()
    assert eventually(lambda: is_free(tmp_path / "lock"))
    assert not is_running(child.pid)


def test_a_background_process_ends_when_its_parent_is_killed(tmp_path):
    parent = """
import os, tempfile, time
from enzyme.system import BackgroundProcess
child = BackgroundProcess(sys.argv[1:], env=os.environ, stderr=tempfile.TemporaryFile())
time.sleep(60)
"""
    with subprocess.Popen(python(parent, *python(CHILD, tmp_path / "lock"))) as process:
        assert eventually((tmp_path / "lock.held").exists)
        assert not is_free(tmp_path / "lock")
        process.kill()
    assert eventually(lambda: is_free(tmp_path / "lock"))


SMT = ["0-1", "0-1", "2-3", "2-3"]


@pytest.mark.parametrize(
    ("siblings", "extra", "allowed", "cores"),
    [
        (SMT, {}, {0, 1, 2, 3}, 2),
        (SMT, {}, {0, 1}, 1),
        ([*SMT, "4", "5"], {"cpu_core/cpus": "0-3\n"}, set(range(6)), 2),
        ([*SMT, "4", "5"], {"cpu_core/cpus": "0-3\n"}, {4, 5}, 2),
        (
            "0123",
            {f"system/cpu/cpu{n}/cpu_capacity": it for n, it in enumerate(["400", "400", "900", "1024"])},
            {0, 1, 2, 3},
            2,
        ),
    ],
    ids=["SMT", "one core's siblings", "Intel hybrid", "efficiency cores only", "big.LITTLE"],
)
def test_only_physical_performance_cores_count(tmp_path, siblings, extra, allowed, cores):
    files = {f"system/cpu/cpu{cpu}/topology/thread_siblings_list": text for cpu, text in enumerate(siblings)}
    assert linux_performance_cores(write_files(tmp_path, files | extra), allowed) == cores


def test_this_machine_has_no_more_performance_cores_than_usable_ones():
    assert 1 <= system.performance_cores() <= system.usable_cores()
