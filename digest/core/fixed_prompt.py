"""A vault in; out, the system message: instructions, the vault's main subjects and the user's memory file.

A model keeps its state for this text between processes, so what changes least comes first.
"""

import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from weakref import WeakKeyDictionary

from digest.core.private_files import private_folder
from digest.core.prompts import render
from digest.core.sources import MOST_CHARACTERS_PER_TOKEN, estimated_tokens, shortened, version_of
from enzyme import WEEKDAYS, EnzymeError, Index, read_start, spelled
from enzyme.models.chat.protocol import Notice

OVERVIEW_ENTITIES = 8
OVERVIEW_NAME_CHARACTERS = 32
MEMORY_TOKENS = 400
MEMORY_SHARE = 1 / 12  # of the window, at most
MEMORY_FILE = ".digest/memory/MEMORY.md"


@dataclass(frozen=True, slots=True)
class Overview:
    """The names of the leading tags, links and folders. It holds no catalyst, which a model could quote as fact."""

    names: list[str]
    rules: str
    notes: set[str]  # those that it draws on, if a rule could come to hide one

    def is_allowed(self, index: Index) -> bool:
        return self.rules == index.rules and all(map(index.shows, self.notes))


_overviews: WeakKeyDictionary[Index, Overview] = WeakKeyDictionary()


def overview_of(index: Index) -> Overview:
    """Made once for all the chats on an index."""
    overview = _overviews.get(index)
    if overview is None or not overview.is_allowed(index):
        forms = {"tag": "#{}", "folder": "{}/"}
        entities = index.petri(limit=OVERVIEW_ENTITIES).entities
        # Sorted and without counts, so that an edit seldom changes the prompt.
        names = sorted(forms.get(it.type, "{}").format(it.name[:OVERVIEW_NAME_CHARACTERS]) for it in entities)
        overview = _overviews[index] = Overview(names, index.rules, index.petri_sources(limit=OVERVIEW_ENTITIES))
    return overview


def fixed_prompt(overview: Overview, memory: str, instructions: str) -> str:
    today = f"{WEEKDAYS[date.today().weekday()]} {spelled(date.today())}"
    return render("system", subjects=overview.names, memory=memory, today=today, instructions=instructions)


def read_memory(vault: Path | None, window: int) -> tuple[str, Notice | None]:
    """The part of the memory file that fits, and what the user should know about it."""
    if vault is None or not (vault / MEMORY_FILE).is_file():
        return "", None
    path = vault / MEMORY_FILE
    if path.resolve() != vault.resolve() / MEMORY_FILE:
        return "", Notice(f"{MEMORY_FILE} is a link, so it is left out: make it a plain file.")
    cap = min(MEMORY_TOKENS, int(window * MEMORY_SHARE))
    try:
        whole = read_start(path, cap * MOST_CHARACTERS_PER_TOKEN).strip()
    except EnzymeError as error:
        return "", Notice(str(error))
    kept = shortened(whole, cap, estimated_tokens)
    return kept, None if kept == whole else Notice(f"Only the first {cap} tokens of {MEMORY_FILE} are used.")


def state_folder(index: Index, overview: Overview, memory: str) -> Path | None:
    """Where a model may keep its state for this prompt. States made under other rules, notes or memory are deleted."""
    name = version_of(ascii((overview.rules, overview.names, memory)).encode())
    try:
        folder = private_folder("model-state", index.vault or index.path) / name
        for other in folder.parent.iterdir():
            if other != folder:
                shutil.rmtree(other, ignore_errors=True)
    except OSError:  # the state only saves time
        return None
    return folder
