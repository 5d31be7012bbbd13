"""Notes and a budget become results: the notes whole if they fit, else their most telling sentences and gists."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from enzyme.arrays import Array, ranges
from enzyme.artifact.tables import Tables
from enzyme.search.covering.gists import terms_in_gists, with_gists
from enzyme.search.covering.salience import term_weights
from enzyme.search.covering.selection import EXCERPT_BYTES, Selection, joint
from enzyme.search.covering.sentences import Sentence, even_sample, sentences_of
from enzyme.search.embeds import Embeds
from enzyme.search.excerpts import BYTES_PER_TOKEN
from enzyme.search.quoting import quoted, result_bytes
from enzyme.search.results import Result
from enzyme.search.shown import Shown, show
from enzyme.search.snapshot import Snapshot

LEAST_CANDIDATE_BYTES, CANDIDATE_BYTES_PER_BYTE = 120_000, 4  # beyond this much text, an even sample stands in
LARGEST_PARTIAL_SHARE = 0.99
GIST_TERM_WEIGHT = 3


class Covering(NamedTuple):
    results: list[Result]
    share: float  # of the notes' text


def cover(snapshot: Snapshot, notes: Array, budget: int) -> Covering:
    """`notes` are in reading order."""
    tables, room = snapshot.tables, budget * BYTES_PER_TOKEN
    passages = ranges(tables.note_start[notes], tables.note_size[notes])
    total = int(tables.passage_text.sizes_of(passages).sum())
    if total <= room:
        whole = list(_whole(tables, Embeds(tables, snapshot.visibility), passages))
        if sum(map(result_bytes, whole)) <= room:
            return Covering(whole, 1.0)
    sample = even_sample(tables, passages, max(LEAST_CANDIDATE_BYTES, CANDIDATE_BYTES_PER_BYTE * room))
    sentences = sentences_of(tables, sample)
    if tables.has_gists:
        sentences = with_gists(tables, sentences)
    weights = term_weights(tables, snapshot.ranker.passage_keywords, sentences)
    if tables.has_gists and len(notes) > 1:  # the many gists of one long note have nearly all of its terms
        for term in terms_in_gists(tables, notes.tolist()) & weights.keys():
            weights[term] *= GIST_TERM_WEIGHT
    chosen = Selection(tables, sentences, weights, room).choose()
    kept = sum(len(sentence.text.encode()) for sentence in chosen)
    return Covering(list(_joined(tables, chosen)), min(LARGEST_PARTIAL_SHARE, kept / max(1, total)))


def _whole(tables: Tables, embeds: Embeds, passages: Array) -> Iterator[Result]:
    def section(passage: int) -> tuple[int, str, int]:
        return (
            tables.passage_note.item(passage),
            tables.passage_heading.text(passage),
            tables.passage_place.item(passage, 2),
        )

    for _, run in groupby(passages.tolist(), section):
        members, pending = list(run), list[Shown]()
        for passage in members:
            pending.append(show(tables, passage, embeds))
            if sum(it.size for it in pending) >= EXCERPT_BYTES or passage == members[-1]:
                shown = Shown.joined(pending)._replace(continues="")
                yield quoted(tables, passage - len(pending) + 1, passage, shown)
                pending = []


def _joined(tables: Tables, chosen: list[Sentence]) -> Iterator[Result]:
    """A note's sentences, in order. The cuts fall where the selection allowed for another path."""
    for _, run in groupby(chosen, lambda sentence: sentence.voice):
        sentences, first, content, size = list(run), 0, "", 0
        for at, sentence in enumerate(sentences):
            content += joint(sentences[at - 1] if content else None, sentence) + sentence.text
            grown = size + len((joint(sentences[at - 1] if at else None, sentence) + sentence.text).encode())
            if grown // EXCERPT_BYTES > size // EXCERPT_BYTES or sentence is sentences[-1]:
                ends = [end for it in sentences[first : at + 1] for end in (it.passage, it.gist_until or it.passage)]
                result = quoted(tables, min(ends), max(ends), Shown("", content, ""))
                yield replace(result, gist=sentence.is_gist)
                first, content = at + 1, ""
            size = grown
