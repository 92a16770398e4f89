"""Telling a coding agent's command from a person's, by the variables that hosts set for the commands that they run.

It stops an agent that is overeager, or that a text has told to approve something. It is no barrier to one that sets
out to hide, since that can do whatever the user can.
"""

import os

from hippo_proto.errors import RefusedError

AGENT_VARIABLES = (
    "AI_AGENT",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDECODE",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCLAW_SHELL",
    "OPENCODE",
    "PI_CODING_AGENT",
)


def agent_variable() -> str:
    """The variable that shows that a coding agent runs this process, or "" if none does."""
    found = [name for name in AGENT_VARIABLES if os.environ.get(name, "").lower() not in ("", "0", "false")]
    # Claude Code's editor extensions set this one in the user's own terminals too. Its shell tool has no terminal.
    if found == ["CLAUDECODE"] and os.isatty(0):
        return ""
    return next(iter(found), "")


def require_person(action: str) -> None:
    """Raise RefusedError if a coding agent runs this process. `action` completes "Only a person can ..."."""
    if variable := agent_variable():
        raise RefusedError(
            f"Only a person can {action}, and {variable} shows that a coding agent is running this. "
            "Ask the user to run it in a terminal of their own."
        )
