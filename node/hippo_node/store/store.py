"""Opening a project's store, and its transactions."""

import math
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock
from sqlalchemy import ColumnElement, select

from hippo_engine.adoption import is_adopted
from hippo_engine.database import SqliteDatabase
from hippo_engine.embedding import Model
from hippo_engine.search import SearchIndex
from hippo_node.store.schema import memories
from hippo_node.store.transaction import Transaction
from hippo_peer.views import Progress
from hippo_proto.errors import RefusedError
from hippo_proto.files import private_folder
from hippo_proto.project import Project
from hippo_proto.settings import Settings, load_settings

FILE_NAME = "memories.db"
MIGRATIONS = Path(__file__).with_name("migrations")
ADOPTION_CACHE_SECONDS = 30


class Store:
    """Any number of threads and processes may have one store open."""

    def __init__(self, project: Project, home: Path, model: Model, folder: Path | None = None) -> None:
        self.project = project
        self.model = model
        self._home = home
        self._rehearsals = project.store / "rehearsal"
        self._adoption = -math.inf, False
        if not self.adopted:
            _refuse_links(project)
        self.db = SqliteDatabase((folder or project.store) / FILE_NAME, MIGRATIONS)
        self.index = SearchIndex(self.db, memories, model)

    @property
    def settings(self) -> Settings:
        return load_settings(self._home, self.project.store if self.adopted else None)

    @property
    def adopted(self) -> bool:
        """Asking git takes as long as a search, so the answer may be some seconds old."""
        asked_at, answer = self._adoption
        if time.monotonic() - asked_at > ADOPTION_CACHE_SECONDS:
            self._adoption = time.monotonic(), (answer := is_adopted(self.project, self._home))
        return answer

    @contextmanager
    def read(self, now: datetime) -> Iterator[Transaction]:
        with self.db.read() as connection:
            yield Transaction(connection, self.index, now, self.settings.decay, self.adopted)

    @contextmanager
    def write(self, now: datetime) -> Iterator[Transaction]:
        with self.db.write() as connection:
            tx = Transaction(connection, self.index, now, self.settings.decay, self.adopted)
            yield tx
            tx.flush()

    def batches(
        self, now: datetime, where: ColumnElement[bool], progress: Progress, stage: str, size: int = 200
    ) -> Iterator[Sequence[int]]:
        """The docs that match now, a few at a time, so that long work holds the write lock only briefly."""
        with self.read(now) as tx:
            docs = sorted(tx.sql.scalars(select(memories.c.doc).where(where)))
        for start in range(0, len(docs), size):
            progress(stage, start, len(docs))
            yield docs[start : start + size]

    @contextmanager
    def long_job(self, *, dry_run: bool) -> Iterator["Store"]:
        """The store to run a sleep, an import or the like on, one at a time. Ordinary reads and writes go on.

        A dry run gets a throwaway copy, so that it predicts the real run by being the same code.
        """
        with FileLock(self.project.store / "job.lock"):
            self.discard_rehearsal()
            if not dry_run:
                yield self
                return
            try:
                with closing(self._copy()) as copy:
                    yield copy
            finally:
                self.discard_rehearsal()

    def discard_rehearsal(self) -> None:
        """A killed dry run leaves its copy behind."""
        shutil.rmtree(self._rehearsals, ignore_errors=True)

    def close(self) -> None:
        self.db.close()

    def _copy(self) -> "Store":
        self.db.copy_to(private_folder(self._rehearsals) / FILE_NAME)
        return Store(self.project, self._home, self.model, self._rehearsals)


def _refuse_links(project: Project) -> None:
    """A stranger's link could lead our reads to another project's store, and our writes to any file."""
    for path in (project.store.parent, project.store, *project.store.rglob("*")):
        if path.is_symlink():
            raise RefusedError(f"{path} is a link, in a store that came from elsewhere. Delete it, or `hippo adopt`.")
