"""How many threads are worth starting."""

import functools
import os
import sys
from contextlib import suppress
from pathlib import Path

_LINUX_DEVICES = Path("/sys/devices")
_LINUX_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_EFFICIENCY_CAPACITY_SHARE = 0.6  # an Arm core with less than this share of the best one's capacity is a little core


def usable_cores() -> int:
    """The logical cores that this process may run on, within its container's CPU quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    try:
        quota, period = _LINUX_QUOTA.read_text(encoding="ascii").split()
        return max(1, min(cores, round(int(quota) / int(period))))
    except (OSError, ValueError):
        return cores


@functools.cache
def performance_cores() -> int:
    """The physical performance cores among them.

    Threads that multiply matrices wait for the slowest, so SMT siblings and efficiency cores only hold them back.
    """
    cores = 0
    with suppress(OSError, ValueError):
        if sys.platform == "win32":
            from enzyme.system import windows

            classes = windows.core_efficiency_classes()
            cores = classes.count(max(classes))
        elif sys.platform == "darwin":
            cores = _sysctl("hw.perflevel0.physicalcpu") or _sysctl("hw.physicalcpu")
        elif sys.platform == "linux":
            cores = linux_performance_cores(_LINUX_DEVICES, os.sched_getaffinity(0))
    return min(cores, usable_cores()) or usable_cores()


def linux_performance_cores(devices: Path, allowed: set[int]) -> int:
    """Counted from sysfs, among the `allowed` logical cores."""

    def attribute(cpu: int, name: str) -> str:
        return (devices / f"system/cpu/cpu{cpu}" / name).read_text(encoding="ascii").strip()

    fast = allowed
    if (intel_performance := devices / "cpu_core/cpus").is_file():
        fast = allowed & _cpu_list(intel_performance.read_text(encoding="ascii")) or allowed
    else:
        with suppress(FileNotFoundError):
            capacities = {cpu: int(attribute(cpu, "cpu_capacity")) for cpu in allowed}
            least = _EFFICIENCY_CAPACITY_SHARE * max(capacities.values())
            fast = {cpu for cpu in allowed if capacities[cpu] >= least}
    return len({attribute(cpu, "topology/thread_siblings_list") for cpu in fast})


def _cpu_list(text: str) -> set[int]:
    """The numbers in a list such as 0-3,8."""
    spans = [span.split("-") for span in text.strip().split(",")]
    return {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}


def _sysctl(name: str) -> int:
    """0 if this Mac has no such number."""
    import ctypes

    value = ctypes.c_int(0)
    size = ctypes.c_size_t(ctypes.sizeof(value))
    ctypes.CDLL(None).sysctlbyname(name.encode(), ctypes.byref(value), ctypes.byref(size), None, ctypes.c_size_t(0))
    return value.value
