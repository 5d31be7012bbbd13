"""The models that are fetched without being named. The hub's cache here is a folder of the test's own."""

import os
import subprocess
import sys

import huggingface_hub.constants
import platformdirs
import pytest

import enzyme
from enzyme.models import reranker
from enzyme.models.embedder import source
from enzyme.models.embedder.identity import LIMITS, POOLING, PROMPTS
from enzyme.text.language import foreign_share, is_foreign
from tests.support.catalysts import NOTES
from tests.support.scripted_server import ScriptedServer
from tests.support.tiny_onnx import tiny_embedder, tiny_reranker
from tests.support.vaults import paths, write_files

GERMAN = {
    "Ofen.md": "Der Ofen ist beim Brand gerissen, und wir haben das Regal nicht mehr retten können.",
    "Beet.md": "Die Bohnen sind am Zaun hochgeklettert und haben im Juli geblüht.",
}
FETCH = "from enzyme.models.reranker import *; fetch_default_reranker(); print(current_reranker())"


@pytest.fixture
def snapshot_of(tmp_path, monkeypatch):
    """An offline machine that has the English embedder. It gives the folder where another model would lie."""

    def folder(model):
        return tmp_path / "hub" / f"models--{model.name.replace('/', '--')}" / "snapshots" / model.revision

    write_files(folder(source.ENGLISH), source.find_source(source.Request()).files)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(source, "MULTILINGUAL_FROM_SHARE", 0.2)
    return folder


def embedder_of(vault):
    return enzyme.Index.open(vault).snapshot.tables.container.header.embedder.name


def test_a_new_vault_gets_the_embedder_for_its_languages_and_keeps_it(snapshot_of, make_vault):
    write_files(tiny_embedder(snapshot_of(source.MULTILINGUAL)), dict.fromkeys((POOLING, PROMPTS, LIMITS), "{}"))
    german, english = make_vault(GERMAN), make_vault(NOTES)
    assert source.MULTILINGUAL.name in " ".join(enzyme.compile(german, llm=False).remarks)
    enzyme.compile(english, llm=False)
    assert (embedder_of(german), embedder_of(english)) == (source.MULTILINGUAL.name, source.ENGLISH.name)
    assert paths(enzyme.Index.open(german).catalyze("Bohnen"))[0] == "Beet.md"

    write_files(english, {f"{copy}/{path}": text + copy for copy in "abc" for path, text in GERMAN.items()})
    enzyme.compile(english, llm=False, full=True)
    assert embedder_of(english) == source.ENGLISH.name


def test_without_the_multilingual_embedder_a_build_carries_on_and_says_how_to_get_it(snapshot_of, make_vault):
    vault = make_vault(GERMAN)
    assert f"--embedder {source.MULTILINGUAL.name}" in " ".join(enzyme.compile(vault, llm=False).remarks)
    assert embedder_of(vault) == source.ENGLISH.name


def test_a_build_makes_the_default_reranker_ready_and_none_turns_it_off(snapshot_of, make_vault, monkeypatch):
    monkeypatch.delenv(reranker.VARIABLE, raising=False)
    tiny_reranker(snapshot_of(reranker.DEFAULT), {"oven": 2})
    assert reranker.current_reranker() is None
    enzyme.compile(make_vault(NOTES), llm=False)
    assert reranker.current_reranker().logits("oven", ["an oven", "a wheel"]) == [4, 2]
    monkeypatch.setenv(reranker.VARIABLE, "none")
    assert reranker.current_reranker() is None


@pytest.mark.skipif(sys.platform != "linux", reason="only there does a variable move the user's cache folder")
def test_a_default_that_cannot_be_fetched_is_not_tried_again_by_the_next_process(tmp_path):
    def requests_made():
        with ScriptedServer() as hub:
            env = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "ENZYME_"))}
            env |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "no_proxy": "*"}
            run = subprocess.run([sys.executable, "-c", FETCH], env=env, capture_output=True, encoding="utf-8")
            assert run.stdout.strip() == "None", run.stderr
            return len(hub.requests)

    assert requests_made() > 0
    assert requests_made() == 0


@pytest.mark.parametrize(
    "text",
    [
        "Wann wurde der Vertrag gekündigt?",
        "Où est la clé du garage ?",
        "¿Cuándo fue la reunión?",
        "Где ключ?",
        "明天讨论预算",
    ],
)
def test_other_languages_are_told(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "When did José Müller visit MIT?",
        "flour, butter, eggs, sugar",
        "for (const el of list) { el.remove() }",
        "We saw Les Misérables in Los Angeles with the kids.",
        "",
    ],
)
def test_english_names_lists_and_code_are_no_other_language(text):
    assert not is_foreign(text)


def test_a_share_is_of_the_text_not_of_the_notes():
    assert foreign_share([*NOTES.values()] * 20 + [*GERMAN.values()]) < 0.05
    assert foreign_share([" ".join(GERMAN.values()) * 20, *NOTES.values()]) > 0.8
