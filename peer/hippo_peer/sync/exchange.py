"""The sync loop. It knows nothing of transport, and runs the same way in both directions."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import select, update

from hippo_peer.records.envelope import ForgedError, verify_all
from hippo_peer.store.admission import Tally, admit
from hippo_peer.store.log import Log, Page
from hippo_peer.store.marks import HeldMarks
from hippo_peer.store.schema import peers
from hippo_peer.store.store import Store
from hippo_peer.store.tables import put
from hippo_proto.errors import UnavailableError

MAX_SETBACKS = 3
MAX_SECONDS = 600  # so that a peer with pages without end cannot hold up the others


class Replica(Protocol):
    """One side of a sync, in one circle."""

    def offer(self, marks: Sequence[bytes]) -> Page: ...
    def fetch(self, ids: Sequence[bytes]) -> Sequence[bytes]: ...
    def marks(self) -> list[bytes]: ...
    def lacking(self, ids: Sequence[bytes]) -> Sequence[bytes]: ...
    def accept(self, page: Page, envelopes: Sequence[bytes]) -> tuple[Tally, bool]: ...


def copy(sender: Replica, receiver: Replica, on_page: Callable[[Tally, Page], None]) -> bytes:
    """Give the receiver all that the sender has, and return the mark reached. Each page is safe once it is accepted."""
    give_up = time.monotonic() + MAX_SECONDS
    marks, setbacks = receiver.marks(), 0
    while setbacks < MAX_SETBACKS and time.monotonic() < give_up:
        page = sender.offer(marks)
        if page.closing == page.opening:
            return page.closing
        wanted = receiver.lacking(page.ids) if page.ids else []
        tally, advanced = receiver.accept(page, sender.fetch(wanted) if wanted else [])
        on_page(tally, page)
        if advanced and not page.remaining:
            return page.closing
        # A page is set back by an erasure, a restore or another sync that came between its steps.
        marks, setbacks = ([page.closing], 0) if advanced else (receiver.marks(), setbacks + 1)
    raise UnavailableError("The sync did not finish. It will resume where it stopped: run `hippo sync` again.")


@dataclass(frozen=True)
class LocalReplica:
    """This machine's side, facing one peer."""

    store: Store
    circle_id: bytes
    peer: bytes

    def reading(self) -> AbstractContextManager[Log]:
        return self.store.reading(self.circle_id)

    def offer(self, marks: Sequence[bytes]) -> Page:
        with self.reading() as log:
            return log.offer(marks)

    def fetch(self, ids: Sequence[bytes]) -> Sequence[bytes]:
        with self.reading() as log:
            return log.fetch(ids)

    def marks(self) -> list[bytes]:
        with self.reading() as log:
            return self._held(log).marks

    def lacking(self, ids: Sequence[bytes]) -> Sequence[bytes]:
        with self.reading() as log:
            return log.lacking(ids)

    def accept(self, page: Page, envelopes: Sequence[bytes]) -> tuple[Tally, bool]:
        """Store the records, and in the same transaction the closing mark, if nothing before it is missing."""
        try:
            arrivals = verify_all(envelopes, self.circle_id)
        except ForgedError as error:
            raise ForgedError(f"{error} Its page was refused. Check the machine that relayed it.") from None
        delivered = {record.id for record in arrivals}
        with self.store.writing(self.circle_id) as log:
            head = log.circle.head
            tally, held = admit(log, arrivals), self._held(log)
            if tally.received:  # a peer that had caught up is not behind by what it has just sent
                caught_up = update(peers).filter_by(circle=self.circle_id, key=self.peer, delivered=head)
                log.connection.execute(caught_up.values(delivered=log.circle.head))
            missing = log.lacking([record_id for record_id in page.ids if record_id not in delivered])
            advanced = not missing and page.opening in (b"", *held.marks)
            if advanced and page.closing not in held.marks:
                put(log.connection, peers, circle=self.circle_id, key=self.peer, marks=str(held.adding(page.closing)))
        return tally, advanced

    def _held(self, log: Log) -> HeldMarks:
        query = select(peers.c.marks).where(peers.c.circle == self.circle_id, peers.c.key == self.peer)
        return HeldMarks.parse(log.connection.scalar(query))
