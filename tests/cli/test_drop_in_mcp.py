"""What MCP clients of hippo-memory 1.33 rely on."""

import asyncio
import json
import os
import subprocess
from io import BytesIO

import pytest
from mcp import Client

from hippo_cli.hippo_memory.framing import messages
from hippo_cli.mcp_server import build_server
from tests.machines import HIPPO
from tests.projects import LESSON

TOOLS = {
    "hippo_recall": ({"query"}, {"budget", "include_continuity", "scope"}),
    "hippo_remember": ({"text"}, {"error", "pin", "tag"}),
    "hippo_outcome": ({"good"}, set()),
    "hippo_context": (set(), {"budget", "scope"}),
    "hippo_status": (set(), set()),
    "hippo_conflicts": (set(), set()),
    "hippo_peers": (set(), set()),
    "hippo_learn": (set(), {"days"}),
    "hippo_resolve": ({"conflict_id", "keep"}, {"forget", "rejectLoser"}),
    "hippo_share": ({"id"}, {"force"}),
}


@pytest.fixture
def mcp(project, monkeypatch):
    monkeypatch.setenv("HIPPO_HOME", str(project.home.parent))
    monkeypatch.setenv("HIPPO_IN_PROCESS", "1")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.folder))

    async def ask(method, *args):
        async with Client(build_server()) as client:
            return await getattr(client, method)(*args)

    return lambda method, *args: asyncio.run(ask(method, *args))


def test_the_mcp_tools_have_their_arguments(mcp):
    schemas = {tool.name: tool.input_schema for tool in mcp("list_tools").tools}
    for name, (required, optional) in TOOLS.items():
        assert set(schemas[name].get("required", ())) == required, name
        assert optional <= set(schemas[name].get("properties", ())), name


def test_mcp_takes_its_other_arguments_and_names_what_is_nearest_to_its_other_tools(project, mcp):
    project.remember(LESSON)
    keep = project.remember("The dev server uses port 8080")
    project.remember("The dev server uses port 9090")
    project.sleep(share=False)
    ignored = {"session_id": "s", "fresh_tail_count": 2, "fresh_tail_session_id": "s", "summarize_overflow": False}
    assert "sluggish" in mcp("call_tool", "hippo_recall", {"query": "timeout", **ignored}).content[0].text
    settle = {"conflict_id": 1, "keep": keep, "rejectLoser": True, "reason": "wrong"}
    assert "forgot" in mcp("call_tool", "hippo_resolve", settle).content[0].text
    for name in ("hippo_assemble", "hippo_drill", "hippo_predict_baserate"):
        refusal = mcp("call_tool", name, {})
        assert refusal.is_error
        assert "The nearest is hippo_recall" in refusal.content[0].text


def test_mcp_falls_back_to_the_users_notes_but_not_in_a_repository(project, mcp, monkeypatch, tmp_path):
    project.remember("Answer in British English", user_wide=True)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    assert "British" in mcp("call_tool", "hippo_recall", {"query": "English"}).content[0].text
    (tmp_path / ".git").mkdir()
    assert mcp("call_tool", "hippo_remember", {"text": "A fact of this repository"}).is_error


def test_mcp_messages_may_be_framed_either_way():
    body = '{\r\n"a": "é"}'.encode()
    framed = b"Content-Length: %d\r\nContent-Type: application/json\r\n\r\n%s" % (len(body), body)
    stream = BytesIO(framed + framed + b'{"b": 1}\n\n' + framed)
    assert [json.loads(line) for line in messages(stream)] == [{"a": "é"}, {"a": "é"}, {"b": 1}, {"a": "é"}]


def test_the_mcp_server_answers_a_framed_ping(machine):
    laptop, body = machine(), b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([HIPPO, "mcp"], cwd=laptop.home, env=laptop.env, **pipes) as server:
        os.write(server.stdin.fileno(), b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        assert json.loads(server.stdout.readline()) == {"jsonrpc": "2.0", "id": 1, "result": {}}
    assert server.returncode == 0
