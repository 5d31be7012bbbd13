import shutil

import pytest

import enzyme
from enzyme.search.embeds import MAX_DEPTH
from enzyme.search.excerpts import EMBEDDED_BYTES_IN_NOTE
from enzyme.vault.drafts import as_draft
from tests.support.vaults import write_files

ROWS = "".join(f"| Part {number} | {'sextant' if number == 50 else 'bolt'} | {number} |\n" for number in range(100))
ITEMS = "".join(f"    - {'Binoculars' if number == 40 else f'Sock number {number}'}\n" for number in range(80))
RUN_DAYS = [f"Daily/2026-05-0{day}.md" for day in range(1, 10)]
FILES = {
    "Stock.md": "| Name | Kind | Count |\n|-|-|-|\n" + ROWS,
    "Trip.md": "- Orkney\n  - Packing\n" + ITEMS,
    "Hotel.md": "Reserve on [the booking page](https://example.com/book?room=4). %% https://example.com/secret %%",
    "Links.md": "Ferry timetables: " + ", ".join(f"[route {n}](https://example.com/{'a-' * 90}{n})" for n in range(12)),
    "House.md": "# Roof\n\n## Tiles\n\nSlate.\n\n## Gutters\n\nZinc. ^metal\n\n# Cellar\n\n- Damp ^wet\n- Dark",
    "Overview.md": "![[House#Roof]]\n\n![[House#^wet]]",
    "Secret.md": "The safe opens with 4711.",
    "Reminder.md": "Remember the combination: ![[Secret]]",
    "Proposal.md": as_draft("Sell the boat."),
    "Agenda.md": "![[Proposal]] and `![[Secret]]`\n\n" + "Padding. " * 9 + "\n\n```\n![[Secret]]\n```",
    "Shelf.md": "![[Books.base]]",
    "Blank.md": "",
    "Ping.md": "Ping ![[Pong]]",
    "Pong.md": "Pong ![[Ping]] ![[Pong]]",
    "Work/Index.md": "The work index.",
    "Art/Index.md": "The art index.",
    "Work/Home.md": "![[Index]]",
    **{f"Nest {level}.md": f"Level {level} " + f"![[Nest {level + 1}]] " * 15 for level in range(6)},
    **dict.fromkeys(RUN_DAYS, "Went for a run by the canal."),
}


@pytest.fixture(scope="module")
def vault(tmp_path_factory):
    vault = write_files(tmp_path_factory.mktemp("excerpts"), FILES)
    enzyme.compile(vault, llm=False)
    return vault


@pytest.fixture(scope="module")
def index(vault):
    return enzyme.Index.open(vault)


def best(index, query, **options):
    return index.catalyze(query, **options).results[0]


def read(index, name):
    return "\n".join(passage.content for passage in index.read(name).passages)


def test_a_url_is_shown(index):
    expected = "Reserve on [the booking page](https://example.com/book?room=4)."
    assert best(index, "link to the booking page").content == read(index, "Hotel") == expected


def test_a_row_comes_with_its_header_and_says_that_the_table_is_cut(index):
    content = best(index, "sextant").content
    assert content.startswith("| Name | Kind | Count |\n[…]\n")
    assert "| Part 50 | sextant | 50 |" in content
    assert content.endswith("|\n[… table continues]")


def test_an_item_comes_with_its_parents(index):
    content = best(index, "binoculars").content
    assert content.startswith("- Orkney\n  - Packing\n[…]\n    - ")
    assert content.endswith("[… list continues]")


def test_a_whole_table_has_its_header_once_and_no_cut(index):
    whole = "| Name | Kind | Count |\n" + ROWS.rstrip()
    assert read(index, "Stock") == whole
    assert best(index, "stock part bolt", budget=5000).content == whole


@pytest.mark.parametrize("budget", [8, 30, 60, 150, 500])
@pytest.mark.parametrize("query", ["sextant", "ferry timetables", "nest level", "binoculars"])
def test_a_budget_is_charged_for_all_that_is_shown(index, query, budget):
    results = index.catalyze(query, budget=budget).results
    assert 0 < sum(len((it.file_path + it.content).encode()) for it in results) <= 4 * budget


def test_words_are_shown_where_their_urls_do_not_fit(index):
    assert best(index, "ferry timetables", budget=60).content.endswith("route 10, route 11")


def test_a_note_of_embeds_gives_their_text(index):
    quoted = "![[House#Roof]]\n> # Tiles\n> Slate.\n> # Gutters\n> Zinc.\n![[House#^wet]]\n> - Damp"
    assert read(index, "Overview") == best(index, "overview").content == quoted
    assert index.read("Overview").embeds == best(index, "overview").embeds == ["House.md"]


def test_an_embed_means_the_namesake_in_its_own_folder(index):
    assert read(index, "Work/Home") == "![[Index]]\n> The work index."


def test_an_embed_obeys_a_new_exclusion_at_once(vault, tmp_path):
    copy = shutil.copytree(vault, tmp_path / "vault")
    index = enzyme.Index.open(copy)
    assert "4711" in best(index, "remember the combination").content
    write_files(copy, {".enzymeignore": "Secret.md"})
    assert best(index, "remember the combination").content == read(index, "Reminder") == FILES["Reminder.md"]


def test_drafts_and_embeds_in_code_are_not_quoted(index):
    assert ">" not in read(index, "Agenda")


def test_cycles_and_deep_embeds_end(index):
    assert read(index, "Ping") == "Ping ![[Pong]]\n> Pong ![[Ping]] ![[Pong]]"
    nested = read(index, "Nest 0")
    assert f"Level {MAX_DEPTH}" in nested
    assert f"Level {MAX_DEPTH + 1}" not in nested
    assert len(nested) < EMBEDDED_BYTES_IN_NOTE


def test_no_excerpt_is_empty(index):
    assert (best(index, "shelf").content, best(index, "blank").content) == ("![[Books.base]]", "(no text)")


@pytest.mark.parametrize("options", [{}, {"budget": 200}])
def test_repeated_text_shows_once_and_names_its_other_notes(index, options):
    (run,) = [it for it in index.catalyze("run by the canal", **options).results if "canal" in it.content]
    assert sorted([run.file_path, *run.also_in]) == RUN_DAYS
