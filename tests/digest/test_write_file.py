"""WriteFile, as a model calls it."""

import os
import stat

import pytest

import enzyme
from digest import Notice, ToolFinished
from digest.core.writing import disk
from enzyme import adopted, is_draft
from tests.support.scripted_server import calls
from tests.support.systems import needs_symlinks

MARKED_UP = "# Plan\n\nSee [[Boat|the boat]] and [tides](https://example.com). %%my doubt%%\n\n| a |\n|---|\n| 1 |\n"


@pytest.fixture
def write(chat, vault):
    """Has a model call WriteFile, perhaps after reading the note's source, and gives what it was told."""

    def run(consent=allow, *, read=False, **arguments):
        reading = [calls(("ReadFile", {"path": arguments["path"], "source": True}))] if read else []
        agent, run.server = chat(vault, [*reading, calls(("WriteFile", arguments)), "Done."], consent=consent)
        run.events = list(agent.prompt("Add more"))
        return [event.result for event in run.events if isinstance(event, ToolFinished)][-1]

    return run


def allow(change):
    return True


def notes_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".enzyme" not in path.parts}


def test_a_new_note_is_a_draft_until_it_is_adopted(write, vault):
    assert write(None, path="Ideas/Sails", content="The sails are <b>tan</b>.") == "Created Ideas/Sails.md."
    note = vault / "Ideas/Sails.md"
    assert adopted(note.read_bytes().decode()) == "The sails are <b>tan</b>.\n"
    write(path="Ideas/Sails.md", content="They are new.", mode="append")
    assert is_draft(note.read_bytes().decode())

    def evidence():
        enzyme.compile(vault, llm=False)
        return [it.file_path for it in enzyme.Index.open(vault).gather("Which colour is tan?").results]

    assert "Ideas/Sails.md" not in evidence()
    disk.adopt(enzyme.Vault(vault), "Ideas/Sails.md")
    assert "Ideas/Sails.md" in evidence()


def test_appending_creates_a_missing_note_unless_another_may_be_meant(write, chat, vault):
    agent, server = chat(vault, [calls(("WriteFile", {"path": "Beans", "content": "Up.", "mode": "append"})), "No."])
    list(agent.prompt("Hello"))
    assert "if you mean Garden/Beans.md" in server.posts[1].text
    assert write(path="Peas", content="Sown.", mode="append") == "Created Peas.md."


def test_an_existing_note_is_safe_by_default(write, vault):
    before = notes_in(vault)
    for mode, consent in (("create", allow), ("append", None), ("replace", None), ("replace", lambda change: False)):
        assert write(consent, read=True, path="Daily/2024-03-05.md", content="x", mode=mode).startswith("Error")
        assert any(isinstance(it, Notice) and "Nothing was written" in it.text for it in write.events)
    assert notes_in(vault) == before


def test_appending_shows_a_diff_and_keeps_a_backup_and_the_file_itself(write, vault, tmp_path):
    note, old, asked = vault / "Glossary.md", b"\xef\xbb\xbfOne  \r\nTw\xffo", []
    note.write_bytes(old)
    note.chmod(0o664)
    os.link(note, tmp_path / "link")
    permissions = stat.S_IMODE(note.stat().st_mode)
    write(lambda change: asked.append(change) or True, path="Glossary.md", content="Three", mode="append")
    assert note.read_bytes() == (tmp_path / "link").read_bytes() == old + b"\r\nThree\r\n"
    assert stat.S_IMODE(note.stat().st_mode) == permissions
    assert asked[0].diff.endswith("\n+Three")
    [notice] = [event.text for event in write.events if isinstance(event, Notice)]
    with open(notice.partition("old text is in ")[2], "rb") as backup:
        assert backup.read() == old
    assert "not UTF-8" in write(path="Glossary.md", content="Café", mode="append")


def test_an_edit_changes_one_place_and_no_other_byte(write, vault):
    note = vault / "Glossary.md"
    old = "\ufeff---\r\na: 1\r\n---\r\nOne  \nTwo %%two%%\r\nThree\r\naaa cafe\u0301 One".encode()
    note.write_bytes(old)
    for text, complaint in (("One", "2 places"), ("aa", "2 places"), ("two", "not in"), ("", "required")):
        assert complaint in write(path="Glossary", mode="edit", old=text, content="x")
    assert "invalid" in write(path="Glossary", mode="edit", old="a: 1", content="a: [")
    assert note.read_bytes() == old
    write(path="Glossary", mode="edit", old="Two %%1%%\nThree", content="2\n3")
    write(path="Glossary", mode="edit", old=" café", content="")
    assert note.read_bytes() == "\ufeff---\r\na: 1\r\n---\r\nOne  \n2\r\n3%%two%%\r\naaa One".encode()


def test_replacing_needs_the_whole_source_and_keeps_unseen_comments(write, chat, vault):
    note = vault / "Boat.md"
    note.write_bytes(MARKED_UP.encode())
    enzyme.compile(vault, llm=False)
    assert "not read all" in write(path="Boat.md", content="Sold.", mode="replace")
    assert write(read=True, path="Boat.md", content="Sold.", mode="replace") == "Replaced Boat.md."
    assert "[[Boat|the boat]]" in write.server.posts[1].text
    assert "my doubt" not in write.server.posts[-1].text
    assert note.read_bytes() == b"Sold.\n%%my doubt%%\n"


def test_one_page_of_a_long_note_is_not_enough_to_replace_it(write, vault):
    (vault / "Boat.md").write_bytes("".join(f"Entry {n} records a high tide.\n" for n in range(900)).encode())
    assert "not read all" in write(read=True, path="Boat.md", content="Sold.", mode="replace")


@pytest.mark.parametrize(
    ("old", "content", "new"),
    [
        ("---\na: 1\n---", "Text.", "---\na: 1\n---\nText.\n"),
        ("---\na: 1\n---\nOld.\n", "---\nIntro\n---\nText.", "---\na: 1\n---\n---\nIntro\n---\nText.\n"),
        (
            "---\ndc:title: A\ndc:creator: B\nn: 1\n---\nOld.\n",
            "---\nn: 2\nby: me\n---\nText.",
            "---\ndc:title: A\ndc:creator: B\nn: 2\nby: me\n---\nText.\n",
        ),
    ],
)
def test_replacing_keeps_the_properties(write, vault, old, content, new):
    (vault / "Boat.md").write_bytes(old.encode())
    write(read=True, path="Boat.md", content=content, mode="replace")
    assert (vault / "Boat.md").read_bytes().decode() == new


def test_a_note_edited_after_it_was_read_or_while_the_user_decides_is_left_alone(write, chat, vault):
    def edit_then_write(request):
        (vault / "Boat.md").write_bytes(b"Mine.")
        return calls(("WriteFile", {"path": "Boat.md", "content": "Sold.", "mode": "replace"}))

    reading = calls(("ReadFile", {"path": "Boat", "source": True}))
    agent, server = chat(vault, [reading, edit_then_write, "Done."], consent=allow)
    list(agent.prompt("Add more"))
    assert "not read all" in server.posts[-1].text
    result = write(lambda _: (vault / "Boat.md").write_bytes(b"Mine too."), path="Boat", content="x", mode="append")
    assert "left alone" in result
    assert (vault / "Boat.md").read_bytes() == b"Mine too."


def test_a_create_that_dies_before_its_end_leaves_no_empty_note(write, vault, monkeypatch):
    def die(_):
        assert not (vault / "New.md").exists()  # a kill at this moment would leave it
        raise OSError("gone")

    before = notes_in(vault)
    monkeypatch.setattr(os, "fsync", die)
    assert write(path="New.md", content="x") == "Error: gone"
    assert notes_in(vault) == before


@needs_symlinks
def test_no_write_leaves_the_vault_or_enters_what_is_hidden(chat, vault, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "Note.md").write_bytes(b"Theirs.")
    (vault / "Linked").symlink_to(outside)
    (vault / "Link.md").symlink_to(outside / "Note.md")
    (vault / "Dangling.md").symlink_to(outside / "New.md")
    (vault / "Loop").symlink_to(vault / "Loop")
    before = notes_in(vault) | notes_in(outside)
    paths = ["../a.md", str(outside / "a.md"), "Linked/a.md", "Link.md", "Dangling.md", ".obsidian/a.md", "run.sh"]
    paths += [".digest/memory/MEMORY.md", "Private/a.md", "private/Diary.md", "Secret.md", "a\x00.md", "Loop/a.md", ""]
    agent, _ = chat(vault, consent=allow)
    for path in paths:
        for mode in ("create", "append"):
            with pytest.raises(enzyme.EnzymeError) as refusal:
                agent.writer.write(path, "x", mode)
            assert str(vault) not in str(refusal.value)
        assert agent.writer.carry_out(f"Add eggs to [[{path or '/'}]]", agent._stop).text.startswith("Nothing was")
    assert notes_in(vault) | notes_in(outside) == before
    assert not (vault.parent / "a.md").exists()
