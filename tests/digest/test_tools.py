import re
import stat

import pytest

import enzyme
from digest import Notice, ToolFinished
from tests.support.scripted_server import calls


@pytest.fixture
def call(chat, vault):
    """Has a model make one call, and gives what it read back."""

    def run(name, consent=None, in_vault=vault, **arguments):
        agent, _ = chat(in_vault, [calls((name, arguments)), "Done."], consent=consent)
        run.events = list(agent.prompt("Hello"))
        return next(event.result for event in run.events if isinstance(event, ToolFinished))

    return run


def allow(change):
    return True


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_search_filters(call):
    assert "Boat.md" in call("VaultSearch", query="boat")
    dated = call("VaultSearch", query="boat", since="2024-03-01", until="2024-03-31")
    assert "copper nails" in dated
    assert "Boat.md" not in dated
    for name in ("tag", "folder"):
        assert re.findall(r"\] (\S+)", call("VaultSearch", query="boat", **{name: "garden"})) == ["Garden/Beans.md"]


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
        ("VaultSearch", {}, "query is required"),
        ("VaultSearch", {"query": 3}, "type string"),
        ("VaultSearch", {"query": "a", "since": "spring"}, "YYYY-MM-DD"),
        ("VaultSearch", {"query": "beans", "folder": "Invented"}, "Search without it"),
        ("ReadFile", {"path": "<path to the note>"}, "no such note"),
        ("WriteFile", {"path": "/home/me/a.md", "content": "x"}, "relative to the vault"),
        ("ReadFile", {"path": "Boat", "lines": 3}, "lines is unknown"),
        ("WriteFile", {"path": "a.md", "content": "x", "mode": "delete"}, "one of create"),
    ],
)
def test_bad_arguments_go_back_to_the_model_which_may_mend_them(chat, vault, name, arguments, complaint):
    agent, server = chat(vault, [calls((name, arguments)), calls(("ReadFile", {"path": "Boat"})), "Done."])
    list(agent.prompt("Hello"))
    assert complaint in server.posts[1].text
    assert "Gull Creek" in server.posts[2].text


def test_a_new_note_needs_no_consent(call, vault):
    assert call("WriteFile", path="Ideas/Sails", content="# Sails\n<b>tan</b>") == "Created Ideas/Sails.md."
    assert (vault / "Ideas/Sails.md").read_text() == "# Sails\n<b>tan</b>\n"


def test_appending_creates_a_missing_note_unless_another_may_be_meant(call, vault):
    assert "if you mean Garden/Beans.md" in call("WriteFile", allow, path="Beans", content="Up.", mode="append")
    assert call("WriteFile", path="Peas", content="Sown.", mode="append") == "Created Peas.md."
    assert (vault / "Peas.md").read_text() == "Sown.\n"


@pytest.mark.parametrize(
    ("mode", "consent"), [("create", allow), ("append", None), ("replace", None), ("replace", lambda change: False)]
)
def test_an_existing_note_is_safe_by_default(call, vault, mode, consent):
    before = files(vault)
    assert call("WriteFile", consent, path="Daily/2024-03-05.md", content="x", mode=mode).startswith("Error")
    assert files(vault) == before


def test_appending_shows_a_diff_keeps_a_backup_and_leaves_other_bytes_alone(call, vault):
    note, old, asked = vault / "Glossary.md", b"\xef\xbb\xbfOne  \r\nTw\xffo", []
    note.write_bytes(old)
    note.chmod(0o664)
    call("WriteFile", lambda change: asked.append(change) or True, path="Glossary.md", content="Three", mode="append")
    assert note.read_bytes() == old + b"\r\nThree\r\n"
    assert stat.S_IMODE(note.stat().st_mode) == 0o664
    assert asked[0].diff.endswith("\n+Three")
    [notice] = [event.text for event in call.events if isinstance(event, Notice)]
    with open(notice.partition("old text is in ")[2], "rb") as backup:
        assert backup.read() == old


def test_replacing_keeps_the_properties(call, vault):
    call("WriteFile", allow, path="Boat.md", content="Sold.", mode="replace")
    assert (vault / "Boat.md").read_text() == "---\naliases: [Pipit]\n---\nSold.\n"


def test_the_models_properties_update_the_notes_and_remove_none(call, compiled):
    vault = compiled({"Shop.md": "---\ntags:\n- food\nstatus: open\n---\nMilk.\n"})
    call("WriteFile", allow, vault, path="Shop", content="---\nstatus: done\nby: me\n---\nEggs.", mode="replace")
    assert (vault / "Shop.md").read_text() == "---\ntags:\n- food\nstatus: done\nby: me\n---\nEggs.\n"


@pytest.mark.parametrize(
    ("meanwhile", "is_replaced"),
    [
        (("WriteFile", {"path": "Boat", "content": "More.", "mode": "append"}), False),
        (("VaultSearch", {"query": "Pipit", "since": "1999-01-01", "until": "1999-01-02"}), False),
        (("ReadFile", {"path": "Boat"}), True),
    ],
)
def test_after_an_outside_edit_only_reading_it_all_again_allows_replacing(chat, vault, meanwhile, is_replaced):
    replace = ("WriteFile", {"path": "Boat", "content": "Sold.", "mode": "replace"})
    agent, _ = chat(vault, ["Here.", calls(meanwhile), "Done.", calls(replace), "Done."], consent=allow)
    list(agent.prompt("Where is the dinghy moored?"))
    with open(vault / "Boat.md", "a") as note:
        note.write("\nMy own line.\n")
    for _ in range(2):
        enzyme.compile(vault)
        list(agent.prompt("Hello"))
    assert ("My own line." not in (vault / "Boat.md").read_text()) == is_replaced


def test_a_note_edited_between_the_read_and_the_write_is_left_alone(chat, vault):
    def edit_then_write(request):
        (vault / "Boat.md").write_text("Mine.")
        return calls(("WriteFile", {"path": "Boat.md", "content": "Sold.", "mode": "replace"}))

    agent, server = chat(
        vault, [calls(("ReadFile", {"path": "Boat"})), edit_then_write, "Done."], consent=allow, tool_rounds=2
    )
    list(agent.prompt("Hello"))
    assert "has changed since it was read" in server.posts[-1].text
    assert (vault / "Boat.md").read_text() == "Mine."


def test_a_note_that_is_newer_than_the_index_is_not_replaced(call, vault):
    (vault / "Boat.md").write_text("Mine.")
    assert "has changed" in call("WriteFile", allow, path="Boat.md", content="Sold.", mode="replace")


def test_a_note_edited_while_the_user_decides_is_left_alone(call, vault):
    result = call(
        "WriteFile", lambda _: (vault / "Boat.md").write_text("Mine."), path="Boat", content="x", mode="append"
    )
    assert "left alone" in result
    assert (vault / "Boat.md").read_text() == "Mine."


def test_no_write_leaves_the_vault_or_enters_what_is_hidden(call, vault, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "Note.md").write_text("Theirs.")
    (vault / "Linked").symlink_to(outside)
    (vault / "Link.md").symlink_to(outside / "Note.md")
    (vault / "Dangling.md").symlink_to(outside / "New.md")
    (vault / "Loop").symlink_to(vault / "Loop")
    before = files(vault) | files(outside)
    paths = ["../a.md", str(outside / "a.md"), "Linked/a.md", "Link.md", "Dangling.md", ".obsidian/a.md", "run.sh"]
    paths += [".digest/memory/MEMORY.md", "Private/a.md", "private/Diary.md", "Secret.md", "a\x00.md", "Loop/a.md", ""]
    for path in paths:
        for mode in ("create", "append"):
            result = call("WriteFile", allow, path=path, content="x", mode=mode)
            assert result.startswith("Error"), path
            assert str(vault) not in result
    assert files(vault) | files(outside) == before
    assert not (vault.parent / "a.md").exists()


def test_a_shipped_index_offers_no_writing(call, vault, tmp_path_factory):
    shipped = tmp_path_factory.mktemp("shipped") / "notes.enzyme"
    shipped.write_bytes((vault / ".enzyme/index.enzyme").read_bytes())
    assert "Gull Creek" in call("ReadFile", in_vault=shipped, path="Boat")
    assert "No such tool" in call("WriteFile", in_vault=shipped, path="a.md", content="x")
