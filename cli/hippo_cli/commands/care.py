"""Looking after a store. These commands work in their own process, since the node may be what is broken."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from hippo_cli.output import count, example, json_option, progress, report, say, say_json, warn
from hippo_cli.session import global_option, project_here
from hippo_client import launcher
from hippo_proto.address import address_of
from hippo_proto.caller import require_person
from hippo_proto.clock import current_time
from hippo_proto.home import find_home
from hippo_proto.project import find_project, user_project

_COLOURS = {"problem": "red", "warning": "yellow", "fixed": "green"}


@click.command(epilog=example("hippo doctor", "hippo doctor --fix"))
@click.option("--fix", is_flag=True, help="Repair what can be repaired without loss. It may download the model.")
@json_option
def doctor(fix: bool, as_json: bool) -> None:
    """Check the stores, model, node, hooks, keys and peers, and say what to do."""
    from hippo_cli.checkup import examine  # it loads the whole engine, which `hippo --help` should not

    results = examine(project_here(), fix=fix)
    is_sound = all(result.status != "problem" for result in results)
    if as_json:
        say_json({"ok": is_sound, "checks": [asdict(result) for result in results]})
    else:
        for result in results:
            status = "fixed" if result.fixed else result.status
            say(f"{status:<8} {result.name:<15} {result.detail}", colour=_COLOURS.get(status))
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
        report(as_json, {"file": str(file), "memories": total}, f"Wrote {count(total, 'memory')} to {file}")
        return
    require_person("replace a store")
    launcher.stop(address_of(project, home))
    with progress() as show:
        show("Restoring", 0, 0)
        done = backups.restore(project, home, file, current_time())
    if done.forgotten_since is None:
        warn("The old store could not be read, so what you forgot after the backup is back. It is not shared again.")
    kept = f" The store that it replaced is {done.replaced}" if done.replaced else ""
    report(as_json, asdict(done), f"Restored {count(done.memories, 'memory')}.{kept}")


@click.command(epilog=example("hippo list --all", "hippo adopt"))
@json_option
def adopt(as_json: bool) -> None:
    """Trust a store that came with a clone or a copy. Its text then reaches your agents."""
    from hippo_node.care import adopting

    require_person("trust a store")
    project, home = find_project(Path.cwd()), find_home()
    is_new = adopting.adopt(project, home)
    launcher.stop(address_of(project, home))
    report(as_json, {"adopted": is_new}, f"Adopted {project.store}" if is_new else "This store is yours already.")
