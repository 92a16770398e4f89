"""Imports at size: the memory that a large chat export takes, and how time grows with rows."""

import json
import random
import subprocess
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bench.growth import empty_project
from bench.processes import megabytes, node_pid, reset_peak
from bench.stores import Stores
from bench.timing import Row, ratio
from tests.machines import HIPPO, Shell

EXPORT_BYTES_PER_ROW = 10_000  # so 1 GB goes with the largest store of 100,000
TURNS = 20


def run(stores: Stores, sizes: list[int]) -> Iterator[Row]:
    yield from _chat_export(stores.spare, sizes[-1] * EXPORT_BYTES_PER_ROW)
    few, many = sizes[-2:]
    before, large, after = (_row_seconds(stores.texts(size)) for size in (few, many, few))
    yield f"Importing {many:,} JSON Lines rows, against {few:,}", ratio(large, (before + after) / 2), "12×"


def _chat_export(texts: list[str], size: int) -> Iterator[Row]:
    with empty_project() as project:
        conversations = _write_export(project.folder / "export.zip", texts, size)
        pid = node_pid(project)
        before = reset_peak(pid)
        seconds, report = _timed_import(project, "export.zip")
        extra = megabytes(pid, "VmHWM") - before
    assert report["imported"] >= conversations and not report["failed"], report
    what = f"Importing a chat export of {size / 1e9:g} GB"
    yield f"{what}, the node's extra memory at its peak", f"{extra:.0f} MB", "300 MB"
    yield f"{what}, time", f"{seconds:.0f} s for {conversations:,} conversations", ""


def _row_seconds(texts: list[str]) -> float:
    with empty_project() as project:
        (project.folder / "rows.jsonl").write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
        seconds, report = _timed_import(project, "rows.jsonl")
    assert report["imported"] + report["skipped"] == len(texts), report
    return seconds


def _timed_import(project: Shell, name: str) -> tuple[float, dict[str, int]]:
    command = [HIPPO, "import", name, "--json"]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=project.folder, env=project.env, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - started, json.loads(done.stdout)


def _write_export(path: Path, texts: list[str], size: int) -> int:
    """One unsharded conversations.json, the hardest case for memory. Returns how many conversations it has."""
    chance, written, number = random.Random(0), 0, 0
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        while written < size:
            written += file.write(
                (("," if number else "[") + json.dumps(_conversation(number, texts, chance))).encode()
            )
            number += 1
        file.write(b"]")
    return number


def _conversation(number: int, texts: list[str], chance: random.Random) -> dict[str, object]:
    mapping = {}
    for turn in range(TURNS):
        role, length = ("assistant", 24) if turn % 2 else ("user", 2)
        text = "\n\n".join(chance.choices(texts, k=length)) if turn else f"Always run check {number} before a deploy."
        message = {
            "id": f"{number}-{turn}",
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": 1_790_000_000.5 + number,
            "content": {"content_type": "text", "parts": [text]},
            "recipient": "all",
            "metadata": {},
        }
        mapping[str(turn)] = {"id": str(turn), "parent": str(turn - 1), "children": [str(turn + 1)], "message": message}
    return {"id": str(number), "title": f"Chat {number}", "mapping": mapping, "current_node": str(TURNS - 1)}
