"""Challenges and tokens. They carry their own HMAC, so any replica with the machine's key can check another's."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass, field

from hippo_peer.identity.keys import framed
from hippo_proto.errors import RefusedError

MAC_BYTES = 32
TIME_BYTES = 8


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
