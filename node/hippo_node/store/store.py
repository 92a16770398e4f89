"""Opening a project's store, and its transactions."""

import math
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from hippo_engine.adoption import is_adopted
from hippo_engine.database import SqliteDatabase, read_only
from hippo_engine.embedding import Model
from hippo_engine.local.address import address_of
from hippo_engine.local.files import private_folder
from hippo_engine.local.project import Project
from hippo_engine.local.settings import Settings, load_settings
from hippo_engine.relocation import links_in
from hippo_engine.search import SearchIndex
from hippo_engine.search.segments import SEGMENT_SIZE
from hippo_node.caller import Caller
from hippo_node.store.tables import memories
from hippo_node.store.transaction import Transaction
from hippo_node.store.where import Condition
from hippo_proto.errors import NotFoundError, RefusedError, StoreError

FILE_NAME = "memories.db"
MIGRATIONS = Path(__file__).with_name("migrations")
MIRROR_FOLDER = "mirror"
ADOPTION_CACHE_SECONDS = 30
_BLANK_BYTES = 4096  # one page, which is what a program leaves that opens a missing database
_OPENED_FILE = "opened"  # shows that the folder has had a database


class Store:
    """A project's store, or the user's own. Any number of threads and processes may have it open."""

    def __init__(self, project: Project, home: Path, model: Model, folder: Path | None = None) -> None:
        """Open it. With `folder`, open a copy of the project's store that lies there."""
        self.project = project
        self.folder = folder or project.store
        self._settings_folder = project.store
        self.model = model
        self.home = home
        self.is_user_wide = project.root.is_relative_to(home)
        self.log_file = address_of(project, home).log
        self._this_thread = threading.local()
        self._dry_run_folder = self.folder / "rehearsal"
        self._adoption = -math.inf, False
        if not self.folder.is_dir():  # or opening the database would create it again, empty
            raise NotFoundError(f"The project at {project.root} was moved or deleted.")
        # A stranger's link could lead our reads to another project's store, and our writes to any file.
        if not self.adopted and (links := links_in(project.store)):
            raise RefusedError(
                f"{links[0]} is a link, in a store that came from elsewhere. Delete it, or `hippo adopt`."
            )
        if loss := lost_database(self.folder):
            raise StoreError(f"{loss} Nothing was changed. Run `hippo doctor`.")
        self.db = SqliteDatabase(self.folder / FILE_NAME, MIGRATIONS)
        with suppress(OSError):  # it may be read-only
            (self.folder / _OPENED_FILE).touch(mode=0o600, exist_ok=False)
        self.index = SearchIndex(self.db, memories, model, first_file_at=SEGMENT_SIZE)

    @property
    def settings(self) -> Settings:
        return load_settings(self.home, self._settings_folder if self.adopted else None)

    @property
    def adopted(self) -> bool:
        """Whether the user made or adopted it. Asking git is slow, so the answer may be some seconds old."""
        asked_at, answer = self._adoption
        if time.monotonic() - asked_at > ADOPTION_CACHE_SECONDS:
            self._adoption = time.monotonic(), (answer := is_adopted(self.project, self.home))
        return answer

    @contextmanager
    def read(self, now: datetime) -> Iterator[Transaction]:
        with self.db.read() as connection:
            yield Transaction(connection, self.db, self.index, now, self.settings.decay, self.adopted)

    @contextmanager
    def write(self, now: datetime) -> Iterator[Transaction]:
        with self.db.write() as connection:
            tx = Transaction(connection, self.db, self.index, now, self.settings.decay, self.adopted)
            yield tx
            tx.flush()
        if tx.changes.are_urgent:
            self._this_thread.has_urgent_changes = True

    def take_urgent_flag(self) -> bool:
        """Whether this thread has written changes that must not wait, since it last asked."""
        return bool(vars(self._this_thread).pop("has_urgent_changes", False))

    def batches(self, caller: Caller, condition: Condition, stage: str, size: int = 200) -> Iterator[Sequence[int]]:
        """Yield the docs that match now, a few at a time, so that long work holds the write lock only briefly."""
        with self.read(caller.now) as tx:
            docs = tx.memories.docs(condition)
        for start in range(0, len(docs), size):
            caller.progress(stage, start, len(docs))
            yield docs[start : start + size]

    @contextmanager
    def long_job(self, *, dry_run: bool) -> Iterator["Store"]:
        """The store to run a sleep, an import or the like on, one at a time. Ordinary reads and writes go on.

        A dry run gets a throwaway copy, so that it predicts the real run by being the same code.
        """
        with FileLock(self.folder / "job.lock"):
            self.discard_dry_run_copy()
            if not dry_run:
                yield self
                return
            try:
                with closing(self._copy()) as copy:
                    yield copy
            finally:
                self.discard_dry_run_copy()

    def discard_dry_run_copy(self) -> None:
        """Delete the copy that a dry run has made, or that a killed one left behind."""
        shutil.rmtree(self._dry_run_folder, ignore_errors=True)

    def worktree_of(self, checkout: Path) -> str:
        return self.project._replace(checkout=checkout).worktree

    def close(self) -> None:
        self.db.close()

    def _copy(self) -> "Store":
        self.db.copy_to(private_folder(self._dry_run_folder) / FILE_NAME)
        return Store(self.project, self.home, self.model, self._dry_run_folder)


def lost_database(folder: Path) -> str | None:
    """A sentence, if the folder once had a database and it is now missing or empty. SQLite would start a new one."""
    path = folder / FILE_NAME
    if not (folder / _OPENED_FILE).exists() and not (folder / MIRROR_FOLDER).exists():
        return None
    if not path.exists():
        return f"The store is damaged: {path} is missing."
    is_empty = path.stat().st_size == 0
    if 0 < path.stat().st_size <= _BLANK_BYTES:
        with suppress(sqlite3.Error), closing(read_only(path)) as connection:
            is_empty = not connection.execute("SELECT 1 FROM sqlite_schema").fetchone()
    return f"The store is damaged: {path} is empty." if is_empty else None
