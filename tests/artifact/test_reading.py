import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import faiss
import numpy as np
import pytest

import enzyme
from enzyme.artifact import vectors
from enzyme.artifact.container import Container, write_container
from enzyme.artifact.vectors import Vectors, quantise
from enzyme.models.embedder.base import unit
from tests.support.vaults import paths, run_enzyme

# Written by the first release. Every later one must open it whole, so it is never regenerated.
VERSION_1 = Path(__file__).with_name("version-1.enzyme")


def answers(index):
    return index.catalyze("why did the kiln crack"), index.petri(), index.read("Ada"), index.related("Kiln")


def rewritten(file, change):
    """The fixture with other sections under valid checksums."""
    container = Container(VERSION_1)
    sections = {name: bytes(container.section(name)) for name in container.sections}
    write_container(file, container.header, sections | change(sections), 0o600)
    return file


def test_a_version_1_index_opens_whole():
    index = enzyme.Index.open(VERSION_1)
    index.snapshot.tables.verify()
    findings, petri, note, related = answers(index)
    assert paths(findings)[0] == "Work/Kiln.md"
    assert findings.results[0].similarity > 0.7
    assert "kiln cracked" in findings.top_contributing_catalysts[0].text
    assert (petri.notes, len(index.snapshot.tables.catalysts)) == (5, 5)
    assert note.passages[0].content == "Ada teaches the evening class and lends us her wheel."
    assert (related[0].file_path, related[0].shared_entities) == ("Work/Glaze.md", ["Ada", "pottery"])


def test_any_flipped_bit_or_cut_is_refused_and_never_gives_a_wrong_answer(tmp_path):
    sound, reference, chance = VERSION_1.read_bytes(), enzyme.Index.open(VERSION_1), random.Random(1)
    expected = answers(reference)
    flips = [*range(24), *chance.sample(range(len(sound)), 300)]
    damaged = [sound[:at] + bytes([sound[at] ^ 1 << chance.randrange(8)]) + sound[at + 1 :] for at in flips]
    damaged += [sound[:size] for size in (0, 3, 20, *chance.sample(range(len(sound)), 50))] + [sound + b"\0"]
    for number, content in enumerate(damaged):
        (file := tmp_path / str(number)).write_bytes(content)
        with pytest.raises(enzyme.EnzymeError):
            enzyme.Index.open(file).snapshot.tables.verify()
        try:
            index = enzyme.Index.open(file)
            index.snapshot.embedder = reference.snapshot.embedder
            found = answers(index)
        except enzyme.EnzymeError:
            continue
        assert found == expected


def test_nonsense_under_valid_checksums_is_refused_or_harmless(tmp_path):
    reference, chance, refused = enzyme.Index.open(VERSION_1), random.Random(2), 0

    def scramble(sections):
        name = chance.choice([name for name, content in sections.items() if content])
        content = bytearray(sections[name])
        content[chance.randrange(min(len(content), 100))] = chance.choice([0, 1, 127, 255])
        return {name: bytes(content[: chance.choice([None, None, None, -8])])}

    for number in range(400):
        try:
            index = enzyme.Index.open(rewritten(tmp_path / str(number), scramble))
            index.snapshot.embedder = reference.snapshot.embedder
            answers(index)
        except enzyme.EnzymeError:
            refused += 1
    assert refused > 100


def test_only_the_expected_faiss_type_is_ever_read(tmp_path, monkeypatch):
    other = faiss.serialize_index(faiss.IndexHNSWFlat(384, 8)).tobytes()
    file = rewritten(tmp_path / "index", lambda _: {"vectors": other})
    monkeypatch.delattr(faiss, "read_index")
    with pytest.raises(enzyme.EnzymeError, match="unexpected type of faiss index"):
        _ = enzyme.Index.open(file).snapshot.tables.vectors


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"# A note", "not an enzyme index"), (b"\x89ENZYME\n\7" + bytes(99), "format 7, newer"), (b"", "cut short")],
)
def test_a_refusal_is_one_line(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    for command in (["verify"], ["status"], ["catalyze", "x"]):
        (line,) = run_enzyme(*command, "--index", tmp_path / "file", status=1).stderr.splitlines()
        assert cause in line


def test_the_shortlist_finds_what_a_full_scan_finds(monkeypatch):
    monkeypatch.setattr(vectors, "SHORTLIST_FROM", 1000)
    chance = np.random.default_rng(0)
    points = unit((chance.normal(size=(3001, 24)) @ chance.normal(size=(24, 384))).astype(np.float32))
    stored, allowed = Vectors.of_codes(quantise(points)), np.arange(3001) % 7 == 0
    assert len(stored.signs)
    for query in points[:20]:
        assert set(np.argsort(-(points @ query))[:5]) <= set(stored.nearest(query, 10))
        assert set(7 * np.argsort(-(points[allowed] @ query))[:5]) <= set(stored.nearest(query, 10, allowed))


def test_threads_open_indexes_of_different_sizes_at_once():
    """faiss's limits on what it reads are global, so setting them for one index would fail another."""
    stored = [Vectors.of_codes(np.zeros((rows, 384), np.uint8)) for rows in (1, 6000)] * 100
    with ThreadPoolExecutor(8) as pool:
        sizes = list(pool.map(lambda it: len(Vectors(it.exact, it.signs)), stored))
    assert sizes == [1, 6000] * 100
