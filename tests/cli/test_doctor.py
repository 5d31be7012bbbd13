import json
import sys
import tomllib

import jsonschema
import pytest
from click.testing import CliRunner

from enzyme.cli import main
from enzyme.cli.doctor import doctor
from tests.support.scripted_server import ScriptedServer, calls, delta, fails, stream
from tests.support.vaults import ROOT

SCHEMA = json.loads((ROOT / "schemas" / "doctor.schema.json").read_text(encoding="utf-8"))


def capable(request):
    if "response_format" in request.body:
        return '{"colour": "green"}'
    return calls(("GetWeather", {"city": "Oslo"})) if request.body.get("tool_choice") == "auto" else "Hello."


@pytest.fixture
def examine(example_vault):
    def run(*flags):
        done = CliRunner().invoke(doctor, ["-p", str(example_vault), "--json", *flags], catch_exceptions=False)
        report = json.loads(done.stdout)
        jsonschema.validate(report, SCHEMA)
        assert done.exit_code == (0 if report["ok"] else 1)
        return {finding["check"]: finding for finding in report["checks"]}

    return run


def test_a_sound_setup_passes_and_no_note_is_sent(examine):
    with ScriptedServer(capable) as server:
        found = examine("--base-url", server.url)
    assert [found[check]["status"] for check in ("embedder", "model", "window", "tools", "json")] == ["ok"] * 5
    assert not any("Odile" in request.text for request in server.posts)


def test_a_small_window_no_tools_and_loose_json_each_get_a_cure(examine):
    with ScriptedServer(["Hello."], {"/api/ps": {"models": [{"name": "scripted", "context_length": 4096}]}}) as server:
        found = examine("--base-url", server.url)
    assert [found[check]["status"] for check in ("window", "tools", "json")] == ["warning"] * 3
    assert "OLLAMA_CONTEXT_LENGTH" in found["window"]["cure"]


def test_a_server_that_cuts_prompts_in_silence_is_found_out(examine):
    def cutting(request):
        return stream(
            delta("stop", content="Hello."), {"usage": {"prompt_tokens": min(len(request.text.split()), 2048)}}
        )

    with ScriptedServer(cutting) as server:
        window = examine("--base-url", server.url)["window"]
    assert window["status"] == "failed"
    assert "--max-context 2048" in window["cure"]


def test_one_failure_does_not_hide_another(examine, monkeypatch):
    with ScriptedServer([fails(401, "no key")]) as server, ScriptedServer(capable) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("ENZYME_BASE_URL", other.url)
        found = examine("--embedder", "not a model")
    assert [found[check]["status"] for check in ("embedder", "model", "catalysts")] == ["failed", "failed", "ok"]
    assert "--api-key-env" in found["model"]["detail"]


def test_it_shows_settings_that_keep_the_choice_without_the_key(example_vault, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    with ScriptedServer(capable) as server:
        done = CliRunner().invoke(
            doctor, ["-p", str(example_vault), "--base-url", server.url, "--api-key-env", "MY_KEY"]
        )
    assert tomllib.loads(done.stdout.split("config.toml:")[1]) == {"base_url": server.url, "api_key_env": "MY_KEY"}
    assert "sk-secret" not in done.output


def test_with_no_back_end_the_choices_are_offered(examine, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    for name in [name for name in sys.modules if name.startswith("enzyme.models.chat.local.")]:
        monkeypatch.delitem(sys.modules, name)
    assert "Ollama" in examine()["model"]["cure"]


def test_an_option_that_takes_one_value_cannot_be_given_twice(example_vault):
    twice = CliRunner().invoke(main, ["catalyze", "kiln", "-p", "one", "--vault", str(example_vault)])
    assert twice.exit_code == 2
    assert "-p / --vault was given 2 times" in twice.output
    repeatable = CliRunner().invoke(main, ["catalyze", "kiln", "-p", str(example_vault), "--tag", "a", "--tag", "b"])
    assert "times" not in repeatable.output
