"""What keeps coming up: the leading entities among the notes in question, each with a passage that is typical of it.

Where a model has summed the entities up at compile time, its lines are the answer, and no model is called now.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.records import ENTITY_MARKS
from enzyme.questions.answers.request import Request, as_many_as_fit, counted
from enzyme.questions.evidence import Evidence, Row, Table
from enzyme.search.catalysts import shown_sets, summary_in
from enzyme.search.petri import entity_passages
from enzyme.search.quoting import quoted
from enzyme.search.results import Result

THEMES, CONTENDERS = 6, 200
THEMES_TOKENS = 900  # unless the caller sets a budget
PASSAGES_EACH = 2
PASSAGES_WEIGHED = 200
FULL_PASSAGE_BYTES = 160
WIDEST_THEME_SHARE = 0.6  # what is on nearly every note, like #daily, is the vault's furniture

_SUMMED_UP = "What keeps coming up, each summed up by the model that read your notes, with a typical note:"


def find_themes(request: Request) -> Evidence:
    tables, notes, words = request.tables, request.scope(), request.scope_words("notes")
    if not notes.any():
        notes, words = request.without_period().scope(), f"all notes, as there are no {words}"
    themes = _leading(request, notes)
    used: set[int] = set()
    results = []
    first_of: dict[int, Result] = {}  # by entity
    for _ in range(PASSAGES_EACH):
        for entity, members in themes:
            if (passage := _typical_passage(request, entity, members, used)) is not None:
                used.add(tables.passage_note.item(passage))
                heading = f"Theme: {_name(request, entity)}, in {counted(len(members), 'note')}"
                results.append(replace(quoted(tables, passage, passage), heading=heading))
                first_of.setdefault(entity, results[-1])
    results = as_many_as_fit(results, request.budget or min(THEMES_TOKENS, request.wide_budget))
    names = ", ".join(f"{_name(request, entity)} ({len(members):,})" for entity, members in themes)
    reading = f"Themes of {words}: {names or 'none'}"
    evidence = Evidence("themes", reading, None, None, results, familiarity="well" if results else "none")
    # A summary is of all of an entity's notes, so it cannot answer for a narrower scope.
    table = None if request.conditions else _summaries(request, themes, first_of)
    return replace(evidence, answer=_SUMMED_UP, table=table) if table else evidence


def _summaries(request: Request, themes: list[tuple[int, Array]], typical: dict[int, Result]) -> Table | None:
    """None unless most of the themes have one."""
    tables, rows = request.tables, []
    for entity, members in themes:
        summary = summary_in(tables, shown_sets(tables, request.vocabulary.visibility, entity))
        if result := typical.get(entity):
            cells = [_name(request, entity), counted(len(members), "note"), summary]
            rows.append(Row(result.file_path, result.line_start, cells))
    is_mostly_summed_up = 2 * sum(bool(row.cells[-1]) for row in rows) > len(rows)
    return Table(["Theme", "Notes", "In a model's words"], rows) if is_mostly_summed_up else None


def _leading(request: Request, notes: Array) -> list[tuple[int, Array]]:
    """In the petri's order; within a narrower scope, by how many of its notes they have."""
    tables, themes = request.tables, []
    for entity in islice(request.vocabulary.snapshot.entities(), CONTENDERS):
        everywhere = tables.entity_notes[entity]
        members = everywhere[notes[everywhere]]
        is_furniture = tables.kind_of(entity) == "folder" or len(everywhere) > WIDEST_THEME_SHARE * len(notes)
        if len(members):
            themes.append((is_furniture, -len(members) if request.conditions else 0, entity, members))
    themes.sort(key=lambda theme: theme[:2])
    return [(entity, members) for _, _, entity, members in themes[:THEMES]]


def _typical_passage(request: Request, entity: int, members: Array, used: set[int]) -> int | None:
    """The substantial passage nearest to the mean of them all, from a note that has not been quoted yet."""
    tables, keywords = request.tables, request.vocabulary.snapshot.ranker.passage_keywords
    passages = entity_passages(tables, keywords, entity, members)
    owners = tables.passage_note[passages]
    passages = passages[np.isin(owners, members) & ~np.isin(owners, list(used))][-PASSAGES_WEIGHED:]
    sizes = tables.passage_text.sizes_of(passages)
    if not sizes.any():
        return None
    vectors = tables.vectors.at(tables.passage_vector[passages]) - tables.mean_vector
    merits = (1 + vectors @ vectors.mean(axis=0)) * np.minimum(sizes, FULL_PASSAGE_BYTES)
    return int(passages[merits.argmax()])


def _name(request: Request, entity: int) -> str:
    return ENTITY_MARKS[request.tables.kind_of(entity)].format(request.tables.entity_name.text(entity))
