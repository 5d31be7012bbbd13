import pytest

import enzyme
from enzyme.search import near_words
from tests.support.catalysts import NOTES
from tests.support.vaults import paths, run_enzyme, write_files

FILES = NOTES | {
    "Money.md": "The budget for spring is nearly spent.",
    "Wohnung.md": "Die Mietvertragskündigung ging am Montag raus.",
    "Parcel.md": "The courier's reference is 00944710.",
    "Choice.md": "We picked Larkfield because its roof is sound.",
    "Pig.md": "The pig found the pie, for some reason. Their marital quarrel went on.",
    "Papers.md": "Signed copies of my will are in the blue box.",
    "Plans.md": "Where will I go? I will see.",
    "Secret/Doctor.md": "Saw Dr Wolkenstein about the tinnitus.",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    vault = write_files(tmp_path_factory.mktemp("vault"), FILES)
    enzyme.compile(vault, llm=False)
    return enzyme.Index.open(vault)


@pytest.mark.parametrize(
    ("query", "note", "matched"),
    [
        ("budg", "Money.md", {"budg": ["budget"]}),
        ("Vertrag", "Wohnung.md", {"Vertrag": ["Mietvertragskündigung"]}),
        ("Wann ging die Kündigung raus?", "Wohnung.md", {"Kündigung": ["Mietvertragskündigung"]}),
        ("4471", "Parcel.md", {"4471": ["00944710"]}),
        ("why did we pik Larkfeild", "Choice.md", {"pik": ["pick"], "Larkfeild": ["Larkfield"]}),
    ],
)
def test_a_part_or_a_misspelling_finds_its_word_and_says_so(index, query, note, matched):
    findings = index.catalyze(query)
    assert (paths(findings)[0], findings.matched, findings.query) == (note, matched, query)
    assert findings.familiarity != "none"
    assert index.gather(query).results[0].file_path == note


@pytest.mark.parametrize("query", ["martial arts training", '"Larkfeild"', "00944711", "what did resonate", "in 2009"])
def test_real_words_quotations_other_numbers_and_years_are_left_alone(index, query):
    assert index.catalyze(query).matched == {}


def test_a_query_whose_words_are_all_known_reads_no_text(index, monkeypatch):
    monkeypatch.delattr(near_words.NearWords, "stand_ins")
    assert paths(index.catalyze("why did we pick Larkfield"))[0] == "Choice.md"


def test_an_excluded_notes_words_are_never_offered(compiled):
    vault = compiled(FILES)
    index = enzyme.Index.open(vault)
    queries = ("Wolken", "Wolkenstien")
    assert [index.catalyze(query).matched for query in queries] == [{query: ["Wolkenstein"]} for query in queries]
    write_files(vault, {".enzymeignore": "Secret/"})
    assert [index.catalyze(query).matched for query in queries] == [{}, {}]


def test_a_stopword_used_as_a_noun_is_found(index):
    findings = index.catalyze("Where is my will?")
    assert (paths(findings)[0], findings.familiarity) == ("Papers.md", "well")
    assert index.gather("Where is my will?").results[0].file_path == "Papers.md"


def test_the_command_says_what_was_matched_and_marks_weak_matches(index):
    run = run_enzyme("catalyze", "--stdin", "-n", "1", "-p", index.vault, stdin="budg\nquantum chromodynamics\n")
    found, weak = run.stdout.strip().split("\n\n")
    assert "matched to budget" in run.stderr
    assert ("weak match" in found, "weak match" in weak) == (False, True)
