"""Where a vault, its index and its files are, and how their names compare."""

import os
import unicodedata
from pathlib import Path
from urllib.parse import quote, urlencode

from enzyme.errors import EnzymeError
from enzyme.system import change_stamp

HOME = ".enzyme"

Stamp = tuple[int, int, int, int]  # size, modification time, change time and inode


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


def state_file(vault: Path, kind: str) -> Path:
    """A file about this vault in the user's own folders. No vault from elsewhere can bring it along."""
    import platformdirs
    import xxhash

    name = xxhash.xxh3_128_hexdigest(os.fsencode(vault.resolve()))
    return platformdirs.user_state_path("enzyme", appauthor=False) / kind.removesuffix(".json") / name


def link_consent(vault: Path) -> Path:
    """Exists once the user lets this vault's symbolic links be followed."""
    return state_file(vault, "follow-links")


def index_and_vault(place: Path) -> tuple[Path, Path | None]:
    """From either one. A file that has been copied out of its vault has no vault, and no rules apply to it."""
    if place.is_dir():
        return index_path(place), place
    folder = place.resolve().parent
    return place, folder.parent if folder.name == HOME and folder.is_dir() else None


def fold(name: str) -> str:
    """Names compare without letter case, accent encoding or no-break spaces, as in Obsidian."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFC", name).lower().replace("\u00a0", " ").replace("\u202f", " ")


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


def file_stamp(file: Path | str, *, is_expected: bool = False) -> Stamp | None:
    """Changes whenever the file does. None if it is missing."""
    try:
        # For a missing file, `access` takes a third of the time that `stat` and its exception do.
        return change_stamp(file, os.stat(file)) if is_expected or os.access(file, os.F_OK) else None
    except (OSError, ValueError):
        return None


def obsidian_root(vault: Path) -> tuple[Path, str]:
    """The vault that Obsidian knows, and the path from it to the compiled folder, which may be only a part of it."""
    folder = vault.resolve()
    root = next((it for it in (folder, *folder.parents) if (it / ".obsidian").is_dir()), folder)
    return root, "".join(f"{portable_name(part)}/" for part in folder.relative_to(root).parts)


def obsidian_url(vault: Path | None, path: str) -> str:
    """The link that opens a note. With no vault, Obsidian looks in the one that is open."""
    target = {"file": path}
    if vault:
        root, prefix = obsidian_root(vault)
        target = {"vault": root.name, "file": prefix + path}
    return "obsidian://open?" + urlencode({key: os.fsencode(it) for key, it in target.items()}, quote_via=quote)
