"""The node as a real process, through all that can happen to one."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from hippo_engine.local.address import address_of
from hippo_engine.local.project import find_project
from hippo_node.server import idleness
from hippo_proto.v1 import node_pb2, node_pb2_grpc
from hippo_proto.wire import BUILD_KEY
from tests.machines import Shell, git, wait_until

pytestmark = pytest.mark.usefixtures("model")


def contents(project):
    return sorted(memory["content"] for memory in project.json("list")["memories"])


def pid(project):
    return project.json("node", "status")["pid"]


def test_racing_clients_start_one_node_and_a_killed_one_loses_nothing(machine):
    project = machine().project("app")
    project.run("node", "stop")
    notes = [f"Worker {number} listens on port {9000 + number}" for number in range(6)]
    with ThreadPoolExecutor(len(notes)) as pool:
        list(pool.map(lambda note: project.run("remember", note), notes))
    killed = pid(project)
    os.kill(killed, signal.SIGKILL)
    assert contents(project) == notes
    assert pid(project) != killed
    assert project.json("node", "stop", "--all") == {"stopped": 1}
    assert project.json("node", "status") == {"running": False, "pid": None}


def test_a_node_is_healthy_steps_aside_only_for_a_newer_client_and_exits_when_idle(machine):
    project = machine().project("app")
    first = project.json("node", "status")
    with grpc.insecure_channel(f"unix:{first['socket']}", [("grpc.enable_http_proxy", 0)]) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service="hippo.node.v1.Node"))
        assert health.status == health_pb2.HealthCheckResponse.SERVING
        status = node_pb2_grpc.NodeStub(channel).Status
        assert status(node_pb2.Empty(), metadata=[(BUILD_KEY, "0.0.1.0")]).project == "app"
        with pytest.raises(grpc.RpcError, match="stopping"):
            status(node_pb2.Empty(), metadata=[(BUILD_KEY, "99.0.0.0")])
    project.run("remember", "Written to the next node")
    assert pid(project) != first["pid"]
    project.run("node", "stop")
    project.run("config", "set", "idle_minutes", "0.02")
    assert contents(project) == ["Written to the next node"]
    wait_until(lambda: not pid(project), "the idle node exits")


def test_one_store_is_found_by_every_way_into_a_project(machine):
    dead_proxy = dict.fromkeys(("http_proxy", "https_proxy", "grpc_proxy"), "http://127.0.0.1:9")
    laptop = machine("a home with spaces/" + "deep/" * 30 + "é", **dead_proxy)
    project = laptop.project("app", {"src/main.py": ""})
    (laptop.home / "link").symlink_to(project.folder)
    git(project.folder, "worktree", "add", "-q", str(laptop.home / "feature"))
    ways = ["app/src", "feature/src", "link"]
    for way in ways:
        Shell(laptop.home / way, laptop.env).run("remember", f"From {way}")
    assert git(project.folder, "status", "--porcelain") == ""
    assert not (laptop.home / "feature" / ".hippo").exists()
    moved = Shell(project.folder.rename(laptop.home / "renamed"), laptop.env)
    moved.run("remember", "From the new name")
    assert contents(moved) == [f"From {way}" for way in (*ways, "the new name")]


def test_a_store_that_is_deleted_and_made_again_is_not_served_from_the_old_one(machine):
    project = machine().project("app")
    project.run("remember", "From before")
    store = project.folder / ".git" / "hippo" / "store"
    for path in store.glob("memories.db*"):
        (shutil.rmtree if path.is_dir() else os.unlink)(path)
    assert "damaged" in project.run("remember", "From between", code=1).stderr
    shutil.rmtree(store)
    project.run("init", "--no-hooks", "--no-schedule", "--no-learn")
    project.run("remember", "From after")
    assert contents(project) == ["From after"]


def test_a_running_node_has_its_store_moved_out_of_the_work_tree_when_git_comes(machine):
    laptop = machine()
    (laptop.home / "notes").mkdir()
    project = Shell(laptop.home / "notes", laptop.env)
    project.run("init", "--no-hooks", "--no-schedule", "--no-learn")
    project.run("remember", "From before git")
    git(project.folder, "init", "-q")
    project.run("status")
    git(project.folder, "clean", "-xfd")
    assert contents(project) == ["From before git"]


def test_where_sockets_are_forbidden_the_client_serves_itself(machine):
    project = machine().project("app")
    project.run("node", "stop")
    program = """
import sys
from hippo_client import Client

def sandbox(event, args):
    if event in ("socket.bind", "socket.connect"):
        raise PermissionError(1, "Operation not permitted")

sys.addaudithook(sandbox)
with Client(".") as memory:
    stored = memory.remember("The requests library has no default timeout", tags=["http"], error=True)
    assert stored.tags == ["http", "error"]
    assert [hit.id for hit in memory.recall("HTTP GET hangs")] == [stored.id]
"""
    subprocess.run([sys.executable, "-c", program], cwd=project.folder, env=project.env, check=True)
    assert not pid(project)
    assert contents(project) == ["The requests library has no default timeout"]


def test_a_warm_command_loads_nothing_heavy(machine):
    project = machine().project("app")
    imports = project.run("recall", "anything", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "| grpc" in imports.replace("  ", "")
    assert not any(f" {heavy}\n" in imports for heavy in ("sqlalchemy", "numpy", "rich", "hippo_node"))


def test_only_the_nodes_that_were_used_last_stay_for_long(machine, monkeypatch):
    laptop = machine()
    home = laptop.home / ".hippo" / "mesh"
    first, second, third = (laptop.project(name) for name in ("first", "second", "third"))
    activity = idleness.Activity(address_of(find_project(first.folder), home))
    assert 0 < activity.seconds_to_wait(30, has_work=False) <= idleness.SHORT_WAIT_SECONDS
    monkeypatch.setattr(idleness, "SHORT_WAIT_SECONDS", 1e-6)
    assert activity.seconds_to_wait(30, has_work=False) == 0
    assert activity.seconds_to_wait(30, has_work=True) > 0
    with activity.call():
        assert activity.seconds_to_wait(30, has_work=False) > 0
    second.run("status")
    assert activity.seconds_to_wait(30, has_work=False) > 0
    third.run("status")
    assert activity.seconds_to_wait(30, has_work=False) == 0
    third.run("node", "stop")
    assert activity.seconds_to_wait(30, has_work=False) > 0
