"""A machine that is crowded, full, read-only, stuck or wrong about the time."""

import os
import resource
import shutil
import signal
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from hippo_client import Client
from hippo_engine.embedding import REPOSITORY, Model
from tests.machines import HIPPO, free_port
from tests.projects import LESSON


def hippo(project, *args, prefix=(), **options):
    """The real command in a process of its own, with no node."""
    env = os.environ | {"HIPPO_HOME": str(project.home.parent), "HIPPO_IN_PROCESS": "1"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    done = subprocess.run([*prefix, HIPPO, *args], cwd=project.folder, env=env, check=False, **options)
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.usefixtures("model")
def test_eight_writers_with_readers_sleep_and_sync_all_succeed_and_all_stays_private(machine, monkeypatch, rounds):
    laptop, desktop, port = machine("laptop"), machine("desktop"), free_port()
    desktop.run("peer", "card", "--address", f"127.0.0.1:{port}")
    laptop.run("peer", "join", desktop.json("peer", "invite", laptop.json("peer", "card")["card"])["invite"])
    desktop.serve(port)
    project, turns = laptop.project("app"), range(rounds(4, 60))
    monkeypatch.setenv("HIPPO_HOME", laptop.env["HIPPO_HOME"])
    with Client(project.folder) as memory, ThreadPoolExecutor(12) as pool:

        def write(writer):
            return [memory.remember(f"Tool {writer} needs flag {turn}", reach="universal").id for turn in turns]

        others = [pool.submit(lambda: [memory.recall("tool flag") for _ in turns]) for _ in range(2)]
        others.append(pool.submit(lambda: [memory.sleep() for _ in turns[::4]]))
        others.append(pool.submit(lambda: [project.run("sync") for _ in turns[::4]]))
        ids = {id for written in pool.map(write, range(8)) for id in written}
        assert all(job.result() for job in others)
        assert len(ids) == 8 * len(turns)
        assert ids <= {stored.id for stored in memory.memories()}
    for top in (project.folder / ".git" / "hippo", laptop.home / ".hippo" / "mesh", desktop.home / ".hippo" / "mesh"):
        private = [top, *top.rglob("*.db"), *top.glob("keys/*.*"), *top.glob("run/*.sock")]
        assert [path for path in private if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_a_full_disk_refuses_the_write_and_loses_nothing(project):
    id = project.remember(LESSON)
    project.node.close()

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    done = hippo(project, "remember", "many words " * 5000, preexec_fn=full)
    assert (done.returncode, done.stdout) == (1, "")
    assert "disk" in done.stderr
    assert [memory["id"] for memory in project.json("export")] == [id]


def test_in_read_only_folders_recall_works_and_a_write_says_why_it_cannot(project):
    id = project.remember(LESSON)
    project.node.close()
    paths = list(project.folder.parent.rglob("*"))
    for path in paths:
        path.chmod(path.stat().st_mode & 0o500)
    prefix = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()  # root may write anywhere
    try:
        assert id in hippo(project, "recall", "timeout", prefix=prefix).stdout
        refused = hippo(project, "remember", "More", prefix=prefix)
        assert (refused.returncode, "read-only" in refused.stderr) == (1, True)
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)


def test_a_half_downloaded_model_leaves_keyword_search(make_project, tmp_path):
    name = f"models--{REPOSITORY.replace('/', '--')}/snapshots"
    snapshots = shutil.copytree(Path(HF_HUB_CACHE, name), tmp_path / "cache" / name)
    os.truncate(next(snapshots.rglob("model_quantized.onnx")), 1_000_000)
    project = make_project(model=Model(tmp_path / "cache"))
    id = project.remember(LESSON)
    assert project.recalled("timeout") == [id]
    assert project.Status().search == "keyword"
    assert any("keyword only" in notice for notice in project.notices)


def test_a_clock_that_jumps_forward_and_back_costs_a_day(project):
    id = project.remember(LESSON)
    for project.day in (3650, -3650, 1):
        project.remember(f"Written on day {project.day}")
        assert not project.sleep().archived
    assert 0.8 < project.get(id).strength <= 1


@pytest.mark.usefixtures("model")
def test_a_hung_node_is_worked_around_and_doctor_ends_it(machine):
    project = machine().project("app")
    pid = project.json("node", "status")["pid"]
    os.kill(pid, signal.SIGSTOP)
    done = project.run("recall", "anything")
    assert "hippo node stop" in done.stderr
    assert [check["name"] for check in project.json("doctor", "--fix")["checks"] if check["fixed"]] == ["node"]
    project.run("remember", LESSON)
    assert project.json("node", "status")["pid"] != pid


def test_a_closed_pipe_gives_no_traceback(project):
    project.remember(LESSON)
    read, write = os.pipe()
    os.close(read)
    with os.fdopen(write) as closed:
        assert hippo(project, "export", stdout=closed).stderr == ""
