"""The one exclusion policy. A vault-relative path goes in, and whether any index, model or tool may have it comes out.

A folder's rules are read when a path in it is first judged, so opening a policy never walks the vault.
"""

import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, Protocol

import xxhash

from enzyme.vault.files import NOTE_SUFFIXES, Unindexable, optional_type
from enzyme.vault.hashes import hash_file
from enzyme.vault.location import Stamp, file_stamp, fold, real_file
from enzyme.vault.rules import Rules, lineage
from enzyme.vault.settings import CONFIG, VAULT_MARKS, Settings, SettingsFiles

__all__ = ["Policy", "fold", "lineage"]

_LOGSEQ_COPIES = ("/logseq/bak/", "/logseq/version-files/")


class Tagged(Protocol):
    @property
    def tags(self) -> list[str]: ...
    @property
    def doubtful_tags(self) -> list[str]: ...


class _Folder(NamedTuple):
    path: str  # folded, from the outermost vault, between slashes
    rules: tuple[Rules, ...]  # its own and its ancestors', innermost first
    is_excluded: bool


class Policy:
    """One state of the rules. `Vault.policy` gives the present one."""

    def __init__(self, vault: Path, files: SettingsFiles) -> None:
        self.vault, self.files = vault, files
        self.excluded_tags: set[str] = set()
        self.closed_vaults: set[str] = set()  # folders that are left out because they have exclusions of their own
        self._root = os.path.join(vault, "")
        self._remembered = files.remembered_folders
        self._lock = threading.RLock()
        self._found: dict[str, Settings] = {}  # by folder, which is empty or ends with a slash
        self._rules: dict[str, Rules] = {}
        self._folders: dict[str, _Folder] = {}
        self._looked_in: set[str] = set()
        self._matched_tags: set[str] = set()
        self._verdicts: dict[str, tuple[Stamp, bool]] = {}

        self._top = self._enter_vault()
        self.settings = self._found[""]
        self.file_types = files.default_types if self.settings.file_types is None else self.settings.file_types
        self._take_stock()
        for prefix in sorted(self._remembered):
            if not prefix.startswith(("../", "/")):
                self._folder(prefix)

    @classmethod
    def load(cls, vault: Path, *, accept_loss: bool = False) -> "Policy":
        """With `accept_loss`, a file of rules that has vanished or emptied no longer keeps its last rules."""
        return cls(vault, SettingsFiles(vault, accept_loss=accept_loss))

    def look_again(self) -> None:
        """From now on, notice the files of rules that have appeared in subfolders."""
        self._looked_in = set()

    def look_in(self, prefix: str, *, is_marked: bool = False) -> None:
        """Take up the rules of a subfolder and its ancestors. `is_marked` says that it is known to have settings."""
        if is_marked:
            self._remembered.add(prefix)
            self._looked_in.discard(prefix)
        self._folder(prefix)

    def allows(self, path: str) -> bool:
        """Whether the rules about paths and file types let this file through."""
        return self.allows_path(path) and (path.endswith(".md") or self.reads(path) or not optional_type(path))

    def allows_path(self, path: str, *, may_be_template: bool = False) -> bool:
        path = path.replace(os.sep, "/")
        if path.startswith((".", "/")) or "/." in path or "//" in path or os.path.splitdrive(path)[0]:
            return False
        at = path.rfind("/") + 1
        folder = self._folder(path[:at])
        if folder.is_excluded or not folder.rules:
            return not folder.is_excluded
        entry = folder.path + fold(path[at:])
        is_template = not may_be_template and any(rules.is_template(entry) for rules in folder.rules)
        return not is_template and not _is_excluded(folder.rules, entry, is_folder=False)

    def allows_folder(self, path: str) -> bool:
        return self.allows(f"{path.rstrip('/')}/note.md")

    def reads(self, path: str) -> bool:
        """Whether files of this type are notes in this vault."""
        return path.lower().endswith(NOTE_SUFFIXES) or optional_type(path) in self.file_types

    def allows_tags(self, note: Tagged) -> bool:
        if not self.excluded_tags:
            return True
        matched = self.excluded_tags.intersection(it for tag in note.tags + note.doubtful_tags for it in lineage(tag))
        self._matched_tags |= matched
        return not matched

    def allows_file(self, path: str) -> bool:
        """Every kind of rule, applied to the file as it is on disk now. A missing file is judged by its path."""
        return self.allows(path) and (not self.excluded_tags or self.allows_content(path) is not False)

    def allows_content(
        self, path: str, cleared: int | None = None, hasher: Callable[[str, str], int] | None = None
    ) -> bool | None:
        """Whether the file has no excluded tag now; None if it is missing. It is read again only once it changes.

        Content whose hash is `cleared` is known to have none. `hasher` takes a path and its file.
        """
        file = self._root + path if path.isascii() else os.fspath(real_file(self.vault, path))
        stamp = file_stamp(file, is_expected=True)
        if stamp is None:
            return None
        known = self._verdicts.get(path)
        if known is None or known[0] != stamp:
            try:
                is_cleared = cleared is not None and cleared == (hasher(path, file) if hasher else hash_file(file))
                known = self._verdicts[path] = (stamp, is_cleared or self._has_allowed_tags(file, path))
            except (OSError, Unindexable):
                return False
        return known[1]

    def idle_rules(self, paths: Iterable[str]) -> list[tuple[str, str]]:
        """The source and text of rules that match none of these files, or no note judged so far: typing mistakes."""
        own = [rules for prefix, rules in sorted(self._rules.items()) if not prefix.startswith("../")]
        folded = [self._top.path + fold(path) for path in paths] if own else []
        tags = [(CONFIG, tag) for tag in self.settings.exclude_tags if _bare(tag) not in self._matched_tags]
        return [idle for rules in own for idle in rules.idle(folded)] + tags

    def _has_allowed_tags(self, file: str, path: str) -> bool:
        from enzyme.vault.readers.dispatch import read_note

        return not os.path.isfile(file) or self.allows_tags(read_note(file, path))

    def _enter_vault(self) -> _Folder:
        """A folder of a vault can be compiled alone, and the rules of every vault around it still hold."""
        chain = [self.vault.resolve()]
        while not chain[-1].name.startswith(".") and chain[-1].parent != chain[-1]:  # no vault includes a dot-folder
            chain.append(chain[-1].parent)
        folder = None
        for height, location in reversed(list(enumerate(chain))):
            prefix = "../" * height
            if not prefix or self._is_marked(prefix, os.path.join(location, "")):
                self._found[prefix] = settings = self.files.of(prefix, location)
                self.excluded_tags.update(map(_bare, settings.exclude_tags))
            if folder:
                folder = self._enter(folder, location.name, prefix)
            elif prefix in self._found:
                folder = self._with_own_rules(_Folder("/", (), False), prefix)
        assert folder is not None
        return folder

    def _folder(self, prefix: str) -> _Folder:
        if not prefix:
            return self._top
        if prefix in self._looked_in and (known := self._folders.get(prefix)):
            return known
        with self._lock:
            looked_in, parent = self._looked_in, self._top
            for path in lineage(prefix[:-1]):
                parent = self._subfolder(parent, path + "/", path + "/" in looked_in)
                looked_in.add(path + "/")
            return parent

    def _subfolder(self, parent: _Folder, prefix: str, has_looked: bool) -> _Folder:
        folder = self._folders.get(prefix) or self._enter(parent, prefix[:-1].rpartition("/")[2], prefix)
        if not (has_looked or folder.is_excluded or prefix in self._found) and self._adopt(prefix):
            self._folders = {path: it for path, it in self._folders.items() if not path.startswith(prefix)}
            folder = self._with_own_rules(folder, prefix)
        self._folders[prefix] = folder
        return folder

    def _adopt(self, prefix: str) -> bool:
        """Read a subfolder's settings, if it has any."""
        location = self._root + prefix if prefix.isascii() else os.path.join(real_file(self.vault, prefix[:-1]), "")
        if not (self._is_marked(prefix, location) and os.path.isdir(location)):
            return False
        found = self.files.of(prefix, Path(location))
        if found.exclude or found.include or found.exclude_tags or found.obsidian_filters:
            self.closed_vaults.add(prefix)
        self._found[prefix] = Settings(ignore_lines=found.ignore_lines)
        self._take_stock()
        return True

    def _is_marked(self, prefix: str, location: str) -> bool:
        return prefix in self._remembered or any(os.access(location + mark, os.F_OK) for mark in VAULT_MARKS)

    def _enter(self, parent: _Folder, name: str, prefix: str) -> _Folder:
        entry = parent.path + fold(name)
        is_excluded = parent.is_excluded or _is_excluded(parent.rules, entry, is_folder=True)
        folder = _Folder(f"{entry}/", parent.rules, is_excluded or f"{entry}/".endswith(_LOGSEQ_COPIES))
        return self._with_own_rules(folder, prefix)

    def _with_own_rules(self, folder: _Folder, prefix: str) -> _Folder:
        if prefix in self.closed_vaults:
            return folder._replace(is_excluded=True)
        if prefix not in self._found or not any(_path_rules(self._found[prefix])):
            return folder
        self._rules[prefix] = Rules(folder.path, prefix, self._found[prefix])
        return folder._replace(rules=(self._rules[prefix], *folder.rules))

    def _take_stock(self) -> None:
        self.has_rules = self.files.has_rules()
        by_folder = [(prefix, _path_rules(it)) for prefix, it in sorted(self._found.items()) if any(_path_rules(it))]
        state = (by_folder, sorted(self.closed_vaults), sorted(self.excluded_tags))
        # Empty when there are no rules. It covers the subfolders that have been looked in, and those remembered.
        self.fingerprint = ""
        if any(state) or self.settings.file_types is not None:
            described = ascii((state, self._top.path, self.settings.file_types))
            self.fingerprint = xxhash.xxh3_128_hexdigest(described.encode())


def _is_excluded(layers: tuple[Rules, ...], entry: str, *, is_folder: bool) -> bool:
    """The deepest ignore file with a say decides, as in git. A `!` there cannot undo a rule from another source."""
    is_ignored = None
    for rules in layers:
        if rules.excludes(entry, is_folder):
            return True
        if is_ignored is None:
            is_ignored = rules.ignores(entry, is_folder)
    return bool(is_ignored)


def _path_rules(settings: Settings) -> list[list[str]]:
    sources = (settings.include, settings.exclude, settings.ignore_lines, settings.obsidian_filters, settings.templates)
    return [list(source) for source in sources]


def _bare(tag: str) -> str:
    return fold(tag).strip("#/")
