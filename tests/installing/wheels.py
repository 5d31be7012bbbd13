"""Checks that our dependencies resolve to wheels alone, on each system and Python that we claim: `make wheels`."""

import os
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).resolve().parents[2]
EXTRAS = ("documents", "mcp")  # `local` is published as source only
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# A name, uv's platform, the macOS version, and the Pythons. onnxruntime has no 3.14 wheel for the older Macs.
SYSTEMS = (
    ("Linux, x86-64", "x86_64-manylinux_2_28", "", PYTHONS),
    ("Linux, Arm", "aarch64-manylinux_2_28", "", PYTHONS),
    ("Windows, x86-64", "x86_64-pc-windows-msvc", "", PYTHONS),
    ("macOS 13, Intel", "x86_64-apple-darwin", "13.0", PYTHONS[:-1]),
    ("macOS 13, Apple silicon", "aarch64-apple-darwin", "13.0", PYTHONS[:-1]),
    ("macOS 14, Apple silicon", "aarch64-apple-darwin", "14.0", PYTHONS),
)


def failure_to_resolve(platform, macos, python):
    command = [find_uv_bin(), "pip", "compile", "--quiet", "--only-binary", ":all:", str(ROOT / "pyproject.toml")]
    command += ["--python-platform", platform, "--python-version", python, *(f"--extra={it}" for it in EXTRAS)]
    environment = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    return done.stderr if done.returncode else ""


def main():
    has_failed = False
    for name, platform, macos, pythons in SYSTEMS:
        for python in pythons:
            failure = failure_to_resolve(platform, macos, python)
            print(f"{'FAILED' if failure else 'ok':<7}{name}, Python {python}\n{failure}", end="", flush=True)
            has_failed |= bool(failure)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
