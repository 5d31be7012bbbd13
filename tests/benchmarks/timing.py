"""Clocks, and the lines of the report."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from enzyme.system import usable_cores

ENZYME, DIGEST = (str(Path(sys.executable).with_name(program)) for program in ("enzyme", "digest"))
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "ENZYME_"))} | {
    "CORES": str(usable_cores()),
    "ORT_DISABLE_TELEMETRY": "1",
    "PYTHONDONTWRITEBYTECODE": "",
}
# A child inherits its parent's peak memory, so the command is started from a small process.
_PEAK = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def output(*command, check=True):
    run = subprocess.run(
        list(map(str, command)), env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if check and run.returncode:
        raise RuntimeError(f"{command} failed:\n{run.stderr}")
    return run.stdout


def timed(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def process_seconds(*command, runs=9, check=True):
    return median(timed(output, *command, check=check) for _ in range(runs))


def seconds_and_megabytes(*command):
    started = time.perf_counter()
    peak = int(output(sys.executable, "-c", _PEAK, *command).split()[-1])
    return time.perf_counter() - started, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def lookup_milliseconds(index, queries):
    """The median and the 99th percentile, warm, from query text to excerpts."""
    texts = [query["query"] for query in queries]
    for text in texts:
        index.catalyze(text)
    times = sorted(1e3 * timed(index.catalyze, text) for text in texts * (1 + 400 // len(texts)))
    return median(times), times[len(times) * 99 // 100]


def edit_seconds(vault, runs=3):
    note, times = sorted(vault.rglob("*.md"))[1], []
    before = note.read_bytes()
    for run in range(runs):
        note.write_bytes(before + f"\n\nA thought that is new on day {run}, at {time.time()}.\n".encode())
        times.append(timed(output, ENZYME, "refresh", vault, "--no-llm"))
    note.write_bytes(before)
    output(ENZYME, "refresh", vault, "--no-llm")
    return median(times)


def row(name, figure, met=None, target=""):
    verdict = "" if met is None else f"  [{'met' if met else 'MISSED'}: {target}]"
    print(f"  {name:<44} {figure}{verdict}", flush=True)
