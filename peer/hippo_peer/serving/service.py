"""The peer service. It keeps no state outside the database, and checks membership on every call."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import delete, select

from hippo_peer.identity.keys import certificate_of, short, signed_by
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import ID_BYTES
from hippo_peer.records.envelope import AnyRecord, record_id, verify
from hippo_peer.records.trust import TRUST_TYPES, Trust
from hippo_peer.serving.limits import Tickets
from hippo_peer.store.admission import admit
from hippo_peer.store.log import Log
from hippo_peer.store.marks import MAX_MARKS
from hippo_peer.store.schema import answered_challenges, peers
from hippo_peer.store.tables import put, put_new
from hippo_peer.sync import wire
from hippo_peer.sync.exchange import LocalReplica
from hippo_proto.errors import NotFoundError, RefusedError, UnavailableError, VersionError
from hippo_proto.limits import KIB
from hippo_proto.v1 import peer_pb2 as pb
from hippo_proto.v1.peer_pb2_grpc import PeerServicer

CHALLENGE_SECONDS = 120
TOKEN_SECONDS = 3600
MAX_PROOF_RECORDS = 256
DEFAULT_QUOTA_MIB = 100

_NOT_A_MEMBER = "This machine is not a member of the circle there, or was revoked. Ask an admin for an invite."

logger = logging.getLogger(__name__)


class QuotaError(UnavailableError):
    """A member has sent its share for this hour."""


class _FacingMember(LocalReplica):
    @contextmanager
    def reading(self) -> Iterator[Log]:
        with self.store.reading(self.circle_id) as log:
            _require_member(log, self.peer)
            yield log


def _require_member(log: Log, key: bytes) -> None:
    if not log.trust.role(key):
        raise RefusedError(_NOT_A_MEMBER)


class PeerService(PeerServicer):
    def __init__(
        self, machine: Machine, quota_mib: int = DEFAULT_QUOTA_MIB, clock: Callable[[], float] = time.time
    ) -> None:
        self._machine = machine
        self._store = machine.store
        self._quota_mib = quota_mib
        self._clock = clock
        self._certificate = certificate_of(machine.keys.tls_identity())
        secret = machine.key.secret
        self._challenges = Tickets("challenge", CHALLENGE_SECONDS, secret, clock)
        self._tokens = Tickets("token", TOKEN_SECONDS, secret, clock)

    def Greet(self, request: pb.GreetRequest, context: object) -> pb.GreetReply:
        if request.newest_version < wire.OLDEST_VERSION:
            raise VersionError("This machine's Hippo Mesh is too old for the peer. Upgrade hippo-mesh here.")
        if request.oldest_version > wire.NEWEST_VERSION:
            raise VersionError("This machine's Hippo Mesh is too new for the peer. Upgrade hippo-mesh on the peer.")
        challenge = self._challenges.issue(self._machine.random(ID_BYTES))
        return pb.GreetReply(version=min(request.newest_version, wire.NEWEST_VERSION), challenge=challenge)

    def Login(self, request: pb.LoginRequest, context: object) -> pb.LoginReply:
        nonce = self._challenges.check(request.challenge)
        statement = wire.login_statement(request.challenge, request.circle, self._certificate)
        if not signed_by(request.key, request.signature, statement):
            raise RefusedError("The answer to the challenge does not hold.")
        news = self._check_proof(request)
        with self._store.write() as transaction:
            if news:
                admit(transaction.log(request.circle), news)
            expires = int(self._clock()) + 2 * CHALLENGE_SECONDS  # twice, for a replica whose clock is behind
            if not put_new(transaction.connection, answered_challenges, challenge=nonce, expires=expires):
                raise RefusedError("That challenge was already answered. Run `hippo sync` again.")
        logger.info("login", extra={"circle": request.circle.hex(), "member": short(request.key)})
        return pb.LoginReply(token=self._tokens.issue(request.circle + request.key))

    def Offer(self, request: pb.OfferRequest, context: object) -> pb.Page:
        replica = self._facing(request.token)
        with replica.reading() as log:
            page = log.offer(wire.bounded(request.marks, MAX_MARKS))
        if not page.remaining:
            self._note_caught_up(replica, log.circle.head)
        return wire.page_message(page)

    def Fetch(self, request: pb.IdsRequest, context: object) -> pb.Envelopes:
        return pb.Envelopes(envelopes=self._facing(request.token).fetch(wire.bounded(request.ids)))

    def Marks(self, request: pb.MarksRequest, context: object) -> pb.MarksReply:
        return pb.MarksReply(marks=self._facing(request.token).marks())

    def Lacking(self, request: pb.IdsRequest, context: object) -> pb.Ids:
        return pb.Ids(ids=self._facing(request.token).lacking(wire.bounded(request.ids)))

    def Accept(self, request: pb.AcceptRequest, context: object) -> pb.AcceptReply:
        replica = self._facing(request.token)
        envelopes = wire.bounded(request.envelopes)
        self._charge(replica, sum(map(len, envelopes)))
        tally, advanced = replica.accept(wire.page_of(request.page), envelopes)
        if envelopes:
            logger.info(
                "accepted", extra={"circle": replica.circle_id.hex(), "member": short(replica.peer), **vars(tally)}
            )
        return pb.AcceptReply(received=tally.received, rejected=tally.rejected, advanced=advanced)

    def forget_old_challenges(self) -> None:
        with self._store.write() as transaction:
            expired = answered_challenges.c.expires < int(self._clock())
            transaction.connection.execute(delete(answered_challenges).where(expired))

    def _check_proof(self, request: pb.LoginRequest) -> list[AnyRecord]:
        """What the caller's proof adds to the log. Nothing is stored for one who stands neither with it nor without."""
        proof = {record_id(envelope): envelope for envelope in wire.bounded(request.proof, MAX_PROOF_RECORDS)}
        try:
            with self._store.reading(request.circle) as log:
                trust, unheard = log.trust, log.lacking(list(proof))
        except NotFoundError:
            raise RefusedError(_NOT_A_MEMBER) from None
        news = [verify(proof[unheard_id], request.circle) for unheard_id in unheard]
        proven = Trust(trust.owner, [*trust.records, *news]) if news else trust
        if not trust.role(request.key) and not proven.role(request.key):
            raise RefusedError(_NOT_A_MEMBER)
        return [record for record in news if record.type in TRUST_TYPES and proven.admits(record)]

    def _facing(self, token: bytes) -> LocalReplica:
        content = self._tokens.check(token)
        return _FacingMember(self._store, circle_id=content[:ID_BYTES], peer=content[ID_BYTES:])

    def _note_caught_up(self, replica: LocalReplica, seq: int) -> None:
        contact = {"delivered": seq, "last_success": datetime.fromtimestamp(self._clock(), UTC), "last_error": None}
        with self._store.write() as transaction:
            put(transaction.connection, peers, circle=replica.circle_id, key=replica.peer, **contact)

    def _charge(self, replica: LocalReplica, size: int) -> None:
        """Count bytes against the member's quota, before any signature is checked, so that forged pages use up the
        quota too.
        """
        hour, member = int(self._clock()) // 3600, {"circle": replica.circle_id, "key": replica.peer}
        with self._store.writing(replica.circle_id) as log:
            _require_member(log, replica.peer)
            if not size:
                return
            used = log.connection.scalar(select(peers.c.quota_bytes).filter_by(quota_hour=hour, **member)) or 0
            if used >= self._quota_mib * KIB**2:
                raise QuotaError(
                    f"This machine has sent the peer its {self._quota_mib} MiB for this hour. Retry later."
                )
            put(log.connection, peers, quota_hour=hour, quota_bytes=used + size, **member)
