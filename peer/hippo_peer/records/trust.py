"""Every decision about trust, as pure functions of a set of records. Order of arrival and clocks play no part.

Admission (what is stored and relayed) asks what a key was *ever* granted, so it only turns from no to yes:

- Profile, a Retract of one's own, a Revoke of oneself: any role. Lesson, Feedback and unknown types: a member.
- Grant: an inviter, for a role below its own. One that replaces a key: an admin.
- Vouch, and a Revoke or Retract of others: an admin. The successor of a key may also retract for it.

One exception can be undone: content by a key that no longer stands is dropped on arrival, unless it is vouched for.

Standing (what counts) is settled from the owner down, one rank at a time, so it cannot be circular:

- A key stands if it is not revoked and has a Grant that is vouched for, or signed by a standing key of higher rank.
- A Revoke counts against a key that was only ever of lower rank. A key's Revoke of itself always counts.
- An admin's Revoke, Vouch or Retract counts while that admin stands, or if the owner vouches for it.
- Any other record counts while its signer stands, or if it is vouched for.

Erasure cannot be undone, so it follows only from what cannot be revoked: a Retract by the author, by the owner,
or by a successor whom the owner named. Any other Retract only hides.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TypeVar

from hippo_peer.records.bodies import Feedback, Grant, Lesson, Profile, Retract, Revoke, Role, Unknown, Vouch
from hippo_peer.records.envelope import AnyRecord, Record, of_type

TRUST_TYPES = ("grant", "revoke", "vouch")
FULL_PROOF_RECORDS = 64

Shown = TypeVar("Shown", Lesson, Profile)


class Trust:
    """Who may do what in one circle. Records that are not admissible are ignored."""

    def __init__(self, owner: bytes, records: Iterable[AnyRecord]) -> None:
        self.owner = owner
        offered = sorted({record.id: record for record in records if record.type in TRUST_TYPES}.values(), key=by_rank)
        self.ever = {owner: Role.OWNER}
        self._deciding: list[Record[Grant]] = []  # for each key, its highest Grant and the one by which it stands
        for grant in of_type(Grant, offered):
            if self.admits(grant):
                self._note(grant, self.ever)
        self.records = [record for record in offered if self.admits(record)]
        self._grants = list(of_type(Grant, self.records))

        self._roles = {owner: Role.OWNER}
        revokes = list(of_type(Revoke, self.records))
        self.banished = {revoke.body.key for revoke in revokes if revoke.signer in (owner, revoke.body.key)}
        self.owner_vouched = self._vouched_by(vouch for vouch in of_type(Vouch, self.records) if vouch.signer == owner)
        self._seat((grant for grant in self._grants if grant.body.role == Role.ADMIN), self.banished, set())

        self.vouched = self._vouched_by(filter(self._has_authority, of_type(Vouch, self.records)))
        outranked = (revoke for revoke in revokes if self.ever.get(revoke.body.key, Role.NONE) < Role.ADMIN)
        self.revoked = self.banished | {revoke.body.key for revoke in outranked if self._has_authority(revoke)}
        self._seat(self._grants, self.revoked, self.vouched)

        # The keys that each key replaces: on anyone's word, on a word that counts now, and on the owner's.
        self.heirs = _heirs(self._grants)
        self._good_heirs = _heirs(g for g in self._grants if self.role(g.signer) >= Role.ADMIN or g.id in self.vouched)
        self._sure_heirs = _heirs(grant for grant in self._grants if grant.signer == owner)

    def role(self, key: bytes) -> Role:
        """The role in which the key stands now."""
        return self._roles.get(key, Role.NONE)

    def admits(self, record: AnyRecord) -> bool:
        rank = self.ever.get(record.signer, Role.NONE)
        match record.body:
            case Lesson() | Feedback() | Unknown():
                return rank >= Role.MEMBER
            case Profile():
                return rank >= Role.READER
            case Grant(role=role, replaces=replaces):
                return rank > role and rank >= (Role.ADMIN if replaces else Role.INVITER)
            case Revoke(key):
                return rank >= (Role.READER if key == record.signer else Role.ADMIN)
            case Retract(author):
                return rank >= (Role.READER if author in self.identities(record.signer) else Role.ADMIN)
            case Vouch():
                return rank >= Role.ADMIN
        return False

    def drops(self, record: AnyRecord) -> bool:
        """Whether a record is content by a former member, and not vouched for.

        Retracts and the records about membership are never dropped: they hold no text, and standing rests on them.
        """
        is_former = record.signer in self.ever and not self.role(record.signer)
        return is_former and record.type not in (*TRUST_TYPES, "retract") and record.id not in self.vouched

    def members(self) -> set[bytes]:
        """The machines that stand now. The owner's key is no machine's."""
        return set(self._roles) - {self.owner}

    def counts(self, record: AnyRecord) -> bool:
        """Whether a Lesson, Feedback or Profile is good."""
        needed = Role.READER if isinstance(record.body, Profile) else Role.MEMBER
        return self.role(record.signer) >= needed or record.id in self.vouched

    def erases(self, retract: Record[Retract]) -> bool:
        return retract.signer == self.owner or retract.body.author in _line_of(retract.signer, self._sure_heirs)

    def hides(self, retract: Record[Retract]) -> bool:
        if self.erases(retract) or self._has_authority(retract):
            return True
        return self.counts(retract) and retract.body.author in _line_of(retract.signer, self._good_heirs)

    def shown(self, candidates: Iterable[Record[Shown]], retracts: Iterable[Record[Retract]]) -> Record[Shown] | None:
        """The one of a subject's records to show. A good one wins first, or a thief could displace a vouched one."""
        if any(map(self.hides, retracts)):
            return None
        return min(filter(self.counts, candidates), key=lambda record: record.id, default=None)

    def votes(self, feedback: Iterable[Record[Feedback]]) -> dict[tuple[bytes, bytes], bool]:
        """Whether a lesson helped, by signer and project. The highest revision wins, and harm wins a tie."""
        ordered = sorted(filter(self.counts, feedback), key=lambda vote: (vote.body.revision, not vote.body.helped))
        return {(vote.signer, vote.body.project_id): vote.body.helped for vote in ordered}

    def identities(self, key: bytes) -> set[bytes]:
        """The key and all that it was ever said to replace."""
        return _line_of(key, self.heirs)

    def proof(self, keys: Collection[bytes]) -> list[AnyRecord]:
        """Return the records that show someone who knows only the owner how these keys stand.

        Spare Grants help where the other side knows of a Revoke that we do not. They are left out when there are many,
        or a stolen inviter's key could lock a member out by granting it more than a login can carry.
        """
        full = self._bearing_on(keys, self._grants)
        return full if len(full) <= FULL_PROOF_RECORDS else self._bearing_on(keys, self._deciding)

    def _bearing_on(self, keys: Iterable[bytes], grants: Iterable[Record[Grant]]) -> list[AnyRecord]:
        about: dict[bytes, dict[object, AnyRecord]] = defaultdict(dict)
        for grant in grants:
            about[grant.body.key][grant.id] = grant
        # Of an admin's acts to the same effect one is enough, and best one that outlives the admin.
        for act in sorted(self.records, key=lambda record: record.id in self.owner_vouched):
            match act.body:
                case Revoke(key):
                    about[key][act.type, act.signer] = act
                case Vouch(record_ids):
                    for vouched_id in record_ids:
                        about[vouched_id][act.type, act.signer] = act
        found: dict[bytes, AnyRecord] = {}
        questions = list(keys)
        while questions:
            for record in about.pop(questions.pop(), {}).values():
                found[record.id] = record
                questions += [record.signer, record.id]
        return sorted(found.values(), key=by_rank)

    def _has_authority(self, act: AnyRecord) -> bool:
        return self.role(act.signer) >= Role.ADMIN or act.id in self.owner_vouched

    def _seat(self, grants: Iterable[Record[Grant]], revoked: set[bytes], vouched: set[bytes]) -> None:
        """Work out each key's role.

        The highest roles come first, so each signer's own standing is known by the time it is needed.
        """
        for grant in grants:
            needed = max(grant.body.role + 1, Role.INVITER)
            if grant.body.key not in revoked and (self.role(grant.signer) >= needed or grant.id in vouched):
                self._note(grant, self._roles)

    def _note(self, grant: Record[Grant], roles: dict[bytes, Role]) -> None:
        if grant.body.key not in roles:
            roles[grant.body.key] = Role(grant.body.role)
            self._deciding.append(grant)

    @staticmethod
    def _vouched_by(vouches: Iterable[Record[Vouch]]) -> set[bytes]:
        return {vouched_id for vouch in vouches for vouched_id in vouch.body.record_ids}


def by_rank(record: AnyRecord) -> int:
    """Return a key that sorts Grants first, highest role first, so that each record follows those that admit it."""
    return -record.body.role if isinstance(record.body, Grant) else 0


def newest(profiles: Iterable[Record[Profile]]) -> Record[Profile]:
    """The Profile that erases the key's others."""
    return min(profiles, key=lambda profile: (-profile.body.revision, profile.id))


def _heirs(grants: Iterable[Record[Grant]]) -> dict[bytes, set[bytes]]:
    heirs: dict[bytes, set[bytes]] = {}
    for grant in grants:
        if grant.body.replaces:
            heirs.setdefault(grant.body.key, set()).add(grant.body.replaces)
    return heirs


def _line_of(key: bytes, heirs: dict[bytes, set[bytes]]) -> set[bytes]:
    line, latest = {key}, {key}
    while latest := {old for new in latest for old in heirs.get(new, ())} - line:
        line |= latest
    return line
