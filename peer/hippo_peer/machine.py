"""One machine's keys and store: what every use case in this package works on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from hippo_peer.identity.keyring import Keyring
from hippo_peer.identity.keys import SigningKey
from hippo_peer.records.bodies import Known
from hippo_peer.records.envelope import seal
from hippo_peer.store.admission import admit
from hippo_peer.store.log import PERSONAL, CircleRow, Log
from hippo_peer.store.store import Store
from hippo_proto.errors import InvalidInputError, NotFoundError, RefusedError, StoreError


@dataclass(frozen=True)
class Machine:
    """This machine's keys and record store. Safe across threads, and across processes on one home."""

    keys: Keyring
    store: Store
    random: Callable[[int], bytes]

    @property
    def home(self) -> Path:
        return self.keys.folder.parent

    @property
    def key(self) -> SigningKey:
        key = self.keys.machine_key()
        if key is None:
            raise StoreError(f"This machine's key is gone from {self.keys.folder}. Restore it from a backup.")
        return key

    def authority(self, log: Log) -> SigningKey:
        """The strongest key at hand for managing the circle."""
        return self.keys.owner_key(log.circle.id) or self.key

    def circle(self, name: str | None) -> CircleRow:
        """Find a circle by name. With none, the personal circle, unless a team's could be meant."""
        circles = {circle.name: circle for circle in self.store.circles()}
        if name is None and len(circles) > 1:
            raise InvalidInputError(f"Say which circle you mean, with --circle: {', '.join(circles)}.")
        if (name or PERSONAL) not in circles:
            raise NotFoundError(f"This machine is in no circle named {name!r}. It is in: {', '.join(circles)}.")
        return circles[name or PERSONAL]

    def close(self) -> None:
        self.store.database.close()


def sign_into(log: Log, key: SigningKey, bodies: Iterable[Known]) -> None:
    """Sign records and add them to a log. Our own records pass the same admission as anyone's."""
    if admit(log, [seal(key, log.circle.id, body) for body in bodies]).rejected:
        raise RefusedError(f"This machine's role in {log.circle.name} does not allow that. Ask one of its admins.")
