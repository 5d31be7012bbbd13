"""What outlives an edit, a rename or a short absence."""

import os
import shutil
import time
from datetime import datetime

import pytest

import enzyme
from enzyme.compiler import absent
from tests.support.catalysts import NOTES, catalyst_server, catalysts_of
from tests.support.vaults import everything_stored, write_files

OLD_DAY = "2019-05-04"
FIRST = "The first paragraph is long enough to be a passage of its own, which an edit below will leave alone."


def refresh(vault):
    return enzyme.compile(vault, llm=False)


def date_of(vault, name):
    refresh(vault)
    return enzyme.Index.open(vault).read(name).date


def age(file):
    os.utime(file, (datetime.fromisoformat(f"{OLD_DAY} 12:00").timestamp(),) * 2)


def test_an_undated_note_keeps_its_earliest_date(make_vault, tmp_path):
    vault = make_vault({"a.md": "Short.", "Other.md": "Other."})
    age(vault / "a.md")
    assert date_of(vault, "a") == OLD_DAY
    write_files(vault, {"a.md": FIRST})
    assert date_of(vault, "a") == OLD_DAY
    (vault / "a.md").rename(vault / "b.md")
    assert date_of(vault, "b") == OLD_DAY
    (vault / "b.md").unlink()
    write_files(vault, {"c.md": f"{FIRST}\n\n{FIRST.upper()}", "Stranger.md": "New."})
    assert (date_of(vault, "c"), date_of(vault, "Stranger") > OLD_DAY) == (OLD_DAY, True)
    (vault / "c.md").rename(tmp_path / "c.md")
    refresh(vault)
    (tmp_path / "c.md").rename(vault / "c.md")
    enzyme.compile(vault, llm=False, full=True)
    assert date_of(vault, "c") == OLD_DAY
    write_files(vault, {"c.md": "---\ncreated: 2022-02-02\n---\n"})
    assert date_of(vault, "c") == "2022-02-02"


@pytest.fixture
def away(make_vault, tmp_path):
    """A vault whose Work/ folder has been away for a refresh, and the catalysts that it had before."""
    vault = make_vault(NOTES | {".enzymeignore": "Private/"})
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    questions = catalysts_of(enzyme.Index.open(vault))
    shutil.move(vault / "Work", tmp_path)
    refresh(vault)
    assert "kiln" in " ".join(questions)
    assert b"kiln" not in (vault / ".enzyme/index.enzyme").read_bytes()
    return vault, questions


def test_catalysts_outlive_a_short_absence(away, tmp_path):
    vault, questions = away
    write_files(vault, {"New.md": "Quinces."})
    refresh(vault)
    shutil.move(tmp_path / "Work", vault)
    refresh(vault)
    assert catalysts_of(enzyme.Index.open(vault)) == questions
    assert not (vault / ".enzyme/cache/absent.msgpack").exists()


@pytest.mark.parametrize("fate", ["moved to an excluded folder", "excluded", "rewritten", "gone for good"])
def test_waiting_catalysts_are_purged(away, monkeypatch, fate):
    vault, _ = away
    assert b"kiln" in everything_stored(vault)
    if fate == "gone for good":
        later = time.time() + absent.KEPT_SECONDS + 1
        monkeypatch.setattr(absent.time, "time", lambda: later)
    changes = {
        "moved to an excluded folder": {"Private/Renamed.md": "Edited too."},
        "excluded": {".enzymeignore": "Private/\nKiln.md"},
        "rewritten": {"Work/Kiln.md": "Sold it."},
    }
    write_files(vault, changes.get(fate, {}))
    refresh(vault)
    assert b"kiln" not in everything_stored(vault)


def test_a_note_that_icloud_has_not_downloaded_keeps_its_entry(compiled):
    vault = compiled(NOTES)
    (vault / "Work/Kiln.md").rename(vault / "Work/.Kiln.md.icloud")
    outcome = refresh(vault)
    assert (outcome.notes, "iCloud" in outcome.warnings[0]) == (len(NOTES), True)
