import sys
import zipfile

import pytest

from enzyme.compiler.inspection import inspect_notes
from enzyme.errors import EnzymeError
from enzyme.vault import files
from enzyme.vault.policy import Policy
from enzyme.vault.readers import table as csv_reader
from tests.support.documents import archive, epub, paragraph, read, word
from tests.support.pdfs import pdf

PRIVATE = [
    ("a.txt", "Words\n\n        indented <b>#private</b>"),
    ("a.txt", "---\ntags: [private]\n---\nWords".encode("utf-16")),
    ("a.org", "* Fine\n** Doctor   :health:private:\n"),
    ("a.org", "* Doctor :to-do:private:\n"),
    ("a.org", "* COMMENT Doctor :private:\n"),
    ("a.org", "#+FILETAGS: :private:\nWords"),
    ("a.org", "# #private\nWords"),
    ("a.csv", "Name,Note\nAda,#private\n"),
    ("a.csv", 'Name,Tags\nAda,"work, private"\n'),
    ("a.html", "<p>Words <b>#pri</b>vate</p>"),
    ("a.html", "<!-- #private --><p>Words</p>"),
    ("a.html", "<nav>#private</nav><main>Words</main>"),
    ("a.html", '<meta name="keywords" content="work, private"><p>Words</p>'),
    ("a.docx", word(paragraph("#pri", "vate"))),
    ("a.docx", word(paragraph("Words"), footer="#private")),
    ("a.docx", word(paragraph("Words"), keywords="work; private")),
    ("a.epub", epub("<p>#private</p>")),
    ("a.epub", epub("<p>Words</p>", subject="Private")),
    ("a.pdf", pdf(["Words #private"])),
]


@pytest.mark.parametrize(("path", "content"), PRIVATE, ids=[path for path, _ in PRIVATE])
def test_an_excluded_tag_hides_any_type(tmp_path, path, content):
    (tmp_path / ".enzyme").mkdir()
    (tmp_path / ".enzyme/config.toml").write_text('exclude_tags = ["private"]', encoding="utf-8")
    policy = Policy.load(tmp_path)
    assert not policy.allows_tags(read(path, content))
    assert policy.allows_tags(read("b.txt", "A private matter"))


REFUSED = [
    ("a.docx", b"not a zip", "broken Word"),
    ("a.docx", archive({"other.txt": "x"}), "broken Word"),
    ("a.docx", word("<w:p>"), "broken Word"),
    ("a.docx", word("<w:sdt>" * 300 + "</w:sdt>" * 300), "broken Word"),
    ("a.docx", b"\xd0\xcf\x11\xe0" + bytes(99), "password"),
    ("a.epub", archive({"mimetype": "application/epub+zip"}), "broken EPUB"),
    ("a.epub", epub("<p>x</p>", encrypted="OPS/ch%200.xhtml"), "DRM"),
    ("a.epub", epub('<img src="1.png"/>'), "no text"),
    ("a.html", "<div>" * 50_000 + "deep", "nested deeper"),
    ("a.html", "<script>load()</script>", "no text"),
    ("a.csv", 'a,b\n"' + "x" * 200_000, "unclosed quote"),
    ("a.org", "* TODO x\nDEADLINE: <2024-02-30 Fri>", "impossible"),
]


@pytest.mark.parametrize(("path", "content", "reason"), REFUSED, ids=[reason for *_, reason in REFUSED])
def test_refusals_name_their_cause(path, content, reason):
    assert reason in read(path, content).skipped


def test_limits(monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 1 << 20)
    monkeypatch.setattr(csv_reader, "MAX_ROWS", 10)
    assert "1 MB of text once unpacked" in read("a.docx", word(paragraph("a" * (2 << 20)))).skipped
    assert "1 MB of text once unpacked" in read("a.epub", epub(*["<p>" + "a" * 400_000] * 3)).skipped
    assert "more than 10 rows" in read("a.csv", "a,b\n" * 11).skipped


def test_only_bounded_compression_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "made.zip", "w", zipfile.ZIP_BZIP2) as file:
        file.writestr("word/document.xml", "<a/>")
    assert "broken Word" in read("a.docx", (tmp_path / "made.zip").read_bytes()).skipped


def test_a_missing_library_is_named_and_the_file_is_read_once_it_is_there(monkeypatch):
    content = word(paragraph("Words"))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "mammoth", None)
        assert "`documents` extra" in read("a.docx", content).skipped
    assert read("a.docx", content).passages[0].text == "Words"


def test_inspect_says_why_a_file_is_not_read(tmp_path, monkeypatch):
    (tmp_path / ".enzyme").mkdir()
    (tmp_path / ".enzyme/config.toml").write_text('file_types = ["docx"]', encoding="utf-8")
    (tmp_path / "a.csv").write_text("a,b", encoding="utf-8")
    (tmp_path / "b.docx").write_bytes(word(paragraph("Words")))
    monkeypatch.setitem(sys.modules, "mammoth", None)
    for name, cure in (("a.csv", 'Add "csv" to file_types'), ("b.docx", "`documents` extra")):
        with pytest.raises(EnzymeError, match=cure):
            list(inspect_notes(tmp_path, name))
