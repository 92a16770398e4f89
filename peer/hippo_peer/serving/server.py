"""The listener: TLS, health checks, housekeeping and a graceful stop."""

import logging
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from hippo_peer.circles.cards import open_card, own_card
from hippo_peer.identity.keyring import Keyring
from hippo_peer.library.erasure import finish_erasure
from hippo_peer.machine import Machine
from hippo_peer.serving.calls import Calls
from hippo_peer.serving.limits import RateLimiter
from hippo_peer.serving.service import DEFAULT_QUOTA_MIB, PeerService
from hippo_peer.serving.telemetry import Metrics, describe, log_to_stderr
from hippo_peer.sync.wire import MESSAGE_LIMITS, checked_address
from hippo_proto.errors import HippoError, StoreError, UnavailableError
from hippo_proto.v1.peer_pb2_grpc import add_PeerServicer_to_server

DEFAULT_ADDRESS = "127.0.0.1:7447"
THREADS = 64  # far more than work at once, since gRPC holds one for as long as a request takes to arrive
MAX_WAITING_CALLS = 512
GRACE_SECONDS = 8
ROUND_SECONDS = 1
ROUNDS_BETWEEN_SWEEPS = 300

logger = logging.getLogger(__name__)


def listen_address(keys: Keyring, given: str | None) -> str:
    """What is given, else the address on this machine's card, else loopback."""
    on_card = open_card(card).body.addresses if (card := keys.card()) else ()
    return checked_address(given or next(iter(on_card), DEFAULT_ADDRESS))


@contextmanager
def listening(
    service: PeerService, tls_identity: bytes, address: str, metrics: Metrics | None = None
) -> Iterator[health.HealthServicer]:
    server = grpc.server(
        ThreadPoolExecutor(THREADS),
        interceptors=[Calls(RateLimiter(), metrics)],
        options=[*MESSAGE_LIMITS, ("grpc.so_reuseport", False)],  # or a second server would silently share the port
        maximum_concurrent_rpcs=MAX_WAITING_CALLS,
    )
    checks = health.HealthServicer()
    add_PeerServicer_to_server(service, server)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    try:
        server.add_secure_port(address, grpc.ssl_server_credentials([(tls_identity, tls_identity)]))
    except RuntimeError:
        raise UnavailableError(
            f"Cannot listen on {address}: it is in use, or is not this machine's. Choose another with --listen."
        ) from None
    server.start()
    try:
        yield checks
    finally:
        checks.enter_graceful_shutdown()
        server.stop(GRACE_SECONDS).wait()


def serve(
    machine: Machine, listen: str | None, metrics_address: str | None, quota_mib: int = DEFAULT_QUOTA_MIB
) -> None:
    """Run until SIGTERM or Ctrl-C, and then let the calls in flight finish."""
    log_to_stderr()
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    address = listen_address(machine.keys, listen)
    service = PeerService(machine, quota_mib)
    with ExitStack() as running:
        metrics = None
        if metrics_address:
            host, _, port = checked_address(metrics_address).rpartition(":")
            metrics = Metrics(host.strip("[]"), int(port))
            running.callback(metrics.close)
        checks = running.enter_context(listening(service, machine.keys.tls_identity(), address, metrics))
        logger.info("listening", extra={"address": address, "key": machine.key.public.hex()})
        if not own_card(machine).body.addresses:
            logger.warning("no one can dial this machine until you run `hippo peer card --address HOST:PORT`")
        _keep_house(machine, service, checks, metrics, stop)
    logger.info("stopped")


def _keep_house(
    machine: Machine,
    service: PeerService,
    checks: health.HealthServicer,
    metrics: Metrics | None,
    stop: threading.Event,
) -> None:
    last_problem = None
    for round_number in count():
        if machine.store.database.replaced:
            raise StoreError("The store was moved or replaced while serving. Start `hippo peer serve` again.")
        problem = None
        try:
            circles = machine.store.circles()
            finish_erasure(machine)
            if round_number % ROUNDS_BETWEEN_SWEEPS == 0:
                service.forget_old_challenges()
        except HippoError as error:
            circles, problem = [], describe(error)
        status = health_pb2.HealthCheckResponse
        checks.set("", status.NOT_SERVING if problem else status.SERVING)
        if bool(problem) != bool(last_problem):
            logger.warning("unhealthy" if problem else "recovered", extra={"reason": problem})
        if metrics:
            metrics.database_up.set(not problem)
            for circle in circles:
                metrics.rows.labels(circle.name).set(circle.head)
        last_problem = problem
        if stop.wait(ROUND_SECONDS):
            return
