"""How to point each real host at the mock model, and have it take one prompt."""

import json
import platform
import sys
from collections.abc import Sequence
from typing import NamedTuple

from tests.hosts.mock_model import ToolCall


class Driver(NamedTuple):
    files: dict[str, str]  # under the home
    command: list[str]  # under the host's node_modules; the prompt comes last
    env: dict[str, str]
    shell_tool: tuple[str, str]  # its name, and that of its argument
    tool_prefix: str = ""
    tool_namespace: str | None = None
    awaiting_tools: Sequence[str] = ()  # options without which the first request may go out before our tools are up

    def shell(self, command):
        name, argument = self.shell_tool
        return ToolCall(name, {argument: command})

    def tool(self, name, **arguments):
        return ToolCall(self.tool_prefix + name, arguments, self.tool_namespace)


def _provider(url):
    return {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "none", "models": [{"id": "m", "name": "m"}]}


def pi(url, project):
    return Driver(
        {".pi/agent/models.json": json.dumps({"providers": {"mock": _provider(url)}})},
        [".bin/pi", "--provider", "mock", "--model", "m", "--approve", "-p"],
        {"PI_OFFLINE": "1"},
        ("bash", "command"),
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
    return Driver(
        {".codex/config.toml": config},
        [".bin/codex", "exec", "--dangerously-bypass-hook-trust"],  # it stands for the user's /hooks
        {},
        ("exec_command", "cmd"),
        tool_namespace="mcp__hippo_mesh",
        awaiting_tools=[
            f"--config=mcp_servers.hippo-mesh.{key}" for key in ("required=true", "startup_timeout_sec=120")
        ],
    )


def opencode(url, project):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
    processor = "x64" if platform.machine() == "x86_64" else "arm64"
    return Driver(
        {".config/opencode/opencode.json": json.dumps({"model": "mock/m", "provider": {"mock": provider}})},
        [f"opencode-{sys.platform}-{processor}/bin/opencode", "run"],  # .bin has a stub until install scripts run
        {"npm_config_offline": "true", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"},
        ("bash", "command"),
    )


def gemini(url, project):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    return Driver(
        {".gemini/settings.json": "// The user's own comment\n" + json.dumps(settings, indent=2)},
        [".bin/gemini", "--model", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"],
        {"GEMINI_API_KEY": "none", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        ("run_shell_command", "command"),
        tool_prefix="mcp_hippo-mesh_",
    )


def openclaw(url, project):
    settings = {
        "models": {"providers": {"mock": _provider(url)}},
        "agents": {"defaults": {"model": {"primary": "mock/m"}, "workspace": str(project), "skipBootstrap": True}},
    }
    return Driver(
        {".openclaw/openclaw.json": json.dumps(settings, indent=2)},
        [".bin/openclaw", "agent", "--local", "--agent", "main", "--message"],
        {},
        ("exec", "command"),
    )


DRIVERS = {driver.__name__: driver for driver in (pi, codex, opencode, gemini, openclaw)}
