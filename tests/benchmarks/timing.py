"""Clocks, and the lines of the report."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from subprocess import PIPE

from enzyme.system import usable_cores

ENZYME, DIGEST = (str(Path(sys.executable).with_name(program)) for program in ("enzyme", "digest"))
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "ENZYME_"))} | {
    "ENZYME_RERANKER": os.environ.get("ENZYME_RERANKER", ""),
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


def lookup_times(index, queries):
    """Milliseconds from each query's text to its excerpts."""
    return [1e3 * timed(index.catalyze, query["query"]) for query in queries]


def typical_and_worst(times):
    """The median and the 99th percentile."""
    return median(times), sorted(times)[len(times) * 99 // 100]


def lookup_milliseconds(index, queries):
    lookup_times(index, queries)
    return typical_and_worst(lookup_times(index, queries * (1 + 400 // len(queries))))


class Peer:
    """peers.py, built on one set and kept running."""

    def __init__(self, python, set_folder):
        command = [python, Path(__file__).with_name("peers.py"), set_folder]
        self._process = subprocess.Popen(command, env=ENVIRONMENT, stdin=PIPE, stdout=PIPE, text=True, bufsize=1)
        built = json.loads(self._process.stdout.readline())
        self.build_seconds, self.scores = built["build_s"], built["scores"]

    def lookup_times(self):
        self._process.stdin.write("\n")
        return json.loads(self._process.stdout.readline())

    def close(self):
        self._process.communicate()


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
