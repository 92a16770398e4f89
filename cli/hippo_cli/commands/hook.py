"""One host at a time."""

from pathlib import Path

import click

from hippo_cli.commands.installing import conclude, new_installer, replace_option
from hippo_cli.hosts.catalog import all_hosts, host_named
from hippo_cli.output import example, json_option, say, say_json
from hippo_cli.session import dry_run_option, project_here
from hippo_proto.project import find_project

_project_option = click.option("--project", "only_here", is_flag=True, help="For this project alone.")
_host_argument = click.argument(
    "host", shell_complete=lambda ctx, param, typed: [h.name for h in all_hosts() if h.name.startswith(typed)]
)


@click.group(epilog=example("hippo hook list", "hippo hook install codex"))
def hook() -> None:
    """Put hippo into one coding agent, or take it out.

    HOST is claude-code, codex, cursor, gemini, opencode, openclaw or pi.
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
