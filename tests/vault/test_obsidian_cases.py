import json
from pathlib import Path

import pytest

from tests.support.vaults import run_enzyme, write_files

CASES = [json.loads(line) for line in Path(__file__).with_name("obsidian_cases.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def inspected(tmp_path_factory):
    files = {f"{case['name']}/{case['path']}": case["text"] for case in CASES}
    output = run_enzyme("inspect", "--json", "-p", write_files(tmp_path_factory.mktemp("cases"), files)).stdout
    return {note["file_path"].partition("/")[0]: note for note in map(json.loads, output.splitlines())}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_tags_and_links(case, inspected):
    note = inspected[case["name"]]
    assert (note["tags"], note["links"]) == (case["tags"], case["links"])
