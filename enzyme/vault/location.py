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


def link_consent(vault: Path) -> Path:
    """Exists once the user lets this vault's symbolic links be followed. No vault from elsewhere can bring it along."""
    import platformdirs
    import xxhash

    name = xxhash.xxh3_128_hexdigest(os.fsencode(vault.resolve()))
    return platformdirs.user_state_path("enzyme", appauthor=False) / "follow-links" / name


def index_and_vault(place: Path) -> tuple[Path, Path | None]:
    """From either one. A file that has been copied out of its vault has no vault, and no rules apply to it."""
    if place.is_dir():
        return index_path(place), place
    folder = place.resolve().parent
    return place, folder.parent if folder.name == HOME and folder.is_dir() else None
