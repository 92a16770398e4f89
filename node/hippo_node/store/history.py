"""What a store knows of its own past: the audit log, tombstones, and the commits that it has learned from."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, func, select

from hippo_engine.database import among
from hippo_node.model import Memory, digest
from hippo_node.store.tables import Rows, audit, learned_commits, tombstones

_EITHER = select(tombstones).where(tombstones.c.key.in_([bindparam("text"), bindparam("id")]))


class AuditEntry(NamedTuple):
    id: int
    at: datetime
    op: str
    target: str
    detail: str


class AuditLog(Rows):
    def add(self, op: str, targets: Iterable[str], detail: str = "") -> None:
        """Note what was done to these ids. `detail` holds ids and fixed words, never a user's text."""
        if rows := [{"at": self._now, "op": op, "target": target, "detail": detail} for target in targets]:
            self._sql.execute(audit.insert(), rows)

    def latest(self, limit: int) -> list[AuditEntry]:
        newest = self._sql.execute(audit.select().order_by(audit.c.id.desc()).limit(limit)).all()
        return [AuditEntry(*row) for row in reversed(newest)]

    def times(self, op: str, detail: str) -> Counter[str]:
        """How often that was done to each id."""
        counted = select(audit.c.target, func.count()).filter_by(op=op, detail=detail).group_by("target")
        return Counter(dict(self._sql.execute(counted).all()))


class Tombstones(Rows):
    """Hashes of what was forgotten, so that no import or learning brings it back. The functions below make the keys."""

    def add(self, keys: Iterable[str]) -> None:
        self._add_missing(tombstones, [{"key": key} for key in keys])

    def remove(self, key: str) -> None:
        self._sql.execute(tombstones.delete().where(tombstones.c.key == key))

    def has_any(self, *keys: str) -> bool:
        return bool(keys and self._count(tombstones, among(tombstones.c.key, keys)))

    def covers(self, memory: Memory) -> bool:
        return bool(self._sql.scalar(_EITHER, {"text": text_tombstone(memory.content), "id": id_tombstone(memory.id)}))

    def all(self) -> set[str]:
        return set(self._sql.scalars(select(tombstones)))


class LearnedCommits(Rows):
    def among(self, hashes: Iterable[str]) -> set[str]:
        return set(self._sql.scalars(select(learned_commits).where(among(learned_commits.c.hash, hashes))))

    def add(self, hashes: Iterable[str]) -> None:
        self._add_missing(learned_commits, [{"hash": hash} for hash in hashes])


def text_tombstone(text: str) -> str:
    return f"text:{digest(text)}"


def id_tombstone(id: str) -> str:
    return f"id:{digest(id)}"


def session_tombstone(session_id: str) -> str:
    return id_tombstone(f"session {session_id}")
