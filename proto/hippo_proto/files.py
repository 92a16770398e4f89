"""Files that only their owner can read, and that are never seen half written. Standard library only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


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
                os.fsync(file.fileno())
        try:
            (os.link if keep_existing else os.replace)(draft, path)
        except FileExistsError:
            return
        if durable and os.name == "posix":
            _sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """The same for a writer that must open the file itself."""
    with atomic_file(path) as file:
        yield Path(file.name)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
