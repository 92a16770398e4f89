"""What another process uses, on Linux."""

import ctypes
import os
import resource
import time
from pathlib import Path

from tests.machines import Shell


def node_pid(project: Shell) -> int:
    return project.json("node", "status")["pid"]


def megabytes(pid: int, kind: str) -> float:
    """Resident now (VmRSS, which is RssAnon and RssFile) or at its peak (VmHWM). 0 once the process has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{kind}:")) * 1024 / 1e6


def reset_peak(pid: int) -> float:
    """Start the peak again from now, and return it."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return megabytes(pid, "VmHWM")


def children_cpu_seconds() -> float:
    """Of all the processes that this one has waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(pid: int) -> float:
    """To the nanosecond, and with the threads that have ended."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)
