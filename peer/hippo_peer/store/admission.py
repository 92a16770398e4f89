"""The one way into a log, for records of our own, from peers, from bundles and from invites alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, func, select, update

from hippo_peer.records.bodies import Grant, Lesson, Profile, Retract
from hippo_peer.records.envelope import MAX_RECORD_BYTES, AnyRecord, Record, of_type, reopen
from hippo_peer.records.trust import TRUST_TYPES, Trust, by_rank, newest
from hippo_peer.store.log import Log
from hippo_peer.store.schema import aside, cards, peers
from hippo_peer.store.tables import batches, put

MAX_ASIDE = 1000


@dataclass(frozen=True)
class Tally:
    received: int = 0
    rejected: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.received + other.received, self.rejected + other.rejected)


def admit(log: Log, arrivals: Sequence[AnyRecord]) -> Tally:
    """Append what is new and admissible, keep the rest aside, and erase what that calls for. Signatures must hold."""
    by_id = {record.id: record for record in arrivals if len(record.envelope) <= MAX_RECORD_BYTES}
    oversized = sum(len(record.envelope) > MAX_RECORD_BYTES for record in arrivals)
    new = [by_id[record_id] for record_id in log.lacking(list(by_id))]
    waiting = _waiting(log) if any(of_type(Grant, new)) else []
    candidates = new + [record for record in waiting if record.id not in by_id]

    before = log.trust
    if any(record.type in TRUST_TYPES for record in candidates):
        log.trust = Trust(before.owner, [*before.records, *candidates])
    dropped = {record.id for record in candidates if log.trust.drops(record)}
    admitted = sorted((r for r in candidates if log.trust.admits(r) and r.id not in dropped), key=by_rank)
    settled = dropped | {record.id for record in admitted}
    refused = [record for record in new if record.id not in settled]

    if admitted:
        _append(log, admitted, before)
        _ask_again_for_dropped(log, before)
    for batch in batches(record.id for record in waiting if record.id in settled):
        log.connection.execute(delete(aside).where(aside.c.circle == log.circle.id, aside.c.id.in_(batch)))
    if refused:
        _set_aside(log, refused)
    return Tally(len(admitted), len(refused) + oversized)


def keep_cards(log: Log, offered: Sequence[Record[Profile]]) -> None:
    """Remember who members are, and how to reach them, until their own Profiles arrive."""
    known = {key: profile.body.revision for key, profile in log.profiles().items()}
    retracted = _retracted(log, log.about(card.signer for card in offered))
    for card in offered:
        if card.signer not in retracted and card.body.revision > known.get(card.signer, -1):
            put(log.connection, cards, circle=log.circle.id, key=card.signer, envelope=card.envelope)


def _append(log: Log, admitted: list[AnyRecord], before: Trust) -> None:
    # A successor's earlier Retracts may erase from now on.
    heirs = list(log.trust.heirs) if log.trust is not before else []
    revisited = [retract for key in heirs for retract in log.signed_by(key, ["retract"])]
    stored = log.about({record.subject for record in admitted + revisited if record.subject})
    retracted = _retracted(log, stored + admitted)
    doomed = _doomed(stored + admitted, retracted)

    log.append(admitted, erased=doomed)
    log.erase(record.id for record in stored if record.id in doomed)
    _erase_copies(log, retracted)
    for profile in of_type(Profile, admitted):
        _drop_older_card(log, profile.signer, profile.body.revision)
    renamed = {record.subject for record in admitted if record.subject in log.trust.ever}
    log.touch({*heirs, *filter(None, renamed), *_affected(log, before)})


def _ask_again_for_dropped(log: Log, before: Trust) -> None:
    """Forget how far each peer's log was read, if records that were dropped on the way may count now."""
    now = log.trust
    if now is before:
        return
    is_back = any(now.role(key) and not before.role(key) for key in before.ever)
    if is_back or log.lacking(list(now.vouched - before.vouched)):
        log.connection.execute(update(peers).where(peers.c.circle == log.circle.id).values(marks=None))


def _retracted(log: Log, related: Iterable[AnyRecord]) -> set[bytes]:
    return {r.body.author + r.body.lesson_id for r in of_type(Retract, related) if log.trust.erases(r)}


def _doomed(related: list[AnyRecord], retracted: set[bytes]) -> set[bytes]:
    """The ids of Lessons and Profiles that are retracted, and of Profiles that a newer one replaces."""
    doomed = {r.id for r in related if isinstance(r.body, Lesson | Profile) and r.subject in retracted}
    by_signer = defaultdict(list)
    for profile in of_type(Profile, related):
        by_signer[profile.signer].append(profile)
    for profiles in by_signer.values():
        kept = newest(profiles)
        doomed.update(profile.id for profile in profiles if profile is not kept)
    return doomed


def _affected(log: Log, before: Trust) -> set[bytes]:
    """The keys whose records may count differently than before."""
    now = log.trust
    if now is before:
        return set()
    vouched = (now.vouched ^ before.vouched) | (now.owner_vouched ^ before.owner_vouched)
    return {key for key in now.ever if now.role(key) != before.role(key)} | log.signers_of(vouched)


def _erase_copies(log: Log, retracted: set[bytes]) -> None:
    for batch in batches(retracted):
        for table, column in ((aside, aside.c.subject), (cards, cards.c.key)):
            if log.connection.execute(delete(table).where(table.c.circle == log.circle.id, column.in_(batch))).rowcount:
                log.erased_something = True


def _drop_older_card(log: Log, key: bytes, revision: int) -> None:
    theirs = (cards.c.circle == log.circle.id, cards.c.key == key)
    for card in of_type(Profile, map(reopen, log.connection.scalars(select(cards.c.envelope).where(*theirs)).all())):
        if card.body.revision <= revision:
            log.connection.execute(delete(cards).where(*theirs))


def _waiting(log: Log) -> list[AnyRecord]:
    query = select(aside.c.envelope).where(aside.c.circle == log.circle.id).order_by(aside.c.arrival)
    return [reopen(envelope) for envelope in log.connection.scalars(query)]


def _set_aside(log: Log, refused: list[AnyRecord]) -> None:
    """Keep refused records aside.

    The oldest make room. That loses nothing: an honest log offers a record only after its Grant.
    """
    here = aside.c.circle == log.circle.id
    retracted = _retracted(log, log.about({record.subject for record in refused if record.subject}))
    arrival = log.connection.scalar(select(func.max(aside.c.arrival)).where(here)) or 0
    for record in refused[-MAX_ASIDE:]:
        if record.subject not in retracted:
            arrival += 1
            row = {"arrival": arrival, "subject": record.subject, "envelope": record.envelope}
            put(log.connection, aside, circle=log.circle.id, id=record.id, **row)
    log.connection.execute(delete(aside).where(here, aside.c.arrival <= arrival - MAX_ASIDE))
