"""Who may call how often: a rate limit for callers that have not logged in, and tickets for those that have."""

import hmac
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from ipaddress import ip_network
from urllib.parse import unquote

from hippo_peer.identity.keys import framed
from hippo_proto.errors import RefusedError

REFUSALS_A_MINUTE = 60
IPV6_PREFIX = 64  # one machine is commonly given that whole range

MAC_BYTES = 32
TIME_BYTES = 8


class RateLimiter:
    """Counts calls by address, for the present minute and in this process only."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._minute = 0
        self._refusals: Counter[str] = Counter()

    def is_over_limit(self, caller: str) -> bool:
        with self._lock:
            return self._this_minute()[network_of(caller)] >= REFUSALS_A_MINUTE

    def count_refusal(self, caller: str) -> None:
        with self._lock:
            self._this_minute()[network_of(caller)] += 1

    def _this_minute(self) -> Counter[str]:
        if (minute := int(self._clock() // 60)) != self._minute:
            self._minute, self._refusals = minute, Counter()
        return self._refusals


def network_of(caller: str) -> str:
    """Read the network from gRPC's name for a caller: `ipv4:192.0.2.1:5000` or `ipv6:%5B2001:db8::1%5D:5000`."""
    family, _, address = unquote(caller).partition(":")
    host = address.rpartition(":")[0].strip("[]").partition("%")[0]
    return str(ip_network((host, IPV6_PREFIX), strict=False)) if family == "ipv6" else host


@dataclass(frozen=True)
class Tickets:
    purpose: str
    seconds: int
    secret: bytes = field(repr=False)
    clock: Callable[[], float]

    def issue(self, content: bytes) -> bytes:
        body = (int(self.clock()) + self.seconds).to_bytes(TIME_BYTES) + content
        return self._mac(body) + body

    def check(self, ticket: bytes) -> bytes:
        """The content of a ticket that we issued and that is still good."""
        mac, body = ticket[:MAC_BYTES], ticket[MAC_BYTES:]
        if not hmac.compare_digest(mac, self._mac(body)) or int.from_bytes(body[:TIME_BYTES]) < self.clock():
            raise RefusedError(f"The {self.purpose} has expired or is not this peer's. Run `hippo sync` again.")
        return body[TIME_BYTES:]

    def _mac(self, body: bytes) -> bytes:
        return hmac.digest(self.secret, framed(self.purpose.encode(), body), "sha256")
