"""Giving a machine its key: a new one in place of the old, or the one in a credential."""

from dataclasses import dataclass

from google.protobuf.message import DecodeError

from hippo_peer.circles import joining
from hippo_peer.circles.cards import NO_CIRCLE, announce, card_text, new_card, open_card, own_card
from hippo_peer.circles.invites import Invite
from hippo_peer.circles.members import enrol
from hippo_peer.circles.paste import damaged, from_paste, to_paste
from hippo_peer.identity.keys import SigningKey
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Profile, Role
from hippo_peer.records.envelope import Record, seal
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


@dataclass(frozen=True)
class Rotated:
    key: str
    old_key: str
    card: str
    done: list[str]  # circles whose owner key is here
    waiting: list[str]  # circles in which someone else must invite the new card


def start(machine: Machine, credential: Credential | None) -> None:
    """Make the machine ready for use. Racing processes take turns."""
    with machine.keys.lock():
        if machine.keys.machine_key() is None:
            machine.keys.save_machine_key(credential.key if credential else machine.keys.new_key())
            if credential:
                machine.keys.save_card(credential.card.envelope)
        joining.set_up(machine)
        if credential:
            _adopt(machine, credential)


def issue_credential(machine: Machine, circle: str, role: str, name: str) -> Credential:
    key = machine.keys.new_key()
    card = new_card(machine, key, name)
    with machine.store.writing(machine.circle(circle).id) as log:
        enrol(log, machine.authority(log), [card], Role[role.upper()])
        return Credential(key, card, Invite.for_keys(log, [key.public], host=machine.key.public))


def rotate(machine: Machine, successor: SigningKey | None = None) -> Rotated:
    """The TLS certificate stays, so that peers can still reach a server to hear of its new key."""
    old, new = machine.key, successor or machine.keys.new_key()
    card = seal(new, NO_CIRCLE, own_card(machine).body)
    with machine.store.write() as transaction:
        logs = transaction.logs()
        owned = [(log, owner) for log in logs if (owner := machine.keys.owner_key(log.circle.id))]
        for log, owner in owned:
            enrol(log, owner, [card], Role.ADMIN, old.public if old.public in log.trust.ever else b"")
    machine.keys.save_machine_key(new)
    for log, _ in owned:
        with machine.store.writing(log.circle.id) as current:
            announce(machine, current)
            machine.keys.save_invite(log.circle.id, Invite.for_keys(current, [new.public], host=new.public).serialise())
    done = [log.circle.name for log, _ in owned]
    waiting = [log.circle.name for log in logs if log.circle.name not in done]
    return Rotated(new.public.hex(), old.public.hex(), card_text(card), done, waiting)


def _adopt(machine: Machine, credential: Credential) -> None:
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
