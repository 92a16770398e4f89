"""FAISS as a cache of the vectors in SQL: read-only mapped files, and a tail in memory for what came since.

Each file covers a fixed range of positions. So saving, erasing or repairing costs one file's work in a store of any
size, and processes share the mapped pages. A store may keep all its vectors in the tail while they are few, and then
never loads FAISS, which takes 14 MB.
"""

import logging
import mmap
import threading
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from hippo_engine.database import SqliteDatabase, quick_rows
from hippo_engine.embedding import DIMENSIONS, Vector
from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.runtime import has_runtime
from hippo_engine.search.tail import Tail

SEGMENT_SIZE = 16_384
MAX_TAIL = 512
READ_BATCH = 1024
# Half precision moves a cosine by about 0.00002, and fits five vectors on a database page in place of two.
STORED_TYPE = np.dtype("<f2")

log = logging.getLogger(__name__)


class _Segment(NamedTuple):
    """A row of `search_segments`, and the state of its file."""

    number: int
    through: int
    checksum: int
    stale: bool
    stamp: tuple[int, int] | None  # size and time, since reading a mapped file that was cut short kills the process


@dataclass(frozen=True)
class _Loaded:
    index: Any
    mapping: mmap.mmap | None  # what the index points into; None if the file was unusable


def decode(blobs: Sequence[bytes]) -> Vector:
    """Return stored vectors as the rows of a matrix."""
    return np.frombuffer(b"".join(blobs), STORED_TYPE).reshape(-1, DIMENSIONS).astype(np.float32)


class Segments:
    def __init__(self, db: SqliteDatabase, first_file_at: int = 0) -> None:
        self._db = db
        self._first_file_at = first_file_at
        self._folder = db.path.with_name(f"{db.path.name}-faiss")
        self._lock = threading.Lock()
        self._loaded: dict[_Segment, _Loaded] = {}
        self._tail = Tail()
        self._tail_through = 0
        self._version: object = None

    def search(
        self, connection: Connection, vector: Vector, count: int, only: NDArray[np.int64] | None = None
    ) -> tuple[NDArray[np.int64], Vector]:
        """The nearest docs and their rough cosines, best first. Some may have been removed since."""
        with self._lock:
            self._follow(connection)
            found = [*self._search_files(vector, count, only), self._tail.search(vector, count, only)]
        cosines, docs = (np.concatenate(parts) for parts in zip(*found, strict=True))
        best = np.argsort(-cosines, kind="stable")[:count]
        best = best[docs[best] >= 0]
        return docs[best], cosines[best]

    def mark_stale(self, connection: Connection, positions: list[int]) -> None:
        for number in {position // SEGMENT_SIZE for position in positions}:
            connection.exec_driver_sql("UPDATE search_segments SET stale = 1 WHERE number = ?", (number,))
        connection.exec_driver_sql("UPDATE search_state SET removals = removals + 1")

    def maintain(self) -> None:
        """Rewrite the files that are stale or damaged, and save the tail once it is long."""
        with self._db.read() as connection:
            due, strays = self._due(connection), self._strays(connection)
        for number in due:
            if not has_runtime():  # it cannot be rewritten, and may hold erased vectors
                self._path(number).unlink(missing_ok=True)
                continue
            # The write lock keeps a removal from slipping in between reading the vectors and saving them.
            with self._db.write() as connection:
                if number in self._due(connection):
                    self._save(connection, number)
        if strays:
            with self._db.write() as connection:
                for path in self._strays(connection):
                    path.unlink(missing_ok=True)

    def _search_files(
        self, vector: Vector, count: int, only: NDArray[np.int64] | None
    ) -> Iterator[tuple[Vector, NDArray[np.int64]]]:
        if not self._loaded:
            return
        faiss = _faiss()
        faiss.omp_set_num_threads(1)  # OpenMP keeps this setting for each thread
        selector = None if only is None else faiss.IDSelectorBatch(only)
        options = faiss.SearchParameters(sel=selector)
        for index in (loaded.index for loaded in self._loaded.values()):
            cosines, docs = index.search(vector[None], min(count, index.ntotal + 1), params=options)
            yield cosines[0], docs[0]

    def _follow(self, connection: Connection) -> None:
        segments = self._segments(connection)
        version = (segments, quick_rows(connection, "SELECT removals FROM search_state"))
        if version != self._version:
            self._loaded = {row: self._loaded.get(row) or self._load(connection, row) for row in segments}
            self._tail, self._tail_through = Tail(), segments[-1].through if segments else 0
            self._version = version
        self._tail_through = _fill(self._tail, connection, self._tail_through, 2**62)

    def _load(self, connection: Connection, segment: _Segment) -> _Loaded:
        faiss = _faiss()
        try:
            with self._path(segment.number).open("rb") as file:
                mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if zlib.crc32(mapping) != segment.checksum:
                raise ValueError("wrong checksum")
        except (OSError, ValueError) as error:
            # No warning: it may be newer than this reader's snapshot.
            log.info("FAISS file %d is unusable, and will be written again: %s", segment.number, error)
            index = _empty_index()
            _fill(index, connection, segment.number * SEGMENT_SIZE - 1, segment.through)
            return _Loaded(index, None)
        if not hasattr(faiss, "ZeroCopyIOReader"):  # 1.10, the last for macOS 13 on Apple silicon, must copy
            return _Loaded(faiss.deserialize_index(np.frombuffer(mapping, np.uint8)), mapping)
        # FAISS reads the very bytes that were checked, even if the file has been replaced since.
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(np.frombuffer(mapping, np.uint8)), len(mapping))
        return _Loaded(faiss.read_index(reader, faiss.IO_FLAG_MMAP_IFC), mapping)

    def _due(self, connection: Connection) -> list[int]:
        segments = self._segments(connection)
        with self._lock:
            unusable = {row for row, loaded in self._loaded.items() if loaded.mapping is None}
        due = {row.number for row in segments if row.stale or row.stamp is None or row in unusable}
        saved = segments[-1].through if segments else 0
        newest = connection.exec_driver_sql("SELECT max(position) FROM search_vectors").scalar() or 0
        if newest - saved > (min(MAX_TAIL, saved) if segments else self._first_file_at):
            due.update(range((saved + 1) // SEGMENT_SIZE, newest // SEGMENT_SIZE + 1))
        return sorted(due)

    def _strays(self, connection: Connection) -> set[Path]:
        """Find files left by a crash or by another database. They may hold erased vectors."""
        return set(self._folder.glob("*")) - {self._path(row.number) for row in self._segments(connection)}

    def _save(self, connection: Connection, number: int) -> None:
        first, last = number * SEGMENT_SIZE, (number + 1) * SEGMENT_SIZE - 1
        index = _empty_index()
        through = _fill(index, connection, first - 1, last)
        data = _faiss().serialize_index(index)
        private_folder(self._folder)
        with atomic_file(self._path(number)) as file:
            file.write(data)
        row = (number, max(through, 0), zlib.crc32(data))
        connection.exec_driver_sql("INSERT OR REPLACE INTO search_segments VALUES (?, ?, ?, 0)", row)

    def _segments(self, connection: Connection) -> list[_Segment]:
        rows = quick_rows(connection, "SELECT number, through, checksum, stale FROM search_segments ORDER BY number")
        return [_Segment._make((*row, _stamp(self._path(row[0])))) for row in rows]

    def _path(self, number: int) -> Path:
        return self._folder / f"{number}.faiss"


@cache
def _faiss() -> Any:
    """Return the FAISS module. Imported on first use, so that a write never pays for it."""
    import faiss

    return faiss


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _empty_index() -> Any:
    """Make an index with one byte for each dimension, over the whole range of a unit vector, so that nothing is learned
    or clipped.
    """
    faiss = _faiss()
    faiss.omp_set_num_threads(1)
    codes = faiss.IndexScalarQuantizer(DIMENSIONS, faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT)
    codes.train(np.array([[-1] * DIMENSIONS, [1] * DIMENSIONS], np.float32))
    return faiss.IndexIDMap(codes)


def _fill(index: Any, connection: Connection, after: int, through: int) -> int:
    """Add the vectors in this range of positions. Returns the last position added, or else `after`."""
    query = "SELECT position, doc, vector FROM search_vectors WHERE position > ? AND position <= ? ORDER BY position"
    while rows := quick_rows(connection, f"{query} LIMIT {READ_BATCH}", after, through):
        positions, docs, blobs = zip(*rows, strict=True)
        index.add_with_ids(decode(blobs), np.array(docs, np.int64))
        after = positions[-1]
    return after
