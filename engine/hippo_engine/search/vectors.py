"""The vectors in SQL, which are the truth: how they get there, and their neighbours with FAISS as a guide."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, Table, delete, select, text

from hippo_engine.database import BUSY_SECONDS, SqliteDatabase, among, quick_rows
from hippo_engine.embedding import Model, Vector
from hippo_engine.local.runtime import has_runtime
from hippo_engine.search.segments import STORED_TYPE, Segments, decode
from hippo_engine.search.tables import passes, search_backlog, search_vectors

# FAISS's rough cosines are off by 0.0023 (standard deviation), so this is over eight deviations.
ROUGH_ERROR = 0.02
# When a filter has turned down this many of the nearest, it is quicker to list what it allows.
MAX_REJECTED = 800
EMBEDDING_BATCH = 64
_VECTORS_OF = "SELECT doc, vector FROM search_vectors WHERE doc IN (SELECT value FROM json_each(?))"

KnownVectors = Callable[[list[str]], Mapping[str, Vector]]  # those of the texts that this model has embedded before


class Neighbour(NamedTuple):
    doc: int
    cosine: float
    vector: Vector


class Vectors:
    def __init__(self, db: SqliteDatabase, documents: Table, model: Model, first_file_at: int = 0) -> None:
        self._db = db
        self._documents = documents
        self._model = model
        self.segments = Segments(db, first_file_at)

    def enqueue(self, connection: Connection, docs: Iterable[int]) -> None:
        statement = "INSERT OR IGNORE INTO search_backlog SELECT ? EXCEPT SELECT doc FROM search_vectors WHERE doc = ?"
        connection.exec_driver_sql(statement, [(doc, doc) for doc in docs])

    def remove(self, connection: Connection, docs: list[int]) -> None:
        connection.execute(delete(search_backlog).where(among(search_backlog.c.doc, docs)))
        removal = delete(search_vectors).where(among(search_vectors.c.doc, docs)).returning(search_vectors.c.position)
        self.segments.mark_stale(connection, list(connection.scalars(removal)))

    def backlog(self, connection: Connection) -> int:
        counting = "count(*) FROM search_backlog" if self._current(connection) else "documents FROM search_state"
        count: int = quick_rows(connection, f"SELECT {counting}")[0][0]
        return count

    def embedded_through(self, connection: Connection) -> int:
        if not self._current(connection):
            return 0
        query = "SELECT coalesce((SELECT min(doc) - 1 FROM search_backlog), (SELECT max(doc) FROM search_vectors), 0)"
        doc: int = connection.exec_driver_sql(query).scalar_one()
        return doc

    def catch_up(self, limit: int, known: KnownVectors | None) -> int:
        done = 0
        while done < limit and self._model.ready:
            try:
                with FileLock(self._db.path.with_name(f"{self._db.path.name}-embed"), BUSY_SECONDS, mode=0o600):
                    embedded = self._embed(min(EMBEDDING_BATCH, limit - done), known)
            except Timeout:  # another process is doing the work
                break
            if not embedded:
                break
            done += embedded
        return done

    def get(self, connection: Connection, docs: Sequence[int]) -> dict[int, Vector]:
        return self._read(connection, docs, None) if docs and self._current(connection) else {}

    def nearest(
        self,
        connection: Connection,
        vector: Vector,
        min_cosine: float,
        limit: int,
        where: ColumnElement[bool] | None,
    ) -> list[Neighbour]:
        """Find the nearest vectors that pass a filter.

        FAISS proposes half as many again as are wanted, and more while the filter turns them down.
        Near ties beyond those are not settled, which would mean reading every member of a crowd of similar texts.
        """
        if limit <= 0 or not has_runtime() or not self._current(connection):
            return []
        found: list[Neighbour] = []
        seen: set[int] = set()
        exact = vector.astype(np.float64)
        count, allowed = limit + limit // 2 + 4, None
        while True:
            docs, rough = self.segments.search(connection, vector, count, allowed)
            if unseen := set(docs[rough >= min_cosine - ROUGH_ERROR].tolist()) - seen:
                seen |= unseen
                stored = self._read(connection, unseen, where)
                found += [Neighbour(doc, _cosine(exact, other), other) for doc, other in stored.items()]
                found.sort(key=lambda each: (-each.cosine, each.doc))
                found = [each for each in found[:limit] if each.cosine >= min_cosine]
            if len(found) == limit or len(docs) < count or rough[-1] < min_cosine - ROUGH_ERROR:
                return found
            if allowed is None and where is not None and count >= MAX_REJECTED:
                allowed = np.array(connection.scalars(select(self._documents.c.doc).where(where)).all(), np.int64)
            else:
                count *= 4

    def _read(
        self, connection: Connection, docs: Iterable[int], where: ColumnElement[bool] | None
    ) -> dict[int, Vector]:
        listed = json.dumps(list(docs))
        if where is None:
            blobs = dict(quick_rows(connection, _VECTORS_OF, listed))
        else:
            blobs = dict(connection.execute(_listed_vectors(self._documents, where), {"listed": listed}).all())
        return dict(zip(blobs, decode(list(blobs.values())), strict=True))

    def _current(self, connection: Connection) -> bool:
        """Whether the stored vectors are this model's. Another model's are never used."""
        return bool(quick_rows(connection, "SELECT model FROM search_state") == [(self._model.name,)])

    def _embed(self, limit: int, known: KnownVectors | None) -> int:
        with self._db.read() as connection:
            current = self._current(connection)
        if not current:
            self._start_over()
        waiting = select(search_backlog.c.doc).order_by(search_backlog.c.doc).limit(limit)
        number, content = self._documents.c.doc, self._documents.c.content
        with self._db.read() as connection:
            texts = connection.execute(select(number, content).where(number.in_(waiting)).order_by(number)).all()
        ready = known([row.content for row in texts]) if known and texts else {}
        rows = [
            (vector.astype(STORED_TYPE).tobytes(), doc)
            for doc, text in texts
            if (vector := ready[text] if text in ready else self._model.embed(text)) is not None
        ]
        if rows:
            with self._db.write() as connection:
                # A document that was removed meanwhile has left the backlog, and so gets no vector.
                statement = "INSERT INTO search_vectors (vector, doc) SELECT ?, doc FROM search_backlog WHERE doc = ?"
                connection.exec_driver_sql(statement, rows)
                connection.exec_driver_sql("DELETE FROM search_backlog WHERE doc = ?", [row[1:] for row in rows])
        return len(rows)

    def _start_over(self) -> None:
        with self._db.write() as connection:
            connection.exec_driver_sql("INSERT OR IGNORE INTO search_backlog SELECT doc FROM search_vectors")
            connection.exec_driver_sql("DELETE FROM search_vectors")
            connection.exec_driver_sql("DELETE FROM search_segments")
            connection.exec_driver_sql(
                "UPDATE search_state SET model = ?, removals = removals + 1", (self._model.name,)
            )


@lru_cache(maxsize=8)  # building it takes longer than running it, and sleep asks under one filter many times
def _listed_vectors(documents: Table, where: ColumnElement[bool]) -> Select[int, bytes]:
    listed = text("search_vectors.doc IN (SELECT value FROM json_each(:listed))")
    query = select(search_vectors.c.doc, search_vectors.c.vector).where(listed)
    return query.where(passes(search_vectors.c.doc, documents, where))


def _cosine(first: NDArray[np.float64], second: Vector) -> float:
    """Compute a cosine in double precision and rounded, so that the order in which a processor adds does not show."""
    return round(float(first.dot(second)), 6)
