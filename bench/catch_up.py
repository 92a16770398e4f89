"""Measures catching up, with a real agent, on recorded sessions that have labels.

    python -m bench.catch_up prepare DATA PROJECT FOLDER   then let an agent run FOLDER/hippo catch-up to the end
    python -m bench.catch_up report DATA PROJECT FOLDER    prints what a judge needs
    python -m bench.catch_up size DATA PROJECT             counts pages and tokens, with no lesson saved

DATA has PROJECT.jsonl.gz, with a row for each event: `session`, `at`, `kind` (prompt, reply or command), `text`, a
command's `output`, `exit`, `failed` and `not_run`, and a prompt's `label` with `lesson`, `sure` and `repeat_of`.
"""

import argparse
import gzip
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hippo_engine.embedding import shared_model
from hippo_node.recall.budget import tokens

Row = dict[str, Any]

NEAREST = 3
PAGE_HEADING = "# Lessons from earlier sessions"
WRAPPER = """#!/bin/bash
set -o pipefail
cd {project} || exit
run() {{ env -i {environment} {hippo} "$@"; }}
if [ "$1" = catch-up ]; then run "$@" | tee -a {log}; else run "$@"; fi
"""


def prepare(rows: list[Row], name: str, folder: Path) -> None:
    """Make a home with the sessions as Claude Code's transcripts, a project, and a `hippo` that runs in both."""
    home, project = folder / "home", folder / name
    transcripts = home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(project))
    transcripts.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", project], check=True)
    for row in sorted(rows, key=lambda row: row["at"]):
        common = {"sessionId": row["session"], "timestamp": row["at"], "cwd": str(project), "isSidechain": False}
        with (transcripts / f"{row['session']}.jsonl").open("a") as file:
            for role, content in _messages(row):
                print(json.dumps({"type": role, "message": {"role": role, "content": content}} | common), file=file)
    environment = {
        "HOME": home,
        "HIPPO_HOME": home / ".hippo",
        "HF_HOME": os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface",
        "PATH": os.defpath,
        "LANG": "C.UTF-8",
        "AI_AGENT": "1",
    }
    paths = {"project": project, "hippo": Path(sys.executable).with_name("hippo"), "log": folder / "pages.txt"}
    script = WRAPPER.format(
        environment=shlex.join(f"{key}={value}" for key, value in environment.items()),
        **{key: shlex.quote(str(path)) for key, path in paths.items()},
    )
    (folder / "hippo").write_text(script)
    (folder / "hippo").chmod(0o755)
    _hippo(folder, "init", "--no-hooks", "--no-schedule")


def report(rows: list[Row], folder: Path) -> None:
    lessons = [
        memory
        for flags in ([], ["--global"])
        for memory in json.loads(_hippo(folder, "list", "--json", "--limit", "10000", *flags))["memories"]
    ]
    print(f"{_size(folder)}\n\n{len(lessons)} lessons saved, {sum(each['pinned'] for each in lessons)} as rules:")
    for number, lesson in enumerate(lessons, 1):
        print(f"L{number}{' (rule)' * lesson['pinned']}: {lesson['content']}")
    firsts = [row for row in rows if (label := row.get("label")) and label["sure"] and label["repeat_of"] is None]
    print(f"\n{len(firsts)} sure first-time labels, each with the nearest lessons:")
    model = shared_model()
    model.download()
    vectors = [model.embed(lesson["content"]) for lesson in lessons]
    for row in firsts:
        wanted = model.embed(row["label"]["lesson"])
        print(f"\nLine {row['line']}: {row['label']['lesson']}\n  said as {json.dumps(row['text'][:300])}")
        for cosine, index in sorted(((float(v @ wanted), n) for n, v in enumerate(vectors)), reverse=True)[:NEAREST]:
            print(f"  {cosine:.2f} L{index + 1}: {lessons[index]['content']}")


def size(rows: list[Row], name: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        prepare(rows, name, folder)
        try:
            while PAGE_HEADING in _hippo(folder, "catch-up"):
                pass
        finally:
            _hippo(folder, "node", "stop")
        print(f"{name}: {_size(folder)}")


def _messages(row: Row) -> Iterator[tuple[str, object]]:
    if row["kind"] == "prompt" and (slash := re.fullmatch(r"(?s)(/[A-Za-z][\w:-]*)(?:\s(.*))?", row["text"])):
        # The data has a slash command as it was typed, and Claude Code writes it in tags.
        yield "user", f"<command-name>{slash[1]}</command-name>\n<command-args>{slash[2] or ''}</command-args>"
    elif row["kind"] == "prompt":
        yield "user", row["text"]
    elif row["kind"] == "reply":
        yield "assistant", [{"type": "text", "text": row["text"]}]
    elif row["kind"] == "command" and not row.get("not_run"):
        id, output = f"toolu_{row['line']}", row.get("output") or ""
        if row["failed"] and not output.startswith("Exit code"):
            output = f"Exit code {row.get('exit') or 1}\n{output}"
        yield "assistant", [{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": row["text"]}}]
        yield "user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": row["failed"]}]


def _size(folder: Path) -> str:
    log = folder / "pages.txt"
    text = log.read_text() if log.exists() else ""
    return f"{text.splitlines().count(PAGE_HEADING)} pages, {tokens(text):,} tokens at 4 characters each"


def _hippo(folder: Path, *words: str) -> str:
    return subprocess.run([folder / "hippo", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("prepare", "report", "size"))
    parser.add_argument("data", type=Path)
    parser.add_argument("project")
    parser.add_argument("folder", type=Path, nargs="?")
    given = parser.parse_args()
    if given.step != "size" and not given.folder:
        parser.error(f"{given.step} needs FOLDER")
    with gzip.open(given.data / f"{given.project}.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    if given.step == "size":
        size(rows, given.project)
    elif given.step == "prepare":
        prepare(rows, given.project, given.folder.resolve())
        print(f"Let an agent run `{given.folder.resolve()}/hippo catch-up`, and do as each page says.")
    else:
        report(rows, given.folder.resolve())


if __name__ == "__main__":
    main()
