import math
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enzyme.vault.note import Task
from enzyme.vault.readers.markdown.values import typed_values, unit_of
from tests.support.notes import read_text

DAY = date(2026, 3, 9)


def properties(text):
    return [(it.key, [value.text for value in it.values]) for it in read_text(text).properties]


@pytest.mark.parametrize(
    ("text", "number", "unit"),
    [
        *(("8", 8, ""), ("-2.5", -2.5, ""), ("1,200", 1200, ""), ("8/10", 8, "/10"), ("4.5 out of 5", 4.5, "/5")),
        *(("£1,200.50", 1200.5, "£"), ("-$40", -40, "$"), ("$5k", 5000, "$"), ("1.200,50 €", 1200.5, "€")),
        *(("5.2 km", 5.2, "km"), ("5,2km", 5.2, "km"), ("45 min", 45, "min"), ("320 pages", 320, "pages")),
        *(("1h 30m", 90, "min"), ("80%", 80, "%"), ("★★★☆☆", 3, ""), ("0", 0, ""), ("20260309", 20260309, "")),
    ],
)
def test_numbers_keep_their_text(text, number, unit):
    assert typed_values(text) == [("number", text, number)]
    assert unit_of(text) == unit


@pytest.mark.parametrize(
    "text",
    [
        *("00944710", "1,2", "1.2.3", "1.200 €", "5k", "3/4", "03/10", "12/10", "1:30", "12 Angry Men", "1st", "nan"),
        *("555 123 456", "1" * 20, "no", "01/02/2026", "2026-02-30", "after 2026-03-09", "see [[Ada]]", "1e999"),
    ],
)
def test_what_is_ambiguous_stays_text(text):
    assert typed_values(text) == [("text", text, 0)]


@pytest.mark.parametrize(
    "text", ["2026-03-09", "2026-03-09T07:15:00Z", "Monday, 9 March 2026", "March 9, 2026 3:04 PM", "[[2026-03-09]]"]
)
def test_dates(text):
    assert typed_values(text) == [("date", text.strip("[]"), DAY.toordinal())]


def test_frontmatter_keeps_its_types():
    note = read_text(
        '---\ntitle: 1984\nrating: "8"\nread: true\nby: ["[[People/Ada|Ada]]"]\nlent:\ncreated: 2026-03-09\n'
        "tags: [a]\naliases: [b]\ncssclasses: c\n---\n"
    )
    assert note.properties == [
        ("title", [("text", "1984", 0)], False, 2),
        ("rating", [("number", "8", 8)], False, 3),
        ("read", [("checkbox", "true", 1)], False, 4),
        ("by", [("link", "People/Ada", 0)], True, 5),
        ("lent", [], False, 6),
        ("created", [("date", "2026-03-09", DAY.toordinal())], False, 7),
    ]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("mood:: calm", [("mood", ["calm"])]),
        ("- **Hours slept**:: 7\n- __pace__::5", [("Hours slept", ["7"]), ("pace", ["5"])]),
        ("> **cost::** £4", [("cost", ["£4"])]),
        ("Ran [distance:: 5 km] with (who:: [[Ada]], [[Bo|B]]).", [("distance", ["5 km"]), ("who", ["Ada", "Bo"])]),
        ("site:: https://example.com/a %% secret %%", [("site", ["https://example.com/a"])]),
        ("`a:: 1` and `[b:: 2]`\n\n```\nc:: 3\n```\n\n%%\nd:: 4\n%%\n\n<!-- [e:: 5] -->", []),
        (
            'days:: 1, 2\nkinds:: "a, b", "c"\nsaid:: a, b',
            [("days", ["1", "2"]), ("kinds", ["a, b", "c"]), ("said", ["a, b"])],
        ),
        ("std::vector is a class", []),
        ("- [ ] Pay [cost:: 4]", []),
    ],
)
def test_dataview_fields(markdown, expected):
    assert properties(markdown) == expected


def test_a_task_knows_its_place_and_dates():
    note = read_text(
        "## Roof\n\n- House\n\t- [x] **Tiles**\n"
        "\t\t- [/] Call [[Ada|her]] %% secret %% 🛫 2026-03-01 📅 2026-03-09 [completion:: 2026-03-10]\n"
    )
    text = "Call [[Ada|her]] 🛫 2026-03-01 📅 2026-03-09 [completion:: 2026-03-10]"
    assert note.tasks == [
        Task(4, "x", "**Tiles**", ["House"], "Roof"),
        Task(5, "/", text, ["House", "**Tiles**"], "Roof", DAY, None, date(2026, 3, 1), date(2026, 3, 10)),
    ]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("> [!todo] Soon\n> - [ ] one\n> > 1. [-] two", [(" ", "one"), ("-", "two")]),
        (
            "* [ ] one\n\n* [?] two\n\n+ [X] https://example.com",
            [(" ", "one"), ("?", "two"), ("x", "https://example.com")],
        ),
        ("- TODO one\n- NOW two\n- DONE three\n- TODOS four", [(" ", "one"), ("/", "two"), ("x", "three")]),
        ("```\n- [ ] code\n```\n\n%%\n- [ ] comment\n%%\n\n<!--\n- [ ] html\n-->", []),
        ("- [ ]\n- [x](Note.md) link\n- [[a]] link\n- `[ ] code`\n- \\[ ] escaped\n\n[ ] prose", []),
    ],
)
def test_what_is_a_task(markdown, expected):
    assert [(task.mark, task.text) for task in read_text(markdown).tasks] == expected


@pytest.mark.parametrize(
    "due",
    [
        "📅2026-3-9",
        "🗓️ 2026-03-09",
        "[due:: [[2026-03-09]]]",
        "(Due:: 9 March 2026)",
        "due: 2026-03-09",
        "@{2026-03-09}",
    ],
)
def test_ways_to_write_a_due_date(due):
    assert read_text(f"- [ ] Pay by 2026-01-01 {due} ^id").tasks[0].due == DAY


def test_logseq_task_dates():
    (task,) = read_text("- LATER Pay\n  SCHEDULED: <2026-03-01 Sun>\n  DEADLINE: <2026-03-09 Mon>").tasks
    assert (task.scheduled, task.due) == (date(2026, 3, 1), DAY)


def test_nested_and_unquoted_frontmatter():
    text = "---\nby: [[Ada]]\nwith:\n- [[King, B]]\nbook: {pages: 3, parts: [a, b]}\ndate: {{date}}\n---\n"
    assert [(it.key, it.values, it.is_list) for it in read_text(text).properties] == [
        ("by", [("link", "Ada", 0)], False),
        ("with", [("link", "King, B", 0)], True),
        ("book.pages", [("number", "3", 3)], False),
        ("book.parts", [("text", "a", 0), ("text", "b", 0)], True),
        ("date", [], False),
    ]


@given(st.integers(-(10**11), 10**11), st.sampled_from(["{:.2f}", "{:,.2f}", "£{:,.2f}", "{:,.2f} km"]))
def test_a_written_number_reads_back(cents, form):
    (value,) = typed_values(form.format(cents / 100))
    assert (value.kind, value.number) == ("number", cents / 100)


@given(st.text("0123456789.,'/-+ :€$kmT[]٣²"))
def test_any_value_is_finite(text):
    assert all(math.isfinite(value.number) for value in typed_values(text))


@pytest.mark.parametrize(
    ("text", "created"),
    [
        ("# Call\n\ndate:: 2026-03-09", DAY),
        ("- created:: [[2026-03-09]]\n- Text", DAY),
        ("---\ndate: 2026-03-09\n---\ncreated:: 2020-01-01", DAY),
        ("---\ndate: 2026-W11\n---\n", DAY),
        ("---\ndate: 31 February 2026\n---\n", None),
        ("# Log\n\n- Ran [date:: 2026-03-09]", None),
        ("date:: 2026-03-09\n\ndate:: 2026-03-10", None),
    ],
)
def test_a_field_can_date_its_note(text, created):
    assert read_text(text).created == created
