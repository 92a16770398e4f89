"""GitHub Copilot, in its CLI and in VS Code. The two read the same hooks, but name tools and fields differently."""

import re
import sys

from hippo_hosts import payloads
from hippo_hosts.command_host import CommandHost, result_event
from hippo_hosts.host import NAME, UNASKED_TOOLS
from hippo_hosts.payloads import Json, peek, section

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft

_APPROVALS = [{"kind": "mcp", "serverName": NAME, "toolName": tool} for tool in UNASKED_TOOLS]
_PERMISSIONS_FILE = "permissions-config.json"


class Copilot(CommandHost):
    name = "copilot"
    title = "GitHub Copilot"
    commands = ("copilot",)
    project_folder = ".github"
    user_file = project_file = f"hooks/{NAME}.json"
    mcp_dialect = "JSONC"
    project_advice = "Trust this folder when asked."
    variables = ("COPILOT_HOME", "XDG_CONFIG_HOME")
    has_groups = False
    shell_tools = ("Bash", "run_in_terminal")
    edit_tools = (
        *("Write", "Edit", "apply_patch", "create_file", "insert_edit_into_file"),
        *("replace_string_in_file", "multi_replace_string_in_file"),
    )
    read_tools = ("Read", "read_file")
    can_ask = True
    replays = False
    events = {  # the matchers are the CLI's, since VS Code ignores them
        "SessionStart": ("start", ""),
        "SubagentStart": ("start", ""),
        "UserPromptSubmit": ("prompt", ""),
        "PreToolUse": ("before", "Bash|Write|Edit"),
        "PostToolUse": ("tool", "Bash|Write|Edit|Read|.*hippo_remember"),
        "PreCompact": ("compact", ""),
        "SessionEnd": ("end", ""),
    }

    def read_event(self, name: str, payload: Json) -> Json:
        session = payload.get("parent_agent_id") or payload.get("session_id") or payload.get("sessionId")
        event = super().read_event(name, payload and payload | {"session_id": session, "transcript_path": None})
        if self._environment.get("COPILOT_CLI"):
            return event and event | {"carries_notice": False}
        return event | {"carries_context": False} if event.get("kind") == "prompt" else event

    def is_present(self) -> bool:
        return super().is_present() or (self._editor_folder / "globalStorage" / "github.copilot-chat").is_dir()

    def allow_tools_in(self, draft: "Draft", project: "Path") -> None:
        with draft.editing(self.user_folder / _PERMISSIONS_FILE, "JSONC", "allowed tools") as settings:
            location = section(section(settings, "locations", dict), str(project), dict)
            approvals = section(location, "tool_approvals", list)
            approvals += [approval for approval in _APPROVALS if approval not in approvals]

    def _uninstall(self, draft: "Draft") -> None:
        super()._uninstall(draft)
        if not draft.project:
            with draft.editing(self.user_folder / _PERMISSIONS_FILE, "JSONC", "allowed tools") as settings:
                for location in peek(settings, "locations", dict).values():
                    approvals = peek(location, "tool_approvals", list)
                    approvals[:] = [approval for approval in approvals if approval not in _APPROVALS]

    def _origin(self, payload: Json) -> str:
        return "model" if payload.get("agent_id") else "unknown"  # nothing tells `copilot -p` from a person

    def _files_named(self, given: Json) -> list[object]:
        edits = (edit for edit in (given, *peek(given, "replacements", list)) if isinstance(edit, dict))
        named: list[object] = [edit.get("filePath") or edit.get("path") for edit in edits]
        return named + payloads.patched_files(given.get("input"))

    def _command_result(self, given: Json, payload: Json) -> Json:
        """Read VS Code's output, or the CLI's, whose last line has the exit code once the command has ended."""
        if given.get("isBackground"):
            return {}
        if "tool_result" not in payload:
            return result_event(given, payload.get("tool_response"), bare_code=None)
        text = payloads.text(peek(payload, "tool_result", dict).get("text_result_for_llm"))
        output, _, last = text.rstrip().rpartition("\n")
        ended = re.fullmatch(r"<.* exit code (\d{1,9})>", last)
        return payloads.command_event(given, output, int(ended[1])) if ended else {}

    def _reply(self, event: Json, answer: Json) -> Json:
        """Answer in VS Code's form, which the CLI reads only before a tool, and in the CLI's."""
        is_before = event["kind"].startswith("before")
        return super()._reply(event, answer) | {"additionalContext": not is_before and answer.get("context")}

    def _user_path(self) -> str:
        return self._path("COPILOT_HOME", "~/.copilot")

    @property
    def _editor_folder(self) -> "Path":
        variable, default = {
            "darwin": ("", "~/Library/Application Support"),
            "win32": ("APPDATA", "~/AppData/Roaming"),
        }.get(sys.platform, ("XDG_CONFIG_HOME", "~/.config"))
        return self._place(variable, default) / "Code" / "User"

    def _mcp_files(self, draft: "Draft") -> "dict[Path, str]":
        if draft.project:  # its lists of servers are the team's
            return {}
        in_editor = {self._editor_folder / "mcp.json": "servers"} if self._editor_folder.is_dir() else {}
        return {self.user_folder / "mcp-config.json": "mcpServers", **in_editor}


HOST = Copilot()
