import json
import stat
import subprocess
import sys
import threading
from pathlib import Path

import jsonschema
import pytest

from digest.core.private_files import private_folder
from digest.session.saved_chats import SavedChats
from tests.support import llama_server
from tests.support.scripted_server import calls, fails
from tests.support.smollm import gguf_path
from tests.support.systems import needs_llama_cpp

SCHEMA = json.loads((Path(__file__).parents[2] / "schemas/ask.schema.json").read_text(encoding="utf-8"))
MOORING = "Where is the dinghy moored?"


def latest_chat(vault):
    chats = SavedChats(vault)
    return chats.path(chats.latest_id())


def test_ask_prints_the_answer_and_sources_and_changes_nothing(digest, serve, vault):
    before = {path: path.read_bytes() for path in vault.rglob("*") if path.is_file()}
    server = serve(["At Gull\x1b]0;title\x07 Creek [1] [88]."])
    done = digest("ask", MOORING, "--base-url", server.url, cwd=vault / "Garden")
    assert done.returncode == 0
    assert done.stdout.startswith("At Gull]0;title Creek [1] [88].\n\nSources:\n[1] Boat.md:")
    assert "obsidian://open?" in done.stdout
    assert done.stdout.endswith("model): [88]\n")
    assert "1 call" in done.stderr
    assert {path: path.read_bytes() for path in vault.rglob("*") if path.is_file()} == before


def test_piped_lines_are_prompts_and_a_failure_does_not_end_the_chat(digest, serve, vault):
    server = serve(["One [1].", fails(400, "no"), "Three."])
    lines = f"{MOORING}\n\n/context\n/sources\n/help\n/nope\nbeans?\n/new\nHello\n/quit\nunread\n"
    done = digest(vault, "--json", stdin=lines, OPENAI_BASE_URL=server.url)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    for answer in answers:
        jsonschema.validate(answer, SCHEMA)
    assert [(it["prompt"], it["answer"]) for it in answers] == [(MOORING, "One [1]."), ("Hello", "Three.")]
    assert done.returncode == 1
    assert all(text in done.stderr for text in ("of 8,192 tokens", "buoy seven", "/save", "no command /nope", "400"))
    assert len(server.posts[-1].body["messages"]) == 2


def test_chats_are_private_resume_exactly_and_refuse_a_newer_format(digest, serve, vault):
    server = serve([calls(("ReadFile", {"path": "Boat"})), "One.", "Two [1]."])
    flags = ("-p", vault, "--base-url", server.url)
    digest("ask", MOORING, *flags)
    assert "[1] Boat.md" in digest("ask", "Why?", "--continue", *flags).stdout
    assert server.posts[2].body["messages"][:4] == server.posts[1].body["messages"]
    saved = latest_chat(vault)
    assert vault not in saved.parents
    assert sys.platform == "win32" or stat.S_IMODE(saved.stat().st_mode) == 0o600
    for text, complaint in (('{"format_version": 99}', "newer digest"), ('{"format_v', "damaged")):
        saved.write_text(text, encoding="utf-8")
        assert complaint in digest("ask", "Why?", "--continue", *flags).stderr


def test_a_turn_that_writes_and_then_fails_is_saved(digest, serve, vault):
    server = serve([calls(("WriteFile", {"path": "New.md", "content": "x"})), fails(400, "no")])
    assert digest("ask", "Hello", "-p", vault, "--base-url", server.url).returncode == 1
    assert "Created New.md" in latest_chat(vault).read_text(encoding="utf-8")


def test_save_writes_a_new_note_and_never_overwrites(digest, serve, vault):
    done = digest(vault, "--base-url", serve(["Here [1]."]).url, stdin=f"{MOORING}\n/save Talk\n/save Boat\n")
    assert (
        (vault / "Talk.md")
        .read_text(encoding="utf-8")
        .startswith(f"---\ndigest-chat: true\n---\n## {MOORING}\n\nHere [1].\n\n- [1] [[Boat]], lines")
    )
    assert "already exists" in done.stderr


def test_a_script_changes_a_note_only_with_allow_write(digest, serve, vault):
    for flags in ((), ("--allow-write",)):
        server = serve([calls(("WriteFile", {"path": "Glossary.md", "content": "More.", "mode": "append"})), "Done."])
        done = digest("ask", "Add more", "-p", vault, "--base-url", server.url, *flags)
        assert "+More." in done.stderr
        assert (vault / "Glossary.md").read_text(encoding="utf-8").endswith("More.\n") == bool(flags)


def test_the_debug_log_has_each_step_and_no_key(digest, serve, vault):
    server = serve([calls(("VaultSearch", {"query": "beans"})), "Done."])
    digest("ask", MOORING, "-p", vault, DEBUG="1", OPENAI_BASE_URL=server.url, OPENAI_API_KEY="sk-secret")
    [log] = private_folder("logs", vault).iterdir()
    steps = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    assert [step["step"] for step in steps] == ["prefetch", "request", "reply", "tool", "request", "reply"]
    assert "cached_tokens" in steps[2]["reply"]["usage"]
    assert "sk-secret" not in log.read_text(encoding="utf-8")


def test_with_no_index_the_chat_starts_before_catalysts_finish_and_keeps_its_key(digest, serve, make_vault, notes):
    notes |= {f"Garden/Bed {n}.md": f"Bed {n} holds leeks, kale and chard, sown in week {n}. #garden" for n in range(6)}
    answered, waited = threading.Event(), []
    writer = serve(lambda _: waited.append(answered.wait(60)) or '{"questions": []}')
    talker = serve(lambda _: answered.set() or "At Gull Creek [1].")
    flags = ("--base-url", talker.url, "--enzyme-model", "small", "--enzyme-base-url", writer.url)
    done = digest(*flags, stdin=MOORING, cwd=make_vault(notes), OPENAI_API_KEY="sk-chat")
    assert done.stdout.startswith("At Gull Creek [1].\n\nSources:\n[1] Boat.md")
    assert set(waited) == {True}
    assert {(it.body["model"], it.headers.get("authorization")) for it in writer.posts} == {("small", None)}


def test_a_stale_index_is_refreshed_between_turns(digest, serve, vault):
    def add_note(_):
        (vault / "Kiln.md").write_text("The kiln fires at 1240 degrees.", encoding="utf-8")
        return "Hello."

    server = serve([add_note, "Hot."])
    digest(vault, "--base-url", server.url, stdin="Hello\nHow hot does the kiln fire?\n")
    assert len(server.posts) == 2
    assert "1240" in server.posts[1].text


def assert_one_line_of(complaint, done):
    assert (done.returncode, done.stdout) == (1, "")
    assert complaint in done.stderr.splitlines()[-1]


@needs_llama_cpp
def test_a_missing_local_model_gets_a_line(digest, vault):
    assert_one_line_of("No model is set", digest("ask", "Hello", "-p", vault))
    assert_one_line_of("no model at", digest("ask", "Hello", "-p", vault, "--model", "absent.gguf"))


def test_each_failure_to_start_gets_a_line(digest, serve, vault, tmp_path_factory):
    empty, url = tmp_path_factory.mktemp("empty"), serve().url
    for flags, complaint in (
        (("-p", vault, "--base-url", f"http://127.0.0.1:{llama_server.free_port()}/v1"), "Cannot reach"),
        (("--index", empty / "absent.enzyme", "--base-url", url), "absent.enzyme"),
        (("-p", empty, "--base-url", url), "no notes"),
    ):
        assert_one_line_of(complaint, digest("ask", "Hello", *flags))


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "digest", "--help"], capture_output=True, text=True
    )
    assert "ask" in done.stdout
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"numpy", "httpx2", "jinja2", "rich"}


def assert_grounded_with_a_cached_follow_up(done):
    first, second = map(json.loads, done.stdout.splitlines())
    assert "Gull Creek" in first["answer"]
    assert (first["sources"][0]["file_path"], first["usage"]["model_calls"]) == ("Boat.md", 1)
    assert "meeting" in second["answer"]
    assert second["usage"]["cached_tokens"] >= first["usage"]["prompt_tokens"]


TWO_QUESTIONS = f"{MOORING}\nWhat does a sandwich mean in this house?\n"


@needs_llama_cpp
def test_the_real_model_in_process(digest, vault):
    assert_grounded_with_a_cached_follow_up(digest(vault, "--json", "--model", gguf_path(), stdin=TWO_QUESTIONS))


@pytest.mark.skipif(not llama_server.installed(), reason="llama-server is not on PATH")
def test_the_real_model_through_llama_server(digest, vault):
    with llama_server.llama_server(gguf_path(), "--top-k", 1) as url:
        assert_grounded_with_a_cached_follow_up(digest(vault, "--json", "--base-url", url, stdin=TWO_QUESTIONS))
