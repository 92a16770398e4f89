"""Claude Code: its hooks and settings, and where it keeps a project's transcripts and its own memory."""

import json
import os
import re

from hippo_hosts import payloads
from hippo_hosts.command_host import CommandHost
from hippo_hosts.host import NAME, place
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft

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
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    read_tools = ("Read",)
    can_ask = True
    notice_on = ("start", "prompt", "tool")
    events = {
        "SessionStart": ("start", ""),
        "SubagentStart": ("start", ""),
        "UserPromptSubmit": ("prompt", ""),
        "PreToolUse": ("before", "|".join(("Bash", *edit_tools))),
        "PostToolUse": ("tool", f"^({'|'.join(('Bash', 'Read', *edit_tools, *_SCHEDULERS))}|mcp__.*hippo_remember)$"),
        "PostToolUseFailure": ("failure", "Bash"),
        "PreCompact": ("compact", ""),
        "SessionEnd": ("end", ""),
    }

    @property
    def user_folder(self) -> "Path":
        return place("CLAUDE_CONFIG_DIR", "~/.claude")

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
            return place("", folder) if folder.startswith(("/", "~")) else None
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
            return None

    def _event(self, name: str, payload: Json) -> Json:
        if "cursor_version" not in payload:
            return super()._event(name, payload)
        from hippo_hosts import cursor

        return cursor.HOST.borrowed_event(self.events.get(name, ("", ""))[0], payload)

    def _prompt(self, payload: Json) -> Json:
        is_notification = payloads.text(payload.get("prompt")).lstrip().startswith("<task-notification>")
        return (
            super()._prompt(payload) if payload.get("source") in (None, "user", "sdk") and not is_notification else {}
        )

    def _origin(self, payload: Json) -> str:
        return "unknown" if payload.get("source") == "sdk" else super()._origin(payload)

    def _after_tool(self, payload: Json, *, failed: bool) -> Json:
        if payload.get("tool_name") not in _SCHEDULERS:
            return super()._after_tool(payload, failed=failed)
        event = payloads.prompt_event(payloads.text(payloads.peek(payload, "tool_input", dict).get("prompt")))
        return event and event | {"kind": "scheduled"}

    def _mcp_file(self, draft: "Draft") -> "Path | None":
        # A project's `.mcp.json` is the team's, and no place for one machine's paths.
        return None if draft.project else place("CLAUDE_CONFIG_DIR", "~") / ".claude.json"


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
