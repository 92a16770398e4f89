"""Erasing."""

from typing import Any

import click

from hippo_cli.arguments import ID
from hippo_cli.output import confirm, count, example, is_interactive, json_option, say, say_json, say_row, warn
from hippo_cli.session import dry_run_option, finished, global_option, node, project_or_notes
from hippo_proto.mapping import plain
from hippo_proto.v1 import node_pb2 as pb

PREVIEWED = 30


@click.command(epilog=example("hippo forget mem_3f9a", "hippo forget --owner alice --yes"))
@click.argument("id", type=ID, required=False)
@click.option("--owner", help="All memories with this owner.")
@click.option("--source", help="All memories from this source.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="All memories with this tag.")
@click.option("--yes", "-y", is_flag=True, help="Erase what the filters match without asking.")
@global_option
@dry_run_option
@json_option
def forget(yes: bool, dry_run: bool, as_json: bool, **filters: Any) -> None:
    """Erase memories for good, here and wherever they were shared.

    Their earlier wordings, and patterns made from them, go too.
    Filters combine, and show a preview until you confirm or give --yes.
    """
    is_by_id = filters["id"] and not filters["user_wide"]
    stub = node(project_or_notes()) if is_by_id else node(anywhere=filters["user_wide"])
    if dry_run or not (yes or filters["id"]):
        preview = finished(stub.Forget(pb.ForgetRequest(**filters, dry_run=True)), pb.ForgetReport)
        if not _confirmed(preview, may_ask=not dry_run, as_json=as_json):
            return
    done = finished(stub.Forget(pb.ForgetRequest(**filters)), pb.ForgetReport)
    if as_json:
        say_json(plain(done) | {"dry_run": False})
        return
    ids = done.forgotten
    say(f"Forgot {', '.join(ids) if 0 < len(ids) <= 5 else count(len(ids), 'memory')}.")
    if done.retracted_from:
        say(f"Retracted from {', '.join(done.retracted_from)}. Run `hippo sync` to tell the other machines now.")
    if done.may_remain:
        say("\n  - ".join(["The text may still be in:", *done.may_remain]), dim=True)


def _confirmed(preview: pb.ForgetReport, *, may_ask: bool, as_json: bool) -> bool:
    matches = count(len(preview.preview), "memory")
    if as_json:
        say_json(plain(preview) | {"forgotten": [], "dry_run": True})
    else:
        for memory in preview.preview[:PREVIEWED]:
            say_row(memory.id, memory.content)
        say(f"This would erase {matches}." if preview.preview else "No memory matches.")
    if not may_ask or not preview.preview:
        return False
    if is_interactive() and not as_json:
        return confirm(f"Erase {matches} for good?")
    warn("Nothing was erased. Add --yes to go ahead.")
    return False
