"""Compile a vault into one file with `compile`, and search that file with `Index`.

Every other name here is a result of `Index`, or something that a program built on it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from enzyme.errors import CATALYSTS_FAILED, INTERRUPTED, EnzymeError

if TYPE_CHECKING:
    from enzyme.compiler.build import compile_vault as compile
    from enzyme.index import Index
    from enzyme.map.page import map_page
    from enzyme.questions.evidence import Evidence, ListedNote, ListedTask, NoteList, Row, Table, TaskList, Want
    from enzyme.search.results import (
        DateRange,
        Excerpt,
        Familiarity,
        Findings,
        NoteText,
        Petri,
        PetriEntity,
        RelatedNote,
        Result,
    )
    from enzyme.system import append_in_place, create_atomically, rewrite, write_atomically
    from enzyme.terminal import can_ask, inert
    from enzyme.text.claims import Claim, Known
    from enzyme.text.details import Span, blanked
    from enzyme.text.language import is_foreign
    from enzyme.text.relative_dates import WEEKDAYS, spelled, with_dates_resolved, without_additions
    from enzyme.text.terms import words
    from enzyme.vault.daily import DailyNote
    from enzyme.vault.drafts import adopted, as_draft, is_draft
    from enzyme.vault.files import read_start
    from enzyme.vault.live import Vault
    from enzyme.vault.location import fold
    from enzyme.vault.source import comment_spans, property_lines, replace_body, split_source

__all__ = [
    "CATALYSTS_FAILED",
    "INTERRUPTED",
    "WEEKDAYS",
    "Claim",
    "DailyNote",
    "DateRange",
    "EnzymeError",
    "Evidence",
    "Excerpt",
    "Familiarity",
    "Findings",
    "Index",
    "Known",
    "ListedNote",
    "ListedTask",
    "NoteList",
    "NoteText",
    "Petri",
    "PetriEntity",
    "RelatedNote",
    "Result",
    "Row",
    "Span",
    "Table",
    "TaskList",
    "Vault",
    "Want",
    "adopted",
    "append_in_place",
    "as_draft",
    "blanked",
    "can_ask",
    "comment_spans",
    "compile",
    "create_atomically",
    "fold",
    "inert",
    "is_draft",
    "is_foreign",
    "map_page",
    "property_lines",
    "read_start",
    "replace_body",
    "rewrite",
    "spelled",
    "split_source",
    "with_dates_resolved",
    "without_additions",
    "words",
    "write_atomically",
]

# Each module loads on first use, so that a command pays only for the libraries that it runs.
_HOMES = {
    "index": "Index",
    "map.page": "map_page",
    "questions.evidence": "Evidence ListedNote ListedTask NoteList Row Table TaskList Want",
    "search.results": "DateRange Excerpt Familiarity Findings NoteText Petri PetriEntity RelatedNote Result",
    "system": "append_in_place create_atomically rewrite write_atomically",
    "terminal": "can_ask inert",
    "text.claims": "Claim Known",
    "text.details": "Span blanked",
    "text.language": "is_foreign",
    "text.relative_dates": "WEEKDAYS spelled with_dates_resolved without_additions",
    "text.terms": "words",
    "vault.daily": "DailyNote",
    "vault.drafts": "adopted as_draft is_draft",
    "vault.source": "comment_spans property_lines replace_body split_source",
    "vault.files": "read_start",
    "vault.live": "Vault",
    "vault.location": "fold",
}


def _load(name: str) -> object:
    if name == "compile":
        return import_module("enzyme.compiler.build").compile_vault
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"enzyme.{module}"), name)
    raise AttributeError(f"module 'enzyme' has no attribute {name!r}")


if not TYPE_CHECKING:  # or a type checker would accept any name
    __getattr__ = _load
