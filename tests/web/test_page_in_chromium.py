from datetime import date

import pytest

from tests.support.browser import CHROMIUM, running_chromium
from tests.support.scripted_server import fails
from tests.support.site import TOKEN, HeldReply
from tests.support.vaults import write_files
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

QUESTION = "Where is the dinghy moored?"
IDLE = "#send:not([hidden])"
WAIT_SECONDS = 60


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with running_chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    def open_page(site, **screen):
        browser.open(f"{site.url}/?token={TOKEN}", **screen)
        browser.wait_for("#suggestions button")
        browser.click("#prompt")

    return open_page


def send(browser, line, waits=True):
    browser.click("#prompt")
    browser.type(line)
    browser.press("Enter")
    if waits:
        browser.wait_for(IDLE)


def test_sources_show_at_once_then_text_streams_and_a_citation_opens_its_excerpt(browser, visit, site):
    site.script(held := HeldReply("The **dinghy** is ", "moored at Gull Creek [1]."))
    visit(site)
    send(browser, QUESTION, waits=False)
    assert browser.wait_for(".text strong") == ["dinghy"]
    assert browser.each(".chip span")[0] == "Boat"
    assert browser.each(".reading") != [""]
    held.release.set()
    browser.wait_for(IDLE)
    browser.click(".cite")
    assert "buoy seven" in browser.each(".excerpt blockquote")[0]
    assert browser.each(".excerpt a", "it.href") == ["obsidian://open?vault=Notes&file=Boat.md"]
    assert TOKEN not in browser.evaluate("location.href")
    assert browser.complaints() == []


def test_a_reload_keeps_the_chat_and_past_chats_reopen_and_delete(browser, visit, site):
    visit(site)
    send(browser, QUESTION)
    browser.reload()
    assert browser.wait_for(".cite") == ["1"]
    browser.click("#new-chat")
    assert browser.each(".exchange") == []
    browser.click(".open-chat")
    assert browser.wait_for(".prompt") == [QUESTION]
    browser.click(".remove")
    browser.click(".danger")
    browser.wait_for("#past .empty")
    assert browser.each(".exchange") == site.workspace.saved_chats.recent() == []


def test_stop_retry_and_a_failure(browser, visit, site):
    site.script(held := HeldReply(), fails(400, "no such weights"), "On buoy seven.")
    visit(site)
    send(browser, QUESTION, waits=False)
    browser.wait_for(".text p")
    browser.press("Escape")
    browser.wait_for(IDLE)
    assert held.ended.wait(WAIT_SECONDS)
    assert "Stopped." in browser.each(".footer")[0]
    browser.click(".retry")
    assert "no such weights" in browser.wait_for(".error")[0]
    browser.wait_for(IDLE)
    browser.click(".retry")
    eventually(lambda: "On buoy seven" in str(browser.each(".text")))
    assert browser.each(".prompt") == [QUESTION]
    assert site.model.posts[-1].text.count(QUESTION) == 1


def test_leaving_the_page_stops_the_model(browser, visit, site):
    site.script(held := HeldReply())
    visit(site)
    send(browser, QUESTION, waits=False)
    browser.wait_for(".text p")
    browser.open("about:blank")
    assert held.ended.wait(WAIT_SECONDS)


def test_notes_and_replies_stay_text(browser, visit, own_site):
    image = f"{own_site.model.url}/beacon.png"
    hostile = f"<img src={image} onerror=\"document.title='ran'\"> ![x]({image}) [x](javascript:alert(1))"
    write_files(own_site.workspace.owner, {"Kiln.md": f"The kiln cracked. `{hostile}`"})
    eventually(lambda: own_site.workspace.index.resolve("Kiln"))
    own_site.script(f"{hostile} <script>document.title='ran'</script> [1]")
    visit(own_site)
    send(browser, "Why has the kiln cracked?")
    browser.click(".cite")
    browser.click('nav [value="search"]')
    browser.type("kiln")
    browser.wait_for("#results mark")
    assert "<script>" in browser.each(".text")[0]
    assert "<img" in browser.each(".excerpt")[0]
    assert browser.each("img, main script, a[href^=javascript]") == []
    assert browser.evaluate("document.title") == "Notes · digest"
    assert [request for request in own_site.model.requests if "beacon" in request.path] == []
    assert browser.complaints() == []


def test_a_list_is_a_table_that_sorts_by_number(browser, visit, site):
    visit(site, width=320, height=700)
    send(browser, "Which films are rated 8 or more?")
    rating = [name.lower() for name in browser.each("th")].index("rating") + 1
    browser.click(f"th:nth-child({rating}) button")
    assert browser.each("td a") == ["Cube", "Alien", "Brazil"]
    browser.click(f"th:nth-child({rating}) button")
    assert browser.each("td a") == ["Brazil", "Alien", "Cube"]
    assert site.model.posts == []
    assert browser.each("html, #scroller", "it.scrollWidth <= it.clientWidth") == [True, True]


def test_a_write_waits_for_approval_and_can_be_undone(browser, visit, own_site):
    note = own_site.workspace.owner / "Boat.md"
    before = note.read_text(encoding="utf-8")
    visit(own_site)
    for choice in (".decline", ".approve"):
        send(browser, 'Add "Buy paint" to [[Boat]]', waits=False)
        browser.wait_for(choice)
        assert "Buy paint" in browser.each(".added")[-1]
        assert note.read_text(encoding="utf-8") == before
        browser.click(choice)
        browser.wait_for(IDLE)
    assert "Buy paint" in note.read_text(encoding="utf-8")
    browser.click(".undo")
    eventually(lambda: note.read_text(encoding="utf-8") == before)


def test_tasks_tick_and_today_captures_with_no_model(browser, visit, own_site):
    vault = own_site.workspace.owner
    visit(own_site)
    send(browser, "What tasks are open?")
    assert browser.each("th") == ["#", "Task", "Note"]
    browser.click("tbody tr:first-child input")
    browser.wait_for(".undo")
    browser.wait_for(IDLE)
    assert (vault / "Boat.md").read_text(encoding="utf-8").count("- [x]") == 1
    send(browser, "Which tasks are done?")
    assert browser.each(".exchange:last-child input", "[it.checked, it.disabled]") == [[True, True]]
    send(browser, "/today Rang the harbour")
    assert "Rang the harbour" in (vault / f"{date.today()}.md").read_text(encoding="utf-8")
    assert own_site.model.posts == []


def test_the_keyboard_completes_a_link_and_searches(browser, visit, site):
    visit(site)
    browser.type("Summarise [[moor")
    assert browser.wait_for("#completions li") == ["Mooring fees"]
    browser.press("Enter")
    assert browser.each("#prompt", "it.value") == ["Summarise [[Mooring fees]]"]
    browser.press("Enter")
    browser.wait_for(IDLE)
    browser.call("Input.dispatchKeyEvent", type="keyDown", key="k", modifiers=2)  # Ctrl
    browser.type("runner beans")
    browser.wait_for("#results a")
    browser.press("ArrowDown")
    assert browser.each("#results a:focus") == ["Beans"]


def test_this_note_is_the_open_one_and_its_unlinked_kin_are_listed(browser, visit, own_site, open_in_obsidian):
    visit(own_site)
    open_in_obsidian(own_site, "Boat.md")
    related = browser.wait_for("#related a")
    assert browser.each("#note-title") == ["Boat"]
    assert "Mooring fees" in related
    assert {"Sails", "Diary"}.isdisjoint(related)
    browser.click("#note .secondary")
    browser.wait_for(".retry")
    assert "Boat" in browser.each(".reading")[0]
    assert "buoy seven" in own_site.model.posts[0].text
    open_in_obsidian(own_site, "Private/Diary.md")
    assert browser.wait_for("#note[hidden] #note-title") == [""]


def test_the_map_opens_in_the_page(browser, visit, site):
    visit(site)
    browser.click('nav [value="map"]')
    eventually(lambda: browser.each("iframe", "it.contentDocument.querySelectorAll('.colony').length") != [0])
    assert browser.complaints() == []


def test_a_wrong_token_is_asked_for_again(browser, site):
    browser.open(f"{site.url}/?token=stale")
    browser.wait_for('[data-view="locked"] #token:focus')
    browser.type(f"{site.url}/?token={TOKEN}")
    browser.press("Enter")
    assert browser.wait_for('[data-view="chat"] #suggestions button')
