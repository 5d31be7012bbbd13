from datetime import date

from tests.support.notes import read_text

NOTION_ID = "0123456789abcdef0123456789abcdef"


def test_a_logseq_page():
    note = read_text(
        "title:: Boats/Tern\nalias:: The boat, [[Tern, the]]\ntags:: sailing, [[Wooden boats]], #old\ntype:: boat\n\n"
        "- Needs paint\n  id:: 65a1b2c3-0000-4000-8000-0123456789ab\n  collapsed:: true\n"
        "- DONE Launch\n  :LOGBOOK:\n  CLOCK: [2026-03-09 Mon 10:00]\n  :END:\n- tags:: later\n"
    )
    assert (note.title, note.aliases) == ("Boats/Tern", ["Boats/Tern", "The boat", "Tern, the"])
    assert set(note.tags) == {"sailing", "wooden-boats", "old"}
    assert [entry.key for entry in note.properties] == ["title", "type", "tags"]
    assert note.passages[-1].text.endswith("- Needs paint\n- DONE Launch\n- tags:: later")
    assert note.tasks[0].text == "Launch"


def test_a_notion_page():
    note = read_text(
        "# Roof\n\nCreated time: March 9, 2026 3:04 PM\nTags: House, Big jobs\nCost: £1,200\n\n"
        f"See [[Tiles {NOTION_ID}]].",
        f"Roof {NOTION_ID}.md",
    )
    assert (note.created, note.tags) == (date(2026, 3, 9), ["house", "big-jobs"])
    assert [(it.key, it.values[0].kind) for it in note.properties] == [("Created time", "date"), ("Cost", "number")]
    assert (note.passages[-1].shown or note.passages[-1].text).endswith("See Tiles.")


def test_lines_with_colons_are_prose_elsewhere():
    assert read_text("# Call\n\nAda: Hello\nBo: Hi").properties == []


def test_no_break_spaces():
    note = read_text("##\u00a0Roof\n\n-\u00a0[ ] Ask [[Ada\u00a0King]]")
    assert (note.passages[0].heading, note.links[0].target, len(note.tasks)) == ("Roof", "Ada King", 1)
