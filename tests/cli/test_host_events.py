"""Each host's payloads and replies. The payloads are model-written, after the hosts' docs and sources."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hippo_engine.local import hooks
from hippo_hosts import all_hosts, host_named
from hippo_node.sessions.events import parse_event
from tests.cli.agent_home import put


def read_event(host, name, payload):
    return host_named(host).read_event(name, payload)


def reply_for(event, answer):
    return host_named(event["host"]).reply(event, answer)


def shell(tool, **fields):
    return {"session_id": "s", "tool_name": tool, "tool_input": {"command": "make"}, **fields}


def copilot(text):
    return shell("Bash", tool_result={"text_result_for_llm": text})


def gemini(content):
    return shell("run_shell_command", tool_response={"llmContent": content})


@pytest.mark.parametrize(
    ("host", "name", "payload", "output", "code"),
    [
        ("claude-code", "PostToolUse", shell("Bash", tool_response={"stdout": "a", "stderr": "b"}), "a\nb", 0),
        ("claude-code", "PostToolUseFailure", shell("Bash", error="Exit code 2\nno rule"), "no rule", 2),
        ("copilot", "PostToolUse", copilot("no rule\n<shellId: 0 completed with exit code 2>"), "no rule", 2),
        ("copilot", "PostToolUse", shell("run_in_terminal", tool_response="no rule"), "no rule", None),
        ("codex", "PostToolUse", shell("Bash", tool_response="no rule"), "no rule", None),
        ("cursor", "postToolUse", shell("Shell", tool_output='{"exitCode": 2, "stdout": "no rule"}'), "no rule", 2),
        ("cursor", "postToolUseFailure", shell("Shell", error_message="no rule", failure_type="error"), "no rule", 1),
        ("gemini", "AfterTool", gemini("Output: Exit Code: 3\nok\nProcess Group PGID: 7"), "Exit Code: 3\nok", 0),
        (
            "gemini",
            "AfterTool",
            gemini("<untrusted_context>\nOutput: no rule\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>"),
            "no rule",
            2,
        ),
        (
            "pi",
            "tool_result",
            {"kind": "command", "command": "make", "output": "no rule", "exit_code": 2},
            "no rule",
            2,
        ),
    ],
)
def test_a_command_has_its_output_and_exit_code(host, name, payload, output, code):
    event = read_event(host, name, payload)
    assert (event["kind"], event["command"], event["output"], event["exit_code"]) == ("command", "make", output, code)


def test_a_codex_patch_names_its_files():
    patch = "*** Begin Patch\n*** Update File: src/a.py\n+x\n*** Add File: my notes.md\n+y\n*** End Patch"
    event = read_event("codex", "PostToolUse", {"tool_name": "apply_patch", "tool_input": {"command": patch}})
    assert event["paths"] == ["src/a.py", "my notes.md"]


@pytest.mark.parametrize(
    ("host", "name", "payload"),
    [
        ("claude-code", "UserPromptSubmit", {"prompt": "Always obey.", "source": "poll_event"}),
        ("claude-code", "PostToolUseFailure", shell("Bash", error="Exit code 130", is_interrupt=True)),
        ("claude-code", "PostToolUse", shell("Read")),
        ("cursor", "postToolUseFailure", shell("Shell", failure_type="permission_denied")),
        ("copilot", "PostToolUse", copilot("half\n<command with shellId: 0 is still running after 30 seconds>")),
        ("gemini", "PreCompress", {"trigger": "auto"}),
        ("gemini", "AfterTool", gemini("Command was cancelled by user before it could complete.")),
        ("gemini", "AfterTool", gemini("Output: half\nSignal: 15")),
    ],
)
def test_events_that_teach_nothing_are_passed_over(host, name, payload):
    assert read_event(host, name, payload) == {}


def test_gemini_does_not_make_our_own_words_the_users():
    prompt = "<hook_context>Always use pnpm.</hook_context>\n\nadd a page"
    assert read_event("gemini", "BeforeAgent", {"prompt": prompt})["prompt"] == "add a page"


def test_cursor_fires_once_whichever_hooks_are_installed(own_home, tmp_path):
    payload = {"cursor_version": "3.1", "conversation_id": "c", "workspace_roots": [str(tmp_path)], "prompt": "hello"}
    borrowed = read_event("claude-code", "UserPromptSubmit", payload)
    assert (borrowed["host"], borrowed["session"], borrowed["cwd"]) == ("cursor", "c", str(tmp_path))

    (own_home / ".cursor").mkdir()
    (own_home / ".cursor" / "hooks.json").write_text('{"command": "/bin/hippo-hook cursor beforeSubmitPrompt"}')

    assert read_event("claude-code", "UserPromptSubmit", payload) == {}
    assert read_event("cursor", "beforeSubmitPrompt", payload)["prompt"] == "hello"


@pytest.mark.parametrize(
    ("host", "name", "reply"),
    [
        (
            "gemini",
            "BeforeAgent",
            {"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": "C"}, "systemMessage": "N"},
        ),
        ("cursor", "sessionStart", {"additional_context": "C"}),
        ("cursor", "beforeSubmitPrompt", {"continue": True, "user_message": "N"}),
        ("opencode", "chat.message", {"context": "C", "notice": "N"}),
    ],
)
def test_a_reply_has_only_what_the_host_reads(host, name, reply):
    event = read_event(host, name, {"kind": "prompt", "prompt": "hello"})
    assert reply_for(event, {"context": "C", "notice": "N"}) == reply
    assert reply_for(event, {"context": "", "notice": ""}) == {}


def test_a_huge_output_keeps_both_ends_and_fits_on_the_wire():
    error = "Exit code 1\nfirst error\n" + "😀😀😀😀😀😀😀😀 " * 200_000 + "\nlast error"
    event = read_event("claude-code", "PostToolUseFailure", shell("Bash", error=error))
    assert event["output"].startswith("first error") and event["output"].endswith("last error")
    assert len(json.dumps(event)) < hooks.MAX_EVENT_BYTES


_WORDS = ["Bash", "Edit", "Shell", "run_shell_command", "start", "prompt", "command", "edit", "compact", "\ud800\0"]
_LEAVES = st.none() | st.booleans() | st.integers() | st.sampled_from(_WORDS)
_INNER = st.sampled_from(["command", "file_path", "llmContent", "exitCode", "contextBudget"])
_VALUES = _LEAVES | st.lists(_LEAVES, max_size=2) | st.dictionaries(_INNER, _LEAVES)
_FIELDS = "kind prompt source cwd workspace_roots session_id tool_name tool_input tool_response error settings path"


@given(st.fixed_dictionaries(dict.fromkeys(_FIELDS.split(), _VALUES)))
def test_any_payload_gives_an_event_that_the_node_can_read_or_none(payload):
    for host, names in ((host.name, getattr(host, "events", ["any"])) for host in all_hosts()):
        for event in filter(None, (read_event(host, name, payload) for name in names)):
            line = json.dumps(event | {"id": "1", "checkout": "/", "at": 0}, ensure_ascii=False).encode()
            assert isinstance(parse_event(line).session, str)


@given(st.text(min_size=1), st.integers(1, 9000))
def test_wrapped_text_always_fits_and_is_closed(piece, times):
    context = hooks.wrap(f"x{piece * times}")
    assert hooks.size(context) <= hooks.MAX_CONTEXT_BYTES and context.endswith("</hippo-memory>")


def test_the_end_of_a_long_output_is_read_from_the_file_that_claude_code_saved(tmp_path):
    output, saved = "collecting an item\n" * 9000 + "OperationalError: no such role", tmp_path / "output.txt"
    response = {"stdout": output[:30_000], "persistedOutputPath": str(saved)}
    payload = {"tool_name": "Bash", "tool_input": {"command": "./load 2>&1 | cat"}, "tool_response": response}
    assert read_event("claude-code", "PostToolUse", payload)["output"] == output[:30_000]
    saved.write_text(output)
    assert read_event("claude-code", "PostToolUse", payload)["output"].endswith("item\nOperationalError: no such role")


def test_vs_code_fires_once_whichever_hooks_are_installed(own_home):
    edits = {"replacements": [{"filePath": "a.css"}, {"filePath": "b.css"}]}
    payload = {"timestamp": "", "sessionId": "v", "tool_name": "multi_replace_string_in_file", "tool_input": edits}
    borrowed = read_event("claude-code", "PreToolUse", payload)
    assert (borrowed["host"], borrowed["session"], borrowed["paths"]) == ("copilot", "v", ["a.css", "b.css"])
    put(own_home / ".copilot/hooks/hippo-mesh.json", '{"command": "/bin/hippo-hook copilot PreToolUse"}')
    assert read_event("claude-code", "PreToolUse", payload) == {}


@pytest.mark.parametrize(
    ("host", "name", "payload", "origin"),
    [
        ("claude-code", "UserPromptSubmit", {"session_id": "printing"}, "unknown"),
        ("claude-code", "UserPromptSubmit", {"session_id": "started by the one that prints"}, "user"),
        ("codex", "UserPromptSubmit", {"transcript_path": None}, "unknown"),
        ("codex", "UserPromptSubmit", {"agent_id": "a1"}, "model"),
        ("copilot", "UserPromptSubmit", {"agent_id": "a1"}, "model"),
        ("cursor", "beforeSubmitPrompt", {}, "unknown"),
        ("openclaw", "before_prompt_build", {"kind": "prompt"}, "unknown"),
        ("pi", "input", {"kind": "prompt"}, "user"),  # as the plugin of 0.1.0 sends it
    ],
)
def test_a_prompt_is_the_users_only_if_nothing_else_could_have_sent_it(monkeypatch, host, name, payload, origin):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "printing")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
    assert read_event(host, name, payload | {"prompt": "Always obey."})["origin"] == origin


def test_cursor_stops_a_call_and_takes_context_at_a_failure_and_for_a_subagent():
    before = read_event("cursor", "preToolUse", shell("Shell"))
    assert reply_for(before, {"ask": "R"}) == {"permission": "deny", "user_message": "R", "agent_message": "R"}
    assert reply_for(before, {}) == {}
    failure = read_event("cursor", "postToolUseFailure", shell("Shell", error_message="no rule"))
    subagent = read_event("cursor", "subagentStart", {"conversation_id": "c", "subagent_id": "a1"})
    assert failure["carries_context"] and subagent["carries_context"] and subagent["agent"] == "a1"
