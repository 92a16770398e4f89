"""RPCs that say how a project's memory is doing, and that bring its files up to date."""

from hippo_engine.local.text import printable
from hippo_node.caller import Caller
from hippo_node.providers.upkeep import describe_providers, prepare
from hippo_node.server.idleness import release_word_lists
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import rpc, timestamp
from hippo_node.sessions.counting import muted_lessons
from hippo_node.sleep.failures import failing_sleep
from hippo_node.store import meta, where
from hippo_node.store.mirror import refresh_mirror
from hippo_node.store.store import MIRROR_FOLDER
from hippo_node.store.transaction import Transaction
from hippo_peer.views import PeerState
from hippo_proto.errors import InvalidInputError
from hippo_proto.v1 import node_pb2 as pb

LISTED = 10


@rpc("Status", "reads")
def status(node: Node, caller: Caller, request: pb.Empty) -> pb.StatusReport:
    reader = node.shared.reader_if_any(caller)
    report = pb.StatusReport(
        project=node.store.project.name,
        store=printable(str(node.store.project.store)),
        search="hybrid" if node.model.ready else "keyword",
        model=node.model.name,
        unembedded=node.indexer.backlog(),
        sharing=node.store.settings.share,
        spooled=len(node.spool.waiting()),
        services=describe_providers(node.stores, caller),
    )
    with node.store.read(caller.now) as tx:
        report.MergeFrom(_counts(tx))
        problems = [
            failing_sleep(tx, sleeps=1),
            node.background_error and f"Background work is failing: {node.background_error}",
            "An erasure waits for another process to stop reading." if node.changes.erasure_pending else "",
            "Retractions wait to be signed. Run `hippo sleep`." if tx.changes.pending("retraction", 1) else "",
        ]
    report.problems.extend(filter(None, [*problems, *node.lesson_files.view(caller).problems[:LISTED]]))
    for store in node.stores.all()[1:]:
        with store.read(caller.now) as tx:
            report.user_wide = tx.memories.count(where.ACTIVE)
    for store in node.stores.all():
        with store.read(caller.now) as tx:
            report.muted.extend(each.id for each in tx.memories.by_id(muted_lessons(tx)) if each.state == "active")
            marked = tx.memories.count(where.WAITING_FOR_REVIEW)
        if marked and reader:  # a mark can outlive its reason, so they are judged as the queue judges them
            from hippo_node.sharing.review import oldest_waiting  # the gate is slow to import

            _, marked = oldest_waiting(store, caller, node.sharing, LISTED)
        report.review_outgoing += marked
    if reader:
        report.global_lessons, report.review_incoming = reader.counts()
        report.circles.extend(circle.name for circle in reader.circles.values())
        report.peers.extend(map(peer_message, node.mesh.peers()))
    return report


@rpc("Embed", "changes")
def embed(node: Node, caller: Caller, request: pb.Empty) -> pb.EmbedReport:
    node.checkouts.read_names(caller)
    node.model.embed("")  # loading is what finds a damaged copy
    node.model.download(lambda done, total: caller.progress("Downloading the search model", done, total))
    node.shared.reader_if_any(caller)
    embedded = node.indexer.finish(caller, *node.stores.all(), shared=True)
    embedded = max(embedded, prepare(node.stores, caller, insist=True))
    node.changes.tidy()
    release_word_lists()
    return pb.EmbedReport(embedded=embedded, model=node.model.name)


@rpc("RebuildMirror", "changes")
def rebuild_mirror(node: Node, caller: Caller, request: pb.Empty) -> pb.MirrorReport:
    if not node.store.settings.mirror:
        raise InvalidInputError("The mirror is turned off. Run `hippo config set mirror true` first.")
    refresh_mirror(node.store, caller.now, rebuild=True)
    folder = node.store.folder / MIRROR_FOLDER
    return pb.MirrorReport(folder=printable(str(folder)), files=len(list(folder.glob("*.md"))))


def _counts(tx: Transaction) -> pb.StatusReport:
    counts = tx.memories.count_by_state_and_layer()
    layers = {layer: count for (state, layer), count in counts.items() if state == "active"}
    return pb.StatusReport(
        memories=sum(layers.values()),
        layers=layers,
        pinned=tx.memories.count(where.ACTIVE, where.PINNED),
        archived=sum(count for (state, _), count in counts.items() if state == "archived"),
        superseded=sum(count for (state, _), count in counts.items() if state == "superseded"),
        open_conflicts=tx.conflicts.count_open(),
        shared=tx.share_log.count_shared(),
        last_sleep=timestamp(tx.get_meta(meta.LAST_SLEEP)),
        hooks=hook_messages(tx),
        tally=tx.tallies.totals(),
    )


def hook_messages(tx: Transaction) -> list[pb.HookStatus]:
    return [
        pb.HookStatus(
            host=host, last_fired=timestamp(activity.last_fired), events=activity.events, tokens=activity.tokens
        )
        for host, activity in sorted(tx.get_meta(meta.HOOK_ACTIVITY).items())
    ]


def peer_message(peer: PeerState) -> pb.PeerStatus:
    return pb.PeerStatus(
        name=peer.name,
        circle=peer.circle,
        address=peer.address,
        last_success=timestamp(peer.last_success),
        last_bundle=timestamp(peer.last_bundle),
        backlog=peer.backlog,
        last_error=peer.last_error,
        key=peer.key,
        revoked=bool(peer.key and not peer.role),
    )
