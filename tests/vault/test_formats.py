from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.documents import epub, paragraph, read, table, word
from tests.support.pdfs import pdf


def text_of(note):
    assert not note.skipped
    return "\n".join(filter(None, (text for passage in note.passages for text in (passage.opens, passage.text))))


def shown_of(note):
    return "\n".join(passage.shown or passage.text for passage in note.passages)


def passage_with(note, word):
    return next(passage for passage in note.passages if word in passage.text)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (text, "cp1252")
            for text in ("café noir #privé", "Preis: 5 €", "It’s 25°C", "città però", "São João, Århus")
        ),
        ("Met Zoë at the café, and paid £12.", "cp1252"),
        ("Dziś byłem w sklepie i kupiłem mąkę oraz masło. Wieczorem upiekliśmy chleb.", "cp1250"),
        ("Včera jsem šel do obchodu a koupil mléko, protože děti měly hlad.", "cp1250"),
        ("Bugün çarşıya gittim ve ekmek aldım.", "cp1254"),
        *(("\ufeffZoë 今天\r\nline", encoding) for encoding in ("utf-16-le", "utf-16-be", "utf-32-le")),
        ("Part 1;plain;1\n" * 80 + "Größe;7", "cp1252"),
        ("Plain words. " * 20_000 + "Zoë", "cp1252"),
    ],
    ids=lambda value: value[:12],
)
def test_another_encoding_gives_the_same_note(text, encoding):
    assert read("Note.md", text.encode(encoding)) == read("Note.md", text)


def test_a_damaged_byte_does_not_spoil_the_rest_of_a_utf8_note():
    note = read("Note.md", "Zoë’s café #privé\n今天".encode() + b"\xe4")
    assert (note.tags, note.problems[0].line) == (["privé"], 2)


@pytest.mark.parametrize(
    "content",
    [bytes(100), "Это моя заметка о Москве.".encode("cp1251"), "今日は東京で会議がありました。".encode("cp932")],
    ids=["binary", "Cyrillic", "Japanese"],
)
def test_an_unknown_encoding_is_refused_and_not_garbled(content):
    assert "save it as UTF-8" in read("Note.md", content).skipped


def test_text_hides_nothing_and_has_tasks():
    note = read("a.txt", "Mail <ada@example.org> if x <b or 5%% off.\n%% and <!-- this\n\n- [ ] call Bo #boat\n")
    assert "Mail <ada@example.org> if x <b or 5%% off.\n%% and <!-- this" in text_of(note)
    assert ([(task.line, task.text) for task in note.tasks], note.tags) == ([(4, "call Bo #boat")], ["boat"])


@pytest.mark.parametrize(
    ("opening", "delimiter", "encoding"),
    [
        ("", ",", "utf-8"),
        ("", ";", "utf-8-sig"),
        ("sep=;\r\n", ";", "cp1252"),
        ("Costs\t\t\r\n\t\t\r\n", "\t", "utf-16"),
    ],
)
def test_every_row_of_a_spreadsheet_has_its_header(opening, delimiter, encoding):
    rows = [["Name", "Note", "Cost"], *([f"Part {n}", "plain", "1"] for n in range(80)), ["Müller", '"a,\nb"', "7"]]
    note = read("a.csv", (opening + "".join(delimiter.join(row) + "\r\n" for row in rows)).encode(encoding))
    last = passage_with(note, "Müller")
    assert (last.context.split("\n")[0], last.line_end) == ("| Name | Note | Cost |", 82 + opening.count("\n"))
    assert last.shown.endswith("| Müller | a, b | 7 |")


def test_a_very_wide_header_is_not_repeated_whole():
    note = read("a.csv", "column name," * 2000 + "\n" + "some words," * 2000)
    assert 0 < max(len(passage.context) for passage in note.passages) < 700


def test_decimal_commas_are_not_delimiters():
    assert "| Rope | 12,50 |" in shown_of(read("a.csv", "Item;Price, net\nRope;12,50\nPaint;3,10\n"))


ORG = """\
:PROPERTIES:
:ID: 5c3e-secret
:END:
#+title: Boat log
#+date: [2024-03-05 Tue]
#+filetags: :boat:
#+TODO: ORDER | PAID

* ORDER [#A] Rope from [[https://example.org/rope][the shop]]   :shop:
     DEADLINE: <2024-04-01 Mon 10:00>
     :PROPERTIES:
     :Cost: 40
     :END:
     # a secret comment
     - [X] measure it, see [[file:Rigging.org][rigging]]
** PAID Mooring
CLOSED: [2024-03-02 Sat]
| Berth | Fee |
|-------+-----|
| 17    | 410 |
#+begin_comment
secret
#+end_comment
#+begin_src sh
# tide tables
#+end_src
* COMMENT Old plans
** TODO secret
* Last
%%(diary-anniversary 1 2 1990) ends
"""


def test_org():
    note = read("log.org", ORG)
    assert (note.title, note.created, note.tags) == ("Boat log", date(2024, 3, 5), ["boat", "shop"])
    assert [(task.line, task.mark.lower(), task.due, task.done) for task in note.tasks] == [
        (9, " ", date(2024, 4, 1), None),
        (15, "x", None, None),
        (16, "x", None, date(2024, 3, 2)),
    ]
    assert [(it.key, it.values[0].number) for it in note.properties] == [("cost", 40)]
    assert [link.target for link in note.links] == ["Rigging.org"]
    assert "secret" not in text_of(note) + shown_of(note)
    assert all(words in text_of(note) for words in ("17 | 410", "# tide tables", "Rope from the shop"))
    assert (passage_with(note, "ends").heading, passage_with(note, "ends").line_start) == ("Last", 30)


PAGE = """\
<!DOCTYPE html>
<html><head><title>Tide &amp; time</title><meta property="article:published_time" content="2022-06-01T10:00:00Z">
<style>#private { color: red }</style><script>secret()</script></head>
<body><nav>secret menu</nav><!-- secret --><p hidden>secret<div style="display: none">secret</div>
<h1>Har<b>bour</b></h1>
<p>Book <a href="https://example.org/book">here</a>, or see <a href="#private">below</a>.
<ul><li>Ropes<ul><li>Halyard, which is long enough to be a passage of its own if nothing else is joined to it</ul></ul>
<table><tr><th>Berth<th>Fee
<tr><td><p>17</p><td>410</table>
</body></html>
"""


def test_a_web_page():
    note = read("page.HTM", PAGE)
    assert (note.title, note.created, note.doubtful_tags) == ("Tide & time", date(2022, 6, 1), [])
    assert text_of(note).startswith("Harbour\nBook here, or see below.\n- Ropes\n- Halyard")
    assert "here <https://example.org/book>" in shown_of(note)
    assert "| Berth | Fee |\n| 17 | 410 |" in shown_of(note)
    assert "secret" not in shown_of(note)
    assert (note.passages[0].line_start, note.passages[-1].line_end) == (6, 9)


def test_numbers_in_a_page_stay_true():
    note = read("a.html", '<ol start="3"><li>It costs 10<sup><a href="#n">2</a></sup><li>On the 1<sup>st</sup></ol>')
    assert text_of(note) == "3. It costs 10^2\n4. On the 1st"


def test_old_pages_leave_paragraphs_open_and_lay_out_with_tables():
    note = read("a.html", "<table><tr><td>Menu<td><h2>Birds</h2>" + "<p>A heron stood there." * 600)
    assert text_of(note).count("heron") == 600
    assert note.passages[-1].heading == "Birds"


def test_word():
    rows = [("Part", "Cost"), *((f"Bolt {n}", "2") for n in range(60))]
    content = word(paragraph("Survey", style="Heading1"), paragraph("The ke", "el is sound."), table(*rows))
    note = read("Survey.docx", content)
    assert (note.passages[0].heading, note.created) == ("Survey", date(2021, 4, 5))
    assert "The keel is sound." in text_of(note)
    assert passage_with(note, "Bolt 59").context.startswith("| Part | Cost |")
    assert read("2023-01-02 Survey.docx", content).created == date(2023, 1, 2)


def test_epub():
    note = read("book.epub", epub("<h1>One</h1><p>First.</p>", "<h1>Two</h1><p>Second.</p>", encrypted="OPS/font.otf"))
    assert (note.title, text_of(note)) == ("Tides", "author: Helen Marsh\nOne\nFirst.\nTwo\nSecond.")


def test_a_pdf_keeps_the_hyphens_of_identifiers():
    lines = ["Invoice INV-", "2024-17 and INV-2024-", "18 of the inter-", "national Anglo-", "Saxon trust."]
    assert (
        text_of(read("a.pdf", pdf(lines)))
        == "Invoice INV-2024-17 and INV-2024-18 of the international Anglo-Saxon trust."
    )


def test_what_was_typed_into_a_pdf():
    annotations = [
        "/Subtype /Widget /FT /Tx /T (f1) /TU (Policy number) /V (PX-4471)",
        "/Subtype /Widget /FT /Tx /T (Empty)",
        "/Subtype /Widget /FT /Tx /T (PIN) /Ff 8192 /V (secret)",
        "/Subtype /FreeText /Contents (Ask about the excess)",
        "/Subtype /Text /F 2 /Contents (secret)",
    ]
    assert text_of(read("a.pdf", pdf([], annotations=annotations))) == "Policy number: PX-4471\nAsk about the excess"


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("Plan 0123456789abcdef0123456789abcdef.md", "Plan"),
        ("Tasks 0123456789abcdef0123456789abcdef.csv", "Tasks.csv"),
        ("pages/boat___sails.md", "boat/sails"),
    ],
)
def test_titles_of_exports(path, title):
    assert read(path, "Words").title == title


PIECES = ["* ", "** TODO ", ":a:", "#+begin_src", "#+end_src", "|", "|-", "[[", "]]", '"', ",", ";", "\n", " ", "word"]
PIECES += ["<p>", "<li>", "<table>", "<tr>", "<td>", "<h2>", "</h2>", "<pre>", "<br>", "<!--", "http://a.b/c", "é"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_text_makes_a_reader_fail(text):
    for suffix in ("txt", "org", "csv", "html"):
        note = read(f"a.{suffix}", text)
        assert "parser failed" not in note.skipped
        assert all(1 <= passage.line_start <= passage.line_end for passage in note.passages)
        assert suffix == "html" or all(passage.line_end <= text.count("\n") + 1 for passage in note.passages)
