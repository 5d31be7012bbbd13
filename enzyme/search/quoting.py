"""Results for passages that were chosen by something other than a search."""

from dataclasses import replace
from datetime import date

from enzyme.artifact.tables import CREATED, Tables
from enzyme.search.results import Excerpt, Result
from enzyme.search.shown import Shown, show
from enzyme.text.terms import term_ids


def quoted(tables: Tables, first: int, last: int, shown: Shown | None = None) -> Result:
    """Text from these passages of one note and any between them; by default, the first as it was written."""
    shown, heading = shown or show(tables, first), tables.passage_heading.text(first)
    line_start, _, page = tables.passage_place[first].tolist()
    line_end = max(line_start, tables.passage_place.item(last, 1))
    heading = heading if heading == tables.passage_heading.text(last) else ""
    note = tables.passage_note.item(first)
    return result_in(tables, note, shown.content, heading, (line_start, line_end, page or None), shown.embeds)


def gist_instead_of(tables: Tables, result: Result, query: str) -> Result:
    """A shorter statement of a model's about the same lines that has a word of the query; or else the result itself."""
    note, asked, candidates = tables.row_of(result.file_path), set(term_ids(query)), [result]
    for row in tables.gists_of(note) if note is not None else ():
        start = tables.gist_start.item(row)
        for text, first, last in tables.gist(row).statements:
            gist = quoted(tables, start + first, start + last, Shown("", text, ""))
            overlaps = gist.page == result.page and gist.line_start <= result.line_start <= gist.line_end
            if overlaps and not asked.isdisjoint(term_ids(text)):
                candidates.append(replace(gist, similarity=result.similarity, gist=True))
    return min(candidates, key=result_bytes)


def result_in(
    tables: Tables,
    note: int,
    content: str,
    heading: str,
    place: tuple[int, int, int | None],
    embeds: tuple[str, ...] = (),
) -> Result:
    """`place` is the first line, the last line and the page."""
    return Result(
        tables.note_path.text(note),
        content,
        heading,
        *place,
        similarity=1.0,
        date=date.fromordinal(tables.note_days.item(note, CREATED)).isoformat(),
        draft=tables.note_is_draft.item(note),
        date_stated=tables.note_stated_days.item(note, CREATED) > 0,
        embeds=list(embeds),
    )


def result_bytes(excerpt: Excerpt) -> int:
    """What it is charged against a budget."""
    return len(excerpt.file_path.encode()) + len(excerpt.content.encode())
