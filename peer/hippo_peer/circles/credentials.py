"""A credential: one secret that makes an empty home a member, for CI and containers."""

from dataclasses import dataclass

from google.protobuf.message import DecodeError

from hippo_peer.circles import joining
from hippo_peer.circles.cards import new_card, open_card
from hippo_peer.circles.invites import Invite
from hippo_peer.circles.members import enrol
from hippo_peer.circles.paste import damaged, from_paste, to_paste
from hippo_peer.circles.rekeying import rotate
from hippo_peer.identity.keys import SigningKey
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Profile, Role
from hippo_peer.records.envelope import Record
from hippo_proto.errors import RefusedError
from hippo_proto.v1 import records_pb2


@dataclass(frozen=True)
class Credential:
    key: SigningKey
    card: Record[Profile]
    invite: Invite

    @classmethod
    def parse(cls, text: str) -> "Credential":
        try:
            message = records_pb2.Credential.FromString(from_paste("credential", text))
            key = SigningKey(message.private_key)
        except (DecodeError, ValueError):
            raise damaged("credential") from None
        return cls(key, open_card(message.card), Invite.parse(message.invite))

    def text(self) -> str:
        fields = {"private_key": self.key.secret, "card": self.card.envelope, "invite": self.invite.serialise()}
        return to_paste("credential", records_pb2.Credential(**fields).SerializeToString())


def issue_credential(machine: Machine, circle: str, role: str, name: str) -> Credential:
    key = machine.keys.new_key()
    card = new_card(machine, key, name)
    with machine.store.writing(machine.circle(circle).id) as log:
        enrol(log, machine.authority(log), [card], Role[role.upper()])
        return Credential(key, card, Invite.for_keys(log, [key.public], host=machine.key.public))


def adopt(machine: Machine, credential: Credential) -> None:
    """Take its key, if this home has no peers to lose by that, and join its circle. Safe to repeat."""
    if machine.key.public != credential.key.public:
        with machine.store.read() as transaction:
            paired = any(not log.circle.personal or joining.others_in(machine, log) for log in transaction.logs())
        if paired:
            raise RefusedError(
                "HIPPO_CREDENTIAL is for a home that is not paired yet. Unset it, or set HIPPO_HOME to an empty folder."
            )
        machine.keys.save_card(credential.card.envelope)
        rotate(machine, credential.key)
    if all(circle.id != credential.invite.circle.id for circle in machine.store.circles()):
        joining.accept(machine, credential.invite)
