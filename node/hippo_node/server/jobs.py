"""The node's background work, so that no call waits for a vector, a download, a sync or a sleep.

Every job is safe to cut short. An idle node runs none.
"""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from hippo_engine.local.clock import current_time
from hippo_node.caller import log_failure
from hippo_node.server.idleness import release_free_memory
from hippo_node.server.node import Node
from hippo_proto.errors import HippoError, UnavailableError

SETTLE_SECONDS = 0.05  # lets a reply go out, and a burst of writes gather
RETRY_SECONDS = 2
DOWNLOAD_RETRY_SECONDS = 600
SYNC_PAUSE_SECONDS = 30
STOP_SECONDS = 5

Job = Callable[[], None]
InUse = Callable[[], AbstractContextManager[None]]  # keeps the node from going idle


class JobQueue:
    """Runs each job in a thread of its own, so that a slow one holds up no other. No job runs twice at once."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self._running: dict[Job, threading.Thread] = {}
        self._wanted: set[Job] = set()

    def request(self, job: Job) -> None:
        """Have a job run, or run once more if it is running now."""
        with self._lock:
            self._wanted.add(job)
            if job not in self._running:
                self._running[job] = threading.Thread(target=self._run, args=[job], name=job.__name__, daemon=True)
                self._running[job].start()

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def stop(self, wait_for: Job) -> None:
        self.stopping.set()
        if thread := self._running.get(wait_for):
            thread.join(STOP_SECONDS)

    def _run(self, job: Job) -> None:
        while self._take(job):
            try:
                job()
            except Exception as error:
                log_failure("Background work", error)

    def _take(self, job: Job) -> bool:
        with self._lock:
            if job in self._wanted and not self.stopping.is_set():
                self._wanted.remove(job)
                return True
            del self._running[job]
            return False


class Background:
    """The jobs of one node."""

    def __init__(self, node: Node, in_use: InUse = nullcontext) -> None:
        self._node = node
        self._in_use = in_use
        self._jobs = JobQueue()
        self._next_download = self._next_sync = 0.0
        self._wants_sync = self._is_warm = False
        node.indexer.has_background = True

    @property
    def is_busy(self) -> bool:
        return self._jobs.is_busy

    def after_call(self) -> None:
        self._jobs.request(self._follow_changes)

    def after_hook(self, *, sync: bool = False) -> None:
        self._wants_sync |= sync
        self._jobs.request(self._follow_hooks)

    def stop(self) -> None:
        self._jobs.stop(wait_for=self._follow_changes)

    def _should_stop(self) -> bool:
        return self._jobs.stopping.is_set() or self._node.is_replaced

    def _follow_changes(self) -> None:
        node = self._node
        self._jobs.stopping.wait(SETTLE_SECONDS)
        try:
            if not node.model.ready and time.monotonic() >= self._next_download:
                self._next_download = time.monotonic() + DOWNLOAD_RETRY_SECONDS
                self._jobs.request(self._download_model)
            while not self._should_stop() and node.changes.step(current_time()):
                pass
            if self._should_stop():
                return
            if node.store.settings.embedding or node.store.settings.reranker:
                self._jobs.request(self._prepare_providers)
            node.changes.tidy()
            release_free_memory()
            node.background_error = ""
        except Exception as error:
            node.background_error = str(error) if isinstance(error, HippoError) else type(error).__name__
            raise
        finally:
            if node.changes.erasure_pending and not self._jobs.stopping.wait(RETRY_SECONDS):
                self.after_call()

    def _download_model(self) -> None:
        with suppress(UnavailableError):
            self._node.model.download()
            self.after_call()

    def _prepare_providers(self) -> None:
        from hippo_node.providers.upkeep import prepare  # most nodes have none

        node = self._node
        while not self._should_stop() and prepare(
            node.stores, node.own_caller(), insist=False, stopping=self._should_stop
        ):
            pass

    def _follow_hooks(self) -> None:
        """Read the spool, warm up, and then sleep if a session has ended, or sync if one has started."""
        node = self._node
        with self._in_use():
            try:
                if node.spool.take_in():
                    self._wants_sync = True
                if not self._is_warm:
                    self._warm_up()
            except Exception as error:  # a sleep that is due still runs, and records what fails
                log_failure("Work after a hook", error)
            wants_sync, self._wants_sync = self._wants_sync, False
            if node.sleep.run_if_due(node.own_caller()) or not wants_sync:
                return
            if node.store.settings.share and time.monotonic() >= self._next_sync:
                self._next_sync = time.monotonic() + SYNC_PAUSE_SECONDS
                node.mesh.sync(node.own_caller())

    def _warm_up(self) -> None:
        """Load the model and the indexes, which would use up the time of the first prompt's hook."""
        self._is_warm, caller = True, self._node.own_caller()
        with self._node.retriever.open(caller) as stores:
            stores.matching("warm up", 1)
        self._node.checkouts.stack(caller.checkout)
