"""A file goes in and the hash of its content comes out. A file whose stats have not changed is not read."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgpack
import xxhash

from enzyme.system import change_stamp, write_atomically
from enzyme.vault.files import content_hash, read_content
from enzyme.vault.location import cache_folder

# A file written twice within its file system's clock tick can keep the same stats.
SETTLING_NS = 2_000_000_000


def hash_file(file: str) -> int:
    return content_hash(read_content(file))


def path_key(path: str) -> int:
    """Stands for a path in the cache, since the note may be excluded."""
    return xxhash.xxh3_64_intdigest(path.encode(errors="replace"))


class FileHashes:
    def __init__(self, vault: Path) -> None:
        self._file = cache_folder(vault) / "stats.msgpack"
        self._known = self._load()
        self._seen: dict[int, tuple[int, ...]] = {}  # by path: its stats, then its hash
        self._settled_before = time.time_ns() - SETTLING_NS

    def of(self, path: str, file: str, stat: os.stat_result | None = None) -> int:
        """Raises OSError or Unindexable."""
        key, stamp = path_key(path), change_stamp(file, stat or os.stat(file))
        known = self._known.get(key)
        digest = known[-1] if known and known[:-1] == stamp else hash_file(file)
        _, _, changed_ns, _ = stamp
        if changed_ns < self._settled_before:
            self._seen[key] = (*stamp, digest)
        return digest

    def save(self) -> None:
        if self._seen != self._known:
            with suppress(OSError):  # they only save time
                write_atomically(self._file, [msgpack.packb(self._seen)])

    def _load(self) -> dict[int, tuple[int, ...]]:
        try:
            return dict(msgpack.unpackb(self._file.read_bytes(), use_list=False, strict_map_key=False))
        except (OSError, ValueError, TypeError):
            return {}
