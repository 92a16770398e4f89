"""What hooks set off and nobody waits for: reading the spool, warming up, syncing, and sleeping after a session."""

import threading
import time
from collections.abc import Callable, Sized
from contextlib import AbstractContextManager
from datetime import datetime

from hippo_node.agents import spool
from hippo_node.agents.handling import SLEEP_DUE
from hippo_node.logs import log_failure
from hippo_node.recall.finder import Filters, finder
from hippo_node.sleep.sleep import SleepReport, sleep
from hippo_node.workspace import Call, Workspace
from hippo_peer.sync.rounds import sync_all
from hippo_proto import hooks
from hippo_proto.clock import current_time
from hippo_proto.files import atomic_file

SYNC_PAUSE_SECONDS = 30

InUse = Callable[[], AbstractContextManager[None]]  # keeps the node from going idle, and nudges its upkeep after


class Background:
    """One thread, which does nothing until it is woken. Every step is safe to cut short."""

    def __init__(self, workspace: Workspace, in_use: InUse) -> None:
        self._workspace = workspace
        self._in_use = in_use
        self._woken = threading.Event()
        self._wants_sync = False
        self._next_sync = 0.0
        self._is_warm = False
        threading.Thread(target=self._run, name="hooks-background", daemon=True).start()

    def wake(self, *, sync: bool = False) -> None:
        self._wants_sync |= sync
        self._woken.set()

    def _run(self) -> None:
        while self._woken.wait():
            self._woken.clear()
            try:
                with self._in_use():
                    self._work(Call(self._workspace, current_time(), self._workspace.store.project.root))
            except Exception as error:
                log_failure("Work after a hook", error)

    def _work(self, call: Call) -> None:
        try:
            if "start" in spool.take_in(self._workspace):
                self._wants_sync = True
            if not self._is_warm:
                self._warm_up(call)
        except Exception as error:  # a sleep that is due still runs, and records what fails
            log_failure("Work after a hook", error)
        wants_sync, self._wants_sync = self._wants_sync, False
        if not sleep_if_due(call) and wants_sync:
            self._sync(call)

    def _warm_up(self, call: Call) -> None:
        """Loading the model and the indexes would use up the time of the first prompt's hook."""
        self._is_warm = True
        with finder(call, Filters()) as looking:
            looking.search("warm up", 1)
        self._workspace.profiler(call.checkout).stack()

    def _sync(self, call: Call) -> None:
        if call.store.settings.share and time.monotonic() >= self._next_sync:
            self._next_sync = time.monotonic() + SYNC_PAUSE_SECONDS
            sync_all(self._workspace.library.machine)


def sleep_if_due(call: Call) -> bool:
    """Sleep if a session has ended since the last sleep, and leave word of it for `hippo last-sleep`."""
    with call.store.read(call.now) as tx:
        if not (due := tx.noted(SLEEP_DUE)):
            return False
    call = Call(call.workspace, max(call.now, datetime.fromisoformat(due)), call.checkout)
    with call.store.write(call.now) as tx:
        tx.note(SLEEP_DUE, "")  # or a sleep whose first step fails would start again at every hook
    summary = _summary(sleep(call, dry_run=False))
    with atomic_file(call.store.folder / hooks.LAST_SLEEP_FILE, durable=False) as file:
        file.write(summary.encode(errors="replace"))
    return True


def _summary(report: SleepReport) -> str:
    """Counts and names of steps alone, so that `forget` has nothing to erase from it."""
    done: dict[str, Sized] = {
        "learned from git": report.learned,
        "skipped in git": report.skipped_commits,
        "archived": report.archived,
        "folded": report.duplicates,
        "in conflict": report.conflicts,
        "merged": report.merged,
        "shared": report.shared,
    }
    counts = ", ".join(f"{len(items)} {what}" for what, items in done.items() if items)
    if report.failures:
        failed = ", ".join(failure.step for failure in report.failures)
        also = f" The other steps ran: {counts}." if counts else ""
        return f"Hippo's sleep after the last session failed at {failed}. `hippo status` says why.{also}"
    return f"Hippo slept after the last session: {counts or 'nothing to do'}."
