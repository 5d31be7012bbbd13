from dataclasses import replace
from itertools import combinations

import pytest

from enzyme.index import Index
from enzyme.map import content
from enzyme.map.page import write_page
from enzyme.search.results import CatalystText
from tests.support.browser import CHROMIUM, running_chromium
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
    def open_map(vault, limit=80, **screen):
        write_page(Index.open(vault), tmp_path / "map.html", None, limit)
        browser.open((tmp_path / "map.html").as_uri(), **screen)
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


def test_every_note_of_a_theme_can_be_reached(browser, visit, compiled):
    visit(compiled({f"2026-03-{day:02}.md": f"Sanded plank {day}. #boat" for day in range(1, 24)}))
    browser.click(BOAT)
    assert browser.each(".notes .more") == ["Show more (3 left)"]
    browser.click(".notes .more")
    assert browser.each(".notes time") == [f"2026-03-{day:02}" for day in range(23, 0, -1)]
    assert browser.each(".notes .more", "it.hidden") == [True]


def test_links_name_the_vault_and_the_note(browser, visit, compiled, tmp_path):
    visit(compiled({"Boats/Q&A 100% é+.md": "Caulked. #boat"}).rename(tmp_path / "My notes & more"))
    browser.click(BOAT)
    assert browser.each(".notes a", "it.href") == [
        "obsidian://open?vault=My%20notes%20%26%20more&file=Boats%2FQ%26A%20100%25%20%C3%A9%2B.md"
    ]


def test_a_theme_without_catalysts_promises_none(browser, visit, example_vault):
    visit(example_vault)
    browser.click(BOAT)
    assert browser.each(".catalysts") == []


def test_an_exact_name_opens_that_theme(browser, visit, example_vault):
    visit(example_vault)
    for name in ("#family", "#work", "Daily/", "#daily", "Abel Tavares", "Reading/", "#reading", "#boat/ribs"):
        browser.press("/")
        browser.type(name)
        browser.press("Enter")
        assert browser.each("#panel h2") == [name]
        browser.press("Escape", "Escape")


def test_a_month_of_a_long_history_filters_counts_and_notes(browser, visit, compiled):
    days = ["2017-01-05", "2021-06-01", "2026-03-01", "2026-03-09"]
    visit(compiled({f"{day}.md": f"Sanded on {day}. #boat" for day in days}), width=390, height=800)
    browser.click('.bars [title^="Mar 2026"]')
    assert browser.each("#summary")[0].startswith("2 notes in Mar 2026")
    assert browser.each('.ranking [title="#boat"] .count') == ["2"]
    assert browser.each('.colony[aria-label="#boat, tag, 2 notes"] .speck', "1") == [1, 1]
    browser.click('.ranking [title="#boat"]')
    assert browser.each(".notes time") == ["2026-03-09", "2026-03-01"]
    assert browser.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_map_says_what_it_leaves_out(browser, visit, example_vault):
    visit(example_vault)
    total = len(browser.each(".colony"))
    assert browser.each(".left-out") == []
    visit(example_vault, limit=10)
    assert f"the leading 10 of {total} entities" in browser.each("#summary")[0]


def test_zooming_keeps_the_selection_in_view_and_the_wheel_zooms(browser, visit, example_vault):
    visit(example_vault)
    across = browser.each(".colony", "[it.getBoundingClientRect().x, it.ariaLabel]")
    leftmost = f'.colony[aria-label="{min(across)[1]}"] .body'
    browser.click(leftmost)
    for _ in range(4):
        browser.click("#zoom-in")
    assert inside(browser.box(leftmost), browser.box("#bench"))
    width = browser.box("#dish")["width"]
    browser.wheel("#bench", 200)
    assert browser.box("#dish")["width"] < 0.8 * width
    assert not overlap(browser.box("#key"), browser.box("#bench"))


def test_on_a_phone_a_match_comes_into_view(browser, visit, example_vault):
    visit(example_vault, width=390, height=800)
    _, label = min(browser.each(".colony.link", "[it.getBoundingClientRect().x, it.ariaLabel]"))
    match = f'.colony[aria-label="{label}"]'
    assert not inside(browser.box(match), browser.box("#bench"))
    browser.press("/")
    browser.type(label.partition(",")[0])
    assert inside(browser.box(match), browser.box("#bench"))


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
    assert browser.each("#panel h2") == [f"{folder}/"]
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


def inside(inner, outer):
    sides = (("left", "right"), ("top", "bottom"))
    return all(outer[start] <= inner[start] and inner[end] <= outer[end] for start, end in sides)
