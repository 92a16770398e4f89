"""Unfinished work: snapshots of the task, handoffs between sessions, and each session's trail of events."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from sqlalchemy import ColumnElement, Table, select, true, union

from hippo_engine.database import among
from hippo_node.store import where
from hippo_node.store.tables import Rows, agent_sessions, handoffs, memories, session_events, snapshots

RENDERED_ROWS = 10
_IS_ACTIVE = snapshots.c.status == "active"


@dataclass(frozen=True, kw_only=True)
class _Saved:
    id: int = 0
    created_at: datetime
    scope: str | None = None
    worktree: str | None = None  # None if it was imported


@dataclass(frozen=True, kw_only=True)
class Snapshot(_Saved):
    task: str
    summary: str
    next_step: str
    status: str = "active"
    source: str
    session_id: str | None
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class Handoff(_Saved):
    session_id: str
    summary: str
    next_action: str | None
    task_id: str | None
    artifacts: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class TrailEvent(_Saved):
    session_id: str
    task: str | None
    event_type: str
    content: str
    source: str


W = TypeVar("W", Snapshot, Handoff, TrailEvent)
_TABLES: dict[type, Table] = {Snapshot: snapshots, Handoff: handoffs, TrailEvent: session_events}


@dataclass(frozen=True)
class Work:
    snapshot: Snapshot | None = None
    handoff: Handoff | None = None
    events: Sequence[TrailEvent] = ()


@dataclass(frozen=True)
class Viewpoint:
    """Whose unfinished work is wanted."""

    session: str
    worktree: str
    after_compaction: bool = False  # the session is in the middle of a task, so nobody else's will do


class SavedWork(Rows):
    def add(self, saved: W) -> int:
        """Store it, and return its id. One that has an id keeps it, unless this store has gone past that."""
        values = asdict(saved)
        return self._add_numbered(_TABLES[type(saved)], values, values.pop("id"))

    def get(self, kind: type[W], id: int) -> W | None:
        return self._latest(kind, _TABLES[kind].c.id == id)

    def all(self, kind: type[W]) -> list[W]:
        return self._newest(kind, None)

    def named(self, session_id: str, task: str, events: int) -> Work:
        """The latest work of a session, or of any session on a task."""

        def of_session(table: Table) -> ColumnElement[bool]:
            return table.c.session_id == session_id if session_id else true()

        on_task = session_events.c.task == task if task else true()
        return Work(
            self._latest(Snapshot, _IS_ACTIVE, of_session(snapshots)),
            self._latest(Handoff, of_session(handoffs)),
            self._newest(TrailEvent, events, of_session(session_events), on_task)[::-1],
        )

    def seen_from(self, viewpoint: Viewpoint, events: int) -> Work:
        """The session's own work, or else its worktree's. A handoff is for whoever comes next, in any worktree."""
        last = self._nearest(TrailEvent, viewpoint)
        trail = self._newest(TrailEvent, events, session_events.c.session_id == last.session_id) if last else []
        return Work(self._nearest(Snapshot, viewpoint, _IS_ACTIVE), self._nearest(Handoff, viewpoint), trail[::-1])

    def recent_viewpoints(self) -> list[Viewpoint]:
        """Return a viewpoint for each session and worktree that has saved work lately, and one for all others."""
        saved: list[Snapshot | Handoff | TrailEvent] = [
            *self._newest(Snapshot, RENDERED_ROWS, _IS_ACTIVE),
            *self._newest(Snapshot, RENDERED_ROWS),
            *self._newest(Handoff, RENDERED_ROWS),
            *self._newest(TrailEvent, RENDERED_ROWS),
        ]
        places = {("", "")} if saved else set()
        for each in saved:
            places |= {("", each.worktree or "."), (each.session_id or "", each.worktree or ".")}
        return [Viewpoint(*place, compacted) for place in sorted(places) for compacted in (False, True)]

    def has_active_snapshot(self) -> bool:
        return self._count(snapshots, _IS_ACTIVE) > 0

    def supersede_with(self, new: Snapshot) -> None:
        """End the snapshots that a new one replaces. Another session's stays, even in the same worktree."""
        nobodys = self._in(snapshots, new.worktree or ".") & snapshots.c.session_id.is_(None)
        self._end("superseded", snapshots.c.id < new.id, (snapshots.c.session_id == (new.session_id or "")) | nobodys)

    def end_snapshots(self, viewpoint: Viewpoint, status: str) -> int:
        """End the session's snapshot, or else its worktree's, and return how many that was."""
        own = snapshots.c.session_id == viewpoint.session
        return self._end(status, own) or self._end(status, self._in(snapshots, viewpoint.worktree))

    def session_ids(self) -> list[str]:
        """The sessions that have left work or buffer notes. "" stands for work that names none."""
        in_buffer = select(memories.c.session).where(where.BUFFERED)
        named = union(*(select(table.c.session_id) for table in _TABLES.values()), in_buffer)
        return [id or "" for id in self._sql.scalars(named)]

    def delete_session(self, session_id: str) -> int:
        deletions = (table.delete().filter_by(session_id=session_id or None) for table in _TABLES.values())
        return sum(self._sql.execute(deletion).rowcount for deletion in deletions)

    def _nearest(self, kind: type[W], viewpoint: Viewpoint, *conditions: ColumnElement[bool]) -> W | None:
        table = _TABLES[kind]
        here = self._in(table, viewpoint.worktree)
        if viewpoint.after_compaction:
            here &= table.c.session_id.is_(None) | ~table.c.session_id.in_(select(agent_sessions.c.id))
        choices = [table.c.session_id == viewpoint.session, here]
        if table is handoffs and not viewpoint.after_compaction:
            choices.append(true())
        return next((found for choice in choices if (found := self._latest(kind, choice, *conditions))), None)

    def _in(self, table: Table, worktree: str) -> ColumnElement[bool]:
        """A worktree's rows. The main checkout inherits those of removed worktrees, and all see imported ones."""
        names = [worktree]
        if worktree == ".":
            others = self._sql.scalars(select(table.c.worktree).distinct().where(table.c.worktree != "."))
            names += [name for name in others if not Path(name).exists()]
        return table.c.worktree.is_(None) | among(table.c.worktree, names)

    def _latest(self, kind: type[W], *conditions: ColumnElement[bool]) -> W | None:
        return next(iter(self._newest(kind, 1, *conditions)), None)

    def _newest(self, kind: type[W], limit: int | None, *conditions: ColumnElement[bool]) -> list[W]:
        """Return rows, newest first by time, since an import can add rows that are older than those here."""
        table = _TABLES[kind]
        chosen = table.select().where(*conditions).order_by(table.c.created_at.desc(), table.c.id.desc())
        return [kind(**row._asdict()) for row in self._sql.execute(chosen.limit(limit))]

    def _end(self, status: str, *conditions: ColumnElement[bool]) -> int:
        ending = snapshots.update().where(_IS_ACTIVE, *conditions).values(status=status, updated_at=self._now)
        return self._sql.execute(ending).rowcount
