"""Each host's payloads as our one kind of event, and our answer in each host's form.

Hosts add fields often and a payload may be broken, so a field of the wrong type counts as absent.
"""

import json
import os
import re

from hippo_proto import hooks, places

TYPE_CHECKING = False  # importing typing would slow every prompt
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]

MAX_TEXT_CHARACTERS = 64_000
MAX_LABEL_CHARACTERS = 200
MAX_PATH_CHARACTERS = 1024
MAX_PATHS = 20

_CLAUDE_CODE = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "tool",
    "PostToolUseFailure": "failure",
    "PreCompact": "compact",
    "SessionEnd": "end",
}
KINDS = {
    "claude-code": _CLAUDE_CODE,
    "codex": _CLAUDE_CODE,
    "cursor": {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "postToolUse": "tool",
        "postToolUseFailure": "failure",
        "preCompact": "compact",
        "sessionEnd": "end",
    },
    "gemini": {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterTool": "tool",
        "PreCompress": "compact",
        "SessionEnd": "end",
    },
}
PLUGIN_HOSTS = ("pi", "opencode", "openclaw")
_SHELL_TOOLS = ("Bash", "Shell", "run_shell_command")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch", "write_file", "replace")
_SETTINGS = {
    "contextBudget": ("budget", int),
    "framing": ("framing", str),
    "autoContext": ("auto_context", bool),
    "autoLearn": ("auto_learn", bool),
    "autoSleep": ("auto_sleep", bool),
    "maxErrorsPerSession": ("max_errors", int),
}


def read_event(host: str, name: str, payload: Json) -> Json:
    """Empty if there is nothing in it for us."""
    if not payload:
        return {}
    roots = payload.get("workspace_roots")
    cwd = _path(payload.get("cwd")) or _path(roots[0] if isinstance(roots, list) and roots else "") or "."
    kind = KINDS.get(host, {}).get(name, "")
    if host == "claude-code" and "cursor_version" in payload:  # Cursor runs Claude Code's hooks as well as its own
        host, kind = "cursor", "" if _cursor_has_our_hooks(cwd) else kind
    event = _from_plugin(payload) if host in PLUGIN_HOSTS else _from_host(host, kind, payload)
    session = _text(payload.get("conversation_id") or payload.get("session_id"))[:MAX_LABEL_CHARACTERS]
    common = {"host": host, "name": name, "cwd": cwd, "transcript": _path(payload.get("transcript_path"))}
    return event and event | common | {"session": session or host}


def reply_for(event: Json, answer: Json) -> Json:
    """Only the fields that this host reads on this event. Empty if there is nothing to print."""
    context, notice = answer.get("context"), hooks.cut(answer.get("notice", ""), hooks.MAX_NOTICE_BYTES)
    reply: Json
    if not context and not notice:
        return {}
    if event["host"] in PLUGIN_HOSTS:
        reply = {"context": context, "notice": notice}
    elif event["host"] == "cursor":
        is_prompt = event["kind"] == "prompt"
        reply = {"continue": True, "user_message": notice} if is_prompt else {"additional_context": context}
    else:
        specific = context and {"hookEventName": event["name"], "additionalContext": context}
        reply = {"hookSpecificOutput": specific, "systemMessage": notice}
    return {key: value for key, value in reply.items() if value}


def clip(output: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """A command's output has its error at the start or at the end. The cuts fall between words."""
    if len(output) <= limit:
        return output
    return _head(output, limit // 4) + "\n…\n" + "".join(output[limit // 4 - limit :].split(maxsplit=1)[1:])


def _from_plugin(payload: Json) -> Json:
    kind, code, given = payload.get("kind"), payload.get("exit_code"), _object(payload.get("settings"))
    if kind == "start":
        event = _start(payload, replays=False)
    elif kind == "prompt":
        event = _prompt(_text(payload.get("prompt")))
    elif kind == "command":
        event = _command(payload, _text(payload.get("output")), code if type(code) is int else None)
    elif kind == "edit":
        event = _edit([payload.get("path")])
    else:
        event = {"kind": kind} if kind in ("compact", "end") else {}
    settings = {ours: given[key] for key, (ours, expected) in _SETTINGS.items() if type(given.get(key)) is expected}
    carries = {"carries_context": kind in ("start", "prompt", "command"), "carries_notice": kind in ("start", "prompt")}
    return event and event | settings | carries


def _from_host(host: str, kind: str, payload: Json) -> Json:
    if kind == "start":
        event = _start(payload, replays=host in ("claude-code", "codex"))
    elif kind == "prompt":
        is_typed = host != "claude-code" or payload.get("source") in (None, "user", "sdk")
        event = _prompt(_text(payload.get("prompt"))) if is_typed else {}
    elif kind in ("tool", "failure"):
        event = _tool(host, payload, failed=kind == "failure")
    elif kind == "compact":
        # Gemini CLI announces an automatic compression on every turn, before it decides whether there will be one.
        is_real = (host != "gemini" or payload.get("trigger") != "auto") and not payload.get("agent_id")
        event = {"kind": kind} if is_real else {}
    else:
        event = {"kind": kind} if kind else {}
    is_cursor = host == "cursor"
    return event and event | {
        "carries_context": kind in (("start", "tool") if is_cursor else ("start", "prompt", "tool", "failure")),
        "carries_notice": kind == "prompt" or (kind == "start" and not is_cursor),
    }


def _start(payload: Json, *, replays: bool) -> Json:
    """A host that `replays` gives a resumed session what we injected before."""
    source = payload.get("source")
    return {"kind": "start", "source": source if source == "compact" or (replays and source == "resume") else "new"}


def _prompt(text: str) -> Json:
    if text.startswith("<hook_context>"):  # Gemini CLI puts what hooks said at the start before the first prompt
        text = text.rpartition("</hook_context>")[2]
    return {"kind": "prompt", "prompt": _head(text, MAX_TEXT_CHARACTERS).strip()} if text.strip() else {}


def _tool(host: str, payload: Json, *, failed: bool) -> Json:
    tool, given, response = payload.get("tool_name"), _object(payload.get("tool_input")), payload.get("tool_response")
    if tool in _EDIT_TOOLS and not failed and not _object(response).get("error"):
        patch = _text(given.get("command")) if tool == "apply_patch" else ""
        patched = re.findall(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)", patch) if patch else []
        return _edit([*patched, *map(given.get, ("file_path", "notebook_path", "path"))])
    was_stopped = payload.get("is_interrupt") or _object(response).get("interrupted")
    if tool not in _SHELL_TOOLS or was_stopped or payload.get("failure_type") in ("timeout", "permission_denied"):
        return {}
    if failed:
        error = _text(payload.get("error") or payload.get("error_message"))
        status = re.match(r"Exit code (\d{1,9})\n?", error)
        return _command(given, error[status.end() :], int(status[1])) if status else _command(given, error, 1)
    if host == "gemini":
        return _gemini_command(given, _text(_object(response).get("llmContent")))
    if host == "cursor":
        response = _parsed(payload.get("tool_output"))
    if not isinstance(response, dict):  # Codex gives the output alone, whether or not the command failed
        return _command(given, _text(response), 0 if host == "claude-code" else None)
    if given.get("run_in_background"):  # it has only started
        return {}
    code = response.get("exitCode")
    output = "\n".join(filter(None, (_text(response.get(stream)) for stream in ("stdout", "stderr", "output"))))
    return _command(given, output, code if type(code) is int else 0)


def _gemini_command(given: Json, content: str) -> Json:
    """Gemini CLI labels the output, and adds a line with the exit code unless that is 0."""
    _, finished, output = content.partition("Output: ")
    output = output.removesuffix("\n</untrusted_context>")
    trailer = re.search(r"(\n(Exit Code|Signal|Background PIDs|Process Group PGID): .*)*\Z", output[-500:])
    facts = dict(line.split(": ", 1) for line in trailer[0].split("\n")[1:]) if trailer else {}
    if not finished or not trailer or facts.get("Signal", "(none)") != "(none)":
        return {}
    code = facts.get("Exit Code", "0")
    return _command(given, output.removesuffix(trailer[0]), int(code) if code.isdecimal() else None)


def _command(given: Json, output: str, exit_code: int | None) -> Json:
    command = _head(_text(given.get("command")), MAX_TEXT_CHARACTERS // 8)
    return {"kind": "command", "command": command, "output": clip(output), "exit_code": exit_code} if command else {}


def _edit(candidates: list[object]) -> Json:
    paths = [path for path in map(_path, candidates) if path][:MAX_PATHS]
    return {"kind": "edit", "paths": paths} if paths else {}


def _cursor_has_our_hooks(cwd: str) -> bool:
    project = places.nearest_project(cwd)
    for folder in (os.path.expanduser("~"), project[2] if project else cwd):
        try:
            with open(os.path.join(folder, ".cursor", "hooks.json"), "rb") as file:
                if b"hippo-hook" in file.read():
                    return True
        except OSError:
            continue
    return False


def _head(text: str, limit: int) -> str:
    """The cut falls between words if it can, since half of a secret would no longer be recognised."""
    return text if len(text) <= limit else "".join(text[:limit].rsplit(maxsplit=1)[:1])


def _text(value: object) -> str:
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _path(value: object) -> str:
    return path if len(path := _text(value)) <= MAX_PATH_CHARACTERS and "\0" not in path else ""


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _parsed(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return value
