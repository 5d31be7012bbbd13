import json

import numpy as np
import pytest
from safetensors.numpy import save

import enzyme
from enzyme.models.embedder import identity
from enzyme.models.embedder.calibration import STANDARD
from enzyme.models.embedder.load import load_embedder
from enzyme.models.embedder.source import Request, find_source
from tests.support.catalysts import NOTES
from tests.support.scripted_server import ScriptedServer, fails
from tests.support.tiny_onnx import tiny_embedder
from tests.support.vaults import paths, write_files

TEI_BATCH = 32
INSTRUCTION = "Instruct: Given a question, retrieve passages that answer the question\nQuery: "
WEIGHT = np.random.default_rng(1).normal(0, 0.1, (16, 64)).astype(np.float32)
DENSE = {
    "2_Dense/config.json": json.dumps({"activation_function": "torch.nn.modules.linear.Identity"}),
    "2_Dense/model.safetensors": save({"linear.weight": WEIGHT}),
}


def loaded(folder):
    return load_embedder(find_source(Request(str(folder))))


@pytest.fixture
def server(tmp_path, monkeypatch):
    model = loaded(tiny_embedder(tmp_path / "served"))

    def embeddings(request):
        if len(request.body["input"]) > TEI_BATCH:
            return fails(413, f"batch size > maximum allowed batch size {TEI_BATCH}")
        return {"data": [{"embedding": model.query(text).tolist()} for text in request.body["input"]]}

    with ScriptedServer(embeddings) as running:
        monkeypatch.setenv("ENZYME_EMBEDDER_URL", running.url)
        yield running


def sent(server):
    texts = [text for request in server.requests for text in request.body["input"]]
    server.requests.clear()
    return texts


@pytest.mark.parametrize(
    ("model", "before_query", "before_passage"),
    [
        ("nomic-embed-text:latest", "search_query: ", "search_document: "),
        ("embeddinggemma:300m", "task: search result | query: ", "title: none | text: "),
        ("intfloat/multilingual-e5-large", "query: ", "passage: "),
        (
            "Qwen/Qwen3-Embedding-0.6B",
            INSTRUCTION,
            "",
        ),
        ("text-embedding-3-small", "", ""),
    ],
)
def test_an_endpoints_model_gets_its_prefixes(server, make_vault, model, before_query, before_passage):
    vault = make_vault({"Kiln.md": "The kiln cracked."})
    enzyme.compile(vault, llm=False, embedder=model)
    assert before_passage + "The kiln cracked." in sent(server)
    enzyme.Index.open(vault).catalyze("kiln")
    assert before_query + "kiln" in sent(server)


def test_an_index_made_without_prefixes_keeps_working_until_a_full_refresh(server, make_vault, monkeypatch):
    vault = make_vault({"Kiln.md": "The kiln cracked."})
    with monkeypatch.context() as earlier:
        earlier.setattr(identity, "_PREFIXES_BY_NAME", {})
        enzyme.compile(vault, llm=False, embedder="nomic-embed-text")
    write_files(vault, {"Wheel.md": "The wheel wobbles."})
    assert enzyme.compile(vault, llm=False, embedder="nomic-embed-text").embedded == 1
    enzyme.Index.open(vault, embedder="nomic-embed-text").catalyze("kiln")
    assert not any(text.startswith("search_") for text in sent(server))
    enzyme.compile(vault, llm=False, full=True)
    assert "search_document: The kiln cracked." in sent(server)


def test_a_batch_is_within_what_text_embeddings_inference_takes(server, make_vault):
    vault = make_vault({f"{number}.md": f"Note {number}." for number in range(70)})
    assert enzyme.compile(vault, llm=False, embedder="served").embedded == 70


def test_a_decoder_that_asks_for_a_cache_is_pooled_on_its_last_token(tmp_path):
    cache = {f"past_key_values.0.{part}": ["batch", 8, "past", 128] for part in ("key", "value")}
    embedder = loaded(tiny_embedder(tmp_path / "Qwen3-Embedding-0.6B-ONNX", cache))
    assert embedder.identity.query_prefix.startswith("Instruct:")
    # In this model a token's state is its own alone, and every text ends with the same one.
    assert embedder.query("kiln") @ embedder.query("runner beans") == pytest.approx(1)


def test_a_model_that_needs_other_inputs_is_refused_clearly(tmp_path):
    with pytest.raises(enzyme.EnzymeError, match=r"Cannot run the embedder.*pixel_values"):
        loaded(tiny_embedder(tmp_path / "clip", {"pixel_values": [1, 3]})).query("kiln")


def test_dense_layers_are_applied_in_order(tmp_path):
    folder = tiny_embedder(tmp_path / "model")
    pooled = loaded(folder).query("kiln")
    reverse = {"10_Dense/config.json": DENSE["2_Dense/config.json"]}
    reverse["10_Dense/model.safetensors"] = save({"linear.weight": np.eye(16, dtype=np.float32)[::-1].copy()})
    expected = (WEIGHT @ pooled)[::-1]
    vector = loaded(write_files(folder, DENSE | reverse)).query("kiln")
    assert vector == pytest.approx(expected / np.linalg.norm(expected), abs=1e-5)


def test_a_dense_layer_that_cannot_be_applied_is_refused(tmp_path):
    folder = write_files(tiny_embedder(tmp_path / "model"), {"2_Dense/config.json": DENSE["2_Dense/config.json"]})
    with pytest.raises(enzyme.EnzymeError, match="Cannot apply the layer 2_Dense"):
        loaded(folder).query("kiln")


def test_an_index_made_without_the_dense_layer_keeps_working_until_a_full_refresh(tmp_path, make_vault):
    folder, vault = tiny_embedder(tmp_path / "model"), make_vault(NOTES)
    enzyme.compile(vault, llm=False, embedder=str(folder))
    write_files(folder, DENSE)
    assert paths(enzyme.Index.open(vault).catalyze("kiln shelf"))[0] == "Work/Kiln.md"
    enzyme.compile(vault, llm=False, full=True)
    index = enzyme.Index.open(vault)
    assert index.snapshot.tables.vectors.codes.shape[1] == len(WEIGHT)
    assert paths(index.catalyze("kiln shelf"))[0] == "Work/Kiln.md"


def test_the_variable_names_the_embedder_and_the_option_overrules_it(tmp_path, make_vault, monkeypatch):
    first, second = tiny_embedder(tmp_path / "first"), tiny_embedder(tmp_path / "second", shared=1)
    monkeypatch.setenv("ENZYME_EMBEDDER", str(first))
    vault = make_vault(NOTES)
    enzyme.compile(vault, llm=False)
    assert enzyme.Index.open(vault).snapshot.embedder.identity.name == "first"
    assert find_source(Request(str(second))).identity.name == "second"


def test_the_standard_scale_is_the_default_embedders(tmp_path):
    copy = loaded(write_files(tmp_path / "copy", find_source(Request()).files))
    assert copy.cosine_scale == pytest.approx(STANDARD, abs=0.02)


def test_an_embedder_whose_cosines_are_all_high_can_still_find_a_topic_unknown(tmp_path, make_vault):
    """The default model, with a layer that adds one direction to every vector."""
    files = find_source(Request()).files | {"2_Dense/config.json": DENSE["2_Dense/config.json"]}
    shift = {"linear.weight": np.eye(384, dtype=np.float32), "linear.bias": np.full(384, 0.6, np.float32)}
    folder = write_files(tmp_path / "shifted", files | {"2_Dense/model.safetensors": save(shift)})
    assert loaded(folder).query("kiln") @ loaded(folder).query("quantum chromodynamics") > 0.7
    vault = make_vault(NOTES)
    enzyme.compile(vault, llm=False, embedder=str(folder))
    find_source(Request())  # another vault's use of the same transformer must not displace it
    index = enzyme.Index.open(vault)
    verdicts = [index.catalyze(query).familiarity for query in ("what broke in the kiln", "quantum chromodynamics")]
    assert verdicts == ["well", "none"]
