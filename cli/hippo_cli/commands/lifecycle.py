"""Changing a memory's standing."""

from typing import Any

import click

from hippo_cli.arguments import ID, TextCommand
from hippo_cli.output import count, example, json_option, report, say, say_json, say_row, warn
from hippo_cli.session import dry_run_option, finished, node, project_or_notes, text_of
from hippo_proto.errors import NotFoundError
from hippo_proto.v1 import node_pb2 as pb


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
