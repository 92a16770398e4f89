"""The same work for any other `hippo` executable: hippo-memory, or another release of this project."""

import json
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bench.commands import NEW_MEMORIES, query_of
from bench.plot import Curves
from bench.processes import megabytes
from bench.stores import Stores
from bench.timing import Row
from tests.machines import make_repository

ROUNDS = 5
ENOUGH_SECONDS = 15  # no more rounds once a command has used this much
COMMAND_SECONDS, FILL_SECONDS = 180, 3600
POLL_SECONDS = 0.005
PROMPT_HOOK = ("context", "--pinned-only", "--include-recent", "5", "--format", "additional-context")


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Tool:
    program: Path
    folder: Path
    env: dict[str, str]

    def run(self, *args: str, seconds: float = COMMAND_SECONDS) -> Run:
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        started, peak = time.perf_counter(), 0.0
        with subprocess.Popen([self.program, *args], cwd=self.folder, env=self.env, **quiet) as process:
            while process.poll() is None:
                if time.perf_counter() - started > seconds:
                    process.kill()
                    raise subprocess.TimeoutExpired(process.args, seconds)
                peak = max(peak, megabytes(process.pid, "VmHWM"))
                time.sleep(POLL_SECONDS)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return Run(time.perf_counter() - started, peak)

    def stop_nodes(self) -> None:
        with suppress(subprocess.CalledProcessError):  # hippo-memory has no such command
            self.run("node", "stop", "--all")


def compare(stores: Stores, sizes: list[int], *, program: Path, curves: Curves) -> Iterator[Row]:
    too_slow: set[str] = set()
    for size in sizes:
        with filled(program, stores.texts(size)) as tool:
            for name, work in _work(tool, stores.spare).items():
                what = f"Other tool's {name} at {size:,}"
                if name in too_slow:
                    yield what, "not run: it did not finish in a smaller store", ""
                    continue
                try:
                    runs = _repeated(work)
                except subprocess.TimeoutExpired:
                    too_slow.add(name)
                    yield what, f"stopped after {COMMAND_SECONDS} s", ""
                    continue
                seconds, peak = statistics.median(run.seconds for run in runs), max(run.peak_megabytes for run in runs)
                curves[name][size] = seconds
                yield what, f"{seconds * 1000:,.0f} ms (median of {len(runs)}), and {peak:,.0f} MB at its peak", ""


def _work(tool: Tool, texts: list[str]) -> dict[str, Callable[[int], Run]]:
    """Sleep is last, since it changes the store most."""
    unused = reversed(texts)

    def night(turn: int) -> Run:
        for _ in range(NEW_MEMORIES):
            tool.run("remember", "--", next(unused))
        return tool.run("sleep")

    return {
        "hook": lambda turn: tool.run(*PROMPT_HOOK),
        "recall": lambda turn: tool.run("recall", "--", query_of(texts[turn])),
        "context": lambda turn: tool.run("context", "--", query_of(texts[turn])),
        "remember": lambda turn: tool.run("remember", "--", texts[turn]),
        "sleep": night,
    }


def _repeated(work: Callable[[int], Run]) -> list[Run]:
    runs: list[Run] = []
    while len(runs) < ROUNDS and sum(run.seconds for run in runs) < ENOUGH_SECONDS:
        runs.append(work(len(runs)))
    return runs


@contextmanager
def filled(program: Path, texts: list[str]) -> Iterator[Tool]:
    with tempfile.TemporaryDirectory() as home:
        # No API key gets through, since some tools take one as leave to use the network.
        kept = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "HF_", "LANG"))}
        tool = Tool(program, make_repository(Path(home, "app")), kept | {"HOME": home, "HIPPO_HOME": f"{home}/.hippo"})
        try:
            tool.run("init", "--no-hooks", "--no-schedule", "--no-learn")
            _fill(tool, texts)
            yield tool
        finally:
            tool.stop_nodes()


def _fill(tool: Tool, texts: list[str]) -> None:
    if (old_store := tool.folder / ".hippo" / "hippo.db").exists():
        tool.run("remember", "--", texts[0])
        _copy_the_row(old_store, texts[1:])
    else:
        rows = tool.folder.with_name("rows.jsonl")
        rows.write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
        tool.run("import", "--jsonl", str(rows), seconds=FILL_SECONDS)
        tool.run("embed", seconds=FILL_SECONDS)


def _copy_the_row(store: Path, texts: list[str]) -> None:
    """hippo-memory's imports take quadratic time, so the one row that it wrote is copied for each other text."""
    with closing(sqlite3.connect(store)) as db, db:
        db.row_factory = sqlite3.Row
        (model,) = map(dict, db.execute("SELECT * FROM memories"))
        rows = [model | {"id": f"mem_{number:012x}", "content": text} for number, text in enumerate(texts)]
        db.executemany(f"INSERT INTO memories VALUES ({', '.join(f':{column}' for column in model)})", rows)
        (tags,) = db.execute("SELECT tags FROM memories_fts").fetchone()
        db.executemany("INSERT INTO memories_fts VALUES (?, ?, ?)", [(row["id"], row["content"], tags) for row in rows])
