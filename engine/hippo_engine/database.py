"""SQLite set up for many processes, durable writes and real erasure."""

import errno
import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from json import dumps
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout
from sqlalchemy import (
    ColumnElement,
    Connection,
    Dialect,
    QueuePool,
    Select,
    Text,
    TypeDecorator,
    create_engine,
    func,
    literal_column,
    select,
)
from sqlalchemy.exc import DBAPIError

from hippo_engine import migrations
from hippo_engine.local.clock import format_time
from hippo_engine.local.files import private_folder
from hippo_proto.errors import StoreError, UnavailableError

_NETWORK = ("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "ceph", "glusterfs", "lustre", "sshfs", "rclone")
# How a container or a virtual machine reaches its host.
_GUEST = ("9p", "drvfs", "virtiofs", "vboxsf", "vmhgfs-fuse", "prl_fs", "grpcfuse", "osxfs", "fakeowner")

BUSY_SECONDS = 60
CHECKPOINT_WAIT_MS = 2000
MAX_PARAMETERS = 16
LOCK_POLL_SECONDS = 0.002
_LISTED: Select[Any] = select(literal_column("value"))
_PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, a plain fsync stops at the drive's cache
    "secure_delete = ON",
    "foreign_keys = ON",
    "trusted_schema = OFF",
)

_ADVICE = {
    sqlite3.SQLITE_FULL: "cannot grow, because the disk is full. Nothing was written. Free some space and try again",
    sqlite3.SQLITE_READONLY: "is read-only here. Nothing was written. Check its permissions, or leave the sandbox",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that it exists and that you may write to its folder",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check the disk and its free space",
    sqlite3.SQLITE_CORRUPT: "is damaged, and was left as it is. Run `hippo doctor`",
    sqlite3.SQLITE_NOTADB: "is not a database, and was left as it is. Run `hippo doctor`",
}


def shared_volume(folder: Path) -> str | None:
    """The kind of file system that the folder is on, if it is such a one."""
    above = {str(path) for path in (folder.resolve(), *folder.resolve().parents)}
    mounts = [mount for mount in psutil.disk_partitions(all=True) if mount.mountpoint in above]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)  # a later mount hides one
    kind = nearest.fstype.lower().removeprefix("fuse.") if nearest else ""
    return kind if kind in _NETWORK + _GUEST else None


class Time(TypeDecorator[datetime]):
    """A UTC time, stored as ISO 8601 text so that it sorts and reads well."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        return format_time(value) if value else None

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime | None:
        return datetime.fromisoformat(value) if value else None


def among(column: ColumnElement[Any], values: Iterable[int | str]) -> ColumnElement[bool]:
    """Build `column IN (values)` for a list of any length. A long one goes as a single parameter."""
    if len(listed := list(values)) <= MAX_PARAMETERS:
        return column.in_(listed)
    return column.in_(_LISTED.select_from(func.json_each(dumps(listed))))


def quick_rows(connection: Connection, query: str, *parameters: object) -> list[Any]:
    """Run a small query on the driver itself, in a tenth of the time that SQLAlchemy takes to wrap its result."""
    driver: Any = connection.connection.driver_connection
    rows: list[Any] = driver.execute(query, parameters).fetchall()
    return rows


def read_only(path: Path) -> sqlite3.Connection:
    """Open a database without writing to it, for a file that may be damaged, foreign or of another version."""
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=BUSY_SECONDS)


def damage(path: Path) -> str | None:
    """The first fault in a database's tables, if there is one. It reads the whole file."""
    try:
        with closing(read_only(path)) as connection:
            # Table by table, since newer SQLite counts a bad full-text index too, which loses nothing.
            plain = "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
            for (name,) in connection.execute(plain).fetchall():
                (verdict,) = connection.execute("SELECT * FROM pragma_integrity_check(?)", [name]).fetchone()
                if verdict != "ok":
                    return str(verdict).splitlines()[-1]
    except sqlite3.Error as error:
        return str(error)
    return None


class SqliteDatabase:
    """One database file, created if need be and migrated to the newest of `scripts`. Safe across threads."""

    def __init__(self, path: Path, scripts: Path) -> None:
        self.path = path
        self._scrub_marker = path.with_name(f"{path.name}-scrub")
        # Threads queue here, because a lock on a file is polled for, which can starve a writer.
        self._thread_lock = threading.RLock()
        self._process_lock = FileLock(path.with_name(f"{path.name}-lock"), timeout=BUSY_SECONDS)
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
            json_deserializer=lambda text: [] if text == "[]" else json.loads(text),  # as most of a row's lists are
        )
        with self._plain_errors():
            self._migrate(scripts)
        self._inode = path.stat().st_ino

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot, which no writer blocks."""
        with self._plain_errors(), self._engine.connect() as connection:
            quick_rows(connection, "BEGIN")  # the pool rolls it back
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk once the block ends. Not re-entrant."""
        with self._sole_writer(), self._plain_errors(), self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def request_scrub(self) -> None:
        """Call inside the transaction that deletes private text. The request outlives a crash."""
        self._scrub_marker.touch()

    @property
    def scrub_pending(self) -> bool:
        return self._scrub_marker.exists()

    def scrub(self) -> bool:
        """Rid the files of deleted text, if that was requested. False if a reader is in the way: call again later.

        `secure_delete` alone misses the stale copies that moving a row between pages leaves behind,
        so the file is rewritten.
        """
        if not self.scrub_pending:
            return True
        with self._sole_writer(), self._plain_errors(), closing(self._connect()) as connection:
            if not self.scrub_pending:  # another process has just done it
                return True
            self._rewrite(connection)
            connection.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
            blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not blocked:
                self._scrub_marker.unlink()
        return not self.scrub_pending

    @property
    def replaced(self) -> bool:
        """Whether the file that was opened has since been moved, deleted, emptied or swapped for another."""
        try:
            status = self.path.stat()
            return status.st_ino != self._inode or status.st_size == 0
        except OSError:
            return True

    def copy_to(self, path: Path) -> None:
        """A consistent copy of what is committed, made while others read and write."""
        path.touch(mode=0o600)
        with self._plain_errors(), closing(self._connect()) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")  # so that reading it leaves no files beside it

    def backups(self) -> list[Path]:
        """The copies that were set aside before a migration or a restore."""
        return sorted(self.path.parent.glob(f"{self.path.name}.*-*[0-9]"))

    def drop_upgrade_copies(self) -> None:
        """Delete the copies from before a migration. Unlike one from before a restore, they hold nothing else."""
        for path in self.path.parent.glob(f"{self.path.name}.format-*[0-9]"):
            path.unlink(missing_ok=True)

    def choose_journal(self) -> None:
        """A write-ahead log, with which readers never wait, except on a file system where that is unsafe."""
        with closing(self._connect()) as connection:
            connection.execute(f"PRAGMA journal_mode = {'DELETE' if shared_volume(self.path.parent) else 'WAL'}")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _sole_writer(self) -> Iterator[None]:
        """Keep every other connection from writing or checkpointing.

        SQLite's own lock ends before the checkpoint that follows a commit. Before 3.51.3, a write at that instant can
        corrupt the file (https://sqlite.org/wal.html#walresetbug), and Python uses whichever SQLite it finds.
        """
        with self._thread_lock:
            try:
                held = self._process_lock.acquire(poll_interval=LOCK_POLL_SECONDS)
            except Timeout:
                raise UnavailableError(f"Another process is holding {self.path}. Try again later.") from None
            except OSError as error:
                code = sqlite3.SQLITE_FULL if error.errno == errno.ENOSPC else sqlite3.SQLITE_READONLY
                raise StoreError(f"{self.path} {_ADVICE[code]}.") from error
            with held:
                yield

    def _rewrite(self, connection: sqlite3.Connection) -> None:
        indexes = "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5(%'"
        for (name,) in connection.execute(indexes).fetchall():
            connection.execute(f"""INSERT INTO "{name}"("{name}") VALUES ('optimize')""")
        connection.execute("VACUUM")

    def _connect(self) -> sqlite3.Connection:
        # SQLite cannot read in a folder where it may not make its log, unless it is told that nobody writes.
        is_frozen = not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists()
        uri = f"{self.path.absolute().as_uri()}?{'mode=ro&immutable=1' if is_frozen else 'mode=rw'}"
        connection = sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _migrate(self, scripts: Path) -> None:
        if not self.path.exists():
            private_folder(self.path.parent)
            self.path.touch(mode=0o600)
        with self.read() as connection:
            revision = migrations.stored_revision(connection)
            has_log = connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        is_current = migrations.is_current(revision, scripts, str(self.path))
        if is_current and not (has_log and shared_volume(self.path.parent)):
            return
        self._engine.dispose()  # an open connection would keep the journal mode from changing
        with self._sole_writer():  # SQLite does not wait its turn to change the journal mode
            self.choose_journal()
            with self.write() as connection:
                if revision and not is_current and migrations.stored_revision(connection) == revision:
                    self.copy_to(self.path.with_name(f"{self.path.name}.format-{revision}"))
                migrations.upgrade(connection, scripts)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_BUSY:
                raise UnavailableError(f"Another process is holding {self.path}. Try again later.") from error
            if code in _ADVICE:
                raise StoreError(f"{self.path} {_ADVICE[code]}.") from error
            raise
