"""Snapshots of the task, handoffs between sessions, and each session's trail of events."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Row, Table, select, true, union

from hippo_engine.database import among
from hippo_node.agents.schema import agent_sessions
from hippo_node.memory.admission import Cleaner, id_tombstone
from hippo_node.memory.reading import check_limit
from hippo_node.store.schema import (
    FAILURES_NOTE,
    handoffs,
    is_buffered,
    memories,
    meta,
    session_events,
    snapshots,
    tombstones,
)
from hippo_node.store.transaction import Transaction, digest
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TEXT_BYTES

FRESH_DAYS = 7  # after this many days of use, unfinished work no longer opens a context
TRAIL_EVENTS = 5
RENDERED_ROWS = 10
_IS_ACTIVE = snapshots.c.status == "active"
_TABLES = (snapshots, handoffs, session_events)


@dataclass(frozen=True)
class Continuity:
    snapshot: Row[Any] | None = None
    handoff: Row[Any] | None = None
    events: Sequence[Row[Any]] = ()


@dataclass(frozen=True)
class Viewpoint:
    """Whose unfinished work is wanted."""

    session: str
    worktree: str
    after_compaction: bool = False  # the session is in the middle of a task, so nobody else's will do


@dataclass(frozen=True)
class Cleared:
    cleared: int


def save_snapshot(
    call: Call, *, task: str, summary: str, next_step: str, source: str = "cli", session_id: str = ""
) -> Row[Any]:
    clean = Cleaner()
    values = {
        "task": clean.text("task", task),
        "summary": clean.text("summary", summary),
        "next_step": clean.text("next step", next_step),
        "source": clean.text("source", source, MAX_LABEL_BYTES),
        "session_id": clean.optional("session", session_id or call.session),
    }
    call.count_as_use()
    with call.store.write(call.now) as tx:
        snapshot = _append(call, tx, snapshots, values | {"status": "active", "updated_at": call.now})
        # Another session may be at work in the same worktree, and its snapshot stays.
        is_own = snapshots.c.session_id == (snapshot.session_id or "")
        _end_snapshot(
            tx,
            "superseded",
            snapshots.c.id < snapshot.id,
            is_own | (_in(tx, snapshots, call.worktree) & snapshots.c.session_id.is_(None)),
        )
        return snapshot


def create_handoff(
    call: Call,
    *,
    summary: str,
    artifacts: tuple[str, ...],
    next_action: str = "",
    session_id: str = "",
    task_id: str = "",
) -> Row[Any]:
    clean = Cleaner()
    values = {
        "summary": clean.text("summary", summary),
        "next_action": clean.optional("next action", next_action, MAX_TEXT_BYTES),
        "session_id": clean.optional("session", session_id or call.session) or f"cli-{call.now:%Y%m%d-%H%M%S}",
        "task_id": clean.optional("task", task_id),
        "artifacts": clean.labels("artifact", artifacts),
    }
    call.count_as_use()
    with call.store.write(call.now) as tx:
        return _append(call, tx, handoffs, values)


def log_event(
    call: Call, *, session_id: str, content: str, event_type: str = "note", task: str = "", source: str = "cli"
) -> Row[Any]:
    if not (session_id := session_id.strip() or call.session):
        raise InvalidInputError("An event needs a session. Give --id, or set HIPPO_SESSION_ID.")
    clean = Cleaner()
    values = {
        "session_id": clean.text("session", session_id, MAX_LABEL_BYTES),
        "content": clean.text("event", content),
        "event_type": clean.text("event's type", event_type, MAX_LABEL_BYTES),
        "task": clean.optional("task", task),
        "source": clean.text("source", source, MAX_LABEL_BYTES),
    }
    call.count_as_use()
    with call.store.write(call.now) as tx:
        return _append(call, tx, session_events, values)


def get_continuity(
    call: Call, *, session_id: str = "", task: str = "", handoff_id: int | None = None, limit: int = 8
) -> Continuity:
    with call.store.read(call.now) as tx:
        if handoff_id is None:
            if session_id or task:
                return _named(tx, session_id, task, check_limit(limit))
            return _seen_from(tx, Viewpoint(call.session, call.worktree), check_limit(limit))
        if not (found := _newest(tx, handoffs, 1, handoffs.c.id == handoff_id)):
            call.notice(f"There is no handoff {handoff_id}. `hippo handoff latest` shows the last one.")
        return Continuity(handoff=next(iter(found), None))


def recent_work(tx: Transaction, viewpoint: Viewpoint) -> Continuity:
    """The unfinished work that a session is shown unasked."""

    def fresh(row: Row[Any] | None) -> Row[Any] | None:
        return row if row and tx.calendar.days_since(row.created_at) <= FRESH_DAYS else None

    work = _seen_from(tx, viewpoint, TRAIL_EVENTS) if tx.adopted else Continuity()
    return Continuity(fresh(work.snapshot), fresh(work.handoff), list(filter(fresh, work.events)))


def recent_viewpoints(tx: Transaction) -> list[Viewpoint]:
    """One for each session and worktree that has saved work lately, and one for all the others."""
    rows = [row for table in _TABLES for row in _newest(tx, table, RENDERED_ROWS)]
    rows += _newest(tx, snapshots, RENDERED_ROWS, _IS_ACTIVE)
    places = {("", "")}
    for row in rows:
        places |= {("", row.worktree or "."), (row.session_id or "", row.worktree or ".")}
    return [Viewpoint(*place, compacted) for place in sorted(places) for compacted in (False, True)] if rows else []


def clear_continuity(call: Call, *, session_id: str | None = None, status: str = "cleared") -> Cleared:
    with call.store.write(call.now) as tx:
        if session_id is None:
            is_own = snapshots.c.session_id == call.session
            ending = is_own if tx.count(snapshots, _IS_ACTIVE, is_own) else _in(tx, snapshots, call.worktree)
            return Cleared(_end_snapshot(tx, Cleaner().text("status", status, MAX_LABEL_BYTES), ending))
        erased = _erase(tx, session_id)
        tx.add_missing(tombstones, [{"key": session_tombstone(session_id)}])
        call.store.db.request_scrub()
    call.store.db.scrub()
    return Cleared(erased)


def session_tombstone(session_id: str) -> str:
    """Keeps an import from bringing an erased session back."""
    return id_tombstone(f"session {session_id}")


def erase_buried_sessions(tx: Transaction, buried: Set[str]) -> None:
    """For a store that has been given another's tombstones."""
    named = union(*(select(table.c.session_id) for table in _TABLES), select(memories.c.session).where(is_buffered))
    for session_id in tx.sql.scalars(named).all():
        if session_tombstone(session_id or "") in buried:
            _erase(tx, session_id or "")


def _erase(tx: Transaction, session_id: str) -> int:
    """A snapshot need not name a session, and those can be erased only as the empty session."""
    erased = sum(tx.sql.execute(t.delete().where(t.c.session_id == (session_id or None))).rowcount for t in _TABLES)
    notes = tx.find(is_buffered, memories.c.session == session_id)
    tx.delete([note.doc for note in notes])
    tx.sql.execute(agent_sessions.delete().where(agent_sessions.c.id == session_id))
    tx.sql.execute(meta.delete().where(meta.c.key == FAILURES_NOTE + digest(session_id)))
    return erased + len(notes)


def _named(tx: Transaction, session_id: str, task: str, limit: int) -> Continuity:
    def of_session(table: Table) -> list[ColumnElement[bool]]:
        return [table.c.session_id == session_id] if session_id else []

    snapshot = next(iter(_newest(tx, snapshots, 1, _IS_ACTIVE, *of_session(snapshots))), None)
    handoff = next(iter(_newest(tx, handoffs, 1, *of_session(handoffs))), None)
    where = of_session(session_events) + ([session_events.c.task == task] if task else [])
    return Continuity(snapshot, handoff, _newest(tx, session_events, limit, *where)[::-1])


def _seen_from(tx: Transaction, viewpoint: Viewpoint, limit: int) -> Continuity:
    """The session's own work, or else its worktree's. A handoff is for whoever comes next, in any worktree."""

    def nearest(table: Table, *where: ColumnElement[bool]) -> Row[Any] | None:
        here = _in(tx, table, viewpoint.worktree)
        if viewpoint.after_compaction:
            here &= table.c.session_id.is_(None) | ~table.c.session_id.in_(select(agent_sessions.c.id))
        choices = [table.c.session_id == viewpoint.session, here]
        if table is handoffs and not viewpoint.after_compaction:
            choices.append(true())
        return next((row for choice in choices for row in _newest(tx, table, 1, choice, *where)), None)

    last = nearest(session_events)
    trail = _newest(tx, session_events, limit, session_events.c.session_id == last.session_id) if last else []
    return Continuity(nearest(snapshots, _IS_ACTIVE), nearest(handoffs), trail[::-1])


def _in(tx: Transaction, table: Table, worktree: str) -> ColumnElement[bool]:
    """The rows of a worktree. The main checkout inherits those of removed worktrees, and all see imported ones."""
    names = [worktree]
    if worktree == ".":
        others = tx.sql.scalars(select(table.c.worktree).distinct().where(table.c.worktree != "."))
        names += [name for name in others if not Path(name).exists()]
    return table.c.worktree.is_(None) | among(table.c.worktree, names)


def _newest(tx: Transaction, table: Table, limit: int, *where: ColumnElement[bool]) -> Sequence[Row[Any]]:
    """By time, since an import can add rows that are older than those here."""
    order = table.c.created_at.desc(), table.c.id.desc()
    return tx.sql.execute(table.select().where(*where).order_by(*order).limit(limit)).all()


def _append(call: Call, tx: Transaction, table: Table, values: Mapping[str, object]) -> Row[Any]:
    added = {"created_at": tx.now, "worktree": call.worktree}
    id = tx.once(call.id, lambda: tx.sql.execute(table.insert().values(**values, **added)).lastrowid)
    return tx.sql.execute(table.select().where(table.c.id == id)).one()


def _end_snapshot(tx: Transaction, status: str, *where: ColumnElement[bool]) -> int:
    ending = snapshots.update().where(_IS_ACTIVE, *where).values(status=status, updated_at=tx.now)
    return tx.sql.execute(ending).rowcount
