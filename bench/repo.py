"""The hook in a repository with 1,000 lesson files: at a prompt, before a tool, and first after a pull."""

import compileall
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import hippo_engine
import hippo_hook
import hippo_hosts
from bench.hook import FLOOR, PROMPT_WORDS, ROUNDS, SLOW_ROUNDS
from bench.stores import Stores
from bench.timing import Row, interleaved, python, ratio
from tests.machines import HIPPO, Machine, Shell, git, make_repository

FILES, CHANGED = 1000, 10


def run(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    for package in (hippo_hook, hippo_engine, hippo_hosts):  # as installing a wheel does
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    texts = stores.texts(FILES)
    files = {f".lessons/{number}.md": _lesson(number, text) for number, text in enumerate(texts)}
    files |= {f"src/part{number}.py": "def run(): ...\n" for number in range(FILES)}
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        origin, machine = make_repository(Path(folder, "origin"), files), Machine(Path(folder, "home"), cleanup, {})
        git(machine.home, "clone", "-q", str(origin), "app")
        app = Shell(machine.home / "app", machine.env)
        app.run("init", "--no-hooks", "--no-schedule", "--no-learn")
        _fire(app, "SessionStart", source="startup")
        yield from _steady(app, [(stores.spare if turn % 4 else texts)[turn] for turn in range(ROUNDS + 1)])
        for state in ("running", "stopped"):
            taken = [_after_a_pull(app, origin, f"{state}{turn}") for turn in range(SLOW_ROUNDS)]
            what = f"First call after a pull that changed {CHANGED} lessons, node {state}, worst of {SLOW_ROUNDS}"
            stopped = sum(was_stopped for _, was_stopped in taken)
            yield (
                what,
                f"{max(taken)[0]:.2f} s; {stopped} stopped by a new lesson",
                "7 s" if state == "stopped" else "1 s",
            )


def _steady(app: Shell, texts: list[str]) -> Iterator[Row]:
    outputs = []

    def prompt(turn: int) -> None:
        outputs.append(_fire(app, "UserPromptSubmit", prompt=" ".join(texts[turn].split()[:PROMPT_WORDS])))

    seconds = interleaved({"floor": python(FLOOR), "hook": prompt}, ROUNDS)
    injected = sum("Project Memory" in output for output in outputs)
    what = f"Per-prompt hook with {app.json('status')['memories']:,} lesson files ({injected} of {len(texts)} got one)"
    yield what, ratio(seconds["hook"], seconds["floor"]), "3×"
    seconds = interleaved({"floor": python(FLOOR), "hook": lambda turn: _before(app, "git status --short")}, ROUNDS)
    yield "Before a command that no lesson names", ratio(seconds["hook"], seconds["floor"]), "1.2×"


def _after_a_pull(app: Shell, origin: Path, mark: str) -> tuple[float, bool]:
    for number in range(CHANGED):
        lesson = f"---\nbefore: deploy {mark}\n---\nStep {number} of {mark} needs src/part{number}.py to be current.\n"
        (origin / f".lessons/{number}.md").write_text(lesson)
    git(origin, "commit", "-qam", mark)
    if mark.startswith("stopped"):
        app.run("node", "stop")
    git(app.folder, "pull", "-q")
    started = time.perf_counter()
    output = _before(app, f"deploy {mark}")
    return time.perf_counter() - started, output.count(f"of {mark} needs") == CHANGED


def _lesson(number: int, text: str) -> str:
    """One in five has a command, one in five a path, and one in fifty is a rule. All cite a symbol."""
    moment = {0: f"before: tool{number} run\n", 1: f"paths: src/part{number}.py\n"}.get(number % 5, "")
    return f"---\nrule: {number % 50 == 2}\n{moment}cites: src/part{number}.py:run\n---\n{text}\n"


def _before(app: Shell, command: str) -> str:
    return _fire(app, "PreToolUse", tool_name="Bash", tool_input={"command": command})


def _fire(app: Shell, event: str, **payload: object) -> str:
    patient = {"HIPPO_HOOK_SECONDS": "60"} if event != "PreToolUse" else {}  # giving up early would look like speed
    return subprocess.run(
        [HIPPO.with_name("hippo-hook"), "claude-code", event],
        input=json.dumps({"session_id": "bench", "cwd": str(app.folder), **payload}),
        env=app.env | patient,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
