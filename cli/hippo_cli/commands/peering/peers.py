"""Who is in this machine's circles, and what they have shared."""

from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

import click

from hippo_cli.commands.peering.machine import this_machine
from hippo_cli.output import count, example, json_option, say, say_json
from hippo_engine.local.text import excerpt

if TYPE_CHECKING:
    from hippo_peer.views import PeerState


@click.command("list", epilog=example("hippo peer list"))
@json_option
def list_members(as_json: bool) -> None:
    """List every member and folder, with its last sync, backlog and last error."""
    from hippo_peer.sync.rounds import peer_states

    with this_machine() as machine:
        key, states = machine.key.public.hex(), peer_states(machine, everyone=True)
    if as_json:
        say_json({"key": key, "peers": list(map(asdict, states))})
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
    if key:
        _list_lessons(key, as_json)
    else:
        _list_contributors(as_json)


def _list_lessons(key: str, as_json: bool) -> None:
    from hippo_peer.circles.contributions import lessons_by

    with this_machine() as machine:
        lessons = lessons_by(machine, key)
    if as_json:
        say_json({"lessons": list(map(asdict, lessons))})
        return
    for lesson in lessons:
        say(f"{lesson.lesson_id}  {'' if lesson.visible else '(hidden) '}{excerpt(lesson.text)}")
    if not lessons:
        say("That member has shared no lesson.")


def _list_contributors(as_json: bool) -> None:
    from hippo_peer.circles.contributions import contributors

    with this_machine() as machine:
        found = contributors(machine)
    if as_json:
        say_json({"peers": list(map(asdict, found))})
        return
    for circle, members in groupby(found, lambda contributor: contributor.circle):
        say(circle, bold=True)
        for one in members:
            name = f"{one.name} (this machine)" if one.is_self else one.name
            projects = ", ".join(f"{project} {lessons:,}" for project, lessons in one.projects.items())
            say(f"  {one.key[:12]}  {name}: {count(one.lessons, 'lesson')}" + (f" ({projects})" if projects else ""))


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
