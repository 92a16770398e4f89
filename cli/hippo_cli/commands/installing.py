"""What the commands that change hosts share: their question about hippo-memory, and their report."""

import sys
from functools import cache
from typing import Any

import click

from hippo_cli.hosts.installer import Installer
from hippo_cli.output import confirm, from_home, is_interactive, say, say_json, warn
from hippo_proto.home import find_home

replace_option = click.option(
    "--replace-hippo-memory/--keep-hippo-memory",
    "replace",
    default=None,
    help="Take out hippo-memory's hooks, or leave them. Default: ask on a terminal, and otherwise leave them.",
)
_DONE = {"create": "Created", "edit": "Edited", "remove": "Removed"}


def new_installer(dry_run: bool, replace: bool | None = False) -> Installer:
    @cache
    def may_replace(where: str) -> bool:
        if replace is not None or dry_run or not is_interactive():
            return bool(replace)
        return confirm(f"hippo-memory runs from {where}. Take it out, so that nothing fires twice?", default=True)

    return Installer(find_home(), dry_run, may_replace)


def changes_json(installer: Installer) -> dict[str, Any]:
    changes = [change._asdict() for change in installer.changes]
    return {
        "dry_run": installer.dry_run,
        "changes": changes,
        "advice": installer.advice,
        "problems": installer.problems,
    }


def say_changes(installer: Installer) -> None:
    for change in installer.changes:
        verb = f"Would {change.action}" if installer.dry_run else _DONE[change.action]
        say(f"{verb} {from_home(change.path)} ({change.what})")
    if installer.advice:
        say("\nLeft for you to do", bold=True)
        say("\n".join(f"  {line}" for line in installer.advice))


def conclude(installer: Installer, as_json: bool, nothing: str) -> None:
    """Report, and exit with 1 if anything had to be left as it was."""
    if as_json:
        say_json(changes_json(installer))
    else:
        if not installer.changes and not installer.problems:
            say(nothing)
        say_changes(installer)
    if installer.problems:
        warn("\n".join(installer.problems))
        sys.exit(1)
