"""One transaction on a store: all that can be read and written in it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from typing import TypeVar

from sqlalchemy import Connection, bindparam, select

from hippo_engine.database import SqliteDatabase, among
from hippo_engine.search import SearchIndex
from hippo_engine.use_days import calendar
from hippo_node.store import meta, tables
from hippo_node.store.changes import Changes
from hippo_node.store.history import AuditLog, LearnedCommits, Tallies, Tombstones
from hippo_node.store.imports import Imports
from hippo_node.store.memories import Memories
from hippo_node.store.meta import Key
from hippo_node.store.pairs import Conflicts, Recurrences
from hippo_node.store.sessions import Sessions
from hippo_node.store.share_log import ShareLog
from hippo_node.store.tables import Rows, memories, second_vectors
from hippo_node.store.where import Condition
from hippo_node.store.work import SavedWork

T = TypeVar("T")

KEPT_CALLS = 64
VECTORS_A_READ = 1024
_GET_META = select(tables.meta.c.value).where(tables.meta.c.key == bindparam("key"))
_SET_META = tables.meta.insert().prefix_with("OR REPLACE")


class Transaction:
    def __init__(
        self, sql: Connection, db: SqliteDatabase, index: SearchIndex, now: datetime, decay: str, adopted: bool
    ) -> None:
        self._sql = sql
        self.now = now
        self.decay = decay
        self.adopted = adopted  # whether the store's text may reach an agent unasked
        self.calendar = cache(lambda: calendar(sql, now, decay))
        self.changes = Changes(sql, now, db.request_scrub)
        self.memories = Memories(sql, now, index, self.changes, self.calendar)
        self.conflicts = Conflicts(sql, now)
        self.recurrences = Recurrences(sql, now)
        self.audit = AuditLog(sql, now)
        self.tallies = Tallies(sql, now)
        self.tombstones = Tombstones(sql, now)
        self.commits = LearnedCommits(sql, now)
        self.share_log = ShareLog(sql, now)
        self.sessions = Sessions(sql, now)
        self.work = SavedWork(sql, now)
        self.imports = Imports(sql, now)
        self.second_vectors = SecondVectors(sql, now)

    def get_meta(self, key: Key[T]) -> T:
        stored = self._sql.scalar(_GET_META, {"key": key.name})
        return key.load(stored) if stored else key.default

    def set_meta(self, key: Key[T], value: T) -> None:
        self._sql.execute(_SET_META, {"key": key.name, "value": meta.as_json(value)})

    def once(self, call_id: str, work: Callable[[], T]) -> T:
        """Do work that adds up, unless it was done under this id. A client sends a call again if the node dies."""
        done = self.get_meta(meta.RECENT_CALLS)
        if call_id not in done:
            done = dict([*done.items(), (call_id, work())][-KEPT_CALLS:])
            self.set_meta(meta.RECENT_CALLS, done)
        result: T = done[call_id]
        return result

    @contextmanager
    def undone_if(self, undo: bool) -> Iterator[None]:
        """Run a block, and roll its writes back if `undo` is true."""
        with self._sql.begin_nested() as attempt:
            yield
            self.flush()
            if undo:
                attempt.rollback()

    def flush(self) -> None:
        self.memories.flush()
        self.changes.flush()


class SecondVectors(Rows):
    """The vectors of an optional second embedding model, as bytes."""

    def read(self, model: str, condition: Condition) -> Iterator[dict[str, bytes]]:
        """Yield those of the memories that match, by id, a batch at a time."""
        chosen = select(memories.c.id, second_vectors.c.vector).join(memories)
        for rows in self._sql.execute(chosen.where(second_vectors.c.model == model, condition)).partitions(
            VECTORS_A_READ
        ):
            yield dict(rows)

    def save(self, model: str, by_doc: Mapping[int, bytes]) -> None:
        """Store them, except for a memory that was forgotten meanwhile."""
        present = self._sql.scalars(select(memories.c.doc).where(among(memories.c.doc, by_doc)))
        if rows := [{"doc": doc, "model": model, "vector": by_doc[doc]} for doc in present]:
            self._sql.execute(second_vectors.insert().prefix_with("OR REPLACE"), rows)
