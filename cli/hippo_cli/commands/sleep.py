"""Sleep, and its stages on their own."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TypeVar

import click

from hippo_cli.output import count, example, json_option, say, say_dry_run, say_json, say_note, say_row, sentences, warn
from hippo_cli.session import dry_run_option, finished, node, visit
from hippo_engine.local.project import find_project
from hippo_proto.errors import HippoError, NotFoundError
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import plain

T = TypeVar("T")

LISTED = 10


@click.command(epilog=example("hippo sleep --dry-run", "hippo sleep"))
@dry_run_option
@click.option("--no-learn", is_flag=True, help="Do not learn from git.")
@click.option("--no-share", is_flag=True, help="Share nothing, and do not sync.")
@click.option("--log-file", type=click.Path(dir_okay=False, path_type=Path), help="Write the report there too.")
@json_option
def sleep(dry_run: bool, no_learn: bool, no_share: bool, log_file: Path | None, as_json: bool) -> None:
    """Learn from git, archive, consolidate, share and sync.

    A step that fails stops no other, and makes the exit code 1.
    """
    request = pb.SleepRequest(dry_run=dry_run, learn=not no_learn, share=not no_share)
    report = finished(node().Sleep(request), pb.SleepReport)
    if as_json:
        say_json(plain(report) | _pairs(report))
    else:
        _say_sleep(report, dry_run)
    if log_file:
        log_file.parent.mkdir(parents=True, exist_ok=True)
        with log_file.open("w", encoding="utf-8") as log, redirect_stdout(log):
            _say_sleep(report, dry_run)
    if report.failures:
        sys.exit(1)


def _say_sleep(report: pb.SleepReport, dry_run: bool) -> None:
    if not _describe(report) and not report.sync.peers and not report.failures:
        say("Nothing to do.")
    if report.sync.peers:
        reached = sum(peer.ok for peer in report.sync.peers)
        peers, sent = count(len(report.sync.peers), "peer"), count(report.sync.sent, "record")
        say(f"Synced with {reached} of {peers}: {sent} sent, {report.sync.received:,} received.")
    if report.failures:
        say(f"Failed: {', '.join(failure.step for failure in report.failures)}. The other steps ran.")
    if dry_run:
        say_dry_run()


@click.command(epilog=example("hippo dedup --dry-run"))
@click.option("--threshold", type=float, help="Fold only pairs judged alike with this confidence, from 0 to 1.")
@dry_run_option
@json_option
def dedup(as_json: bool, **options: Any) -> None:
    """Fold duplicates and flag conflicts, without the rest of sleep."""
    report = finished(node().Dedup(pb.DedupRequest(**options)), pb.SleepReport)
    if as_json:
        say_json(_pairs(report))
        return
    if not _describe(report):
        say("No duplicates.")
    if options["dry_run"]:
        say_dry_run()


@click.command(epilog=example("hippo learn --git --days 365 --dry-run"))
@click.option("--git", is_flag=True, expose_value=False, help="Learn from commits, which is the default.")
@click.option("--days", type=float, help="How far back to read. Default: all that is new, and 30 days at first.")
@click.option("--repos", metavar="DIR,DIR", help="In these projects, each into its own store, in place of this one.")
@dry_run_option
@json_option
def learn(repos: str | None, as_json: bool, **options: Any) -> None:
    """Take lessons from fix commits, and doubt what migrations outdate."""
    request = pb.LearnRequest(**options)
    report = _learn_in(repos, request) if repos else finished(node().Learn(request), pb.LearnReport)
    if as_json:
        migrations = [plain(found) | {"from": found.old, "to": found.new} for found in report.migrations]
        say_json(plain(report) | {"migrations": migrations})
    else:
        _say_learned(report, request.dry_run)
    if report.error:  # the node's notice has said why
        sys.exit(1)


def _say_learned(report: pb.LearnReport, dry_run: bool) -> None:
    for lesson in report.lessons:
        say_row(lesson.commit[:10], lesson.content)
    for found in report.migrations:
        if found.invalidated:
            change = f"{found.old} became {found.new}" if found.new else f"{found.old} was removed"
            say(f"{found.commit[:10]}  {change}, so these are stale: {', '.join(found.invalidated)}")
            say_note(f"Undo with: hippo invalidate --undo {found.commit[:10]}")
    verb = "Would learn" if dry_run else "Learned"
    say(f"{verb} {count(len(report.lessons), 'lesson')} from {count(report.commits, 'new commit')}.")


def _learn_in(folders: str, request: pb.LearnRequest) -> pb.LearnReport:
    """Learn from git in each folder.

    A project's commits stay in its own store, since only its own gate knows which of their names are private.
    """
    paths = [Path(name.strip()).expanduser() for name in folders.split(",") if name.strip()]
    for path in paths:
        if not path.is_dir():
            raise NotFoundError(f"There is no folder {path}. Give --repos the projects' folders, with commas between.")
    together = pb.LearnReport()
    for project in [find_project(path) for path in paths]:
        try:
            with visit(project) as stub:
                learned = finished(stub.Learn(request), pb.LearnReport)
        except (HippoError, OSError) as error:
            warn(f"{project.root}: {error}")
            learned = pb.LearnReport(error=str(error))
        learned.commits += together.commits  # merging adds to lists, but replaces a number
        together.MergeFrom(learned)
    return together


def _pairs(report: pb.SleepReport) -> dict[str, list[list[str]]]:
    found = {"duplicates": report.duplicates, "conflicts": report.conflicts}
    return {name: [[pair.first, pair.second] for pair in pairs] for name, pairs in found.items()}


def _describe(report: pb.SleepReport) -> bool:
    """Print what a sleep did, and say whether there was anything."""
    by_id: dict[str, Sequence[str]] = {
        "Learned from git": report.learned,
        "Marked stale by a migration": report.invalidated,
        "Archived, see `hippo list --archived`": report.archived,
        "Folded duplicates": [f"{pair.second} into {pair.first}" for pair in report.duplicates],
        "New conflicts, see `hippo conflicts`": [f"{pair.first} and {pair.second}" for pair in report.conflicts],
        "New patterns": [f"{made.id} from {count(len(made.parents), 'episode')}" for made in report.merged],
        "Facts extracted by a model": report.extracted,
    }
    for title, lines in by_id.items():
        for line in _listed(title, lines):
            say(f"  {line}")
    # One lesson can go to one circle and wait for another, so each entry names its own.
    for found in _listed("Shared", [found for found in report.decisions if found.circles]):
        _say_decision(found, found.circles)
    for found in _listed("Waiting for `hippo review`", [found for found in report.decisions if found.waiting]):
        _say_decision(found, found.waiting)
    if report.model_tokens:
        say(f"Spent {count(report.model_tokens, 'token')} on the language model.")
    if report.kept_home:
        say(f"Kept home: {count(report.kept_home, 'memory')}. `hippo share --auto --dry-run` says why.")
    return any([*by_id.values(), report.decisions, report.kept_home])


def _listed(title: str, items: Sequence[T]) -> Sequence[T]:
    """Print the heading of a list that is not empty, and return the items to show under it."""
    if items:
        say(f"{title} ({len(items):,}{f', the first {LISTED}' if len(items) > LISTED else ''})", bold=True)
    return items[:LISTED]


def _say_decision(found: pb.Candidate, circles: Iterable[str]) -> None:
    say_row(f"  {found.id}", found.content)
    say_note(f"To {', '.join(circles)}. {sentences(found.reasons)}")
