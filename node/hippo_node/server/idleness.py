"""When a node that has nothing to do gives back memory, and when it exits."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hippo_engine.compare.statement import read_cached
from hippo_engine.local.address import Address, addresses_in
from hippo_engine.logistic import load_weights
from hippo_engine.words.vocabulary import english, vocabulary

# The nodes that were used last stay for the whole of `idle_minutes`. Any other goes after a short wait.
KEPT_NODES = 2
SHORT_WAIT_SECONDS = 90
RECHECK_SECONDS = 20


class Activity:
    """The calls in progress and the time of the last one. Other nodes read that time from the date of the lock."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._lock = threading.Lock()
        self._calls = 0
        self._last_call = time.monotonic()

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._lock:
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1
                self._last_call = time.monotonic()
            with suppress(OSError):
                os.utime(self._address.lock)

    @property
    def idle_seconds(self) -> float:
        with self._lock:
            return 0 if self._calls else time.monotonic() - self._last_call

    def seconds_to_wait(self, idle_minutes: float, *, has_work: bool) -> float:
        """How long to stay before asking again. At 0 or less, the node should exit."""
        idle = self.idle_seconds
        if idle >= SHORT_WAIT_SECONDS and not has_work and self._nodes_used_since() >= KEPT_NODES:
            return 0
        return min(idle_minutes * 60 - idle, max(SHORT_WAIT_SECONDS - idle, RECHECK_SECONDS))

    def _nodes_used_since(self) -> int:
        count = 0
        for other in addresses_in(self._address.home):
            with suppress(OSError):
                count += other.lock.stat().st_mtime_ns > self._address.lock.stat().st_mtime_ns and other.answers()
        return count


def release_word_lists() -> None:
    """Drop the large tables that sleep reads. The next one loads them again."""
    from hippo_node.sharing.transfer.wording import fitted  # not at the start, which does without sharing

    for table in (vocabulary, english, load_weights, fitted, read_cached):
        table.cache_clear()
    release_free_memory()


def release_free_memory() -> None:
    """Hand the free parts of the heap back to the system, which glibc does not do unasked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
