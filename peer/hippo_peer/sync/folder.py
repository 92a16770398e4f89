"""Syncing through a shared folder. Each machine writes one file there, so a file-sync service never sees a conflict."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from sqlalchemy import delete, select

from hippo_engine.local.clock import current_time
from hippo_engine.local.files import atomic_file
from hippo_peer.machine import Machine
from hippo_peer.records.trust import TRUST_TYPES
from hippo_peer.store.admission import Tally
from hippo_peer.store.log import Log
from hippo_peer.store.schema import folders
from hippo_peer.store.tables import put
from hippo_peer.sync.bundle import BundleReader, take_in, write_bundle
from hippo_peer.views import PeerResult, Progress, SyncReport
from hippo_proto.errors import HippoError, NotFoundError


def remember_folder(machine: Machine, circle_id: bytes, folder: Path) -> None:
    if not folder.is_dir():
        raise NotFoundError(f"There is no folder {folder}. Make or mount it first.")
    with machine.store.writing(circle_id) as log:
        put(log.connection, folders, circle=circle_id, path=str(folder.absolute()))


def forget_folder(machine: Machine, circle_id: bytes, folder: Path) -> None:
    """Stop syncing through a folder. Also takes this machine's bundle away, since no later Retract would reach it."""
    with machine.store.writing(circle_id) as log:
        if not log.connection.execute(
            delete(folders).filter_by(circle=circle_id, path=str(folder.absolute()))
        ).rowcount:
            raise NotFoundError(f"{log.circle.name} does not sync through {folder}. See `hippo peer list`.")
        (folder / _bundle_name(circle_id, machine.key.public)).unlink(missing_ok=True)


def sync_folders(machine: Machine, circle_id: bytes, progress: Progress) -> SyncReport:
    with machine.store.reading(circle_id) as log:
        known = log.connection.execute(select(folders.c.path, folders.c.state).filter_by(circle=circle_id)).all()
    return sum((_Visit(machine, circle_id, Path(path), progress).run(state) for path, state in known), SyncReport())


def _bundle_name(circle_id: bytes, key: bytes) -> str:
    return f"{circle_id.hex()[:12]}-{key.hex()[:24]}.bundle"


@dataclass
class _Visit:
    machine: Machine
    circle_id: bytes
    folder: Path
    progress: Progress
    tally: Tally = field(default_factory=Tally)
    sent: int = 0
    warnings: list[str] = field(default_factory=list)
    digests: dict[str, set[bytes]] = field(default_factory=dict)  # by file name

    def run(self, last_state: bytes | None) -> SyncReport:
        try:
            outcome = self._exchange(last_state) | {"last_success": current_time()}
            error = self.warnings[0] if self.warnings else None
        except OSError as failure:
            outcome, error = {}, f"{failure.strerror}. Check that the folder is mounted and that you may write to it."
        with self.machine.store.writing(self.circle_id) as log:
            put(log.connection, folders, circle=self.circle_id, path=str(self.folder), last_error=error, **outcome)
        result = PeerResult(str(self.folder), bool(outcome), error)
        return SyncReport(self.sent, self.tally.received, self.tally.rejected, [result])

    def _exchange(self, last_state: bytes | None) -> dict[str, object]:
        listing = self._listing()
        with self.machine.store.reading(self.circle_id) as log:
            if _state(log, listing) == last_state:
                return {}
        for done, name in enumerate(listing):
            self.progress(f"From {self.folder}", done, len(listing))
            self._read(name)
        with self.machine.store.reading(self.circle_id) as log:
            listing |= self._write(log)
            return {"state": None if self.warnings else _state(log, listing), "delivered": log.circle.head}

    def _listing(self) -> dict[str, tuple[int, ...]]:
        ours = (path for path in sorted(self.folder.iterdir()) if path.match(f"{self.circle_id.hex()[:12]}-*.bundle"))
        return {path.name: _stamp(path) for path in ours if path.is_file() and path.name.isprintable()}

    def _read(self, name: str) -> None:
        """Read one bundle. One member's damaged or half-copied file must not stop the rest."""
        try:
            with (self.folder / name).open("rb") as file:
                reader = BundleReader(file, name)
                self.tally += take_in(self.machine.store, self.circle_id, self._noting(reader), lambda: None)
            problem = reader.damage
        except (HippoError, OSError) as error:
            problem = str(error)
        if problem:
            self.warnings.append(problem)
            self.digests.pop(name, None)

    def _noting(self, reader: BundleReader) -> Iterator[bytes]:
        seen = self.digests.setdefault(reader.name, set())
        for envelope in reader:
            seen.add(_digest(envelope))
            yield envelope

    def _write(self, log: Log) -> dict[str, tuple[int, ...]]:
        me = self.machine.key.public
        own = self.folder / _bundle_name(self.circle_id, me)
        retired = [_bundle_name(self.circle_id, key) for key in log.trust.identities(me) - {me}]
        for name in retired:
            self.digests.pop(name, None)
        due = {_digest(envelope) for envelope in self._share(log)}
        self.sent = len(due.difference(*self.digests.values()))
        if due != self.digests.get(own.name):
            with atomic_file(own) as file:
                os.fchmod(file.fileno(), 0o644)  # the folder's own permissions say who may read
                write_bundle(file, self.circle_id, self._share(log))
        for name in retired:
            (self.folder / name).unlink(missing_ok=True)
        return {own.name: _stamp(own)}

    def _share(self, log: Log) -> Iterator[bytes]:
        """Yield the records for this machine's bundle.

        All that we hold, less what its signer's own bundle has. So a lesson lies in the folder once, and the author's
        Retract takes it out. Grants are always there, so that each bundle can be admitted alone.
        """
        me = self.machine.key.public
        for row in log.scan():
            at_home = _digest(row.envelope) in self.digests.get(_bundle_name(self.circle_id, row.signer), ())
            if row.signer == me or row.type in TRUST_TYPES or not at_home:
                yield row.envelope


def _digest(envelope: bytes) -> bytes:
    """Hash the whole envelope: a copy with a broken signature has the same record id, and must not count."""
    return sha256(envelope).digest()[:16]


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _state(log: Log, listing: dict[str, tuple[int, ...]]) -> bytes:
    return sha256(log.circle.head_mark + repr(sorted(listing.items())).encode()).digest()
