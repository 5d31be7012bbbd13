import json
from datetime import date

import pytest

from enzyme.vault.dates import find_date
from enzyme.vault.periodic import date_formats, formatted_date
from enzyme.vault.readers.dispatch import read_note


@pytest.fixture
def dated(tmp_path):
    (tmp_path / "note.md").write_text("Words", encoding="utf-8")
    return lambda path: read_note(tmp_path / "note.md", f"{path}.md", date_formats(tmp_path)).created


def write(file, text):
    file.parent.mkdir(parents=True)
    file.write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        *("3. März 2026", "Dienstag, 3. Mrz. 2026", "3 mars 2026", "3 de marzo de 2026", "3 de março de 2026"),
        *("3 marzo 2026", "3 maart 2026", "3 marca 2026", "3 марта 2026 г.", "3 Mart 2026", "März 3, 2026"),
    ],
)
def test_months_in_other_languages(text):
    assert find_date(text)[0] == date(2026, 3, 3)


@pytest.mark.parametrize("text", ["MacBook 13 Pro 2020", "2 marathons 2024", "3 decks 2024", "12 gen 2020"])
def test_other_words_are_not_months(text):
    assert find_date(text) is None


@pytest.mark.parametrize(
    ("name", "first"),
    [
        *((name, "2026-03-16") for name in ("2026-W12", "Review 2026-W12", "2026W12", "KW 12 2026", "Week 12, 2026")),
        *((name, "2026-03-01") for name in ("2026-03", "Budget 2026-03", "März 2026", "2026 March", "2026年3月")),
        *((name, "2026-04-01") for name in ("2026-Q2", "Q2 2026 goals")),
        ("2025-W01", "2024-12-30"),
        ("journals/2026_03_05", "2026-03-05"),
        ("journals/Mar 5th, 2026", "2026-03-05"),
        *((name, "None") for name in ("INV-2024-03", "2011-12 season", "Mars 2020 rover", "1984", "2026-W60")),
        *((name, "None") for name in ("2026-13", "2026-02-30", "Report 2026", "Plan 20240305abcdef0123456789abcdef01")),
    ],
)
def test_periods_in_names(dated, name, first):
    assert str(dated(name)) == first


def test_periodic_notes_settings(dated, tmp_path):
    settings = {
        "daily": {"enabled": True, "format": "DD-MM-YYYY"},
        "weekly": {"enabled": True, "format": "gggg/[Woche] ww"},
        "monthly": {"enabled": False, "format": "MM.YY"},
        "yearly": {"enabled": True, "format": "", "folder": "Years"},
        "calendarSets": [{"quarter": {"enabled": True, "format": "[Quarter] Q [of] YYYY"}}],
    }
    write(tmp_path / ".obsidian/plugins/periodic-notes/data.json", json.dumps(settings))
    names = ["02-01-2024", "2027/Woche 02", "03.26", "Years/2023", "Books/1984", "Quarter 3 of 2025"]
    expected = ["2024-01-02", "2027-01-04", "None", "2023-01-01", "None", "2025-07-01"]
    assert [str(dated(name)) for name in names] == expected


def test_logseq_journal_format(dated, tmp_path):
    config = '{;; :journal/file-name-format "MM_dd_yyyy"\n :journal/file-name-format "dd_MM_yyyy"}'
    write(tmp_path / "logseq/config.edn", config)
    assert dated("journals/02_01_2024") == date(2024, 1, 2)


@pytest.mark.parametrize("text", ["{", "[]", '{"weekly": 1}', '{"calendarSets": 2}'])
def test_broken_plugin_settings_stop_nothing(tmp_path, text):
    write(tmp_path / ".obsidian/plugins/periodic-notes/data.json", text)
    assert date_formats(tmp_path) == []


def test_a_daily_format_in_the_users_language():
    assert formatted_date("2026/Dienstag, 3. März", "YYYY/dddd, Do MMMM") == date(2026, 3, 3)
