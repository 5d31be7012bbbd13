"""A policy goes in, and the vault's present files come out, found without reading those that have not changed."""

import os
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import msgpack
import xxhash

from enzyme.system import is_link
from enzyme.vault.files import Unindexable, optional_type
from enzyme.vault.hashes import FileHashes
from enzyme.vault.location import link_consent, portable_name
from enzyme.vault.policy import Policy
from enzyme.vault.settings import CONFIG, IGNORE_FILE, VAULT_MARKS

MAX_FOLDER_DEPTH = 100
CLOSED_VAULT = "a vault with exclusions of its own; compile it by itself"

_PLACEHOLDER = ".icloud"  # iCloud leaves `.NAME.icloud` in place of a file that it has not downloaded
_SETTINGS_NAMES = (*VAULT_MARKS, f".{IGNORE_FILE}{_PLACEHOLDER}")
_LIBRARY_FOLDERS = ("node_modules", "site-packages")
_WORD_LOCK_FILE = "~$"
_LONGEST_SUFFIX = 12
_UNIX_EPOCH_DAY = 719163
_SECONDS_A_DAY = 86400
_EARLIEST_BIRTH = 631_152_000  # 1990
_LATEST_TIMESTAMP = 1 << 33  # every system's localtime can take it


class SourceFile(NamedTuple):
    location: str
    content_hash: int
    day: int  # of its last change, as a date ordinal in the local time zone
    first_day: int  # of its creation, where the file system records that and it is earlier


class Scan:
    """Paths are vault-relative, with composed accents. Dot-files are never seen."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.files: dict[str, SourceFile] = {}
        self.excluded: list[str] = []
        self.skipped: dict[str, str] = {}
        self.unreadable: dict[str, str] = {}  # files, and folders with a closing slash
        self.unread_types: Counter[str] = Counter()  # the other files, by their suffix
        self.hashes = FileHashes(policy.vault)
        self._followed = [policy.vault.resolve()]
        self._walk(os.fspath(policy.vault), "", is_support=False)
        self.skipped |= dict.fromkeys(sorted(policy.closed_vaults), CLOSED_VAULT)

    def fingerprint(self) -> str:
        """Equal for two scans exactly when they would compile to the same notes."""
        files = [(path, file.content_hash, file.day) for path, file in sorted(self.files.items())]
        state = (files, sorted(self.skipped.items()), sorted(self.unreadable.items()))
        return xxhash.xxh3_128_hexdigest(msgpack.packb((state, self.policy.fingerprint, self.policy.settings)))

    def warnings(self) -> list[tuple[str, str]]:
        """About the settings, once the policy has judged every note: the file, and what is wrong in it."""
        return self.losses() + self.mistakes()

    def losses(self) -> list[tuple[str, str]]:
        message = "it is missing or empty, so its last rules still hold. Restore it, or run `enzyme init` to drop them."
        return [(file, message) for file in self.policy.files.lost]

    def mistakes(self) -> list[tuple[str, str]]:
        idle = self.policy.idle_rules([*self.excluded, *self.files])
        unheeded = [(CONFIG, warning) for warning in self.policy.settings.warnings]
        return unheeded + [(source, f"the rule {text!r} matches no note.") for source, text in idle]

    def _walk(self, folder: str, prefix: str, *, is_support: bool) -> None:
        """In a support folder, such as a saved page's `_files`, text and HTML belong to programs."""
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError as error:
            if not prefix:
                raise
            self._report(self.unreadable, prefix, error.strerror or str(error))
            return
        self.policy.look_in(prefix, is_marked=any(name in entries for name in _SETTINGS_NAMES))
        for name, entry in sorted(entries.items()):
            path = prefix + portable_name(name)
            if name[0] == ".":
                if name.endswith(_PLACEHOLDER) and self.policy.reads(absent := name[1 : -len(_PLACEHOLDER)]):
                    self._report(self.unreadable, prefix + portable_name(absent), "iCloud has not downloaded it")
            elif is_link(entry) and not self._follows(path, entry):
                continue
            elif not entry.is_dir():
                is_by_product = (is_support or name.startswith(_WORD_LOCK_FILE)) and optional_type(name)
                if entry.is_file() and not is_by_product:
                    self._add(path, entry)
            elif prefix.count("/") < MAX_FOLDER_DEPTH:
                page = name.removesuffix("_files")
                is_of_page = page != name and (f"{page}.html" in entries or f"{page}.htm" in entries)
                self._walk(entry.path, path + "/", is_support=is_support or is_of_page or name in _LIBRARY_FOLDERS)
            else:
                self._report(self.skipped, path + "/", f"nested deeper than {MAX_FOLDER_DEPTH} folders")

    def _follows(self, path: str, link: os.DirEntry[str]) -> bool:
        target = Path(os.path.realpath(link.path))
        is_folder, is_note = os.path.isdir(target), self.policy.reads(path)
        if not os.path.exists(target) and link_consent(self.policy.vault).exists():
            # Perhaps a drive that is not mounted, whose notes are not to be forgotten.
            self._report(self.unreadable, path if is_note else path + "/", "its target is missing")
            return False
        if not os.path.exists(target):
            reason = "a symbolic link to nothing"
        elif not is_folder and not is_note:
            return False
        elif any(target.is_relative_to(seen) or seen.is_relative_to(target) for seen in self._followed):
            # Following it would loop, index notes twice, or lead round an exclusion.
            reason = "a symbolic link to a place that overlaps the vault"
        elif not link_consent(self.policy.vault).exists():
            reason = "a symbolic link out of the vault; pass --follow-links to index it"
        else:
            self._followed.append(target)
            return True
        self._report(self.skipped, path + "/" if is_folder else path, reason)
        return False

    def _add(self, path: str, entry: os.DirEntry[str]) -> None:
        is_allowed = self.policy.allows_path(path)
        if not self.policy.reads(path):
            suffix = os.path.splitext(path)[1].lower()
            if is_allowed and 1 < len(suffix) <= _LONGEST_SUFFIX:
                self.unread_types[suffix] += 1
            return
        if not is_allowed:
            self.excluded.append(path)
            return
        try:
            stat = entry.stat()
            digest = self.hashes.of(path, entry.path, stat)
        except Unindexable as reason:
            self.skipped[path] = str(reason)
        except OSError as error:
            self.unreadable[path] = error.strerror or str(error)
        else:
            if path in self.files:
                self.skipped[path] = "one of two files whose names differ only in encoding; rename one"
            day, born = _local_day(stat.st_mtime), getattr(stat, "st_birthtime", 0)
            # Finder dates a copy that it has not finished to 1984; some file systems give 0 or -1.
            first_day = min(day, _local_day(born)) if born > _EARLIEST_BIRTH else day
            self.files[path] = SourceFile(entry.path, digest, day, first_day)

    def _report(self, reasons: dict[str, str], path: str, reason: str) -> None:
        if self.policy.allows_folder(path) if path.endswith("/") else self.policy.allows(path):
            reasons[path] = reason


def _local_day(timestamp: float) -> int:
    seconds = min(max(int(timestamp), 0), _LATEST_TIMESTAMP)
    return _UNIX_EPOCH_DAY + (seconds + time.localtime(seconds).tm_gmtoff) // _SECONDS_A_DAY
