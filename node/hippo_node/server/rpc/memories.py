"""RPCs that write, show, correct and forget memories."""

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import timedelta

from hippo_engine.local.text import excerpt
from hippo_node.caller import Caller
from hippo_node.learning.lessons import save_lesson
from hippo_node.memory import correct, forget, read, write
from hippo_node.memory.outcomes import record_outcome
from hippo_node.model import LAYERS, STATES, Memory, check_choice, check_limit, fields_of, new_memory, union
from hippo_node.project.citing import cite_anew, normalised
from hippo_node.server.node import Node
from hippo_node.server.rpc.routes import memory_list, memory_message, rpc, timestamp
from hippo_node.sessions.handlers import await_events
from hippo_node.store import where
from hippo_node.store.memories import no_such_memory
from hippo_node.store.pairs import Conflict
from hippo_node.store.store import Store
from hippo_node.store.stores import count_day_of_use
from hippo_proto.errors import InvalidInputError, RefusedError
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import plain


@rpc("Remember", "adds")
def remember(node: Node, caller: Caller, request: pb.RememberRequest) -> pb.Memory:
    # A field of the request that has the name of a Memory's is that field, so a new one needs no line here.
    sent = plain(request)
    given = {each.name: sent[each.name] for each in fields_of() if each.name in sent}
    given["tags"] = union(request.tags, ["error"] if request.error else [])
    given["recorded_confidence"] = request.confidence if request.HasField("confidence") else None
    given["vouched"], given["cites"] = request.confidence == "verified", normalised(request.cites, caller.checkout)
    memory = new_memory(given.pop("content"), caller.now, id=caller.new_id(), written_by=caller.writer, **given)
    if request.user_wide and request.for_repo:
        raise InvalidInputError("A lesson is either for all your projects or for this repository. Choose one.")
    if request.quote:  # the turn that it quotes may not be stored yet
        node.spool.take_in()
        await_events()
    with node.repository.editing(caller) as edit:
        saved = save_lesson(
            node.stores, caller, memory, user_wide=request.user_wide, quote=request.quote, replaces=request.replaces
        )
        if not (request.user_wide or node.store.is_user_wide):
            edit.written = cite_anew(node.store, caller, saved.id, memory.cites)
    return memory_message(edit.written or saved)


@rpc("Pin", "changes")
def pin(node: Node, caller: Caller, request: pb.PinRequest) -> pb.Memory:
    store, memory = own_memory(node, caller, request.id)
    if request.pinned and not memory.pinned and caller.by_agent:
        raise RefusedError("Only the user makes rules. Remember it again with `quote`: the words that they typed.")
    with node.repository.editing(caller, memory):
        return memory_message(write.pin(store, caller.now, memory.id, pinned=request.pinned))


@rpc("DropRule", "changes")
def drop_rule(node: Node, caller: Caller, request: pb.MemoryId) -> pb.Memory:
    store, memory = own_memory(node, caller, request.id)
    with node.repository.editing(caller, memory):
        return memory_message(write.drop_rule(store, caller.now, memory.id))


@rpc("Restore", "changes")
def restore(node: Node, caller: Caller, request: pb.MemoryId) -> pb.Memory:
    store, memory = own_memory(node, caller, request.id)
    with node.repository.editing(caller) as edit:
        restored = write.restore(store, caller, memory.id)
        edit.written = restored if restored.lesson_key or (memory.superseded_by and store is node.store) else None
    return memory_message(edit.written or restored)


@rpc("Promote", "changes")
def promote(node: Node, caller: Caller, request: pb.MemoryId) -> pb.Memory:
    store, memory = own_memory(node, caller, request.id)
    if memory.lesson_key:
        raise RefusedError(f"{memory.id} belongs to the repository. For a copy of your own, remember it with --global.")
    return memory_message(memory if store.is_user_wide else write.move(store, node.stores.user(), caller, memory))


@rpc("Supersede", "changes")
def supersede(node: Node, caller: Caller, request: pb.SupersedeRequest) -> pb.Memory:
    store, old = own_memory(node, caller, request.id)
    if old.pinned and caller.by_agent:
        raise RefusedError(f"{old.id} is the user's rule. Use `hippo remember --replaces` with --quote: their words.")
    with node.repository.editing(caller) as edit:
        pinned = request.pinned and not caller.by_agent
        new = write.supersede(
            store, caller, old.id, request.content, tags=request.tags, pinned=pinned, layer=request.layer
        )
        edit.written = None if store.is_user_wide else cite_anew(store, caller, new.id)
    count_day_of_use(node.stores, node.shared, caller.now)
    return memory_message(edit.written or new)


@rpc("Outcome", "adds")
def outcome(node: Node, caller: Caller, request: pb.OutcomeRequest) -> pb.Changed:
    return pb.Changed(ids=record_outcome(node.stores, node.shared, caller, request.ids, good=request.good))


@rpc("Inspect", "reads")
def inspect(node: Node, caller: Caller, request: pb.MemoryId) -> pb.Trace:
    if found := node.stores.locate(request.id, caller.now):
        store, memory = found
        if store is node.store:
            (memory,) = node.lesson_files.view(caller).seen([memory])
        with store.read(caller.now) as tx:
            trace = pb.Trace(
                origin="global" if store.is_user_wide else "project",
                confirmations=1,
                children=[child.id for child in tx.memories.children([memory.id])],
                open_conflicts=map(_conflict, tx.conflicts.open_for([memory.doc])),
                shared_with=tx.share_log.circles_of(memory.id),
            )
    elif pattern := node.shared.pattern(request.id, caller.now):
        memory = read.as_memory(pattern)
        trace = pb.Trace(origin="global", author=read.attribution(pattern.shown), confirmations=pattern.confirmations)
    else:
        raise no_such_memory(request.id)
    with node.store.read(caller.now) as tx:
        trace.tally.update(tx.tallies.totals(memory.id))
    fading = pb.Trace(
        memory=memory_message(memory),
        decay=node.store.settings.decay,
        age_days=max(0.0, (caller.now - memory.created) / timedelta(days=1)),
        days_since_last_retrieval=max(0.0, (caller.now - memory.last_retrieved) / timedelta(days=1)),
        reward_factor=memory.reward,
        effective_half_life_days=memory.half_life_days * memory.reward,
        projected_strength_30d=memory.strength_in(30),
        projected_strength_90d=memory.strength_in(90),
        days_until_archived=memory.days_left if memory.state == "active" else None,
    )
    trace.MergeFrom(fading)
    return trace


@rpc("List", "reads")
def list_memories(node: Node, caller: Caller, request: pb.ListRequest) -> Iterator[pb.MemoryList]:
    state = request.state if request.HasField("state") else "active"
    check_choice("state", state, (*STATES, "any"))
    check_choice("layer", request.layer or None, LAYERS)
    conditions = [
        where.equal(layer=request.layer) if request.layer else where.LASTING,
        *map(where.tagged, request.tags),
    ]
    if state != "any":
        conditions.append(where.equal(state=state))
    if request.scope:
        conditions.append(where.equal(scope=request.scope))
    newest = request.limit if request.HasField("limit") else None
    if request.user_wide:
        return map(memory_list, read.pages(node.stores.user(), caller.now, *conditions, newest=newest))
    view = node.lesson_files.view(caller)
    return map(
        memory_list, map(view.seen, read.pages(node.store, caller.now, view.condition, *conditions, newest=newest))
    )


@rpc("Export", "reads")
def export(node: Node, caller: Caller, request: pb.Empty) -> Iterator[pb.MemoryList]:
    return map(memory_list, read.pages(node.store, caller.now))


@rpc("Audit", "reads")
def audit(node: Node, caller: Caller, request: pb.AuditRequest) -> pb.AuditLog:
    with node.store.read(caller.now) as tx:
        entries = tx.audit.latest(check_limit(request.limit if request.HasField("limit") else 50))
    return pb.AuditLog(
        entries=[pb.AuditEntry(id=e.id, at=timestamp(e.at), op=e.op, target=e.target, detail=e.detail) for e in entries]
    )


@rpc("FindJunk", "changes")
def find_junk(node: Node, caller: Caller, request: pb.FindJunkRequest) -> pb.JunkReport:
    with node.repository.editing(caller) if request.archive else nullcontext():
        checked, junk = correct.find_junk(node.store, caller, archive=request.archive)
    found = [pb.Junk(id=memory.id, content=excerpt(memory.content), reason=flaw) for memory, flaw in junk.items()]
    return pb.JunkReport(checked=checked, junk=found)


@rpc("Invalidate", "changes")
def invalidate(node: Node, caller: Caller, request: pb.InvalidateRequest) -> pb.MemoryList:
    name, commit = request.pattern.strip(), request.undo_commit.strip().lower()
    if sum(map(bool, (name, request.id.strip(), commit))) != 1:
        raise InvalidInputError("Give one of: the name that is outdated, --id, or --undo with a commit.")
    store, named = own_memory(node, caller, request.id) if request.id.strip() else (node.store, None)
    with store.write(caller.now) as tx, tx.undone_if(request.dry_run):
        if commit:
            return memory_list(correct.undo_invalidation(tx, commit))
        outdated = [tx.memories.get(named.id)] if named else correct.mentioning(tx, name)
        return memory_list(correct.invalidate(tx, caller, outdated, request.reason))


@rpc("ListConflicts", "reads")
def list_conflicts(node: Node, caller: Caller, request: pb.ConflictsRequest) -> pb.ConflictList:
    status = request.status if request.HasField("status") else "open"
    check_choice("status", status, ("open", "resolved", "all"))
    with node.stores.pick(request.user_wide).read(caller.now) as tx:
        found = tx.conflicts.find() if status == "all" else tx.conflicts.find(status=status)
    return pb.ConflictList(conflicts=map(_conflict, found))


@rpc("Resolve", "changes")
def resolve(node: Node, caller: Caller, request: pb.ResolveRequest) -> pb.Resolution:
    keep = request.keep if request.HasField("keep") else None
    with node.repository.editing(caller):
        kept, losers = correct.resolve(node.stores.pick(request.user_wide), caller, request.conflict, keep)
    if not (request.forget and losers):
        return pb.Resolution(kept=kept, superseded=losers)
    forgotten = forget_memories(node, caller, pb.ForgetRequest(id=losers[0])).forgotten
    return pb.Resolution(kept=kept, superseded=losers[1:], forgotten=forgotten)


@rpc("Forget", "changes")
def forget_memories(node: Node, caller: Caller, request: pb.ForgetRequest) -> pb.ForgetReport:
    given = {name: value for name, value in plain(request).items() if isinstance(value, str)}  # id, owner and source
    if not (given or request.tags) or not all(value.strip() for value in (*given.values(), *request.tags)):
        raise InvalidInputError("An empty filter would match everything. Give an id, --owner, --source or --tag.")
    if not request.dry_run:
        node.spool.take_in()  # or a prompt that waits there would bring its words back
    store = node.stores.pick(request.user_wide)
    if request.id:
        if not (found := node.stores.locate(request.id, caller.now)):
            return _forget_shared(node, caller, request.id, dry_run=request.dry_run)
        store, given["id"] = found[0], found[1].id
    with node.repository.editing(caller), (store.read if request.dry_run else store.write)(caller.now) as tx:
        doomed = forget.to_forget(
            tx, where.equal(**given), *map(where.tagged, request.tags), with_duplicates=bool(request.id)
        )
        if request.dry_run or not doomed:
            return _preview({memory.id: memory.content for memory in doomed})
        forget.erase(tx, doomed)
    return _finish_forgetting(node, caller, store, [memory.id for memory in doomed], doomed)


def own_memory(node: Node, caller: Caller, id: str) -> tuple[Store, Memory]:
    return read.require_own(node.stores, node.shared, id, caller.now)


def _forget_shared(node: Node, caller: Caller, id: str, *, dry_run: bool) -> pb.ForgetReport:
    """Forget a lesson that is in neither store: one that only the share log knows, or else another project's."""
    with node.store.read(caller.now) as tx:
        content = next((entry.content for entry in tx.share_log.entries(id) if entry.content), None)
    if content and dry_run:
        return _preview({id: content})
    if content:
        with node.store.write(caller.now) as tx:
            forget.erase_from_share_log(tx, id)
        return _finish_forgetting(node, caller, node.store, [id], [])
    reader = node.shared.reader(caller.now)
    if not (pattern := reader.pattern(id)):
        raise no_such_memory(id)
    members = {member.id: member.content for member in pattern.members}
    if dry_run:
        return _preview(members)
    for member in members:
        reader.review(member, approve=False)
    remains = "the global store: it is hidden on this machine, and only the project that shared it can erase it"
    return pb.ForgetReport(forgotten=members, may_remain=[remains])


def _finish_forgetting(
    node: Node, caller: Caller, store: Store, ids: list[str], erased: list[Memory]
) -> pb.ForgetReport:
    circles = node.changes.follow(store, caller)
    store.db.drop_upgrade_copies()
    remains = forget.what_may_remain(store, caller.now, erased, circles)
    return pb.ForgetReport(forgotten=ids, retracted_from=circles, may_remain=remains)


def _preview(texts: dict[str, str]) -> pb.ForgetReport:
    return pb.ForgetReport(
        forgotten=texts, preview=[pb.Excerpt(id=id, content=excerpt(text)) for id, text in texts.items()]
    )


def _conflict(conflict: Conflict) -> pb.Conflict:
    return pb.Conflict(
        id=conflict.id,
        reason=conflict.reason,
        score=conflict.score,
        status=conflict.status,
        detected_at=timestamp(conflict.detected_at),
        updated_at=timestamp(conflict.updated_at),
        memory_a_id=conflict.memory_a_id,
        memory_b_id=conflict.memory_b_id,
        memory_a=excerpt(conflict.content_a),
        memory_b=excerpt(conflict.content_b),
    )
