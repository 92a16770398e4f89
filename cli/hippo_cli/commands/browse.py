"""Looking at memories without strengthening them."""

from collections.abc import Iterable
from typing import Any

import click

from hippo_cli.arguments import COUNT, ID
from hippo_cli.output import (
    count,
    example,
    json_option,
    json_text,
    report,
    say,
    say_fields,
    say_json,
    say_rows,
    tally_text,
    when,
)
from hippo_cli.session import finished, global_option, node, project_or_notes
from hippo_engine.local.text import excerpt
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import plain

_BARS = "▁▂▃▄▅▆▇█"


@click.command("list", epilog=example("hippo list --tag deploy", "hippo list --archived"))
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only memories with this tag. Repeat to narrow.")
@click.option("--archived", "state", flag_value="archived", help="The archive, in place of the active memories.")
@click.option("--all", "state", flag_value="any", help="Memories in any state.")
@click.option("--layer", type=click.Choice(["buffer", "episodic", "semantic"]), help="Only this layer.")
@click.option("--scope", help="Only memories with this scope.")
@click.option("--limit", type=COUNT, help="Only the newest this many.")
@global_option
@json_option
def list_memories(as_json: bool, **options: Any) -> None:
    """List this project's memories, oldest first."""
    pages = node(anywhere=options["user_wide"]).List(pb.ListRequest(**options))
    if as_json:
        _say_json_list(pages)
        return
    total = 0
    for page in pages:
        total += len(page.memories)
        say_rows((f"{memory.id}  {_standing(memory):>6}", memory.content) for memory in page.memories)
    if total or any(options.values()):
        say(count(total, "memory"), dim=True)
    else:
        say('No memories yet. Agents add them as they work, and so does `hippo remember "what you learned"`.')


@click.command(epilog=example("hippo inspect mem_3f9a"))
@click.argument("id", type=ID)
@json_option
def inspect(id: str, as_json: bool) -> None:
    """Show one memory, with its provenance and its strength."""
    found = node(project_or_notes()).Inspect(pb.MemoryId(id=id))
    if as_json:
        say_json(_flat(found))
        return
    say(f"{found.memory.content}\n", bold=True)
    say_fields(_provenance(found) | _moments(found) | _relations(found) | _fading(found))


@click.command(epilog=example("hippo trace mem_3f9a"))
@click.argument("id", type=ID)
@json_option
def trace(id: str, as_json: bool) -> None:
    """Show why a memory has its strength, and where that is heading."""
    found = node(project_or_notes()).Inspect(pb.MemoryId(id=id))
    if as_json:
        say_json(_flat(found) | {"strength_now": found.memory.strength, "starred": False})
        return
    say(f"{excerpt(found.memory.content)}\n", bold=True)
    say_fields(_fading(found) | _workings(found) | _relations(found))


@click.group(invoke_without_command=True, epilog=example("hippo audit --fix", "hippo audit list"))
@click.option("--fix", is_flag=True, help="Archive them. `hippo restore` brings one back.")
@click.option("--limit", type=COUNT, help="Show at most this many.")
@json_option
def audit(fix: bool, limit: int | None, as_json: bool) -> None:
    """Find memories that say too little, or list what was done to memories."""
    if click.get_current_context().invoked_subcommand:
        if fix or as_json or limit is not None:
            raise click.UsageError("Put the options after `list`.")
        return
    found = finished(node().FindJunk(pb.FindJunkRequest(archive=fix)), pb.JunkReport)
    if as_json:
        say_json(plain(found) | {"junk": found.junk[:limit], "archived": len(found.junk) if fix else 0})
        return
    for junk in found.junk[:limit]:
        say(f"{junk.id}  {junk.content}  ({junk.reason})")
    verdict = f"{'Archived' if fix else '`hippo audit --fix` would archive'} {len(found.junk):,}"
    say(f"Checked {count(found.checked, 'memory')}. {verdict if found.junk else 'None says too little'}.")


@audit.command("list", epilog=example("hippo audit list --limit 20"))
@click.option("--limit", type=COUNT, help="The last this many entries.  [default: 50]")
@json_option
def audit_log(limit: int | None, as_json: bool) -> None:
    """Show what was done to memories. The log holds no text."""
    log = finished(node().Audit(pb.AuditRequest(limit=limit)), pb.AuditLog)
    lines = [f"{when(entry.at)}  {entry.op:<12} {entry.target}  {entry.detail}".rstrip() for entry in log.entries]
    report(as_json, log, "\n".join(lines) or "Nothing has been done yet.")


def _say_json_list(pages: Iterable[pb.MemoryList]) -> None:
    """Print a page at a time and a memory to a line, so that a large store is never in memory whole."""
    is_first = True
    for page in pages:
        if rows := ",\n".join(json_text(plain(memory)) for memory in page.memories):
            click.echo(('{"memories": [\n' if is_first else ",\n") + rows, nl=False)
            is_first = False
    click.echo('{"memories": []}' if is_first else "\n]}")


def _flat(trace: pb.Trace) -> dict[str, Any]:
    values = plain(trace)
    return {**values.pop("memory"), **values}


def _standing(memory: pb.Memory) -> str:
    if memory.state != "active":
        return memory.state
    return "pinned" if memory.pinned else f"{memory.strength:.0%}"


def _provenance(trace: pb.Trace) -> dict[str, str]:
    memory = trace.memory
    confidence = "noted" if memory.confidence == "verified" and not memory.vouched else memory.confidence
    return {
        "id": memory.id,
        "state": f"{memory.state}, {memory.layer}, {confidence}" + (", pinned" if memory.pinned else ""),
        "outdated" if memory.invalidated_by else "moved": memory.stale_reason,
        "folded into" if memory.folded else "superseded by": memory.superseded_by,
        "tags": ", ".join(memory.tags),
        "created": when(memory.created),
        "source": f"{memory.source} ({memory.kind})",
        "author": trace.author,
        "owner": memory.owner,
        "scope": memory.scope,
        "artifact": memory.artifact_ref,
    }


def _moments(trace: pb.Trace) -> dict[str, str]:
    memory = trace.memory
    return {
        "for": f"this repository {memory.lesson_file}".strip() if memory.for_repo else "",
        **{name: "\n".join(getattr(memory, name)) for name in ("before", "unless", "after", "paths", "cites")},
        "so far": tally_text(trace.tally),
    }


def _relations(trace: pb.Trace) -> dict[str, str]:
    return {
        "made from" if trace.origin == "project" else "same as": ", ".join(trace.memory.parents),
        "part of": ", ".join(trace.children),
        "conflicts": ", ".join(f"{conflict.id} ({conflict.reason})" for conflict in trace.open_conflicts),
        "shared with": ", ".join(trace.shared_with),
        "confirmed": f"by {trace.confirmations} projects" if trace.confirmations > 1 else "",
    }


def _fading(trace: pb.Trace) -> dict[str, str]:
    memory = trace.memory
    if memory.pinned or memory.layer == "buffer":
        strength = f"100%, as it is {'pinned' if memory.pinned else 'in the buffer'}"
    elif memory.before or memory.paths or memory.lesson_file:
        strength = f"100%, as it has {'a file' if memory.lesson_file else 'a trigger'}"
    else:
        half_life = f"half-life {memory.half_life_days:g} × reward {trace.reward_factor:.2f}"
        strength = f"{memory.strength:.0%} = 0.5 ^ ({memory.idle_days:.3g} idle days / ({half_life}))"
    if memory.state != "active":
        heading = f"nowhere, until `hippo restore {memory.id}`"
    elif trace.HasField("days_until_archived"):
        heading = f"fades in {trace.days_until_archived:.0f} {_days(trace)}, unless it is recalled"
    else:
        heading = "it never fades"
    return {"strength": strength, "heading": heading}


def _workings(trace: pb.Trace) -> dict[str, str]:
    memory = trace.memory
    projected = f"{trace.projected_strength_30d:.0%} in 30, {trace.projected_strength_90d:.0%} in 90"
    return {
        "next 90 days": f"{_curve(trace)}  {projected}",
        "idle": f"{memory.idle_days:.3g} {_days(trace)} ({trace.days_since_last_retrieval:.0f} by the calendar)",
        "half-life": f"{memory.half_life_days:g} days, after {count(memory.retrieval_count, 'retrieval')}",
        "reward": f"{trace.reward_factor:.2f}, from {memory.outcome_positive} good and {memory.outcome_negative} bad",
    }


def _days(trace: pb.Trace) -> str:
    return "days of use" if trace.decay == "use" else "days"


def _curve(trace: pb.Trace) -> str:
    now, later = trace.memory.strength, trace.projected_strength_30d
    levels = (now * (later / (now or 1)) ** (day / 30) for day in range(0, 91, 5))
    return "".join(_BARS[round(level * (len(_BARS) - 1))] for level in levels)
