"""One circle's log, within one transaction: its records in this store's own order of arrival."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Executable,
    LargeBinary,
    Row,
    bindparam,
    func,
    select,
    update,
)

from hippo_peer.records.bodies import Profile
from hippo_peer.records.envelope import AnyRecord, Record, of_type, reopen
from hippo_peer.records.trust import TRUST_TYPES, Trust
from hippo_peer.store.schema import cards, circles, records
from hippo_peer.store.tables import batches, insert_many
from hippo_proto.limits import MAX_MESSAGE_BYTES

AnyRow = Row[*tuple[Any, ...]]

PERSONAL = "personal"
MARK_BYTES = 16
PAGE_RECORDS = 5000
PAGE_BYTES = MAX_MESSAGE_BYTES * 3 // 4

# Built once, since building a query costs more than running it.
_HERE = records.c.circle == bindparam("circle")
_VALUES = bindparam("values", expanding=True, type_=LargeBinary)
_NEXT_PAGE = records.c.seq.between(
    bindparam("seq", type_=BigInteger) + 1, bindparam("seq", type_=BigInteger) + PAGE_RECORDS
)
_OF_TYPES = select(records.c.envelope).where(_HERE, records.c.type.in_(bindparam("values", expanding=True)))
_SIGNED_BY = _OF_TYPES.where(records.c.signer == bindparam("signer"))
_ABOUT = select(records.c.envelope).where(_HERE, records.c.subject.in_(_VALUES))
_MARKED = select(records.c.seq, records.c.mark).where(_HERE, records.c.mark.in_(_VALUES))
_HELD = select(records.c.id).where(_HERE, records.c.id.in_(_VALUES))
_FETCHED = _HELD.with_only_columns(records.c.seq, records.c.envelope)
_SIGNERS = _HELD.with_only_columns(records.c.signer)
_CONTENT_AFTER = (
    select(records.c.type, records.c.signer, records.c.envelope).where(_HERE, _NEXT_PAGE).order_by(records.c.seq)
)
_SIZES_AFTER = _CONTENT_AFTER.with_only_columns(
    records.c.seq, records.c.mark, records.c.id, func.length(records.c.envelope)
)
_CARDS = select(cards.c.envelope).where(cards.c.circle == bindparam("circle"))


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
    """One circle's records, to be read without what is erased, and appended to.

    What may be appended is decided in `admission`.
    """

    def __init__(
        self, connection: Connection, circle: CircleRow, trust: Trust | None, random: Callable[[int], bytes]
    ) -> None:
        self.connection = connection
        self.circle = circle
        self.erased_something = False
        self._random = random
        self.trust = trust or Trust(circle.owner, self.of_types(TRUST_TYPES))

    @property
    def _here(self) -> ColumnElement[bool]:
        return records.c.circle == self.circle.id

    def of_types(self, types: Iterable[str]) -> list[AnyRecord]:
        return self._records(_OF_TYPES, types)

    def about(self, subjects: Iterable[bytes]) -> list[AnyRecord]:
        return self._records(_ABOUT, subjects)

    def signed_by(self, key: bytes, types: Iterable[str]) -> list[AnyRecord]:
        return self._records(_SIGNED_BY, types, signer=key)

    def profiles(self) -> dict[bytes, Record[Profile]]:
        """Return each key's Profile, or its card if that is newer."""
        found = {profile.signer: profile for profile in of_type(Profile, self.of_types(["profile"]))}
        for card in of_type(Profile, (reopen(envelope) for (envelope,) in self._rows(_CARDS))):
            if card.signer not in found or card.body.revision > found[card.signer].body.revision:
                found[card.signer] = card
        return found

    def position(self, marks: Collection[bytes]) -> tuple[int, bytes]:
        """The latest of the marks that is in this log, with its `seq`, or the start."""
        if self.circle.head_mark in marks:
            return self.circle.head, self.circle.head_mark
        return max(((seq, mark) for seq, mark in self._matching(_MARKED, marks)), default=(0, b""))

    def offer(self, marks: Collection[bytes]) -> Page:
        """The next ids after the marks: no more than fit in one message with their records."""
        reached, opening = self.position(marks)
        closing, ids, room = opening, [], PAGE_BYTES
        for seq, mark, record_id, size in self._rows(_SIZES_AFTER, seq=reached):
            room -= size or 0
            if room < 0:
                break
            reached, closing = seq, mark
            if size:
                ids.append(record_id)
        return Page(opening, closing, ids, self.circle.head - reached)

    def lacking(self, ids: Sequence[bytes]) -> list[bytes]:
        """Return the ids that the log does not have. An erased record is not lacking, so it is never fetched again."""
        held = {record_id for (record_id,) in self._matching(_HELD, ids)}
        return [record_id for record_id in ids if record_id not in held]

    def fetch(self, ids: Sequence[bytes]) -> list[bytes]:
        return [envelope for _, envelope in sorted(self._matching(_FETCHED, ids), key=itemgetter(0)) if envelope]

    def scan(self) -> Iterator[AnyRow]:
        """The type, signer and envelope of every record that is not erased, in order."""
        for start in range(0, self.circle.head, PAGE_RECORDS):
            yield from (row for row in self._rows(_CONTENT_AFTER, seq=start) if row.envelope)

    def count_after(self, seq: int, except_by: bytes = b"") -> int:
        unsent = (records.c.seq > seq, records.c.signer != except_by, records.c.envelope.is_not(None))
        return self.connection.scalar(select(func.count()).where(self._here, *unsent)) or 0

    def append(self, new: Sequence[AnyRecord], erased: Collection[bytes]) -> None:
        """Add records. Those whose ids are in `erased` get a row but no content."""
        self._append_rows([(r.id, r.type, r.signer, r.subject, None if r.id in erased else r.envelope) for r in new])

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
        return {signer for (signer,) in self._matching(_SIGNERS, ids)}

    def note_local_change(self) -> None:
        """Advance the head with a row that no peer is offered."""
        self._append_rows([(self._random(MARK_BYTES), "local", b"", None, None)])

    def _append_rows(self, rows: list[tuple[bytes, str, bytes, bytes | None, bytes | None]]) -> None:
        """Insert records. Each is an id, type, signer, subject and envelope."""
        circle, marks = self.circle, self._new_marks(len(rows))
        marked = list(zip(marks, rows, strict=True))
        numbered = [(circle.id, seq, mark, seq, *row) for seq, (mark, row) in enumerate(marked, circle.head + 1)]
        insert_many(self.connection, records, numbered)
        trust_marks = [circle.trust_mark, *(mark for mark, (_, kind, *_) in marked if kind in TRUST_TYPES)]
        head: dict[str, Any] = {"head": circle.head + len(rows), "head_mark": marks[-1], "trust_mark": trust_marks[-1]}
        self.connection.execute(update(circles).where(circles.c.id == circle.id), head)
        self.circle = replace(circle, **head)

    def _new_marks(self, count: int) -> list[bytes]:
        """Make random marks for new rows.

        Those of one batch share their first half, so that they lie together in the index.
        """
        common = self._random(MARK_BYTES // 2)
        return [common + self._random(MARK_BYTES // 2) for _ in range(count)]

    def _records(self, query: Executable, values: Iterable[object], **more: object) -> list[AnyRecord]:
        return [reopen(envelope) for (envelope,) in self._matching(query, values, **more) if envelope]

    def _matching(self, query: Executable, values: Iterable[object], **more: object) -> Iterator[AnyRow]:
        for batch in batches(values):
            yield from self._rows(query, values=batch, **more)

    def _rows(self, query: Executable, **parameters: object) -> Sequence[AnyRow]:
        return self.connection.execute(query, {"circle": self.circle.id, **parameters}).all()
