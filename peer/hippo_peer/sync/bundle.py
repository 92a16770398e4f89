"""Bundle files: one circle's envelopes, each behind its length, for git, e-mail, a USB stick or a shared folder."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from hippo_engine.local.files import atomic_file
from hippo_peer.records.bodies import ID_BYTES
from hippo_peer.records.envelope import MAX_RECORD_BYTES, ForgedError, record_id, verify
from hippo_peer.store.admission import Tally, admit
from hippo_peer.store.store import Store
from hippo_peer.store.tables import batches
from hippo_peer.views import PeerResult, Progress, SyncReport
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError, VersionError
from hippo_proto.limits import KIB, MAX_IMPORT_BYTES

MAGIC = b"hippo bundle\n\0"
FORMAT = 1
LENGTH_BYTES = 4


class BundleReader:
    """Yields the envelopes up to any damage, and then says what that was in `damage`."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        self.name = name
        self.damage: str | None = None
        self.size = os.fstat(file.fileno()).st_size
        if self.size > MAX_IMPORT_BYTES:
            raise LimitError(f"{name} is over the limit of {MAX_IMPORT_BYTES // KIB**3} GiB. Sync with a peer instead.")
        header = file.read(len(MAGIC) + 1 + ID_BYTES)
        if not header.startswith(MAGIC) or len(header) < len(MAGIC) + 1 + ID_BYTES:
            raise InvalidInputError(f"{name} is not a bundle. Make one with `hippo sync --export`.")
        if header[len(MAGIC)] != FORMAT:
            raise VersionError(f"{name} was written by a newer Hippo Mesh. Upgrade hippo-mesh to read it.")
        self.circle_id = header[-ID_BYTES:]

    def __iter__(self) -> Iterator[bytes]:
        while len(prefix := self._file.read(LENGTH_BYTES)) == LENGTH_BYTES:
            size = int.from_bytes(prefix)
            if size == 0:
                return
            if size > MAX_RECORD_BYTES:
                self.damage = (
                    f"{self.name} has a record over the limit of {MAX_RECORD_BYTES // KIB} KiB. Export it again."
                )
                return
            if len(envelope := self._file.read(size)) < size:
                break
            yield envelope
        self.damage = f"{self.name} is cut short. Its whole records were taken. Copy it again for the rest."


def write_bundle(file: BinaryIO, circle_id: bytes, envelopes: Iterable[bytes]) -> int:
    file.write(MAGIC + bytes([FORMAT]) + circle_id)
    written = 0
    for envelope in envelopes:
        file.write(len(envelope).to_bytes(LENGTH_BYTES) + envelope)
        written += 1
    file.write(bytes(LENGTH_BYTES))
    return written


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


def export_bundle(store: Store, circle_id: bytes, path: Path) -> SyncReport:
    if not path.parent.is_dir():
        raise NotFoundError(f"There is no folder {path.parent}. Make it, or choose another file.")
    if path.exists() and not path.is_file():
        raise InvalidInputError(f"{path} is not a file. Name a file to write, or use --folder for a shared folder.")
    with store.reading(circle_id) as log, atomic_file(path) as file:
        sent = write_bundle(file, circle_id, (row.envelope for row in log.scan()))
    return SyncReport(sent=sent, peers=[PeerResult(str(path), True, None)])


def import_bundle(store: Store, path: Path, progress: Progress) -> SyncReport:
    with path.open("rb") as file:
        reader = BundleReader(file, str(path))
        if all(circle.id != reader.circle_id for circle in store.circles()):
            raise NotFoundError(f"{path} belongs to a circle that this machine is not in. Join with an invite first.")
        tally = take_in(
            store, reader.circle_id, reader, lambda: progress(path.name, reader.size and file.tell(), reader.size)
        )
    return SyncReport(0, tally.received, tally.rejected, [PeerResult(str(path), not reader.damage, reader.damage)])
