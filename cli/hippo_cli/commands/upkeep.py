"""Commands that keep stores sound: doctor, backup, adopt, embed and the daily run."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hippo_cli.output import count, example, json_option, progress, report, say, say_json, warn
from hippo_cli.session import dry_run_option, finished, global_option, node, project_here, visit
from hippo_client import launcher
from hippo_engine.local.address import address_of
from hippo_engine.local.agent_shell import require_person
from hippo_engine.local.clock import current_time
from hippo_engine.local.files import atomic_file
from hippo_engine.local.project import Project, find_home, find_project, has_user_project, known_projects, user_project
from hippo_proto.errors import HippoError
from hippo_proto.v1 import node_pb2 as pb

_COLOURS = {"problem": "red", "warning": "yellow", "fixed": "green"}


LOG_NAME = "daily.log"


@click.command(epilog=example("hippo doctor", "hippo doctor --fix"))
@click.option("--fix", is_flag=True, help="Repair what can be repaired without loss. It may download the model.")
@json_option
def doctor(fix: bool, as_json: bool) -> None:
    """Check the stores, model, node, hooks, keys and peers, and say what to do."""
    from hippo_cli.doctor import examine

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
    from hippo_node.server import backups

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
    from hippo_node.server import backups

    require_person("trust a store")
    project, home = find_project(Path.cwd()), find_home()
    is_new = backups.adopt(project, home)
    launcher.stop(address_of(project, home))
    report(as_json, {"adopted": is_new}, f"Adopted {project.store}" if is_new else "This store is yours already.")


@click.command(epilog=example("hippo import --jsonl notes.jsonl && hippo embed"))
@click.option("--status", is_flag=True, help="Only say how far it has come.")
@json_option
def embed(status: bool, as_json: bool) -> None:
    """Wait until everything can be found by meaning.

    The node does this in the background anyway. It downloads the model if that is missing.
    """
    if status:
        state = node().Status(pb.Empty())
        facts = {"model": state.model, "search": state.search, "unembedded": state.unembedded}
        waiting = count(state.unembedded, "text waits", "texts wait")
        report(as_json, facts, f"Search is {state.search}, with the model {state.model}. {waiting} for a vector.")
        return
    done = finished(node().Embed(pb.Empty()), pb.EmbedReport)
    report(as_json, done, f"Every memory and lesson has its vector ({done.embedded:,} new).")


@click.command("daily-runner", epilog=example("hippo daily-runner --dry-run"))
@click.option("--if-due", is_flag=True, help="Do nothing if there has been a run today.")
@dry_run_option
@json_option
def daily_runner(if_due: bool, dry_run: bool, as_json: bool) -> None:
    """Sleep in every project of this machine.

    The last run's report is kept in HIPPO_HOME/mesh/daily.log.
    """
    home, today = find_home(), str(current_time().astimezone().date())
    log = home / LOG_NAME
    is_due = not (if_due and log.exists() and log.read_bytes().startswith(today.encode()))
    projects = [*known_projects(home), *([user_project(home)] if has_user_project(home) else [])] if is_due else []
    results = [_sleep(project, dry_run) for project in projects]
    if results and not dry_run:
        with atomic_file(log) as file:
            file.write("\n".join([today, *map(_line, results), ""]).encode(errors="replace"))
    if as_json:
        say_json({"due": is_due, "dry_run": dry_run, "projects": results})
    elif not results:
        say("There are no projects yet. Run `hippo init` in one." if is_due else "Today's run is done.")
    for result in results:
        if result["error"]:
            warn(_line(result))
        elif not as_json:
            say(_line(result))
    if any(result["error"] for result in results):
        sys.exit(1)


def _sleep(project: Project, dry_run: bool) -> dict[str, Any]:
    """Run one project's sleep, and report it. One project's trouble does not keep the others awake."""
    report, error = pb.SleepReport(), None
    try:
        with visit(project) as node:
            report = finished(node.Sleep(pb.SleepRequest(dry_run=dry_run)), pb.SleepReport)
        error = " ".join(f"Failed at {failure.step}. {failure.error}" for failure in report.failures) or None
    except (HippoError, OSError) as failure:
        error = str(failure)
    counts = {stage: len(getattr(report, stage)) for stage in ("learned", "archived", "merged", "shared")}
    return {"root": str(project.root), "counts": counts, "error": error}


def _line(result: dict[str, Any]) -> str:
    done = ", ".join(f"{number:,} {stage}" for stage, number in result["counts"].items() if number)
    return f"{result['root']}: {'. '.join(filter(None, (done, result['error']))) or 'nothing to do'}"
