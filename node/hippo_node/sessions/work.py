"""Saving and erasing unfinished work: snapshots of the task, handoffs, and a session's trail of events."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from hippo_node.caller import Caller
from hippo_node.memory.admission import Cleaner
from hippo_node.store import where
from hippo_node.store.history import session_tombstone
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.store.work import Snapshot, W
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TEXT_BYTES

_LONG = ("summary", "next_step", "next_action", "content")
_LABELS = {
    "session_id": "session",
    "task_id": "task",
    "content": "event",
    "event_type": "event's type",
    "artifacts": "artifact",
}


def save_work(store: Store, caller: Caller, work: W) -> W:
    """Clean and store it, once however often the call is sent, and return it with its id."""
    work = cleaned_work(replace(work, worktree=store.worktree_of(caller.checkout)))
    with store.write(caller.now) as tx:
        id = tx.once(caller.call_id, lambda: tx.work.add(work))
        work = tx.work.get(type(work), id) or work
        if isinstance(work, Snapshot):
            tx.work.supersede_with(work)
    return work


def cleaned_work(work: W) -> W:
    """Return the work with its limits checked, and its secrets taken out."""
    cleaner, cleaned = Cleaner(), dict[str, Any]()
    for each in fields(work):
        value, what = getattr(work, each.name), _LABELS.get(each.name, each.name.replace("_", " "))
        is_long = each.name in _LONG or (each.name == "task" and isinstance(work, Snapshot))
        limit = MAX_TEXT_BYTES if is_long else MAX_LABEL_BYTES
        if each.type is str:
            cleaned[each.name] = cleaner.text(what, value, limit)
        elif each.type == str | None and each.name != "worktree":
            cleaned[each.name] = cleaner.optional(what, value, limit)
        elif each.type == Sequence[str]:
            cleaned[each.name] = cleaner.labels(what, tuple(value))
    return replace(work, **cleaned)


def erase_session(tx: Transaction, session_id: str) -> int:
    """Erase all that a session left, and return how many things that was. "" stands for work that names no session."""
    notes = tx.memories.docs(where.BUFFERED, where.equal(session=session_id))
    tx.memories.delete(notes)
    tx.sessions.delete(session_id)
    tx.tombstones.add([session_tombstone(session_id)])  # so that no import brings it back
    tx.changes.erased()
    return tx.work.delete_session(session_id) + len(notes)
