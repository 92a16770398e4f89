"""Snapshots, handoffs and session events."""

from typing import Any

from sqlalchemy import Table, select

from hippo_node.continuity.sessions import session_tombstone
from hippo_node.importers.batch import Batch
from hippo_node.importers.hippo.database import Row
from hippo_node.importers.hippo.memories import Facts
from hippo_node.importers.hippo.records import ALREADY_STORED, insert_numbered
from hippo_node.memory.admission import Cleaner
from hippo_node.store.schema import handoffs, session_events, snapshots, tombstones
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TEXT_BYTES


class Work:
    """Each method takes in one row, unless it is here already."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._stored: dict[Table, set[int]] = {}

    def take_snapshot(self, row: Row, batch: Batch) -> None:
        values = _cleaned(row, texts=("task", "summary", "next_step"), labels=("status", "source"))
        values |= {"updated_at": row.time("updated_at"), "session_id": _label(row, "session_id")}
        if values["status"] == "active" and batch.tx.count(snapshots, snapshots.c.status == "active"):
            values["status"] = "superseded"  # work that was begun here stays the active task
        self._take(batch, snapshots, row, values, "snapshots")

    def take_handoff(self, row: Row, batch: Batch) -> None:
        values = _cleaned(row, texts=("summary",), labels=("session_id",)) | {
            "next_action": Cleaner().optional("next action", row.text("next_action"), MAX_TEXT_BYTES),
            "task_id": _label(row, "task_id"),
            "artifacts": Cleaner().labels("artifact", row.texts("artifacts_json")),
        }
        self._take(batch, handoffs, row, values, "handoffs")

    def take_event(self, row: Row, batch: Batch) -> None:
        values = _cleaned(row, texts=("content",), labels=("session_id", "event_type", "source"))
        self._take(batch, session_events, row, values | {"task": _label(row, "task")}, "session events")

    def _take(self, batch: Batch, table: Table, row: Row, values: dict[str, Any], what: str) -> None:
        scope = Cleaner().optional("scope", self._facts.scope(row, row.text("scope")))
        values |= {"created_at": row.time("created_at"), "scope": scope}
        identity = ("session_id", "created_at", "summary" if "summary" in values else "content")
        if table not in self._stored:
            self._stored[table] = {hash(tuple(found)) for found in batch.tx.sql.execute(select(*table.c[identity]))}
        if scope and ("private" in scope.lower().split(":") or scope == "unknown:legacy"):
            batch.skip(f"private {what} left behind")  # here, unfinished work opens every context
        elif batch.tx.count(tombstones, tombstones.c.key == session_tombstone(values["session_id"] or "")):
            batch.skip("forgotten before")
        elif hash(tuple(values[name] for name in identity)) in self._stored[table]:
            batch.skip(ALREADY_STORED)
        else:
            insert_numbered(batch, table, row, values, what)


def _cleaned(row: Row, *, texts: tuple[str, ...], labels: tuple[str, ...]) -> dict[str, Any]:
    limits = dict.fromkeys(texts, MAX_TEXT_BYTES) | dict.fromkeys(labels, MAX_LABEL_BYTES)
    return {column: Cleaner().text(column, row.text(column), limit) for column, limit in limits.items()}


def _label(row: Row, column: str) -> str | None:
    return Cleaner().optional(column, row.text(column))
