"""What keeps coming up: the leading entities among the notes in question, each with a passage that is typical of it."""

from dataclasses import replace
from itertools import islice

import numpy as np

from enzyme.arrays import Array
from enzyme.artifact.records import ENTITY_MARKS
from enzyme.questions.answers.request import Request, as_many_as_fit, counted
from enzyme.questions.evidence import Evidence
from enzyme.search.petri import entity_passages
from enzyme.search.quoting import quoted

THEMES, CONTENDERS = 6, 200
THEMES_TOKENS = 900  # unless the caller sets a budget
PASSAGES_EACH = 2
PASSAGES_WEIGHED = 200
FULL_PASSAGE_BYTES = 160
WIDEST_THEME_SHARE = 0.6  # what is on nearly every note, like #daily, is the vault's furniture


def find_themes(request: Request) -> Evidence:
    tables, notes, words = request.tables, request.scope(), request.scope_words("notes")
    if not notes.any():
        notes, words = request.without_period().scope(), f"all notes, as there are no {words}"
    themes = _leading(request, notes)
    used: set[int] = set()
    results = []
    for _ in range(PASSAGES_EACH):
        for entity, members in themes:
            if (passage := _typical_passage(request, entity, members, used)) is not None:
                used.add(tables.passage_note.item(passage))
                heading = f"Theme: {_name(request, entity)}, in {counted(len(members), 'note')}"
                results.append(replace(quoted(tables, passage, passage), heading=heading))
    results = as_many_as_fit(results, request.budget or min(THEMES_TOKENS, request.wide_budget))
    names = ", ".join(f"{_name(request, entity)} ({len(members):,})" for entity, members in themes)
    return Evidence(
        "themes",
        f"Themes of {words}: {names or 'none'}",
        None,
        None,
        results,
        familiarity="well" if results else "none",
    )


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
