"""A vault's files as they are at this moment, under its exclusion rules. Paths are vault-relative, with `/`."""

import json
import os
import re
from datetime import date
from pathlib import Path

from enzyme.errors import EnzymeError
from enzyme.system import is_link
from enzyme.terminal import inert
from enzyme.vault.daily import DailyNote, daily_settings, fill_template, moment_text
from enzyme.vault.files import BINARY_TYPES, Unindexable, file_type, read_content
from enzyme.vault.location import find_vault, index_path, link_consent, obsidian_root, real_file
from enzyme.vault.policy import Policy, lineage

MAX_PATH_CHARACTERS = 240

_UNPORTABLE = re.compile(r'[\\:*?"<>|\n\t]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)


class Vault:
    """Every answer follows the rules and the files as they are when it is given."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.root = Path(folder)
        self._policy: Policy | None = None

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
        policy = self._policy
        if policy is None or policy.files.have_changed():
            policy = self._policy = Policy.load(self.root)
        policy.look_again()
        return policy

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
        is_inside = self.allows(path) and (not self._is_behind_link(path) or self._is_followed(path))
        if is_inside and self.policy.reads(path) and self.file(path).is_file():
            if file_type(path) in BINARY_TYPES:
                raise EnzymeError(f"{path} is not a text file, so it has no source text. Read it from the index.")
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
        if self._is_behind_link(path):
            return "path goes through a link, and links are not followed."
        if not self.allows(path):
            return "That path is excluded by the vault's rules."
        return None

    def daily_note(self, day: date) -> DailyNote:
        """Where Obsidian keeps that day's note, and the text that it would start a new one with."""
        root, prefix = obsidian_root(self.root)
        settings = daily_settings(root)
        name = moment_text(settings.format, day)
        path = f"{settings.folder}/{name}.md".lstrip("/")
        if not path.startswith(prefix):
            raise EnzymeError(f"Daily notes are kept outside {self.root}. Open {root} to use them.")
        template = _template_text(root, settings.template.removesuffix(".md") + ".md")
        title = name.rpartition("/")[2]
        return DailyNote(path.removeprefix(prefix), fill_template(template, day, title, settings.format))

    def open_note(self) -> str | None:
        """The note that Obsidian last showed in front, unless the rules exclude it."""
        root, prefix = obsidian_root(self.root)
        try:
            workspace = json.loads((root / ".obsidian/workspace.json").read_bytes())
            shown = _active_file(workspace, workspace.get("active")) or workspace["lastOpenFiles"][0]
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        if not isinstance(shown, str) or not shown.startswith(prefix):
            return None
        path = shown.removeprefix(prefix)
        return path if self.allows(path) and os.path.isfile(self.file(path)) else None

    def _is_followed(self, path: str) -> bool:
        """A link back into the vault could lead round an exclusion."""
        return link_consent(self.root).exists() and not self.file(path).resolve().is_relative_to(self.root.resolve())

    def _is_behind_link(self, path: str) -> bool:
        return any(is_link(self.file(part)) for part in lineage(path))


def _template_text(root: Path, path: str) -> str:
    """The vault names its template, so that must lead neither out of the vault nor to a private note."""
    vault = Vault(root)
    policy = vault.policy
    if not policy.allows_path(path, may_be_template=True) or vault._is_behind_link(path):
        return ""
    try:
        return read_content(vault.file(path)).decode(errors="replace") if policy.allows_content(path) else ""
    except (OSError, Unindexable):
        return ""


def _active_file(pane: object, active: object) -> object:
    """The file of the pane whose id is `active`, anywhere in a workspace's tree of panes."""
    if isinstance(pane, dict) and "id" in pane and pane["id"] == active:
        return pane.get("state", {}).get("state", {}).get("file")
    children = pane.values() if isinstance(pane, dict) else pane if isinstance(pane, list) else ()
    return next(filter(None, (_active_file(child, active) for child in children)), None)
