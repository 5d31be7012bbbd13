"""Ranked passages go in; picks come out: one for each note, or as many as fit a budget."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.search.embeds import Embeds
from enzyme.search.results import Excerpt
from enzyme.search.shown import Shown, show
from enzyme.search.visibility import Visibility

ExcerptFields = tuple[str, str, str, int, int, int | None]

BYTES_PER_TOKEN = 4
MAX_REPEATS_NAMED = 50
EMBEDDED_BYTES_IN_NOTE = 400_000
# Once the budget is nearly spent, only this many more passages are tried for size: further down is mere filler.
_MISSES_ALLOWED = 6
_REPEATS_COMPARED = 500  # passages with the same fingerprint, for each pick
# "Status: done" means something else under another heading; a text this long does not.
_SELF_CONTAINED_CHARACTERS = 60


@dataclass(slots=True)
class Pick:
    """Neighbouring passages, and the best rank among them."""

    rank: int
    first: int
    last: int
    shown: Shown
    also_in: list[str] = field(default_factory=list)  # the other ranked notes that have the same words

    def fields(self, tables: Tables) -> ExcerptFields:
        """To build an `Excerpt`, or anything that extends one."""
        return _fields(tables, self.first, self.last, self.shown.content)


def best_of_each_note(tables: Tables, visibility: Visibility, ranked: Array, limit: int) -> tuple[list[Pick], bool]:
    """The picks, and whether more notes were left out."""
    picks: dict[int, Pick] = {}
    for note, pick in _candidates(tables, visibility, ranked, done=picks):
        if len(picks) == limit:
            return list(picks.values()), True
        picks[note] = pick
    return list(picks.values()), False


def packed(
    tables: Tables, visibility: Visibility, ranked: Array, budget: int, note_limit: int | None
) -> tuple[list[Pick], bool]:
    """Each excerpt is charged for its text and its path, so neighbours that merge pay for one path and one context."""
    room, misses = budget * BYTES_PER_TOKEN, 0
    picks: dict[int, Pick] = {}  # by rank
    by_edge: dict[int, Pick] = {}  # by first and by last passage
    notes: set[int] = set()
    path_offsets = tables.note_path.offsets
    for note, candidate in _candidates(tables, visibility, ranked, done=()):
        if len(notes) == note_limit and note not in notes:
            continue
        path_bytes = path_offsets.item(note + 1) - path_offsets.item(note)
        pick, cost, neighbours = candidate, candidate.shown.size + path_bytes, []
        if candidate.first - 1 in by_edge or candidate.first + 1 in by_edge:
            neighbours = _neighbours(tables, candidate, by_edge)
            pick = _merged([candidate, *neighbours])
            cost = pick.shown.size + path_bytes - sum(it.shown.size + path_bytes for it in neighbours)
        if cost > room and (plain := _without_markup(tables, candidate)):
            cost -= candidate.shown.size - plain.shown.size
            pick = _merged([plain, *neighbours])
        if cost > room and not picks and room > path_bytes:
            return [replace(pick, shown=pick.shown.cut_to(room - path_bytes))], True
        if cost > room:
            if (misses := misses + 1) > _MISSES_ALLOWED:
                break
            continue
        room -= cost
        notes.add(note)
        for neighbour in neighbours:
            del picks[neighbour.rank]
        picks[pick.rank] = by_edge[pick.first] = by_edge[pick.last] = pick
    return [picks[rank] for rank in sorted(picks)], misses > 0


def excerpt_fields(tables: Tables, first: int, last: int, byte_limit: int | None = None) -> ExcerptFields:
    """For any run of passages in one note. Its embeds stay links."""
    shown = Shown.joined([show(tables, passage) for passage in range(first, last + 1)])
    return _fields(tables, first, last, (shown if byte_limit is None else shown.cut_to(byte_limit)).content)


def whole_note(tables: Tables, visibility: Visibility, note: int) -> tuple[list[Excerpt], list[str]]:
    """Its passages, for reading through, and the paths of the notes that they quote."""
    embeds, room = Embeds(tables, visibility), EMBEDDED_BYTES_IN_NOTE
    excerpts: list[Excerpt] = []
    quoted: list[str] = []
    for passage in tables.passages_of(note):
        shown = show(tables, passage, embeds, room)
        if shown.embeds:
            room -= shown.size
            quoted += shown.embeds
        # A header that is no passage of its own, as in a CSV file, comes once.
        content = shown._replace(context="" if excerpts else shown.context, continues="").content
        excerpts.append(with_all_headings(tables, passage, content))
    return excerpts, list(dict.fromkeys(quoted))


def with_all_headings(tables: Tables, passage: int, content: str | None = None) -> Excerpt:
    """For reading on, where a heading with only another under it must not go missing. It has no context."""
    alone = Excerpt(*_fields(tables, passage, passage, content or show(tables, passage).text))
    above = tables.passage_above.text(passage)
    return replace(alone, heading=" > ".join([*above.split("\n"), alone.heading])) if above else alone


def _fields(tables: Tables, first: int, last: int, content: str) -> ExcerptFields:
    places = tables.passage_place
    return (
        tables.note_path.text(tables.passage_note.item(first)),
        content,
        tables.passage_heading.text(first),
        places.item(first, 0),
        places.item(last, 1),
        places.item(first, 2) or None,
    )


def _candidates(
    tables: Tables, visibility: Visibility, ranked: Array, done: Container[int]
) -> Iterator[tuple[int, Pick]]:
    """Each passage that may be shown, with its note, unless that note is `done` by then. Repeated text comes once."""
    embeds = Embeds(tables, visibility)
    fingerprints = _fingerprints(tables, ranked)
    ordered = np.sort(fingerprints)
    shared = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())
    seen: set[object] = set()
    for rank, passage in enumerate(ranked.tolist()):
        if (note := tables.passage_note.item(passage)) in done:
            continue
        fingerprint = fingerprints.item(rank)
        words = _words(tables, passage) if fingerprint in shared else passage
        if words in seen or not visibility.shows(note):
            continue
        also_in = []
        if fingerprint in shared:
            seen.add(words)
            also_in = _repeats(tables, visibility, ranked[fingerprints == fingerprint], words, note)
        yield note, Pick(rank, passage, passage, show(tables, passage, embeds), also_in)


def _fingerprints(tables: Tables, passages: Array) -> Array:
    """Each text's size and two of its bytes. Only passages that agree in these need to be compared."""
    texts = tables.passage_text
    starts = texts.offsets[passages].astype(np.int64)
    sizes = texts.offsets[passages + 1].astype(np.int64) - starts
    if not len(texts.values):
        return np.asarray(sizes)
    middle, third = (texts.values.take(starts + sizes // part, mode="clip") for part in (2, 3))
    return np.asarray((sizes * 256 + middle) * 256 + third)


def _words(tables: Tables, passage: int) -> object:
    """Equal for passages that say the same."""
    text = tables.passage_text.text(passage)
    if len(text) >= _SELF_CONTAINED_CHARACTERS:
        return text
    return (text, tables.passage_heading.text(passage)) if text else passage


def _repeats(tables: Tables, visibility: Visibility, passages: Array, words: object, note: int) -> list[str]:
    others: set[int] = set()
    for passage in passages[:_REPEATS_COMPARED].tolist():
        other = tables.passage_note.item(passage)
        if other != note and other not in others and _words(tables, passage) == words and visibility.shows(other):
            others.add(other)
            if len(others) == MAX_REPEATS_NAMED:
                break
    return [tables.note_path.text(other) for other in sorted(others)]


def _neighbours(tables: Tables, candidate: Pick, by_edge: dict[int, Pick]) -> list[Pick]:
    """The picks that it would merge with. Repeated text stays apart, since its other notes have only that text."""
    passage = candidate.first
    if candidate.also_in:
        return []
    beside = [other for other in (passage - 1, passage + 1) if other in by_edge and not by_edge[other].also_in]
    return [by_edge[other] for other in beside if _in_one_section(tables, passage, other)]


def _in_one_section(tables: Tables, passage: int, other: int) -> bool:
    return (
        tables.passage_note.item(other) == tables.passage_note.item(passage)
        and tables.passage_place.item(other, 2) == tables.passage_place.item(passage, 2)
        and tables.passage_heading.text(other) == tables.passage_heading.text(passage)
    )


def _merged(picks: list[Pick]) -> Pick:
    if len(picks) == 1:
        return picks[0]
    picks = sorted(picks, key=lambda pick: pick.first)
    rank = min(pick.rank for pick in picks)
    return Pick(rank, picks[0].first, picks[-1].last, Shown.joined([pick.shown for pick in picks]))


def _without_markup(tables: Tables, pick: Pick) -> Pick | None:
    """Its words may fit where its URLs and embeds do not."""
    text = tables.passage_text.text(pick.first)
    if not text or len(text) >= len(pick.shown.text):
        return None
    return replace(pick, shown=pick.shown._replace(text=text, embeds=()))
