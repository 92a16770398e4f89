"""The state of a project's memory at a glance."""

import click

from hippo_cli.output import count, example, from_home, json_option, say, say_fields, say_json, tally_text, when
from hippo_cli.session import node
from hippo_engine.local.runtime import NO_RUNTIME, has_runtime
from hippo_proto.v1 import node_pb2 as pb


@click.command(epilog=example("hippo status"))
@json_option
def status(as_json: bool) -> None:
    """Show what is stored, what waits for you, and how syncing goes."""
    state = node().Status(pb.Empty())
    if as_json:
        say_json(state)
        return
    say(f"{state.project}  {from_home(state.store)}", bold=True)
    layers = ", ".join(f"{number:,} {layer}" for layer, number in sorted(state.layers.items()))
    keyword_only = "keyword only; `hippo embed` fetches the model" if has_runtime() else NO_RUNTIME
    search = "keyword and meaning" if state.search == "hybrid" else keyword_only
    waiting = f"{state.review_outgoing:,} outgoing, {state.review_incoming:,} incoming; see `hippo review`"
    put_away = f"{state.archived:,} archived, {state.superseded:,} superseded"
    say_fields(
        {
            "memories": f"{state.memories:,} active" + (f" ({layers}; {state.pinned:,} pinned)" if layers else ""),
            "lessons": tally_text(state.tally),
            "muted": "\n".join(map(_muted, state.muted)),
            "put away": put_away if state.archived or state.superseded else "",
            "conflicts": f"{state.open_conflicts:,} open; see `hippo conflicts`" if state.open_conflicts else "",
            "global": f"{count(state.user_wide, 'memory')} of your own, for all your projects",
            "shared": f"{count(state.global_lessons, 'lesson')} in reach",
            "search": search + (f" ({state.unembedded:,} not indexed by meaning yet)" if state.unembedded else ""),
            "services": "\n".join(state.services),
            "sharing": f"{state.shared:,} shared; circles: {', '.join(state.circles)}" if state.sharing else "off",
            "review": waiting if state.review_outgoing or state.review_incoming else "",
            "peers": "\n".join(_peer(peer) for peer in state.peers if _syncs(peer)),
            "last sleep": when(state.last_sleep) if state.HasField("last_sleep") else "never",
            "hooks": "\n".join(map(_hook, state.hooks)) or "none has fired here yet; see `hippo hook list`",
            "spool": f"{count(state.spooled, 'event')} from hooks, kept for the next sleep" if state.spooled else "",
        }
    )
    for problem in state.problems:
        say(problem, colour="yellow")


def _muted(id: str) -> str:
    return f"{id} no longer stops a call, as three sessions running overrode it; see `hippo restore`"


def _hook(host: pb.HookStatus) -> str:
    return f"{host.host}: last fired {when(host.last_fired)}, {count(host.tokens, 'token')} injected in all"


def _syncs(peer: pb.PeerStatus) -> bool:
    """A member that is only reached through others has no state of its own."""
    return bool(peer.address or peer.last_error or peer.HasField("last_success"))


def _peer(peer: pb.PeerStatus) -> str:
    synced = f"synced {when(peer.last_success)}" if peer.HasField("last_success") else "never synced"
    failure = f"; last error: {peer.last_error}" if peer.last_error else ""
    return f"{peer.name} ({peer.circle}): {synced}, backlog {peer.backlog:,}{failure}"
