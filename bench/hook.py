"""The per-prompt hook as a host runs it: a whole process, with capture and retrieval in the node."""

import compileall
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import hippo_engine
import hippo_hook
import hippo_hosts
import hippo_proto
from bench.plot import Curves
from bench.processes import node_pid
from bench.stores import Stores
from bench.timing import Row, interleaved, python, ratio
from hippo_engine.local.project import find_project
from tests.machines import HIPPO, Shell

FLOOR = "import json, socket"
TARGETS = {10_000: "1.7×", 100_000: "2×"}
ROUNDS, SLOW_ROUNDS = 60, 5
PROMPT_WORDS = 20
TRIGGERS = 1000


def prompt(stores: Stores, sizes: list[int], *, curves: Curves) -> Iterator[Row]:
    for package in (hippo_hook, hippo_proto):  # as installing a wheel does
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    for size in sizes:
        with stores.project(size) as project:
            project.run("embed")
            # One prompt in four is about a stored memory, so that injecting is measured as well as searching.
            stored = stores.texts(size)[:: max(size // (ROUNDS + 1), 1)]
            texts = [(stores.spare if turn % 4 else stored)[turn] for turn in range(ROUNDS + 1)]
            seconds, injected = _measured(project, texts)
        curves["hook"][size] = seconds["hook"]
        what = f"Per-prompt hook at {size:,} ({injected} of {len(texts)} prompts got a memory)"
        yield what, ratio(seconds["hook"], seconds["floor"]), TARGETS.get(size, "")


def before_a_tool(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    """Measure the hook before a command, among 1,000 triggers and with no node."""
    for package in (hippo_hook, hippo_hosts, hippo_engine):
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    with stores.project(sizes[0]) as project:
        rows = project.folder.with_name("triggers.jsonl")
        lessons = ({"content": text, "before": [f"tool{n} run"]} for n, text in enumerate(stores.spare[:TRIGGERS]))
        rows.write_text("".join(json.dumps(lesson) + "\n" for lesson in lessons))
        project.run("import", rows)
        project.run("node", "stop")

        def fire(command: str, turn: int) -> None:
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            payload = {"session_id": str(turn), **call}
            printed = _hook(project, "PreToolUse", payload)
            if (b"deny" in printed) != command.startswith("tool"):
                raise RuntimeError(f"The hook answered {command!r} wrongly.")

        work = {name: partial(fire, command) for name, command in (("passed", "git status"), ("stopped", "tool7 run"))}
        seconds = interleaved({"floor": python(FLOOR)} | work, ROUNDS)
    for name, target in (("passed", "1.2×"), ("stopped", "3×")):
        yield (
            f"Before a command that is {name}, with {TRIGGERS:,} triggers",
            ratio(seconds[name], seconds["floor"]),
            target,
        )


def without_a_node(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    def seconds(text: str) -> float:
        started = time.perf_counter()
        _fire(project, text)
        return time.perf_counter() - started

    longest = " ".join(stores.spare)[:64_000]  # all of it is scanned for secrets before it is spooled
    with stores.project(sizes[0]) as project:
        cold = []
        for _ in range(SLOW_ROUNDS):
            cold.append(seconds(longest))
            project.run("node", "stop")
        project.run("status")
        pid = node_pid(project)
        os.kill(pid, signal.SIGSTOP)
        try:
            hung = [seconds(longest) for _ in range(SLOW_ROUNDS)]
        finally:
            os.kill(pid, signal.SIGCONT)
    for state, taken in (("cold", cold), ("hung", hung)):
        yield (
            f"Hook with a {state} node and the longest prompt, worst of {SLOW_ROUNDS}",
            f"{max(taken):.2f} s",
            "7 s" if state == "cold" else "1 s",
        )


def _measured(project: Shell, texts: list[str]) -> tuple[dict[str, float], int]:
    """The seconds of the hook and of its floor, and how many prompts got a memory."""
    outputs = []

    def fire(turn: int) -> None:
        # With patience, since giving up early would look like speed.
        outputs.append(_fire(project, " ".join(texts[turn].split()[:PROMPT_WORDS]), HIPPO_HOOK_SECONDS="60"))

    seconds = interleaved({"floor": python(FLOOR), "hook": fire}, ROUNDS)
    injected = sum(b"additionalContext" in output for output in outputs)
    if not injected or (find_project(project.folder).store / "spool").exists():
        raise RuntimeError("The node did not answer every prompt, so the time is not that of retrieval.")
    return seconds, injected


def _fire(project: Shell, text: str, **env: str) -> bytes:
    return _hook(project, "UserPromptSubmit", {"session_id": "bench", "prompt": text}, **env)


def _hook(project: Shell, event: str, payload: Mapping[str, object], **env: str) -> bytes:
    return subprocess.run(
        [HIPPO.with_name("hippo-hook"), "claude-code", event],
        input=json.dumps({"cwd": str(project.folder), **payload}).encode(),
        env=project.env | env,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
