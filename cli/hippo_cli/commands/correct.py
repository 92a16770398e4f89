"""Commands that judge, correct and forget memories."""

from typing import Any

import click

from hippo_cli.arguments import COUNT, ID, TextCommand
from hippo_cli.output import confirm, count, example, is_interactive, json_option, report, say, say_json, say_row, warn
from hippo_cli.session import dry_run_option, finished, global_option, node, project_or_notes, text_of
from hippo_proto.errors import NotFoundError
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import plain

PREVIEWED = 30


@click.command(epilog=example("hippo outcome --good", "hippo outcome --bad --id g_81c2"))
@click.argument("named", metavar="[ID]...", type=ID, nargs=-1)
@click.option("--good", is_flag=True, help="It helped, and will fade more slowly.")
@click.option("--bad", is_flag=True, help="It misled, and will fade faster.")
@click.option("--id", "ids", multiple=True, type=ID, help="Default: what the last recall or context returned.")
@json_option
def outcome(named: tuple[str, ...], good: bool, bad: bool, ids: tuple[str, ...], as_json: bool) -> None:
    """Say whether memories helped. For a shared lesson, that is a signed vote."""
    if good == bad:
        raise click.UsageError("Give --good or --bad.")
    stub, ids = node(), (*named, *ids)
    try:
        changed = stub.Outcome(pb.OutcomeRequest(good=good, ids=ids))
    except NotFoundError as error:  # it may have been forgotten since it was recalled, which must not fail a hook
        warn(str(error))
        report(as_json, pb.Changed(), "No outcome was recorded.")
        return
    done = f"Recorded a {'good' if good else 'bad'} outcome for {count(len(changed.ids), 'memory')}."
    report(as_json, changed, done if changed.ids or ids else "The last retrieval returned nothing to judge. Give --id.")


@click.command(epilog=example("hippo pin mem_3f9a"))
@click.argument("id", type=ID)
@json_option
def pin(id: str, as_json: bool) -> None:
    """Make a memory a rule, which never fades."""
    memory = node(project_or_notes()).Pin(pb.PinRequest(id=id, pinned=True))
    report(as_json, memory, f"Pinned {memory.id}")


@click.command(epilog=example("hippo unpin mem_3f9a"))
@click.argument("id", type=ID)
@json_option
def unpin(id: str, as_json: bool) -> None:
    """Let a pinned memory fade again."""
    memory = node(project_or_notes()).Pin(pb.PinRequest(id=id, pinned=False))
    report(as_json, memory, f"Unpinned {memory.id}")


@click.command(epilog=example("hippo list --archived", "hippo restore mem_3f9a"))
@click.argument("id", type=ID)
@json_option
def restore(id: str, as_json: bool) -> None:
    """Bring back an archived, superseded or outdated memory."""
    memory = node(project_or_notes()).Restore(pb.MemoryId(id=id))
    report(as_json, memory, f"Restored {memory.id} at full strength")


@click.command(cls=TextCommand, epilog=example('hippo supersede mem_3f9a "The dev server now uses port 9090"'))
@click.argument("id", type=ID)
@click.argument("text", nargs=-1, required=True)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Default: the old memory's tags.")
@click.option("--pin", "pinned", is_flag=True, help="Pin the new memory.")
@click.option("--layer", type=click.Choice(["episodic", "semantic"]), help="Default: the old memory's layer.")
@json_option
def supersede(id: str, text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Replace a memory with a newer truth, and retract any shared copy."""
    memory = node(project_or_notes()).Supersede(pb.SupersedeRequest(id=id, content=text_of(text), **options))
    report(as_json, memory, f"Remembered [{memory.id}], which supersedes {id}")


@click.command(
    cls=TextCommand,
    epilog=example('hippo invalidate webpack --reason "moved to vite"', "hippo invalidate --undo 4be91c0"),
)
@click.argument("name", nargs=-1)
@click.option("--id", type=ID, help="This one memory, in place of all that use a name.")
@click.option("--reason", help="Shown beside the memory from now on.")
@click.option("--undo", "undo_commit", metavar="COMMIT", help="Take back what a migration commit marked.")
@dry_run_option
@json_option
def invalidate(name: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Mark the memories that use a name as stale. `restore` undoes it."""
    request = pb.InvalidateRequest(pattern=" ".join(name), **options)
    changed = finished(node().Invalidate(request), pb.MemoryList).memories
    if as_json:
        say_json({"restored" if request.undo_commit else "invalidated": [memory.id for memory in changed]})
        return
    for memory in changed:
        say_row(memory.id, memory.content)
    verb = "Would mark" if request.dry_run else "Marked"
    say(f"{verb} {count(len(changed), 'memory')} as {'current' if request.undo_commit else 'stale'}.")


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
