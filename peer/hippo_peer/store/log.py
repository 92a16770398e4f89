"""One circle's log, within one transaction: its records in this store's own order of arrival."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from hippo_peer.records.bodies import Profile
from hippo_peer.records.envelope import AnyRecord, Record, of_type, reopen
from hippo_peer.records.trust import TRUST_TYPES, Trust
from hippo_peer.store.schema import cards, circles, records
from hippo_peer.store.tables import batches
from hippo_proto.limits import MAX_MESSAGE_BYTES

AnyRow = Row[*tuple[Any, ...]]

PERSONAL = "personal"
MARK_BYTES = 16
PAGE_RECORDS = 2000
PAGE_BYTES = MAX_MESSAGE_BYTES * 3 // 4
RECORD_TYPES = ("lesson", "feedback", "retract", "profile", "unknown", *TRUST_TYPES)


@dataclass(frozen=True)
class CircleRow:
    id: bytes
    name: str
    owner: bytes
    hold_all: bool = False
    head: int = 0
    head_mark: bytes = b""
    trust_mark: bytes = b""

    @property
    def personal(self) -> bool:
        return self.name == PERSONAL


@dataclass(frozen=True)
class Page:
    opening: bytes  # empty at the start of the log
    closing: bytes
    ids: Sequence[bytes]
    remaining: int


class Log:
    """Reading and appending. What may be appended is decided in `admission`."""

    def __init__(
        self, connection: Connection, circle: CircleRow, trust: Trust | None, random: Callable[[int], bytes]
    ) -> None:
        self.connection = connection
        self.circle = circle
        self.erased_something = False
        self._random = random
        self._here = records.c.circle == circle.id
        self.trust = trust or Trust(circle.owner, self.find(records.c.type, TRUST_TYPES))

    def find(self, column: ColumnElement[Any], values: Iterable[Any], *more: ColumnElement[bool]) -> list[AnyRecord]:
        """The records, not erased, whose column has one of the values."""
        query = select(records.c.envelope).where(self._here, records.c.envelope.is_not(None), *more)
        found = (self.connection.scalars(query.where(column.in_(batch))).all() for batch in batches(values))
        return [reopen(envelope) for envelopes in found for envelope in envelopes]

    def about(self, subjects: Iterable[bytes]) -> list[AnyRecord]:
        return self.find(records.c.subject, subjects)

    def signed_by(self, key: bytes, types: Iterable[str] = RECORD_TYPES) -> list[AnyRecord]:
        return self.find(records.c.type, types, records.c.signer == key)

    def profiles(self) -> dict[bytes, Record[Profile]]:
        """Each key's Profile, or its card if that is newer."""
        found = {profile.signer: profile for profile in of_type(Profile, self.find(records.c.type, ["profile"]))}
        envelopes = self.connection.scalars(select(cards.c.envelope).where(cards.c.circle == self.circle.id))
        for card in of_type(Profile, map(reopen, envelopes)):
            if card.signer not in found or card.body.revision > found[card.signer].body.revision:
                found[card.signer] = card
        return found

    def position(self, marks: Collection[bytes]) -> tuple[int, bytes]:
        """The latest of the marks that is in this log, with its `seq`, or the start."""
        query = select(records.c.seq, records.c.mark).where(self._here, records.c.mark.in_(marks))
        return max(((seq, mark) for seq, mark in self.connection.execute(query)), default=(0, b""))

    def offer(self, marks: Collection[bytes]) -> Page:
        """The next ids after the marks: no more than fit in one message with their records."""
        if self.circle.head_mark in marks:
            return Page(self.circle.head_mark, self.circle.head_mark, [], 0)
        reached, opening = self.position(marks)
        closing, ids, room = opening, [], PAGE_BYTES
        for seq, mark, record_id, size in self._after(reached, records.c.id, func.length(records.c.envelope)):
            room -= size or 0
            if room < 0:
                break
            reached, closing = seq, mark
            if size:
                ids.append(record_id)
        return Page(opening, closing, ids, self.circle.head - reached)

    def lacking(self, ids: Sequence[bytes]) -> list[bytes]:
        """An erased record is not lacking, so it is never fetched again."""
        held = {record_id for (record_id,) in self._with_ids(ids, records.c.id)}
        return [record_id for record_id in ids if record_id not in held]

    def fetch(self, ids: Sequence[bytes]) -> list[bytes]:
        return [envelope for _, envelope in sorted(self._with_ids(ids, records.c.seq, records.c.envelope)) if envelope]

    def scan(self) -> Iterator[AnyRow]:
        """The id, type, signer and envelope of every record that is not erased, in order."""
        for start in range(0, self.circle.head, PAGE_RECORDS):
            rows = self._after(start, records.c.id, records.c.type, records.c.signer, records.c.envelope)
            yield from (row for row in rows if row.envelope)

    def count_after(self, seq: int, except_by: bytes = b"") -> int:
        unsent = (records.c.seq > seq, records.c.signer != except_by, records.c.envelope.is_not(None))
        return self.connection.scalar(select(func.count()).where(self._here, *unsent)) or 0

    def append(self, new: Sequence[AnyRecord], erased: Collection[bytes]) -> None:
        """Those whose ids are in `erased` get a row but no content."""
        self._append_rows(
            [
                {
                    "id": record.id,
                    "type": record.type,
                    "signer": record.signer,
                    "subject": record.subject,
                    "envelope": None if record.id in erased else record.envelope,
                }
                for record in new
            ]
        )

    def erase(self, ids: Iterable[bytes]) -> None:
        for batch in batches(ids):
            self.connection.execute(update(records).where(self._here, records.c.id.in_(batch)).values(envelope=None))
            self.erased_something = True

    def touch(self, signers: Iterable[bytes]) -> None:
        """Have followers look again at what these keys signed. Something must have been appended first."""
        theirs = update(records).where(self._here, records.c.type.in_(("lesson", "feedback", "retract")))
        for batch in batches(signers):
            self.connection.execute(theirs.where(records.c.signer.in_(batch)).values(changed=self.circle.head))

    def signers_of(self, ids: Iterable[bytes]) -> set[bytes]:
        return {signer for (signer,) in self._with_ids(ids, records.c.signer)}

    def note_local_change(self) -> None:
        """Advance the head with a row that no peer is offered."""
        self._append_rows([{"id": self._random(MARK_BYTES), "type": "local", "signer": b""}])

    def _append_rows(self, rows: list[dict[str, Any]]) -> None:
        seq, mark, trust_mark = self.circle.head, self.circle.head_mark, self.circle.trust_mark
        for row in rows:
            seq, mark = seq + 1, self._random(MARK_BYTES)
            row.update(circle=self.circle.id, seq=seq, changed=seq, mark=mark)
            if row["type"] in TRUST_TYPES:
                trust_mark = mark
        self.connection.execute(insert(records), rows)
        head = update(circles).where(circles.c.id == self.circle.id)
        self.connection.execute(head.values(head=seq, head_mark=mark, trust_mark=trust_mark))
        self.circle = replace(self.circle, head=seq, head_mark=mark, trust_mark=trust_mark)

    def _after(self, seq: int, *columns: ColumnElement[Any]) -> Sequence[AnyRow]:
        page = records.c.seq.between(seq + 1, seq + PAGE_RECORDS)
        query = select(records.c.seq, records.c.mark, *columns).where(self._here, page).order_by(records.c.seq)
        return self.connection.execute(query).all()

    def _with_ids(self, ids: Iterable[bytes], *columns: ColumnElement[Any]) -> Iterator[AnyRow]:
        for batch in batches(ids):
            yield from self.connection.execute(select(*columns).where(self._here, records.c.id.in_(batch))).all()
