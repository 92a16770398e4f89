"""Gemini CLI."""

import os
import re

from hippo_hosts import payloads
from hippo_hosts.command_host import TIMEOUT_SECONDS, CommandHost
from hippo_hosts.host import NAME
from hippo_hosts.payloads import Json

TYPE_CHECKING = False  # importing typing would slow every hook
if TYPE_CHECKING:
    from pathlib import Path

    from hippo_hosts.editing.draft import Draft


class Gemini(CommandHost):
    name = "gemini"
    title = "Gemini CLI"
    commands = ("gemini",)
    project_folder = ".gemini"
    user_file = project_file = "settings.json"
    dialect = mcp_dialect = "JSONC"
    project_advice = "Trust this folder when asked."
    shell_tools = ("run_shell_command",)
    edit_tools = ("write_file", "replace")
    read_tools = ("read_file",)
    replays = False
    context_on = ("start", "prompt", "tool")
    variables = ("GEMINI_CLI_HOME",)
    allow_list = ("tools", "allowed")
    tool_prefixes = (f"mcp_{NAME}_",)
    events = {
        "SessionStart": ("start", ""),
        "BeforeAgent": ("prompt", ""),
        "BeforeTool": ("before", "^(run_shell_command|write_file|replace)$"),
        "AfterTool": ("tool", "^(run_shell_command|write_file|replace|read_file|.*hippo_remember)$"),
        "PreCompress": ("compact", ""),
        "SessionEnd": ("end", ""),
    }

    def _user_path(self) -> str:
        return os.path.join(self._path("GEMINI_CLI_HOME", "~"), ".gemini")

    def _prompt(self, payload: Json) -> Json:
        prompt = payloads.text(payload.get("prompt"))
        if prompt.startswith("<hook_context>"):  # only in print mode does our opening come before the prompt
            return payloads.prompt_event(prompt.rpartition("</hook_context>")[2], "unknown")
        return payloads.prompt_event(prompt)

    def _reply(self, event: Json, answer: Json) -> Json:
        reason = answer.get("deny") or answer.get("ask")
        return {"decision": "deny", "reason": reason} if reason else super()._reply(event, answer)

    def _compacts(self, payload: Json) -> bool:
        # It announces an automatic compression on every turn, before it decides whether there will be one.
        return payload.get("trigger") != "auto"

    def _command_result(self, given: Json, payload: Json) -> Json:
        """Read the labelled output, which ends in a line with the exit code unless that is 0."""
        content = payloads.text(payloads.peek(payload, "tool_response", dict).get("llmContent"))
        _, finished, output = content.partition("Output: ")
        output = output.removesuffix("\n</untrusted_context>")
        trailer = re.search(r"(\n(Exit Code|Signal|Background PIDs|Process Group PGID): .*)*\Z", output[-500:])
        facts = dict(line.split(": ", 1) for line in trailer[0].split("\n")[1:]) if trailer else {}
        if not finished or not trailer or facts.get("Signal", "(none)") != "(none)":
            return {}
        code = facts.get("Exit Code", "0")
        return payloads.command_event(given, output.removesuffix(trailer[0]), int(code) if code.isdecimal() else None)

    def _timeout(self, event: str) -> int:
        return TIMEOUT_SECONDS * 1000

    def _mcp_files(self, draft: "Draft") -> "dict[Path, str]":
        return {self._hooks_file(draft): "mcpServers"}


HOST = Gemini()
