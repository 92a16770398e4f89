"""A private copy of a hippo-memory database. SQLite never opens the original, since even a reader writes beside it."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from hippo_engine.local.clock import parse_time
from hippo_engine.local.files import private_folder
from hippo_engine.local.text import printable
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError, UnavailableError
from hippo_proto.limits import MAX_IMPORT_BYTES

FILE_NAME = "hippo.db"
COPY_ATTEMPTS = 3
_ALWAYS_THERE = {"id", "content", "created", "last_retrieved", "half_life_days", "tags_json"}


class Row:
    """A row of an old store.

    SQLite lets any column hold any type, and older schemas lack columns, which then read as empty.
    """

    def __init__(self, values: sqlite3.Row) -> None:
        self._values = dict(values)

    def has(self, column: str) -> bool:
        return column in self._values

    def optional(self, column: str) -> str | None:
        value = self._values.get(column)
        if isinstance(value, bytes):
            return value.decode(errors="surrogateescape")
        return None if value is None else str(value)

    def text(self, column: str) -> str:
        return self.optional(column) or ""

    def number(self, column: str) -> float:
        value = self._values.get(column) or 0
        if isinstance(value, int | float) and abs(value) < 2**53:
            return value
        raise InvalidInputError(f"Its {column} is not a number.")

    def time(self, column: str) -> datetime:
        return parse_time(self.text(column), f"Its {column}")

    def texts(self, column: str) -> tuple[str, ...]:
        try:
            items = json.loads(self.text(column) or "[]")
        except (ValueError, RecursionError):
            items = None
        if not isinstance(items, list):
            raise InvalidInputError(f"Its {column} is not a JSON list.")
        return tuple(map(str, items))


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection
        self._tables = set(self.values("SELECT name FROM sqlite_master WHERE type = 'table'"))

    def columns(self, table: str) -> set[str]:
        return set(self.values("SELECT name FROM pragma_table_info(?)", table))

    def count(self, table: str) -> int:
        return int(self.values(f"SELECT count(*) FROM {table}")[0]) if table in self._tables else 0

    def rows(self, table: str) -> Iterator[Row]:
        return map(Row, self._sql.execute(f"SELECT * FROM {table}") if table in self._tables else ())

    def values(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self._sql.execute(query, parameters)]


def find_database(path: Path) -> Path:
    """Find hippo-memory's database from the database itself, its store, or the project around that."""
    for candidate in (path, path / FILE_NAME, path / ".hippo" / FILE_NAME):
        if candidate.is_file():
            return candidate.resolve()
    raise NotFoundError(f"There is no {FILE_NAME} in {printable(str(path))}. Give hippo-memory's .hippo folder.")


@contextmanager
def open_copy(file: Path, scratch: Path) -> Iterator[Database]:
    name, folder = printable(str(file)), scratch / "hippo-memory-copy"
    try:
        # The nameless database goes with the process, so a kill during the import leaves no unredacted text behind.
        with closing(sqlite3.connect("")) as nameless:
            try:
                with closing(sqlite3.connect(_copy(file, private_folder(folder)))) as copy:
                    copy.backup(nameless)
            finally:
                shutil.rmtree(folder, ignore_errors=True)
            nameless.row_factory = sqlite3.Row
            nameless.text_factory = lambda data: data.decode(errors="surrogateescape")
            database = Database(nameless)
            if not database.columns("memories") >= _ALWAYS_THERE:
                raise InvalidInputError(f"{name} is not a store of hippo-memory. Give its .hippo folder.")
            yield database
    except sqlite3.DatabaseError as error:
        raise InvalidInputError(
            f"{name} cannot be read as a store of hippo-memory ({error}). Give its .hippo folder, or a backup of it."
        ) from None


def _copy(file: Path, folder: Path) -> Path:
    """Copy a database with its write-ahead log, which holds the newest rows. The two must be from the same moment."""
    for _ in range(COPY_ATTEMPTS):
        before = _parts(file)
        if sum(size for size, _ in before.values()) > MAX_IMPORT_BYTES:
            raise LimitError(f"{printable(str(file))} is over the limit of {MAX_IMPORT_BYTES // 1024**3} GiB.")
        for stale in folder.iterdir():  # of the last attempt, or of a run that was killed
            stale.unlink()
        try:
            for part in before:
                shutil.copyfile(part, folder / part.name)
        except FileNotFoundError:  # the log goes when its last user leaves
            continue
        if _parts(file) == before:
            return folder / file.name
    raise UnavailableError("hippo-memory keeps writing to its store. Close the agents that use it, and try again.")


def _parts(file: Path) -> dict[Path, tuple[int, int]]:
    found = {part: part.stat() for part in file.parent.iterdir() if part.name in (file.name, f"{file.name}-wal")}
    return {part: (status.st_size, status.st_mtime_ns) for part, status in found.items()}
