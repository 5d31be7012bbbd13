"""Retrieval scores on labelled vaults: of `catalyze`, of `gather`, and with one signal taken out at a time."""

import os
from collections import defaultdict
from statistics import mean
from unittest.mock import patch

import enzyme
from enzyme.models import reranker
from enzyme.search.ranking.ranker import WEIGHTS
from tests.benchmarks.scoring import evidence, idf_of_stems, ndcg10, parts, points
from tests.benchmarks.timing import row
from tests.support.vaults import paths

EVIDENCE_BUDGETS, SUMMARY_BUDGET = (500, 2000), 1000
FOREIGN_QUESTIONS_PER_VAULT = 40
AT_LEAST = {
    ("journal", "ndcg10"): 0.854,
    ("papers", "ndcg10"): 0.455,
    ("hub", "ndcg10"): 0.260,
    ("languages", "ndcg10"): 0.986,
    ("journal", "gather evidence@500"): 0.85,
    ("journal", "gather evidence@500, several"): 0.60,
    ("journal", "gather declined, unanswerable"): 0.80,
    ("meetings", "gather evidence@500"): 0.28,
    ("meetings", "gather evidence@2000"): 0.50,
    ("months", "gather points@1000"): 0.70,
    ("minutes", "gather points@1000"): 0.47,
}
BELOW = {("journal", "gather declined, answerable"): 0.05}


def opened(set_folder, **options):
    for vault, queries in parts(set_folder):
        enzyme.compile(vault, **options)
        yield enzyme.Index.open(vault), queries


def scores(indexes, budgets=(500,), without=None):
    """Of `catalyze`."""
    found = defaultdict(list)
    for index, queries in indexes:
        index.snapshot.ranker.weights = WEIGHTS | ({without: 0} if without else {})
        for query in queries:
            found["ndcg10"].append(ndcg10(paths(index.catalyze(query["query"])), query["relevant"]))
            for budget in budgets if "evidence" in query else ():
                shown = _excerpts(index.catalyze(query["query"], budget=budget))
                found[f"evidence@{budget}"].append(evidence(shown, query["evidence"], budget))
    return _means(found)


def evidence_scores(indexes, budget):
    """Of `gather`."""
    found = defaultdict(list)
    for index, queries in indexes:
        for query in queries:
            gathered = index.gather(query["query"], budget=budget)
            share = evidence(_excerpts(gathered), query["evidence"], budget)
            found[f"evidence@{budget}"].append(share)
            if query.get("kind") == "several":
                found[f"evidence@{budget}, several"].append(share)
            found["declined, answerable"].append(gathered.familiarity == "none")
    return _means(found)


def fact_scores(indexes):
    """With several vaults, each is also asked the next one's questions, which it cannot answer."""
    found = defaultdict(list)
    has_own_subjects = len(indexes) > 2  # a pair of vaults is one set of articles in two languages
    for (index, _), (_, others) in zip(indexes, indexes[1:] + indexes[:1], strict=True) if has_own_subjects else ():
        for query in others[:: max(1, len(others) // FOREIGN_QUESTIONS_PER_VAULT)]:
            found["declined, unanswerable"].append(index.gather(query["query"]).familiarity == "none")
    at_budgets = {name: it for budget in EVIDENCE_BUDGETS for name, it in evidence_scores(indexes, budget).items()}
    return at_budgets | _means(found)


def summary_scores(indexes, budget=SUMMARY_BUDGET):
    found = []
    for index, queries in indexes:
        idf = idf_of_stems(index.vault)
        for query in queries:
            shown = _excerpts(index.gather(query["query"], budget=budget))
            found.append(points(shown, query, idf, budget))
    return _means({f"points@{budget}": found})


def run(set_folder, peer):
    indexes = list(opened(set_folder, llm=False))
    labels = indexes[0][1][0]
    if "reference" in labels:
        _report(set_folder, "gather ", summary_scores(indexes), peer)
        return
    _report(set_folder, "", scores(indexes, EVIDENCE_BUDGETS), peer)
    if "evidence" not in labels:
        return
    if reranker.current_reranker():
        with patch.dict(os.environ, {reranker.VARIABLE: "none"}):
            _report(set_folder, "no reranker: gather ", fact_scores(indexes), peer)
    else:
        row("reranker", f"none is on this machine; name one in {reranker.VARIABLE}")
    _report(set_folder, "gather ", fact_scores(indexes), peer)


def ablate(set_folder):
    indexes = list(opened(set_folder, llm=False))
    for signal in (None, *(name for name in WEIGHTS if name not in ("gists", "catalysts"))):
        row(f"without {signal}" if signal else "all signals", scores(indexes, without=signal))


def _report(set_folder, prefix, found, peer):
    for measure, score in found.items():
        name, key = prefix + measure, (set_folder.name, prefix + measure)
        rivals = [value for peers_measure, value in peer.scores.items() if peers_measure.endswith(measure)]
        figure = f"{score:.3f}; the best peer {max(rivals):.3f}" if rivals else f"{score:.3f}"
        if key in AT_LEAST:
            row(name, figure, score >= AT_LEAST[key], f"at least {AT_LEAST[key]}")
        elif key in BELOW:
            row(name, figure, score < BELOW[key], f"below {BELOW[key]}")
        else:
            row(name, figure, score > max(rivals) if rivals else None, "beat the peers")


def _excerpts(found):
    return [(result.file_path, result.content) for result in found.results]


def _means(found):
    return {name: round(mean(map(float, values)), 3) for name, values in found.items()}
