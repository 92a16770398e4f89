"""Controlling what leaves the project."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import click

from hippo_cli.arguments import ID
from hippo_cli.output import example, json_option, report, say, say_json, sentences, when
from hippo_cli.session import dry_run_option, finished, node, project_or_notes
from hippo_engine.local.text import excerpt
from hippo_proto.v1 import node_pb2 as pb


@click.command(epilog=example("hippo share --auto --dry-run", "hippo share mem_3f9a"))
@click.argument("id", type=ID, required=False)
@click.option("--auto", is_flag=True, help="Judge every active memory, as sleep judges the new ones.")
@click.option("--force", is_flag=True, help="Share ID whatever its score. The privacy gate still applies.")
@click.option("--min-score", type=float, help="With --auto, the score that a lesson needs.  [default: 0.6]")
@dry_run_option
@json_option
def share(id: str | None, auto: bool, force: bool, min_score: float | None, dry_run: bool, as_json: bool) -> None:
    """Share a lesson with your other projects, and with your circles at the next sync."""
    if auto == bool(id) or (auto and force):
        raise click.UsageError("Give either an ID, with or without --force, or --auto.")
    if id:
        candidate = node().Share(pb.ShareRequest(id=id, force=force, dry_run=dry_run))
        report(as_json, candidate, _outcome(candidate, dry_run))
        return
    found = finished(node().ShareAll(pb.ShareAllRequest(dry_run=dry_run, min_score=min_score)), pb.CandidateList)
    if as_json:
        say_json(found)
        return
    for candidate in sorted(found.candidates, key=lambda candidate: -candidate.score):
        say(f"{candidate.decision:<7} {candidate.score:.2f}  {candidate.id}  {excerpt(candidate.content, 80)}")
        say(f"{'':14}{sentences(candidate.reasons)}", dim=True)
    totals = Counter(candidate.decision for candidate in found.candidates)
    summary = ", ".join(f"{totals[decision]:,} {decision}" for decision in ("share", "review", "local", "blocked"))
    say(f"{summary}.{' This was a dry run.' if dry_run else ''}")


@click.command(epilog=example("hippo unshare mem_3f9a && hippo sync"))
@click.argument("id", type=ID)
@json_option
def unshare(id: str, as_json: bool) -> None:
    """Retract a lesson from every circle, and keep it here."""
    done = node(project_or_notes()).Unshare(pb.MemoryId(id=id))
    retracted = f"Retracted {done.id} from {', '.join(done.retracted_from)}. Other machines erase it when they sync."
    report(
        as_json, done, retracted if done.retracted_from else f"{done.id} was not shared, and sleep will not share it."
    )


@click.command(epilog=example("hippo shared"))
@json_option
def shared(as_json: bool) -> None:
    """List all that has ever left this project or your own notes, and where it helped."""
    found = finished(node(project_or_notes()).ListDepartures(pb.Empty()), pb.DepartureList)
    if as_json:
        say_json(found)
        return
    by_memory = defaultdict(list)
    for left in found.departures:
        by_memory[left.id, left.content].append(left)
    for (id, content), departures in by_memory.items():
        say(f"{id}  {excerpt(content) or '(forgotten)'}{'  (your own note)' * departures[0].user_wide}")
        for left in departures:
            say(f"    {'; '.join(_facts(left))}", dim=True)
    if not found.departures:
        say("Nothing has ever left this project.")


@click.command(epilog=example("hippo promote mem_3f9a"))
@click.argument("id", type=ID)
@json_option
def promote(id: str, as_json: bool) -> None:
    """Move a memory to your own notes, which every project on this machine reads."""
    memory = node().Promote(pb.MemoryId(id=id))
    report(as_json, memory, f"Promoted {memory.id}. Every project on this machine now reads it.")


def _facts(left: pb.Departure) -> Iterator[str]:
    yield f"to {left.circle} on {when(left.at)}"
    if left.HasField("retracted"):
        yield f"retracted on {when(left.retracted)}"
    if left.helped:
        yield f"helped in {', '.join(left.helped)}"
    if left.harmed:
        yield f"misled in {', '.join(left.harmed)}"


def _outcome(candidate: pb.Candidate, dry_run: bool) -> str:
    if candidate.circles:
        return f"{'Would share' if dry_run else 'Shared'} {candidate.id} with {', '.join(candidate.circles)}."
    verdicts = {"share": "Nothing to do", "review": "It would wait for review"}
    return f"{verdicts.get(candidate.decision, 'Not shared')}. {sentences(candidate.reasons)}"
