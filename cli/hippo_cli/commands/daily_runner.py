"""The scheduled run."""

import sys
from typing import Any

import click

from hippo_cli.output import example, json_option, say, say_json, warn
from hippo_cli.session import dry_run_option, finished, visit
from hippo_proto.clock import current_time
from hippo_proto.errors import HippoError
from hippo_proto.files import atomic_file
from hippo_proto.home import find_home
from hippo_proto.project import Project, has_user_project, user_project
from hippo_proto.registry import known_projects
from hippo_proto.v1 import node_pb2 as pb

LOG_NAME = "daily.log"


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
    """One project's trouble does not keep the others awake."""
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
