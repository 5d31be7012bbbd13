"""From ranked passages to what is shown: one for each note, or as many as fit a budget."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from enzyme.arrays import Array
from enzyme.artifact.tables import Tables
from enzyme.search.results import Excerpt
from enzyme.search.visibility import Visibility

ExcerptFields = tuple[str, str, str, int, int, int | None]

BYTES_PER_TOKEN = 4
# Once the budget is nearly spent, only this many more passages are tried for size: further down is mere filler.
_MISSES_ALLOWED = 6
_SPEAKS_FOR_ITSELF = 60


@dataclass(slots=True)
class Pick:
    """Neighbouring passages, and the best rank among them."""

    rank: int
    first: int
    last: int
    byte_limit: int | None = None


def best_of_each_note(tables: Tables, visibility: Visibility, ranked: Array, limit: int) -> tuple[list[Pick], bool]:
    """The picks, and whether more notes were left out."""
    picks: dict[int, Pick] = {}
    for rank, passage, note in _showable(tables, visibility, ranked, picks):
        if len(picks) == limit:
            return list(picks.values()), True
        picks[note] = Pick(rank, passage, passage)
    return list(picks.values()), False


def packed(
    tables: Tables, visibility: Visibility, ranked: Array, budget: int, note_limit: int | None
) -> tuple[list[Pick], bool]:
    """Each excerpt is charged for its text and its path, so neighbours that merge pay for one path."""
    room, misses = budget * BYTES_PER_TOKEN, 0
    picks: list[Pick] = []
    notes: set[int] = set()
    by_edge: dict[int, Pick] = {}
    for rank, passage, note in _showable(tables, visibility, ranked, {}):
        if len(notes) == note_limit and note not in notes:
            continue
        before, after = (
            by_edge.get(it) if _continues(tables, passage, it) else None for it in (passage - 1, passage + 1)
        )
        path_cost = len(tables.note_path[note])
        cost = len(tables.passage_text[passage]) + path_cost + sum(1 - path_cost for pick in (before, after) if pick)
        if cost > room and not picks and room > path_cost:
            return [Pick(rank, passage, passage, room - path_cost)], True
        if cost > room:
            if (misses := misses + 1) > _MISSES_ALLOWED:
                break
            continue
        room -= cost
        notes.add(note)
        joined = [pick for pick in (before, after) if pick]
        pick = Pick(
            min([rank, *(it.rank for it in joined)]),
            before.first if before else passage,
            after.last if after else passage,
        )
        for old in joined:
            picks.remove(old)
        picks.append(pick)
        by_edge[pick.first] = by_edge[pick.last] = pick
    return sorted(picks, key=lambda pick: pick.rank), misses > 0


def excerpt_fields(tables: Tables, first: int, last: int, byte_limit: int | None = None) -> ExcerptFields:
    """To build an `Excerpt`, or anything that extends one."""
    content = "\n".join(map(tables.passage_text.text, range(first, last + 1)))
    places = tables.passage_place
    return (
        tables.note_path.text(tables.passage_note.item(first)),
        content if byte_limit is None else content.encode()[:byte_limit].decode(errors="ignore"),
        tables.passage_heading.text(first),
        places.item(first, 0),
        places.item(last, 1),
        places.item(first, 2) or None,
    )


def with_all_headings(tables: Tables, passage: int) -> Excerpt:
    """For reading a note through, where a heading with only another under it must not go missing."""
    alone, above = Excerpt(*excerpt_fields(tables, passage, passage)), tables.passage_above.text(passage)
    return replace(alone, heading=" > ".join([*above.split("\n"), alone.heading])) if above else alone


def _showable(
    tables: Tables, visibility: Visibility, ranked: Array, done: dict[int, Pick]
) -> Iterator[tuple[int, int, int]]:
    """Rank, passage and note, leaving out the notes that are `done` by then. Repeated text comes once."""
    seen: set[object] = set()
    for rank, passage in enumerate(ranked.tolist()):
        if (note := tables.passage_note.item(passage)) in done:
            continue
        text, heading = tables.passage_text.text(passage), tables.passage_heading.text(passage)
        # "Status: done" means something else under another heading; a whole paragraph does not.
        said = (text or passage, heading if len(text) < _SPEAKS_FOR_ITSELF else "")
        if said not in seen and visibility.shows(note):
            seen.add(said)
            yield rank, passage, note


def _continues(tables: Tables, passage: int, other: int) -> bool:
    if not 0 <= other < len(tables.passage_note) or tables.passage_note[other] != tables.passage_note[passage]:
        return False
    same_page = tables.passage_place[other, 2] == tables.passage_place[passage, 2]
    return bool(same_page) and tables.passage_heading.text(other) == tables.passage_heading.text(passage)
