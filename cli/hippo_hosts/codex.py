"""Codex."""

import re

from hippo_hosts import payloads
from hippo_hosts.command_host import TIMEOUT_SECONDS, CommandHost, result_event
from hippo_hosts.host import place
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft


class Codex(CommandHost):
    name = "codex"
    title = "Codex"
    commands = ("codex",)
    project_folder = ".codex"
    transcripts = "sessions/*/*/*/rollout-*.jsonl"
    user_file = project_file = "hooks.json"
    mcp_dialect = "TOML"
    mcp_key = "mcp_servers"
    advice = "Type /hooks and trust hippo's hooks. Until then they are skipped without a word."
    project_advice = "Trust this folder when asked."
    edit_tools = ("apply_patch",)
    events = {
        "SessionStart": ("start", ""),
        "UserPromptSubmit": ("prompt", ""),
        "PostToolUse": ("tool", "Bash|apply_patch"),
        "PreToolUse": ("before", "Bash|apply_patch"),
        "SubagentStart": ("start", ""),
        "PreCompact": ("compact", ""),
        "SessionEnd": ("end", ""),
    }

    @property
    def user_folder(self) -> "Path":
        return place("CODEX_HOME", "~/.codex")

    def _files_named(self, given: Json) -> list[object]:
        return re.findall(r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)", payloads.text(given.get("command")))

    def _command_result(self, given: Json, payload: Json) -> Json:
        # It gives the output alone, whether or not the command failed.
        return result_event(given, payload.get("tool_response"), bare_code=None)

    def _timeout(self, event: str) -> int:
        return 3 if event == "SessionEnd" else TIMEOUT_SECONDS  # Codex allows no more there

    def _mcp_file(self, draft: "Draft") -> "Path":
        return self.folder(draft) / "config.toml"


HOST = Codex()
