"""RPCs for work in progress: the buffer, snapshots, handoffs, trails and decisions."""

from hippo_node.caller import Caller
from hippo_node.memory import buffer, decisions
from hippo_node.memory.admission import Cleaner
from hippo_node.model import check_limit
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import memory_list, memory_message, rpc, timestamp
from hippo_node.sessions.work import erase_session, save_work
from hippo_node.store.work import Handoff, Snapshot, TrailEvent, Viewpoint, Work
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_LABEL_BYTES
from hippo_proto.v1 import node_pb2 as pb


@rpc("PushBuffer", "adds")
def push_buffer(node: Node, caller: Caller, request: pb.PushBufferRequest) -> pb.Memory:
    note = buffer.push_note(
        node.store,
        caller,
        request.content,
        scope=request.scope if request.HasField("scope") else buffer.DEFAULT_SCOPE,
        importance=request.importance if request.HasField("importance") else 0.5,
        session=request.session,
        task=request.task,
    )
    return memory_message(note)


@rpc("ReadBuffer", "reads")
def read_buffer(node: Node, caller: Caller, request: pb.ReadBufferRequest) -> pb.MemoryList:
    limit = request.limit if request.HasField("limit") else buffer.CAPACITY
    return memory_list(
        buffer.read_notes(node.store, caller.now, scope=request.scope, session=request.session, limit=limit)
    )


@rpc("ClearBuffer", "changes")
def clear_buffer(node: Node, caller: Caller, request: pb.ClearBufferRequest) -> pb.Changed:
    return pb.Changed(
        ids=buffer.clear_notes(node.store, caller.now, scope=request.scope, session=request.session, keep=request.keep)
    )


@rpc("SaveSnapshot", "adds")
def save_snapshot(node: Node, caller: Caller, request: pb.SaveSnapshotRequest) -> pb.Snapshot:
    snapshot = Snapshot(
        task=request.task,
        summary=request.summary,
        next_step=request.next_step,
        source=request.source if request.HasField("source") else "cli",
        session_id=request.session_id or caller.session,
        created_at=caller.now,
        updated_at=caller.now,
    )
    return _snapshot(save_work(node.store, caller, snapshot))


@rpc("CreateHandoff", "adds")
def create_handoff(node: Node, caller: Caller, request: pb.CreateHandoffRequest) -> pb.Handoff:
    handoff = Handoff(
        summary=request.summary,
        next_action=request.next_action,
        session_id=request.session_id.strip() or caller.session or f"cli-{caller.now:%Y%m%d-%H%M%S}",
        task_id=request.task_id,
        artifacts=request.artifacts,
        created_at=caller.now,
    )
    return _handoff(save_work(node.store, caller, handoff))


@rpc("LogEvent", "adds")
def log_event(node: Node, caller: Caller, request: pb.LogEventRequest) -> pb.SessionEvent:
    if not (session_id := request.session_id.strip() or caller.session):
        raise InvalidInputError("An event needs a session. Give --id, or set HIPPO_SESSION_ID.")
    event = TrailEvent(
        session_id=session_id,
        content=request.content,
        event_type=request.event_type if request.HasField("event_type") else "note",
        task=request.task,
        source=request.source if request.HasField("source") else "cli",
        created_at=caller.now,
    )
    return _event(save_work(node.store, caller, event))


@rpc("GetContinuity", "reads")
def get_work(node: Node, caller: Caller, request: pb.ContinuityRequest) -> pb.Continuity:
    limit = check_limit(request.limit if request.HasField("limit") else 8)
    with node.store.read(caller.now) as tx:
        if request.HasField("handoff_id"):
            if not (handoff := tx.work.get(Handoff, request.handoff_id)):
                caller.notice(f"There is no handoff {request.handoff_id}. `hippo handoff latest` shows the last one.")
            return work_message(Work(handoff=handoff))
        if request.session_id or request.task:
            return work_message(tx.work.named(request.session_id, request.task, limit))
        return work_message(tx.work.seen_from(viewpoint_of(node, caller), limit))


@rpc("ClearContinuity", "changes")
def clear_work(node: Node, caller: Caller, request: pb.ClearContinuityRequest) -> pb.Cleared:
    with node.store.write(caller.now) as tx:
        if request.HasField("session_id"):
            return pb.Cleared(cleared=erase_session(tx, request.session_id))
        status = Cleaner().text("status", request.status if request.HasField("status") else "cleared", MAX_LABEL_BYTES)
        return pb.Cleared(cleared=tx.work.end_snapshots(viewpoint_of(node, caller), status))


@rpc("Decide", "adds")
def decide(node: Node, caller: Caller, request: pb.DecideRequest) -> pb.Decision:
    return _decision(decisions.decide(node.store, caller, request.text, request.context, request.supersedes))


@rpc("ListDecisions", "reads")
def list_decisions(node: Node, caller: Caller, request: pb.DecisionsRequest) -> pb.DecisionList:
    status = request.status if request.HasField("status") else "all"
    found = decisions.list_decisions(node.store, caller.now, status, request.id if request.HasField("id") else None)
    limit = check_limit(request.limit if request.HasField("limit") else 100)
    return pb.DecisionList(decisions=map(_decision, found[:limit]))


@rpc("CloseDecision", "changes")
def close_decision(node: Node, caller: Caller, request: pb.DecisionId) -> pb.Decision:
    return _decision(decisions.close_decision(node.store, caller.now, request.id))


def viewpoint_of(node: Node, caller: Caller) -> Viewpoint:
    return Viewpoint(caller.session, node.store.worktree_of(caller.checkout))


def work_message(work: Work) -> pb.Continuity:
    return pb.Continuity(
        snapshot=_snapshot(work.snapshot) if work.snapshot else None,
        handoff=_handoff(work.handoff) if work.handoff else None,
        events=map(_event, work.events),
    )


def _snapshot(saved: Snapshot) -> pb.Snapshot:
    return pb.Snapshot(
        id=saved.id,
        task=saved.task,
        summary=saved.summary,
        next_step=saved.next_step,
        status=saved.status,
        source=saved.source,
        session_id=saved.session_id,
        scope=saved.scope,
        created_at=timestamp(saved.created_at),
        updated_at=timestamp(saved.updated_at),
    )


def _handoff(saved: Handoff) -> pb.Handoff:
    return pb.Handoff(
        id=saved.id,
        session_id=saved.session_id,
        summary=saved.summary,
        next_action=saved.next_action,
        task_id=saved.task_id,
        artifacts=saved.artifacts,
        scope=saved.scope,
        created_at=timestamp(saved.created_at),
    )


def _event(saved: TrailEvent) -> pb.SessionEvent:
    return pb.SessionEvent(
        id=saved.id,
        session_id=saved.session_id,
        task=saved.task,
        event_type=saved.event_type,
        content=saved.content,
        source=saved.source,
        scope=saved.scope,
        created_at=timestamp(saved.created_at),
    )


def _decision(decision: decisions.Decision) -> pb.Decision:
    memory = decision.memory
    return pb.Decision(
        id=decision.number,
        memory_id=memory.id,
        content=memory.content,
        status=decision.status,
        superseded_by=memory.superseded_by,
        created_at=timestamp(memory.created),
    )
