"""The listener: TLS, health checks, housekeeping and a graceful stop."""

import logging
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from hippo_peer.circles.cards import open_card, own_card
from hippo_peer.identity.keyring import Keyring
from hippo_peer.library.erasure import finish_erasure
from hippo_peer.machine import Machine
from hippo_peer.serving.arrivals import MAX_IN_ALL, Arrivals
from hippo_peer.serving.calls import Calls
from hippo_peer.serving.limits import RateLimiter
from hippo_peer.serving.service import DEFAULT_QUOTA_MIB, PeerService
from hippo_peer.serving.telemetry import Metrics, describe, log_to_stderr
from hippo_peer.sync.client import CALL_SECONDS
from hippo_peer.sync.wire import MESSAGE_LIMITS, checked_address
from hippo_proto.errors import HippoError, StoreError, UnavailableError
from hippo_proto.v1.peer_pb2_grpc import add_PeerServicer_to_server

DEFAULT_ADDRESS = "127.0.0.1:7447"
THREADS = MAX_IN_ALL + 64  # so that calls whose request never arrives cannot hold them all
MAX_WAITING_CALLS = 2048
OPEN_FILES = 10_240  # the most that macOS is sure to grant
GRACE_SECONDS = 8
ROUND_SECONDS = 1
ROUNDS_BETWEEN_SWEEPS = 300

# These end what holds no thread: a connection that stays silent, or that never reads its answers. Members reconnect.
_CONNECTION_LIMITS = [
    ("grpc.server_handshake_timeout_ms", 20_000),
    ("grpc.max_connection_idle_ms", CALL_SECONDS * 1000),
    ("grpc.max_connection_age_ms", 600_000),
    ("grpc.max_connection_age_grace_ms", CALL_SECONDS * 1000),
]

logger = logging.getLogger(__name__)


def listen_address(keys: Keyring, given: str | None) -> str:
    """What is given, else the address on this machine's card, else loopback."""
    on_card = open_card(card).body.addresses if (card := keys.card()) else ()
    return checked_address(given or next(iter(on_card), DEFAULT_ADDRESS))


@contextmanager
def listening(
    service: PeerService, tls_identity: bytes, address: str, metrics: Metrics | None = None
) -> Iterator[health.HealthServicer]:
    arrivals, stopped = Arrivals(), threading.Event()
    server = grpc.server(
        ThreadPoolExecutor(THREADS),
        interceptors=[Calls(RateLimiter(), arrivals, metrics)],
        options=[
            *MESSAGE_LIMITS,
            *_CONNECTION_LIMITS,
            ("grpc.so_reuseport", False),  # or a second server would silently share the port
        ],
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
    threading.Thread(target=_enforce_deadlines, args=(arrivals, stopped), daemon=True).start()
    try:
        yield checks
    finally:
        checks.enter_graceful_shutdown()
        server.stop(GRACE_SECONDS).wait()
        stopped.set()


def serve(
    machine: Machine, listen: str | None, metrics_address: str | None, quota_mib: int = DEFAULT_QUOTA_MIB
) -> None:
    """Run until SIGTERM or Ctrl-C, and then let the calls in flight finish."""
    log_to_stderr()
    _allow_many_connections()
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


def _enforce_deadlines(arrivals: Arrivals, stopped: threading.Event) -> None:
    while not stopped.wait(ROUND_SECONDS):
        arrivals.cancel_late()


def _allow_many_connections() -> None:
    """Raise the limit on open files. The usual 256 or 1,024 would let a few idle connections keep members out."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in (hard, OPEN_FILES):
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
                return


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
