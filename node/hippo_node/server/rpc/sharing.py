"""RPCs for what leaves a project, and for what waits for review in either direction."""

from hippo_engine.local.text import excerpt
from hippo_node.caller import Caller
from hippo_node.memory.read import attribution
from hippo_node.server.node import Node
from hippo_node.server.rpc.memories import own_memory
from hippo_node.server.rpc.routes import rpc, timestamp
from hippo_node.sharing import review, share
from hippo_node.sharing.gate.verdict import as_it_travels
from hippo_node.sharing.outbox import Candidate
from hippo_node.sharing.transfer.score import SHARE_THRESHOLD
from hippo_node.store.memories import no_such_memory
from hippo_peer.library.patterns import Entry
from hippo_proto.errors import InvalidInputError, RefusedError
from hippo_proto.v1 import node_pb2 as pb


@rpc("Share", "changes")
def share_one(node: Node, caller: Caller, request: pb.ShareRequest) -> pb.Candidate:
    store, memory = own_memory(node, caller, request.id)
    return candidate_message(node.sharing.share(store, caller, memory, force=request.force, dry_run=request.dry_run))


@rpc("ShareAll", "changes")
def share_all(node: Node, caller: Caller, request: pb.ShareAllRequest) -> pb.CandidateList:
    min_score = request.min_score if request.HasField("min_score") else SHARE_THRESHOLD
    if not 0 <= min_score <= 1:
        raise InvalidInputError(f"The least score is {min_score}. Make it a number from 0 to 1.")
    node.library.get()
    node.indexer.finish(caller, node.store, shared=True)
    judged = node.sharing.share_all(node.store, caller, min_score, dry_run=request.dry_run)
    return pb.CandidateList(candidates=map(candidate_message, judged))


@rpc("Unshare", "changes")
def unshare(node: Node, caller: Caller, request: pb.MemoryId) -> pb.Retraction:
    store, memory = own_memory(node, caller, request.id)
    share.unshare(store, caller.now, memory.id)
    return pb.Retraction(id=memory.id, retracted_from=node.changes.follow(store, caller))


@rpc("ListDepartures", "reads")
def list_share_log(node: Node, caller: Caller, request: pb.Empty) -> pb.DepartureList:
    reader, found = node.shared.reader(caller.now), []
    for store in node.stores.all():
        with store.read(caller.now) as tx:
            entries = tx.share_log.entries()
        lessons = {(each.lesson_id, each.circle): each for each in reader.published(e.lesson_id for e in entries)}
        for entry in entries:
            lesson = lessons.get((entry.lesson_id, entry.circle))
            helped, harmed = reader.voters(lesson) if lesson else ([], [])
            departure = pb.Departure(
                id=entry.id,
                circle=entry.circle,
                at=timestamp(entry.at),
                content=entry.content,
                tags=entry.tags,
                retracted=timestamp(entry.retracted),
                helped=helped,
                harmed=harmed,
                user_wide=store.is_user_wide,
            )
            found.append(departure)
    return pb.DepartureList(departures=sorted(found, key=lambda departure: departure.at.ToNanoseconds()))


@rpc("ListReview", "reads")
def list_review(node: Node, caller: Caller, request: pb.ReviewLimit) -> pb.ReviewQueue:
    if request.limit < 0:
        raise InvalidInputError(f"The limit is {request.limit}. Make it a count, or 0 for all.")
    limit, outgoing, total = request.limit or None, list[pb.ReviewItem](), 0
    for store in node.stores.all():
        first, count = review.oldest_waiting(store, caller, node.sharing, limit)
        outgoing += map(_outgoing, first[: limit and limit - len(outgoing)])
        total += count
    reader = node.shared.reader(caller.now)
    incoming = {entry.id: _incoming(entry) for entry in reader.waiting(limit)}
    return pb.ReviewQueue(
        outgoing=outgoing, incoming=incoming.values(), outgoing_total=total, incoming_total=reader.counts()[1]
    )


@rpc("Review", "changes")
def decide_review(node: Node, caller: Caller, request: pb.ReviewRequest) -> pb.Reviewed:
    if request.approve and caller.by_agent:
        raise RefusedError(
            "Only a person can approve a lesson, and a coding agent started this. Ask the user to run `hippo review` "
            "or `hippo dashboard` in a terminal of their own."
        )
    wording = request.wording if request.HasField("wording") else None
    if found := node.stores.locate(request.id, caller.now):
        store, memory = found
        circles = []
        if request.approve:
            outbox = node.sharing.outbox(store, caller)
            circles = review.approve(
                store,
                caller.now,
                outbox,
                memory,
                generalised=request.generalised,
                wording=wording,
                if_waiting=request.if_waiting,
            )
        else:
            review.reject(store, caller, memory.id, if_waiting=request.if_waiting)
        return pb.Reviewed(id=memory.id, direction="outgoing", approved=request.approve, circles=circles)
    if request.generalised or wording is not None:
        raise InvalidInputError("Only this project's own memories can be reworded. Approve or reject it as it is.")
    reader = node.shared.reader(caller.now)
    if request.if_waiting and not reader.is_waiting(request.id):
        raise review.already_decided(request.id)
    if entry := reader.review(request.id, approve=request.approve):
        return pb.Reviewed(id=entry.id, direction="incoming", approved=request.approve, circles=[entry.circle])
    raise no_such_memory(request.id)


def candidate_message(candidate: Candidate) -> pb.Candidate:
    return pb.Candidate(
        id=candidate.memory.id,
        score=candidate.case.transfer.score,
        decision=candidate.decision.outcome,
        reasons=candidate.decision.reasons,
        stack=candidate.stack,
        content=excerpt(candidate.memory.content),
        circles=[circle.name for circle in candidate.decision.send],
        waiting=[circle.name for circle in candidate.decision.ask],
    )


def _outgoing(candidate: Candidate) -> pb.ReviewItem:
    memory, suggestion = as_it_travels(candidate.memory), review.suggested_wording(candidate)
    return pb.ReviewItem(
        id=memory.id,
        content=memory.content,
        reasons=candidate.decision.reasons,
        tags=memory.tags,
        error_signature=memory.error_signature,
        circles=[circle.name for circle in candidate.decision.ask],
        suggestion=suggestion.content if suggestion else None,
    )


def _incoming(entry: Entry) -> pb.ReviewItem:
    return pb.ReviewItem(
        id=entry.id,
        content=entry.content,
        reasons=entry.hold_reasons or [f"everything from {entry.circle} is held for review"],
        tags=entry.tags,
        error_signature=entry.error_signature,
        circles=[entry.circle],
        author=attribution(entry),
    )
