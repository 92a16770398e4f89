"""Serving agents that speak the Model Context Protocol."""

import click

from hippo_cli.output import example


@click.command(epilog=example("claude mcp add hippo-mesh -- hippo mcp"))
def mcp() -> None:
    """Serve the memory as MCP tools on stdin and stdout, until stdin closes."""
    from hippo_cli.mcp_tools import build_server  # takes a second, which `hippo --help` should not

    build_server().run()
