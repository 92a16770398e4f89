"""The plugins' shared code in Node, with stand-ins for `hippo` and `hippo-hook` that tell how they were called."""

import json
import shutil
import subprocess
import sys

import pytest

from hippo_hosts import host_named
from hippo_hosts.editing.draft import Draft, Ledger
from hippo_hosts.editing.programs import Programs
from tests.cli.agent_home import put

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(not NODE, reason="needs Node")

RECORDER = f"""\
#!{sys.executable} -S
import json, sys
call = {{"args": sys.argv[1:], "input": sys.stdin.read()}}
with open("calls.jsonl", "a") as log:
    print(json.dumps(call), file=log)
print(json.dumps({{"context": "from hippo"}}))
"""


@pytest.fixture
def run(tmp_path):
    """Installs a host's plugin, and runs a script beside it. Returns what that printed, and the calls made."""

    def run(host, script, program=RECORDER):
        path = put(tmp_path / "it's hippo", program)
        path.chmod(0o755)
        draft = Draft(Ledger())
        here = type("Here", (type(host_named(host)),), {"user_folder": tmp_path, "plugins": "."})
        here().install(draft, Programs(str(path), str(path), {}))
        draft.apply()
        log = put(tmp_path / "calls.jsonl", "")
        main = put(tmp_path / "hippo-mesh" / "main.js", script)
        done = subprocess.run([NODE, main], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout, [json.loads(line) for line in log.read_text().splitlines()]

    return run


def events(calls):
    payloads = (json.loads(call["input"]) for call in calls)
    return [(sent["session_id"], sent["kind"], sent.get("prompt") or sent.get("source")) for sent in payloads]


SESSION = """
import { DEFAULTS, loadSettings, Session } from "./bridge.js";
import { TOOLS } from "./tools.js";
const session = new Session({ host: "pi", id: "s", cwd: ".", settings: DEFAULTS, notify: console.log });
const call = (name, params) => TOOLS.find((tool) => tool.definition.name === name).call(session, params);
"""


def test_each_tool_is_a_real_command_and_the_models_text_stays_text(run, project, monkeypatch):
    text = '--pin $(touch x); it\'s "quoted"'
    script = f"""
    await call("hippo_remember", {{ text: {json.dumps(text)}, tag: "--global", error: true, universal: false }});
    await call("hippo_recall", {{ query: "--help quoted" }});
    await call("hippo_outcome", {{ good: true }});
    await call("hippo_status");
    await call("hippo_context", {{ budget: 0 }});
    """
    _, calls = run("pi", SESSION + script)
    assert json.loads(calls.pop(1)["input"])["kind"] == "saved"
    assert [json.loads(calls[at]["input"])["budget"] for at in (1, 4)] == [4000, 0]
    printed = []
    for call in calls:
        with put(project.folder / "input", call["input"]).open() as stdin:
            monkeypatch.setattr("sys.stdin", stdin)
            printed.append(project.hippo(*call["args"]).stdout)
    (memory,) = project.List().memories
    assert (memory.content, memory.pinned) == (text, False) and {"--global", "error"} <= set(memory.tags)
    assert text in printed[1] and "good outcome for 1 memory" in printed[2]


@pytest.mark.parametrize("program", ["#!/bin/sh\necho not json; echo 'No hippo store' >&2; exit 1\n", "#!/missing\n"])
def test_a_broken_hippo_fails_a_tool_but_never_the_prompt_or_the_hosts_own_call(run, program):
    script = """
    console.log(JSON.stringify(await session.tell("input", { kind: "prompt", prompt: "x".repeat(1e6) })));
    for (const args of [{ command: "ls" }, null, { path: 5 }]) {
      if (await session.beforeTool("call", "bash", args) || await session.beforeTool("call", "edit", args)) throw args;
    }
    await call("hippo_status").catch((error) => console.log(error.message));
    """
    context, error = run("pi", SESSION + script, program)[0].splitlines()
    assert context == '""' and ("No hippo store" in error or "ENOENT" in error)


def test_settings_override_in_turn_and_a_mistake_is_named(run, tmp_path):
    files = {"a": '\ufeff{"budget": 0, "framing": "assert"}', "b": '{"framing": "suggest"}'}
    files |= {"typo": '{"autolearn": false}', "type": '{"budget": "9"}', "cut": '{"budget": 1'}
    for name, text in files.items():
        put(tmp_path / name, text)
    script = f"console.log(JSON.stringify(loadSettings({json.dumps([*files, 'missing'])}, console.log)));"
    *warnings, settings = run("pi", SESSION + script)[0].splitlines()
    assert [line.split()[2] for line in warnings] == ["typo:", "type:", "cut:"]
    assert json.loads(settings) == {
        "budget": 0,
        "contextBudget": 1500,
        "framing": "suggest",
        "autoContext": True,
        "autoLearn": True,
        "autoSleep": True,
        "maxErrorsPerSession": 5,
    }


def test_pi_starts_again_after_a_compaction_and_does_not_end_at_a_reload(run):
    script = """
    import plugin from "./index.js";
    const handlers = {};
    plugin({ on: (name, handler) => (handlers[name] = handler), registerTool() {}, sendMessage() {} });
    const ctx = { cwd: ".", sessionManager: { getSessionId: () => "s", getSessionFile() {} } };
    const fire = (type, event) => handlers[type]({ type, ...event }, ctx);
    await fire("session_start");
    await fire("input", { source: "interactive", text: "typed" });
    await fire("input", { source: "extension", text: "made by an extension" });
    await fire("session_before_compact");
    await fire("session_compact");
    await fire("session_shutdown", { reason: "reload" });
    await fire("session_shutdown", { reason: "quit" });
    """
    assert [event[1:] for event in events(run("pi", script)[1])] == [
        ("start", None),
        ("prompt", "typed"),
        ("compact", None),
        ("start", "compact"),
        ("end", None),
    ]


def test_opencode_passes_on_only_what_the_user_typed(run):
    script = """
    import { HippoMesh } from "./index.js";
    const get = async ({ path }) => ({ data: { parentID: path.id === "child" ? "main" : undefined } });
    const hooks = await HippoMesh({ client: { session: { get } }, directory: "." });
    const file = { id: "prt_2", type: "text", text: "an attached file", synthetic: true };
    const say = (sessionID, text) =>
      hooks["chat.message"]({ sessionID }, { message: {}, parts: [{ id: "prt_1", type: "text", text }, file] });
    await say("child", "written by the model");
    await hooks["command.execute.before"]({ sessionID: "main" });
    await say("main", "a template");
    await say("main", '"use \\\\"pnpm\\\\" here"');
    await say("main", '"a" or "b"');
    """
    prompts = [text for _, kind, text in events(run("opencode", script)[1]) if kind == "prompt"]
    assert prompts == ['use "pnpm" here', '"a" or "b"']


def test_openclaw_takes_no_prompt_from_a_group_a_subagent_or_a_timer(run):
    script = """
    import plugin from "./index.js";
    const handlers = {};
    const on = (name, handler) => (handlers[name] = handler);
    plugin({ on, registerTool() {}, registerAgentToolResultMiddleware() {} });
    for (const [sessionKey, trigger] of [
      ["agent:main:telegram:group:7", "user"],
      ["agent:main:subagent:9", "user"],
      ["agent:main:main", "heartbeat"],
      ["agent:main:main", "user"],
    ]) {
      const ctx = { sessionKey, trigger, sessionId: sessionKey, workspaceDir: "." };
      await handlers.before_prompt_build({ prompt: `[Sat 2026-01-03 09:00 UTC] by ${trigger}` }, ctx);
    }
    await handlers.session_end({ sessionId: "agent:main:main" });
    """
    assert [event for event in events(run("openclaw", script)[1]) if event[1] != "start"] == [
        ("agent:main:main", "prompt", "by user"),
        ("agent:main:main", "end", None),
    ]


def test_openclaw_on_codex_keeps_a_fix_for_the_next_prompt(run):
    script = """
    import plugin from "./index.js";
    const handlers = {};
    const on = (name, handler) => (handlers[name] = handler);
    plugin({ on, registerTool() {}, registerAgentToolResultMiddleware: (handler) => on("result", handler) });
    const ctx = { sessionId: "s", workspaceDir: ".", runtime: "codex", trigger: "heartbeat" };
    const prompt = async () => console.log((await handlers.before_prompt_build({ prompt: "" }, ctx)).prependContext);
    await prompt();
    const result = { content: [{ type: "text", text: "no rule" }], details: "no rule" };
    await handlers.result({ toolName: "exec", args: { command: "make" }, result }, ctx);
    await prompt();
    await prompt();
    """
    printed, calls = run("openclaw", script)
    assert printed.splitlines() == ["undefined", "from hippo", "undefined"]
    assert json.loads(calls[1]["input"]).items() >= {"output": "no rule", "exit_code": None}.items()
