"""Cursor."""

from hippo_hosts import payloads
from hippo_hosts.command_host import CommandHost, result_event
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft


class Cursor(CommandHost):
    name = "cursor"
    title = "Cursor"
    commands = ("cursor", "cursor-agent")
    project_folder = ".cursor"
    user_file = project_file = "hooks.json"
    dialect = mcp_dialect = "JSONC"
    mcp_environment = (("CURSOR_PROJECT_DIR", "${workspaceFolder}"),)
    shell_tools = ("Shell", "Bash")
    edit_tools = ("Write", "Edit")
    read_tools = ("Read",)
    advice = "Put hippo-mesh's tools on the MCP allowlist in its settings, so that lessons are saved unasked."
    has_groups = False
    replays = False
    context_on = ("start", "before", "tool", "failure")
    notice_on = ("prompt",)
    events = {
        "sessionStart": ("start", ""),
        "subagentStart": ("start", ""),
        "beforeSubmitPrompt": ("prompt", ""),
        "preToolUse": ("before", "Shell|Write"),
        "postToolUse": ("tool", "Shell|Write|Read|MCP:hippo_remember"),
        "postToolUseFailure": ("failure", "Shell"),
        "preCompact": ("compact", ""),
        "sessionEnd": ("end", ""),
    }

    def read_event(self, name: str, payload: Json) -> Json:
        ids = {
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
            "agent_id": payload.get("subagent_id"),
        }
        return super().read_event(name, payload and payload | ids)

    def _origin(self, payload: Json) -> str:
        return "unknown"  # a stop hook's follow-up and a script's prompt look like what the user types

    def _command_result(self, given: Json, payload: Json) -> Json:
        return result_event(given, payloads.parsed(payload.get("tool_output")), bare_code=None)

    def _reply(self, event: Json, answer: Json) -> Json:
        if event["kind"] == "prompt":
            return {"continue": True, "user_message": answer["notice"]}
        if reason := answer.get("deny") or answer.get("ask"):  # its docs and its SDK differ on which the model gets
            return {"permission": "deny", "user_message": reason, "agent_message": reason}
        return {"additional_context": answer.get("context")}

    def _user_path(self) -> str:
        return self._path("", "~/.cursor")

    def _entry(self, line: str, event: str) -> Json:
        return {"command": line, "timeout": self._timeout(event)} | self._matcher(event)

    def _mcp_files(self, draft: "Draft") -> "dict[Path, str]":
        return {self.folder(draft) / "mcp.json": "mcpServers"}


HOST = Cursor()
