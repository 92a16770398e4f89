"""Signing records and checking them. The original bytes are what is stored and relayed."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from hashlib import sha256
from itertools import chain
from typing import Any, Generic, TypeVar

from google.protobuf.message import DecodeError

from hippo_peer.identity.keys import SigningKey, framed, signed_by
from hippo_peer.records import bodies
from hippo_proto.errors import LimitError, RefusedError
from hippo_proto.limits import KIB
from hippo_proto.v1 import records_pb2

MAX_RECORD_BYTES = 16 * KIB
_SHARE = 250
_THREADS = min(4, os.cpu_count() or 1)

B = TypeVar("B", bound=bodies.Body, covariant=True)
K = TypeVar("K", bound=bodies.Known)

_TYPES: dict[str, tuple[Any, Any]] = {
    "lesson": (bodies.Lesson, records_pb2.Lesson),
    "feedback": (bodies.Feedback, records_pb2.Feedback),
    "retract": (bodies.Retract, records_pb2.Retract),
    "profile": (bodies.Profile, records_pb2.Profile),
    "grant": (bodies.Grant, records_pb2.Grant),
    "revoke": (bodies.Revoke, records_pb2.Revoke),
    "vouch": (bodies.Vouch, records_pb2.Vouch),
}


class ForgedError(RefusedError):
    """Not a record that its signer made for this circle."""


@dataclass(frozen=True, slots=True)
class Record(Generic[B]):
    id: bytes
    signer: bytes
    body: B
    envelope: bytes

    @property
    def type(self) -> str:
        return type(self.body).__name__.lower()

    @property
    def subject(self) -> bytes | None:
        """What the record is about: an author's key and a lesson id, or the key alone for its Profile."""
        match self.body:
            case bodies.Lesson(lesson_id=lesson_id):
                return self.signer + lesson_id
            case bodies.Feedback(author, lesson_id) | bodies.Retract(author, lesson_id):
                return author + lesson_id
            case bodies.Profile():
                return self.signer
        return None


AnyRecord = Record[bodies.Body]


def of_type(kind: type[K], records: Iterable[AnyRecord]) -> Iterator[Record[K]]:
    return (record for record in records if isinstance(record.body, kind))  # type: ignore[misc]


def seal(key: SigningKey, circle_id: bytes, body: K) -> Record[K]:
    name = type(body).__name__.lower()
    payload = _TYPES[name][1](circle=circle_id, signer=key.public, **asdict(body)).SerializeToString()
    envelope = sign_payload(key, name, payload)
    if len(envelope) > MAX_RECORD_BYTES:
        raise LimitError(f"The {name} with its labels is over the limit of {MAX_RECORD_BYTES // KIB} KiB. Shorten it.")
    return Record(record_id(envelope), key.public, body, envelope)


def sign_payload(key: SigningKey, type_name: str, payload: bytes) -> bytes:
    envelope = records_pb2.Envelope(type=type_name, payload=payload, signer=key.public)
    envelope.signature = key.sign(_signed_bytes(envelope))
    return envelope.SerializeToString()


def verify(data: bytes, circle_id: bytes) -> AnyRecord:
    """The record in bytes from outside. Its payload is parsed only once its signature holds."""
    try:
        envelope = records_pb2.Envelope.FromString(data)
        signed = _signed_bytes(envelope)
        if not signed_by(envelope.signer, envelope.signature, signed):
            raise ForgedError("A record's signature does not hold.")
        header = records_pb2.Header.FromString(envelope.payload)
    except DecodeError:
        raise ForgedError("A record is damaged.") from None
    if header.signer != envelope.signer or header.circle != circle_id:
        raise ForgedError("A record names another signer or circle.")
    envelope.DiscardUnknownFields()  # they are unsigned, so a relay could have added them
    return Record(sha256(signed).digest(), envelope.signer, _body(envelope), envelope.SerializeToString())


def verify_all(envelopes: Sequence[bytes], circle_id: bytes) -> list[AnyRecord]:
    """Check the signatures, on several cores where there are many. Checking one lets other threads run."""
    shares = [envelopes[start : start + _SHARE] for start in range(0, len(envelopes), _SHARE)]
    with ThreadPoolExecutor(_THREADS) as pool:
        spread = pool.map if len(shares) > 1 else map
        return list(chain.from_iterable(spread(lambda share: [verify(data, circle_id) for data in share], shares)))


def reopen(data: bytes) -> AnyRecord:
    """The record in bytes that were verified before they were stored."""
    envelope = records_pb2.Envelope.FromString(data)
    return Record(sha256(_signed_bytes(envelope)).digest(), envelope.signer, _body(envelope), data)


def record_id(data: bytes) -> bytes:
    """The id that the bytes would have, were they verified. Empty if they are no envelope."""
    try:
        return sha256(_signed_bytes(records_pb2.Envelope.FromString(data))).digest()
    except DecodeError:
        return b""


def claimed_type(data: bytes) -> str:
    """The type that the bytes would have, were they verified. Empty if they are no envelope."""
    try:
        return records_pb2.Envelope.FromString(data).type
    except DecodeError:
        return ""


def _signed_bytes(envelope: records_pb2.Envelope) -> bytes:
    return framed(b"hippo record 1", envelope.type.encode(), envelope.payload)


def _body(envelope: records_pb2.Envelope) -> bodies.Body:
    if envelope.type not in _TYPES:
        return bodies.Unknown()
    body_type, message_type = _TYPES[envelope.type]
    try:
        message = message_type.FromString(envelope.payload)
        values = [getattr(message, field) for field in body_type.__match_args__]
        body: bodies.Body = body_type(*[v if isinstance(v, (bytes, str, int)) else tuple(v) for v in values])
    except (DecodeError, ValueError):
        return bodies.Malformed()
    return body
