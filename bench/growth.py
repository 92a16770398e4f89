"""How the node's processor time and memory grow when a job is ten times as large."""

import json
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench.processes import cpu_seconds, megabytes, node_pid, reset_peak
from bench.stores import Stores
from bench.timing import Row, ratio
from tests.machines import Machine, Shell, git

Command = list[str]
Job = Callable[[Shell, list[str], int], Command]  # prepares work of a size, from real texts


def run(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    texts = stores.texts(sizes[-1])
    for what, (job, size) in JOBS.items():
        (small, little), (large, much) = (_cost(job, texts, amount) for amount in (size // 10, size))
        memory = f"{much:.0f} MB extra, against {little:.0f}"
        yield f"{what.format(f'{size:,}')}, against a tenth", f"{ratio(large, small)}; {memory}", "about 10× or less"


@contextmanager
def empty_project() -> Iterator[Shell]:
    """With its node running and the model loaded, so that neither counts as the job's."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        project = Machine(Path(folder, "home"), cleanup, {}).project("app")
        project.run("remember", "The model is loaded.")
        project.run("embed")
        yield project


def _cost(job: Job, texts: list[str], size: int) -> tuple[float, float]:
    with empty_project() as project:
        command, pid = job(project, texts, size), node_pid(project)
        memory, seconds = reset_peak(pid), cpu_seconds(pid)
        project.run(*command)
        return cpu_seconds(pid) - seconds, megabytes(pid, "VmHWM") - memory


def _prose(texts: list[str], size: int) -> str:
    return "\n\n".join(texts).encode()[:size].decode(errors="ignore")


def _saved(project: Shell, name: str, text: str) -> str:
    (path := project.folder.with_name(name)).write_text(text)
    return str(path)


def load(project: Shell, texts: list[str], **fields: str) -> None:
    rows = "".join(json.dumps({"content": text, **fields}) + "\n" for text in texts)
    project.run("import", "--jsonl", _saved(project, "rows.jsonl", rows))
    project.run("embed")


def _memory(project: Shell, texts: list[str], size: int) -> Command:
    return ["remember", "--", _prose(texts, size)]


def _query(project: Shell, texts: list[str], size: int) -> Command:
    load(project, texts[-300:])
    return ["recall", "--", _prose(texts, size)]


def _document(project: Shell, texts: list[str], size: int) -> Command:
    sections = "".join(f"## Note {number}\n\n{text}\n\n" for number, text in enumerate(texts[:size]))
    return ["import", "--markdown", _saved(project, "notes.md", sections)]


def _slack(project: Shell, texts: list[str], size: int) -> Command:
    """One thread, since a reply has to find its root."""
    root = {"type": "message", "user": "U1", "thread_ts": "1790000000.000100"}
    messages = [root | {"ts": f"{1790000000 + n}.000100", "text": text} for n, text in enumerate(texts[:size])]
    files = {"users.json": [], "channels.json": [{"id": "C1", "name": "ops"}], "ops/2026-09-21.json": messages}
    with zipfile.ZipFile(path := project.folder.with_name("slack.zip"), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content))
    return ["import", "--slack", str(path)]


def _transcript(project: Shell, texts: list[str], size: int) -> Command:
    turns = (json.dumps({"type": "user", "message": {"role": "user", "content": text}}) for text in texts[:size])
    return ["capture", "--transcript", _saved(project, "session.jsonl", "\n".join(turns))]


def _history(project: Shell, texts: list[str], size: int) -> Command:
    def data(text: str) -> bytes:
        return b"data %d\n%b\n" % (len(text.encode()), text.encode())

    start = b"reset refs/heads/main\nfrom %b\n" % git(project.folder, "rev-parse", "HEAD").encode()
    header = b"commit refs/heads/main\ncommitter testauthor <testauthor@example.invalid> now\n"
    commits = b"".join(header + data(text) + b"M 644 inline main.c\n" + data(text) for text in texts[:size])
    command = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(command, cwd=project.folder, input=start + commits, check=True)
    return ["learn", "--git"]


def _repository(project: Shell, texts: list[str], size: int) -> Command:
    for number in range(size):
        (folder := project.folder / f"part{number // 100}").mkdir(exist_ok=True)
        (folder / f"unit{number}.py").write_text(f"def settle_ledger_{number}():\n    return {texts[number]!r}\n")
    git(project.folder, "add", "-A")
    git(project.folder, "commit", "-qm", "Add units")
    return ["share", "--auto", "--dry-run"]


def _new_memories(project: Shell, texts: list[str], size: int) -> Command:
    load(project, texts[:size])
    return ["sleep", "--no-learn"]


def _similar_lessons(project: Shell, texts: list[str], size: int) -> Command:
    load(project, [f"curl exits with {n} when the proxy drops the tunnel" for n in range(size)], declared="universal")
    return ["sleep", "--no-learn"]


JOBS: dict[str, tuple[Job, int]] = {
    "Remembering {} bytes": (_memory, 65_000),
    "Recall with a query of {} bytes": (_query, 65_000),
    "Importing a document of {} sections": (_document, 5000),
    "Importing a Slack thread of {} messages": (_slack, 5000),
    "Capturing a transcript of {} prompts": (_transcript, 2000),
    "Learning from {} commits": (_history, 2000),
    "Profiling a repository of {} files": (_repository, 10_000),
    "Sleep after {} new memories": (_new_memories, 1000),
    "Sleep after {} lessons that differ in one word": (_similar_lessons, 500),
}
