"""Where a vault and its index are."""

import os
from pathlib import Path

from enzyme.errors import EnzymeError

HOME = ".enzyme"


def find_vault(explicit: Path | None) -> Path:
    """The named vault, else ENZYME_VAULT_ROOT, else the nearest one upward, else the current folder."""
    named = explicit or os.environ.get("ENZYME_VAULT_ROOT")
    if not named:
        return enclosing_vault(Path.cwd()) or Path.cwd()
    vault = Path(named).expanduser().resolve()
    if not vault.is_dir():
        raise EnzymeError(f"{named} is not a folder. Name the folder that holds your notes.")
    return vault


def enclosing_vault(folder: Path) -> Path | None:
    for candidate in (folder, *folder.parents):
        if (candidate / HOME).is_dir() or (candidate / ".obsidian").is_dir():
            return candidate
    return None


def index_path(vault: Path) -> Path:
    return vault / HOME / "index.enzyme"


def cache_folder(vault: Path) -> Path:
    return vault / HOME / "cache"


def vault_of(index_file: Path) -> Path | None:
    """The vault whose rules govern an index file: none, once the file has been copied out."""
    folder = index_file.resolve().parent
    return folder.parent if folder.name == HOME else None
