"""`hippo watch` in a plain terminal."""

import json
import os
import shlex
import subprocess
import sys

from tests.machines import HIPPO

NEEDS_SETTINGS = "test -e settings.ini || { echo 'error: the settings file has not been generated' >&2; exit 3; }"


def test_output_and_exit_code_pass_through_and_the_fix_follows_on_stderr(machine):
    shell = machine().project("app", {"start.sh": f"echo starting\n{NEEDS_SETTINGS}\n"})
    failed = shell.run("watch", "sh", "start.sh", code=3)
    assert (failed.stdout, failed.stderr) == ("starting\n", "error: the settings file has not been generated\n")
    assert "Remembered [mem_" in shell.run("watch", "touch settings.ini && sh start.sh").stderr
    (shell.folder / "settings.ini").unlink()
    for _ in range(2):
        again = shell.run("watch", "sh", "start.sh", code=3)
        assert again.stdout == "starting\n" and "after running `touch settings.ini`" in again.stderr
    result = shell.run("watch", "--json", "sh start.sh", code=3)
    assert json.loads(result.stdout)["exit_code"] == 3 and "starting" in result.stderr


def test_edits_are_read_from_the_work_tree(make_project):
    project = make_project(files={"app.ini": "workers = 0\n", "old.txt": "a\n"})
    (project.folder / "old.txt").write_text("b\n")
    os.utime(project.folder / "old.txt", (0, 0))
    project.Watch(command="./serve", output="error: at least one worker is needed", exit_code=1)
    (project.folder / "app.ini").write_text("workers = 2\n")
    os.utime(project.folder / "app.ini", (project.now.timestamp(),) * 2)
    (learned,) = project.Watch(command="./serve", exit_code=0).learned
    assert learned.content.endswith("after changing `workers = 0` to `workers = 2` in app.ini.")


def test_the_command_keeps_its_result_when_the_memory_is_out_of_order(tmp_path):
    (tmp_path / "file").touch()
    script = "import os, sys; os.write(1, sys.stdin.buffer.read()); sys.stdout.buffer.write(b'x' * 9**7)"
    # The job in the background holds the output open until the test lets it go.
    os.mkfifo(tmp_path / "gate")
    line = f"cat gate & {shlex.join([sys.executable, '-c', script])}; kill -9 $$"
    try:
        done = subprocess.run(
            [HIPPO, "watch", line],
            cwd=tmp_path,
            env=os.environ | {"HIPPO_HOME": str(tmp_path / "file" / "home")},
            input=b"\xff\x1b[31m",
            capture_output=True,
            timeout=120,
            check=False,
        )
    finally:
        (tmp_path / "gate").write_text("")
    assert done.returncode == 137 and done.stdout == b"\xff\x1b[31m" + b"x" * 9**7
    assert b"was not looked up" in done.stderr
