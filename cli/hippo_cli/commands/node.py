"""The background process of a project."""

from pathlib import Path

import click

from hippo_cli.output import count, example, json_option, report
from hippo_client import launcher
from hippo_engine.local.address import Address, address_of, addresses_in
from hippo_engine.local.project import find_home, find_project


@click.group(epilog=example("hippo node status"))
def node() -> None:
    """See or stop the project's node. Any command starts it, and it exits when idle."""


@node.command(epilog=example("hippo node status --json"))
@json_option
def status(as_json: bool) -> None:
    """Say whether the node is running, without starting it."""
    address = _here()
    if info := launcher.describe(address):
        facts = {"running": True, "pid": info.pid, "version": info.version, "socket": str(address.socket)}
        report(as_json, facts, f"Running as process {info.pid}, version {info.version}, on {address.socket}")
    else:
        report(as_json, {"running": False, "pid": None}, "Not running.")


@node.command(epilog=example("hippo node stop --all"))
@click.option("--all", "everywhere", is_flag=True, help="Every node of this HIPPO_HOME.")
@json_option
def stop(everywhere: bool, as_json: bool) -> None:
    """Stop the node, and wait until it has gone."""
    stopped = sum(map(launcher.stop, addresses_in(find_home()) if everywhere else [_here()]))
    report(as_json, {"stopped": stopped}, f"Stopped {count(stopped, 'node')}.")


def _here() -> Address:
    return address_of(find_project(Path.cwd()), find_home())
