"""Memories that cannot both hold. Sleep flags them, and both stay until someone decides."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select

from hippo_engine.database import among
from hippo_node.memory.model import check_choice
from hippo_node.store.schema import conflicts, memories
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.text import excerpt

_A, _B = memories.alias("a"), memories.alias("b")
_SELECT = (
    select(
        *(conflicts.c[name] for name in ("id", "reason", "score", "status", "detected_at", "updated_at")),
        _A.c.id.label("memory_a_id"),
        _B.c.id.label("memory_b_id"),
        _A.c.content.label("content_a"),
        _B.c.content.label("content_b"),
    )
    .join(_A, _A.c.doc == conflicts.c.a)
    .join(_B, _B.c.doc == conflicts.c.b)
    .order_by(conflicts.c.id)
)


@dataclass(frozen=True)
class Conflict:
    id: int
    reason: str
    score: float
    status: str
    detected_at: datetime
    updated_at: datetime
    memory_a_id: str
    memory_b_id: str
    content_a: str
    content_b: str

    @property
    def memory_a(self) -> str:
        return excerpt(self.content_a)

    @property
    def memory_b(self) -> str:
        return excerpt(self.content_b)


@dataclass(frozen=True)
class ConflictList:
    conflicts: list[Conflict]


def list_conflicts(call: Call, *, user_wide: bool, status: str = "open") -> ConflictList:
    check_choice("status", status, ("open", "resolved", "all"))
    with call.store_for(user_wide).read(call.now) as tx:
        return ConflictList(find_conflicts(tx, *([] if status == "all" else [conflicts.c.status == status])))


def open_conflicts(tx: Transaction, docs: Iterable[int]) -> list[Conflict]:
    docs = list(docs)
    return find_conflicts(tx, conflicts.c.status == "open", among(conflicts.c.a, docs) | among(conflicts.c.b, docs))


def disputed(tx: Transaction, docs: Iterable[int]) -> set[str]:
    """The ids on either side of these memories' open conflicts."""
    return {id for found in open_conflicts(tx, docs) for id in (found.memory_a_id, found.memory_b_id)}


def find_conflicts(tx: Transaction, *where: ColumnElement[bool]) -> list[Conflict]:
    return [Conflict(**row._asdict()) for row in tx.sql.execute(_SELECT.where(*where))]
