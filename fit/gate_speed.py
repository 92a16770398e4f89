"""What profiling a large project costs: at first, after a restart, after one edit, and for each lesson.

python fit/gate_speed.py [FILES]
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from hippo_node.model import new_memory
from hippo_node.project.profile import Profiler
from hippo_node.sharing.gate.examine import examine

BODY = "        total = sum(row.amount for row in rows if row.is_open)\n" * 10
LESSON = "Python's requests library has no default timeout, so a slow server blocks the call forever."


def write_tree(root: Path, files: int) -> None:
    """Python files of 2 KB, a hundred to a folder, each with four definitions of its own."""
    for number in range(files):
        file = root / f"area_{number // 10_000}/part_{number // 100}/ledger_{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        methods = (f"    def {verb}_batch_{number}(self, rows):\n{BODY}" for verb in ("open", "settle", "close"))
        file.write_text(f"class Ledger{number}:\n{''.join(methods)}")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)


def cpu_seconds(job: Callable[[], object]) -> float:
    """Git's time included."""

    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    job()
    return used() - before


def measure(root: Path, cache: Path) -> None:
    floor = cpu_seconds(lambda: all(file.read_bytes() for file in root.rglob("*.py")))
    profiler = Profiler(root, cache)
    seconds = {"first profile": cpu_seconds(Profiler(root, cache).current)}
    seconds["after a restart"] = cpu_seconds(profiler.current)
    seconds["nothing changed"] = cpu_seconds(profiler.current)
    (root / "area_0/part_0/ledger_0.py").write_text("class Journal0: ...\n")
    seconds["one file changed"] = cpu_seconds(profiler.current)
    seconds["the stack alone"] = cpu_seconds(profiler.stack)
    draft, profiles = new_memory(LESSON, datetime.now(UTC), written_by="person"), [profiler.current()]
    seconds["one lesson"] = cpu_seconds(lambda: [examine(draft, profiles) for _ in range(100)]) / 100
    for name, taken in {"reading every file": floor, **seconds}.items():
        print(f"{name}: {taken * 1000:,.1f} ms, {taken / floor:.2f}×")
    print(f"cache: {sum(file.stat().st_size for file in cache.iterdir()) / 1e6:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_tree(Path(scratch, "project"), int(sys.argv[1]) if sys.argv[1:] else 100_000)
        measure(Path(scratch, "project"), Path(scratch, "cache"))
