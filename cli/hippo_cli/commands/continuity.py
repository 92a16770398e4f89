"""Leaving work so that another session, or another tool, can take it up."""

from typing import Any

import click

from hippo_cli.arguments import COUNT
from hippo_cli.hippo_memory.keys import events_json, handoff_json
from hippo_cli.output import count, example, json_option, report, say, say_fields, say_json, when
from hippo_cli.session import finished, node
from hippo_proto.mapping import plain
from hippo_proto.v1 import node_pb2 as pb

_session_option = click.option("--session", "--id", "session_id", help="Default: HIPPO_SESSION_ID.")
_id_option = click.option("--id", "--session", "session_id", help="Which session. Default: the last at work.")
_limit_option = click.option("--limit", type=COUNT, help="The last this many events.  [default: 8]")
_source_option = click.option("--source", help="The tool that writes it.")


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
