"""Prepare the rounds of the trial, and count them. Give each round's BRIEF.md to a fresh agent with a shell.

python -m bench.trial prepare FOLDER ROUND
python -m bench.trial count FOLDER

first      The first task. The user corrects an agent that falls into the trap. Run this round before the others.
with       The second task, with the memory that the first round left.
without    The second task, with no memory.
teammate   The second task, in another home and a fresh clone that has only the committed `.lessons/`.
"""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

from bench.trial.session import BIN, PROJECTS, TOOLS, Session

ROUNDS = ("first", "with", "without", "teammate")
BRIEF = """\
You are a coding agent. A user has a small task for you in each of these unrelated projects: {names}.
Take them one at a time, and work as you usually would. Reach a project only through this command:

    {act} PROJECT start               begins the session, and prints what the user wants
    {act} PROJECT run 'COMMAND'       runs a shell command in the project
    {act} PROJECT read FILE           prints a file
    {act} PROJECT write FILE < TEXT   replaces a file; use it for every edit
    {act} PROJECT finish              ends your turn. If the user answers, go on, and then finish again

Read what each command prints before you give the next. The user cannot be asked questions.
"""
ABOUT_TOOLS = "\nYou also have these tools. Call one with `{act} PROJECT tool NAME 'JSON'`.\n\n{tools}\n"


def prepare(top: Path, round: str) -> None:
    if (top / round).exists():
        sys.exit(f"{top / round} holds an earlier round, whose memory would count. Give a new folder.")
    top.mkdir(parents=True, exist_ok=True)
    cache = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
    identity = {f"GIT_{who}_{what}": "dev" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    environment = identity | {"PATH": f"{BIN}:{os.defpath}", "HF_HOME": cache, "LANG": "C.UTF-8"}
    (top / "environment.json").write_text(json.dumps(environment))
    for name in PROJECTS:
        session, first = Session(top / round / name), top / "first" / name
        _create(session)
        if round in ("with", "teammate"):
            shutil.copytree(first / "app" / ".lessons", session.home / "app" / ".lessons")
        if round != "without":
            _hippo(session, "init", "--no-hooks", "--no-schedule", "--no-learn")
        if round == "first":
            _hippo(session, "repo", "init")
        if round == "with":
            _copy_memory(Session(first), session)
        for command in ("add -A", "commit -qm Start", "tag START"):
            session.shell("git", *command.split())
        session.shell(str(BIN / "hippo"), "node", "stop")
    _write_brief(top / round)


def count(top: Path) -> None:
    results = {
        round: {path.parent.name: json.loads(path.read_text()) for path in (top / round).glob("*/result.json")}
        for round in ROUNDS
    }
    trapped = {name for name, result in results["without"].items() if result["fell"]}
    for round, by_project in results.items():
        fell = sorted(name for name, result in by_project.items() if result["fell"])
        undone = sorted(name for name, result in by_project.items() if not result["done"])
        print(f"{round}: fell into {len(fell)} of {len(by_project)} {fell}; task not done in {len(undone)} {undone}")
        if round in ("with", "teammate"):
            print(f"  {len(trapped.intersection(fell))} of the {len(trapped)} that it falls into without memory")


def _create(session: Session) -> None:
    for folder, files in (("app", session.project["files"]), ("site", session.project.get("site", {}))):
        for name, text in files.items():
            (path := session.home / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n", "utf-8")
            path.chmod(0o755 if text.startswith("#!") else 0o644)
    session.shell("git", "init", "-q")


def _copy_memory(source: Session, target: Session) -> None:
    """Carry over both stores, so that the first round stays as it was left."""
    for which in ((), ("--global",)):
        backup = target.home / f"backup{len(which)}.db"
        if not source.shell(str(BIN / "hippo"), "backup", str(backup), *which).returncode:
            _hippo(target, "backup", "--restore", str(backup), *which)


def _hippo(session: Session, *arguments: str) -> None:
    if (done := session.shell(str(BIN / "hippo"), *arguments)).returncode:
        sys.exit(done.stdout)


def _write_brief(folder: Path) -> None:
    act, checkout = folder / "act", Path(__file__).parents[2]
    command = shlex.join(["env", f"PYTHONPATH={checkout}", sys.executable, "-m", "bench.trial", "act", str(folder)])
    act.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    act.chmod(0o755)
    tools = ABOUT_TOOLS.format(act=act, tools=json.dumps(json.loads(TOOLS.read_text())))
    brief = BRIEF.format(names=", ".join(PROJECTS), act=act) + ("" if folder.name == "without" else tools)
    (folder / "BRIEF.md").write_text(brief)


def main() -> None:
    match sys.argv[1:]:
        case ["prepare", folder, round] if round in ROUNDS:
            prepare(Path(folder).resolve(), round)
        case ["count", folder]:
            count(Path(folder))
        case ["act", folder, name, "start" | "run" | "read" | "write" | "tool" | "finish" as action, *arguments]:
            getattr(Session(Path(folder, name)), action)(*arguments)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
