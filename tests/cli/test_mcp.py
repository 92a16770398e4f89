import asyncio
import json
import subprocess

import pytest
from mcp import Client

from hippo_cli.mcp_server import build_server
from tests.machines import HIPPO
from tests.projects import LESSON


@pytest.fixture
def call(project, monkeypatch):
    monkeypatch.setenv("HIPPO_HOME", str(project.home.parent))
    monkeypatch.setenv("HIPPO_IN_PROCESS", "1")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.folder))

    async def ask(name, arguments):
        async with Client(build_server()) as client:
            return await client.call_tool(name, arguments)

    def call(name, fails=False, **arguments):
        result = asyncio.run(ask(name, arguments))
        assert result.is_error == fails, result.content
        return result.content[0].text

    return call


def test_an_agent_remembers_recalls_and_says_what_helped(project, call):
    said = call("hippo_remember", text=LESSON, error=True, universal=True, tag="http, python")
    (memory,) = project.List().memories
    assert said == f"Remembered [{memory.id}]"
    assert (memory.declared, memory.tags) == ("universal", ["http", "python", "error"])
    project.SaveSnapshot(task="Port auth", summary="Half done", next_step="Fix the tests")
    found = call("hippo_recall", query="HTTP call hangs", budget=500.0, include_continuity=True, scorer_window=5)
    assert "sluggish" in found
    assert "Port auth" in found
    assert "1 memory" in call("hippo_outcome", good=True)
    assert "personal" in call("hippo_share", id=memory.id)
    assert "Shared from this project: 1" in call("hippo_peers")
    assert "1 active" in call("hippo_status")


def test_an_agent_settles_a_conflict(project, call):
    keep = project.remember("The dev server uses port 8080")
    project.remember("The dev server uses port 9090")
    project.sleep()
    assert "port 9090" in call("hippo_conflicts")
    call("hippo_resolve", conflict_id=1, keep=keep)
    assert project.active() == {keep}


def test_failures_are_errors_that_say_what_to_do_and_the_gate_holds(project, call, monkeypatch, tmp_path):
    assert "empty" in call("hippo_remember", text=" ", fails=True)
    assert "query" in call("hippo_recall", fails=True)
    private = project.remember("Always restart db7.corp.internal first")
    assert "Only a person" in call("hippo_share", id=private, force=True, fails=True)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    assert "hippo init" in call("hippo_context", fails=True)


def test_the_server_speaks_only_json_on_stdio_anywhere_and_ends_with_stdin(machine):
    laptop = machine()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([HIPPO, "mcp"], cwd=laptop.home, env=laptop.env, **pipes) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo={"name": "test", "version": "1"})
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin, flush=True)
        tools = {tool["name"]: tool for tool in ask("tools/list")["tools"]}
    assert server.returncode == 0
    assert tools["hippo_recall"]["annotations"]["readOnlyHint"]
    assert tools["hippo_remember"]["inputSchema"]["required"] == ["text"]
    assert "universal" in tools["hippo_remember"]["inputSchema"]["properties"]
    assert not any(word in name for name in tools for word in ("approve", "review", "invite", "join"))
    assert not list(laptop.home.iterdir())
