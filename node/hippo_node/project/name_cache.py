"""The file that keeps a project's names between runs: a line of JSON, two arrays and a checksum."""

import json
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.words.vocabulary import vocabulary
from hippo_node.project.names import Name, name_digest

FILE_NAME = "profile.bin"
FORMAT = 2  # raise it when the same files would give other names, so that they are all read again
_CHECK_BYTES = 16

Numbers = NDArray[np.uint64]
_NOTHING: Numbers = np.empty(0, np.uint64)


@dataclass
class Scan:
    saved: Numbers
    is_read: NDArray[np.bool_]  # for each file, whether its names are in
    added: "array[int]" = field(default_factory=lambda: array("Q"))

    def add(self, found: Iterable[Name]) -> None:
        self.added.extend({name_digest(name_key) | kind for name_key, kind in found})

    @cached_property
    def entries(self) -> Numbers:
        """Return the entries for a `NameIndex`, once all are added. As `np.unique`, with one copy fewer in memory."""
        numbers = np.concatenate([self.saved, self.added])
        numbers.sort()
        is_first = np.ones(len(numbers), bool)
        is_first[1:] = numbers[1:] != numbers[:-1]
        return numbers[is_first]


@contextmanager
def resumed(path: Path, stamps: Numbers) -> Iterator[Scan]:
    """Go on from what any process last saved, and save even a scan that is cut short.

    Where the file cannot be written, the next scan is only slower.
    """
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(FileLock(private_folder(path.parent) / "lock"))
        entries, read = _load(path)
        if not path.exists():  # a project that has moved, or a new worktree, starts with the names of the others
            entries = names_under(path.parent.parent)
        scan = Scan(entries, np.isin(stamps, read))
        try:
            yield scan
        finally:
            with suppress(OSError):
                _save(path, scan.entries, stamps[scan.is_read])


def names_in(path: Path) -> Numbers:
    return _load(path)[0]


def names_under(folder: Path) -> Numbers:
    """The names of all the checkouts that keep their files in subfolders of this one."""
    return np.unique(np.concatenate([_NOTHING, *map(names_in, folder.glob(f"*/{FILE_NAME}"))]))


def add_names(path: Path, entries: Numbers) -> None:
    saved = names_in(path)
    if len(merged := np.union1d(saved, entries)) > len(saved):
        private_folder(path.parent)
        _save(path, merged, _NOTHING)


def _save(path: Path, entries: Numbers, stamps: Numbers) -> None:
    header = json.dumps({"edition": [FORMAT, vocabulary().edition], "scanned": len(stamps)})
    check = blake2b(digest_size=_CHECK_BYTES)
    with atomic_file(path, durable=False) as file:
        for part in (f"{header}\n".encode(), stamps.data, entries.data):
            check.update(part)
            file.write(part)
        file.write(check.digest())


def _load(path: Path) -> tuple[Numbers, Numbers]:
    """Read a cache: nothing from a damaged file, which would let names through.

    From another edition, its names alone.
    """
    data = b""
    with suppress(OSError):
        data = path.read_bytes()
    body = memoryview(data)[:-_CHECK_BYTES]
    if blake2b(body, digest_size=_CHECK_BYTES).digest() != data[-_CHECK_BYTES:]:
        return _NOTHING, _NOTHING
    start = data.index(b"\n") + 1
    header = json.loads(data[:start])
    stamps, entries = np.split(np.frombuffer(body[start:], np.uint64), [header["scanned"]])
    return entries, stamps if header["edition"] == [FORMAT, vocabulary().edition] else _NOTHING
