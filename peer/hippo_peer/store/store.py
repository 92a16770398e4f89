"""The store of every circle's log, and the transactions over it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from typing import Protocol

from sqlalchemy import Connection, bindparam, delete, insert, select

from hippo_peer.records.trust import Trust
from hippo_peer.store.log import CircleRow, Log
from hippo_peer.store.schema import circles
from hippo_proto.errors import NotFoundError

_ALL_CIRCLES = select(circles)
_ONE_CIRCLE = select(circles).where(circles.c.id == bindparam("id"))
_LOCK_CIRCLE = _ONE_CIRCLE.with_for_update(key_share=True)


class Database(Protocol):
    @property
    def scrub_pending(self) -> bool: ...
    @property
    def replaced(self) -> bool: ...
    def read(self) -> AbstractContextManager[Connection]: ...
    def write(self) -> AbstractContextManager[Connection]: ...
    def request_scrub(self) -> None: ...
    def scrub(self) -> bool: ...
    def close(self) -> None: ...


class Transaction:
    def __init__(self, store: "Store", connection: Connection, *, writing: bool) -> None:
        self.connection = connection
        self.erased_something = False
        self.opened: dict[bytes, Log] = {}
        self._store = store
        self._writing = writing

    def circles(self) -> list[CircleRow]:
        """The personal circle first, then by name."""
        rows = [CircleRow(*row) for row in self.connection.execute(_ALL_CIRCLES)]
        return sorted(rows, key=lambda circle: (not circle.personal, circle.name))

    def log(self, circle_id: bytes) -> Log:
        """A writer locks the circle's row, so that on PostgreSQL too rows become visible in the order of `seq`."""
        if circle_id not in self.opened:
            row = self.connection.execute(_LOCK_CIRCLE if self._writing else _ONE_CIRCLE, {"id": circle_id}).first()
            if row is None:
                raise NotFoundError("This machine is not in that circle. See `hippo circle list`.")
            self.opened[circle_id] = self._store.open_log(self.connection, CircleRow(*row))
        return self.opened[circle_id]

    def logs(self) -> list[Log]:
        return [self.log(circle.id) for circle in self.circles()]

    def lock_circles(self) -> None:
        """Keep replicas that start together from adding the same circle. On SQLite every writer is alone anyway."""
        if self.connection.dialect.name == "postgresql":
            self.connection.exec_driver_sql("LOCK TABLE circles IN EXCLUSIVE MODE")

    def add_circle(self, circle: CircleRow) -> Log:
        self.connection.execute(insert(circles).values(asdict(circle)))
        return self.log(circle.id)

    def drop_circle(self, circle_id: bytes) -> None:
        self.connection.execute(delete(circles).where(circles.c.id == circle_id))
        self.erased_something = True


class Store:
    def __init__(self, database: Database, random: Callable[[int], bytes]) -> None:
        self.database = database
        self.erasure = threading.Event()  # set once a transaction that erased something is committed
        self._random = random
        self._trust: dict[bytes, tuple[bytes, Trust]] = {}

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with self.database.read() as connection:
            yield Transaction(self, connection, writing=False)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self.database.write() as connection:
            transaction = Transaction(self, connection, writing=True)
            yield transaction
            erased = transaction.erased_something or any(log.erased_something for log in transaction.opened.values())
            if erased:
                self.database.request_scrub()
        for log in transaction.opened.values():
            self._trust[log.circle.id] = (log.circle.trust_mark, log.trust)
        if erased:
            self.erasure.set()

    @contextmanager
    def reading(self, circle_id: bytes) -> Iterator[Log]:
        with self.read() as transaction:
            yield transaction.log(circle_id)

    @contextmanager
    def writing(self, circle_id: bytes) -> Iterator[Log]:
        with self.write() as transaction:
            yield transaction.log(circle_id)

    def circles(self) -> list[CircleRow]:
        with self.read() as transaction:
            return transaction.circles()

    def version(self) -> list[tuple[bytes, bytes]]:
        """Return a value that differs whenever a log has grown, or the circles or their settings have changed."""
        return [(circle.id, circle.head_mark) for circle in self.circles()]

    def open_log(self, connection: Connection, circle: CircleRow) -> Log:
        """Open a circle's log.

        Trust is worked out once per change. It is keyed by a random mark, so no restore can make it stale.
        """
        mark, trust = self._trust.get(circle.id, (None, None))
        log = Log(connection, circle, trust if mark == circle.trust_mark else None, self._random)
        self._trust[circle.id] = (circle.trust_mark, log.trust)
        return log
