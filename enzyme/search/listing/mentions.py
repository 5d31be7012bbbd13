"""The lines that hold some words, for "how many times did I…" and "when did I last…"."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.text.terms import term_ids

_CLAUSE_END = re.compile(r"[.!?;,](?:\s|$)|\bbut\b| [-–—] ")
# Before the words, these say that the thing did not happen, or has yet to.
_NOT_DONE = re.compile(
    r"\b(?:no|not|never|without|skip\w*|miss\w*|cancel\w*|instead of|too \w+ to|will|should|must|might"
    r"|(?:need|want|plan|hop|mean|going)\w* to)\b|n['’]t\b|['’]ll\b",
    re.IGNORECASE,
)
_CALLED_OFF = re.compile(
    r"\b(?:cancell?ed|postponed|called off|skipped|tomorrow)\b|:+ *(?:no|false|0)\W*$", re.IGNORECASE
)
_UNTICKED = re.compile(r"\W*\[[^xX]\] ")


class Mention(NamedTuple):
    note: int
    passage: int
    line: int
    text: str


def mentions_in(tables: Tables, note: int, candidates: Array, is_match: Callable[[str], bool]) -> Iterator[Mention]:
    """`candidates` are the sorted passages that are worth reading."""
    first, stop = candidates.searchsorted(tables.note_start[note : note + 2])
    for passage in candidates[first:stop].tolist():
        for line, text in lines_of(tables, passage):
            if is_match(text):
                yield Mention(note, passage, line, text)


def lines_of(tables: Tables, passage: int) -> list[tuple[int, str]]:
    """Where blank lines were dropped from a passage, all of its lines take the number of its first."""
    texts = tables.passage_text.text(passage).split("\n")
    first, last, _ = tables.passage_place[passage].tolist()
    numbers = range(first, last + 1) if len(texts) == last - first + 1 else [first] * len(texts)
    return list(zip(numbers, texts, strict=True))


def lines_in(tables: Tables, note: int) -> list[tuple[int, str]]:
    return [line for passage in tables.passages_of(note) for line in lines_of(tables, passage)]


def tells_of(line: str, terms: Sequence[int]) -> bool:
    """Whether the line says that it happened: "Ran 5k" does, and "No run today" does not."""
    wanted = set(terms)
    if _UNTICKED.match(line) or not wanted.issubset(term_ids(line)):
        return False
    if not wanted:
        return True
    for clause in _CLAUSE_END.split(line):
        words = clause.split()
        start = next((at for at, word in enumerate(words) if not wanted.isdisjoint(term_ids(word))), None)
        if start is not None and not _NOT_DONE.search(" ".join(words[:start])) and not _CALLED_OFF.search(clause):
            return True
    return False
