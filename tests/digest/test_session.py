"""The workspace and its chats, with no terminal."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import pytest
from click.testing import CliRunner

from digest.cli import main
from digest.session import actions
from digest.session.chat import Chat
from digest.session.options import Options
from digest.session.workspace import Workspace
from enzyme import EnzymeError
from tests.support.scripted_server import calls, fails
from tests.support.vaults import write_files

MOORING = "Where is the dinghy moored?"


@pytest.fixture
def notes(notes):
    return notes | {"Jobs.md": "- [ ] Paint the hull\n  - [ ] Buy a brush\n- [x] Sand it\n"}


@pytest.fixture
def open_workspace(serve, vault):
    with ExitStack() as stack:

        def start(script=("Noted.",), **options):
            start.server, start.told = serve(script), []
            options = Options(vault=vault, base_url=start.server.url, **options)
            return stack.enter_context(Workspace(options, start.told.append, long_lived=False))

        yield start


def answer(events):
    return list(events)[-1]


def test_a_session_imports_no_terminal():
    code = "import sys, digest.session.actions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"digest.terminal", "rich", "prompt_toolkit"} & set(loaded)


def test_a_chat_saved_in_format_1_opens_whole_and_goes_on(open_workspace):
    workspace, fixture = open_workspace(), Path(__file__).parent / "saved/chat_format_1.json"
    shutil.copy(fixture, workspace.saved_chats.path("old"))
    old = json.loads(fixture.read_bytes())
    assert workspace.saved_chats.recent()[0].title == MOORING
    answer(Chat(workspace, resume="old").ask("Why?"))
    sent = [message["content"] or "" for message in open_workspace.server.posts[0].body["messages"][1:-1]]
    assert sent == [entry["message"]["content"] for turn in old["turns"] for entry in turn]
    new = json.loads(workspace.saved_chats.path("old").read_bytes())
    for kind in ("exchanges", "sources"):
        assert all(any(item.items() <= kept.items() for kept in new[kind]) for item in old[kind])


def test_chats_stay_apart_and_resume_with_their_scope_and_lists(open_workspace):
    workspace = open_workspace(["In May, by Zelda [1]."])
    garden, jobs = Chat(workspace), Chat(workspace)
    answer(jobs.ask("What tasks are open?"))
    assert not open_workspace.server.requests  # not even to open the model
    assert actions.set_scope(garden, "Garden/ #garden") == "Answers come from notes in Garden/ tagged #garden."
    answer(garden.ask("When were the beans sown, and where is the dinghy?"))
    assert "Gull Creek" not in open_workspace.server.posts[0].text
    assert "hull" not in open_workspace.server.posts[0].body["messages"][-1]["content"]
    for chat in (garden, jobs):
        resumed = Chat(workspace, resume=chat.id)
        assert resumed.transcript.exchanges == chat.transcript.exchanges
        assert str(resumed.agent.scope) == str(chat.agent.scope)
    with pytest.raises(EnzymeError, match="no notes in Gardn/"):
        actions.set_scope(garden, "Gardn")
    with pytest.raises(EnzymeError, match="not a chat's id"):
        Chat(workspace, resume="../chats/old")


def test_a_read_only_chat_follows_up_given_messages_and_writes_nothing(open_workspace, vault):
    workspace = open_workspace([calls(("WriteFile", {"path": "New.md", "content": "x"})), "No."])
    chat = Chat(workspace, read_only=True, earlier=[("Hello", "I am Zed.")])
    answer(chat.ask("Create a note called New: x"))
    assert "I am Zed." in open_workspace.server.posts[0].text
    assert not (vault / "New.md").exists()
    assert workspace.saved_chats.recent() == []
    with pytest.raises(EnzymeError, match="read-only"):
        actions.today(chat, "x")


def test_retry_takes_the_place_of_an_answer_or_a_failure_but_never_writes_twice(open_workspace, vault):
    chat = Chat(open_workspace(["Hi.", fails(400, "no"), "One.", "Two."]), consent=lambda change: True)
    answer(chat.ask("Hello"))
    with pytest.raises(EnzymeError):
        answer(chat.ask(MOORING))
    assert [answer(chat.retry()).text for _ in range(2)] == ["One.", "Two."]
    assert [exchange.answer for exchange in chat.transcript.exchanges] == ["Hi.", "Two."]
    answer(chat.ask("Add to Glossary: More."))
    with pytest.raises(EnzymeError, match="undo it first"):
        chat.retry()
    actions.undo(chat)
    answer(chat.retry(fresh=False))
    assert (vault / "Glossary.md").read_bytes().count(b"More.") == 1


def test_undo_goes_back_write_by_write_unless_the_note_has_changed(open_workspace, vault):
    chat, jobs = Chat(open_workspace()), vault / "Jobs.md"
    before = jobs.read_bytes()
    answer(chat.ask("What tasks are open?"))
    assert "Buy a brush" in actions.tick(chat, [2])
    ticked = jobs.read_bytes()
    assert ticked == before.replace(b"[ ] Buy", b"[x] Buy")
    actions.today(chat, "Rain.")
    assert actions.undo(chat).startswith(f"Removed {date.today()}.md")
    jobs.write_bytes(ticked + b"Mine.")
    with pytest.raises(EnzymeError, match="has changed since"):
        actions.undo(chat)
    jobs.write_bytes(ticked)
    actions.undo(Chat(chat.workspace))
    assert jobs.read_bytes() == before
    with pytest.raises(EnzymeError, match="no write to undo"):
        actions.undo(chat)


def test_a_refresh_that_fails_is_tried_again(open_workspace, vault, monkeypatch):
    workspace = open_workspace()
    write_files(vault, {"Kiln.md": "The kiln fires at 1240 degrees."})
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONHOME", str(vault))  # the child cannot start
        workspace.freshen()
    assert "could not be refreshed" in open_workspace.told[-1]
    workspace.freshen()
    assert workspace.index.resolve("Kiln") == "Kiln.md"


def test_building_a_lost_index_keeps_the_lost_rules(open_workspace, vault):
    shutil.rmtree(vault / ".enzyme")
    assert open_workspace().index.resolve("Diary") is None


def test_capture_uses_the_vaults_folder_format_and_template_with_no_index(make_vault, tmp_path, monkeypatch):
    settings = {"folder": "Log", "format": "YYYY/DD.MM", "template": "Day"}
    vault = make_vault({".obsidian/daily-notes.json": json.dumps(settings), "Day.md": "# {{title}}\n\n- \n"})

    def run(*arguments, **options):
        return CliRunner().invoke(main, [*map(str, arguments)], **options)

    run("capture", "-p", vault, "Saw", "a heron")
    run("capture", "-p", vault, input="And a kingfisher\n")
    note = vault / f"Log/{date.today():%Y/%d.%m}.md"
    assert note.read_bytes().decode() == f"# {date.today():%d.%m}\n\n- Saw a heron\n- And a kingfisher\n"
    run("undo", "-p", vault)
    assert note.read_bytes().endswith(b"heron\n")

    monkeypatch.chdir(tmp_path)
    assert "not in a vault" in run("capture", "Lost").output
    write_files(vault, {".enzymeignore": "Log/\n"})
    assert "excluded" in run("capture", "-p", vault, "Hidden").output
