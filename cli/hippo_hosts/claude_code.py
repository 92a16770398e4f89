"""Claude Code: its hooks and settings, and where it keeps a project's transcripts and its own memory."""

import json
import os
import re

from hippo_hosts import payloads
from hippo_hosts.command_host import CommandHost
from hippo_hosts.host import NAME, SKILL
from hippo_hosts.payloads import Json
from hippo_proto import __version__

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft
    from hippo_hosts.editing.programs import Programs

PLUGIN = f"{NAME}@hippo"
FROM_PLUGIN = "HIPPO_FROM_PLUGIN"  # set for the plugin's hooks and server
MAX_SLUG = 200
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")  # their prompts come back later, as if the user had typed them
SAVED_OUTPUT_BYTES = 16_000


class ClaudeCode(CommandHost):
    name = "claude-code"
    title = "Claude Code"
    commands = ("claude",)
    project_folder = ".claude"
    transcripts = "projects/*/*.jsonl"
    user_file = "settings.json"
    project_file = "settings.local.json"
    project_advice = f"For hippo's tools as well, run `claude mcp add {NAME} -- hippo mcp`."
    variables = ("CLAUDE_CONFIG_DIR",)
    has_powershell = False
    allow_list = ("permissions", "allow")
    tool_prefixes = (f"mcp__{NAME}__", f"mcp__plugin_{NAME}_memory__")
    mcp_options = (("alwaysLoad", True),)  # or the agent would have to search for a tool before it could call it
    shell_tools = ("Bash", "PowerShell")
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    read_tools = ("Read",)
    can_ask = True
    events = {
        "SessionStart": ("start", ""),
        "SubagentStart": ("start", ""),
        "UserPromptSubmit": ("prompt", ""),
        "PreToolUse": ("before", "|".join((*shell_tools, *edit_tools))),
        "PostToolUse": ("tool", f"^({'|'.join((*shell_tools, *edit_tools, *_SCHEDULERS))}|Read|.*hippo_remember)$"),
        "PostToolUseFailure": ("failure", "|".join(shell_tools)),
        "PreCompact": ("compact", ""),
        "SessionEnd": ("end", ""),
    }

    def read_event(self, name: str, payload: Json) -> Json:
        """Read an event, unless it also reaches us another way.

        Cursor and Copilot run Claude Code's hooks as well as their own, and Claude Code runs our plugin's beside them.
        """
        if self._environment.get(FROM_PLUGIN) and self.has_hook(payloads.folder(payload), name):
            return {}
        other: CommandHost
        if "cursor_version" in payload:
            from hippo_hosts import cursor

            other = cursor.HOST
            name = "beforeSubmitPrompt" if name == "UserPromptSubmit" else name[:1].lower() + name[1:]
        elif "timestamp" in payload:
            from hippo_hosts import copilot

            other = copilot.HOST
        else:
            return super().read_event(name, payload)
        return {} if other.has_hook(payloads.folder(payload), name) else other.read_event(name, payload)

    def install(self, draft: "Draft", programs: "Programs") -> None:
        """Install, or where the plugin is enabled, add only what a plugin cannot: the tools' permissions."""
        with draft.editing(self._hooks_file(draft), self.dialect, "hooks") as settings:
            has_plugin = payloads.peek(settings, "enabledPlugins", dict).get(PLUGIN) is True
        if has_plugin:
            draft.write(self.folder(draft) / SKILL, None, "skill")
            self._remove_ours(draft)
            self._allow_tools(draft, self.tool_prefixes[1:])
        else:
            super().install(draft, programs)

    def plugin_files(self) -> dict[str, Json]:
        """Return the generated files of the plugin, which runs the programs that are on PATH."""
        line = f"{FROM_PLUGIN}=1 hippo-hook {self.name} {{}} 2>/dev/null || true"
        server = {"command": "hippo", "args": ["mcp"], "env": {FROM_PLUGIN: "1"}, **dict(self.mcp_options)}
        about = {"name": NAME, "version": __version__, "description": "Memory for coding agents"}
        return {
            ".claude-plugin/plugin.json": about | {"author": {"name": "Hippo Mesh"}},
            "hooks/hooks.json": {"hooks": {event: [self._entry(line.format(event), event)] for event in self.events}},
            ".mcp.json": {"mcpServers": {"memory": server}},
        }

    def is_second_server(self) -> bool:
        """Whether this process is the plugin's MCP server, and the user's settings start one as well."""
        try:
            is_plugins = bool(self._environment.get(FROM_PLUGIN))
            return is_plugins and NAME in json.loads(self._state_file.read_bytes())["mcpServers"]
        except (OSError, ValueError, LookupError, TypeError):
            return False

    def transcript_folder(self, root: "Path") -> "Path | None":
        """Where the transcripts and the memory of sessions started in `root` are. None if that cannot be told."""
        projects, slug = self.user_folder / "projects", re.sub("[^A-Za-z0-9]", "-", str(root))
        if len(slug) <= MAX_SLUG:
            return projects / slug
        # A longer one is cut and ends in a hash of Claude Code's own.
        found = list(projects.glob(f"{slug[:MAX_SLUG]}-*"))
        return found[0] if len(found) == 1 else None

    def notes_folder(self, root: "Path") -> "Path | None":
        """Where Claude Code's own notes go, which all worktrees of `root` share."""
        project = self.transcript_folder(root)
        return self._moved_memory() or (project / "memory" if project else None)

    def memory_folder(self, root: "Path") -> "Path | None":
        """The folder of those notes, or None if there are none."""
        folder = self.notes_folder(root)
        return folder if folder and any(folder.glob("*.md")) else None

    def _moved_memory(self) -> "Path | None":
        """Read the user's own settings alone: a project's could have come with a clone, and point anywhere."""
        try:
            folder = json.loads((self.user_folder / self.user_file).read_bytes())["autoMemoryDirectory"]
            return self._place("", folder) if folder.startswith(("/", "~")) else None
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
            return None

    def _prompt(self, payload: Json) -> Json:
        is_notification = payloads.text(payload.get("prompt")).lstrip().startswith("<task-notification>")
        return (
            super()._prompt(payload) if payload.get("source") in (None, "user", "sdk") and not is_notification else {}
        )

    def _origin(self, payload: Json) -> str:
        """Print mode and the SDK show only in the environment, which counts unless it is an outer session's."""
        variable, session = self._environment.get, payload.get("session_id")
        is_unattended = variable("CLAUDE_CODE_SESSION_ID", session) == session and (
            variable("CLAUDE_CODE_SESSION_ATTENDED") == "0" or variable("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        )
        origin = super()._origin(payload)
        return "unknown" if origin == "user" and (is_unattended or payload.get("source") == "sdk") else origin

    def _after_tool(self, payload: Json, *, failed: bool) -> Json:
        if payload.get("tool_name") not in _SCHEDULERS:
            return super()._after_tool(payload, failed=failed)
        event = payloads.prompt_event(payloads.text(payloads.peek(payload, "tool_input", dict).get("prompt")))
        return event and event | {"kind": "scheduled"}

    def _command_result(self, given: Json, payload: Json) -> Json:
        response = payloads.peek(payload, "tool_response", dict)
        if end := _end_of_saved_output(payloads.path(response.get("persistedOutputPath"))):
            start = payloads.text(response.get("stdout")).rpartition("\n")[0]
            payload = payload | {"tool_response": response | {"stdout": f"{start}\n{end}"}}
        return super()._command_result(given, payload)

    def _user_path(self) -> str:
        return self._path("CLAUDE_CONFIG_DIR", "~/.claude")

    def _mcp_files(self, draft: "Draft") -> "dict[Path, str]":
        # A project's `.mcp.json` is the team's, and no place for one machine's paths.
        return {} if draft.project else {self._state_file: "mcpServers"}

    @property
    def _state_file(self) -> "Path":
        return self._place("CLAUDE_CONFIG_DIR", "~") / ".claude.json"


def _end_of_saved_output(path: str) -> str:
    """The last whole lines of a long output. The payload has only its first 30,000 characters."""
    try:
        if not os.path.isfile(path):  # opening a pipe would wait for ever
            return ""
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - SAVED_OUTPUT_BYTES))
            return file.read(SAVED_OUTPUT_BYTES).decode(errors="replace").partition("\n")[2]
    except OSError:
        return ""


HOST = ClaudeCode()
