import subprocess
import sys

import click
import huggingface_hub
import pytest

from enzyme.errors import EnzymeError
from enzyme.models.chat import choose_model, open_model
from enzyme.models.chat.choice import Endpoint
from enzyme.models.chat.local.download import fetch
from tests.support.systems import needs_llama_cpp

A, B = "https://a.example/v1", "https://b.example/v1"


@pytest.fixture
def environ(monkeypatch):
    return lambda **values: [monkeypatch.setenv(name, value) for name, value in values.items()]


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.setattr("enzyme.models.chat.choice.config_path", lambda: tmp_path / "config.toml")
    return (tmp_path / "config.toml").write_text


def test_a_key_alone_leaves_the_default_local_model(environ):
    environ(OPENAI_API_KEY="k")
    choice = choose_model()
    assert (choice.name, choice.named, choice.ready) == ("Qwen3.5-4B-Q4_K_M", False, False)
    assert choose_model(role="catalysts") == choice


def test_a_model_name_and_a_key_do_not_imply_an_endpoint(environ):
    environ(OPENAI_API_KEY="k", OPENAI_MODEL="some-model")
    with pytest.raises(EnzymeError, match="OPENAI_BASE_URL"):
        choose_model()


def test_flags_come_before_the_environment_before_the_config_file(environ, configure):
    configure(f'model = "filed"\nbase_url = "{B}"\napi_key = "kb"\n[catalysts]\nmodel = "small"')
    assert choose_model().source == Endpoint(B, "filed", "kb")
    assert choose_model(role="catalysts").source == Endpoint(B, "small", "kb")
    environ(OPENAI_MODEL="set", OPENAI_BASE_URL=A, ENZYME_MODEL="own")
    assert choose_model().source == Endpoint(A, "set", None)
    assert choose_model(role="catalysts").source.model == "own"
    assert choose_model("flagged", B).source == Endpoint(B, "flagged", "kb")


@pytest.mark.parametrize(
    ("variables", "flag", "key"),
    [
        ({"OPENAI_BASE_URL": A}, None, "ka"),
        ({"OPENAI_BASE_URL": A}, f"{A}/", "ka"),
        ({"OPENAI_BASE_URL": A}, B, None),
        ({"OPENAI_BASE_URL": A, "ENZYME_BASE_URL": B}, None, None),
        ({"ENZYME_BASE_URL": B}, None, None),
        ({"ENZYME_BASE_URL": B, "ENZYME_API_KEY": "kb"}, None, "kb"),
        ({}, B, None),
        ({}, "https://api.openai.com/v1", "ka"),
        ({}, "https://eu.api.openai.com/v1", "ka"),
        ({}, "http://api.openai.com/v1", None),
        ({}, "https://api.openai.com.b.example/v1", None),
        ({"ENZYME_API_KEY": "kb"}, B, "kb"),
    ],
)
def test_a_key_goes_only_to_its_own_endpoint(environ, variables, flag, key):
    environ(OPENAI_API_KEY="ka", **variables)
    assert choose_model("m", flag, role="catalysts").source.api_key == key


def test_openais_key_does_not_go_to_the_config_files_endpoint(environ, configure):
    environ(OPENAI_API_KEY="ka")
    configure(f'base_url = "{B}"')
    assert choose_model().source.api_key is None


@pytest.mark.parametrize("role", ["chat", "catalysts"])
def test_a_key_can_be_named_for_the_flag_or_in_the_config_file(environ, configure, role):
    environ(OPENAI_API_KEY="ka", OTHER_KEY="kb")
    assert choose_model("m", B, role=role, api_key_env="OTHER_KEY").source.api_key == "kb"
    configure(f'base_url = "{B}"\napi_key_env = "OTHER_KEY"')
    assert choose_model(role=role).source.api_key == "kb"
    assert choose_model("m", A, role=role).source.api_key is None


def test_an_unset_key_variable_is_named_but_a_pasted_key_is_not():
    with pytest.raises(EnzymeError, match="no API key in MISSING_KEY"):
        choose_model("m", B, api_key_env="MISSING_KEY")
    with pytest.raises(EnzymeError, match="not the key") as raised:
        choose_model("m", B, api_key_env="sk-secret")
    assert "secret" not in str(raised.value)


def test_a_gguf_flag_stays_local_although_the_environment_names_an_endpoint(environ, tmp_path):
    environ(OPENAI_BASE_URL=A)
    assert choose_model(str(tmp_path / "m.gguf")).source.path == tmp_path / "m.gguf"


def test_the_name_and_repr_hold_no_folder_or_key(environ):
    environ(OPENAI_API_KEY="sk-secret")
    choice = choose_model("/home/me/models/m.gguf", A, api_key_env="OPENAI_API_KEY")
    assert choice.name == "m"
    assert "sk-secret" not in repr(choice)


@pytest.mark.parametrize(
    ("model", "url"),
    [("m", "localhost:1234"), ("m", "http://x:port"), ("m", "http://u:secret@x/v1"), ("hf:a/../../b.gguf", None)],
)
def test_bad_settings_get_one_line(model, url):
    with pytest.raises(EnzymeError) as raised:
        choose_model(model, url)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("text", ["model = ", "model = 3", 'modle = "x"', 'api_key = "k"'])
def test_a_bad_config_file_is_named(text, configure):
    configure(text)
    with pytest.raises(EnzymeError, match=r"config\.toml"):
        choose_model()


@needs_llama_cpp
def test_missing_and_damaged_models_get_a_cure(tmp_path):
    with pytest.raises(EnzymeError, match="no model at"):
        open_model(choose_model(str(tmp_path / "m.gguf")))
    (tmp_path / "m.gguf").write_text("not a model")
    with pytest.raises(EnzymeError, match="whole GGUF"):
        open_model(choose_model(str(tmp_path / "m.gguf")))


def test_the_default_is_downloaded_only_with_consent(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)

    def download(repository, name, local_dir):
        local_dir.mkdir(parents=True)
        (local_dir / name).touch()
        return local_dir / name

    asked, replies = [], iter([False, True])
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(click, "confirm", lambda question, err: asked.append(question) or next(replies))
    choice = choose_model()
    for may_ask in (False, True):
        with pytest.raises(EnzymeError, match="not downloaded"):
            fetch(choice.source, named=False, may_ask=may_ask)
    assert not choice.ready
    fetch(choice.source, named=False, may_ask=True)
    assert choice.ready
    assert len(asked) == 2
    assert "2.7 GB" in asked[0]


def test_choosing_imports_nothing_heavy_and_a_missing_extra_is_explained():
    program = """
import sys
from enzyme.models.chat import choose_model, open_model
choice = choose_model()
assert not {"numpy", "httpx2", "jinja2", "llama_cpp", "huggingface_hub"} & set(sys.modules)
sys.modules["llama_cpp"] = None
open_model(choice)
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8").stderr
    assert all(choice in said for choice in ("Ollama", ".[local]", "online service", "enzyme doctor"))
