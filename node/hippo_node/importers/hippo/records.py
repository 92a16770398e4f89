"""Rejected values, decisions and conflicts. Each function takes in one row, unless it is here already."""

import re
from typing import Any

from sqlalchemy import Table, func, select

from hippo_engine.database import among
from hippo_node.importers.batch import Batch
from hippo_node.importers.hippo.database import Row
from hippo_node.importers.hippo.memories import Facts, decision_memory_id, memory_of_decision
from hippo_node.memory.admission import Cleaner
from hippo_node.store.schema import conflicts, decisions, memories, tombstones
from hippo_proto.errors import InvalidInputError

ALREADY_STORED = "already stored"


def take_rejected_value(row: Row, batch: Batch) -> None:
    """Both tools hash a text alike, so its digest serves as our tombstone."""
    digest = row.text("digest")
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise InvalidInputError("Its digest is not a SHA-256.")
    key = f"text:{digest}"
    if batch.tx.count(tombstones, tombstones.c.key == key):
        batch.skip(ALREADY_STORED)
    elif batch.tx.count(memories, memories.c.digest == digest):
        batch.skip("rejected values that are memories here")
    else:
        batch.tx.add_missing(tombstones, [{"key": key}])
        batch.count("rejected values")


def take_decision(facts: Facts, row: Row, batch: Batch) -> None:
    found = batch.tx.by_id([decision_memory_id(row)])
    if not found and row.text("memory_id"):
        batch.skip("decisions whose memory was left out")
    elif not found and (made := batch.keep(memory_of_decision(row, facts), own_id=True)).outcome == "added":
        found = [made.memory]
    for memory in found:
        if batch.tx.count(decisions, decisions.c.doc == memory.doc):
            batch.skip(ALREADY_STORED)
        else:
            insert_numbered(batch, decisions, row, {"doc": memory.doc}, "decisions")


def take_conflict(row: Row, batch: Batch) -> None:
    sides = batch.tx.by_id([row.text("memory_a_id"), row.text("memory_b_id")])
    docs = [side.doc for side in sides]
    if len(sides) != 2:
        batch.skip("conflicts that have lost a side")
    elif batch.tx.count(conflicts, among(conflicts.c.a, docs), among(conflicts.c.b, docs)):
        batch.skip(ALREADY_STORED)
    else:
        is_open = row.text("status") == "open" and all(side.state != "superseded" for side in sides)
        values = {
            "a": docs[0],
            "b": docs[1],
            "reason": Cleaner().optional("reason", row.text("reason")) or "found by hippo-memory",
            "score": row.number("score"),
            "status": "open" if is_open else "resolved",
            "detected_at": row.time("detected_at"),
            "updated_at": row.time("updated_at"),
        }
        insert_numbered(batch, conflicts, row, values, "conflicts")


def insert_numbered(batch: Batch, table: Table, row: Row, values: dict[str, Any], what: str) -> None:
    """Under its old number, which people and scripts name it by, unless this store has gone past that."""
    number = int(row.number("id"))
    is_free = number > (batch.tx.sql.scalar(select(func.max(table.c.id))) or 0)
    inserted = batch.tx.sql.execute(table.insert(), values | ({"id": number} if is_free else {}))
    batch.wrote(table, inserted.lastrowid, what)
