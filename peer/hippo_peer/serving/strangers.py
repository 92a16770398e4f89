"""The rate limit on callers that have yet to prove who they are. Members who log in never use it up."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from ipaddress import ip_network
from urllib.parse import unquote

ATTEMPTS_A_MINUTE = 600
REFUSAL_COST = 10  # a bad login may have had hundreds of signatures checked, and a greeting has had none
IPV6_PREFIX = 64  # one machine is commonly given that whole range
OVER_LIMIT = (
    f"This address is over the peer's limit of {ATTEMPTS_A_MINUTE} greetings or "
    f"{ATTEMPTS_A_MINUTE // REFUSAL_COST} refused calls a minute. Retry later."
)


class Strangers:
    """Counts by address, for the present minute and in this process only. A `caller` is as gRPC names it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._minute = 0
        self._attempts: Counter[str] = Counter()

    def is_over_limit(self, caller: str) -> bool:
        return self._count(caller, 0) >= ATTEMPTS_A_MINUTE

    def greeted(self, caller: str) -> None:
        self._count(caller, 1)

    def logged_in(self, caller: str) -> None:
        self._count(caller, -1)

    def refused(self, caller: str) -> None:
        self._count(caller, REFUSAL_COST)

    def _count(self, caller: str, change: int) -> int:
        network, minute = _network(caller), int(self._clock() // 60)
        with self._lock:
            if minute != self._minute:
                self._minute, self._attempts = minute, Counter()
            self._attempts[network] = max(0, self._attempts[network] + change)
            return self._attempts[network]


def _network(caller: str) -> str:
    """From `ipv4:192.0.2.1:5000` or `ipv6:%5B2001:db8::1%5D:5000`."""
    family, _, address = unquote(caller).partition(":")
    host = address.rpartition(":")[0].strip("[]").partition("%")[0]
    return str(ip_network((host, IPV6_PREFIX), strict=False)) if family == "ipv6" else host
