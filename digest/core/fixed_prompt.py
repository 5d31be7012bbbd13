"""The system message: instructions, the vault's overview and the user's memory file."""

from datetime import date
from itertools import islice
from pathlib import Path

from digest.core.prompts import render
from digest.core.sources import shortened
from enzyme.index import Index
from enzyme.models.chat.protocol import ChatModel, Notice

OVERVIEW_TOKENS = 210
OVERVIEW_ENTITIES = 12
MEMORY_TOKENS = 400
MEMORY_FILE = ".digest/memory/MEMORY.md"


def fixed_prompt(index: Index, model: ChatModel) -> tuple[str, list[Notice]]:
    memory, notices = _memory(index.vault, model) if index.vault else ("", [])
    overview = _overview(index, model)
    return render("system", today=date.today(), can_call=model.calls_tools, overview=overview, memory=memory), notices


def overview_notes(index: Index) -> set[str]:
    """The paths that the overview draws on. With no rule that could come to exclude one, they are not needed."""
    tables, visibility = index.snapshot.tables, index.snapshot.visibility
    if not (visibility.policy and visibility.policy.has_rules):
        return set()
    notes = {
        note
        for row in islice(index.snapshot.entities(), OVERVIEW_ENTITIES)
        for note in tables.notes_about(row).tolist()
    }
    return {tables.note_path.text(note) for note in notes if visibility.shows(note)}


def _overview(index: Index, model: ChatModel) -> str:
    """As many of the leading entities as fit, the first few with a catalyst each."""
    petri = index.petri(limit=OVERVIEW_ENTITIES)
    for kept in range(len(petri.entities), -1, -1):
        text = render("overview", petri=petri, entities=petri.entities[:kept], with_catalyst=(kept + 1) // 2)
        if model.count_text(text) <= OVERVIEW_TOKENS:
            break
    return text


def _memory(vault: Path, model: ChatModel) -> tuple[str, list[Notice]]:
    path = vault / MEMORY_FILE
    if not path.is_file():
        return "", []
    if path.resolve() != vault.resolve() / MEMORY_FILE:
        return "", [Notice(f"{MEMORY_FILE} is a link, so it is left out: make it a plain file.")]
    cap = min(MEMORY_TOKENS, model.window // 12)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        whole = file.read(MEMORY_TOKENS * 100).strip()
    kept = shortened(whole, cap, model.count_text)
    return kept, [] if kept == whole else [Notice(f"Only the first {cap} tokens of {MEMORY_FILE} are used.")]
