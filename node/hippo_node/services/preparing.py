"""Downloads and second vectors: in the background, or at once for `hippo embed`."""

import threading
from collections.abc import Callable

from hippo_node.logs import log_failure
from hippo_node.services import on_disk, vectors
from hippo_node.services.choice import chosen
from hippo_node.services.health import attempt, resting
from hippo_node.workspace import Call, Workspace
from hippo_proto.clock import current_time


def prepare(call: Call, *, insist: bool, stopping: Callable[[], bool] = lambda: False) -> int:
    """Returns how many memories got a vector. With `insist`, a service that has just failed is tried again."""
    done = 0
    reranker = chosen(call, "reranker")
    if reranker and (insist or (reranker.provider == "hub" and not resting(call, reranker))):
        with attempt(call, reranker):
            on_disk.download(reranker)
    if (choice := chosen(call, "embedding")) and (insist or not resting(call, choice)):
        with attempt(call, choice):
            on_disk.download(choice)
            total = vectors.backlog(call, choice)
            for batch in vectors.catch_up(call, choice) if total else ():
                done += batch
                call.progress("Indexing with the second model", done, total)
                if stopping() or chosen(call, "embedding") != choice:
                    break
    return done


class Preparer:
    """A thread of its own while there is work, so that a slow service holds up no other upkeep."""

    def __init__(self, workspace: Workspace, stopping: threading.Event) -> None:
        self._workspace = workspace
        self._stopping = stopping
        self._thread: threading.Thread | None = None

    def nudge(self) -> None:
        settings = self._workspace.store.settings
        if (settings.embedding or settings.reranker) and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._run, name="services", daemon=True)
            self._thread.start()

    def _run(self) -> None:
        try:
            while not self._should_stop() and prepare(self._call(), insist=False, stopping=self._should_stop):
                pass
        except Exception as error:
            log_failure("Preparing a service", error)

    def _call(self) -> Call:
        return Call(self._workspace, current_time(), self._workspace.store.project.root)

    def _should_stop(self) -> bool:
        return self._stopping.is_set() or self._workspace.replaced
