"""A vault's present state, found without reading the files that have not changed."""

import os
import time
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgpack
import xxhash

from enzyme.system import write_atomically
from enzyme.vault.files import NOTE_SUFFIXES, Unindexable, content_hash, read_content
from enzyme.vault.location import cache_folder, link_consent
from enzyme.vault.policy import Policy
from enzyme.vault.settings import CONFIG, VAULT_MARKS, load_settings

MAX_FOLDER_DEPTH = 100
# A file written twice within its file system's clock tick can keep the same stats.
_SETTLING_NS = 2_000_000_000
_UNIX_EPOCH_DAY = 719163


class SourceFile(NamedTuple):
    location: str
    content_hash: int
    day: int  # of its last change, as a date ordinal in the local time zone


class Scan:
    """Paths are vault-relative, with composed accents. Dot-files are never seen."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.files: dict[str, SourceFile] = {}
        self.excluded: list[str] = []
        self.skipped: dict[str, str] = {}
        self.unreadable: dict[str, str] = {}  # files, and folders with a closing slash
        self._followed = [policy.vault.resolve()]
        self._stats_file = cache_folder(policy.vault) / "stats.msgpack"
        self._known = self._load_stats()
        self._stats: dict[int, tuple[int, ...]] = {}
        self._settled_before = time.time_ns() - _SETTLING_NS
        for path, entry in self._walk(os.fspath(policy.vault), ""):
            self._add(path, entry)

    def fingerprint(self) -> str:
        """Equal for two scans exactly when they would compile to the same notes."""
        files = [(path, file.content_hash, file.day) for path, file in sorted(self.files.items())]
        state = (files, sorted(self.skipped.items()), sorted(self.unreadable.items()))
        return xxhash.xxh3_128_hexdigest(msgpack.packb((state, self.policy.fingerprint, self.policy.settings)))

    def warnings(self) -> list[tuple[str, str]]:
        """About the settings, once the policy has judged every note: the file, and what is wrong in it."""
        idle = self.policy.idle_rules([*self.excluded, *self.files])
        unheeded = [(CONFIG, warning) for warning in self.policy.settings.warnings]
        return unheeded + [(source, f"the rule {text!r} matches no note.") for source, text in idle]

    def save_stats(self) -> None:
        if self._stats != self._known:
            with suppress(OSError):  # they only save time
                write_atomically(self._stats_file, [msgpack.packb(self._stats)])

    def _load_stats(self) -> dict[int, tuple[int, ...]]:
        try:
            return dict(msgpack.unpackb(self._stats_file.read_bytes(), use_list=False, strict_map_key=False))
        except (OSError, ValueError, TypeError):
            return {}

    def _walk(self, folder: str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            if not prefix:
                raise
            self._report(self.unreadable, prefix, error.strerror or str(error))
            return
        if prefix and any(it.name in VAULT_MARKS for it in entries) and load_settings(Path(folder)).has_exclusions:
            self._report(self.skipped, prefix, "a vault with exclusions of its own; compile it by itself")
            return
        for entry in entries:
            if entry.name[0] == ".":
                continue
            path = prefix + (entry.name if entry.name.isascii() else _portable(entry.name))
            if entry.is_symlink() and not self._follows(path, entry):
                continue
            if not entry.is_dir():
                if entry.name.lower().endswith(NOTE_SUFFIXES) and entry.is_file():
                    yield path, entry
            elif prefix.count("/") < MAX_FOLDER_DEPTH:
                yield from self._walk(entry.path, path + "/")
            else:
                self._report(self.skipped, path + "/", f"nested deeper than {MAX_FOLDER_DEPTH} folders")

    def _follows(self, path: str, link: os.DirEntry[str]) -> bool:
        target = Path(os.path.realpath(link.path))
        is_folder = os.path.isdir(target)
        if not os.path.exists(target) and link_consent(self.policy.vault).exists():
            # Perhaps a drive that is not mounted, whose notes are not to be forgotten.
            self._report(
                self.unreadable, path + "/" * (not path.lower().endswith(NOTE_SUFFIXES)), "its target is missing"
            )
            return False
        if not os.path.exists(target):
            reason = "a symbolic link to nothing"
        elif not is_folder and not path.lower().endswith(NOTE_SUFFIXES):
            return False
        elif any(target.is_relative_to(seen) or seen.is_relative_to(target) for seen in self._followed):
            # Following it would loop, index notes twice, or lead round an exclusion.
            reason = "a symbolic link to a place that overlaps the vault"
        elif not link_consent(self.policy.vault).exists():
            reason = "a symbolic link out of the vault; pass --follow-links to index it"
        else:
            self._followed.append(target)
            return True
        self._report(self.skipped, path + "/" * is_folder, reason)
        return False

    def _add(self, path: str, entry: os.DirEntry[str]) -> None:
        if not self.policy.allows(path):
            self.excluded.append(path)
            return
        try:
            stat = entry.stat()
            stamp = (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
            key = xxhash.xxh3_64_intdigest(path.encode())  # not the path: the note may turn out to be excluded
            known = self._known.get(key)
            digest = known[-1] if known and known[:-1] == stamp else content_hash(read_content(entry.path))
        except Unindexable as reason:
            self.skipped[path] = str(reason)
        except OSError as error:
            self.unreadable[path] = error.strerror or str(error)
        else:
            if stat.st_ctime_ns < self._settled_before:
                self._stats[key] = (*stamp, digest)
            if path in self.files:
                self.skipped[path] = "one of two files whose names differ only in encoding; rename one"
            self.files[path] = SourceFile(entry.path, digest, _local_day(stat.st_mtime))

    def _report(self, reasons: dict[str, str], path: str, reason: str) -> None:
        if self.policy.allows_folder(path) if path.endswith("/") else self.policy.allows(path):
            reasons[path] = reason


def _portable(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _local_day(timestamp: float) -> int:
    seconds = min(max(int(timestamp), 0), 1 << 33)
    return _UNIX_EPOCH_DAY + (seconds + time.localtime(seconds).tm_gmtoff) // 86400
