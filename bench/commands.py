"""Whole commands against a running node, a cold one and idle ones."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from bench.plot import Curves
from bench.processes import children_cpu_seconds, cpu_seconds, megabytes, node_pid
from bench.stores import Stores
from bench.timing import Row, interleaved, python, ratio
from tests.machines import Shell

FLOOR = "import grpc, click, google.protobuf.timestamp_pb2"
EVERYDAY = ("recall", "context", "remember")
WARM_TARGETS = {10_000: "1.5×", 100_000: "1.75×"}
MEMORY_TARGETS = {10_000: "180 MB", 100_000: "400 MB"}
NEW_MEMORIES = 10
IDLE_NODES, IDLE_SECONDS, CPU_SECONDS = 10, 120, 20


def query_of(text: str) -> str:
    return " ".join(text.split()[:8])


def warm(stores: Stores, sizes: list[int], *, curves: Curves) -> Iterator[Row]:
    for size in sizes:
        with stores.project(size) as project:
            project.run("embed")
            seconds = interleaved({"floor": python(FLOOR), **_everyday_commands(project, stores.spare)}, rounds=30)
            memory = _settled_memory(project)
            project.run("sleep")
            after_sleep = _settled_memory(project)
        for name in EVERYDAY:
            curves[name][size] = seconds[name]
            yield f"Warm `{name}` at {size:,}", ratio(seconds[name], seconds["floor"]), WARM_TARGETS.get(size, "")
        yield f"Node memory at {size:,}", f"{memory:.0f} MB", MEMORY_TARGETS.get(size, "")
        yield f"Node memory at {size:,}, just after a sleep", f"{after_sleep:.0f} MB", ""


def cold(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    def answer(project: Shell, *, is_cold: bool) -> tuple[float, float]:
        """Seconds by the clock, and the processor time of the command and the node."""
        if is_cold:
            project.run("node", "stop")
        node_before = 0 if is_cold else cpu_seconds(pids[project])
        started, before = time.perf_counter(), children_cpu_seconds()
        project.run("recall", "--", query_of(next(queries)))
        seconds, command = time.perf_counter() - started, children_cpu_seconds() - before
        pids[project] = node_pid(project)
        return seconds, command + cpu_seconds(pids[project]) - node_before

    def compared(first: Sequence[float], second: Sequence[float]) -> str:
        return f"{ratio(first[0], second[0])}; in CPU time {ratio(first[1], second[1])}"

    queries, pids = iter(stores.spare), {}
    with stores.project(sizes[0]) as small, stores.project(sizes[-1]) as large:
        jobs = [partial(answer, project, is_cold=is_cold) for project in (small, large) for is_cold in (True, False)]
        cold_small, warm_small, cold_large, warm_large = _medians(jobs)
    what = "First `recall` from a cold node"
    yield f"{what} at {sizes[0]:,}, against a warm one", compared(cold_small, warm_small), "4×"
    yield f"{what} at {sizes[-1]:,}, against a warm one", compared(cold_large, warm_large), "4×"
    yield f"{what} at {sizes[-1]:,}, against {sizes[0]:,}", compared(cold_large, cold_small), "1.5×"


def sleep(stores: Stores, sizes: list[int], *, curves: Curves) -> Iterator[Row]:
    def night(project: Shell) -> float:
        for _ in range(NEW_MEMORIES):
            project.run("remember", "--", next(unused[project]))
        project.run("embed")
        started = time.perf_counter()
        project.run("sleep")
        return time.perf_counter() - started

    with ExitStack() as cleanup:
        projects = [cleanup.enter_context(stores.project(size)) for size in sizes]
        unused = {project: iter(stores.spare) for project in projects}
        seconds = _medians([partial(night, project) for project in projects])
    curves["sleep"] = dict(zip(sizes, seconds, strict=True))
    what = f"Sleep after {NEW_MEMORIES} new memories"
    yield f"{what} at {sizes[0]:,}", f"{seconds[0] * 1000:,.0f} ms", ""
    yield f"{what} at {sizes[-1]:,}, against {sizes[-2]:,}", ratio(seconds[-1], seconds[-2]), "2×"


def idle(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    """Ten projects of one user, each of which has recalled, remembered and slept."""
    with stores.projects(sizes[0], IDLE_NODES) as projects:
        for project in projects:
            project.run("recall", "--", query_of(stores.spare[0]))
            project.run("remember", "--", stores.spare[1])
            project.run("sleep")
        time.sleep(IDLE_SECONDS - CPU_SECONDS)
        before = {pid: cpu_seconds(pid) for pid in filter(None, map(node_pid, projects))}
        time.sleep(CPU_SECONDS)
        pids = list(filter(None, map(node_pid, projects)))  # more may have left meanwhile
        used = sum(cpu_seconds(pid) - before[pid] for pid in pids)
        # Not the proportional set size, which would shrink whenever another program maps the same libraries.
        memory = sum(megabytes(pid, "RssAnon") for pid in pids) + max(megabytes(pid, "RssFile") for pid in pids)
    what = f"{IDLE_NODES} projects, {IDLE_SECONDS} s after their last call ({len(pids)} nodes left)"
    yield f"{what}: CPU", f"{used / CPU_SECONDS:.2%} of one core", "none measurable"
    yield f"{what}: memory, shared pages counted once", f"{memory:,.0f} MB", "400 MB"


def _settled_memory(project: Shell) -> float:
    """The node's resident megabytes, once it has done the background work of the last call."""
    project.run("embed")
    time.sleep(1)
    return megabytes(node_pid(project), "VmRSS")


def _everyday_commands(project: Shell, texts: list[str]) -> dict[str, Callable[[int], object]]:
    def run(command: str, words: Callable[[str], str], turn: int) -> None:
        project.run(command, "--", words(texts[turn]))

    return {command: partial(run, command, str if command == "remember" else query_of) for command in EVERYDAY}


def _medians(jobs: list[Callable[[], Any]], rounds: int = 7) -> list[Any]:
    """For work that has a preparation which must not count. The first round only warms up."""
    return np.median([[job() for job in jobs] for _ in range(rounds + 1)][1:], axis=0).tolist()
