"""All the parts of one node, put together. The way of a lesson through them:

Written    `remember`, a hook or an import makes a Memory, and `memory/admission.py` cleans and stores it.
Filed      One that is for the repository becomes a file, by `repository`. In each clone, `lesson_files` reads it.
Followed   The write records a change. `changes` turns that into a vector, a mirror page and the opening file.
Judged     In `sleep`, it is compared with its neighbours, and `sharing` asks the gate and the transfer score about it.
Sent       `mesh` signs what may leave and syncs it. On other machines it arrives in `shared`, the global store.
Told       `handlers` gets an agent's event and asks `retriever`, which searches all three stores. `recall/briefing.py`
           words the answer. At a failed command, `failures` looks for the fix.
Counted    A retrieval strengthens it, and an outcome says whether it helped. Unused, it fades, and sleep archives it.

Only the files of `server/` see the whole Node. Everything else is handed the parts that it needs.
"""

import os
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from hippo_engine.embedding import Model
from hippo_engine.local.clock import current_time
from hippo_engine.local.project import Project, register
from hippo_node.caller import Caller
from hippo_node.project.checkouts import Checkouts
from hippo_node.recall.search import Retriever
from hippo_node.server.changes import ChangeQueue
from hippo_node.sessions.events import Ended, Event, Outdated
from hippo_node.sessions.spool import Spool
from hippo_node.sharing.mesh import Mesh
from hippo_node.sharing.repo.reading import LessonFiles
from hippo_node.sharing.repo.writing import Repository
from hippo_node.store.indexer import Indexer
from hippo_node.store.store import Store
from hippo_node.store.stores import GlobalStore, Lazy, OwnStores
from hippo_peer.library.library import Library
from hippo_proto.errors import StoreError

if TYPE_CHECKING:
    from hippo_node.learning.catch_up.backlog import Backlog
    from hippo_node.learning.failures.tracker import FailureTracker
    from hippo_node.sessions.handlers import Handlers, Send
    from hippo_node.sharing.share import Sharing
    from hippo_node.sleep.steps import Sleep


class Node:
    def __init__(self, project: Project, home: Path, model: Model, copy: Path | None = None) -> None:
        """Open the project's store, or a copy of it in the folder `copy`. The other stores are opened on first use."""
        self.home = home
        self.model = model
        self.background_error = ""

        # Written
        self.store = Store(project, home, model, copy)
        self.stores = OwnStores(self.store, home)
        self.library = Lazy(self._open_library)
        self.shared = GlobalStore(self.library, self.store)
        self.checkouts = Checkouts(project, home)
        self.backlog = Lazy(self._open_backlog)
        self.lesson_files = LessonFiles(self.store)
        self.repository = Repository(self.store, self.lesson_files, self.checkouts)
        # Followed
        self.indexer = Indexer(self.stores, self.library)
        self.mesh = Mesh(lambda: self.library.get().machine)
        self.changes = ChangeQueue(self.stores, self.library, self.indexer, self.mesh, self.lesson_files)
        # Told and counted
        self.retriever = Retriever(self.stores, self.shared, self.indexer, self.checkouts, self.lesson_files.view)
        self.spool = Spool(self.store, self.handle)

    # The parts below are imported on first use, so that a cold node's first answer waits only for what it needs.

    @cached_property
    def failures(self) -> "FailureTracker":
        from hippo_node.learning.failures.tracker import FailureTracker

        return FailureTracker(self.stores, self.shared, self.retriever)

    @cached_property
    def handlers(self) -> "Handlers":
        from hippo_node.sessions.handlers import Handlers

        return Handlers(self.stores, self.shared, self.retriever, self.failures)

    # Judged and sent

    @cached_property
    def sharing(self) -> "Sharing":
        from hippo_node.sharing.share import Sharing

        return Sharing(self.shared, self.mesh, self.checkouts)

    @cached_property
    def sleep(self) -> "Sleep":
        from hippo_node.importers.host_notes import import_changed_notes
        from hippo_node.providers.language_model import choose_model
        from hippo_node.sleep.steps import Sleep

        return Sleep(
            self.stores,
            self.shared,
            self.indexer,
            self.spool,
            self.sharing,
            self.mesh,
            self.changes.follow,
            partial(choose_model, self.store),
            self.backlog.get(),
            partial(import_changed_notes, self.store),
        )

    def handle(self, event: Event, send: "Send | None" = None) -> None:
        """Take in a hook's event, and answer it through `send` if the hook still waits."""
        caller = event.caller(self.store.project)
        if isinstance(event, Outdated):
            self.lesson_files.view(caller)
            self.changes.write_hook_files(self.store, caller.now, insist=True)
            if send:
                send({})
            return
        self.handlers.handle(event, send)
        if isinstance(event, Ended) and not event.agent:  # so that the next session need not wait for a node
            self.changes.write_hook_files(self.store, caller.now, insist=True)
        self.changes.follow_urgent(caller)

    def own_caller(self) -> Caller:
        """The caller of work that the node does unasked."""
        return Caller(current_time(), self.store.project.root)

    @property
    def is_replaced(self) -> bool:
        """Whether a database was moved, deleted or restored under us, so that this process should give way."""
        library = self.library.opened
        return any(store.db.replaced for store in self.stores.opened()) or bool(library and library.replaced)

    def close(self) -> None:
        for store in self.stores.opened():
            store.close()
        if self.library.opened:
            self.library.opened.close()

    def _open_backlog(self) -> "Backlog":
        from hippo_node.learning.catch_up.backlog import Backlog

        return Backlog(self.stores)

    def _open_library(self) -> Library:
        try:
            if not self.store.is_user_wide:
                register(self.store.project, self.home)
            return Library.open(self.home, self.model, os.environ.get("HIPPO_CREDENTIAL"))
        except OSError as error:
            raise StoreError(f"{self.home} cannot be written ({error.strerror}). Check HIPPO_HOME.") from error
