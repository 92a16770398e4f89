"""Listening for other machines."""

import os
import sys
from pathlib import Path

import click

from hippo_cli.commands.peering.machine import this_machine
from hippo_cli.output import example, json_option, report
from hippo_engine.local.project import find_home


@click.command(epilog=example("hippo peer serve --listen 192.168.1.20:7447", "hippo peer serve --install"))
@click.option("--listen", metavar="HOST:PORT", help="By default the card's address, or else 127.0.0.1:7447.")
@click.option("--metrics", metavar="HOST:PORT", help="Serve Prometheus metrics there, over plain HTTP.")
@click.option("--quota", metavar="MIB", type=click.IntRange(1), default=100, help="What a member may send in an hour.")
@click.option("--install", is_flag=True, help="Start now and at every login, under systemd or launchd.")
@click.option("--uninstall", is_flag=True, help="Undo --install.")
@json_option
def serve(listen: str | None, metrics: str | None, quota: int, install: bool, uninstall: bool, as_json: bool) -> None:
    """Let the members of your circles sync with this machine.

    Runs until stopped, and logs JSON lines to stderr. With HIPPO_DATABASE_URL it is a hub on PostgreSQL.
    """
    from hippo_peer.serving import autostart, server
    from hippo_peer.sync.wire import checked_address

    if uninstall:
        _report_service("Removed", autostart.uninstall(), as_json)
        return
    with this_machine() as machine:
        if not install:
            server.serve(machine, listen, metrics, quota)
            return
        options = ["--listen", server.listen_address(machine.keys, listen), "--quota", str(quota)]
    if metrics:
        options += ["--metrics", checked_address(metrics)]
    command = [str(Path(sys.argv[0]).absolute()), "peer", "serve", *options]
    settings = {"HIPPO_HOME": str(machine.home.parent), "HIPPO_DATABASE_URL": os.environ.get("HIPPO_DATABASE_URL", "")}
    _report_service("Installed and started", autostart.install(command, settings, machine.home), as_json)


@click.command(epilog=example("hippo peer health 127.0.0.1:7447"))
@click.argument("address", required=False)
@json_option
def health(address: str | None, as_json: bool) -> None:
    """Exit 0 if this machine's own server answers and reaches its database.

    ADDRESS is by default the one that `serve` listens on without --listen.
    """
    from hippo_peer.serving.probe import check_health

    address = check_health(find_home(), address)
    report(as_json, {"serving": True}, f"Serving at {address}.")


def _report_service(what: str, path: Path, as_json: bool) -> None:
    report(as_json, {"service": str(path), "installed": path.exists()}, f"{what} {path}.")
