"""The agent's tools, served over the Model Context Protocol."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from hippo_cli.agent_tools import TOOLS, Tool
from hippo_cli.hippo_memory import nearest
from hippo_cli.hippo_memory.framing import unframe_stdin
from hippo_engine.local.text import printable
from hippo_hosts.claude_code import HOST as CLAUDE_CODE
from hippo_proto import __version__
from hippo_proto.errors import HippoError

INSTRUCTIONS = (
    "Memory that lasts between sessions. Call hippo_remember when the user corrects you or states a convention, and "
    "when a trap took digging. If no lessons opened this session, call hippo_context. When stuck, call hippo_recall."
)


class _Server(MCPServer[Any]):
    async def run_stdio_async(self) -> None:
        unframe_stdin()
        await super().run_stdio_async()

    async def list_tools(self) -> Any:
        """List the tools with their plain schemas, since every session pays for them in tokens."""
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = TOOLS[tool.name].definition()["parameters"]
        return tools

    async def call_tool(self, name: str, *args: Any, **kwargs: Any) -> Any:
        if name in nearest.TOOLS:
            raise ToolError(nearest.missing(name, nearest.TOOLS[name]))
        return await super().call_tool(name, *args, **kwargs)


def build_server() -> MCPServer[Any]:
    if CLAUDE_CODE.is_second_server():
        return _Server("hippo-mesh", version=__version__, log_level="ERROR")
    server = _Server("hippo-mesh", instructions=INSTRUCTIONS, version=__version__, log_level="ERROR")
    for tool in TOOLS.values():
        server.add_tool(_with_tool_errors(tool.connected()), annotations=_annotations(tool), structured_output=False)
    return server


def _annotations(tool: Tool) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=tool.effect == "reads",
        destructive_hint=None if tool.effect == "reads" else tool.effect == "erases",
        open_world_hint=tool.effect == "publishes",
    )


def _with_tool_errors(function: Callable[..., str]) -> Callable[..., str]:
    @wraps(function)
    def call(**arguments: Any) -> str:
        try:
            return function(**arguments)
        except HippoError as error:
            raise ToolError(printable(str(error))) from error

    return call
