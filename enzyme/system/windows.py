"""The Win32 calls that Python's library lacks. Only the rest of this package imports it, and only on Windows."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import wintypes
from pathlib import Path

assert sys.platform == "win32"

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateFileW.restype = _kernel32.OpenProcess.restype = _kernel32.CreateJobObjectW.restype = wintypes.HANDLE

_INVALID_HANDLE = wintypes.HANDLE(-1).value
_FILE_READ_ATTRIBUTES = 0x80
_FILE_SHARE_EVERYTHING = 0x7
_OPEN_EXISTING = 3
_FILE_FLAG_BACKUP_SEMANTICS = 0x02000000  # lets a folder be opened too
_FILE_BASIC_INFO = 0
_REPLACEFILE_IGNORE_MERGE_ERRORS = 0x2
_TICKS_BEFORE_1970 = 116_444_736_000_000_000  # a tick is 100 ns, counted from 1601

_PROCESS_TERMINATE = 0x1
_PROCESS_SET_QUOTA = 0x100
_PROCESS_SET_INFORMATION = 0x200
_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
_ERROR_ACCESS_DENIED = 5
_STILL_ACTIVE = 259
_IDLE_PRIORITY_CLASS = 0x40
_JOB_PROCESS_ID_LIST = 3
_JOB_EXTENDED_LIMITS = 9
_JOB_LIMIT_KILL_ON_CLOSE = 0x2000
_MOST_PROCESSES_IN_A_JOB = 64
_RELATION_PROCESSOR_CORE = 0


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the fields that stay zero grouped."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("active_process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priority_and_scheduling", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory_limits", ctypes.c_size_t * 4),
    )


class _JobProcesses(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST."""

    _fields_ = (
        ("assigned", wintypes.DWORD),
        ("listed", wintypes.DWORD),
        ("ids", ctypes.c_size_t * _MOST_PROCESSES_IN_A_JOB),
    )


class Job:
    """A process and its descendants. Windows ends them when the job's handle closes, as it does at our exit."""

    def __init__(self, process_id: int) -> None:
        self._handle = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
        limits = _JobLimits(flags=_JOB_LIMIT_KILL_ON_CLOSE)
        size = ctypes.sizeof(limits)
        _kernel32.SetInformationJobObject(self._handle, _JOB_EXTENDED_LIMITS, ctypes.byref(limits), size)
        with _process(process_id, _PROCESS_SET_QUOTA | _PROCESS_TERMINATE) as process:
            _kernel32.AssignProcessToJobObject(self._handle, process)

    def lower_priority(self) -> None:
        """Of every process in it: a virtual environment's python.exe only launches the real one."""
        members = _JobProcesses()
        size = ctypes.sizeof(members)
        if self._handle:
            _kernel32.QueryInformationJobObject(self._handle, _JOB_PROCESS_ID_LIST, ctypes.byref(members), size, None)
        for process_id in members.ids[: members.listed]:
            with _process(process_id, _PROCESS_SET_INFORMATION) as process:
                _kernel32.SetPriorityClass(process, _IDLE_PRIORITY_CLASS)

    def close(self) -> None:
        if self._handle:
            _kernel32.CloseHandle(self._handle)
            self._handle = wintypes.HANDLE()


def is_running(process_id: int) -> bool:
    with _process(process_id, _PROCESS_QUERY_LIMITED_INFORMATION) as process:
        if not process:
            return ctypes.get_last_error() == _ERROR_ACCESS_DENIED
        exit_code = wintypes.DWORD()
        _kernel32.GetExitCodeProcess(process, ctypes.byref(exit_code))
        return exit_code.value == _STILL_ACTIVE


def change_time_ns(path: str | os.PathLike[str]) -> int:
    """NTFS's ChangeTime, or 0 where it cannot be had. Asking does not download a cloud placeholder."""
    opened = _kernel32.CreateFileW(
        os.fspath(path),
        _FILE_READ_ATTRIBUTES,
        _FILE_SHARE_EVERYTHING,
        None,
        _OPEN_EXISTING,
        _FILE_FLAG_BACKUP_SEMANTICS,
        None,
    )
    if opened == _INVALID_HANDLE:
        return 0
    handle, info = wintypes.HANDLE(opened), (ctypes.c_int64 * 5)()
    _kernel32.GetFileInformationByHandleEx(handle, _FILE_BASIC_INFO, info, ctypes.sizeof(info))
    _kernel32.CloseHandle(handle)
    _created, _accessed, _written, changed, _attributes = info
    return max(int(changed) - _TICKS_BEFORE_1970, 0) * 100


def replace_keeping_attributes(path: Path, draft: Path) -> None:
    """Move `draft` to `path`, with the old file's creation time, permissions and named streams."""
    if not _kernel32.ReplaceFileW(str(path), str(draft), None, _REPLACEFILE_IGNORE_MERGE_ERRORS, None, None):
        os.replace(draft, path)  # a failure can come after the old file is gone, so the draft must go in


def core_efficiency_classes() -> list[int]:
    """One number for each physical core. Higher is faster."""
    size = wintypes.DWORD(0)
    _kernel32.GetLogicalProcessorInformationEx(_RELATION_PROCESSOR_CORE, None, ctypes.byref(size))
    records = ctypes.create_string_buffer(size.value)
    if not _kernel32.GetLogicalProcessorInformationEx(_RELATION_PROCESSOR_CORE, records, ctypes.byref(size)):
        raise ctypes.WinError(ctypes.get_last_error())
    classes, offset = [], 0
    while offset < size.value:
        _relation, record_size, _flags, efficiency_class = struct.unpack_from("<IIBB", records, offset)
        classes.append(efficiency_class)
        offset += record_size
    return classes


@contextmanager
def _process(process_id: int, access: int) -> Iterator[wintypes.HANDLE]:
    """A null handle if the process cannot be opened."""
    handle = wintypes.HANDLE(_kernel32.OpenProcess(access, False, process_id))
    try:
        yield handle
    finally:
        if handle:
            _kernel32.CloseHandle(handle)
