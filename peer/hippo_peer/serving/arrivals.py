"""Calls whose request has yet to arrive. Each holds a thread and needs no login, so they are capped and timed."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import grpc

from hippo_peer.serving.limits import network_of
from hippo_peer.sync.client import CALL_SECONDS

MAX_PER_ADDRESS = 64
MAX_IN_ALL = 256


class Arrivals:
    """Cancels the calls that are late or over a cap.

    At a cap the oldest call goes, not the newest: a member can share its address with a stranger, as behind a load
    balancer, and a member's request arrives at once.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._deadlines: dict[str, dict[grpc.ServicerContext, float]] = {}  # by network, oldest first

    @contextmanager
    def awaiting(self, call: grpc.ServicerContext, caller: str) -> Iterator[None]:
        network = network_of(caller)
        with self._lock:
            self._deadlines.setdefault(network, {})[call] = self._clock() + CALL_SECONDS
            busiest = max(self._deadlines, key=lambda name: len(self._deadlines[name]))
            if len(self._deadlines[busiest]) > MAX_PER_ADDRESS or sum(map(len, self._deadlines.values())) > MAX_IN_ALL:
                self._cancel(busiest, next(iter(self._deadlines[busiest])))
        try:
            yield
        finally:
            with self._lock:
                self._forget(network, call)

    def cancel_late(self) -> None:
        with self._lock:
            for network, calls in list(self._deadlines.items()):
                for call in [call for call, deadline in calls.items() if deadline <= self._clock()]:
                    self._cancel(network, call)

    def _cancel(self, network: str, call: grpc.ServicerContext) -> None:
        self._forget(network, call)
        call.cancel()

    def _forget(self, network: str, call: grpc.ServicerContext) -> None:
        calls = self._deadlines.get(network, {})
        if calls.pop(call, None) is not None and not calls:
            del self._deadlines[network]
