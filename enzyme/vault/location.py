"""Where a vault and its index are."""

import os
import stat
import unicodedata
from pathlib import Path
from urllib.parse import quote, urlencode

from enzyme.errors import EnzymeError

HOME = ".enzyme"
_JUNCTION_TAG = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `stat` names only on Windows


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


def portable_name(name: str) -> str:
    """A file's name as the index spells it on every system: valid Unicode, with composed accents."""
    return name if name.isascii() else unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def real_file(vault: Path, path: str) -> Path:
    """The file that the index calls `path`, whether or not it exists."""
    if path.isascii() or os.path.lexists(vault / path):
        return vault / path
    file = vault
    for part in path.split("/"):
        names = os.listdir(file) if os.path.isdir(file) and not os.path.lexists(file / part) else []
        file /= next((name for name in names if portable_name(name) == portable_name(part)), part)
    return file


def is_link(file: Path | str) -> bool:
    """A symbolic link, or a junction on Windows."""
    try:
        found = os.lstat(file)
    except OSError:
        return False
    return stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", 0) == _JUNCTION_TAG


def obsidian_url(vault: Path | None, path: str) -> str:
    """The link that opens a note. With no vault, Obsidian looks in the one that is open."""
    target = {"file": path}
    if vault:
        # The compiled folder may be only a part of Obsidian's vault.
        folder = vault.resolve()
        root = next((it for it in (folder, *folder.parents) if (it / ".obsidian").is_dir()), folder)
        target = {"vault": root.name, "file": (folder.relative_to(root) / path).as_posix()}
    return "obsidian://open?" + urlencode({key: os.fsencode(it) for key, it in target.items()}, quote_via=quote)
