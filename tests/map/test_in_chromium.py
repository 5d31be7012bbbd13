from dataclasses import replace
from itertools import combinations

import pytest

from enzyme.index import Index
from enzyme.map import content
from enzyme.map.page import write_page
from enzyme.search.results import CatalystText
from tests.map.browser import CHROMIUM, running_chromium
from tests.support.vaults import write_files

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

BOAT = '.colony[aria-label^="#boat,"] .body'
HOSTILE = "</script><img src=x onerror=document.title='ran'><!--<script> $style"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with running_chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    def open_map(vault, query=None, **screen):
        write_page(Index.open(vault), tmp_path / "map.html", query)
        browser.open(tmp_path / "map.html", **screen)
        assert browser.complaints() == []

    return open_map


@pytest.fixture
def with_catalyst(monkeypatch):
    """Gives every entity this question, in place of a model."""
    overview = content.overview

    def ask(question):
        def asking(*arguments):
            petri = overview(*arguments)
            return replace(petri, entities=[replace(it, catalysts=[CatalystText(question)]) for it in petri.entities])

        monkeypatch.setattr(content, "overview", asking)

    return ask


def test_a_click_shows_catalysts_and_notes(browser, visit, example_vault, with_catalyst):
    with_catalyst("What does the repair stand in for?")
    visit(example_vault)
    browser.click(BOAT)
    assert browser.each("#panel h2") == ["#boat"]
    assert browser.each(".catalysts li") == ["What does the repair stand in for?"]
    assert "obsidian://open?vault=vault&file=Projects%2FRestoring%20Pipit.md" in browser.each(".notes a", "it.href")
    assert any(browser.each("#timeline .share", "it.offsetHeight"))
    assert browser.complaints() == []
    assert [event["request"]["url"][:5] for event in browser.events("Network.requestWillBeSent")] == ["file:"]


def test_a_long_list_counts_the_rest(browser, visit, compiled):
    visit(compiled({f"{plank}.md": f"Sanded plank {plank}. #boat" for plank in range(content.NEWEST_NOTES + 3)}))
    browser.click(BOAT)
    assert browser.each(".rest") == ["and 3 more notes"]


def test_markup_in_notes_stays_text(browser, visit, compiled, with_catalyst):
    with_catalyst(HOSTILE)
    folder = "<img src=x onerror=alert(1)>"
    visit(
        compiled(
            {f"{folder}/{at}.md": f'---\ntitle: "{HOSTILE}"\n---\nPlank {at}. #boat' for at in range(3)}
            | {"Other.md": "Beans."}
        )
    )
    browser.click(".colony.folder .body")
    assert browser.each("#panel h2") == [folder]
    assert browser.each(".catalysts li") == [HOSTILE]
    assert browser.each(".notes .name") == [HOSTILE] * 3
    assert browser.each("img") == []
    assert browser.complaints() == []


def test_the_policy_refuses_even_a_local_file(browser, visit, example_vault):
    visit(example_vault)
    refused = browser.evaluate("""new Promise((done) => {
        document.addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
        Object.assign(new Image(), { src: "beside.png", onerror: () => setTimeout(done, 2000) });
    })""")
    assert refused == "img-src"


@pytest.mark.parametrize(("width", "height"), [(1440, 900), (390, 800)])
def test_labels_are_legible_and_apart(browser, visit, example_vault, width, height):
    visit(example_vault, width=width, height=height)
    shapes = "[...it.querySelectorAll('text, .body')].map((shape) => shape.getBoundingClientRect().toJSON())"
    colonies = browser.each(".colony", shapes)
    assert len(colonies) > 20
    assert min(shape["height"] for colony in colonies for shape in colony[1:]) >= 11
    for ones, others in combinations(colonies, 2):
        assert not any(overlap(one, other) for one in ones for other in others)
    assert browser.evaluate("document.documentElement.scrollWidth") <= width


def test_on_a_phone_the_details_leave_the_entity_in_view(browser, visit, example_vault):
    visit(example_vault, width=390, height=800)
    browser.click(".ranking li:last-child button")
    (colony,) = browser.each('.colony[aria-pressed="true"]', "it.getBoundingClientRect().toJSON()")
    (panel_top,) = browser.each("#panel", "it.getBoundingClientRect().top")
    assert 0 <= colony["top"] < colony["bottom"] <= panel_top < 400


def test_the_keyboard_filters_opens_moves_and_clears(browser, visit, example_vault):
    visit(example_vault)
    everything = browser.each(".ranking .name")
    browser.press("/", *"#boat/ribs")
    assert browser.each(".ranking .name") == browser.each(".colony:not(.faded) text") == ["#boat/ribs"]
    browser.press("Enter")
    assert browser.each("#panel h2") == ["#boat/ribs"]
    (start,) = browser.each(":focus .body", "it.getBoundingClientRect().x")
    browser.press("ArrowLeft" if start > 500 else "ArrowRight", "Enter")
    assert browser.each(".colony:focus", "it.ariaPressed") == ["true"]
    assert browser.each("#panel h2") != ["#boat/ribs"]
    browser.press("Escape", "Escape")
    assert browser.each(".ranking .name") == everything


def test_the_legend_and_the_strip_filter(browser, visit, compiled):
    visit(compiled({"2026-03-01.md": "Sanded. #boat [[Wilf]]", "2026-03-02.md": "Sowed. #garden [[Wilf]]"}))
    browser.click("#legend .tag")
    assert sorted(browser.each(".ranking .name")) == ["#boat", "#garden"]
    browser.click(".bars button:last-child")
    assert browser.each(".ranking .name") == ["#garden"]


def test_a_vault_without_entities_says_so(browser, visit, compiled):
    visit(write_files(compiled({"Only.md": "Sanded. #boat"}), {".enzymeignore": "Only.md"}))
    assert browser.each(".nothing") == ["Nothing has grown here yet."]
    assert browser.each("#summary") == ["0 notes · 0 entities"]


def overlap(one, other):
    sides = (("left", "right"), ("top", "bottom"))
    return all(one[start] < other[end] and other[start] < one[end] for start, end in sides)
