"""Retrieval scores on labelled vaults, whole and with one signal taken out at a time."""

from statistics import mean

import enzyme
from enzyme.search.ranking.ranker import WEIGHTS
from tests.benchmarks.scoring import evidence, ndcg10, parts
from tests.benchmarks.timing import row
from tests.support.vaults import paths


def opened(set_folder, **options):
    for vault, queries in parts(set_folder):
        enzyme.compile(vault, **options)
        yield enzyme.Index.open(vault), queries


def scores(indexes, budgets=(500,), without=None):
    found = {"ndcg10": []}
    for index, queries in indexes:
        index.snapshot.ranker.weights = WEIGHTS | ({without: 0} if without else {})
        for query in queries:
            found["ndcg10"].append(ndcg10(paths(index.catalyze(query["query"])), query["relevant"]))
            for budget in budgets if "evidence" in query else ():
                shown = [(it.file_path, it.content) for it in index.catalyze(query["query"], budget=budget).results]
                found.setdefault(f"evidence@{budget}", []).append(evidence(shown, query["evidence"], budget))
    return {name: round(mean(values), 3) for name, values in found.items()}


def run(set_folder, peer):
    for name, score in scores(list(opened(set_folder, llm=False)), (500, 2000)).items():
        best = max(value for key, value in peer.scores.items() if key.endswith(name))
        row(name, f"{score:.3f}; the best peer {best:.3f}", score > best, "beat the peers")


def ablate(set_folder):
    indexes = list(opened(set_folder, llm=False))
    for signal in (None, *(name for name in WEIGHTS if name != "catalysts")):
        row(f"without {signal}" if signal else "all signals", scores(indexes, without=signal))
