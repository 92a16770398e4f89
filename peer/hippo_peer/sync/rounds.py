"""One round of syncing with every peer and folder, and how the last rounds went."""

from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import select

from hippo_peer.circles.members import names_in
from hippo_peer.circles.publishing import retract_returned
from hippo_peer.library.erasure import finish_erasure
from hippo_peer.machine import Machine
from hippo_peer.store.feed import muted_keys
from hippo_peer.store.log import Log
from hippo_peer.store.schema import folders, peers
from hippo_peer.sync.client import Dialler, dial
from hippo_peer.sync.folder import last_written, sync_folders
from hippo_peer.sync.servers import ServerSync
from hippo_peer.views import PeerState, Progress, SyncReport


def sync_all(
    machine: Machine, progress: Progress = lambda *_: None, dial: Dialler = dial, *, only: bytes | None = None
) -> SyncReport:
    """Sync every circle, or the one with the id `only`. A peer or folder that fails is reported, not raised."""
    try:
        report = _round(machine, dial, progress, only)
        if retract_returned(machine):
            report = replace(report, peers=[]) + _round(machine, dial, progress, only)
        return report
    finally:
        finish_erasure(machine)


def _round(machine: Machine, dial: Dialler, progress: Progress, only: bytes | None) -> SyncReport:
    report = SyncReport()
    for circle in machine.store.circles():
        if only in (None, circle.id):
            report += ServerSync(machine, circle.id, dial, progress).run()
            report += sync_folders(machine, circle.id, progress)
    return report


def peer_states(machine: Machine, *, everyone: bool = False) -> list[PeerState]:
    """Return the state of the peers that we sync with directly, or with `everyone` of all other members."""
    with machine.store.read() as transaction:
        logs = transaction.logs()
        return [state for log in logs for state in (*_members(log, machine.key.public, everyone), *_folders(log))]


def _members(log: Log, me: bytes, everyone: bool) -> Iterator[PeerState]:
    contacts = {row.key: row for row in log.connection.execute(select(peers).filter_by(circle=log.circle.id))}
    addresses = {key: profile.body.addresses for key, profile in log.profiles().items()}
    silenced = muted_keys(log)
    for key, name in sorted(names_in(log).items(), key=lambda member: member[1]):
        contact, role = contacts.get(key), log.trust.role(key)
        direct = bool(role and (contact or addresses.get(key)))
        if key != me and (direct or everyone):
            yield PeerState(
                name=name,
                key=key.hex(),
                circle=log.circle.name,
                address=", ".join(addresses.get(key, ())),
                last_success=contact.last_success if contact else None,
                backlog=log.count_after((contact and contact.delivered) or 0, except_by=key) if direct else 0,
                last_error=(contact and contact.last_error) or "",
                role=role.label,
                muted=key in silenced,
                last_bundle=last_written(log, key) if everyone else None,
            )


def _folders(log: Log) -> Iterator[PeerState]:
    for row in log.connection.execute(select(folders).filter_by(circle=log.circle.id)).all():
        backlog = log.count_after(row.delivered or 0)
        yield PeerState("folder", "", log.circle.name, row.path, row.last_success, backlog, row.last_error or "")
