"""Timing that shares the machine's mood between the things compared."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

K = TypeVar("K")

Row = tuple[str, str, str]  # what was measured, the result, the target


def interleaved(jobs: Mapping[K, Callable[[int], object]], rounds: int) -> dict[K, float]:
    """The median seconds of each job. They take turns, and each is told the round. The first round only warms up."""
    seconds: dict[K, list[float]] = {name: [] for name in jobs}
    for turn in range(rounds + 1):
        for name, job in jobs.items():
            started = time.perf_counter()
            job(turn)
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(taken[1:]) for name, taken in seconds.items()}


def python(code: str) -> Callable[[int], object]:
    """A floor: what starting Python and running this costs."""
    return lambda turn: subprocess.run([sys.executable, "-c", code], check=True)


def ratio(seconds: float, floor: float) -> str:
    return f"{seconds / floor:.2f}× ({seconds * 1000:,.0f} ms, against {floor * 1000:,.0f})"
