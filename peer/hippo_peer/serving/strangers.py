"""The rate limit on callers that fail to prove who they are."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from ipaddress import ip_network
from urllib.parse import unquote

REFUSALS_A_MINUTE = 60
IPV6_PREFIX = 64  # one machine is commonly given that whole range


class Strangers:
    """Counts by address, for the present minute and in this process only."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._minute = 0
        self._refusals: Counter[str] = Counter()

    def is_over_limit(self, caller: str) -> bool:
        with self._lock:
            return self._this_minute()[_network(caller)] >= REFUSALS_A_MINUTE

    def count_refusal(self, caller: str) -> None:
        with self._lock:
            self._this_minute()[_network(caller)] += 1

    def _this_minute(self) -> Counter[str]:
        if (minute := int(self._clock() // 60)) != self._minute:
            self._minute, self._refusals = minute, Counter()
        return self._refusals


def _network(caller: str) -> str:
    """From gRPC's name for a caller: `ipv4:192.0.2.1:5000` or `ipv6:%5B2001:db8::1%5D:5000`."""
    family, _, address = unquote(caller).partition(":")
    host = address.rpartition(":")[0].strip("[]").partition("%")[0]
    return str(ip_network((host, IPV6_PREFIX), strict=False)) if family == "ipv6" else host
