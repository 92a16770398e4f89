"""Codex."""

import os

from hippo_hosts import payloads
from hippo_hosts.command_host import TIMEOUT_SECONDS, CommandHost, result_event
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft

MAX_HEADER_BYTES = 1024**2
_FRONT_ENDS = ("codex_vscode", "Codex Desktop")  # in which a person types, as in the terminal's


class Codex(CommandHost):
    name = "codex"
    title = "Codex"
    commands = ("codex",)
    project_folder = ".codex"
    transcripts = "sessions/*/*/*/rollout-*.jsonl"
    user_file = project_file = "hooks.json"
    mcp_dialect = "TOML"
    variables = ("CODEX_HOME",)
    advice = "Type /hooks and trust hippo's hooks. Until then they are skipped without a word."
    project_advice = "Trust this folder when asked."
    edit_tools = ("apply_patch",)
    events = {
        "SessionStart": ("start", ""),
        "UserPromptSubmit": ("prompt", ""),
        "PostToolUse": ("tool", "^(Bash|apply_patch|.*hippo_remember)$"),
        "PreToolUse": ("before", "Bash|apply_patch"),
        "SubagentStart": ("start", ""),
        "PreCompact": ("compact", ""),
        "SessionEnd": ("end", ""),
    }

    def _user_path(self) -> str:
        return self._path("CODEX_HOME", "~/.codex")

    def _origin(self, payload: Json) -> str:
        """Only the transcript tells `codex exec` and the SDK from a person. An ephemeral run has `null` for it."""
        origin = super()._origin(payload)
        if origin != "user" or "transcript_path" not in payload:
            return origin
        header = _header_of(payloads.path(payload["transcript_path"]))
        return "user" if header.get("source") == "cli" or header.get("originator") in _FRONT_ENDS else "unknown"

    def _files_named(self, given: Json) -> list[object]:
        return payloads.patched_files(given.get("command"))

    def _command_result(self, given: Json, payload: Json) -> Json:
        # It gives the output alone, whether or not the command failed.
        return result_event(given, payload.get("tool_response"), bare_code=None)

    def _timeout(self, event: str) -> int:
        return 3 if event == "SessionEnd" else TIMEOUT_SECONDS  # Codex allows no more there

    def _mcp_files(self, draft: "Draft") -> "dict[Path, str]":
        return {self.folder(draft) / "config.toml": "mcp_servers"}


def _header_of(transcript: str) -> Json:
    try:
        if not os.path.isfile(transcript):  # opening a pipe would wait for ever
            return {}
        with open(transcript, "rb") as file:
            line = file.readline(MAX_HEADER_BYTES).decode(errors="replace")
    except OSError:
        return {}
    return payloads.peek(payloads.parsed(line), "payload", dict)


HOST = Codex()
