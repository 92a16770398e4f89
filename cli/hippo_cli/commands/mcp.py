"""Serving an agent's tools: over the Model Context Protocol, and one call at a time for the JavaScript plugins."""

import sys

import click

from hippo_cli.output import example, say
from hippo_proto.limits import MAX_MESSAGE_BYTES


@click.command(epilog=example("claude mcp add hippo-mesh -- hippo mcp"))
@click.option("--call", "tool", hidden=True, help="Run this one tool on the JSON arguments on stdin.")
def mcp(tool: str | None) -> None:
    """Serve the memory as MCP tools on stdin and stdout, until stdin closes."""
    # These imports take up to a second, which `hippo --help` should not.
    if tool is None:
        from hippo_cli.mcp_server import build_server

        build_server().run()
        return
    from hippo_cli.agent_tools import TOOLS

    if tool not in TOOLS:
        raise click.UsageError(f"There is no tool {tool!r}.")
    say(TOOLS[tool].call(sys.stdin.buffer.read(MAX_MESSAGE_BYTES)))
