"""All that one node has open, and the circumstances of one call."""

import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hippo_engine.embedding import Model
from hippo_engine.use_days import record_use
from hippo_node.memory.model import AGENT, PERSON, Memory
from hippo_node.profile import Profiler
from hippo_node.profile.machine import profiler_of
from hippo_node.store.store import Store
from hippo_node.store.transaction import digest, no_such_memory
from hippo_peer.identity.projects import project_ref
from hippo_peer.library.library import Library
from hippo_peer.library.reading import Reader
from hippo_peer.views import Progress, ProjectRef
from hippo_proto.errors import HippoError, RefusedError, StoreError
from hippo_proto.project import Project, has_user_project, user_project
from hippo_proto.registry import register

ORIGIN_CACHE_SECONDS = 30


class Workspace:
    """A project's store, with its home's two: the user's own notes and the global store."""

    def __init__(
        self, project: Project, home: Path, model: Model, credential: str | None = None, copy: Path | None = None
    ) -> None:
        self.home = home
        self.model = model
        self.store = Store(project, home, model, copy)
        self.has_upkeep = False  # whether a background thread looks after it
        self.upkeep_error = ""
        self._credential = credential
        self._lock = threading.RLock()
        self._user_store = self.store if project.root.is_relative_to(home) else None
        self._library: Library | None = None
        self._profilers: dict[Path, Profiler] = {}
        self._refs: dict[str, tuple[float, ProjectRef]] = {}

    def user_store(self) -> Store:
        with self._lock:
            self._user_store = self._user_store or Store(user_project(self.home), self.home, self.model)
            return self._user_store

    def stores(self) -> list[Store]:
        """The project's store, then the user's if there is one."""
        if self._user_store is self.store or not has_user_project(self.home):
            return [self.store]
        return [self.store, self.user_store()]

    def is_user_wide(self, store: Store) -> bool:
        return store.project.root.is_relative_to(self.home)

    @property
    def library(self) -> Library:
        with self._lock:
            if self._library is None:
                try:
                    if not self.is_user_wide(self.store):
                        register(self.store.project, self.home)
                    self._library = Library.open(self.home, self.model, self._credential)
                except OSError as error:
                    raise StoreError(f"{self.home} cannot be written ({error.strerror}). Check HIPPO_HOME.") from error
            return self._library

    @property
    def open_library(self) -> Library | None:
        return self._library

    def ref(self, project: Project, *, fresh: bool = False) -> ProjectRef:
        """Reading the git origin takes as long as a search, so readers may get one that is some seconds old."""
        read_at, ref = self._refs.get(project.id, (0.0, None))
        if ref is None or fresh or time.monotonic() - read_at > ORIGIN_CACHE_SECONDS:
            ref = project_ref(project)
            self._refs[project.id] = time.monotonic(), ref
        return ref

    def profiler(self, checkout: Path) -> Profiler:
        with self._lock:
            if checkout not in self._profilers:
                self._profilers = {path: kept for path, kept in self._profilers.items() if path.exists()}
                self._profilers[checkout] = profiler_of(self.store.project._replace(checkout=checkout))
            return self._profilers[checkout]

    @property
    def replaced(self) -> bool:
        """Whether a database was moved, deleted or restored under us, so that this process should give way."""
        opened = (self.store.db, self._user_store and self._user_store.db, self._library)
        return any(part.replaced for part in opened if part)

    @property
    def erasure_pending(self) -> bool:
        return any(part.db.scrub_pending for part in (self.store, self._user_store, self._library) if part)

    def tidy(self) -> None:
        """Finish pending erasures, and save the indexes that are due."""
        for store in self.stores():
            store.db.scrub()
            store.index.maintain()
        if self._library:
            self._library.tidy()

    def close(self) -> None:
        for part in {self.store, self._user_store, self._library}:
            if part:
                part.close()


@dataclass
class Call:
    """The first argument of every use case."""

    workspace: Workspace
    now: datetime
    checkout: Path
    session: str = ""
    progress: Progress = lambda stage, done, total: None
    notices: list[str] = field(default_factory=list)
    id: str = field(default_factory=lambda: os.urandom(8).hex())  # the same when a client sends the call again
    by_agent: bool = False

    @property
    def store(self) -> Store:
        return self.workspace.store

    @property
    def writer(self) -> str:
        """Who writes the text that this call brings."""
        return AGENT if self.by_agent else PERSON

    @property
    def worktree(self) -> str:
        return self.store.project._replace(checkout=self.checkout).worktree

    def new_id(self, prefix: str = "mem") -> str:
        """An id for the memory that this call writes, which is the same if the call is made again."""
        return f"{prefix}_{digest(self.id)[:12]}"

    def store_for(self, user_wide: bool) -> Store:
        return self.workspace.user_store() if user_wide else self.store

    def notice(self, warning: str) -> None:
        if warning not in self.notices:
            self.notices.append(warning)

    def locate(self, id: str) -> tuple[Store, Memory] | None:
        """A memory of the project or of the user, by id or prefix."""
        for store in self.workspace.stores():
            with store.read(self.now) as tx:
                if memory := tx.lookup(id.strip()):
                    return store, memory
        return None

    def require(self, id: str) -> tuple[Store, Memory]:
        if found := self.locate(id):
            return found
        if self.reader().pattern(id):
            raise RefusedError(f"{id} is another project's lesson. You can inspect, forget or give it an outcome.")
        raise no_such_memory(id)

    def reader(self) -> Reader:
        """The global store, up to date, as this project may see it."""
        ref = self.workspace.ref(self.store.project)
        return Reader(self.workspace.library, ref, self.now, self.store.settings.decay)

    def reader_if_any(self) -> Reader | None:
        """For work that can go on without the global store, as in a sandbox that hides the home."""
        try:
            return self.reader()
        except (HippoError, OSError) as error:
            self.notice(f"Global lessons are left out: {error}")
            return None

    def count_as_use(self) -> None:
        """Today is a day on which memories fade: for this project, and for this machine."""
        record_use(self.store.db, self.now.date())
        with suppress(HippoError):  # a sandbox may forbid writing to the home
            for store in self.workspace.stores()[1:]:
                record_use(store.db, self.now.date())
            record_use(self.workspace.library.db, self.now.date())
