"""What must not reach an answer or a model, whatever is asked: excluded notes, and a model's own words."""

import pytest

import enzyme
from tests.support.catalysts import NOTES, catalyst_server
from tests.support.vaults import write_files

SHARED = "The weather was fine today, and the river was low."
FILES = NOTES | {
    "Book.md": f"---\ncreated: 2026-03-03\nrating: 9\ntype: book\n---\nI ran. #garden\n\n- [ ] Return it\n\n{SHARED}",
    "Hush/2026-03-05.md": "I ran to the quetzal clinic with [[Ada]]. #secret",
    "Hush/Zugzwang.md": "---\ncreated: 2026-03-02\naliases: [Quux]\nrating: 7\nstatus: xylitol\ntype: book\n---\n"
    f"The quetzal diagnosis. I ran. #garden #secret #axolotl [[Ada]]\n\n- [ ] Buy quetzal pills\n\n{SHARED}",
}
PRIVATE_WORDS = {"hush", "zugzwang", "quux", "xylitol", "quetzal", "axolotl", "2026-03-05"}
QUESTIONS = [
    *("what is the diagnosis?", "quetzl", "was the weather fine?", "Summarise Quux", "Compare [[Book]] and [[Quux]]"),
    *("Which notes are tagged #garden?", "Which notes link to [[Ada]]?", "books with status xylitol", "notes in Hush"),
    *("average rating", "How many times did I run in March 2026?", "What tasks are open?", "Review my 2026"),
    *("What themes keep coming up?", "Prepare me for Ada", "How has my thinking on Ada changed?"),
]


def words_given_away(index):
    told = {question: (index.gather(question), index.catalyze(question)) for question in QUESTIONS}
    told[""] = (index.list(), index.tasks(), index.petri(), index.related("Book"), enzyme.map_page(index))
    return {
        word
        for question, answers in told.items()
        for word in PRIVATE_WORDS
        if word in repr(answers).lower() and word not in question.lower()
    }


def readings(index):
    return [(it.reading, it.total, it.value) for it in map(index.gather, QUESTIONS)]


@pytest.mark.parametrize("rule", [{".enzymeignore": "Hush/"}, {".enzyme/config.toml": 'exclude_tags = ["secret"]'}])
def test_no_answer_names_quotes_or_counts_a_note_that_was_just_excluded(make_vault, rule):
    vault = make_vault(FILES)
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    index = enzyme.Index.open(vault)
    assert words_given_away(index) >= PRIVATE_WORDS - {"quux"}

    write_files(vault, rule)
    assert not words_given_away(index)
    at_once = readings(index)
    enzyme.compile(vault, llm=False)
    assert readings(index.latest()) == at_once


def test_a_draft_shapes_no_catalyst_and_no_overview(make_vault):
    draft = enzyme.as_draft("The quince is ripe, and should be picked on Tuesday. #garden #orchard")
    vault = make_vault(NOTES | {"Garden/Plan.md": draft})
    with catalyst_server() as server:
        enzyme.compile(vault, base_url=server.url)
    sent = " ".join(request.text for request in server.posts)
    assert ("beans" in sent, "quince" in sent) == (True, False)
    assert "quince" not in repr(enzyme.Index.open(vault).petri(limit=50))
