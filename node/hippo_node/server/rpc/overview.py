"""RPCs for the wider picture: where a project stands in the mesh, and whether its memory is working."""

from collections import Counter
from datetime import timedelta
from itertools import dropwhile

from hippo_engine.local.places import path_key
from hippo_engine.local.project import known_projects
from hippo_engine.local.text import excerpt
from hippo_node.caller import Caller
from hippo_node.memory.read import attribution, text_by_id
from hippo_node.model import Memory
from hippo_node.recall.browsing import shelves
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import rpc, timestamp
from hippo_node.server.rpc.status import hook_messages, peer_message
from hippo_node.sessions.counting import muted_lessons
from hippo_node.store import where
from hippo_node.store.history import TallyKind
from hippo_node.store.transaction import Transaction
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.v1 import overview_pb2

LISTED = 10
WEEKS = 12
QUOTED_CHARACTERS = 240


@rpc("Map", "reads")
def mesh_map(node: Node, caller: Caller, request: pb.Empty) -> overview_pb2.MeshMap:
    reader = node.shared.reader(caller.now)
    patterns = [
        overview_pb2.ConfirmedPattern(
            id=pattern.shown.id,
            content=pattern.shown.content,
            author=attribution(pattern.shown),
            confirmations=pattern.confirmations,
            wordings=len(pattern.members),
        )
        for pattern in reader.most_confirmed(LISTED)
    ]
    projects = [
        overview_pb2.MappedProject(
            key=path_key(project.root),
            name=project.name,
            circles=[circle.name for circle in node.mesh.circles(node.shared.ref(project))],
        )
        for project in known_projects(node.home)
    ]
    circles = [overview_pb2.MappedCircle(name=c.name, personal=c.personal, role=c.role) for c in node.mesh.circles()]
    members, arrivals = list(map(peer_message, node.mesh.peers(everyone=True))), reader.last_arrivals()
    for member in members:
        member.MergeFrom(pb.PeerStatus(last_lesson=timestamp(arrivals.get(member.key))))
    return overview_pb2.MeshMap(projects=projects, circles=circles, members=members, patterns=patterns)


@rpc("Value", "reads")
def value(node: Node, caller: Caller, request: pb.Empty) -> overview_pb2.ValueReport:
    """Report what memory has been worth, counted from the audit log and the tallies of what happened."""
    with node.store.read(caller.now) as tx:
        delivered, helped, failed = (tx.audit.times("fix", what) for what in ("delivered", "helped", "did not help"))
        learned, hooks = tx.audit.times("learn", "from a failure").total(), hook_messages(tx)
        weeks, is_unused = _weeks(tx), where.LASTING & shelves(caller.now)["unused"]
        unused = [_tallied(tx, lesson) for lesson in tx.memories.find(is_unused, order="first written", limit=LISTED)]
        unused_total = tx.memories.count(is_unused)
    fixes = [
        overview_pb2.DeliveredFix(
            id=id,
            content=excerpt(text_by_id(node.stores, node.shared, id, caller.now), QUOTED_CHARACTERS),
            delivered=times,
            helped=helped[id],
        )
        for id, times in delivered.most_common(LISTED)
    ]
    return overview_pb2.ValueReport(
        delivered=delivered.total(),
        helped=helped.total(),
        did_not_help=failed.total(),
        learned=learned,
        hooks=hooks,
        fixes=fixes,
        weeks=weeks,
        overridden=_most(node, caller, "overridden"),
        repeated=_most(node, caller, "repeated"),
        unused=unused,
        unused_total=unused_total,
    )


def _weeks(tx: Transaction) -> list[overview_pb2.Week]:
    """Sum the tallies by week, from the first of the latest weeks that has any."""
    today = tx.now.date()
    weeks = {today - timedelta(days=today.weekday(), weeks=back): Counter[str]() for back in reversed(range(WEEKS))}
    for day, kind, count in tx.tallies.by_day(min(weeks)):
        if (monday := day - timedelta(days=day.weekday())) in weeks:  # the clock may have been ahead
            weeks[monday][kind] += count
    shown = dropwhile(lambda monday: not weeks[monday], weeks)
    return [overview_pb2.Week(monday=monday.isoformat(), tally=weeks[monday]) for monday in shown]


def _most(node: Node, caller: Caller, kind: TallyKind) -> list[overview_pb2.TalliedLesson]:
    """Return the active lessons to which that happened most often."""
    with node.store.read(caller.now) as tx:
        times = tx.tallies.by_id(kind)
    lessons, muted = list[Memory](), set[str]()
    for store in node.stores.all():
        with store.read(caller.now) as tx:
            lessons += tx.memories.find(where.one_of("id", times), where.ACTIVE)
            muted |= muted_lessons(tx)
    lessons.sort(key=lambda lesson: (lesson.id not in muted, -times[lesson.id]))
    with node.store.read(caller.now) as tx:
        return [_tallied(tx, lesson, is_muted=lesson.id in muted) for lesson in lessons[:LISTED]]


def _tallied(tx: Transaction, lesson: Memory, *, is_muted: bool = False) -> overview_pb2.TalliedLesson:
    content = excerpt(lesson.content, QUOTED_CHARACTERS)
    return overview_pb2.TalliedLesson(id=lesson.id, content=content, tally=tx.tallies.totals(lesson.id), muted=is_muted)
