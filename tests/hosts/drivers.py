"""How to point each real host at the mock model, and have it take one prompt."""

import json
import platform
import sys
from collections.abc import Sequence
from typing import NamedTuple

from tests.hosts.mock_model import ToolCall

# Names the package with a host's program, for which .bin has only a stub until install scripts run.
PLATFORM = f"{sys.platform}-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"


class Driver(NamedTuple):
    files: dict[str, str]  # under the home
    command: list[str]  # under the host's node_modules
    scripted: list[str]  # options for a run without a terminal; the prompt comes last
    env: dict[str, str]
    shell_tool: tuple[str, str]  # its name, and that of its argument
    tool_prefix: str = ""
    tool_namespace: str | None = None
    typed: Sequence[str] | None = None  # options for a run in a terminal, in a host where that lets the hook pin
    allowing_shell: Sequence[str] = ()
    awaiting_tools: Sequence[str] = ()  # options without which the first request may go out before our tools are up

    def shell(self, command):
        name, argument = self.shell_tool
        return ToolCall(name, {argument: command, **({} if argument == "cmd" else {"description": "A step"})})

    def tool(self, name, **arguments):
        return ToolCall(self.tool_prefix + name, arguments, self.tool_namespace)


def _provider(url):
    return {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "none", "models": [{"id": "m", "name": "m"}]}


def claude_code(url, project):
    state = {"hasCompletedOnboarding": True, "projects": {str(project): {"hasTrustDialogAccepted": True}}}
    return Driver(
        {".claude.json": json.dumps(state)},
        [f"@anthropic-ai/claude-code-{PLATFORM}/claude", "--permission-mode=default"],
        ["-p"],
        {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ENABLE_TOOL_SEARCH": "true",  # as with Anthropic's own address
            "MCP_CONNECTION_NONBLOCKING": "false",  # on a busy machine, the first prompt is in before our server is up
            "MCP_CONNECT_TIMEOUT_MS": "60000",
        },
        ("Bash", "command"),
        tool_prefix="mcp__hippo-mesh__",
        typed=[],
        allowing_shell=["--allowedTools=Bash"],
    )


def copilot(url, project):
    return Driver(
        {".copilot/config.json": json.dumps({"trustedFolders": [str(project)]})},
        [f"@github/copilot-{PLATFORM}/copilot"],
        ["-p"],
        {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "m"},
        ("bash", "command"),
        tool_prefix="hippo-mesh-",
        allowing_shell=["--allow-all"],
    )


def pi(url, project):
    return Driver(
        {".pi/agent/models.json": json.dumps({"providers": {"mock": _provider(url)}})},
        [".bin/pi", "--provider", "mock", "--model", "m", "--approve"],
        ["-p"],
        {"PI_OFFLINE": "1"},
        ("bash", "command"),
        typed=[],
    )


def codex(url, project):
    config = f"""\
model = "m"
model_provider = "mock"
sandbox_mode = "danger-full-access" # containers have no room for Codex's sandbox, and the test writes every command

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"

[projects.{json.dumps(str(project))}]
trust_level = "trusted"
"""
    trust = "--dangerously-bypass-hook-trust"  # it stands for the user's /hooks
    return Driver(
        {".codex/config.toml": config},
        [".bin/codex"],
        ["exec", trust],
        {},
        ("exec_command", "cmd"),
        tool_namespace="mcp__hippo_mesh",
        typed=[trust],
        awaiting_tools=[
            f"--config=mcp_servers.hippo-mesh.{key}" for key in ("required=true", "startup_timeout_sec=120")
        ],
    )


def opencode(url, project):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
    return Driver(
        {".config/opencode/opencode.json": json.dumps({"model": "mock/m", "provider": {"mock": provider}})},
        [f"opencode-{PLATFORM}/bin/opencode"],
        ["run"],
        {"npm_config_offline": "true", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"},
        ("bash", "command"),
        typed=["--prompt"],
    )


def gemini(url, project):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    return Driver(
        {".gemini/settings.json": "// The user's own comment\n" + json.dumps(settings, indent=2)},
        [".bin/gemini", "--model", "gemini-2.5-flash"],
        ["-p"],
        {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        ("run_shell_command", "command"),
        tool_prefix="mcp_hippo-mesh_",
        typed=["-i"],
        allowing_shell=["--approval-mode=yolo"],
    )


def openclaw(url, project):
    settings = {
        "models": {"providers": {"mock": _provider(url)}},
        "agents": {"defaults": {"model": {"primary": "mock/m"}, "workspace": str(project), "skipBootstrap": True}},
    }
    return Driver(
        {".openclaw/openclaw.json": json.dumps(settings, indent=2)},
        [".bin/openclaw"],
        ["agent", "--local", "--agent", "main", "--message"],
        {},
        ("exec", "command"),
    )


DRIVERS = {
    driver.__name__.replace("_", "-"): driver
    for driver in (claude_code, codex, copilot, gemini, openclaw, opencode, pi)
}
