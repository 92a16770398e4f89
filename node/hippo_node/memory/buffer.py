"""Working memory: a session's few most important notes. They never fade, and sleep leaves them alone."""

from dataclasses import replace
from datetime import datetime

from hippo_node.caller import Caller
from hippo_node.memory.write import admit_typed
from hippo_node.model import Memory, check_limit, new_memory
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.where import Condition

CAPACITY = 20  # per scope
DEFAULT_SCOPE = "default"


def push_note(
    store: Store, caller: Caller, content: str, *, scope: str, importance: float, session: str, task: str
) -> Memory:
    """Add a note. If its scope is full, the least important one goes."""
    note = new_memory(
        content,
        caller.now,
        id=caller.new_id(),
        written_by=caller.writer,
        layer="buffer",
        source="wm",
        scope=scope,
        importance=importance,
        session=session or caller.session,
        task=task,
    )
    with store.write(caller.now) as tx:
        note = replace(admit_typed(tx, caller, note), importance=importance)
        tx.memories.save(note)
        crowded_out = tx.memories.find(where.BUFFERED, where.equal(scope=note.scope), order="importance")[CAPACITY:]
        tx.memories.delete([old.doc for old in crowded_out])
    if note in crowded_out:
        caller.notice(f"The scope already holds {CAPACITY} more important notes, so this one was not kept.")
    return note


def read_notes(store: Store, now: datetime, *, scope: str, session: str, limit: int) -> list[Memory]:
    with store.read(now) as tx:
        return tx.memories.find(_matching(scope, session), order="importance", limit=check_limit(limit))


def clear_notes(store: Store, now: datetime, *, scope: str, session: str, keep: bool) -> list[str]:
    """Delete notes, or with `keep` turn them into episodes. Returns their ids."""
    with store.write(now) as tx:
        notes = tx.memories.find(_matching(scope, session))
        if keep:
            tx.memories.save(*map(_as_episode, notes))
        else:
            tx.memories.delete([note.doc for note in notes])
        tx.audit.add("keep" if keep else "clear", [note.id for note in notes])
    return [note.id for note in notes]


def _as_episode(note: Memory) -> Memory:
    # Only memories of one scope are compared, so a note that was given none must end up with none.
    scope = None if note.scope == DEFAULT_SCOPE else note.scope
    return replace(note, layer="episodic", scope=scope, importance=None, idle_days=0.0)


def _matching(scope: str, session: str) -> Condition:
    given = {"scope": scope, "session": session}
    return where.BUFFERED & where.equal(**{name: value for name, value in given.items() if value})
