import json
import signal
import subprocess

import enzyme
from tests.support.vaults import enzyme_command, write_files


def test_watch_follows_bursts_renames_and_rules_and_survives_a_bad_config(make_vault):
    vault = make_vault({"a.md": "First.", "Old/b.md": "Second."})
    command = enzyme_command("watch", vault, "--no-llm", "--json", "--quiet")
    with subprocess.Popen(
        ["timeout", "120", *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watcher:

        def until(expected):
            while json.loads(watcher.stdout.readline())["notes"] != expected:
                pass

        try:
            until(2)
            write_files(vault, {f"Burst/{number}.md": f"Note {number}." for number in range(30)})
            write_files(vault, {".a.md.swp": "x", "a.md~": "x", "a.md.tmp": "Saved by renaming."})
            (vault / "a.md.tmp").replace(vault / "a.md")
            (vault / "Old").rename(vault / "New")
            write_files(vault, {"last.md": "Last."})
            until(33)
            index = enzyme.Index.open(vault)
            assert (index.read("a").passages[0].content, index.read("b").file_path) == (
                "Saved by renaming.",
                "New/b.md",
            )

            write_files(vault, {".enzyme/config.toml": "exclude = ["})
            assert "config.toml" in watcher.stderr.readline()
            write_files(vault, {".enzyme/config.toml": 'exclude = ["Burst"]'})
            until(3)
        finally:
            watcher.send_signal(signal.SIGINT)
        assert "Traceback" not in watcher.stderr.read()
