"""Working memory: a session's few most important notes. They never fade, and sleep leaves them alone."""

from dataclasses import replace

from sqlalchemy import ColumnElement

from hippo_node.memory.keeping import write_down
from hippo_node.memory.model import Memory, new_memory
from hippo_node.memory.outcomes import Changed
from hippo_node.memory.reading import MemoryList, check_limit
from hippo_node.store.schema import is_buffered, memories
from hippo_node.workspace import Call

CAPACITY = 20  # per scope
DEFAULT_SCOPE = "default"
_MOST_IMPORTANT_FIRST = (memories.c.importance.desc(), memories.c.doc.desc())


def push(
    call: Call, *, content: str, scope: str = DEFAULT_SCOPE, importance: float = 0.5, session: str = "", task: str = ""
) -> Memory:
    given = {
        "id": call.new_id(),
        "scope": scope,
        "importance": importance,
        "session": session or call.session,
        "task": task,
    }
    call.count_as_use()
    with call.store.write(call.now) as tx:
        entry = write_down(
            call, tx, new_memory(content, call.now, written_by=call.writer, layer="buffer", source="wm", **given)
        )
        tx.save(entry := replace(entry, importance=importance))
        crowded_out = tx.find(is_buffered, memories.c.scope == entry.scope, order=_MOST_IMPORTANT_FIRST)[CAPACITY:]
        tx.delete([old.doc for old in crowded_out])
    if entry in crowded_out:
        call.notice(f"The scope already holds {CAPACITY} more important notes, so this one was not kept.")
    return entry


def read(call: Call, *, scope: str = "", session: str = "", limit: int = CAPACITY) -> MemoryList:
    with call.store.read(call.now) as tx:
        return MemoryList(tx.find(*_matching(scope, session), order=_MOST_IMPORTANT_FIRST, limit=check_limit(limit)))


def clear(call: Call, *, keep: bool, scope: str = "", session: str = "") -> Changed:
    with call.store.write(call.now) as tx:
        entries = tx.find(*_matching(scope, session))
        if keep:
            tx.save(*map(_lasting, entries))
        else:
            tx.delete([entry.doc for entry in entries])
        tx.audit("keep" if keep else "clear", [entry.id for entry in entries])
    return Changed([entry.id for entry in entries])


def _lasting(entry: Memory) -> Memory:
    """Only memories of one scope are compared, so a note that was given none must end up with none."""
    scope = None if entry.scope == DEFAULT_SCOPE else entry.scope
    return replace(entry, layer="episodic", scope=scope, importance=None, idle_days=0.0)


def _matching(scope: str, session: str) -> list[ColumnElement[bool]]:
    given = {"scope": scope, "session": session}
    return [is_buffered, *(memories.c[name] == value for name, value in given.items() if value)]
