"""`list` and `export` of the largest store, against a bare script that reads the rows and prints JSON."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bench.processes import cpu_seconds, megabytes, node_pid, reset_peak
from bench.stores import Stores
from bench.timing import Row, ratio
from hippo_engine.local.project import find_project
from tests.machines import HIPPO, Shell

FLOOR = """
import json, sqlite3, sys
rows = sqlite3.connect(sys.argv[1]).execute("SELECT * FROM memories")
names = [column[0] for column in rows.description]
for row in rows:
    print(json.dumps(dict(zip(names, row))))
"""
COMMANDS = ("list", "list --json", "export --format jsonl", "export")
ROUNDS = 3


class Run(NamedTuple):
    seconds: float
    cpu: float  # of the command and the node together
    first_output: float
    peak: float  # megabytes, of the command
    node_growth: float


def run(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    with stores.project(sizes[-1]) as project:
        project.run("embed")
        floor = [sys.executable, "-c", FLOOR, find_project(project.folder).store / "memories.db"]
        programs = {"floor": floor} | {command: [HIPPO, *command.split()] for command in COMMANDS}
        rounds = [[_measure(project, program) for program in programs.values()] for _ in range(ROUNDS)]
    bare, *ours = (Run(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True))
    for command, each in zip(COMMANDS, ours, strict=True):
        times = f"{ratio(each.seconds, bare.seconds)}, {each.cpu / bare.cpu:.2f}× in CPU time"
        memory = f"{each.peak:.0f} MB, and {each.node_growth:.0f} more in the node"
        yield f"`{command}` of {sizes[-1]:,}", f"{times}; first output after {each.first_output:.2f} s; {memory}", "3×"


def _measure(project: Shell, program: list[str | Path]) -> Run:
    node = node_pid(project)
    memory_before, cpu_before = reset_peak(node), cpu_seconds(node)
    env = project.env | {"PYTHONUNBUFFERED": ""}
    started, first_output, peak = time.perf_counter(), 0.0, 0.0
    with subprocess.Popen(program, cwd=project.folder, env=env, stdout=subprocess.PIPE) as process:
        while process.stdout.read(1024**2 if first_output else 1):
            first_output = first_output or time.perf_counter() - started
            peak = max(peak, megabytes(process.pid, "VmHWM"))
        cpu = cpu_seconds(process.pid) + cpu_seconds(node) - cpu_before
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, program)
    return Run(time.perf_counter() - started, cpu, first_output, peak, megabytes(node, "VmHWM") - memory_before)
