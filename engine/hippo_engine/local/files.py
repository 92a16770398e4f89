"""Files that only their owner can read, and that are never seen half written. Standard library only."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from hippo_engine.local.places import IS_POSIX


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def atomic_file(path: Path, *, durable: bool = True, keep_existing: bool = False) -> Iterator[BinaryIO]:
    """Write a file with mode 0600 that appears whole or not at all.

    With `keep_existing`, the first of several racing writers wins; otherwise the last does.
    """
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            if durable:
                file.flush()
                sync(file.fileno())
        try:
            (os.link if keep_existing else os.replace)(draft, path)
        except FileExistsError:
            return
        if durable:
            sync_path(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """The same for a writer that must open the file itself."""
    with atomic_file(path) as file:
        yield Path(file.name)


def sync(descriptor: int) -> None:
    """Wait until a file is on the disk. On macOS, `fsync` stops at the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # some network file systems lack it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_path(path: Path) -> None:
    if not IS_POSIX and path.is_dir():  # Windows cannot open a folder, and syncs only a file that is open for writing
        return
    descriptor = os.open(path, os.O_RDONLY if IS_POSIX else os.O_RDWR)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)
