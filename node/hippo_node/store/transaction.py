"""Reading and writing memories within one transaction, with the indexes and work lists kept in step."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from hippo_engine.database import among
from hippo_engine.decay import Calendar
from hippo_engine.search import SearchIndex
from hippo_engine.use_days import calendar
from hippo_node.memory.model import Memory
from hippo_node.store.schema import UNCOMPARED, audit, departures, lineage, memories, meta, mirror_queue
from hippo_proto.errors import InvalidInputError, NotFoundError

T = TypeVar("T")

MIRROR_PAGE_SIZE = 100
MIN_PREFIX_DIGITS = 4
RECENT_CALLS = 64
_DAY_SECONDS = 86_400
_FIELDS = tuple(field.name for field in fields(Memory))
_FIXED = ("doc", "id", "content", "parents")
_SELECT = select(*(memories.c[name] for name in _FIELDS), memories.c.idle_since)
_INSERT = memories.insert()
_UPDATE = memories.update().where(memories.c.doc == bindparam("row"))


class Transaction:
    """Work for the search index and the mirror is gathered until `flush`, since FTS5 is slow one row at a time."""

    def __init__(self, connection: Connection, index: SearchIndex, now: datetime, decay: str, adopted: bool) -> None:
        self.sql = connection
        self.now = now
        self.decay = decay
        self.adopted = adopted  # whether the store's text may reach an agent unasked
        self._index = index
        self._unindexed: dict[int, str] = {}
        self._unmirrored_pages: set[int] = set()

    @property
    def index(self) -> SearchIndex:
        """With all that this transaction has written."""
        self.flush()
        return self._index

    @cached_property
    def calendar(self) -> Calendar:
        return calendar(self.sql, self.now, self.decay)

    def find(
        self, *where: ColumnElement[bool], order: Sequence[ColumnElement[Any]] = (), limit: int | None = None
    ) -> list[Memory]:
        """In the order of writing, unless another is given."""
        statement = _SELECT.where(*where).order_by(*order or [memories.c.doc]).limit(limit)
        return [self._memory(row) for row in self.sql.execute(statement)]

    def by_doc(self, docs: Iterable[int]) -> dict[int, Memory]:
        listed = list(docs)
        return {memory.doc: memory for memory in self.find(among(memories.c.doc, listed))} if listed else {}

    def by_id(self, ids: Iterable[str]) -> list[Memory]:
        return self.find(among(memories.c.id, ids))

    def lookup(self, id: str) -> Memory | None:
        """By its id, or by a start that no other id has, with or without the `mem_` or `sem_`."""
        if found := self.by_id([id]):
            return found[0]
        if _is_too_short(id):
            return None
        for start in [id] if "_" in id else [f"mem_{id}", f"sem_{id}"]:
            found += self.find(memories.c.id.between(start, f"{start}~"), order=[memories.c.id], limit=2)
        if len(found) > 1:
            raise InvalidInputError(f"More than one memory's id starts with {id}. Give more of it.")
        return found[0] if found else None

    def get(self, id: str) -> Memory:
        if memory := self.lookup(id):
            return memory
        raise no_such_memory(id)

    def children(self, ids: Iterable[str]) -> list[Memory]:
        """The patterns made from any of these."""
        return self.find(memories.c.doc.in_(select(lineage.c.child).where(among(lineage.c.parent, ids))))

    def folded_into(self, ids: Iterable[str]) -> list[Memory]:
        """The duplicates that these stand for, and those that they stood for in turn."""
        found: dict[str, Memory] = {}
        while duplicates := self.find(among(memories.c.superseded_by, ids), memories.c.folded):
            ids = [memory.id for memory in duplicates if memory.id not in found]  # imported ones may form a circle
            found |= {memory.id: memory for memory in duplicates}
        return list(found.values())

    def still_shared(self, ids: Iterable[str]) -> list[str]:
        standing = select(departures.c.id).distinct().where(among(departures.c.id, ids)).filter_by(retracted=None)
        return list(self.sql.scalars(standing))

    def shared_with(self, id: str) -> Sequence[str]:
        """The names of the circles in which it stands."""
        return self.sql.scalars(select(departures.c.circle).filter_by(id=id, retracted=None)).all()

    def count(self, table: Table, *where: ColumnElement[bool]) -> int:
        return self.sql.scalar(select(func.count()).select_from(table).where(*where)) or 0

    def insert(self, memory: Memory) -> Memory:
        """For the write path alone: see `hippo_node.memory.admission`."""
        values = self._values(memory) | {name: getattr(memory, name) for name in _FIXED if name != "doc"}
        doc = self.sql.execute(_INSERT, values | {"digest": digest(memory.content)}).lastrowid
        memory = replace(memory, doc=doc)
        self.add_missing(lineage, [{"parent": parent, "child": doc} for parent in memory.parents])
        self.reindex(memory)
        self.remirror([doc])
        return memory

    def save(self, *changed: Memory, quietly: bool = False) -> None:
        """`quietly` is for changes of strength alone, which concern neither sharing nor the mirror."""
        if not changed:
            return
        due = {} if quietly else {"share_due": True}
        self.sql.execute(_UPDATE, [self._values(memory) | due | {"row": memory.doc} for memory in changed])
        if not quietly:
            self.remirror(memory.doc for memory in changed)

    def revive(self, memory: Memory) -> Memory:
        """Make it active and strong. If it was away, it has not met what was written since."""
        self.save(revived := memory.revived())
        if memory.state != "active" and not memory.folded:  # comparing a folded one again would only fold it again
            self.mark([memory.doc], compared=UNCOMPARED)
        return revived

    def mark(self, docs: Iterable[int], **work: object) -> None:
        """Put memories on, or take them off, one of sleep's work lists."""
        self.sql.execute(memories.update().where(among(memories.c.doc, docs)).values(work))

    def delete(self, docs: Sequence[int]) -> None:
        self.index.remove(self.sql, docs)
        self.sql.execute(memories.delete().where(among(memories.c.doc, docs)))
        self.remirror(docs)

    def reindex(self, memory: Memory) -> None:
        self._unindexed[memory.doc] = "\n".join((memory.content, *memory.tags, memory.error_signature))

    def remirror(self, docs: Iterable[int]) -> None:
        self._unmirrored_pages.update(doc // MIRROR_PAGE_SIZE for doc in docs)

    def flush(self) -> None:
        self._index.add(self.sql, list(self._unindexed.items()))
        self.add_missing(mirror_queue, [{"page": page} for page in self._unmirrored_pages])
        self._unindexed, self._unmirrored_pages = {}, set()

    def add_missing(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.sql.execute(table.insert().prefix_with("OR IGNORE"), rows)

    def audit(self, op: str, targets: Iterable[str], detail: str = "") -> None:
        if rows := [{"at": self.now, "op": op, "target": target, "detail": detail} for target in targets]:
            self.sql.execute(audit.insert(), rows)

    def noted(self, key: str) -> Any:
        return self.sql.scalar(select(meta.c.value).where(meta.c.key == key))

    def note(self, key: str, value: object) -> None:
        self.sql.execute(insert(meta).prefix_with("OR REPLACE"), {"key": key, "value": value})

    def once(self, key: str, work: Callable[[], T]) -> T:
        """For work that adds up. A client sends a call again if the node dies, and it may have been committed."""
        done: dict[str, T] = self.noted("recent_calls") or {}
        if key not in done:
            done[key] = work()
            self.note("recent_calls", dict(list(done.items())[-RECENT_CALLS:]))
        return done[key]

    def _memory(self, row: Row[*tuple[Any, ...]]) -> Memory:
        values = dict(zip(_FIELDS, row, strict=False))
        values["idle_days"] += self.calendar.days_since(row.idle_since)
        values.update(tags=tuple(row.tags), parents=tuple(row.parents))
        return Memory(**values)

    def _values(self, memory: Memory) -> dict[str, Any]:
        changing = {name: getattr(memory, name) for name in _FIELDS if name not in _FIXED}
        return changing | {"idle_since": self.now, "fades_after": fades_after(memory, self.now)}


def fades_after(memory: Memory, now: datetime) -> float | None:
    """Days of use pass no faster than the calendar's, but for the first, which may begin in a minute."""
    days_left = memory.days_left if memory.state == "active" else None
    return None if days_left is None else now.timestamp() + (days_left - 1) * _DAY_SECONDS


def digest(text: str) -> str:
    """Alike for texts that differ only in letter case, spacing or Unicode form."""
    return hashlib.sha256(" ".join(unicodedata.normalize("NFC", text).lower().split()).encode()).hexdigest()


def no_such_memory(id: str) -> NotFoundError:
    advice = f" The start of an id needs {MIN_PREFIX_DIGITS} digits." if _is_too_short(id) else ""
    return NotFoundError(f"No memory has the id {id[:80]!r}.{advice} `hippo list` and `hippo recall` show ids.")


def _is_too_short(id: str) -> bool:
    return len(id.split("_", 1)[-1]) < MIN_PREFIX_DIGITS
