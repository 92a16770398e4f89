"""Bundle files: one circle's records, encrypted to its members, for git, e-mail, a USB stick or a shared folder."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from hippo_engine.local.files import atomic_file
from hippo_peer.identity.encryption import (
    TAG_BYTES,
    WRAPPED_BYTES,
    DecryptionError,
    Stream,
    new_stream_key,
    unwrap,
    wrap,
)
from hippo_peer.identity.keys import SigningKey
from hippo_peer.machine import Machine
from hippo_peer.records.bodies import ID_BYTES, KEY_BYTES
from hippo_peer.records.envelope import MAX_RECORD_BYTES, ForgedError, claimed_type, record_id, reopen, verify
from hippo_peer.records.trust import TRUST_TYPES
from hippo_peer.store.admission import Tally, admit
from hippo_peer.store.log import AnyRow, Log
from hippo_peer.store.store import Store
from hippo_peer.store.tables import batches
from hippo_peer.views import PeerResult, Progress, SyncReport
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError, RefusedError, VersionError
from hippo_proto.limits import KIB, MAX_IMPORT_BYTES

MAGIC = b"hippo bundle\n\0"
PLAIN_FORMAT = 1  # of 0.1.0, and only read
FORMAT = 2
LENGTH_BYTES = 4
RECIPIENT_BYTES = KEY_BYTES + WRAPPED_BYTES
MAX_RECIPIENTS = 100_000

_PLAIN = "Hippo Mesh 0.1.0 wrote this bundle, unencrypted. Its writer must upgrade to read yours."


class BundleReader:
    """Reads a bundle's header at once, and its envelopes on demand."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        self.name = name
        self.damage: str | None = None
        self.size = os.fstat(file.fileno()).st_size
        if self.size > MAX_IMPORT_BYTES:
            raise LimitError(f"{name} is over the limit of {MAX_IMPORT_BYTES // KIB**3} GiB. Sync with a peer instead.")
        self._header = file.read(len(MAGIC) + 1 + ID_BYTES)
        if not self._header.startswith(MAGIC) or len(self._header) < len(MAGIC) + 1 + ID_BYTES:
            raise InvalidInputError(f"{name} is not a bundle. Make one with `hippo sync --export`.")
        if self._header[len(MAGIC)] not in (PLAIN_FORMAT, FORMAT):
            raise VersionError(f"{name} was written by a newer Hippo Mesh. Upgrade hippo-mesh to read it.")
        self.circle_id = self._header[-ID_BYTES:]
        self.is_plain = self._header[len(MAGIC)] == PLAIN_FORMAT
        self._table = b"" if self.is_plain else self._read_table()
        self._start = file.tell()
        starts = range(0, len(self._table), RECIPIENT_BYTES)
        self.recipients = {
            self._table[n : n + KEY_BYTES]: self._table[n + KEY_BYTES : n + RECIPIENT_BYTES] for n in starts
        }

    def is_for(self, key: bytes) -> bool:
        return self.is_plain or key in self.recipients

    def envelopes(self, key: SigningKey) -> Iterator[bytes]:
        """Yield the envelopes up to any damage, and then say what that was in `damage`."""
        self._file.seek(self._start)
        try:
            open_frame = self._opener(key)
            while (frame := self._read_frame(MAX_RECORD_BYTES + TAG_BYTES)) is not None:
                if not (envelope := open_frame(frame)):
                    return
                yield envelope
            self.damage = f"{self.name} is cut short. Its whole records were taken. Copy it again for the rest."
        except DecryptionError:
            self.damage = f"{self.name} is damaged. The records before the damage were taken. Copy it again."
        except LimitError:
            self.damage = f"{self.name} has a record over the limit of {MAX_RECORD_BYTES // KIB} KiB. Export it again."

    def _opener(self, key: SigningKey) -> Callable[[bytes], bytes]:
        if self.is_plain:
            return bytes
        stream_key = unwrap(self.recipients[key.public], key, self._header)
        return _stream(stream_key, self._header, self._table).decrypt

    def _read_table(self) -> bytes:
        try:
            table = self._read_frame(MAX_RECIPIENTS * RECIPIENT_BYTES)
        except LimitError:
            table = None
        if not table or len(table) % RECIPIENT_BYTES:
            raise InvalidInputError(f"{self.name} is cut short or damaged. Copy it again.")
        return table

    def _read_frame(self, limit: int) -> bytes | None:
        """Read the next run of bytes behind its length, or None if the file ends first."""
        if len(prefix := self._file.read(LENGTH_BYTES)) < LENGTH_BYTES:
            return None
        if (size := int.from_bytes(prefix)) > limit:
            raise LimitError
        return frame if len(frame := self._file.read(size)) == size else None


def write_bundle(file: BinaryIO, circle_id: bytes, recipients: Collection[bytes], envelopes: Iterable[bytes]) -> int:
    """Write a bundle that only the recipients can read, and return the number of its records."""
    header, stream_key = MAGIC + bytes([FORMAT]) + circle_id, new_stream_key()
    table = b"".join(key + wrap(stream_key, key, header) for key in sorted(recipients))
    file.write(header + _frame(table))
    stream, written = _stream(stream_key, header, table), 0
    for envelope in envelopes:
        file.write(_frame(stream.encrypt(envelope)))
        written += 1
    file.write(_frame(stream.encrypt(b"")))
    return written


def _frame(data: bytes) -> bytes:
    return len(data).to_bytes(LENGTH_BYTES) + data


def _stream(stream_key: bytes, header: bytes, table: bytes) -> Stream:
    return Stream(stream_key, sha256(header + table).digest())


def recipients_of(machine: Machine, log: Log) -> set[bytes]:
    """Return the circle's present members, and this machine, which must read its own bundle even once revoked."""
    return log.trust.members() | {machine.key.public}


def rows_to_relay(log: Log) -> Iterator[AnyRow]:
    """Yield a log's records, less those of former members that a receiver would drop."""
    return (row for row in log.scan() if log.trust.role(row.signer) or not log.trust.drops(reopen(row.envelope)))


def take_in(store: Store, circle_id: bytes, envelopes: Iterable[bytes], on_batch: Callable[[], None]) -> Tally:
    """Admit a bundle's records. A bundle has no marks to hold back, so a forged record is counted and passed over."""
    tally = Tally()
    for batch in batches(envelopes):
        ids = [record_id(envelope) for envelope in batch]
        with store.reading(circle_id) as log:
            lacking = set(log.lacking(ids))
        arrivals = []
        for envelope in (envelope for envelope, its_id in zip(batch, ids, strict=True) if its_id in lacking):
            try:
                arrivals.append(verify(envelope, circle_id))
            except ForgedError:
                tally += Tally(rejected=1)
        if arrivals:
            with store.writing(circle_id) as log:
                tally += admit(log, arrivals)
        on_batch()
    return tally


def take_in_trust(machine: Machine, circle_id: bytes, reader: BundleReader) -> Tally:
    """Admit a bundle's Grants, Revokes and Vouches alone. They go first, since they decide what else is dropped."""
    about_members = (envelope for envelope in reader.envelopes(machine.key) if claimed_type(envelope) in TRUST_TYPES)
    # What is rejected is counted when the whole bundle is read.
    return Tally(take_in(machine.store, circle_id, about_members, lambda: None).received)


def export_bundle(machine: Machine, circle_id: bytes, path: Path) -> SyncReport:
    if not path.parent.is_dir():
        raise NotFoundError(f"There is no folder {path.parent}. Make it, or choose another file.")
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"{path} is not a file. Name a file to write, or use --folder for a shared folder.")
    with machine.store.reading(circle_id) as log, atomic_file(path) as file:
        sent = write_bundle(file, circle_id, recipients_of(machine, log), (row.envelope for row in rows_to_relay(log)))
    return SyncReport(sent=sent, peers=[PeerResult(str(path), True, None)])


def import_bundle(machine: Machine, path: Path, progress: Progress) -> SyncReport:
    with path.open("rb") as file:
        reader = BundleReader(file, str(path))
        if all(circle.id != reader.circle_id for circle in machine.store.circles()):
            raise NotFoundError(f"{path} belongs to a circle that this machine is not in. Join with an invite first.")
        if not reader.is_for(machine.key.public):
            raise RefusedError(
                f"{path} is not encrypted to this machine, which its writer did not know as a member. "
                "Ask for a new export from a member who does, such as the one who invited you."
            )
        tally = take_in_trust(machine, reader.circle_id, reader)
        envelopes = reader.envelopes(machine.key)
        tally += take_in(
            machine.store,
            reader.circle_id,
            envelopes,
            lambda: progress(path.name, reader.size and file.tell(), reader.size),
        )
    remark = reader.damage or (_PLAIN if reader.is_plain else None)
    return SyncReport(0, tally.received, tally.rejected, [PeerResult(str(path), not reader.damage, remark)])
