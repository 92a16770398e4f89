"""The node's background work, so that no write waits for a vector, a mirror or a download."""

import threading
import time
from contextlib import suppress

from hippo_node.agents import opening
from hippo_node.indexing import BATCH, indexes
from hippo_node.logs import log_failure
from hippo_node.services.preparing import Preparer
from hippo_node.store import mirror
from hippo_node.workspace import Workspace
from hippo_proto.clock import current_time
from hippo_proto.errors import HippoError, UnavailableError

SETTLE_SECONDS = 0.05  # lets a reply go out, and a burst of writes gather
STEP_SECONDS = 1
RETRY_SECONDS = 2
DOWNLOAD_RETRY_SECONDS = 600


class Upkeep:
    """One thread, which sleeps until a call nudges it. An idle node does nothing at all."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._nudged = threading.Event()
        self._stopping = threading.Event()
        self._next_download = 0.0
        self._services = Preparer(workspace, self._stopping)
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)
        workspace.has_upkeep = True
        self._thread.start()

    def nudge(self) -> None:
        self._nudged.set()

    def stop(self) -> None:
        self._stopping.set()
        self._nudged.set()
        self._thread.join(timeout=5)  # every step is safe to cut short

    def _run(self) -> None:
        while not self._stopping.is_set():
            self._nudged.wait(RETRY_SECONDS if self._workspace.erasure_pending else None)
            self._stopping.wait(SETTLE_SECONDS)
            self._nudged.clear()
            try:
                while not self._stopping.is_set() and not self._workspace.replaced and self._step():
                    pass
                self._workspace.upkeep_error = ""
            except Exception as error:
                log_failure("Background work", error)
                self._workspace.upkeep_error = str(error) if isinstance(error, HippoError) else type(error).__name__

    def _step(self) -> bool:
        """A little of everything, and whether there is more."""
        workspace, now = self._workspace, current_time()
        for store in workspace.stores():
            opening.follow(store, now)
        followed = [mirror.follow(store, now, seconds=STEP_SECONDS) for store in workspace.stores()]
        if workspace.open_library:
            followed.append(workspace.open_library.follow(now, STEP_SECONDS))
        self._fetch_model()
        if sum(index.catch_up(BATCH) for index in indexes(workspace)) or not all(followed):
            return True
        self._services.nudge()
        workspace.tidy()
        return False

    def _fetch_model(self) -> None:
        if not self._workspace.model.ready and time.monotonic() >= self._next_download:
            self._next_download = time.monotonic() + DOWNLOAD_RETRY_SECONDS
            threading.Thread(target=self._download, name="download", daemon=True).start()

    def _download(self) -> None:
        with suppress(UnavailableError):
            self._workspace.model.download()
            self.nudge()
