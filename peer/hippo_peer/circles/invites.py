"""An invite: a circle, who stands in it, and whom to dial. It holds no secret, and is useless to any other key."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

from google.protobuf.message import DecodeError

from hippo_peer.circles.cards import open_card
from hippo_peer.circles.paste import damaged
from hippo_peer.identity.keys import framed
from hippo_peer.records.bodies import ID_BYTES, Profile
from hippo_peer.records.envelope import AnyRecord, ForgedError, Record, verify
from hippo_peer.store.log import PERSONAL, CircleRow, Log
from hippo_proto.errors import InvalidInputError
from hippo_proto.v1 import records_pb2

_TEAM_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True)
class Invite:
    circle: CircleRow
    proof: list[AnyRecord]
    cards: list[Record[Profile]]

    @classmethod
    def for_keys(cls, log: Log, keys: Iterable[bytes], host: bytes) -> "Invite":
        """Make an invitation for these keys. It introduces the machine that invites, and every one that serves."""
        known = [p for key, p in log.profiles().items() if log.trust.role(key) and (p.body.addresses or key == host)]
        unlogged = set(log.lacking([profile.id for profile in known]))
        proof = log.trust.proof([*keys, *(profile.signer for profile in known)])
        return cls(
            CircleRow(log.circle.id, log.circle.name, log.circle.owner),
            proof + [profile for profile in known if profile.id not in unlogged],
            [card for card in known if card.id in unlogged],
        )

    @classmethod
    def parse(cls, data: bytes) -> "Invite":
        try:
            message = records_pb2.Invite.FromString(data)
            circle = new_circle(message.owner, None if message.personal else message.name)
            proof = [verify(envelope, circle.id) for envelope in message.proof]
            return cls(circle, proof, [open_card(envelope) for envelope in message.cards])
        except (DecodeError, ForgedError, InvalidInputError):
            raise damaged("invite") from None

    def serialise(self) -> bytes:
        return records_pb2.Invite(
            owner=self.circle.owner,
            personal=self.circle.personal,
            name=self.circle.name,
            proof=[record.envelope for record in self.proof],
            cards=[card.envelope for card in self.cards],
        ).SerializeToString()


def new_circle(owner: bytes, team_name: str | None) -> CircleRow:
    """The id covers the kind of circle, so that no one can pass a team's invite off as a personal one."""
    if team_name is not None and (team_name == PERSONAL or not _TEAM_NAME.fullmatch(team_name)):
        raise InvalidInputError(f"Name a circle with up to 64 letters, digits, dots and dashes, and not {PERSONAL!r}.")
    kind = b"personal" if team_name is None else b"team"
    return CircleRow(sha256(framed(b"hippo circle", kind, owner)).digest()[:ID_BYTES], team_name or PERSONAL, owner)
