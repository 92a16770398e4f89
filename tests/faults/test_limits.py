"""Input past each stated limit is refused by a process that may use little memory and little processor time."""

import json
import os
import resource
import subprocess
import sys
import zipfile
import zlib
from base64 import urlsafe_b64encode

MEMORY_BYTES, CPU_SECONDS = 2 * 1024**3, 60  # address space, of which the libraries take about half
SPARSE = 5 * 1024**3
RUNNER = """
import json, sys
from hippo_cli.main import run

for words in json.load(open(sys.argv[1])):
    sys.argv, sys.stdin = ["hippo", *words], open("/dev/zero")
    try:
        run()
    except SystemExit as exit:
        print(f"exit {exit.code}", file=sys.stderr)
"""


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def test_each_limit_gives_a_refusal_that_names_it_and_changes_nothing(project, tmp_path):
    huge, line, bomb, deep = (tmp_path / name for name in ("huge", "line.jsonl", "bomb.zip", "deep.json"))
    for path, size in ((huge, SPARSE), (line, 100 * 1024**2)):
        path.write_bytes(b'{"content": "' + b"x" * 2**20)
        os.truncate(path, size)
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", b" " * 200 * 1024**2)
    deep.write_bytes(b"[" * 1_000_000)
    swollen = urlsafe_b64encode(zlib.compress(bytes(100 * 1024**2))).decode()
    refusals = {
        ("remember", "-"): "64 KiB",
        ("recall", "x " * 40_000): "64 KiB",
        ("remember", "x" * 5 * 1024**2): "4 MiB",
        ("remember", "Fine", "--tag", "x" * 2000): "1 KiB",
        ("capture", "--stdin"): "limit",
        ("import", "--jsonl", str(huge)): "4 GiB",
        ("import", "--jsonl", str(line)): "1 MiB",
        ("import", "--chatgpt", str(bomb)): "times",
        ("import", "--chatgpt", str(deep)): "deep",
        ("sync", "--import", str(huge)): "4 GiB",
        ("peer", "join", f"hippo-invite-{swollen}"): "damaged",
    }
    (tmp_path / "commands.json").write_text(json.dumps(list(refusals)))
    settings = {"HIPPO_HOME": str(project.home.parent), "HIPPO_IN_PROCESS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", RUNNER, tmp_path / "commands.json"],
        cwd=project.folder,
        env=os.environ | settings | {"MALLOC_ARENA_MAX": "2"},
        preexec_fn=capped,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    *messages, rest = done.stderr.split("exit 1\n")
    assert rest == ""
    for (words, limit), message in zip(refusals.items(), messages, strict=True):
        assert limit in message, words[:2]
    assert not project.active()
