"""The file's envelope: magic, format version, a msgpack header, then aligned, checksummed sections."""

import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgpack
import xxhash

from enzyme.artifact.migrations import FORMAT_VERSION, upgraded_header
from enzyme.artifact.records import Header, decode
from enzyme.errors import EnzymeError
from enzyme.system import map_snapshot, open_to_read, write_atomically

MAGIC = b"\x89ENZYME\n"
ALIGNMENT = 64
MAX_HEADER_BYTES = 1 << 20

_PREAMBLE = struct.Struct("<8sIIQ")  # magic, version, the header's size and its checksum


class Damaged(EnzymeError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} is damaged: {cause}. Copy it again, or rebuild it with `enzyme refresh`.")


class NotAnIndex(EnzymeError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is not an enzyme index. Name another file, or rebuild it with `enzyme refresh`.")


class Container:
    """A mapped snapshot: it stays as it was when the file is replaced. A section is checked on first use."""

    def __init__(self, path: Path, *, may_be_cut: bool = False) -> None:
        self.path = path
        if not path.is_file():
            raise EnzymeError(f"There is no index at {path}. Run `enzyme init` in the vault, or pass --index FILE.")
        with open_to_read(path) as file:
            self.stat = os.fstat(file.fileno())
            self.version, header_size, checksum = self._read_preamble(file.read(_PREAMBLE.size))
            self._bytes = map_snapshot(file)
        self._body = _aligned(_PREAMBLE.size + header_size)
        padded = self._bytes[_PREAMBLE.size : self._body]
        if header_size > MAX_HEADER_BYTES or xxhash.xxh3_64_intdigest(padded) != checksum:
            raise Damaged(path, "its header is cut short or fails its checksum")
        try:
            self.raw_header = fields = msgpack.unpackb(padded[:header_size])
            self.header = decode(Header, upgraded_header(self.version, fields))
            self.sections = decode(dict[str, tuple[int, int, int]], fields["sections"])
        except (ValueError, TypeError, KeyError) as error:
            raise Damaged(path, f"its header is malformed ({error})") from None
        expected = self._body + sum(_aligned(size) for _, size, _ in self.sections.values())
        if len(self._bytes) != expected and not may_be_cut:
            raise Damaged(path, f"it has {len(self._bytes):,} bytes where there should be {expected:,}")
        self._checked: set[str] = set()

    def section(self, name: str) -> memoryview:
        if name not in self.sections:
            raise Damaged(self.path, f"it has no section {name}")
        offset, size, checksum = self.sections[name]
        padded = self._bytes[self._body + offset :][: _aligned(size)]
        if name not in self._checked and (offset % ALIGNMENT or xxhash.xxh3_64_intdigest(padded) != checksum):
            raise Damaged(self.path, f"section {name} fails its checksum")
        self._checked.add(name)
        return padded[:size]

    def unpack(self, packed: bytes | memoryview, shape: Any) -> Any:
        """A msgpack value from this file, checked against its declared `shape`."""
        try:
            return decode(shape, msgpack.unpackb(packed))
        except (ValueError, TypeError, KeyError) as error:
            raise Damaged(self.path, f"it holds a malformed record ({error})") from None

    def check_sections(self) -> None:
        for name in self.sections:
            self.section(name)

    def is_replaced(self) -> bool:
        return self._on_disk() != _identity(self.stat)

    def is_overwritten(self) -> bool:
        """Whether the mapped file itself was written to, as `cp` does. Reading it then could crash the process."""
        now = self._on_disk()
        return now[0] == self.stat.st_ino and now != _identity(self.stat)

    def _on_disk(self) -> tuple[int, int, int]:
        try:
            return _identity(os.stat(self.path))
        except OSError:
            return _identity(self.stat)  # a deleted file's snapshot is as good as ever

    def _read_preamble(self, preamble: bytes) -> tuple[int, int, int]:
        if not MAGIC.startswith(preamble[: len(MAGIC)]):
            raise NotAnIndex(self.path)
        if len(preamble) < _PREAMBLE.size:
            raise Damaged(self.path, "it is cut short")
        _, version, header_size, checksum = _PREAMBLE.unpack(preamble)
        if version > FORMAT_VERSION:
            raise EnzymeError(
                f"{self.path} has format {version}, newer than the format {FORMAT_VERSION} that this enzyme reads. "
                "Upgrade enzyme-digest."
            )
        if version < 1:
            raise Damaged(self.path, "it has no format version")
        return version, header_size, checksum


def write_container(path: Path, header: Header, sections: Mapping[str, bytes | memoryview], mode: int) -> None:
    pieces: list[bytes | memoryview] = []
    places, offset = {}, 0
    for name, content in sections.items():
        padding = bytes(-len(content) % ALIGNMENT)
        checksum = xxhash.xxh3_64(content)
        checksum.update(padding)
        places[name] = (offset, len(content), checksum.intdigest())
        pieces += [content, padding]
        offset += len(content) + len(padding)
    packed = msgpack.packb(header._asdict() | {"embedder": header.embedder._asdict(), "sections": places})
    padded = packed + bytes(-(_PREAMBLE.size + len(packed)) % ALIGNMENT)
    preamble = _PREAMBLE.pack(MAGIC, FORMAT_VERSION, len(packed), xxhash.xxh3_64_intdigest(padded))
    try:
        write_atomically(path, [preamble, padded, *pieces], mode)
    except OSError as error:
        raise EnzymeError(
            f"Cannot write {path}: {error.strerror}. Any earlier file is intact; free space or allow writing."
        ) from None


def _identity(stat: os.stat_result) -> tuple[int, int, int]:
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT
