"""Both fixtures were written by the first release, so they are never regenerated."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import enzyme
from enzyme.artifact.container import MAGIC, Container, write_container
from enzyme.artifact.markup import MAX_MARKUP_BYTES, pack_markup, unpack_markup
from enzyme.artifact.migrations import FORMAT_VERSION
from enzyme.artifact.structure import TASK_ROW, VALUE_ROW
from enzyme.artifact.tables import Tables
from enzyme.compiler.export import export_index
from enzyme.vault.note import Passage
from tests.support.catalysts import catalyst_server, catalysts_of
from tests.support.vaults import everything_stored, write_files

WITH_RULES = Path(__file__).with_name("version-1-with-rules.enzyme")
# The vault that it was compiled from. That release missed the bold tag, and left out all of Journal/.
VAULT = {
    ".enzyme/config.toml": 'exclude = ["Archive/"]\nexclude_tags = ["private"]',
    "Archive/Old.md": "An old grudge.",
    "Bold.md": "The zugzwang pills help. **#private**",
    "Journal/.enzymeignore": "Monday.md",
    "Journal/Monday.md": "A dark day.",
    "Work/Kiln.md": "---\nrating: 8\n---\n# Kiln\nThe kiln cracked its [shelf](https://example.org/s). #pottery\n\n"
    "- [ ] Order a shelf\n  - from [[Glaze|the same shop]]\n\n| Cone | Heat |\n|---|---|\n| 6 | 1220 |",
    "Work/Glaze.md": "The celadon glaze crawls wherever the bisque was dusty. #pottery",
    "list.txt": "Eggs and flour.",
}


@pytest.fixture
def old_vault(make_vault):
    vault = make_vault(VAULT)
    shutil.copy(WITH_RULES, vault / ".enzyme/index.enzyme")
    return vault


def test_format_1_is_stale_and_upgrades_with_no_embedding_and_no_model_call(old_vault):
    before = enzyme.Index.open(old_vault)
    assert (before.is_stale(), before.snapshot.tables.has_structure) == (True, False)
    assert before.note_names() == ["Glaze", "Kiln"]
    with catalyst_server() as server:
        outcome = enzyme.compile(old_vault, base_url=server.url)
    assert (outcome.embedded, outcome.model_calls, outcome.unread_types) == (0, 0, {".txt": 1})
    after = before.latest()
    assert (after.snapshot.tables.container.version, after.is_stale()) == (FORMAT_VERSION, False)
    assert catalysts_of(after) == catalysts_of(before) != []
    assert after.snapshot.tables.structure(1).tasks[0].text == "Order a shelf"
    assert b"zugzwang" not in everything_stored(old_vault)


def test_an_upgrade_announces_the_notes_beside_a_nested_ignore_file(old_vault):
    write_files(old_vault, {"Journal/Tuesday.md": "A better day."})
    assert enzyme.compile(old_vault, llm=False).warnings == [
        "Notes that were excluded are now indexed: Journal/Tuesday.md."
    ]


@pytest.mark.parametrize("loss", [{".enzyme/config.toml": ""}, {".enzyme/config.toml": 'exclude_tags = ["private"]'}])
def test_format_1_is_not_refreshed_without_the_rules_that_it_had(old_vault, loss):
    write_files(old_vault, loss | {".obsidian/templates.json": '{"folder": "Templates"}'})
    with pytest.raises(enzyme.EnzymeError, match=r"Archive/Old\.md may have been excluded"):
        enzyme.compile(old_vault, llm=False)
    assert b"grudge" not in everything_stored(old_vault)
    enzyme.compile(old_vault, llm=False, accept_lost_rules=True)
    assert "Old" in enzyme.Index.open(old_vault).note_names()


def test_format_1_takes_a_stricter_rule_without_asking(old_vault):
    write_files(old_vault, {".enzymeignore": "Glaze.md"})
    assert enzyme.compile(old_vault, llm=False).notes == 1


@pytest.mark.parametrize(
    ("fingerprint", "settings", "folder"),  # each fingerprint is what that release gave those settings
    [
        ("2f38d995df5925f094667c6adbe6fbe2", {".obsidian/app.json": "{}"}, "Sub"),
        (
            "49ac06ea997b209d966e97a9219e789a",
            {".enzyme/config.toml": 'exclude=["Sub/B.md"]\nexclude_tags=["secret"]'},
            "Sub",
        ),
        (
            "72e75d0ffa7a8be9daee2fc09c6760f8",
            {".enzyme/config.toml": 'exclude=["Private/"]\nexclude_tags=["secret"]', ".enzymeignore": "# c\n\nB.md\n"},
            "",
        ),
        (
            "ea47bad572a7813bfae6c06cfeb0558c",
            {".obsidian/templates.json": '{"folder": "T"}', ".enzyme/config.toml": ""},
            "",
        ),
        (
            "7fdc23df1d3d38dd4441ed8d3249dbdb",
            {
                ".obsidian/templates.json": '{"folder": "T"}',
                ".obsidian/daily-notes.json": '{"template": "T/Day"}',
                ".obsidian/plugins/templater-obsidian/data.json": '{"templates_folder": "U"}',
            },
            "",
        ),
    ],
)
def test_format_1_takes_new_notes_under_unchanged_rules(make_vault, fingerprint, settings, folder):
    vault, old = make_vault(settings) / folder, Container(WITH_RULES)
    file = write_files(vault, {"New.md": "Quinces.", ".enzyme/index.enzyme": b""}) / ".enzyme/index.enzyme"
    sections = {name: old.section(name) for name in old.sections}
    write_container(file, old.header._replace(policy=fingerprint), sections, 0o600)
    with file.open("r+b") as index:
        index.write(MAGIC + b"\1")
    outcome = enzyme.compile(vault, llm=False)
    assert (outcome.notes, [it for it in outcome.warnings if "matches no note" not in it]) == (1, [])


def test_a_copy_of_format_1_does_not_claim_to_have_no_tasks(tmp_path):
    old = enzyme.Index.open(WITH_RULES)
    export_index(old, tmp_path / "copy", ["Work"], [], with_embedder=False)
    copy = enzyme.Index.open(tmp_path / "copy")
    copy.snapshot.tables.verify()
    assert (copy.snapshot.tables.has_structure, catalysts_of(copy)) == (False, catalysts_of(old))
    assert copy.read("Kiln") == old.read("Kiln")


def test_structured_rows_out_of_range_are_refused(compiled, tmp_path):
    container = Container(compiled(VAULT) / ".enzyme/index.enzyme")
    sections = {name: bytes(container.section(name)) for name in container.sections}
    cases = [
        ("note_values", VALUE_ROW, {"kind": 9}),
        ("note_values", VALUE_ROW, {"number": np.nan}),
        ("note_values", VALUE_ROW, {"kind": 2, "number": 0}),
        ("note_tasks", TASK_ROW, {"mark": 0x110000}),
        ("note_tasks", TASK_ROW, {"mark": 0xD800}),
        ("note_tasks", TASK_ROW, {"due": 4_000_000}),
    ]
    for number, (name, dtype, fields) in enumerate(cases):
        rows = np.frombuffer(sections[name], dtype).copy()
        for field, value in fields.items():
            rows[field] = value
        write_container(tmp_path / str(number), container.header, sections | {name: rows.tobytes()}, 0o600)
        with pytest.raises(enzyme.EnzymeError, match=f"in {name}, a value is out of range"):
            Tables(Container(tmp_path / str(number))).verify()
    garbled = {"passage_markup": b"\xff" * len(sections["passage_markup"])}
    write_container(tmp_path / "garbled", container.header, sections | garbled, 0o600)
    with pytest.raises(enzyme.EnzymeError, match="markup cannot be unpacked"):
        Tables(Container(tmp_path / "garbled")).verify()


def test_markup_costs_little_more_than_its_marks():
    text = "We asked Odile about the transom, and she said that larch would outlast oak by a decade or more."
    shown = text.replace("Odile", "[[Odile]]").replace("larch", "**larch**")
    packed = pack_markup(Passage(text, "", 1, 1, shown=shown, context="- Boat"))
    assert unpack_markup(memoryview(packed), memoryview(text.encode())) == ("- Boat", shown)
    assert len(packed) < len(shown) / 3
    assert pack_markup(Passage(text, "", 1, 1)) == b""
    assert pack_markup(Passage("", "", 1, 1, shown="x" * MAX_MARKUP_BYTES)) == b""
