"""What a store knows of its own past: the audit log, tallies, tombstones, and the commits that it has learned from."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from hippo_engine.database import among
from hippo_node.model import Memory, digest
from hippo_node.store.tables import Rows, audit, learned_commits, tallies, tombstones

# `repeated` means that the user had to say it again.
TallyKind = Literal["saved", "shown", "stopped", "obeyed", "overridden", "repeated", "tokens"]

_NEW_TALLY = insert(tallies)
_ADD_TALLY = _NEW_TALLY.on_conflict_do_update(set_={"count": tallies.c["count"] + _NEW_TALLY.excluded["count"]})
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


class Tallies(Rows):
    """Counts of what happened to lessons in this project. Tokens are counted under the empty id."""

    def add(self, kind: TallyKind, ids: Iterable[str], count: int = 1) -> None:
        day = self._now.date().isoformat()
        if count and (rows := [{"id": id, "kind": kind, "day": day, "count": count} for id in ids]):
            self._sql.execute(_ADD_TALLY, rows)

    def totals(self, id: str | None = None) -> dict[str, int]:
        """Return the sum of each kind, for one lesson or for all."""
        summed = select(tallies.c.kind, func.sum(tallies.c["count"])).group_by("kind")
        return dict(self._sql.execute(summed if id is None else summed.where(tallies.c.id == id)).all())

    def by_day(self, since: date) -> list[tuple[date, str, int]]:
        """Return each day's sum of each kind."""
        summed = select(tallies.c.day, tallies.c.kind, func.sum(tallies.c["count"])).group_by("day", "kind")
        rows = self._sql.execute(summed.where(tallies.c.day >= since.isoformat()))
        return [(date.fromisoformat(day), kind, count) for day, kind, count in rows]

    def by_id(self, kind: TallyKind) -> Counter[str]:
        summed = select(tallies.c.id, func.sum(tallies.c["count"])).filter_by(kind=kind).group_by("id")
        return Counter(dict(self._sql.execute(summed).all()))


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
