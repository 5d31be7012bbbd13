import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager

import enzyme
from tests.support.systems import needs_posix_names
from tests.support.vaults import enzyme_command, write_files


@contextmanager
def watching(vault):
    """Gives a function that waits for a build with so many notes, and the watcher's stderr."""
    command = enzyme_command("watch", vault, "--no-llm", "--json", "--quiet")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as watcher:

        def until(notes):
            while (outcome := json.loads(watcher.stdout.readline()))["notes"] != notes:
                pass
            return outcome

        watchdog = threading.Timer(120, watcher.kill)
        watchdog.start()
        try:
            yield until, watcher.stderr
        finally:
            watchdog.cancel()
            watcher.terminate()
        assert "Traceback" not in watcher.stderr.read()


def test_watch_follows_bursts_renames_and_rules_and_survives_a_bad_config(make_vault):
    vault = make_vault({"a.md": "First.", "Old/b.md": "Second."})
    with watching(vault) as (until, errors):
        until(2)
        write_files(vault, {f"Burst/{number}.md": f"Note {number}." for number in range(30)})
        write_files(vault, {".a.md.swp": "x", "a.md~": "x", "a.md.tmp": "Saved by renaming."})
        (vault / "a.md.tmp").replace(vault / "a.md")
        (vault / "Old").rename(vault / "New")
        write_files(vault, {"last.md": "Last."})
        until(33)
        index = enzyme.Index.open(vault)
        assert (index.read("a").passages[0].content, index.read("b").file_path) == ("Saved by renaming.", "New/b.md")

        write_files(vault, {".enzyme/config.toml": "exclude = ["})
        assert "config.toml" in errors.readline()
        write_files(vault, {".enzyme/config.toml": 'exclude = ["Burst"]'})
        until(3)
        write_files(vault, {"New/.enzymeignore": "b.md"})
        until(2)

        shutil.rmtree(vault / ".enzyme")
        write_files(vault, {"after.md": "After."})
        assert "last rules still hold" in until(3)["warnings"][0]


@needs_posix_names
def test_watch_carries_on_after_its_folder_is_swapped_or_gets_a_name_that_is_not_unicode(make_vault, tmp_path):
    vault = make_vault({"a.md": "First."})
    with watching(vault) as (until, _):
        until(1)
        copy = write_files(shutil.copytree(vault, tmp_path / "copy"), {"b.md": "Second."})
        vault.rename(tmp_path / "old")
        copy.rename(vault)
        until(2)
        write_files(vault, {"c.md": "Third."})
        until(3)
        try:
            write_files(vault, {os.fsdecode(b"caf\xe9.md"): "Fourth."})
        except OSError:  # macOS allows no such name
            return
        until(4)
        write_files(vault, {"e.md": "Fifth."})
        until(5)
