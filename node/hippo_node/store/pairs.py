"""Pairs of memories that sleep has related: conflicts, which cannot both hold, and recurrences of one phenomenon."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from hippo_engine.database import among
from hippo_node.store.tables import Rows, conflicts, memories, recurrences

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
_IS_OPEN = conflicts.c.status == "open"


class Conflict(NamedTuple):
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


class Conflicts(Rows):
    def find(self, **equal: object) -> list[Conflict]:
        """Find all conflicts, or those with this `id` or `status`."""
        return self._find(*(conflicts.c[name] == value for name, value in equal.items()))

    def count_open(self) -> int:
        return self._count(conflicts, _IS_OPEN)

    def open_for(self, docs: Iterable[int]) -> list[Conflict]:
        return self._find(_IS_OPEN, _involves(docs))

    def disputed(self, docs: Iterable[int]) -> set[str]:
        """The ids on either side of these memories' open conflicts."""
        return {id for found in self.open_for(docs) for id in (found.memory_a_id, found.memory_b_id)}

    def add(self, a: int, b: int, reason: str, score: float, *, number: int = 0, **columns: object) -> int | None:
        """Flag two docs, and return the conflict's id. None if they were flagged before."""
        if self._count(conflicts, conflicts.c.a.in_([a, b]), conflicts.c.b.in_([a, b])):
            return None
        usual = {"status": "open", "detected_at": self._now, "updated_at": self._now}
        return self._add_numbered(
            conflicts, {"a": a, "b": b, "reason": reason, "score": score} | usual | columns, number
        )

    def resolve(self, id: int) -> None:
        self._sql.execute(conflicts.update().filter_by(id=id).values(status="resolved", updated_at=self._now))

    def reopen(self, ids: Iterable[int]) -> None:
        self._sql.execute(
            conflicts.update().where(among(conflicts.c.id, ids)).values(status="open", updated_at=self._now)
        )

    def resolve_all(self, docs: Iterable[int]) -> set[int]:
        """End these memories' open conflicts, and return the docs of both sides."""
        ending = conflicts.update().where(_involves(docs), _IS_OPEN).values(status="resolved", updated_at=self._now)
        return {doc for pair in self._sql.execute(ending.returning(conflicts.c.a, conflicts.c.b)) for doc in pair}

    def delete_all(self, doc: int) -> None:
        self._sql.execute(conflicts.delete().where(_involves([doc])))

    def _find(self, *conditions: ColumnElement[bool]) -> list[Conflict]:
        return [Conflict._make(row) for row in self._sql.execute(_SELECT.where(*conditions))]


class Recurrences(Rows):
    def add(self, pairs: Iterable[tuple[int, int]]) -> None:
        both_ways = (way for pair in pairs for way in (pair, pair[::-1]))
        self._add_missing(recurrences, [{"a": a, "b": b, "fresh": True} for a, b in both_ways])

    def of(self, doc: int) -> list[int]:
        return list(self._sql.scalars(select(recurrences.c.b).where(recurrences.c.a == doc)))

    def mark_seen(self, docs: Iterable[int]) -> None:
        self._sql.execute(recurrences.update().where(among(recurrences.c.a, docs)).values(fresh=False))


def _involves(docs: Iterable[int]) -> ColumnElement[bool]:
    listed = list(docs)
    return among(conflicts.c.a, listed) | among(conflicts.c.b, listed)
