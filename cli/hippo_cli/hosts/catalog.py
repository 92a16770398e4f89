"""The seven hosts: where each keeps its settings, and which of its events we take."""

import os
from pathlib import Path

from hippo_cli.hosts.hook_hosts import TIMEOUT_SECONDS, Cursor, HookHost, McpSettings
from hippo_cli.hosts.host import NAME, Host
from hippo_cli.hosts.plugin_hosts import OpenClaw, OpenCode, Pi
from hippo_cli.hosts.settings_file import JSON, JSONC, TOML
from hippo_proto.errors import NotFoundError


def all_hosts() -> list[Host]:
    return [_claude_code(), _codex(), _cursor(), _gemini(), _opencode(), _openclaw(), _pi()]


def host_named(name: str) -> Host:
    hosts = {host.name: host for host in all_hosts()}
    if name not in hosts:
        raise NotFoundError(f"There is no host {name!r}. The hosts are {', '.join(hosts)}.")
    return hosts[name]


def _place(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _claude_code() -> Host:
    return HookHost(
        name="claude-code",
        title="Claude Code",
        commands=("claude",),
        user_folder=_place("CLAUDE_CONFIG_DIR", Path.home() / ".claude"),
        user_file="settings.json",
        project_folder=".claude",
        project_file="settings.local.json",
        dialect=JSON,
        events={
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PostToolUse": "Bash|Edit|MultiEdit|Write|NotebookEdit",
            "PostToolUseFailure": "Bash",
            "PreCompact": "",
            "SessionEnd": "",
        },
        # A project's `.mcp.json` is the team's, and no place for one machine's paths.
        mcp=McpSettings(
            user_file=_place("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json", project_file=None, dialect=JSON
        ),
        project_advice=f"For hippo's tools as well, run `claude mcp add {NAME} -- hippo mcp`.",
    )


def _codex() -> Host:
    folder = _place("CODEX_HOME", Path.home() / ".codex")
    return HookHost(
        name="codex",
        title="Codex",
        commands=("codex",),
        user_folder=folder,
        user_file="hooks.json",
        project_folder=".codex",
        project_file="hooks.json",
        dialect=JSON,
        events={
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PostToolUse": "Bash|apply_patch",
            "PreCompact": "",
            "SessionEnd": "",
        },
        timeout=lambda event: 3 if event == "SessionEnd" else TIMEOUT_SECONDS,  # Codex allows no more there
        mcp=McpSettings(user_file=folder / "config.toml", project_file="config.toml", dialect=TOML, key="mcp_servers"),
        advice="Type /hooks and trust hippo's hooks. Until then they are skipped without a word.",
        project_advice="Trust this folder when asked.",
    )


def _cursor() -> Host:
    folder = Path.home() / ".cursor"
    return Cursor(
        name="cursor",
        title="Cursor",
        commands=("cursor", "cursor-agent"),
        user_folder=folder,
        user_file="hooks.json",
        project_folder=".cursor",
        project_file="hooks.json",
        dialect=JSONC,
        events={
            "sessionStart": "",
            "beforeSubmitPrompt": "",
            "postToolUse": "Shell|Write",
            "postToolUseFailure": "Shell",
            "preCompact": "",
            "sessionEnd": "",
        },
        mcp=McpSettings(
            user_file=folder / "mcp.json",
            project_file="mcp.json",
            dialect=JSONC,
            environment=(("CURSOR_PROJECT_DIR", "${workspaceFolder}"),),
        ),
    )


def _gemini() -> Host:
    folder = _place("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    return HookHost(
        name="gemini",
        title="Gemini CLI",
        commands=("gemini",),
        user_folder=folder,
        user_file="settings.json",
        project_folder=".gemini",
        project_file="settings.json",
        dialect=JSONC,
        events={
            "SessionStart": "",
            "BeforeAgent": "",
            "AfterTool": "^(run_shell_command|write_file|replace)$",
            "PreCompress": "",
            "SessionEnd": "",
        },
        timeout=lambda event: TIMEOUT_SECONDS * 1000,
        mcp=McpSettings(user_file=folder / "settings.json", project_file="settings.json", dialect=JSONC),
        project_advice="Trust this folder when asked.",
    )


def _opencode() -> Host:
    return OpenCode(
        name="opencode",
        title="OpenCode",
        commands=("opencode",),
        user_folder=_place("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode",
        project_folder=".opencode",
        plugins="plugins",
        sources={f"{NAME}/index.js": "opencode.js", f"{NAME}.js": "opencode-entry.js"},
    )


def _openclaw() -> Host:
    folder = _place("OPENCLAW_STATE_DIR", _place("OPENCLAW_HOME", Path.home()) / ".openclaw")
    return OpenClaw(
        name="openclaw",
        title="OpenClaw",
        commands=("openclaw",),
        user_folder=folder,
        project_folder=None,
        plugins="extensions",
        sources={f"{NAME}/openclaw.plugin.json": "openclaw.plugin.json", f"{NAME}/index.js": "openclaw.js"},
        settings_file=_place("OPENCLAW_CONFIG_PATH", folder / "openclaw.json"),
        advice="Run `hippo init` in the agent's workspace, then `openclaw gateway restart`.",
    )


def _pi() -> Host:
    return Pi(
        name="pi",
        title="Pi",
        commands=("pi",),
        user_folder=_place("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent"),
        project_folder=".pi",
        plugins="extensions",
        sources={f"{NAME}/index.js": "pi.js"},
        project_advice="Trust this folder when asked.",
    )
