"""The files of a work tree, with or without git."""

import os
import re
import stat
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hippo_engine.git import git

MAX_FILES = 500_000

# Other people's code and tools' output, whose names are not the project's.
_FOREIGN = frozenset({".git", ".hippo", "node_modules", "site-packages", "__pycache__", ".venv", ".tox", ".terraform"})
_FOREIGN_TOP_FOLDERS = ("vendor/", "third_party/", ".yarn/")

_ENTRY = re.compile(r"(?:\? |. (?P<mode>\d+) \w+ \d\t)(?P<path>[^\0]+)\0")  # untracked, or tracked with its mode
_SUBMODULE = "160000"


class Listing(NamedTuple):
    paths: tuple[str, ...]
    problems: tuple[str, ...]  # why some files may be missing


def list_files(root: Path) -> Listing:
    """List tracked files and those that git does not ignore, submodules included. Without git, every file."""
    problems: list[str] = []
    own = (path for path in _files(root, problems) if is_own(path))
    paths = sorted(set(islice(own, MAX_FILES)))  # a file in a merge conflict is listed once for each side
    if next(own, None):
        problems.append(f"The project has over {MAX_FILES:,} files. Have git ignore those that are generated.")
    return Listing(tuple(paths), tuple(problems))


def stamp(root: Path, path: str) -> int:
    """A number that changes when the file does, appears or goes."""
    try:
        status = os.stat(f"{root}/{path}")  # noqa: PTH116 (pathlib would double the time of a repeat run)
        state = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    except OSError as error:
        state = str(error.errno)
    return int.from_bytes(blake2b(os.fsencode(f"{path} {state}"), digest_size=8).digest())


def read(root: Path, path: str, limit: int) -> bytes:
    """The start of a file. Links, pipes, folders and deleted files are empty; other failures raise OSError."""
    file = f"{root}/{path}"
    try:
        if not stat.S_ISREG((status := os.lstat(file)).st_mode):
            return b""
        with open(file, "rb") as content:  # noqa: PTH123 (as in `stamp`)
            return content.read(min(limit, status.st_size))
    except (FileNotFoundError, NotADirectoryError):
        return b""


def _files(root: Path, problems: list[str]) -> Iterator[str]:
    listed = git(root, "ls-files", "-z", "-t", "--stage", "--cached", "--others", "--exclude-standard")
    if not listed:  # no git, no repository, or a folder that a repository above it ignores
        yield from _walk(root, problems)
        return
    for entry in _ENTRY.finditer(listed):
        path = entry["path"].rstrip("/")
        if entry["mode"] != _SUBMODULE and not entry["path"].endswith("/"):
            yield path
        elif path != "." and os.path.lexists(root / path / ".git"):
            yield from (f"{path}/{below}" for below in _files(root / path, problems))


def _walk(root: Path, problems: list[str]) -> Iterator[str]:
    def report(error: OSError) -> None:
        problems.append(f"Cannot read the folder {error.filename}: {error.strerror}.")

    for folder, folders, names in os.walk(root, onerror=report):
        folders[:] = [name for name in folders if name not in _FOREIGN]
        prefix = Path(folder).relative_to(root).as_posix()
        yield from (name if prefix == "." else f"{prefix}/{name}" for name in names)


def is_own(path: str) -> bool:
    return not path.startswith(_FOREIGN_TOP_FOLDERS) and _FOREIGN.isdisjoint(path.split("/"))
