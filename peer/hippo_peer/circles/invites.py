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
_NARROW_GLOB = re.compile(r"[^*?\[/]+/[^*?\[/]+(/.*)?")
MAX_PROPOSALS = 32


@dataclass(frozen=True)
class Invite:
    circle: CircleRow
    proof: list[AnyRecord]
    cards: list[Record[Profile]]
    remotes: tuple[str, ...] = ()  # these two are proposals, which no one has signed
    folders: tuple[str, ...] = ()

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
            cards = [open_card(envelope) for envelope in message.cards]
            return cls(
                circle, proof, cards, _proposals(filter(is_narrow, message.remotes)), _proposals(message.folders)
            )
        except (DecodeError, ForgedError, InvalidInputError):
            raise damaged("invite") from None

    def serialise(self) -> bytes:
        return records_pb2.Invite(
            owner=self.circle.owner,
            personal=self.circle.personal,
            name=self.circle.name,
            proof=[record.envelope for record in self.proof],
            cards=[card.envelope for card in self.cards],
            remotes=self.remotes,
            folders=self.folders,
        ).SerializeToString()


def is_narrow(glob: str) -> bool:
    """Whether a glob spells out a host and an owner. A wider one would draw in a newcomer's own projects."""
    return bool(_NARROW_GLOB.fullmatch(glob))


def _proposals(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(text for text in texts if text.isprintable())[:MAX_PROPOSALS]


def check_team_name(team_name: str | None) -> None:
    if team_name is not None and (team_name == PERSONAL or not _TEAM_NAME.fullmatch(team_name)):
        raise InvalidInputError(f"Name a circle with up to 64 letters, digits, dots and dashes, and not {PERSONAL!r}.")


def new_circle(owner: bytes, team_name: str | None) -> CircleRow:
    """The id covers the kind of circle, so that no one can pass a team's invite off as a personal one."""
    check_team_name(team_name)
    kind = b"personal" if team_name is None else b"team"
    return CircleRow(sha256(framed(b"hippo circle", kind, owner)).digest()[:ID_BYTES], team_name or PERSONAL, owner)
