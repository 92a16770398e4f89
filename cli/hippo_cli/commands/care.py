"""Looking after a store. These commands work in their own process, since the node may be what is broken."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hippo_cli.output import count, example, json_option, progress, report, say, say_json, warn
from hippo_cli.session import global_option
from hippo_client import launcher
from hippo_proto.address import address_of
from hippo_proto.clock import current_time
from hippo_proto.errors import HippoError, NotFoundError
from hippo_proto.home import find_home
from hippo_proto.project import Project, find_project, user_project

if TYPE_CHECKING:
    from hippo_node.care.checks import Check, Finding


@click.command(epilog=example("hippo doctor", "hippo doctor --fix"))
@click.option("--fix", is_flag=True, help="Repair what can be repaired without loss. It may download the model.")
@json_option
def doctor(fix: bool, as_json: bool) -> None:
    """Check the stores, model, node, hooks, keys and peers, and say what to do."""
    project = None
    with suppress(NotFoundError):
        project = find_project(Path.cwd())
    checks, results = list(_checks(project)), []
    with progress() as show:
        for done, (name, check) in enumerate(checks):
            show("Checking", done, len(checks))
            results.append({"name": name, **_examine(check, fix)})
    is_sound = all(result["status"] != "problem" for result in results)
    if as_json:
        say_json({"ok": is_sound, "checks": results})
    else:
        for result in results:
            status = "fixed" if result["fixed"] else result["status"]
            say(f"{status:<8} {result['name']:<15} {result['detail']}", bold=status in ("problem", "warning"))
    if not is_sound:
        warn("There are problems. Each line says what to do.")
        sys.exit(1)


@click.command(epilog=example("hippo backup ~/backups/shop.db", "hippo backup --restore ~/backups/shop.db"))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--restore", is_flag=True, help="Put FILE in place of the store. What you forgot since stays forgotten.")
@global_option
@json_option
def backup(file: Path, restore: bool, user_wide: bool, as_json: bool) -> None:
    """Copy this project's store to one file, or restore it from one."""
    from hippo_node.care import backups

    home = find_home()
    project = user_project(home) if user_wide else find_project(Path.cwd())
    if not restore:
        file.parent.mkdir(parents=True, exist_ok=True)
        with progress() as show:
            show("Backing up", 0, 0)
            total = backups.back_up(project, home, file, current_time())
        report(as_json, {"file": str(file), "memories": total}, f"Wrote {count(total, 'memory', 'memories')} to {file}")
        return
    launcher.stop(address_of(project, home))
    with progress() as show:
        show("Restoring", 0, 0)
        done = backups.restore(project, home, file, current_time())
    if done.forgotten_since is None:
        warn("The old store could not be read, so what you forgot after the backup is back. It is not shared again.")
    kept = f" The store that it replaced is {done.replaced}" if done.replaced else ""
    report(as_json, asdict(done), f"Restored {count(done.memories, 'memory', 'memories')}.{kept}")


@click.command(epilog=example("hippo list --all", "hippo adopt"))
@json_option
def adopt(as_json: bool) -> None:
    """Trust a store that came with a clone or a copy. Its text then reaches your agents."""
    from hippo_node.care import adopting

    project, home = find_project(Path.cwd()), find_home()
    is_new = adopting.adopt(project, home)
    launcher.stop(address_of(project, home))
    report(as_json, {"adopted": is_new}, f"Adopted {project.store}" if is_new else "This store is yours already.")


def _examine(check: "Check", fix: bool) -> dict[str, object]:
    from hippo_node.care.checks import Finding

    def safely(step: Callable[[], Finding]) -> Finding:
        try:
            return step()
        except (HippoError, OSError) as error:
            return Finding("problem", str(error))

    def repaired(repair: Callable[[], object]) -> Finding:
        repair()
        return check()

    first = last = safely(check)
    if first.repair and fix:
        last = safely(partial(repaired, first.repair))
    hint = " `hippo doctor --fix` repairs it." if first.repair and not fix else ""
    return {"status": last.status, "detail": last.detail + hint, "fixed": first.status != last.status == "ok"}


def _checks(project: Project | None) -> Iterator[tuple[str, "Check"]]:
    from hippo_node.care.checks import checks

    if project:
        yield "node", partial(_node, project)  # first, since a hung one may hold the store
    yield from checks(project, find_home())
    yield "hooks", partial(_hooks, project)


def _node(project: Project) -> "Finding":
    from hippo_node.care.checks import Finding

    address = address_of(project, find_home())
    try:
        info = launcher.describe(address)
    except HippoError:
        return Finding("problem", "It does not answer.", partial(launcher.stop, address))
    return Finding("ok", f"running as process {info.pid}" if info else "not running; any command starts it")


def _hooks(project: Project | None) -> "Finding":
    from hippo_cli.commands.installing import new_installer
    from hippo_cli.hosts.catalog import all_hosts
    from hippo_node.care.checks import Finding

    installer, scopes = new_installer(dry_run=True), [None, *([project.checkout] if project else [])]
    present, advice = [host for host in all_hosts() if host.is_present()], []
    for host in present:
        states = {installer.state(host, scope) for scope in scopes}
        if states == {"absent"} or (states := states & {"outdated", "unreadable"}):
            advice.append(f"In {host.name} they are {max(states)}: run `hippo hook install {host.name}`.")
    if advice:
        return Finding("warning", " ".join(advice))
    return Finding("ok", ", ".join(host.name for host in present) or "no coding agent found")
