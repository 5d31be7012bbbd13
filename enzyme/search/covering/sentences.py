"""Passages become sentences, each with what it must follow to be understood."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from enzyme.arrays import Array, distinct
from enzyme.artifact.tables import Tables
from enzyme.text.terms import term_ids

_NO_ABBREVIATION = r"(?<!\b[A-Za-z]\.)(?<!\b[A-Z][a-z]\.)(?<!\b(?:Mrs|Hon|Rev|etc)\.)(?<!Prof\.)(?<!^\d\.)"
_SENTENCE_END = re.compile(rf"""(?<=[.!?…]){_NO_ABBREVIATION}\s+(?![a-z])|(?<=[.!?]["”)])\s+(?![a-z])|(?<=[。！？])""")
_SPEAKER = re.compile(r"([^\W\d][^:\n?!(]{0,40}?)(?: \([^:\n]{0,80}\))?: ")  # or a property's key
_LINE_ENDING_SENTENCE = re.compile(r"(?<=[.!?。！？])\n(?![a-z])")
_LIST_OR_TABLE = re.compile(r"^\s*(?:[-*]|\d+\.) |\|", re.MULTILINE)


@dataclass(slots=True)
class Sentence:
    note: int
    passage: int
    position: int  # among all of the sentences, in reading order
    lead: str  # who speaks, or its table's header
    text: str
    terms: frozenset[int]
    gist_until: int | None = None  # if a model wrote it: the last of the passages that bear it out

    @property
    def is_gist(self) -> bool:
        return self.gist_until is not None

    @property
    def voice(self) -> tuple[int, bool]:
        """Only sentences of one voice may share an excerpt."""
        return self.note, self.gist_until is not None


def even_sample(tables: Tables, passages: Array, most_bytes: int) -> Array:
    """Each text once, since a template's lines say nothing; and if that is still too much, evenly spaced ones."""
    passages = passages[np.sort(np.unique(tables.passage_vector[passages], return_index=True)[1])]
    sizes = tables.passage_text.sizes_of(passages)
    total = int(sizes.sum())
    if total <= most_bytes:
        return passages
    typical_size = float((sizes**2).sum() / total)  # of the passage at a random byte
    offsets = np.linspace(0, total, max(2, int(most_bytes / typical_size)))
    return passages.take(distinct(np.cumsum(sizes).searchsorted(offsets)))


def sentences_of(tables: Tables, passages: Array) -> list[Sentence]:
    sentences: list[Sentence] = []
    speaker, last_place = "", (-1, -1)
    for passage in passages.tolist():
        note = tables.passage_note.item(passage)
        first_line, last_line, _ = tables.passage_place[passage].tolist()
        for at, (header, line) in enumerate(_lines(tables, passage)):
            if at or (note, first_line) != last_place:  # otherwise a long speech goes on from the last passage
                label = _SPEAKER.match(line)
                speaker, line = (f"{label[1]}: ", line[label.end() :]) if label else ("", line)
            for part in split_sentences(line):
                terms = frozenset(term_ids(part))
                sentences.append(Sentence(note, passage, len(sentences), header or speaker, part, terms))
        last_place = (note, last_line)
    return sentences


def split_sentences(text: str) -> list[str]:
    return list(filter(None, map(str.strip, _SENTENCE_END.split(text))))


def _lines(tables: Tables, passage: int) -> Iterator[tuple[str, str]]:
    """Each item, row, speech or paragraph; a row comes with its table's header."""
    text = tables.passage_text.text(passage)
    first, *others = text.split("\n")
    if not _LIST_OR_TABLE.search(text) and not (others and _SPEAKER.match(others[0])):
        # Short paragraphs share a passage, and a label on one must not pass to the next. Other lines are wrapped.
        yield from (("", paragraph.replace("\n", " ")) for paragraph in _LINE_ENDING_SENTENCE.split(text))
        return
    above = tables.shown_context(passage).partition("\n")[0].strip("| ") if " | " in first else ""
    yield f"{above}\n" if above else "", first
    for line in others:
        yield f"{above or first}\n" if " | " in line and " | " in first else "", line
