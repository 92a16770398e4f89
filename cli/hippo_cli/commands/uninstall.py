"""Undoing `init`, `setup`, `hook install` and `peer serve --install`."""

import shutil
from pathlib import Path

import click

from hippo_cli.commands.install import conclude, new_installer
from hippo_cli.install.installer import Installer
from hippo_cli.output import confirm, count, example, is_interactive, json_option, say
from hippo_cli.session import dry_run_option
from hippo_client import launcher
from hippo_engine.local.address import addresses_in
from hippo_engine.local.places import TRAIL_FILE
from hippo_engine.local.project import known_projects
from hippo_hosts.editing.draft import Change, Ledger
from hippo_proto.errors import RefusedError

_MARKERS = {".gitignore", "move.lock", Path(TRAIL_FILE).name}


@click.command(epilog=example("hippo uninstall --dry-run", "hippo uninstall && pip uninstall hippo-mesh"))
@click.option("--purge", is_flag=True, help="Also erase every project's memories, and this machine's keys.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before --purge.")
@dry_run_option
@json_option
def uninstall(purge: bool, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Take hippo out of every agent, project and schedule.

    Memories stay unless you add --purge, so `hippo init` brings everything back.
    """
    installer = new_installer(dry_run)
    projects = list(known_projects(installer.home))
    if purge and not yes and not dry_run:
        _confirm_purge(len(projects))
    tops = [folder for project in projects for folder in (project.root, project.checkout)]
    tops += map(Path, Ledger.load(installer.home).checkouts)
    installer.disconnect(tops)
    installer.unschedule()
    _remove_peer_service(installer)
    if not dry_run:
        for address in addresses_in(installer.home):
            launcher.stop(address)
    erased = [*(project.store for project in projects), installer.home] if purge else []
    for folder in filter(Path.exists, erased):
        if not dry_run:
            shutil.rmtree(folder)
        installer.changes.append(Change("remove", str(folder), "keys" if folder == installer.home else "memories"))
    if purge and not dry_run:
        around = [folder.parent for folder in erased if folder.parent.name == ".hippo" or folder.match("hippo/store*")]
        for folder in (*around, *(top / ".hippo" for top in tops)):
            _remove_if_spent(folder)
    conclude(installer, as_json, "Nothing is installed.")
    if projects and not purge and not as_json:
        say(f"The memories of {count(len(projects), 'project')} stay. --purge erases them.", dim=True)


def _confirm_purge(projects: int) -> None:
    loss = f"This erases the memories of {count(projects, 'project')}, your own notes and this machine's keys."
    if not is_interactive():
        raise RefusedError(f"{loss} Add --yes to go on.")
    if not confirm(f"{loss} Lessons that you shared stay with your peers. Go on?"):
        raise click.Abort


def _remove_peer_service(installer: Installer) -> None:
    from hippo_peer.serving import autostart

    if (path := autostart.service_file()).exists():
        if not installer.dry_run:
            autostart.uninstall()
        installer.changes.append(Change("remove", str(path), "peer service"))


def _remove_if_spent(folder: Path) -> None:
    """Remove a folder that we made beside or around a store, unless other stores or hippo-memory's files are there."""
    if folder.is_dir() and not folder.is_symlink() and {path.name for path in folder.iterdir()} <= _MARKERS:
        shutil.rmtree(folder)
