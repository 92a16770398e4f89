"""Dialling a peer: TLS to its pinned certificate, the challenge, and its side of the sync."""

import ipaddress
import ssl
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

import grpc

from hippo_peer.identity.keys import TLS_NAME, SigningKey
from hippo_peer.records.envelope import AnyRecord
from hippo_peer.store.admission import Tally
from hippo_peer.store.log import Page
from hippo_peer.store.marks import MAX_MARKS
from hippo_peer.sync import wire
from hippo_proto.errors import UnavailableError, VersionError
from hippo_proto.v1 import peer_pb2
from hippo_proto.v1.peer_pb2_grpc import PeerStub
from hippo_proto.wire import error_of

GREETING_SECONDS = 4
LOOKUP_SECONDS = 6  # an mDNS name can take five seconds to resolve
CALL_SECONDS = 60
MAX_ERROR_CHARACTERS = 300

Dialler = Callable[[str, bytes], AbstractContextManager[PeerStub]]
Reply = TypeVar("Reply")


def open_channel(address: str, certificate: bytes) -> grpc.Channel:
    options: list[tuple[str, Any]] = [
        *wire.MESSAGE_LIMITS,
        ("grpc.ssl_target_name_override", TLS_NAME),
        ("grpc.enable_http_proxy", not _is_local(address)),
        ("grpc.use_local_subchannel_pool", True),  # or a peer that was down is not tried again until a back-off ends
    ]
    pin = grpc.ssl_channel_credentials(root_certificates=ssl.DER_cert_to_PEM_cert(certificate).encode())
    return grpc.secure_channel(f"dns:///{address}", pin, options)


@contextmanager
def dial(address: str, certificate: bytes) -> Iterator[PeerStub]:
    with open_channel(address, certificate) as channel:
        yield PeerStub(channel)


def greet(stub: PeerStub, address: str) -> bytes:
    """The peer's challenge."""
    request = peer_pb2.GreetRequest(oldest_version=wire.OLDEST_VERSION, newest_version=wire.NEWEST_VERSION)
    seconds = GREETING_SECONDS + (0 if _ip_of(address) else LOOKUP_SECONDS)
    try:
        return _call(stub.Greet, request, seconds).challenge
    except UnavailableError as error:
        if "errors resolving" in str(error):
            raise UnavailableError(
                f"This machine cannot find {_host_of(address)}. Check the name, and that you are on its network or VPN."
            ) from None
        raise UnavailableError(
            f"No answer at {address} with the pinned certificate. Check that `hippo peer serve` is running there."
        ) from None


class RemoteReplica:
    def __init__(self, stub: PeerStub, token: bytes) -> None:
        self._stub = stub
        self._token = token

    @classmethod
    def log_in(
        cls,
        stub: PeerStub,
        challenge: bytes,
        certificate: bytes,
        key: SigningKey,
        circle_id: bytes,
        proof: Sequence[AnyRecord],
    ) -> "RemoteReplica":
        request = peer_pb2.LoginRequest(
            circle=circle_id,
            key=key.public,
            challenge=challenge,
            signature=key.sign(wire.login_statement(challenge, circle_id, certificate)),
            proof=[record.envelope for record in proof],
        )
        return cls(stub, _call(stub.Login, request).token)

    def offer(self, marks: Sequence[bytes]) -> Page:
        return wire.page_of(_call(self._stub.Offer, peer_pb2.OfferRequest(token=self._token, marks=marks)))

    def fetch(self, ids: Sequence[bytes]) -> Sequence[bytes]:
        return wire.bounded(_call(self._stub.Fetch, peer_pb2.IdsRequest(token=self._token, ids=ids)).envelopes)

    def marks(self) -> list[bytes]:
        return wire.bounded(_call(self._stub.Marks, peer_pb2.MarksRequest(token=self._token)).marks, MAX_MARKS)

    def lacking(self, ids: Sequence[bytes]) -> Sequence[bytes]:
        return wire.bounded(_call(self._stub.Lacking, peer_pb2.IdsRequest(token=self._token, ids=ids)).ids)

    def accept(self, page: Page, envelopes: Sequence[bytes]) -> tuple[Tally, bool]:
        request = peer_pb2.AcceptRequest(token=self._token, page=wire.page_message(page), envelopes=envelopes)
        reply = _call(self._stub.Accept, request)
        return Tally(reply.received, reply.rejected), reply.advanced


def _call(method: Callable[..., Reply], request: object, seconds: float = CALL_SECONDS) -> Reply:
    try:
        return method(request, timeout=seconds)
    except grpc.RpcError as failure:
        if failure.code() == grpc.StatusCode.UNIMPLEMENTED:
            raise VersionError("The peer does not speak this protocol. Upgrade hippo-mesh on both machines.") from None
        if failure.code() == grpc.StatusCode.CANCELLED:
            raise UnavailableError("The peer cut off a call that was slow to arrive. Retry later.") from None
        error = error_of(failure)
        # The peer wrote this text, and it will be stored and printed.
        raise type(error)("".join(filter(str.isprintable, str(error)[:MAX_ERROR_CHARACTERS]))) from None


def _host_of(address: str) -> str:
    return address.rpartition(":")[0].strip("[]")


def _ip_of(address: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(_host_of(address))
    except ValueError:
        return None


def _is_local(address: str) -> bool:
    """Whether the address is loopback or an mDNS name, which no proxy could reach."""
    if ip := _ip_of(address):
        return ip.is_loopback
    return _host_of(address).lower().rstrip(".").rpartition(".")[2] in ("localhost", "local")
