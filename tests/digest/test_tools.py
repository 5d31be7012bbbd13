import re

import pytest

from digest import Scope, Tool, ToolFinished
from tests.support.scripted_server import calls


@pytest.fixture
def call(chat, vault):
    """Has a model make one call, and gives what it read back."""

    def run(name, scope=None, in_vault=vault, **arguments):
        agent, _ = chat(in_vault, [calls((name, arguments)), "Done."], scope=scope)
        return next(event.result for event in agent.prompt("Hello") if isinstance(event, ToolFinished))

    return run


def test_search_filters(call):
    assert "Boat.md" in call("VaultSearch", query="boat")
    dated = call("VaultSearch", query="boat", since="2024-03-01", until="2024-03-31")
    assert "copper nails" in dated
    assert "Boat.md" not in dated
    for name in ("tag", "folder"):
        assert re.findall(r"\] ([\w/.]+)", call("VaultSearch", query="boat", **{name: "garden"})) == ["Garden/Beans.md"]


@pytest.mark.parametrize("name", ["Boat.md", "boat", "Pipit", "[[Boat]]", "/Users/me/Documents/Boat.md"])
def test_read_takes_a_path_title_or_alias(call, name):
    assert "Gull Creek" in call("ReadFile", path=name)


def test_pages_cover_a_long_note_once(chat, compiled):
    vault = compiled({"Log.md": "\n\n".join(f"Entry {n} records a high tide and a west wind." for n in range(150))})

    def page(number):
        agent, _ = chat(vault, [calls(("ReadFile", {"path": "Log", "page": number})), "Done."])
        return next(event.result for event in agent.prompt("Hello") if isinstance(event, ToolFinished))

    count = int(re.search(r"page 1 of (\d+)", page(1))[1])
    assert count > 1
    assert re.findall(r"Entry (\d+)", "".join(map(page, range(1, count + 1)))) == [str(n) for n in range(150)]
    assert page(count + 1) == f"Error: page must be from 1 to {count}."


def test_no_reading_tool_reaches_what_is_excluded_or_outside(call, vault):
    (vault.parent / "outside.md").write_text("quetzal")
    for path in (
        "Private/Diary.md",
        "/home/Private/Diary.md",
        "Diary",
        "Secret.md",
        "../outside.md",
        ".enzyme/config.toml",
    ):
        assert call("ReadFile", path=path).startswith("Error")
    assert not re.search("quetzal|axolotl", call("VaultSearch", query="combination", folder="Private"))


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("Shell", {}, "No such tool"),
        ("VaultSearch", {}, "'query' is a required"),
        ("VaultSearch", {"query": 3}, "query: 3 is not of type"),
        ("VaultSearch", {"query": "a", "since": "spring"}, "YYYY-MM-DD"),
        ("VaultSearch", {"query": "beans", "folder": "Invented"}, "Search without it"),
        ("ReadFile", {"path": "<path to the note>"}, "no such note"),
        ("WriteFile", {"path": "/home/me/a.md", "content": "x"}, "relative to the vault"),
        ("ReadFile", {"path": "Boat", "lines": 3}, "'lines' was unexpected"),
        ("WriteFile", {"path": "a.md", "content": "x", "mode": "delete"}, "is not one of ['create'"),
    ],
)
def test_bad_arguments_go_back_to_the_model_which_may_mend_them(chat, vault, name, arguments, complaint):
    agent, server = chat(vault, [calls((name, arguments)), calls(("ReadFile", {"path": "Boat"})), "Done."])
    list(agent.prompt("Hello"))
    assert complaint in server.posts[1].text
    assert "Gull Creek" in server.posts[2].text


def test_a_shipped_index_offers_no_writing(call, vault, tmp_path_factory):
    shipped = tmp_path_factory.mktemp("shipped") / "notes.enzyme"
    shipped.write_bytes((vault / ".enzyme/index.enzyme").read_bytes())
    assert "Gull Creek" in call("ReadFile", in_vault=shipped, path="Boat")
    assert "No such tool" in call("WriteFile", in_vault=shipped, path="a.md", content="x")


def test_a_read_only_agent_neither_offers_nor_runs_writing(chat, vault):
    agent, server = chat(vault, [calls(("WriteFile", {"path": "New.md", "content": "x"})), "Done."], writes=False)
    list(agent.prompt("Create a note called New about the dinghy"))
    assert [tool["function"]["name"] for tool in server.posts[0].body["tools"]] == ["VaultSearch", "ReadFile"]
    assert not (vault / "New.md").exists()


def test_the_whole_of_a_custom_tools_schema_is_checked(chat, vault):
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    agent, _ = chat(vault, [calls(("Half", {"n": 0})), "Done."], tools=[Tool("Half", "", schema, lambda n: "ran")])
    [finished] = [event for event in agent.prompt("Hello") if isinstance(event, ToolFinished)]
    assert finished.result == "Error: n: 0 is less than the minimum of 1."


def test_the_tools_keep_to_the_chats_scope(call):
    garden = Scope(folders=["Garden"])
    assert "Gull Creek" not in call("VaultSearch", garden, query="dinghy")
    assert "outside this chat's scope" in call("VaultSearch", garden, query="oars", folder="Daily")
    assert "outside this chat's scope" in call("ReadFile", garden, path="Boat")
    assert "ninth of May" in call("ReadFile", garden, path="Beans")
