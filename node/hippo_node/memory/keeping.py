"""Use cases that add memories or change their standing: remember, pin, restore, promote and supersede."""

from dataclasses import replace

from hippo_engine.decay import DECISION_HALF_LIFE_DAYS
from hippo_node.memory.admission import admit
from hippo_node.memory.model import Memory, new_lesson_id, new_memory, union
from hippo_node.memory.retiring import derived_from, earlier_wordings, remove, retire
from hippo_node.sharing.retraction import promise_retraction, sign_retractions
from hippo_node.store import mirror
from hippo_node.store.schema import conflicts, decisions
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError, RefusedError


def remember(
    call: Call,
    *,
    content: str,
    tags: tuple[str, ...] = (),
    error: bool = False,
    user_wide: bool = False,
    confidence: str | None = None,
    **given: str | bool,
) -> Memory:
    tags = union(tags, ["error"] if error else [])
    memory = new_memory(
        content, call.now, id=call.new_id(), written_by=call.writer, tags=tags, recorded_confidence=confidence, **given
    )
    with call.store_for(user_wide).write(call.now) as tx:
        stored = write_down(call, tx, memory)
        if stored.id != memory.id:
            call.notice(f"This was known already as {stored.id}, which is at full strength again.")
        if memory.declared == "local" and tx.still_shared([stored.id]):
            call.notice(f"This was shared before it was marked as local. Run `hippo unshare {stored.id}`.")
    call.count_as_use()
    return stored


def write_down(call: Call, tx: Transaction, memory: Memory) -> Memory:
    """Admit what a person or an agent has just typed, and tell them what was taken out of it."""
    admission = admit(tx, memory, deliberate=True)
    if admission.removed:
        call.notice(f"Left out before saving: {', '.join(admission.removed)}.")
    tx.audit("remember", [admission.memory.id], admission.outcome)
    return admission.memory


def pin(call: Call, *, id: str, pinned: bool) -> Memory:
    store, memory = call.require(id)
    with store.write(call.now) as tx:
        memory = tx.get(memory.id)
        if pinned and memory.state == "superseded":
            raise InvalidInputError(f"{memory.id} is superseded. Run `hippo restore {memory.id}` first.")
        if pinned != memory.pinned:
            # Either way it starts from full strength: time spent pinned is not time spent unused.
            memory = replace(tx.revive(memory) if pinned else memory, pinned=pinned, idle_days=0.0)
            if call.workspace.is_user_wide(store):  # its shared copy says whether it is a rule, and cannot be edited
                promise_retraction(tx, [memory])
                memory = replace(memory, lesson_id=new_lesson_id())
            tx.save(memory)
            tx.audit("pin" if pinned else "unpin", [memory.id])
    sign_retractions(call, store)
    return memory


def restore(call: Call, *, id: str) -> Memory:
    """Undo archiving, superseding and invalidation alike."""
    store, memory = call.require(id)
    with store.write(call.now) as tx:
        was = tx.get(memory.id)
        memory = tx.revive(was.invalidated(None, None))
        if was.state == "superseded":  # the conflicts that ended with it are to be found again
            tx.sql.execute(conflicts.delete().where((conflicts.c.a == memory.doc) | (conflicts.c.b == memory.doc)))
        tx.audit("restore", [memory.id])
    return memory


def promote(call: Call, *, id: str) -> Memory:
    """Move a memory to the user's store. It is written there first, so a crash leaves two and never none."""
    store, memory = call.require(id)
    if call.workspace.is_user_wide(store):
        return memory
    if memory.state == "superseded" or memory.layer == "buffer":
        raise InvalidInputError(f"{memory.id} is superseded or in the buffer. Promote a lasting, current memory.")
    if memory.is_lead and call.by_agent:
        raise RefusedError(f"The program assembled {memory.id}, so only a person can take it out of this project.")
    with store.read(call.now) as tx:
        history = earlier_wordings(tx, [memory])
    with call.workspace.user_store().write(call.now) as tx:
        moved = replace(memory.revived(), parents=(), lesson_id=new_lesson_id())
        if any(other.content != moved.content for other in tx.by_id([moved.id])):  # imported ids can clash
            moved = replace(moved, id=call.new_id())
        moved = admit(tx, moved, deliberate=True, own_id=True).memory
        for old in history:
            successor = moved.id if old.superseded_by == memory.id else old.superseded_by
            admit(tx, replace(old, superseded_by=successor, parents=()), own_id=True)
        tx.audit("promote", [moved.id])
    with store.write(call.now) as tx:
        # It may be forgotten from another project, which cannot reach this store, so nothing of it stays here.
        same = [*retire(tx, tx.get(memory.id), by=None), *history]
        remove(tx, [*same, *derived_from(tx, same)], bury=True)
        tx.audit("promote", [memory.id])
        store.db.request_scrub()
    mirror.follow(store, call.now)
    sign_retractions(call, store)
    return moved


def supersede(
    call: Call, *, id: str, content: str, tags: tuple[str, ...], pinned: bool, layer: str | None = None
) -> Memory:
    store, old = call.require(id)
    with store.write(call.now) as tx:
        old = tx.get(old.id)
        kept = {name: getattr(old, name) for name in ("scope", "owner", "kind", "declared")}
        kept["consent"] = "withheld" if old.consent == "withheld" else None  # the others were about the old text
        if is_decision := tx.count(decisions, decisions.c.doc == old.doc):
            kept |= {"source": old.source, "half_life_days": DECISION_HALF_LIFE_DAYS}
        new = new_memory(
            content,
            call.now,
            written_by=call.writer,
            tags=tags or old.tags,
            pinned=pinned or old.pinned,
            layer=layer or old.layer,
            **kept,
        )
        new = write_down(call, tx, new)
        if is_decision:
            tx.add_missing(decisions, [{"doc": new.doc}])
        replace_with(tx, old, new)
    sign_retractions(call, store)
    call.count_as_use()
    return new


def replace_with(tx: Transaction, old: Memory, new: Memory) -> None:
    if old.state == "superseded":
        raise InvalidInputError(f"{old.id} is already superseded by {old.superseded_by}. Supersede that one.")
    if new.id == old.id:
        raise InvalidInputError(f"{old.id} already says exactly that. Give the new wording.")
    retire(tx, old, by=new.id)
    tx.audit("supersede", [old.id], f"by {new.id}")
