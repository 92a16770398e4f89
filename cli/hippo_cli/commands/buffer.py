"""Working memory."""

from typing import Any

import click

from hippo_cli.arguments import COUNT
from hippo_cli.hippo_memory.keys import note_json
from hippo_cli.output import count, example, json_option, report
from hippo_cli.session import finished, node
from hippo_proto.text import excerpt
from hippo_proto.v1 import node_pb2 as pb

_scope_option = click.option("--scope", help="Which buffer.")
_session_option = click.option("--session", help="Which session.")


@click.group(
    epilog=example('hippo wm push --content "the retry bug is in worker.py" --importance 0.9', "hippo wm read")
)
def wm() -> None:
    """Keep notes for the task at hand: the 20 most important of each scope."""


@wm.command(epilog=example('hippo wm push --scope auth --content "tokens expire early in staging"'))
@click.option("--content", required=True, help="The note.")
@click.option("--importance", type=float, help="From 0 to 1. The least important note gives way.  [default: 0.5]")
@_scope_option
@_session_option
@click.option("--task", help="What it belongs to.")
@json_option
def push(as_json: bool, **options: Any) -> None:
    """Add a note."""
    entry = node().PushBuffer(pb.PushBufferRequest(**options))
    report(as_json, note_json(entry), f"Pushed {entry.id} to the buffer {entry.scope}")


@wm.command(epilog=example("hippo wm read --scope auth"))
@_scope_option
@_session_option
@click.option("--limit", type=COUNT, help="At most this many.  [default: 20]")
@json_option
def read(as_json: bool, **options: Any) -> None:
    """Show the notes, most important first."""
    entries = finished(node().ReadBuffer(pb.ReadBufferRequest(**options)), pb.MemoryList).memories
    lines = [f"{entry.importance:.2f}  [{entry.scope}] {excerpt(entry.content, 400)}" for entry in entries]
    report(as_json, {"items": [note_json(entry) for entry in entries]}, "\n".join(lines) or "No notes.")


@wm.command(epilog=example("hippo wm clear --scope auth"))
@_scope_option
@_session_option
@json_option
def clear(as_json: bool, **options: Any) -> None:
    """Drop notes."""
    _empty(as_json, pb.ClearBufferRequest(**options))


@wm.command(epilog=example("hippo wm flush --session s1 --keep"))
@_scope_option
@_session_option
@click.option("--keep", is_flag=True, help="Turn the notes into ordinary memories.")
@json_option
def flush(as_json: bool, **options: Any) -> None:
    """Empty the buffer at the end of a session."""
    _empty(as_json, pb.ClearBufferRequest(**options))


def _empty(as_json: bool, request: pb.ClearBufferRequest) -> None:
    done = finished(node().ClearBuffer(request), pb.Changed)
    report(as_json, done, f"{'Kept' if request.keep else 'Dropped'} {count(len(done.ids), 'note')}.")
