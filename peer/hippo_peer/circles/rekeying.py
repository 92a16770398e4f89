"""Giving a machine a new key in place of its old one."""

from dataclasses import dataclass

from hippo_peer.circles.cards import NO_CIRCLE, announce, card_text, own_card
from hippo_peer.circles.invites import Invite
from hippo_peer.circles.members import enrol
from hippo_peer.identity.keys import SigningKey
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Role
from hippo_peer.records.envelope import seal


@dataclass(frozen=True)
class Rotated:
    key: str
    old_key: str
    card: str
    done: list[str]  # circles whose owner key is here
    waiting: list[str]  # circles in which someone else must invite the new card


def rotate(machine: Machine, successor: SigningKey | None = None) -> Rotated:
    """Replace this machine's key.

    The TLS certificate stays, so that peers can still reach a server to hear of its new key.
    """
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
