import json
import shutil

import numpy as np
import pytest

import enzyme
from enzyme.artifact.container import Container
from enzyme.artifact.tables import Tables
from enzyme.models.embedder.load import load_embedder
from enzyme.models.embedder.source import Request, find_source
from tests.support.catalysts import NOTES, catalyst_server
from tests.support.scripted_server import ScriptedServer
from tests.support.vaults import everything_stored, paths, write_files


@pytest.fixture(scope="module")
def default():
    return load_embedder(find_source(Request()))


@pytest.fixture
def folder(tmp_path):
    """The default model's weights with other pooling and prefixes: another embedder of the same size."""
    files = find_source(Request()).files | {
        "1_Pooling/config.json": json.dumps({"pooling_mode_cls_token": True}),
        "config_sentence_transformers.json": json.dumps({"prompts": {"query": "find: ", "document": "note: "}}),
    }
    return write_files(tmp_path / "my-model", files)


def test_a_vector_does_not_depend_on_its_batch(default):
    texts = [f"Text number {number} " * number for number in range(1, 40)]
    together = np.concatenate(list(default.passages(texts)))
    assert np.array_equal(together[20], next(default.passages(texts[20:21]))[0])


def test_a_folder_brings_its_pooling_and_prefixes(folder, default):
    embedder = load_embedder(find_source(Request(str(folder))))
    assert embedder.identity[4:7] == ("cls", "find: ", "note: ")
    assert embedder.query("kiln") @ default.query("find: kiln") < 0.9


def test_a_changed_embedder_rebuilds_keeps_catalysts_and_is_remembered(make_vault, folder):
    vault = make_vault(NOTES)
    with catalyst_server() as server:
        catalysts = enzyme.compile(vault, base_url=server.url).catalysts
    outcome = enzyme.compile(vault, llm=False, embedder=str(folder))
    assert (outcome.embedded, outcome.catalysts) == (len(NOTES), catalysts)
    assert not enzyme.compile(vault, llm=False, embedder=str(folder)).changed
    assert str(folder).encode() not in everything_stored(vault)
    assert paths(enzyme.Index.open(vault).catalyze("kiln"))[0] == "Work/Kiln.md"

    moved = shutil.move(folder, folder.with_name("moved"))
    with pytest.raises(enzyme.EnzymeError, match="Pass --embedder FOLDER"):
        enzyme.Index.open(vault).catalyze("kiln")
    assert enzyme.Index.open(vault, embedder=str(moved)).catalyze("kiln").results


def test_a_query_cannot_use_another_embedder_of_the_same_size(compiled, folder):
    with pytest.raises(enzyme.EnzymeError, match="different model"):
        enzyme.Index.open(compiled(NOTES), embedder=str(folder)).catalyze("kiln")


def test_an_index_cannot_cause_a_download(compiled, tmp_path):
    tables = Tables(Container(compiled(NOTES) / ".enzyme/index.enzyme"))
    header = tables.container.header
    tables.write(tmp_path / "gift", header._replace(embedder=header.embedder._replace(name="someone/model", hash="0")))
    with pytest.raises(enzyme.EnzymeError, match="Pass --embedder someone/model once"):
        enzyme.Index.open(tmp_path / "gift").catalyze("kiln")


def test_an_endpoint_embeds_only_when_named_and_only_with_the_same_model(make_vault, default, monkeypatch):
    order = [slice(None)]

    def embeddings(request):
        vectors = [default.query(text)[order[0]].tolist() for text in request.body["input"]]
        return {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)][::-1]}

    vault = make_vault(NOTES | {"Empty.md": ""})
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-endpoint")
    with ScriptedServer(embeddings) as server:
        enzyme.compile(vault, llm=False, embedder="remote", embedder_url=server.url)
        assert server.url.encode() not in everything_stored(vault)
        assert not any("authorization" in request.headers for request in server.requests)
        with pytest.raises(enzyme.EnzymeError, match="ENZYME_EMBEDDER_URL"):
            enzyme.Index.open(vault).catalyze("kiln")
        monkeypatch.setenv("ENZYME_EMBEDDER_URL", server.url)
        assert paths(enzyme.Index.open(vault).catalyze("climbing vegetables"))[0] == "Garden/Beans.md"
        order[0] = slice(None, None, -1)
        with pytest.raises(enzyme.EnzymeError, match="different model"):
            enzyme.Index.open(vault).catalyze("kiln")
        assert enzyme.compile(vault, llm=False, full=True).embedded == len(NOTES) + 1
        assert enzyme.Index.open(vault).catalyze("kiln").results
