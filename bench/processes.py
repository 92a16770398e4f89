"""What a process uses, from Linux's /proc."""

from pathlib import Path

from tests.machines import Shell

_FILES = {"VmRSS": "status", "VmHWM": "status", "Pss": "smaps_rollup"}


def node_pid(project: Shell) -> int:
    return project.json("node", "status")["pid"]


def megabytes(pid: int, kind: str) -> float:
    """Resident now (VmRSS), at its peak (VmHWM), or with shared pages divided (Pss). 0 once the process has ended."""
    lines = Path(f"/proc/{pid}", _FILES[kind]).read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{kind}:")) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
