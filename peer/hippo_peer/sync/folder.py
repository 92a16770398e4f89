"""Syncing through a shared folder. Each machine writes one file there, so a file-sync service never sees a conflict."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from sqlalchemy import delete, select

from hippo_engine.local.clock import current_time
from hippo_engine.local.files import atomic_file
from hippo_peer.circles.members import names_in
from hippo_peer.machine import Machine
from hippo_peer.records.trust import TRUST_TYPES
from hippo_peer.store.admission import Tally
from hippo_peer.store.log import Log
from hippo_peer.store.schema import folders
from hippo_peer.store.tables import put
from hippo_peer.sync.bundle import (
    FORMAT,
    MAGIC,
    PLAIN_FORMAT,
    BundleReader,
    recipients_of,
    rows_to_relay,
    take_in,
    take_in_trust,
    write_bundle,
)
from hippo_peer.views import PeerResult, Progress, SyncReport
from hippo_proto.errors import HippoError, NotFoundError


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise NotFoundError(f"There is no folder {folder}. Make or mount it first.")


def remember_folder(machine: Machine, circle_id: bytes, folder: Path) -> None:
    require_folder(folder)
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
        with suppress(FileNotFoundError):  # the folder itself may be gone
            for path in _leftovers(folder, log, machine.key.public):
                path.unlink(missing_ok=True)


def has_bundles(folder: Path, circle_id: bytes) -> bool:
    """Whether the circle syncs through this folder."""
    try:
        return bool(_bundles(folder, circle_id))
    except OSError:
        return False


def last_written(log: Log, key: bytes) -> datetime | None:
    """When a member last wrote its bundle to one of the circle's folders."""
    times = []
    for folder in log.connection.scalars(select(folders.c.path).filter_by(circle=log.circle.id)):
        with suppress(OSError):
            times.append(Path(folder, _bundle_name(log.circle.id, key)).stat().st_mtime)
    return datetime.fromtimestamp(max(times), UTC) if times else None


def sync_folders(machine: Machine, circle_id: bytes, progress: Progress) -> SyncReport:
    with machine.store.reading(circle_id) as log:
        known = log.connection.execute(select(folders.c.path, folders.c.state).filter_by(circle=circle_id)).all()
    return sum((_Visit(machine, circle_id, Path(path), progress).run(state) for path, state in known), SyncReport())


def _bundle_name(circle_id: bytes, key: bytes) -> str:
    return f"{circle_id.hex()[:12]}-{key.hex()[:24]}.bundle"


def _bundles(folder: Path, circle_id: bytes) -> list[Path]:
    ours = (path for path in sorted(folder.iterdir()) if path.match(f"{circle_id.hex()[:12]}-*.bundle"))
    return [path for path in ours if path.is_file() and path.name.isprintable()]


def _leftovers(folder: Path, log: Log, me: bytes) -> list[Path]:
    """Find conflict copies of this machine's bundle, and the bundles of its earlier keys. No Retract reaches them.

    Each sync service names its copies in a way of its own, but all keep the stem. Hidden files are writes in progress.
    """
    own = _bundle_name(log.circle.id, me)
    stems = [Path(_bundle_name(log.circle.id, key)).stem for key in log.trust.identities(me)]
    headers = tuple(MAGIC + bytes([version]) + log.circle.id for version in (PLAIN_FORMAT, FORMAT))
    found = []
    for path in folder.iterdir():
        if (
            path.name != own
            and not path.name.startswith(".")
            and any(stem in path.name for stem in stems)
            and path.is_file()
        ):
            with suppress(OSError), path.open("rb") as file:
                start = file.read(len(headers[0]))
                if any(header.startswith(start) for header in headers):  # a copy may be cut short, or empty
                    found.append(path)
    return found


@dataclass
class _Bundle:
    """What a bundle that this machine could read holds, and for whom."""

    is_plain: bool
    recipients: set[bytes]
    digests: set[bytes] = field(default_factory=set)

    def noting(self, envelopes: Iterable[bytes]) -> Iterator[bytes]:
        for envelope in envelopes:
            self.digests.add(_digest(envelope))
            yield envelope


@dataclass
class _Visit:
    machine: Machine
    circle_id: bytes
    folder: Path
    progress: Progress
    tally: Tally = field(default_factory=Tally)
    sent: int = 0
    problems: dict[str, str] = field(default_factory=dict)  # these three are by file name
    opened: dict[str, _Bundle] = field(default_factory=dict)
    closed: set[str] = field(default_factory=set)  # encrypted to others only
    warnings: list[str] = field(default_factory=list)

    def run(self, last_state: bytes | None) -> SyncReport:
        try:
            outcome = self._exchange(last_state) | {"last_success": current_time()}
            error = " ".join(self.warnings) or None
        except OSError as failure:
            outcome, error = {}, f"{failure.strerror}. Check that the folder is mounted and that you may write to it."
        with self.machine.store.writing(self.circle_id) as log:
            put(log.connection, folders, circle=self.circle_id, path=str(self.folder), last_error=error, **outcome)
        result = PeerResult(str(self.folder), bool(outcome), error)
        return SyncReport(self.sent, self.tally.received, self.tally.rejected, [result])

    def _exchange(self, last_state: bytes | None) -> dict[str, object]:
        listing = self._listing()
        with self.machine.store.reading(self.circle_id) as log:
            if _state(log, listing) == last_state and not _leftovers(self.folder, log, self.machine.key.public):
                return {}
        for name in listing:
            self._read_trust(name)
        for done, name in enumerate(listing):
            self.progress(f"From {self.folder}", done, len(listing))
            self._read(name)
        with self.machine.store.reading(self.circle_id) as log:
            leftovers = _leftovers(self.folder, log, self.machine.key.public)
            for path in leftovers:
                for by_name in (listing, self.opened, self.problems):
                    by_name.pop(path.name, None)
                self.closed.discard(path.name)
            listing |= self._write(log)
            self._remove(leftovers)
            self.warnings += [*list(self.problems.values())[:1], *self._about_plain(log), *self._about_closed(log)]
            return {"state": None if self.warnings else _state(log, listing), "delivered": log.circle.head}

    def _listing(self) -> dict[str, tuple[int, ...]]:
        return {path.name: _stamp(path) for path in _bundles(self.folder, self.circle_id)}

    def _read_trust(self, name: str) -> None:
        with suppress(HippoError, OSError), (self.folder / name).open("rb") as file:  # `_read` reports these
            reader = BundleReader(file, name)
            if reader.is_for(self.machine.key.public):
                self.tally += take_in_trust(self.machine, self.circle_id, reader)

    def _read(self, name: str) -> None:
        """Read one bundle. One member's damaged or half-copied file must not stop the rest."""
        try:
            with (self.folder / name).open("rb") as file:
                reader = BundleReader(file, name)
                if not reader.is_for(self.machine.key.public):
                    self.closed.add(name)
                    return
                bundle = _Bundle(reader.is_plain, set(reader.recipients))
                envelopes = bundle.noting(reader.envelopes(self.machine.key))
                self.tally += take_in(self.machine.store, self.circle_id, envelopes, lambda: None)
            if reader.damage:
                self.problems[name] = reader.damage
            else:
                self.opened[name] = bundle
        except (HippoError, OSError) as error:
            self.problems[name] = str(error)

    def _write(self, log: Log) -> dict[str, tuple[int, ...]]:
        own = self.folder / _bundle_name(self.circle_id, self.machine.key.public)
        due = _Bundle(False, recipients_of(self.machine, log), {_digest(envelope) for envelope in self._share(log)})
        self.sent = len(due.digests.difference(*(bundle.digests for bundle in self.opened.values())))
        if due != self.opened.get(own.name):
            with atomic_file(own) as file:
                Path(file.name).chmod(0o644)  # other members' accounts must be able to read it
                write_bundle(file, self.circle_id, due.recipients, self._share(log))
        self.opened[own.name] = due
        self.problems.pop(own.name, None)
        return {own.name: _stamp(own)}

    def _share(self, log: Log) -> Iterator[bytes]:
        """Yield the records for this machine's bundle.

        All that we hold, less what every member can read in its signer's own bundle. So a lesson lies in the folder
        once, and the author's Retract takes it out; yet a newcomer need not wait for each author to sync. Grants are
        always there, so that each bundle can be admitted alone.
        """
        me, members = self.machine.key.public, log.trust.members()
        for_all = {name: b.digests for name, b in self.opened.items() if b.is_plain or members <= b.recipients}
        for row in rows_to_relay(log):
            at_home = _digest(row.envelope) in for_all.get(_bundle_name(self.circle_id, row.signer), ())
            if row.signer == me or row.type in TRUST_TYPES or not at_home:
                yield row.envelope

    def _remove(self, leftovers: list[Path]) -> None:
        for path in leftovers:
            try:
                path.unlink(missing_ok=True)
            except OSError:
                self.warnings.append(
                    f"Delete {path.name!r}, an old copy of this machine's bundle. This account cannot."
                )

    def _about_plain(self, log: Log) -> Iterator[str]:
        """Name the members who must upgrade, and the unencrypted bundles that no member will replace."""
        plain = {name for name, bundle in self.opened.items() if bundle.is_plain}
        if not plain:
            return
        writers = {
            _bundle_name(self.circle_id, key): name for key, name in names_in(log).items() if log.trust.role(key)
        }
        if behind := sorted(writers[name] for name in plain & writers.keys()):
            yield (
                f"Still on Hippo Mesh 0.1.0: {', '.join(behind)}. Until they upgrade and sync, they cannot read "
                "your bundle, and what they write here is not encrypted."
            )
        if strays := sorted(plain - writers.keys()):
            yield f"Not encrypted, and no member's own bundle, so delete: {', '.join(strays)}."

    def _about_closed(self, log: Log) -> Iterator[str]:
        """Say so if this machine is shut out. It cannot read a Revoke of itself, so it cannot tell why."""
        others = {_bundle_name(self.circle_id, key) for key in log.trust.members() - {self.machine.key.public}}
        if others & self.closed and not others & self.opened.keys():
            yield (
                "No other member encrypts to this machine. Either none has synced here since it was invited, "
                "or it is revoked."
            )


def _digest(envelope: bytes) -> bytes:
    """Hash the whole envelope: a copy with a broken signature has the same record id, and must not count."""
    return sha256(envelope).digest()[:16]


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _state(log: Log, listing: dict[str, tuple[int, ...]]) -> bytes:
    return sha256(bytes([FORMAT]) + log.circle.head_mark + repr(sorted(listing.items())).encode()).digest()
