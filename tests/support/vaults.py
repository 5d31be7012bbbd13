"""Making vaults, and running the real command on them."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLE_VAULT = ROOT / "examples" / "vault"


def write_files(vault, files):
    for path, content in files.items():
        (vault / path).parent.mkdir(parents=True, exist_ok=True)
        (vault / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return vault


def enzyme_command(*arguments):
    return [sys.executable, "-m", "enzyme", *map(str, arguments)]


def run_enzyme(*arguments, status=0, stdin="", env=None, **options):
    run = subprocess.run(
        enzyme_command(*arguments),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        **options,
    )
    assert "Traceback" not in run.stderr, run.stderr
    assert run.returncode == status, run.stderr
    return run


def enzyme_json(*arguments, **options):
    return json.loads(run_enzyme(*arguments, "--json", **options).stdout)


def paths(findings):
    return [result.file_path for result in findings.results]


def everything_stored(vault):
    """Every byte that the compiler keeps for this vault."""
    return b"".join(
        file.read_bytes() for file in (vault / ".enzyme").rglob("*") if file.is_file() and file.suffix != ".toml"
    )
