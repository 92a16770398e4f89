"""The three stores that a node reads: the project's, the user's own, and the global store of shared lessons."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Generic, TypeVar

from hippo_engine.local.project import Project, has_user_project, user_project
from hippo_engine.use_days import record_use
from hippo_node.caller import Caller
from hippo_node.model import Memory
from hippo_node.store.store import Store
from hippo_peer.identity.projects import project_ref
from hippo_peer.library.library import Library
from hippo_peer.library.patterns import Pattern
from hippo_peer.library.reading import Reader
from hippo_peer.views import ProjectRef
from hippo_proto.errors import HippoError

T = TypeVar("T")

ORIGIN_CACHE_SECONDS = 30


class Lazy(Generic[T]):
    """Something that is opened on first use, once."""

    def __init__(self, open: Callable[[], T]) -> None:
        self._open = open
        self._lock = threading.Lock()
        self.opened: T | None = None

    def get(self) -> T:
        with self._lock:
            if self.opened is None:
                self.opened = self._open()
            return self.opened


class OwnStores:
    """The project's store, and the store of the user's own notes."""

    def __init__(self, project: Store, home: Path) -> None:
        self.project = project
        self._home = home
        self._user = Lazy(lambda: Store(user_project(home), home, project.model))

    def user(self) -> Store:
        """The user's store, which is created if need be."""
        return self.project if self.project.is_user_wide else self._user.get()

    def pick(self, user_wide: bool) -> Store:
        return self.user() if user_wide else self.project

    def all(self) -> list[Store]:
        """The project's store, then the user's if there is one."""
        if self.project.is_user_wide or not has_user_project(self._home):
            return [self.project]
        return [self.project, self.user()]

    def opened(self) -> list[Store]:
        return [self.project, *filter(None, [self._user.opened])]

    def locate(self, id: str, now: datetime) -> tuple[Store, Memory] | None:
        """Find a memory in either store, by its id or the start of it."""
        for store in self.all():
            with store.read(now) as tx:
                if memory := tx.memories.lookup(id.strip()):
                    return store, memory
        return None


class GlobalStore:
    """The lessons that have been shared with this machine. It gives no way to sign one."""

    def __init__(self, library: Lazy[Library], project: Store) -> None:
        self._library = library
        self._project = project
        self._refs: dict[str, tuple[float, ProjectRef]] = {}

    def reader(self, now: datetime, store: Store | None = None) -> Reader:
        """The lessons, up to date, as this project may see them, or as another of its stores may."""
        store = store or self._project
        return Reader(self._library.get(), self.ref(store.project), now, store.settings.decay)

    def reader_if_any(self, caller: Caller) -> Reader | None:
        """Return a reader, or None with a notice if the store cannot be opened, as in a sandbox."""
        try:
            return self.reader(caller.now)
        except (HippoError, OSError) as error:
            caller.notice(f"Shared lessons are left out: {error}")
            return None

    def pattern(self, id: str, now: datetime) -> Pattern | None:
        return self.reader(now).pattern(id)

    def ref(self, project: Project, *, fresh: bool = False) -> ProjectRef:
        """The project's id and git origin. Asking git is slow, so unless `fresh`, it may be some seconds old."""
        read_at, ref = self._refs.get(project.id, (0.0, None))
        if ref is None or fresh or time.monotonic() - read_at > ORIGIN_CACHE_SECONDS:
            ref = project_ref(project)
            self._refs[project.id] = time.monotonic(), ref
        return ref

    def count_day(self, now: datetime) -> None:
        record_use(self._library.get().db, now.date())


def count_day_of_use(stores: OwnStores, shared: GlobalStore, now: datetime) -> None:
    """Note that today is a day on which memories fade: for this project, and for this machine."""
    record_use(stores.project.db, now.date())
    with suppress(HippoError):  # a sandbox may forbid writing to the home
        for store in stores.all()[1:]:
            record_use(store.db, now.date())
        shared.count_day(now)
