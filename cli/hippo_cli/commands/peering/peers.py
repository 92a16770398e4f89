"""Who is in this machine's circles, and what they have shared."""

from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from hippo_cli.commands.peering.opening import this_machine
from hippo_cli.output import count, example, json_option, say, say_json
from hippo_proto.clock import format_time

if TYPE_CHECKING:
    from hippo_peer.views import PeerState


@click.command("list", epilog=example("hippo peer list"))
@json_option
def list_members(as_json: bool) -> None:
    """List every member and folder, with its last sync, backlog and last error."""
    from hippo_peer.sync.states import peer_states

    with this_machine() as machine:
        key, states = machine.key.public.hex(), peer_states(machine, everyone=True)
    if as_json:
        say_json({"key": key, "peers": [_document(state) for state in states]})
        return
    say(f"This machine is {key[:12]}." + ("" if states else " It has no peers yet: see `hippo peer --help`."))
    width = max((len(state.name) for state in states), default=0)
    for circle, members in groupby(states, lambda state: state.circle):
        say(f"\n{circle}", bold=True)
        for state in members:
            say(f"  {state.key[:12]:12}  {state.name:{width}}  {', '.join(_remarks(state))}")
            if state.last_error:
                say(f"  {'':12}  {state.last_error}", dim=True)


@click.command(epilog=example("hippo peers", "hippo peers 3fa9c1d27be0"))
@click.argument("key", required=False)
@click.option("--all-tenants", is_flag=True, hidden=True, expose_value=False)  # hippo-memory's; there are none here
@json_option
def peers(key: str | None, as_json: bool) -> None:
    """Show which machines and projects have shared lessons.

    With KEY, list that member's lessons.
    """
    from hippo_peer.circles.contributions import contributors, lessons_by

    with this_machine() as machine:
        if key:
            lessons = lessons_by(machine, key)
        else:
            found = contributors(machine)
    if key and as_json:
        say_json({"lessons": [asdict(lesson) | {"created": format_time(lesson.created)} for lesson in lessons]})
    elif key:
        for lesson in lessons:
            say(f"{lesson.lesson_id}  {'' if lesson.visible else '(hidden) '}{' '.join(lesson.text.split())[:120]}")
        if not lessons:
            say("That member has shared no lesson.")
    elif as_json:
        say_json({"peers": [asdict(contributor) for contributor in found]})
    else:
        for circle, members in groupby(found, lambda contributor: contributor.circle):
            say(circle, bold=True)
            for one in members:
                name = f"{one.name} (this machine)" if one.is_self else one.name
                projects = ", ".join(f"{project} {lessons:,}" for project, lessons in one.projects.items())
                say(
                    f"  {one.key[:12]}  {name}: {count(one.lessons, 'lesson')}" + (f" ({projects})" if projects else "")
                )


def _document(state: "PeerState") -> dict[str, Any]:
    return asdict(state) | {"last_success": state.last_success and format_time(state.last_success)}


def _remarks(state: "PeerState") -> list[str]:
    synced = f"synced {state.last_success.astimezone():%Y-%m-%d %H:%M %Z}" if state.last_success else ""
    remarks = [
        state.role or ("revoked" if state.key else ""),
        "muted" if state.muted else "",
        state.address,
        synced or ("never synced" if state.address else ""),
        f"{count(state.backlog, 'record')} behind" if state.backlog else "",
    ]
    return [remark for remark in remarks if remark]
