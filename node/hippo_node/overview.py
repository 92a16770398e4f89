"""The wider picture: where a project stands in the mesh, and what its memory has been worth."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from hippo_node.agents import activity
from hippo_node.memory.lessons import attribution
from hippo_node.store.schema import audit
from hippo_node.workspace import Call
from hippo_peer.circles.settings import all_circles, circles_for
from hippo_peer.sync.states import peer_states
from hippo_peer.views import Circle, PeerState
from hippo_proto.places import path_key
from hippo_proto.registry import known_projects
from hippo_proto.text import excerpt

LISTED = 10


@dataclass(frozen=True)
class MappedProject:
    key: str
    name: str
    circles: list[str]


@dataclass(frozen=True)
class ConfirmedPattern:
    id: str
    content: str
    author: str
    confirmations: int
    wordings: int


@dataclass(frozen=True)
class MeshMap:
    projects: list[MappedProject]
    circles: list[Circle]
    members: list[PeerState]
    patterns: list[ConfirmedPattern]


@dataclass(frozen=True)
class DeliveredFix:
    id: str
    content: str
    delivered: int
    helped: int


@dataclass(frozen=True)
class ValueReport:
    delivered: int
    helped: int
    did_not_help: int
    learned: int
    hooks: list[activity.HookStatus]
    fixes: list[DeliveredFix]


def mesh_map(call: Call) -> MeshMap:
    workspace, machine = call.workspace, call.workspace.library.machine
    projects = [
        MappedProject(
            path_key(project.root), project.name, [c.name for c in circles_for(machine, workspace.ref(project))]
        )
        for project in known_projects(workspace.home)
    ]
    patterns = [
        ConfirmedPattern(p.shown.id, p.shown.content, attribution(p.shown), p.confirmations, len(p.members))
        for p in call.reader().most_confirmed(LISTED)
    ]
    return MeshMap(projects, all_circles(machine), peer_states(machine, everyone=True), patterns)


def value(call: Call) -> ValueReport:
    """Counted from the audit log, so that it holds only what happened."""
    counts: dict[str, Counter[str]] = {detail: Counter() for detail in ("delivered", "helped", "did not help")}
    with call.store.read(call.now) as tx:
        events = select(audit.c.detail, audit.c.target, func.count()).filter_by(op="fix").group_by("detail", "target")
        for detail, id, times in tx.sql.execute(events):
            counts[detail][id] = times
        learned = tx.count(audit, audit.c.op == "learn", audit.c.detail == "from a failure")
        hooks = activity.by_host(tx)
    delivered, helped, failed = counts.values()
    fixes = [DeliveredFix(id, _words(call, id), times, helped[id]) for id, times in delivered.most_common(LISTED)]
    return ValueReport(delivered.total(), helped.total(), failed.total(), learned, hooks, fixes)


def _words(call: Call, id: str) -> str:
    if found := call.locate(id):
        return excerpt(found[1].content, 240)
    pattern = call.reader().pattern(id)
    return excerpt(pattern.shown.content, 240) if pattern else ""
