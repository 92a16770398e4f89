"""How a project's memory is doing."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlalchemy import func, select

from hippo_node.agents import activity, spool
from hippo_node.indexing import indexes
from hippo_node.services import summary
from hippo_node.sleep.sleep import LAST_SLEEP
from hippo_node.sleep.steps import failing_sleep
from hippo_node.store import mirror
from hippo_node.store.schema import conflicts, departures, is_active, memories, retractions, waiting
from hippo_node.workspace import Call
from hippo_peer.sync.states import peer_states
from hippo_peer.views import PeerState
from hippo_proto.errors import InvalidInputError
from hippo_proto.text import printable


@dataclass(frozen=True)
class StatusReport:
    project: str
    store: str
    memories: int
    layers: dict[str, int]
    pinned: int
    archived: int
    superseded: int
    open_conflicts: int
    user_wide: int
    search: str
    model: str
    unembedded: int
    sharing: bool
    shared: int
    review_outgoing: int
    last_sleep: datetime | None
    problems: list[str]
    hooks: list[activity.HookStatus]
    spooled: int
    services: list[str]
    global_lessons: int = 0
    review_incoming: int = 0
    circles: list[str] = field(default_factory=list)
    peers: list[PeerState] = field(default_factory=list)


@dataclass(frozen=True)
class MirrorReport:
    folder: str
    files: int


def status(call: Call) -> StatusReport:
    workspace, reader = call.workspace, call.reader_if_any()
    services = summary.describe(call)
    user_wide = waiting_user_wide = 0
    for store in workspace.stores()[1:]:
        with store.read(call.now) as tx:
            user_wide, waiting_user_wide = tx.count(memories, is_active), tx.count(waiting)
    with call.store.read(call.now) as tx:
        counts = tx.sql.execute(
            select(memories.c.state, memories.c.layer, func.count()).group_by("state", "layer")
        ).all()
        layers = {layer: count for state, layer, count in counts if state == "active"}
        failed_sleep = failing_sleep(tx, sleeps=1) or ""
        problems = {
            failed_sleep: bool(failed_sleep),
            f"Background work is failing: {workspace.upkeep_error}": bool(workspace.upkeep_error),
            "An erasure waits for another process to stop reading.": workspace.erasure_pending,
            "Retractions wait to be signed. Run `hippo sleep`.": tx.count(retractions) > 0,
        }
        report = StatusReport(
            project=call.store.project.name,
            store=printable(str(call.store.project.store)),
            memories=sum(layers.values()),
            layers=layers,
            pinned=tx.count(memories, is_active, memories.c.pinned.expression),
            archived=sum(count for state, _, count in counts if state == "archived"),
            superseded=sum(count for state, _, count in counts if state == "superseded"),
            open_conflicts=tx.count(conflicts, conflicts.c.status == "open"),
            user_wide=user_wide,
            search="hybrid" if workspace.model.ready else "keyword",
            model=workspace.model.name,
            unembedded=sum(index.backlog() for index in indexes(workspace)),
            sharing=call.store.settings.share,
            shared=tx.sql.scalar(select(func.count(departures.c.id.distinct())).filter_by(retracted=None)) or 0,
            review_outgoing=tx.count(waiting) + waiting_user_wide,
            last_sleep=datetime.fromisoformat(slept) if (slept := tx.noted(LAST_SLEEP)) else None,
            problems=[problem for problem, present in problems.items() if present],
            hooks=activity.by_host(tx),
            spooled=len(spool.waiting(call.store)),
            services=services,
        )
    if reader is None:
        return report
    offered, held = reader.counts()
    circles = [circle.name for circle in reader.circles.values()]
    peers = peer_states(workspace.library.machine)
    return replace(report, global_lessons=offered, review_incoming=held, circles=circles, peers=peers)


def rebuild_mirror(call: Call) -> MirrorReport:
    if not call.store.settings.mirror:
        raise InvalidInputError("The mirror is turned off. Run `hippo config set mirror true` first.")
    mirror.follow(call.store, call.now, rebuild=True)
    folder = mirror.folder_of(call.store)
    return MirrorReport(printable(str(folder)), sum(1 for _ in folder.glob("*.md")))
