"""The one queue that follows what writes have changed: retractions, erasures, mirror pages and vectors.

A retraction or an erasure is followed before its call returns. The rest is done in the background.
"""

from dataclasses import dataclass
from datetime import datetime

from hippo_node.caller import Caller
from hippo_node.sessions.hook_files import refresh_hook_files
from hippo_node.sharing.mesh import Mesh
from hippo_node.sharing.repo.reading import LessonFiles
from hippo_node.store.indexer import Indexer
from hippo_node.store.mirror import refresh_mirror
from hippo_node.store.store import Store
from hippo_node.store.stores import Lazy, OwnStores
from hippo_peer.library.library import Library

STEP_SECONDS = 1


@dataclass
class ChangeQueue:
    _stores: OwnStores
    _library: Lazy[Library]
    _indexer: Indexer
    _mesh: Mesh
    _lesson_files: LessonFiles

    def follow_urgent(self, caller: Caller) -> None:
        """Follow the retractions and erasures that this thread has just written."""
        for store in self._stores.opened():
            if store.take_urgent_flag():
                self.follow(store, caller)

    def follow(self, store: Store, caller: Caller) -> list[str]:
        """Follow all of a store's retractions and erasures, and name the circles that were sent a retraction."""
        store.take_urgent_flag()
        circles = self._mesh.sign_retractions(store, caller)
        self._follow_erasures(store, caller.now)
        self.write_hook_files(store, caller.now)
        return circles

    def write_hook_files(self, store: Store, now: datetime, *, insist: bool = False) -> None:
        with self._lesson_files.lock:
            views = self._lesson_files.views(now) if store is self._stores.project else []
            refresh_hook_files(store, now, views, insist=insist)

    def write_files(self, now: datetime) -> bool:
        """Bring the opening files and some of the mirrors up to date, and say whether that was all."""
        is_done = True
        for store in self._stores.all():
            self._follow_erasures(store, now)  # left by a process that was killed
            self.write_hook_files(store, now)
            is_done &= refresh_mirror(store, now, seconds=STEP_SECONDS)
        return is_done

    def step(self, now: datetime) -> bool:
        """Do a little of everything that can wait, and say whether there is more."""
        is_done = self.write_files(now)
        if library := self._library.opened:
            is_done &= library.follow(now, STEP_SECONDS)
        return bool(self._indexer.step()) or not is_done

    def tidy(self) -> None:
        """Finish the erasures that a reader was in the way of, and save the indexes that are due."""
        for store in self._stores.all():
            store.db.scrub()
            store.index.maintain()
        if library := self._library.opened:
            library.tidy()

    @property
    def erasure_pending(self) -> bool:
        return any(part.db.scrub_pending for part in (*self._stores.opened(), self._library.opened) if part)

    def _follow_erasures(self, store: Store, now: datetime) -> None:
        with store.read(now) as tx:
            erasures, forgettings = tx.changes.pending("erasure"), tx.changes.pending("forgetting")
        if not erasures:
            return
        project = self._stores.project
        if forgettings:
            with project.write(now) as tx:
                if tx.sessions.erase_text():
                    project.db.request_scrub()
        refresh_mirror(store, now)
        self.write_hook_files(store, now)
        store.discard_dry_run_copy()
        for each in {store, project}:
            each.db.scrub()
        store.index.maintain()
        with store.write(now) as tx:
            tx.changes.done("erasure", erasures)
            tx.changes.done("forgetting", forgettings)
