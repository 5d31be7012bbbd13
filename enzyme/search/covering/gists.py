"""Some notes' sentences go in; they come out with what a model wrote of those notes, as further candidates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from enzyme.artifact.tables import Tables
from enzyme.search.covering.sentences import Sentence
from enzyme.text.relative_dates import without_additions
from enzyme.text.terms import term_ids

MOST_GISTS = 300
TOPICS_LEAD = "Topics: "

_ASSERTS = re.compile(r"\b(?:is|are|was|were|has|have|had|will|can|should|I|he|she|it|we|they|been|no|not)\b")


def with_gists(tables: Tables, sentences: list[Sentence]) -> list[Sentence]:
    """Each note's statements, topics and own sentences, in turn."""
    by_note = {note: list(run) for note, run in groupby(sentences, lambda sentence: sentence.note)}
    terms_in: dict[int, set[int]] = defaultdict(set)  # by passage
    for sentence in sentences:
        terms_in[sentence.passage] |= sentence.terms
    written: dict[int, list[Sentence]] = defaultdict(list)
    for note, row in _sampled_rows(tables, by_note):
        written[note] += _candidates(tables, note, row, terms_in)

    merged = [it for note, own in by_note.items() for it in sorted(written[note], key=lambda it: it.lead) + own]
    for position, sentence in enumerate(merged):
        sentence.position = position
    return merged


def terms_in_gists(tables: Tables, notes: Iterable[int]) -> set[int]:
    """What a model thought worth saying. A statement that is never shown can still pick the user's own sentence."""
    gists = [tables.gist(row) for _, row in _sampled_rows(tables, notes)]
    texts = (text for gist in gists for text, *_ in (*gist.statements, *gist.hints))
    return {term for text in texts for term in term_ids(without_additions(text))}


def _sampled_rows(tables: Tables, notes: Iterable[int]) -> list[tuple[int, int]]:
    """Each with its note. Of very many gists, an even sample stands in."""
    rows = [(note, row) for note in notes for row in tables.gists_of(note)]
    return rows[:: 1 + len(rows) // MOST_GISTS]


def _candidates(tables: Tables, note: int, row: int, terms_in: dict[int, set[int]]) -> Iterator[Sentence]:
    """Its statements; and as topics, those of its themes that assert nothing and have only the section's words."""
    gist, start = tables.gist(row), tables.gist_start.item(row)
    for text, first, last in gist.statements:
        yield Sentence(note, start + first, 0, "", text, frozenset(term_ids(without_additions(text))), start + last)
    section = range(start, start + gist.size)
    known = set[int]().union(*(terms_in[passage] for passage in section))
    for theme in gist.themes:
        if (terms := frozenset(term_ids(theme))) <= known and not _ASSERTS.search(theme):
            yield Sentence(note, start, 0, TOPICS_LEAD, theme.rstrip(".") + ".", terms, section[-1])
