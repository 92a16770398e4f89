"""Making, joining and leaving circles."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from hippo_peer.circles import publishing
from hippo_peer.circles.cards import announce
from hippo_peer.circles.invites import Invite, check_team_name, new_circle
from hippo_peer.circles.paste import from_paste
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import Grant, Role
from hippo_peer.records.envelope import seal
from hippo_peer.records.trust import Trust
from hippo_peer.store.admission import admit, keep_cards
from hippo_peer.store.log import PERSONAL, CircleRow, Log
from hippo_peer.store.store import Transaction
from hippo_proto.errors import InvalidInputError, RefusedError


@dataclass(frozen=True)
class Joined:
    circle: str
    circle_id: str
    role: str
    moved: int  # lessons that followed this machine from its old personal circle
    servers: list[str]


def set_up(machine: Machine) -> None:
    """Give an empty store the circles that the keys belong to, and a new machine its personal circle."""
    known = {circle.id.hex() for circle in machine.store.circles()}
    lost = [Invite.parse(saved) for circle, saved in machine.keys.invites().items() if circle not in known]
    if known and not lost:
        return
    with machine.store.write() as transaction:
        transaction.lock_circles()
        for invite in lost:
            if all(circle.name != invite.circle.name for circle in transaction.circles()):
                _enter(machine, transaction, invite)
        if not any(circle.personal for circle in transaction.circles()):
            _found(machine, transaction, None)


def create(machine: Machine, team_name: str | None) -> CircleRow:
    with machine.store.write() as transaction:
        check_new_name(transaction.circles(), team_name)
        return _found(machine, transaction, team_name).circle


def check_new_name(circles: Iterable[CircleRow], team_name: str | None) -> None:
    if any(circle.name == (team_name or PERSONAL) for circle in circles):
        raise InvalidInputError(f"This machine is already in a circle named {team_name}. Choose another name.")
    check_team_name(team_name)


def join(machine: Machine, text: str, *, alias: str | None = None, move_lessons: bool = False) -> Joined:
    return accept(machine, read_invite(text), alias=alias, move_lessons=move_lessons)


def read_invite(text: str) -> Invite:
    return Invite.parse(from_paste("invite", text))


def accept(machine: Machine, invite: Invite, *, alias: str | None = None, move_lessons: bool = False) -> Joined:
    if not Trust(invite.circle.owner, invite.proof).role(machine.key.public):
        raise RefusedError("This invite is for another machine. Run `hippo peer card` here, and ask for a new one.")
    if alias and not invite.circle.personal:
        invite = replace(invite, circle=new_circle(invite.circle.owner, alias))
    with machine.store.write() as transaction:
        circles = transaction.circles()
        invite = replace(invite, circle=next((c for c in circles if c.id == invite.circle.id), invite.circle))
        namesake = next((c for c in circles if c.name == invite.circle.name and c.id != invite.circle.id), None)
        if namesake and not namesake.personal:
            raise InvalidInputError(f"Another circle here is named {namesake.name}. Give this one a name with --as.")
        own_records = publishing.OwnRecords()
        if namesake:
            own_records = _vacate(machine, transaction.log(namesake.id), move_lessons)
            transaction.drop_circle(namesake.id)
        log = _enter(machine, transaction, invite)
        publishing.move_in(machine, log, own_records)
        servers = [p.body.name for key, p in log.profiles().items() if p.body.addresses and key != machine.key.public]
    machine.keys.save_invite(invite.circle.id, invite.serialise())
    if namesake:
        machine.keys.discard_invite(namesake.id)
    role = log.trust.role(machine.key.public)
    return Joined(log.circle.name, log.circle.id.hex(), role.label, len(own_records.lessons), servers)


def leave(machine: Machine, name: str) -> None:
    """Erase the circle here, and tell no one. Leaving the personal circle starts a new one, with one's own lessons."""
    circle = machine.circle(name)
    machine.keys.discard_invite(circle.id)
    with machine.store.write() as transaction:
        old = transaction.log(circle.id)
        own_records = publishing.own_records(machine, old) if circle.personal else None
        transaction.drop_circle(circle.id)
        if own_records:
            publishing.move_in(machine, _found(machine, transaction, None), own_records)


def others_in(machine: Machine, log: Log) -> list[bytes]:
    return [key for key in log.trust.ever if log.trust.role(key) and key not in (machine.key.public, log.circle.owner)]


def _vacate(machine: Machine, old: Log, move_lessons: bool) -> publishing.OwnRecords:
    if others_in(machine, old):
        raise RefusedError(
            "This machine already shares its personal circle with others. Invite the new machine from here instead, "
            f"or first run `hippo circle leave {PERSONAL}`."
        )
    own_records = publishing.own_records(machine, old)
    if own_records.lessons and not move_lessons:
        raise RefusedError(
            f"Joining makes that personal circle yours, and moves this machine's lessons ({len(own_records.lessons)}) "
            "into it. If its machines are all your own, run the command again with --yes."
        )
    return own_records


def _found(machine: Machine, transaction: Transaction, team_name: str | None) -> Log:
    owner = machine.keys.new_key()
    circle = new_circle(owner.public, team_name)
    invite = Invite(circle, [seal(owner, circle.id, Grant(machine.key.public, Role.ADMIN))], [])
    machine.keys.save_owner_key(circle.id, owner)
    machine.keys.save_invite(circle.id, invite.serialise())
    return _enter(machine, transaction, invite)


def _enter(machine: Machine, transaction: Transaction, invite: Invite) -> Log:
    is_new = all(circle.id != invite.circle.id for circle in transaction.circles())
    log = transaction.add_circle(invite.circle) if is_new else transaction.log(invite.circle.id)
    admit(log, invite.proof)
    announce(machine, log)
    keep_cards(log, invite.cards)
    return log
