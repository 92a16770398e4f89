"""Whole commands against a running node, a cold one and idle ones."""

import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.other import IMPORT_SECONDS, other_project
from bench.plot import draw
from bench.stores import Stores
from bench.timing import Row, interleaved, python, ratio
from tests.machines import Shell

FLOOR = "import grpc, click, google.protobuf.timestamp_pb2"
EVERYDAY = ("recall", "context", "remember")
WARM_TARGETS = {10_000: "1.5×", 100_000: "1.75×"}
MEMORY_TARGETS = {10_000: "250 MB", 100_000: "400 MB"}
NEW_MEMORIES = 10
IDLE_NODES, IDLE_SECONDS = 10, 20


def query_of(text: str) -> str:
    return " ".join(text.split()[:8])


def warm(stores: Stores, sizes: list[int], *, other: Path | None = None, plot: Path | None = None) -> Iterator[Row]:
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for size in sizes:
        with stores.project(size) as project:
            project.run("embed")
            seconds = interleaved({"floor": python(FLOOR), **_everyday_commands(project.run, stores.spare)}, rounds=30)
            for name in EVERYDAY:
                yield f"Warm `{name}` at {size:,}", ratio(seconds[name], seconds["floor"]), WARM_TARGETS.get(size, "")
                curves[name][size] = seconds[name]
            yield (
                f"Node memory at {size:,}",
                f"{megabytes(node_pid(project), 'Rss'):.0f} MB",
                MEMORY_TARGETS.get(size, ""),
            )
    if other:
        yield from _other_tool(other, stores, sizes, curves)
    if plot:
        draw(curves, plot)


def _other_tool(program: Path, stores: Stores, sizes: list[int], curves: dict[str, dict[int, float]]) -> Iterator[Row]:
    """It stops at the first size that the tool cannot load, or plainly could not, within the time allowed."""
    seconds_a_row = 0.0
    for size in sizes:
        if seconds_a_row * size > IMPORT_SECONDS:
            yield f"Other tool at {size:,}", f"not run: its import would take over {IMPORT_SECONDS} s", ""
            return
        started = time.perf_counter()
        try:
            with other_project(program, stores.texts(size)) as run:
                seconds_a_row = (time.perf_counter() - started) / size
                seconds = interleaved({"floor": python(FLOOR), **_everyday_commands(run, stores.spare)}, rounds=3)
        except subprocess.TimeoutExpired as slow:
            yield f"Other tool at {size:,}", f"`{slow.cmd[1]}` took over {slow.timeout:.0f} s", ""
            return
        for name in EVERYDAY:
            yield f"Other tool's `{name}` at {size:,}", ratio(seconds[name], seconds["floor"]), ""
            curves[f"{name}, other tool"][size] = seconds[name]


def cold(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    def first_answer(project: Shell) -> float:
        project.run("node", "stop")
        started = time.perf_counter()
        project.run("recall", "--no-reinforce", "--", query_of(stores.spare[0]))
        return time.perf_counter() - started

    with stores.project(sizes[0]) as small, stores.project(sizes[-1]) as large:
        seconds = _medians(first_answer, [small, large])
    yield f"First answer from a cold node at {sizes[-1]:,}, against {sizes[0]:,}", ratio(*seconds[::-1]), "1.5×"


def sleep(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    def night(project: Shell) -> float:
        for _ in range(NEW_MEMORIES):
            project.run("remember", "--", next(unused[project]))
        project.run("embed")
        started = time.perf_counter()
        project.run("sleep")
        return time.perf_counter() - started

    with stores.project(sizes[-2]) as small, stores.project(sizes[-1]) as large:
        unused = {project: iter(stores.spare) for project in (small, large)}
        seconds = _medians(night, [small, large])
    yield (
        f"Sleep after {NEW_MEMORIES} new memories at {sizes[-1]:,}, against {sizes[-2]:,}",
        ratio(*seconds[::-1]),
        "2×",
    )


def idle(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    with ExitStack() as cleanup:
        projects = [cleanup.enter_context(stores.project(sizes[0])) for _ in range(IDLE_NODES)]
        for project in projects:
            project.run("recall", "--", query_of(stores.spare[0]))
            project.run("embed")
        pids = [node_pid(project) for project in projects]
        time.sleep(3)
        before = sum(map(_cpu_seconds, pids))
        time.sleep(IDLE_SECONDS)
        used = sum(map(_cpu_seconds, pids)) - before
        memory = sum(megabytes(pid, "Pss") for pid in pids)
    yield f"{IDLE_NODES} idle nodes, CPU", f"{used / IDLE_SECONDS:.2%} of one core", "none measurable"
    yield f"{IDLE_NODES} idle nodes, memory with shared pages counted once", f"{memory:,.0f} MB", ""


def _everyday_commands(hippo: Callable[..., object], texts: list[str]) -> dict[str, Callable[[int], object]]:
    def run(command: str, words: Callable[[str], str], turn: int) -> None:
        hippo(command, "--", words(texts[turn]))

    return {command: partial(run, command, str if command == "remember" else query_of) for command in EVERYDAY}


def _medians(measure: Callable[[Shell], float], projects: list[Shell], rounds: int = 7) -> list[float]:
    """For work that has a preparation which must not count. The first round only warms up."""
    taken = [[measure(project) for project in projects] for _ in range(rounds + 1)][1:]
    return [sorted(seconds)[rounds // 2] for seconds in zip(*taken, strict=True)]


def node_pid(project: Shell) -> int:
    return project.json("node", "status")["pid"]


def megabytes(pid: int, kind: str) -> float:
    """From Linux's /proc."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{kind}:")) * 1024 / 1e6


def _cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9
