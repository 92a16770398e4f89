"""Seeing and settling disagreements."""

from typing import Any

import click

from hippo_cli.arguments import COUNT, ID
from hippo_cli.output import example, json_option, report, say, say_json
from hippo_cli.session import finished, global_option, node
from hippo_proto.v1 import node_pb2 as pb


@click.command(epilog=example("hippo conflicts"))
@click.option("--status", type=click.Choice(["open", "resolved", "all"]), help="[default: open]")
@global_option
@json_option
def conflicts(as_json: bool, **options: Any) -> None:
    """List the pairs of memories that cannot both hold."""
    found = finished(node(anywhere=options["user_wide"]).ListConflicts(pb.ConflictsRequest(**options)), pb.ConflictList)
    if as_json:
        say_json(found)
        return
    for conflict in found.conflicts:
        say(f"Conflict {conflict.id} ({conflict.status}): {conflict.reason}", bold=True)
        say(f"  {conflict.memory_a_id}  {conflict.memory_a}\n  {conflict.memory_b_id}  {conflict.memory_b}")
    say("Settle one with: hippo resolve N --keep ID, or --both" if found.conflicts else "No conflicts.", dim=True)


@click.command(epilog=example("hippo resolve 3 --keep mem_3f9a"))
@click.argument("conflict", type=COUNT)
@click.option("--keep", type=ID, help="The side that holds. The other is superseded.")
@click.option("--forget", is_flag=True, help="Erase the other side.")
@click.option("--both", is_flag=True, help="Both hold: they do not really disagree.")
@global_option
@json_option
def resolve(both: bool, as_json: bool, **options: Any) -> None:
    """Settle a conflict."""
    if both == bool(options["keep"]) or (both and options["forget"]):
        raise click.UsageError("Give either --keep ID, with or without --forget, or --both.")
    done = node(anywhere=options["user_wide"]).Resolve(pb.ResolveRequest(**options))
    parts = {"Kept": done.kept, "Superseded": done.superseded, "Forgot": done.forgotten}
    report(as_json, done, " ".join(f"{verb} {' and '.join(ids)}." for verb, ids in parts.items() if ids))
