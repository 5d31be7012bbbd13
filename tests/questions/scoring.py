"""Scoring `gather` on model-labelled questions about lists, counts and tasks."""

import json
from pathlib import Path

import pytest

import enzyme
from tests.questions.labelled.vaults import TODAY, VAULTS
from tests.support.vaults import write_files

LABELLED = Path(__file__).with_name("labelled")


def open_vaults(folder):
    indexes = {}
    for name, files in VAULTS.items():
        enzyme.compile(write_files(folder / name, files), llm=False)
        indexes[name] = enzyme.Index.open(folder / name)
    return indexes


def labelled(file):
    return [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]


def gathered(indexes, case):
    thread = []
    for question in [*case["earlier"], case["question"]]:
        evidence = indexes[case["vault"]].gather(question, earlier=thread, today=TODAY)
        thread = evidence.thread
    return evidence


def is_exactly_right(evidence, case):
    if case["kind"] == "fact":
        return evidence.answer is None and evidence.want == case.get("want", evidence.want)
    if evidence.answer is None:
        return False
    if "value" in case:
        return evidence.value == pytest.approx(case["value"], abs=1e-3)
    if case["kind"] == "count":
        return (evidence.total, evidence.value) == (case["total"], None)
    if case["kind"] == "tasks":
        return sorted([it.file_path, it.line_start] for it in evidence.results) == sorted(case["tasks"])
    arranged = list if case.get("ordered") else sorted
    return arranged(it.file_path for it in evidence.results) == arranged(case["paths"])
