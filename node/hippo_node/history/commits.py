"""Streaming a history out of git, with two processes however long it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from subprocess import CalledProcessError
from typing import IO

from hippo_engine.git import git
from hippo_engine.secrets import redact
from hippo_node.history.changes import Change, moved_paths, removed_dependencies
from hippo_node.history.process import running_git
from hippo_node.history.trees import Trees
from hippo_proto.errors import UnavailableError
from hippo_proto.limits import KIB

MAX_FIELD_BYTES = 16 * KIB
LAST_TIMESTAMP = 253_402_300_799  # the end of the year 9999; git accepts dates that Python cannot hold
HASH = re.compile(r"[0-9a-f]{7,64}")

LOG = ("log", "-z", "--reverse", "--date-order", "--ignore-missing", "--no-follow", "--no-color", "--encoding=UTF-8")
FORMAT = "--format=%H%x00%ct%x00%aN%x00%B"
CHANGES = ("--raw", "--no-abbrev", "--relative", "--no-ext-diff", "--no-textconv")
# A partial or damaged clone lacks the contents that near renames need, or even the trees. Its messages still teach.
LEVELS_OF_DETAIL = ((*CHANGES, "-M", "-l400"), (*CHANGES, "-M100%"), ("--no-patch",))


@dataclass(frozen=True)
class Commit:
    hash: str
    time: datetime
    author: str
    message: str  # redacted whole, since an excerpt could part a secret from what gives it away
    removed_dependencies: tuple[str, ...] = ()
    moved_paths: tuple[tuple[str, str], ...] = ()


def head(checkout: Path) -> str | None:
    """The full hash of the current commit, or None where there is none."""
    return (git(checkout, "rev-parse", "--verify", "--quiet", "HEAD^{commit}") or "").strip() or None


def read_commits(checkout: Path, *, since: datetime | None, exclude: Sequence[str] = ()) -> Iterator[Commit]:
    """The commits that HEAD reaches and `exclude` does not, oldest first. In a subfolder, those that touch it.

    Raises UnavailableError when git cannot walk the history, so that it is not taken as read.
    """
    tip = head(checkout)
    if tip is None:
        return
    selection = [tip, *(f"^{known}" for known in exclude if HASH.fullmatch(known)), "--"]
    if since:
        selection.insert(0, f"--max-age={max(0, int(since.timestamp()))}")
    prefix = (git(checkout, "rev-parse", "--show-prefix") or "").removesuffix("\n")
    if prefix:
        selection.append(".")

    done = 0
    for detail in LEVELS_OF_DETAIL:
        try:
            for commit in islice(_log(checkout, prefix, tip, [*detail, *selection]), done, None):
                done += 1
                yield commit
        except CalledProcessError:
            continue
        return
    raise UnavailableError(f"Git cannot read the history of {checkout}. Run `git fsck` there to see why.")


def _log(checkout: Path, prefix: str, tip: str, options: list[str]) -> Iterator[Commit]:
    with running_git(checkout, *LOG, FORMAT, *options) as log, running_git(checkout, "cat-file", "--batch") as objects:
        assert log.stdout
        trees = Trees(checkout, prefix, tip, objects)
        fields = _fields(log.stdout)
        field = next(fields, "")
        while field:
            name, seconds, author, message = field, next(fields, ""), next(fields, ""), next(fields, "")
            changes = []
            while (field := next(fields, "").lstrip("\n")).startswith(":"):
                changes.append(_change(field, fields))
            if not field and log.wait():
                break  # git died, so this commit may be incomplete
            time = datetime.fromtimestamp(min(int(seconds or 0), LAST_TIMESTAMP), UTC)
            removed, moved = removed_dependencies(changes, trees), moved_paths(changes, name, trees)
            yield Commit(name, time, author, redact(message).text.strip(), removed, moved)
        if log.wait():
            raise CalledProcessError(log.returncode, "git log")


def _change(summary: str, fields: Iterator[str]) -> Change:
    _, _, old_blob, new_blob, status = summary.split()
    old_path = next(fields, "")
    return Change(old_path, next(fields, "") if status.startswith("R") else old_path, old_blob, new_blob)


def _fields(stream: IO[bytes]) -> Iterator[str]:
    """The stream's NUL-terminated fields, each cut to a size that is safe to hold and to search."""
    unfinished = b""
    while chunk := stream.read(64 * KIB):
        *fields, unfinished = (unfinished[:MAX_FIELD_BYTES] + chunk).split(b"\0")
        for field in fields:
            yield field[:MAX_FIELD_BYTES].decode(errors="replace")
