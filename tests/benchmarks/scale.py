"""Ten times a large vault, and two awkward shapes."""

import random
import shutil
import sys
import time
from statistics import mean

import enzyme
from tests.benchmarks.generate import generate
from tests.benchmarks.timing import (
    ENZYME,
    edit_seconds,
    lookup_milliseconds,
    process_seconds,
    row,
    seconds_and_megabytes,
)
from tests.support.vaults import paths, write_files

USUAL = 6_500


def run(scratch):
    measured = []
    for notes in (USUAL, 10 * USUAL):
        vault, queries = generate(scratch / f"scale-{notes}", notes)
        build, memory = seconds_and_megabytes(ENZYME, "init", vault, "--no-llm")
        index = enzyme.Index.open(vault)
        lookup, worst = lookup_milliseconds(index, queries)
        start = process_seconds(ENZYME, "catalyze", queries[0]["query"], "-p", vault)
        quick = [paths(index.catalyze(query["query"])) for query in queries]
        index.snapshot.ranker.score_all_below = sys.maxsize
        exact = [paths(index.catalyze(query["query"])) for query in queries]
        overlap = mean(len(set(one) & set(other)) / len(other) for one, other in zip(quick, exact, strict=True))
        edit = edit_seconds(vault)
        time.sleep(2)
        row(
            f"{notes:,} notes, {len(index.snapshot.tables.passage_vector):,} passages",
            f"{index.path.stat().st_size / 1e6:.0f} MB",
        )
        row("  build", f"{build:.0f} s, {memory:.0f} MB of memory", memory < 2000, "2 GB")
        row("  warm catalyze", f"{lookup:.1f} ms (p99 {worst:.1f})", lookup < 8, "8 ms")
        row("  top ten shared with exact search", f"{overlap:.3f}", overlap >= 0.98, "0.98")
        row("  catalyze as a process", f"{start:.2f} s")
        row("  refresh, one note edited", f"{edit:.1f} s", edit < 5, "5 s")
        row("  refresh, nothing changed", f"{process_seconds(ENZYME, 'refresh', vault, runs=3):.2f} s")
        measured.append((build, start))
    (small_build, small_start), (build, start) = measured
    row("ten times the notes: build", f"{build / small_build:.1f}x", build < 11 * small_build, "11x")
    row("ten times the notes: process start", f"{start / small_start:.2f}x", start < 1.25 * small_start, "1.25x")

    prose = "\n\n".join(file.read_text().split("---\n")[2] for file in sorted(vault.rglob("*.md"))[:14_000])
    shutil.rmtree(vault)
    awkward("one 10 MB note", write_files(scratch / "long", {"Long.md": prose[:10_000_000]}), queries)
    targets = random.Random(1).sample(range(10**9), 50_000)
    links = {f"{note}.md": "\n".join(f"- [[Page {it}]]" for it in targets[note::1000]) for note in range(1000)}
    awkward("50,000 distinct links", write_files(scratch / "links", links), queries)


def awkward(name, vault, queries):
    build, memory = seconds_and_megabytes(ENZYME, "init", vault, "--no-llm")
    lookup, _ = lookup_milliseconds(enzyme.Index.open(vault), queries)
    petri = process_seconds(ENZYME, "petri", "-p", vault, runs=3)
    row(name, f"build {build:.0f} s, {memory:.0f} MB; catalyze {lookup:.1f} ms; petri {petri:.2f} s")
