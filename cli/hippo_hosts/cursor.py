"""Cursor. Its events list commands without groups, in a file that must state its version."""

import os

from hippo_engine.local import places
from hippo_hosts import payloads
from hippo_hosts.command_host import CommandHost, result_event
from hippo_hosts.host import place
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
    replays = False
    context_on = ("start", "tool")
    notice_on = ("prompt",)
    events = {
        "sessionStart": ("start", ""),
        "beforeSubmitPrompt": ("prompt", ""),
        "postToolUse": ("tool", "Shell|Write"),
        "postToolUseFailure": ("failure", "Shell"),
        "preCompact": ("compact", ""),
        "sessionEnd": ("end", ""),
    }

    @property
    def user_folder(self) -> "Path":
        return place("", "~/.cursor")

    def borrowed_event(self, kind: str, payload: Json) -> Json:
        """Read an event that came through Claude Code's hooks, which Cursor runs as well as its own."""
        event = {} if _has_our_hooks(payloads.folder(payload)) else self.event_of_kind(kind, payload)
        return event and event | {"host": self.name}

    def _command_result(self, given: Json, payload: Json) -> Json:
        return result_event(given, payloads.parsed(payload.get("tool_output")), bare_code=None)

    def _reply(self, event: Json, answer: Json) -> Json:
        if event["kind"] == "prompt":
            return {"continue": True, "user_message": answer["notice"]}
        return {"additional_context": answer.get("context")}

    def _entry(self, line: str, event: str) -> Json:
        return {"command": line, "timeout": self._timeout(event)} | self._matcher(event)

    def _begin(self, settings: Json) -> None:
        settings.setdefault("version", 1)

    def _end(self, draft: "Draft", settings: Json) -> None:
        is_unused = settings.keys() == {"version", "hooks"} and not any(settings["hooks"].values())
        if is_unused and not draft.ledger.has_empty_section(self._hooks_file(draft)):
            del settings["version"]

    def _mcp_file(self, draft: "Draft") -> "Path":
        return self.folder(draft) / "mcp.json"


def _has_our_hooks(cwd: str) -> bool:
    project = places.nearest_project(cwd)
    for folder in (os.path.expanduser("~"), project[2] if project else cwd):
        try:
            with open(os.path.join(folder, ".cursor", "hooks.json"), "rb") as file:
                if b"hippo-hook" in file.read():
                    return True
        except OSError:
            continue
    return False


HOST = Cursor()
