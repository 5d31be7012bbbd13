"""A vault's files as they are at this moment, under its exclusion rules. Paths are vault-relative, with `/`."""

import json
import os
import re
from datetime import date
from pathlib import Path

from enzyme.errors import EnzymeError
from enzyme.terminal import inert
from enzyme.vault.daily import DailyNote, daily_settings, fill_template, moment_text
from enzyme.vault.files import Unindexable, read_content
from enzyme.vault.location import find_vault, index_path, is_link, real_file
from enzyme.vault.policy import Policy
from enzyme.vault.settings import settings_files

MAX_PATH_CHARACTERS = 240

_UNPORTABLE = re.compile(r'[\\:*?"<>|\n\t]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


class Vault:
    """Every answer follows the rules and the files as they are when it is given."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.root = Path(folder)
        self._policy: Policy | None = None
        self._watched: list[str] = []
        self._stamps: list[tuple[int, int] | None] = []

    @classmethod
    def find(cls, named: str | os.PathLike[str] | None = None) -> "Vault":
        """The named vault, else ENZYME_VAULT_ROOT, else the nearest one upward, else the current folder."""
        return cls(find_vault(Path(named) if named else None))

    @property
    def index_file(self) -> Path:
        """Where its index is, or will be."""
        return index_path(self.root)

    @property
    def policy(self) -> Policy:
        """For enzyme's own use. It is the same object until a file of rules changes."""
        if self._policy is None or self._stamps != [_stamp(path) for path in self._watched]:
            watched = [os.fspath(path) for path in (self.root, *settings_files(self.root))]
            stamps = [_stamp(path) for path in watched]
            self._policy, self._watched, self._stamps = Policy.load(self.root), watched, stamps
        return self._policy

    @property
    def has_rules(self) -> bool:
        return self.policy.has_rules

    def allows(self, path: str) -> bool:
        """Whether the rules let this file through. One that does not exist is judged by its path alone."""
        return self.policy.allows_file(path)

    def file(self, path: str) -> Path:
        """The file itself, whose name may spell its accents in another way. It need not exist."""
        return real_file(self.root, path)

    def source(self, path: str) -> str:
        """A text note with all its markup and comments, LF line ends and composed accents."""
        if self.allows(path) and self.file(path).is_file():
            try:
                return read_content(self.file(path)).decode(errors="replace")
            except Unindexable as reason:
                raise EnzymeError(f"Cannot read {path}: it is {reason}.") from None
        raise EnzymeError(f"The vault has no note at {path}. Give its path inside the vault.")

    def why_unwritable(self, path: str) -> str | None:
        """The reason that no note may be written at `path`, as a sentence; None if one may."""
        parts = path.split("/")
        is_plain = path == inert(path) and not _UNPORTABLE.search(path) and len(path) <= MAX_PATH_CHARACTERS
        is_portable = not any(part.endswith((" ", ".")) or _WINDOWS_DEVICE.match(part) for part in parts)
        if not all(parts) or path.startswith("~") or any(part.strip().startswith(".") for part in parts):
            return "path must be relative to the vault, such as Title.md, and in no dot-folder."
        if not (is_plain and is_portable and path.endswith(".md")):
            return "path must be a short, plain name that ends in .md, such as Folder/Title.md."
        if any(is_link(self.file("/".join(parts[: depth + 1]))) for depth in range(len(parts))):
            return "path goes through a link, and links are not followed."
        if not self.allows(path):
            return "That path is excluded by the vault's rules."
        return None

    def daily_note(self, day: date) -> DailyNote:
        """Where Obsidian keeps that day's note, and the text that it would start a new one with."""
        settings = daily_settings(self.root)
        name = moment_text(settings.format, day)
        path = f"{settings.folder}/{name}.md".lstrip("/")
        template = settings.template.removesuffix(".md") + ".md"
        file = self.file(template)
        # The vault names the template, so it must not lead out of the vault or to a private note.
        is_inside = file.is_file() and file.resolve() == self.root.resolve() / file.relative_to(self.root)
        if not is_inside or not self.policy.allows_template(template):
            return DailyNote(path, "")
        text = read_content(file).decode(errors="replace")
        return DailyNote(path, fill_template(text, day, name.rpartition("/")[2], settings.format))

    def open_note(self) -> str | None:
        """The note that Obsidian last showed in front, unless the rules exclude it."""
        try:
            workspace = json.loads((self.root / ".obsidian/workspace.json").read_bytes())
            path = _active_file(workspace, workspace.get("active")) or workspace["lastOpenFiles"][0]
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        is_note = isinstance(path, str) and self.allows(path) and self.file(path).is_file()
        return path if is_note else None


def _active_file(pane: object, active: object) -> object:
    """The file of the pane whose id is `active`, anywhere in a workspace's tree of panes."""
    if isinstance(pane, dict) and "id" in pane and pane["id"] == active:
        return pane.get("state", {}).get("state", {}).get("file")
    children = pane.values() if isinstance(pane, dict) else pane if isinstance(pane, list) else ()
    return next(filter(None, (_active_file(child, active) for child in children)), None)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_ctime_ns, stat.st_size
