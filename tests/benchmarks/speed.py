"""Each speed target, as a ratio to the peer or to a floor measured in the same run."""

import json
import shutil
import sys
import time
from pathlib import Path
from statistics import median

from huggingface_hub import hf_hub_download

import enzyme
from enzyme.compiler.segment import segment_of
from enzyme.models.embedder.source import DEFAULT_NAME, DEFAULT_REVISION, TOKENIZER
from enzyme.vault.readers.dispatch import read_note
from tests.benchmarks.scoring import parts
from tests.benchmarks.timing import (
    DIGEST,
    ENZYME,
    edit_seconds,
    lookup_times,
    output,
    process_seconds,
    row,
    timed,
    typical_and_worst,
)
from tests.support.scripted_server import ScriptedServer

HERE = Path(__file__).parent
# Clean prose leaves less to strip before embedding than a real vault's markup and boilerplate do.
BUILD_SPEEDUP = {"hub": 16}
OTHER_BUILD_SPEEDUP = 2.3
TURNS = 20


def run(set_folder, peer, scratch):
    ((vault, queries),) = parts(set_folder)
    is_hub = set_folder.name == "hub"
    model = Path(hf_hub_download(DEFAULT_NAME, TOKENIZER, revision=DEFAULT_REVISION)).parent
    floor = (sys.executable, HERE / "floors.py", model)
    texts = {}
    segment_of([read_note(file, file.name) for file in vault.rglob("*.md")], texts)
    (scratch / "texts.json").write_text(json.dumps(list(texts.values())))

    builds, embeddings = [], []
    for _ in range(3):
        shutil.rmtree(vault / ".enzyme", ignore_errors=True)
        builds.append(timed(output, ENZYME, "init", vault, "--no-llm"))
        embeddings.append(float(output(*floor, scratch / "texts.json")))
    build, embedding = median(builds), median(embeddings)
    wanted, ratio = BUILD_SPEEDUP.get(set_folder.name, OTHER_BUILD_SPEEDUP), peer.build_seconds / build
    row(
        "init --no-llm",
        f"{build:.1f} s; the peer {peer.build_seconds:.1f} s, {ratio:.1f}x",
        ratio >= wanted,
        f"{wanted}x",
    )
    ratio = build / embedding
    row("  against embedding alone", f"{embedding:.1f} s, {ratio:.2f}x", None if is_hub else ratio <= 1.25, "1.25x")

    (typical, worst), (peers, _) = lookups_in_turns(enzyme.Index.open(vault), queries, peer)
    ratio = peers / typical
    figure = f"{typical:.2f} ms (p99 {worst:.1f}); the peer {peers:.1f} ms, {ratio:.1f}x"
    row("warm catalyze", figure, ratio >= 3 if is_hub else ratio >= 2, "3x" if is_hub else "2x")

    search = process_seconds(ENZYME, "catalyze", queries[0]["query"], "-p", vault)
    least = process_seconds(*floor)
    row(
        "catalyze as a process",
        f"{search:.3f} s; the floor {least:.3f} s, {search / least:.2f}x",
        search <= 1.25 * least,
        "1.25x",
    )
    with ScriptedServer(["Noted [1]."]) as server:
        ask = process_seconds(DIGEST, "ask", queries[0]["query"], "-p", vault, "--base-url", server.url)
    row("digest ask, instant endpoint", f"{ask:.3f} s, {ask / search:.2f}x catalyze", ask <= 2 * search, "2x")

    edit = edit_seconds(vault)
    row(
        "refresh, one note edited",
        f"{edit:.2f} s, 1/{build / edit:.0f} of a build",
        edit <= build / 20 if is_hub else None,
        "1/20",
    )
    time.sleep(2)  # a file's stats are trusted only once they have settled
    row("refresh, nothing changed", f"{process_seconds(ENZYME, 'refresh', vault):.3f} s")
    row("status", f"{process_seconds(ENZYME, 'status', '-p', vault):.3f} s")
    row("--help", f"{process_seconds(ENZYME, '--help'):.3f} s")
    size, text = (vault / ".enzyme/index.enzyme").stat().st_size, sum(it.stat().st_size for it in vault.rglob("*.md"))
    row("index size", f"{size / 1e6:.1f} MB, {size / text:.2f}x the text", size <= 2 * text if is_hub else None, "2x")


def lookups_in_turns(index, queries, peer):
    """A shared machine's speed drifts by a third within minutes, so the two sides alternate."""
    ours, theirs = [], []
    lookup_times(index, queries)
    for _ in range(TURNS):
        for times, run_all in ((theirs, peer.lookup_times), (ours, lambda: lookup_times(index, queries))):
            time.sleep(0.2)  # the other side's threads spin for a moment
            times += run_all()
    return typical_and_worst(ours), typical_and_worst(theirs)
