"""Whole commands against a running node, a cold one and idle ones."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from bench.plot import Curves
from bench.processes import cpu_seconds, megabytes, node_pid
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


def warm(stores: Stores, sizes: list[int], *, curves: Curves) -> Iterator[Row]:
    for size in sizes:
        with stores.project(size) as project:
            project.run("embed")
            seconds = interleaved({"floor": python(FLOOR), **_everyday_commands(project, stores.spare)}, rounds=30)
            memory = megabytes(node_pid(project), "VmRSS")
        for name in EVERYDAY:
            curves[name][size] = seconds[name]
            yield f"Warm `{name}` at {size:,}", ratio(seconds[name], seconds["floor"]), WARM_TARGETS.get(size, "")
        yield f"Node memory at {size:,}", f"{memory:.0f} MB", MEMORY_TARGETS.get(size, "")


def cold(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    def first_answer(project: Shell) -> float:
        project.run("node", "stop")
        started = time.perf_counter()
        project.run("recall", "--no-reinforce", "--", query_of(stores.spare[0]))
        return time.perf_counter() - started

    with stores.project(sizes[0]) as small, stores.project(sizes[-1]) as large:
        seconds = _medians(first_answer, [small, large])
    yield f"First answer from a cold node at {sizes[-1]:,}, against {sizes[0]:,}", ratio(*seconds[::-1]), "1.5×"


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
        seconds = _medians(night, projects)
    curves["sleep"] = dict(zip(sizes, seconds, strict=True))
    what = f"Sleep after {NEW_MEMORIES} new memories"
    yield f"{what} at {sizes[0]:,}", f"{seconds[0] * 1000:,.0f} ms", ""
    yield f"{what} at {sizes[-1]:,}, against {sizes[-2]:,}", ratio(seconds[-1], seconds[-2]), "2×"


def idle(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    with ExitStack() as cleanup:
        projects = [cleanup.enter_context(stores.project(sizes[0])) for _ in range(IDLE_NODES)]
        for project in projects:
            project.run("recall", "--", query_of(stores.spare[0]))
            project.run("embed")
        pids = [node_pid(project) for project in projects]
        time.sleep(3)
        before = sum(map(cpu_seconds, pids))
        time.sleep(IDLE_SECONDS)
        used = sum(map(cpu_seconds, pids)) - before
        memory = sum(megabytes(pid, "Pss") for pid in pids)
    yield f"{IDLE_NODES} idle nodes, CPU", f"{used / IDLE_SECONDS:.2%} of one core", "none measurable"
    yield f"{IDLE_NODES} idle nodes, memory with shared pages counted once", f"{memory:,.0f} MB", ""


def _everyday_commands(project: Shell, texts: list[str]) -> dict[str, Callable[[int], object]]:
    def run(command: str, words: Callable[[str], str], turn: int) -> None:
        project.run(command, "--", words(texts[turn]))

    return {command: partial(run, command, str if command == "remember" else query_of) for command in EVERYDAY}


def _medians(measure: Callable[[Shell], float], projects: list[Shell], rounds: int = 7) -> list[float]:
    """For work that has a preparation which must not count. The first round only warms up."""
    taken = [[measure(project) for project in projects] for _ in range(rounds + 1)][1:]
    return [sorted(seconds)[rounds // 2] for seconds in zip(*taken, strict=True)]
