"""Connecting hosts: all at once with `setup`, or one at a time with `hook`."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

import click

from hippo_cli.install.installer import Installer
from hippo_cli.output import confirm, example, from_home, is_interactive, json_option, say, say_json, warn
from hippo_cli.session import dry_run_option, project_here
from hippo_engine.local.project import find_home, find_project
from hippo_hosts import all_hosts, host_named

replace_option = click.option(
    "--replace-hippo-memory/--keep-hippo-memory",
    "replace",
    default=None,
    help="Take out hippo-memory's hooks, or leave them. Default: ask on a terminal, and otherwise leave them.",
)
_DONE = {"create": "Created", "edit": "Edited", "remove": "Removed"}


_project_option = click.option("--project", "only_here", is_flag=True, help="For this project alone.")
_host_argument = click.argument(
    "host", shell_complete=lambda ctx, param, typed: [h.name for h in all_hosts() if h.name.startswith(typed)]
)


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


@click.command(epilog=example("hippo setup --dry-run"))
@click.option("--all", "every_host", is_flag=True, help="Also the hosts that are not on this machine yet.")
@click.option("--no-schedule", is_flag=True, help="Do not schedule the daily run.")
@replace_option
@dry_run_option
@json_option
def setup(every_host: bool, no_schedule: bool, replace: bool | None, dry_run: bool, as_json: bool) -> None:
    """Connect this machine's coding agents, for all projects.

    `hippo init` does this too. Run it after you upgrade or move hippo, or install another agent.
    """
    installer = new_installer(dry_run, replace)
    for host in all_hosts() if every_host else installer.present_hosts():
        installer.install(host)
    if not no_schedule:
        installer.schedule()
    conclude(installer, as_json, "Nothing to change.")


@click.group(epilog=example("hippo hook list", "hippo hook install codex"))
def hook() -> None:
    """Put hippo into one coding agent, or take it out.

    `hippo hook list` names the hosts.
    """


@hook.command("list", epilog=example("hippo hook list --json"))
@json_option
def list_hosts(as_json: bool) -> None:
    """Show which hosts are on this machine, and which have hippo."""
    installer, project = new_installer(dry_run=True), project_here()
    rows = [
        {
            "name": host.name,
            "found": host.is_present(),
            "user": installer.state(host),
            "project": installer.state(host, project.checkout) if project else "absent",
        }
        for host in all_hosts()
    ]
    if as_json:
        say_json({"hosts": rows})
        return
    say(f"{'host':<13}{'found':<7}{'all projects':<14}this project", bold=True)
    for row in rows:
        line = f"{row['name']:<13}{'yes' if row['found'] else 'no':<7}{row['user']:<14}{row['project']}"
        say(line.replace("absent", "-     ").rstrip())
    if {row[scope] for row in rows for scope in ("user", "project")} & {"outdated", "unreadable"}:
        say("`hippo hook install HOST` renews what is outdated, and says why a file is unreadable.", dim=True)


@hook.command(epilog=example("hippo hook install claude-code", "hippo hook install pi --project"))
@_host_argument
@_project_option
@replace_option
@dry_run_option
@json_option
def install(host: str, only_here: bool, replace: bool | None, dry_run: bool, as_json: bool) -> None:
    """Add hippo's hooks and tools to HOST. Your own entries stay."""
    installer, project = new_installer(dry_run, replace), project_here()
    installer.install(host_named(host), _checkout(only_here), also_in=[project.checkout] if project else [])
    conclude(installer, as_json, f"{host} has hippo already.")


@hook.command(epilog=example("hippo hook uninstall codex"))
@_host_argument
@_project_option
@dry_run_option
@json_option
def uninstall(host: str, only_here: bool, dry_run: bool, as_json: bool) -> None:
    """Take hippo's hooks and tools out of HOST."""
    installer = new_installer(dry_run)
    installer.uninstall(host_named(host), _checkout(only_here))
    reach = "this project" if only_here else "all projects"
    conclude(installer, as_json, f"{host} has no hooks of hippo's for {reach}.")


def _checkout(only_here: bool) -> Path | None:
    return find_project(Path.cwd()).checkout if only_here else None
