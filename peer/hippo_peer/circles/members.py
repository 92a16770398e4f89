"""Managing who is in a circle: inviting, revoking, taking down, and muting."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import delete

from hippo_peer.circles.cards import read_card
from hippo_peer.circles.invites import Invite, is_narrow
from hippo_peer.circles.paste import to_paste
from hippo_peer.circles.publishing import parse_id
from hippo_peer.circles.settings import folders_of, remotes_of
from hippo_peer.identity.keys import SigningKey, short
from hippo_peer.machine import Machine, sign_into
from hippo_peer.records.bodies import MAX_VOUCHED_IDS, Grant, Profile, Retract, Revoke, Role, Vouch
from hippo_peer.records.envelope import AnyRecord, Record, of_type
from hippo_peer.store.admission import keep_cards
from hippo_peer.store.log import Log
from hippo_peer.store.schema import muted
from hippo_peer.store.tables import batches, put
from hippo_proto.errors import InvalidInputError, NotFoundError, RefusedError

MIN_KEY_DIGITS = 8
DECISIONS = ("revoke", "vouch", "retract")


@dataclass(frozen=True)
class Invited:
    invite: str
    circle: str
    circle_id: str
    role: str
    names: dict[str, str]  # by key
    remotes: tuple[str, ...]
    folders: tuple[str, ...]


@dataclass(frozen=True)
class Revoked:
    key: str
    name: str
    circle: str
    hidden: int  # lessons
    also_out: list[str]  # members who stood only through this key
    back_in: list[str]  # members whom only this key had revoked
    lapsed: int  # an admin's decisions that no longer count


def invite(
    machine: Machine, cards: Sequence[str], circle: str | None, role: str | None = None, replaces: str | None = None
) -> Invited:
    """Admit machines to a circle.

    With `replaces`, one card takes over from that key, which is revoked with its lessons kept.
    """
    opened = [read_card(card) for card in cards]
    if replaces and len(opened) > 1:
        raise InvalidInputError("Only one machine can replace a key. Give one card with --replaces.")
    with machine.store.writing(machine.circle(circle).id) as log:
        signer = machine.authority(log)
        old = find_member([log], replaces) if replaces else b""
        granted = Role[role.upper()] if role else _usual_role(log, signer, old)
        enrol(log, signer, opened, granted, old)
        made = Invite.for_keys(log, [card.signer for card in opened], host=machine.key.public)
        made = replace(made, remotes=tuple(filter(is_narrow, remotes_of(log))), folders=tuple(folders_of(log)))
    names = {card.signer.hex(): card.body.name for card in opened}
    text = to_paste("invite", made.serialise())
    return Invited(text, log.circle.name, log.circle.id.hex(), granted.label, names, made.remotes, made.folders)


def enrol(log: Log, signer: SigningKey, cards: Sequence[Record[Profile]], role: Role, replaces: bytes = b"") -> None:
    _require(log, signer, Role(max(role + 1, Role.INVITER)), f"invite with the role {role.label}")
    for card in cards:
        if card.signer in log.trust.revoked or card.signer == replaces:
            raise RefusedError(
                f"{card.body.name} needs a new key. Run `hippo peer rotate` there, and invite that card."
            )
    sign_into(log, signer, (Grant(card.signer, role, replaces) for card in cards))
    keep_cards(log, cards)
    if replaces and replaces not in log.trust.revoked:
        _expel(log, signer, replaces, _kept(log, replaces, lessons=True, decisions=True))


def revoke(
    machine: Machine, who: str, circle: str | None, *, keep_lessons: bool = False, keep_decisions: bool = False
) -> Revoked:
    with machine.store.writing(_circle_of(machine, who, circle)) as log:
        key, before = find_member([log], who), log.trust
        kept = _kept(log, key, lessons=keep_lessons, decisions=keep_lessons or keep_decisions)
        if kept and key == machine.key.public:  # its Revoke travels with a login, but nothing after it does
            raise RefusedError(
                "That is this machine's own key, and once revoked it could not tell the others what to keep. "
                "Run `hippo peer rotate`, or revoke it from another machine."
            )
        _expel(log, machine.authority(log), key, kept)
        now, names = log.trust, names_in(log)
        decisions = log.signed_by(key, DECISIONS) if now.ever[key] >= Role.ADMIN else []
        return Revoked(
            key=key.hex(),
            name=names[key],
            circle=log.circle.name,
            hidden=sum(not now.counts(lesson) for lesson in log.signed_by(key, ["lesson"])),
            also_out=[names[k] for k in now.ever if before.role(k) and not now.role(k) and k != key],
            back_in=[names[k] for k in now.ever if now.role(k) and not before.role(k)],
            lapsed=sum(act.id not in now.owner_vouched and not _is_own_affair(act) for act in decisions),
        )


def take_down(machine: Machine, who: str, circle: str | None, lesson_ids: Sequence[str]) -> tuple[int, bool]:
    """Retract a member's lessons; with no ids, all of them and its Profile. Returns how many, and whether erased."""
    with machine.store.writing(_circle_of(machine, who, circle)) as log:
        key, signer = find_member([log], who), machine.authority(log)
        _require(log, signer, Role.ADMIN, "retract for others")
        held = {record.subject for record in log.signed_by(key, ["lesson"]) if record.subject}
        chosen = {key + parse_id(lesson_id) for lesson_id in lesson_ids}
        if not chosen <= held:
            raise NotFoundError(f"{names_in(log)[key]} has no such lesson in {log.circle.name}. Check the id.")
        sign_into(log, signer, (Retract(key, subject[len(key) :]) for subject in sorted(chosen or held | {key})))
        return len(chosen or held), signer.public in (log.circle.owner, key)


def mute(machine: Machine, who: str, *, undo: bool = False) -> str:
    """Hide a key's lessons and votes on this machine, in every circle. They are still stored and relayed."""
    with machine.store.write() as transaction:
        logs = transaction.logs()
        key = find_member(logs, who)
        if undo:
            transaction.connection.execute(delete(muted).where(muted.c.key == key))
        else:
            put(transaction.connection, muted, key=key)
        for log in logs:
            log.note_local_change()
            log.touch([key])
    return key.hex()


def find_member(logs: Sequence[Log], who: str) -> bytes:
    """Find a member by key, by the start of one, or by whole words of its name, in any letter case.

    A name never shadows a key, nor one name another: members choose their own, and a Revoke is for good.
    """
    members = [member for log in logs for member in names_in(log).items()]
    by_key = {key: name for key, name in members if len(who) >= MIN_KEY_DIGITS and key.hex().startswith(who.lower())}
    found = by_key or {key: name for key, name in members if _words(who).strip() and _words(who) in _words(name)}
    if len(found) > 1:
        raise InvalidInputError(f"Several members match {who[:80]!r}. Give the key of one: {_listed(found)}.")
    if not found:
        near = {key: name for key, name in members if who.strip() and who.casefold() in name.casefold()}
        hint = f" Did you mean {_listed(near)}?" if near else ""
        raise NotFoundError(f"No member has the key or name {who[:80]!r}.{hint} See `hippo peer list`.")
    return next(iter(found))


def _words(name: str) -> str:
    return f" {' '.join(re.findall(r'[^ ()]+', name.casefold()))} "


def _listed(names: dict[bytes, str]) -> str:
    return ", ".join(f"{short(key)} {name}" for key, name in sorted(names.items(), key=lambda member: member[1]))


def names_in(log: Log) -> dict[bytes, str]:
    """Return the name of every member, past or present. A retracted Profile gives no name."""
    retracts = of_type(Retract, log.about(log.trust.ever))
    hidden = {retract.body.author for retract in retracts if log.trust.hides(retract)}
    names = {key: profile.body.name for key, profile in log.profiles().items() if key not in hidden}
    return {key: names.get(key) or short(key) for key in log.trust.ever if key != log.circle.owner}


def _circle_of(machine: Machine, who: str, name: str | None) -> bytes:
    """The circle that is named, or else the only one that has the member."""
    if name is not None:
        return machine.circle(name).id
    with machine.store.read() as transaction:
        key = find_member(transaction.logs(), who)
        found = [log.circle for log in transaction.logs() if key in log.trust.ever]
    if len(found) > 1:
        raise InvalidInputError(f"Say which circle you mean, with --circle: {', '.join(c.name for c in found)}.")
    return found[0].id


def _usual_role(log: Log, signer: SigningKey, replaced: bytes) -> Role:
    if replaced:
        return log.trust.ever[replaced]
    return Role(max(log.trust.role(signer.public) - 1, Role.MEMBER)) if log.circle.personal else Role.MEMBER


def _require(log: Log, signer: SigningKey, needed: Role, action: str) -> None:
    if log.trust.role(signer.public) < needed:
        holder = "the machine with the owner's key" if needed == Role.OWNER else f"an {needed.label}"
        raise RefusedError(f"This machine may not {action} in {log.circle.name}. That takes {holder}.")


def _kept(log: Log, key: bytes, *, lessons: bool, decisions: bool) -> list[AnyRecord]:
    kept = log.signed_by(key, DECISIONS) if decisions else []
    if lessons:
        kept += log.signed_by(key, ["lesson", "feedback", "profile"])
        # A Grant that is void while its signer stands must not come alive by a Vouch.
        grants = of_type(Grant, log.signed_by(key, ["grant"]))
        kept += [g for g in grants if not log.trust.role(key) or log.trust.role(g.body.key) >= g.body.role]
    return kept


def _expel(log: Log, signer: SigningKey, key: bytes, kept: list[AnyRecord]) -> None:
    if key != signer.public or kept:
        _require(log, signer, Role(max(log.trust.ever[key] + 1, Role.ADMIN)), "revoke that key or vouch for it")
    sign_into(log, signer, [*_vouches(kept), Revoke(key)])


def _vouches(kept: list[AnyRecord]) -> Iterator[Vouch]:
    """Yield the Vouches that keep a revoked key's records standing.

    Records about membership get Vouches of their own, since those travel in invites and logins.
    """
    about_members = {record.id for record in kept if isinstance(record.body, Grant | Revoke | Vouch)}
    for ids in (about_members, {record.id for record in kept} - about_members):
        yield from (Vouch(tuple(batch)) for batch in batches(sorted(ids), MAX_VOUCHED_IDS))


def _is_own_affair(act: AnyRecord) -> bool:
    return act.body == Revoke(act.signer) or (isinstance(act.body, Retract) and act.body.author == act.signer)
