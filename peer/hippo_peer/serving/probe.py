"""Asking a running server whether it is healthy. It opens no store, so that a container can ask often."""

import os
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from hippo_peer.identity.keyring import Keyring
from hippo_peer.identity.keys import certificate_of
from hippo_peer.serving.server import listen_address
from hippo_peer.sync.client import GREETING_SECONDS, open_channel
from hippo_proto.errors import UnavailableError


def check_health(home: Path, given: str | None) -> str:
    """Ask a server whether it is up, and return the address that answered."""
    keys = Keyring(home / "keys", os.urandom)
    address = listen_address(keys, given)
    with open_channel(address, certificate_of(keys.tls_identity())) as channel:
        try:
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), timeout=GREETING_SECONDS)
        except grpc.RpcError:
            raise UnavailableError(f"This machine is not serving at {address}. Start `hippo peer serve`.") from None
    if reply.status != health_pb2.HealthCheckResponse.SERVING:
        raise UnavailableError(f"The server at {address} is up but cannot serve. Its log says why.")
    return address
