"""Writing files whole or not at all, reading them as snapshots, and telling when they have changed."""

import errno
import mmap
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from enzyme.system.processes import is_running

T = TypeVar("T")

IN_USE_SECONDS = 5  # how long Windows is given to let go of a file that a reader or a virus scanner has open
_IN_USE_POLL_SECONDS = 0.01
_DRAFT_NAME = re.compile(r"\.(\d{1,9})-[0-9a-f]{8}\.draft")  # the number is the writer's process ID


def write_atomically(path: Path, pieces: Iterable[bytes | memoryview], mode: int = 0o600) -> None:
    """Replace `path` in one step, so that a reader or a crash sees the old file or the new one."""
    with _draft_for(path, pieces, mode) as draft:
        _once_free(lambda: os.replace(draft, path))


def create_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Make `path` appear whole. Raises FileExistsError, and changes nothing, if the name is taken."""
    with _draft_for(path, [data], mode) as draft:
        if sys.platform == "win32":
            _once_free(lambda: os.rename(draft, path))  # here a rename never replaces
        else:
            try:
                os.link(draft, path)
            except OSError:  # the name is taken, or the file system has no hard links
                path.touch(exist_ok=False)
                os.replace(draft, path)


def append_in_place(path: Path, data: bytes) -> None:
    """Add to the file itself, which keeps its hard links, owner and attributes. A failed write is undone."""
    with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags & ~os.O_CREAT)) as file:
        size = os.fstat(file.fileno()).st_size
        try:
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())
        except OSError:
            os.truncate(path, size)
            raise


def rewrite(path: Path, data: bytes) -> None:
    """Give an existing file new content, keeping its permissions, owner and attributes.

    This is atomic unless the file has other hard links, which a rename would leave with the old content.
    """
    old = path.stat()
    if old.st_nlink > 1:
        with path.open("r+b") as file:
            file.write(data)
            file.truncate()
            os.fsync(file.fileno())
        return
    with _draft_for(path, [data], 0o600) as draft:
        if sys.platform == "win32":
            from enzyme.system import windows

            _once_free(lambda: windows.replace_keeping_attributes(path, draft))
        else:
            import shutil

            with suppress(PermissionError):  # only root may give a file away
                os.chown(draft, old.st_uid, old.st_gid)
            shutil.copystat(path, draft)
            os.utime(draft)
            os.replace(draft, path)


def remove_dead_drafts(folder: Path) -> None:
    """Delete what killed writers left in `folder`."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if (draft := _DRAFT_NAME.fullmatch(name)) and not is_running(int(draft[1])):
                (folder / name).unlink(missing_ok=True)


def open_to_read(path: Path) -> BinaryIO:
    """Open a file that another process may be replacing at this moment."""
    return _once_free(lambda: path.open("rb"))


def map_snapshot(file: BinaryIO, *, copy: bool = False) -> memoryview:
    """The whole of a file that is not empty, page-aligned, and unchanged when another file takes its name.

    Windows cannot replace a file while it is mapped, so there the snapshot is always a copy in memory.
    """
    if not copy and sys.platform != "win32":
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    memory = memoryview(mmap.mmap(-1, os.fstat(file.fileno()).st_size))
    file.seek(0)
    length = file.readinto(memory)  # type: ignore[attr-defined]
    return memory[:length].toreadonly()


def change_stamp(path: str | os.PathLike[str], status: os.stat_result) -> tuple[int, int, int, int]:
    """Size, modification time, change time and inode. An edit moves the change time even if it restores the rest."""
    if sys.platform == "win32":
        from enzyme.system import windows

        # Here st_ctime is the time of creation, and a directory listing gives no inode.
        return status.st_size, status.st_mtime_ns, windows.change_time_ns(path) or status.st_mtime_ns, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def is_link(place: Path | os.DirEntry[str]) -> bool:
    """Whether it is a symbolic link or a Windows junction."""
    if sys.platform == "win32":
        with suppress(OSError):
            status = place.lstat() if isinstance(place, Path) else place.stat(follow_symlinks=False)
            return stat.S_ISLNK(status.st_mode) or status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return place.is_symlink()


def is_broken_pipe(error: OSError) -> bool:
    """Whether the reader of our output has gone. Windows calls that an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return error.filename is None and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return error.errno == errno.EPIPE


@contextmanager
def _draft_for(path: Path, pieces: Iterable[bytes | memoryview], mode: int) -> Iterator[Path]:
    """A finished, flushed file beside `path`, for the block to move into place."""
    remove_dead_drafts(path.parent)
    draft = path.with_name(f".{os.getpid()}-{os.urandom(4).hex()}.draft")
    try:
        # The draft must stay writable, or Windows could not delete it.
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode | stat.S_IWUSR)) as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)
    if sys.platform != "win32":  # the new name is durable only once its folder is flushed
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _once_free(action: Callable[[], T]) -> T:
    """Windows denies access to a file that another process has open, usually for milliseconds."""
    deadline = time.monotonic() + IN_USE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
        time.sleep(_IN_USE_POLL_SECONDS)
