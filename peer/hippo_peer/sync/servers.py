"""Syncing one circle with the members that serve."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

from hippo_engine.local.clock import current_time
from hippo_peer.identity.keys import short
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Profile
from hippo_peer.records.envelope import ForgedError, Record
from hippo_peer.store.admission import Tally
from hippo_peer.store.log import Page
from hippo_peer.store.schema import peers
from hippo_peer.store.tables import put
from hippo_peer.sync.client import Dialler, RemoteReplica, greet
from hippo_peer.sync.exchange import LocalReplica, copy
from hippo_peer.views import PeerResult, Progress, SyncReport
from hippo_proto.errors import HippoError, UnavailableError

MAX_DIALS = 32


@dataclass
class _Meter:
    """Counts one direction of a sync, page by page, so that a sync that is cut off still says what it moved."""

    stage: str
    progress: Progress
    tally: Tally = Tally()  # noqa: RUF009 (frozen)
    offered: int = 0

    def __call__(self, tally: Tally, page: Page) -> None:
        self.tally += tally
        self.offered += len(page.ids)
        self.progress(self.stage, self.offered, self.offered + page.remaining)


@dataclass(frozen=True)
class ServerSync:
    machine: Machine
    circle_id: bytes
    dial: Dialler
    progress: Progress

    def run(self) -> SyncReport:
        with self.machine.store.reading(self.circle_id) as log:
            me, trust = self.machine.key.public, log.trust
            servers = [p for key, p in sorted(log.profiles().items()) if p.body.addresses and key != me]
        report = self._visit([server for server in servers if trust.role(server.signer)])
        if not any(peer.ok for peer in report.peers):
            # An admin's Revoke can be undone, but a member who no longer dials the hub would never hear of that.
            report += self._visit([s for s in servers if not trust.role(s.signer) and s.signer not in trust.banished])
        return report

    def _visit(self, servers: list[Record[Profile]]) -> SyncReport:
        """Sync with these servers. All are dialled at once, so that the wait for those that are down is paid once."""
        if not servers:
            return SyncReport()
        with ExitStack() as channels, ThreadPoolExecutor(MAX_DIALS) as pool:
            calls = [(server, pool.submit(self._log_in, server.body, channels)) for server in servers]
            return sum((self._sync_with(server, call.result) for server, call in calls), SyncReport())

    def _log_in(self, server: Profile, channels: ExitStack) -> RemoteReplica:
        key = self.machine.key
        with self.machine.store.reading(self.circle_id) as log:
            proof = log.trust.proof([key.public])
        failures = []
        first = key.public[0] % len(server.addresses)  # members spread themselves over a hub's replicas
        for address in server.addresses[first:] + server.addresses[:first]:
            stub = channels.enter_context(self.dial(address, server.certificate))
            try:
                challenge = greet(stub, address)
            except UnavailableError as error:
                failures.append(error)
                continue
            return RemoteReplica.log_in(stub, challenge, server.certificate, key, self.circle_id, proof)
        raise failures[0]

    def _sync_with(self, server: Record[Profile], connection: Callable[[], RemoteReplica]) -> SyncReport:
        name = server.body.name or short(server.signer)
        local = LocalReplica(self.machine.store, self.circle_id, server.signer)
        pulled, pushed = _Meter(f"From {name}", self.progress), _Meter(f"To {name}", self.progress)
        reached, failure = b"", None
        try:
            remote = connection()
            copy(remote, local, pulled)
            if self._stands(server.signer):  # asked after the pull, which may have brought its Revoke
                reached = copy(local, remote, pushed)
            else:
                failure = "It is revoked, so nothing was sent to it. Ask an admin for a new invite."
        except HippoError as error:
            failure = str(error)
            if isinstance(error, ForgedError):
                pulled.tally += Tally(rejected=1)
        self._note(server.signer, reached, failure)
        rejected = pulled.tally.rejected + pushed.tally.rejected
        return SyncReport(
            pushed.tally.received, pulled.tally.received, rejected, [PeerResult(name, not failure, failure)]
        )

    def _stands(self, key: bytes) -> bool:
        with self.machine.store.reading(self.circle_id) as log:
            return bool(log.trust.role(key))

    def _note(self, key: bytes, reached: bytes, failure: str | None) -> None:
        with self.machine.store.writing(self.circle_id) as log:
            success = {} if failure else {"last_success": current_time(), "delivered": log.position([reached])[0]}
            put(log.connection, peers, circle=self.circle_id, key=key, last_error=failure, **success)
