import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import enzyme
from enzyme.artifact import vectors
from enzyme.search.query import MAX_TERMS, parse_query
from enzyme.search.ranking.pool import STEPS, Allowed, Pool, Sample
from tests.support.vaults import paths

LINES = Path(__file__).with_name("example_queries.jsonl").read_text().splitlines()
QUERIES = [json.loads(line)["query"] for line in LINES]
FORKING = """
import multiprocessing, sys, enzyme
index = enzyme.Index.open(sys.argv[1])
def best(query):
    return index.catalyze(query).results[0].file_path
here = best("the boat")
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(best, ["the boat"]).get(30) == here
"""


def test_nominees_and_shortlists_find_what_scoring_everything_finds(example_vault, monkeypatch):
    index = enzyme.Index.open(example_vault)
    everything = [paths(index.catalyze(query, limit=5)) for query in QUERIES]
    monkeypatch.setattr(vectors, "SHORTLIST_FROM", 1)
    index.snapshot.tables.vectors = vectors.Vectors.of_codes(index.snapshot.tables.vectors.codes)
    index.snapshot.tables.note_vectors = vectors.Vectors.of_codes(index.snapshot.tables.note_vectors.codes)
    index.snapshot.ranker.score_all_below = 0
    nominated = [paths(index.catalyze(query, limit=5)) for query in QUERIES]
    assert mean(one == other for one, other in zip(everything, nominated, strict=True)) >= 0.95


@given(st.lists(st.integers(0, 150), max_size=3), st.lists(st.integers(0, 150), min_size=1, max_size=60))
def test_a_passage_is_beside_only_its_own_notes_passages(example_vault, nominees, sample):
    tables = enzyme.Index.open(example_vault).snapshot.tables
    pool = Pool(tables, np.array(nominees, int), Allowed(tables, None), Sample(np.array(sample), np.array([0])))
    for step, positions in zip(STEPS, pool.beside(), strict=True):
        for at, (passage, found) in enumerate(zip(pool.passages, pool.passages[positions], strict=True)):
            neighbour = passage + step if passage + step in tables.passages_of(pool.owners[at]) else passage
            assert found == neighbour or (found == passage and at not in pool.contenders)


def test_threads_share_an_index(example_vault):
    index = enzyme.Index.open(example_vault)
    in_turn = list(map(index.catalyze, QUERIES))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(index.catalyze, QUERIES)) == in_turn


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_a_forked_process_can_search(example_vault):
    run = subprocess.run([sys.executable, "-c", FORKING, example_vault], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_a_query_with_too_many_terms_still_mutes_its_common_words(compiled):
    rare = [f"zq{first}{second}x" for first in "abcdefghi" for second in "bcdfghjk"]
    index = enzyme.Index.open(compiled({f"{word}.md": f"The harbour holds {word}." for word in rare}))
    keywords = (index.snapshot.ranker.passage_keywords, index.snapshot.ranker.note_keywords)
    query = parse_query(" ".join(["harbour", *rare]), *keywords, date.max, date.max)
    assert len(query.terms) == MAX_TERMS
    assert list(query.muted) == ["harbour"]
