"""Commands for unfinished work: snapshots, handoffs, session trails and working memory."""

from typing import Any

import click

from hippo_cli.arguments import COUNT
from hippo_cli.hippo_memory.keys import events_json, handoff_json, note_json
from hippo_cli.output import count, example, json_option, report, say, say_fields, say_json, when
from hippo_cli.session import finished, node
from hippo_engine.local.text import excerpt
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import plain

_session_option = click.option("--session", "--id", "session_id", help="Default: HIPPO_SESSION_ID.")
_id_option = click.option("--id", "--session", "session_id", help="Which session. Default: the last at work.")
_limit_option = click.option("--limit", type=COUNT, help="The last this many events.  [default: 8]")
_source_option = click.option("--source", help="The tool that writes it.")

_scope_option = click.option("--scope", help="Which buffer.")
_buffer_session_option = click.option("--session", help="Which session.")


@click.group(epilog=example('hippo snapshot save --task "Port auth" --summary "Half done" --next-step "Fix tests"'))
def snapshot() -> None:
    """Save or show where the current task stands."""


@snapshot.command(
    epilog=example('hippo snapshot save --task "Port auth" --summary "Half done" --next-step "Fix tests"')
)
@click.option("--task", required=True, help="What is being done.")
@click.option("--summary", required=True, help="Where it stands.")
@click.option("--next-step", required=True, help="What comes next.")
@_source_option
@_session_option
@json_option
def save(as_json: bool, **options: Any) -> None:
    """Save a snapshot in place of the last. `context` opens with it."""
    saved = node().SaveSnapshot(pb.SaveSnapshotRequest(**options))
    report(as_json, {"snapshot": saved}, f"Saved snapshot {saved.id}.")


@snapshot.command("show", epilog=example("hippo snapshot show"))
@json_option
def show_snapshot(as_json: bool) -> None:
    """Show the active snapshot."""
    _show(as_json, ["snapshot"])


@snapshot.command("clear", epilog=example("hippo snapshot clear"))
@click.option("--status", help="How it ended.  [default: cleared]")
@json_option
def clear_snapshot(status: str | None, as_json: bool) -> None:
    """End the active snapshot."""
    done = node().ClearContinuity(pb.ClearContinuityRequest(status=status))
    report(as_json, done, "Cleared the snapshot." if done.cleared else "There is no active snapshot.")


@click.group(epilog=example('hippo handoff create --summary "Auth is ported" --next "Delete the old module"'))
def handoff() -> None:
    """Leave or read a message for the next session."""


@handoff.command(epilog=example('hippo handoff create --summary "Auth is ported" --artifact src/auth.py'))
@click.option("--summary", required=True, help="What was done.")
@click.option("--next", "next_action", help="What to do next.")
@click.option("--artifact", "artifacts", multiple=True, help="A file or link that matters. Repeat for more.")
@click.option("--task", "task_id", help="What it belongs to.")
@_session_option
@json_option
def create(as_json: bool, **options: Any) -> None:
    """Leave a handoff."""
    made = node().CreateHandoff(pb.CreateHandoffRequest(**options))
    report(as_json, {"handoff": handoff_json(pb.Continuity(handoff=made))}, f"Created handoff {made.id}.")


@handoff.command("latest", epilog=example("hippo handoff latest"))
@_id_option
@json_option
def latest_handoff(as_json: bool, **options: Any) -> None:
    """Show the last handoff."""
    _show(as_json, ["handoff"], **options)


@handoff.command("show", epilog=example("hippo handoff show 4"))
@click.argument("handoff_id", metavar="NUMBER", type=COUNT)
@json_option
def show_handoff(as_json: bool, **options: Any) -> None:
    """Show one handoff."""
    _show(as_json, ["handoff"], **options)


@click.group(epilog=example('hippo session log --id s1 --content "Tests pass"', "hippo session resume"))
def session() -> None:
    """Keep or read a session's trail of events."""


@session.command(epilog=example('hippo session log --id s1 --type milestone --content "Tests pass"'))
@click.option("--id", "--session", "session_id", help="Default: HIPPO_SESSION_ID.")
@click.option("--content", required=True, help="What happened.")
@click.option("--type", "event_type", help="[default: note]")
@click.option("--task", help="What it belongs to.")
@_source_option
@json_option
def log(as_json: bool, **options: Any) -> None:
    """Add an event."""
    event = node().LogEvent(pb.LogEventRequest(**options))
    report(as_json, {"event": event}, f"Logged event {event.id} in session {event.session_id}.")


@session.command("show", epilog=example("hippo session show --id s1"))
@_id_option
@click.option("--task", help="Only the events of this task.")
@_limit_option
@json_option
def show_session(as_json: bool, **options: Any) -> None:
    """Show a session's last events."""
    _show(as_json, ["events"], **options)


@session.command("latest", epilog=example("hippo session latest"))
@_id_option
@_limit_option
@json_option
def latest_session(as_json: bool, **options: Any) -> None:
    """Show the active snapshot and the last session's events."""
    _show(as_json, ["snapshot", "events"], **options)


@session.command(epilog=example("hippo session resume"))
@_id_option
@json_option
def resume(as_json: bool, **options: Any) -> None:
    """Show all that is needed to take up the work."""
    _show(as_json, ["snapshot", "handoff", "events"], **options)


@session.command("forget", epilog=example("hippo session forget --id s1"))
@click.option("--id", "session_id", required=True, help="Which session. '' means snapshots that name none.")
@json_option
def forget_session(session_id: str, as_json: bool) -> None:
    """Erase a session's events, snapshots and handoffs."""
    done = node().ClearContinuity(pb.ClearContinuityRequest(session_id=session_id))
    report(as_json, done, f"Erased {count(done.cleared, 'record')}.")


@click.command(epilog=example("hippo current"))
@click.argument("action", required=False, type=click.Choice(["show"]), expose_value=False)
@_limit_option
@json_option
def current(as_json: bool, **options: Any) -> None:
    """Show what is being worked on now."""
    _show(as_json, ["snapshot", "handoff", "events"], **options)


def _show(as_json: bool, wanted: list[str], **options: Any) -> None:
    work = finished(node().GetContinuity(pb.ContinuityRequest(**options)), pb.Continuity)
    found = plain(work) | {"handoff": handoff_json(work), "events": events_json(work)}
    if as_json:
        say_json({part: found[part] for part in wanted})
        return
    present = [part for part in wanted if found[part]]
    if "snapshot" in present:
        saved = work.snapshot
        say(f"Snapshot of {when(saved.created_at)}, from {saved.source}", bold=True)
        say_fields({"task": saved.task, "summary": saved.summary, "next step": saved.next_step})
    if "handoff" in present:
        left = work.handoff
        say(f"Handoff {left.id} of {when(left.created_at)}, from session {left.session_id}", bold=True)
        say_fields({"summary": left.summary, "next": left.next_action, "artifacts": ", ".join(left.artifacts)})
    if "events" in present:
        say(f"Session {work.events[-1].session_id}", bold=True)
        for event in work.events:
            say_fields({when(event.created_at): f"{event.event_type}: {event.content}"})
    if not present and "handoff_id" not in options:
        say(f"No {', '.join(wanted[:-1])}{' or ' if wanted[:-1] else ''}{wanted[-1]} yet.")


@click.group(
    epilog=example('hippo wm push --content "the retry bug is in worker.py" --importance 0.9', "hippo wm read")
)
def wm() -> None:
    """Keep notes for the task at hand: the 20 most important of each scope."""


@wm.command(epilog=example('hippo wm push --scope auth --content "tokens expire early in staging"'))
@click.option("--content", required=True, help="The note.")
@click.option("--importance", type=float, help="From 0 to 1. The least important note gives way.  [default: 0.5]")
@_scope_option
@_buffer_session_option
@click.option("--task", help="What it belongs to.")
@json_option
def push(as_json: bool, **options: Any) -> None:
    """Add a note."""
    entry = node().PushBuffer(pb.PushBufferRequest(**options))
    report(as_json, note_json(entry), f"Pushed {entry.id} to the buffer {entry.scope}")


@wm.command(epilog=example("hippo wm read --scope auth"))
@_scope_option
@_buffer_session_option
@click.option("--limit", type=COUNT, help="At most this many.  [default: 20]")
@json_option
def read(as_json: bool, **options: Any) -> None:
    """Show the notes, most important first."""
    entries = finished(node().ReadBuffer(pb.ReadBufferRequest(**options)), pb.MemoryList).memories
    lines = [f"{entry.importance:.2f}  [{entry.scope}] {excerpt(entry.content, 400)}" for entry in entries]
    report(as_json, {"items": [note_json(entry) for entry in entries]}, "\n".join(lines) or "No notes.")


@wm.command(epilog=example("hippo wm clear --scope auth"))
@_scope_option
@_buffer_session_option
@json_option
def clear(as_json: bool, **options: Any) -> None:
    """Drop notes."""
    _empty(as_json, pb.ClearBufferRequest(**options))


@wm.command(epilog=example("hippo wm flush --session s1 --keep"))
@_scope_option
@_buffer_session_option
@click.option("--keep", is_flag=True, help="Turn the notes into ordinary memories.")
@json_option
def flush(as_json: bool, **options: Any) -> None:
    """Empty the buffer at the end of a session."""
    _empty(as_json, pb.ClearBufferRequest(**options))


def _empty(as_json: bool, request: pb.ClearBufferRequest) -> None:
    done = finished(node().ClearBuffer(request), pb.Changed)
    report(as_json, done, f"{'Kept' if request.keep else 'Dropped'} {count(len(done.ids), 'note')}.")
