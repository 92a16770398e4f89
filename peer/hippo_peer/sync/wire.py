"""What both ends of a connection must agree on."""

from collections.abc import Sequence
from hashlib import sha256

from hippo_peer.identity.keys import framed
from hippo_peer.records.bodies import is_address
from hippo_peer.store.log import MARK_BYTES, PAGE_RECORDS, Page
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_MESSAGE_BYTES
from hippo_proto.v1 import peer_pb2

OLDEST_VERSION = 1
NEWEST_VERSION = 1
MESSAGE_LIMITS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_send_message_length", MAX_MESSAGE_BYTES),
]


def checked_address(text: str) -> str:
    if not is_address(text):
        raise InvalidInputError(f"{text[:80]!r} is not an address. Write it as HOST:PORT, like 127.0.0.1:7447.")
    return text


def login_statement(challenge: bytes, circle_id: bytes, certificate: bytes) -> bytes:
    """Return the bytes that a member signs to log in.

    The certificate is covered, so that a server cannot use a member's answer to log in at another.
    """
    return framed(b"hippo login 1", challenge, circle_id, sha256(certificate).digest())


def bounded(values: Sequence[bytes], limit: int = PAGE_RECORDS) -> list[bytes]:
    if len(values) > limit:
        raise LimitError(f"A peer sent a list of {len(values):,} items, over the limit of {limit:,}.")
    return list(values)


def page_message(page: Page) -> peer_pb2.Page:
    return peer_pb2.Page(opening=page.opening, closing=page.closing, ids=page.ids, remaining=page.remaining)


def page_of(message: peer_pb2.Page) -> Page:
    if len(message.closing) > MARK_BYTES:
        raise LimitError(f"A peer sent a mark over the limit of {MARK_BYTES} bytes.")
    return Page(message.opening, message.closing, bounded(message.ids), message.remaining)
