from filelock import FileLock

from digest.web import limits
from tests.support.scripted_server import fails
from tests.support.site import HeldReply, until
from tests.support.vaults import write_files
from tests.support.waiting import eventually

QUESTION = "Where is the dinghy moored?"


def titles(site, query):
    return [result["title"] for result in site.http.get("/api/search", params={"q": query}).json()["results"]]


def test_sources_come_while_another_chat_holds_the_model_and_stop_leaves_the_queue(site):
    site.script(held := HeldReply())
    with site.turn(QUESTION) as first:
        until(first, "text")
        with site.turn("When were the beans sown?") as second:
            turn = until(second, "turn")["id"]
            assert until(second, "found")["sources"][0]["title"] == "Beans"
            assert until(second, "queued")["ahead"] == 1
            site.http.post(f"/api/turns/{turn}/stop")
            assert until(second, "answer")["ending"] == "Stopped."
        assert len(site.model.posts) == 1
        held.release.set()
        assert until(first, "answer")["ending"] is None


def test_a_chat_takes_one_turn_at_a_time(site):
    site.script(held := HeldReply())
    with site.turn(QUESTION, "new-shared") as first:
        until(first, "text")
        assert "still answering" in site.ask(QUESTION, "new-shared")["error"]["text"]
        held.release.set()
        until(first, "ended")


def test_a_chat_that_left_memory_goes_on_from_its_file(site, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_CHATS", 1)
    chat = site.ask(QUESTION)["ended"]["chat_id"]
    site.ask("When were the beans sown?")
    assert QUESTION not in site.model.posts[-1].text
    assert site.ask("Which buoy is it on?", chat)["ended"]["chat_id"] == chat
    assert QUESTION in site.model.posts[-1].text
    assert "When were the beans" not in site.model.posts[-1].text


def test_a_failure_is_shown_and_the_chat_goes_on(site):
    site.script(fails(400, "no such weights"), "At Gull Creek.")
    assert "no such weights" in site.ask(QUESTION, "new-failing")["error"]["text"]
    assert site.ask(QUESTION, "new-failing")["answer"]["markdown"].startswith("At Gull Creek")
    assert "no command /nonsense" in site.http.post("/api/chats/new-1/turns", json={"action": "nonsense"}).text
    assert site.http.get("/api/chats/.hidden").status_code == 400


def test_leaving_before_approving_writes_nothing(own_site):
    note = own_site.workspace.owner / "Boat.md"
    before = note.read_bytes()
    with own_site.turn('Add "Buy paint" to [[Boat]]', "new-leaving") as events:
        assert "Buy paint" in until(events, "change")["diff"]
    eventually(lambda: "error" not in own_site.ask("", "new-leaving", action="scope"))
    assert note.read_bytes() == before


def test_the_index_follows_the_vault(own_site):
    write_files(own_site.workspace.owner, {"Kiln.md": "The kiln cracked its shelf during the stoneware firing."})
    eventually(lambda: "Kiln" in titles(own_site, "stoneware"))
    assert own_site.http.get("/api/names", params={"q": "kil"}).json() == {"names": ["Kiln"]}


def test_the_page_is_told_when_its_index_is_behind(own_site):
    vault = own_site.workspace.owner
    with FileLock(vault / ".enzyme/publish.lock"):  # as another refresh would hold it
        write_files(vault, {"Kiln.md": "The kiln cracked."})
        eventually(lambda: "older one" in own_site.ask(QUESTION).get("notice", {}).get("text", ""))


def test_the_page_is_told_of_a_failed_refresh_until_one_works(own_site, monkeypatch):
    def trouble():
        return own_site.http.get("/api/state").json()["trouble"]

    with monkeypatch.context() as patch:
        patch.setenv("PYTHONHOME", str(own_site.workspace.owner))  # the child cannot start
        write_files(own_site.workspace.owner, {"Kiln.md": "The kiln cracked."})
        eventually(lambda: "could not be refreshed" in (trouble() or ""))
    eventually(lambda: own_site.ask(QUESTION) and trouble() is None)


def test_a_new_rule_hides_a_note_everywhere_at_once(own_site, open_in_obsidian):
    get = own_site.http.get
    open_in_obsidian(own_site, "Boat.md")
    chat = own_site.ask(QUESTION)["ended"]["chat_id"]
    paths = ["/api/state", "/api/names?q=bo", "/api/search?q=dinghy", "/api/related?note=Mooring fees.md", "/map"]
    paths.append(f"/api/chats/{chat}")
    assert all("Boat" in get(path).text for path in paths)

    write_files(own_site.workspace.owner, {".enzymeignore": "Boat.md"})
    assert [path for path in paths if any(it in get(path).text for it in ("Boat.md", "Gull Creek"))] == []
    assert get("/api/names?q=bo").json() == {"names": []}
    assert get("/api/related?note=Boat.md").json()["notes"] == []
    own_site.script("Nothing.")
    own_site.ask("Summarise this note", open_note="Boat.md")
    assert not any("Gull Creek" in post.text for post in own_site.model.posts)
