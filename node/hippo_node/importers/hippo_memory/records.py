"""All that is no memory. Each `take_` function takes in one row, unless it is here already."""

import re
from typing import Any

from hippo_node.importers.batch import Batch
from hippo_node.importers.hippo_memory.database import Row
from hippo_node.importers.hippo_memory.memories import Facts, decision_memory_id, memory_of_decision
from hippo_node.memory.admission import Cleaner
from hippo_node.model import is_private_scope
from hippo_node.sessions.work import cleaned_work
from hippo_node.store import where
from hippo_node.store.history import session_tombstone
from hippo_node.store.imports import RowKind
from hippo_node.store.work import Handoff, Snapshot, TrailEvent, W
from hippo_proto.errors import InvalidInputError

ALREADY_STORED = "already stored"


def take_rejected_value(row: Row, batch: Batch) -> None:
    """Store its digest as a tombstone, since both tools hash a text alike."""
    digest = row.text("digest")
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise InvalidInputError("Its digest is not a SHA-256.")
    if batch.tx.tombstones.has_any(key := f"text:{digest}"):
        batch.skip(ALREADY_STORED)
    elif batch.tx.memories.count(where.equal(digest=digest)):
        batch.skip("rejected values that are memories here")
    else:
        batch.tx.tombstones.add([key])
        batch.count("rejected values")


def take_decision(facts: Facts, row: Row, batch: Batch) -> None:
    found = batch.tx.memories.by_id([decision_memory_id(row)])
    if not found and row.text("memory_id"):
        batch.skip("decisions whose memory was left out")
    elif not found and (made := batch.keep(memory_of_decision(row, facts), own_id=True)).outcome == "added":
        found = [made.memory]
    for memory in found:
        if batch.tx.memories.decision_numbers(doc=memory.doc):
            batch.skip(ALREADY_STORED)
        else:
            batch.wrote("decisions", batch.tx.memories.number_decision(memory.doc, _number(row)), "decisions")


def take_conflict(row: Row, batch: Batch) -> None:
    sides = batch.tx.memories.by_id([row.text("memory_a_id"), row.text("memory_b_id")])
    if len(sides) != 2:
        batch.skip("conflicts that have lost a side")
        return
    is_open = row.text("status") == "open" and all(side.state != "superseded" for side in sides)
    added = batch.tx.conflicts.add(
        sides[0].doc,
        sides[1].doc,
        Cleaner().optional("reason", row.text("reason")) or "found by hippo-memory",
        row.number("score"),
        number=_number(row),
        status="open" if is_open else "resolved",
        detected_at=row.time("detected_at"),
        updated_at=row.time("updated_at"),
    )
    if added:
        batch.wrote("conflicts", added, "conflicts")
    else:
        batch.skip(ALREADY_STORED)


class UnfinishedWork:
    """Takes in snapshots, handoffs and session events."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._stored: dict[RowKind, set[int]] = {}

    def take_snapshot(self, row: Row, batch: Batch) -> None:
        status = row.text("status")
        if status == "active" and batch.tx.work.has_active_snapshot():
            status = "superseded"  # work that was begun here stays the active task
        texts = _texts(row, "task", "summary", "next_step", "source", "session_id")
        snapshot = Snapshot(**self._common(row), **texts, status=status, updated_at=row.time("updated_at"))
        self._take(batch, snapshot, "snapshots", "snapshots")

    def take_handoff(self, row: Row, batch: Batch) -> None:
        texts = _texts(row, "summary", "session_id", "next_action", "task_id")
        self._take(
            batch, Handoff(**self._common(row), **texts, artifacts=row.texts("artifacts_json")), "handoffs", "handoffs"
        )

    def take_event(self, row: Row, batch: Batch) -> None:
        texts = _texts(row, "content", "session_id", "event_type", "source", "task")
        self._take(batch, TrailEvent(**self._common(row), **texts), "session_events", "session events")

    def _common(self, row: Row) -> dict[str, Any]:
        return {
            "id": _number(row),
            "created_at": row.time("created_at"),
            "scope": self._facts.scope(row, row.text("scope")),
        }

    def _take(self, batch: Batch, work: W, kind: RowKind, what: str) -> None:
        work = cleaned_work(work)
        if kind not in self._stored:
            self._stored[kind] = set(map(_identity, batch.tx.work.all(type(work))))
        if is_private_scope(work.scope):
            batch.skip(f"private {what} left behind")  # here, unfinished work opens every context
        elif batch.tx.tombstones.has_any(session_tombstone(work.session_id or "")):
            batch.skip("forgotten before")
        elif _identity(work) in self._stored[kind]:
            batch.skip(ALREADY_STORED)
        else:
            batch.wrote(kind, batch.tx.work.add(work), what)


def _identity(work: Snapshot | Handoff | TrailEvent) -> int:
    return hash((work.session_id, work.created_at, work.content if isinstance(work, TrailEvent) else work.summary))


def _texts(row: Row, *columns: str) -> dict[str, Any]:
    return {column: row.text(column) for column in columns}


def _number(row: Row) -> int:
    """Return a row's old number, which people and scripts name it by."""
    return int(row.number("id"))
