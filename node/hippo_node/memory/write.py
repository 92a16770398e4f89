"""Adding memories, and changing their standing: remember, pin, restore, move and supersede."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from hippo_engine.decay import DECISION_HALF_LIFE_DAYS
from hippo_node.caller import Caller
from hippo_node.memory.admission import admit
from hippo_node.memory.retire import (
    current_wording,
    derived_from,
    earlier_wordings,
    remove,
    retire,
    supersede_with,
    withdraw,
)
from hippo_node.memory.undo import undoable
from hippo_node.model import Memory, new_lesson_id, new_memory
from hippo_node.store import meta
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, RefusedError

_UNFILED: dict[str, Any] = {"for_repo": False, "lesson_file": None, "lesson_key": None}


def remember(store: Store, caller: Caller, memory: Memory) -> Memory:
    """Store a new memory, and return it. If it repeats a stored one, that is refreshed and returned."""
    with store.write(caller.now) as tx:
        stored = admit_typed(tx, caller, memory)
        if stored.id != memory.id:
            caller.notice(f"This was known already as {stored.id}, which is at full strength again.")
        if memory.declared == "local" and tx.share_log.still_shared([stored.id]):
            caller.notice(f"This was shared before it was marked as local. Run `hippo unshare {stored.id}`.")
    return stored


def admit_typed(tx: Transaction, caller: Caller, memory: Memory, *, rewords: bool = False) -> Memory:
    """Admit what a person or an agent has just typed, and tell them what was taken out of it."""
    admission = admit(tx, memory, deliberate=True)
    if admission.removed:
        caller.notice(f"Left out before saving: {', '.join(admission.removed)}.")
    tx.audit.add("remember", [admission.memory.id], admission.outcome)
    tx.tallies.add(
        "saved", [admission.memory.id], admission.outcome == "added" and memory.layer != "buffer" and not rewords
    )
    return admission.memory


def pin(store: Store, now: datetime, id: str, *, pinned: bool) -> Memory:
    """Make a memory a rule, or an ordinary memory again. Either way it starts from full strength."""
    with store.write(now) as tx:
        memory = tx.memories.get(id)
        if pinned and memory.state == "superseded":
            raise InvalidInputError(f"{memory.id} is superseded. Run `hippo restore {memory.id}` first.")
        if pinned != memory.pinned:
            memory = replace(tx.memories.revive(memory) if pinned else memory, pinned=pinned, idle_days=0.0)
            if store.is_user_wide:  # its shared copy says whether it is a rule, and cannot be edited
                (memory,) = withdraw(tx, [memory])
            tx.memories.save(memory)
            tx.audit.add("pin" if pinned else "unpin", [memory.id])
    return memory


def drop_rule(store: Store, now: datetime, id: str) -> Memory:
    """Retire a rule. It stays pinned, so that `restore` makes it a rule again."""
    with store.write(now) as tx:
        rule = tx.memories.get(id)
        if not rule.pinned or rule.state != "active":
            raise InvalidInputError(f"{rule.id} is not a standing rule. `hippo rules` lists those that are.")
        with undoable(tx, rule.id, [rule.id]):
            retire(tx, rule, by=None)
        tx.audit.add("drop", [rule.id])
        return tx.memories.get(id)


def restore(store: Store, caller: Caller, id: str) -> Memory:
    """Undo archiving, superseding, invalidation and the muting of a trigger alike.

    An old wording takes the place of the current one.
    """
    with store.write(caller.now) as tx:
        was = tx.memories.get(id)
        current = current_wording(tx, was)
        memory = tx.memories.revive(was.invalidated(None, None))
        if current:
            supersede_with(tx, current, memory)
            caller.notice(f"It takes the place of its later wording, {current.id}, which can be restored in turn.")
        if was.state == "superseded":  # the conflicts that ended with it are to be found again
            tx.conflicts.delete_all(memory.doc)
        tx.set_meta(meta.OVERRIDES, {id: run for id, run in tx.get_meta(meta.OVERRIDES).items() if id != memory.id})
        tx.audit.add("restore", [memory.id])
    return memory


def move(source: Store, target: Store, caller: Caller, memory: Memory) -> Memory:
    """Move a memory to the user's store, or back. It is written there first, so a crash leaves two and never none."""
    action = "promote" if target.is_user_wide else "demote"
    if memory.state == "superseded" or memory.layer == "buffer":
        raise InvalidInputError(f"{memory.id} is superseded or in the buffer. Choose a lasting, current memory.")
    if memory.is_lead and caller.by_agent:
        raise RefusedError(f"The program assembled {memory.id}, so only a person can take it out of this project.")
    with source.read(caller.now) as tx:
        history = earlier_wordings(tx, [memory])
    with target.write(caller.now) as tx:
        moved = replace(memory.revived(), parents=(), lesson_id=new_lesson_id(), **_UNFILED)
        if any(other.content != moved.content for other in tx.memories.by_id([moved.id])):  # imported ids can clash
            moved = replace(moved, id=caller.new_id())
        moved = admit(tx, moved, deliberate=True, own_id=True).memory
        for old in history:
            successor = moved.id if old.superseded_by == memory.id else old.superseded_by
            admit(tx, replace(old, superseded_by=successor, parents=(), **_UNFILED), own_id=True)
        tx.audit.add(action, [moved.id])
    with source.write(caller.now) as tx:
        # It may be forgotten from another project, which cannot reach this store, so nothing of it stays here.
        same = [*retire(tx, tx.memories.get(memory.id), by=None), *history]
        remove(tx, [*same, *derived_from(tx, same)], bury=True)
        tx.audit.add(action, [memory.id])
    return moved


def supersede(
    store: Store, caller: Caller, id: str, content: str, *, tags: Sequence[str], pinned: bool, layer: str | None
) -> Memory:
    """Replace a memory with a new wording, which keeps what is not given anew."""
    with store.write(caller.now) as tx:
        old = tx.memories.get(id)
        is_decision = bool(tx.memories.decision_numbers(doc=old.doc))
        new = new_memory(
            content,
            caller.now,
            written_by=caller.writer,
            tags=tuple(tags) or old.tags,
            pinned=pinned or old.pinned,
            layer=layer or old.layer,
            scope=old.scope,
            owner=old.owner,
            kind=old.kind,
            declared=old.declared,
            before=old.before,
            unless=old.unless,
            after=old.after,
            paths=old.paths,
            cites=tuple(cite for cite in old.cites if _still_bears(cite, old.content, content)),
            for_repo=old.for_repo,
            consent="withheld" if old.consent == "withheld" else None,  # the others were about the old text
        )
        if is_decision:
            new = replace(new, source=old.source, half_life_days=DECISION_HALF_LIFE_DAYS)
        new_id, new = new.id, admit_typed(tx, caller, new, rewords=True)
        if new.id not in (new_id, old.id):
            caller.notice(f"{new.id} said that already, so the two are now one.")
        if is_decision:
            tx.memories.number_decision(new.doc)
        supersede_with(tx, old, new)
    return new


def _still_bears(cite: str, old: str, new: str) -> bool:
    """Whether a citation passes to a new wording: not if only the old one named it."""
    name = re.split("[:/]", cite)[-1]
    return name in new or name not in old
