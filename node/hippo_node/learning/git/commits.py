"""Streaming a history out of git, with a few processes however long it is."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from subprocess import CalledProcessError
from typing import IO

from hippo_engine.git import git, running_git
from hippo_engine.secrets import redact
from hippo_node.learning.git.changes import Change, Trees, moved_paths, removed_dependencies
from hippo_proto.errors import UnavailableError
from hippo_proto.limits import KIB

MAX_FIELD_BYTES = 16 * KIB
LAST_TIMESTAMP = 253_402_300_799  # the end of the year 9999; git accepts dates that Python cannot hold
OLD_COMMITS_AT_END = 100  # one wrong clock must not hide the commits behind it
HASH = re.compile(r"[0-9a-f]{7,64}")

LOG = ("log", "-z", "--no-walk=unsorted", "--stdin", "--no-follow", "--no-color", "--encoding=UTF-8")
FORMAT = "--format=%H%x00%aN%x00%B"
CHANGES = ("--raw", "--no-abbrev", "--relative", "--no-ext-diff", "--no-textconv")
# A partial or damaged clone lacks the contents that near renames need, or even the trees. Its messages still teach.
LEVELS_OF_DETAIL = ((*CHANGES, "-M", "-l400"), (*CHANGES, "-M100%"), ("--no-patch",))

Skip = Callable[[str, Exception], None]  # takes a commit's hash, and what went wrong with it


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


def read_commits(
    checkout: Path, *, since: datetime | None, exclude: Sequence[str] = (), skip: Skip | None = None
) -> Iterator[Commit]:
    """The commits that HEAD reaches and `exclude` does not, oldest first. In a subfolder, those that touch it.

    A commit that cannot be examined goes to `skip`, or without that raises its error. A damaged history gives what
    can be reached, excluded or not, and then raises UnavailableError, so that it is not taken as read.
    """
    tip = head(checkout)
    if tip is None:
        return
    unread, is_whole = _walk(checkout, [tip, *(f"^{known}" for known in exclude if HASH.fullmatch(known))], since)
    if not is_whole and exclude:  # with exclusions, git prints nothing until it has walked everything
        unread, _ = _walk(checkout, [tip], since)
    for detail in LEVELS_OF_DETAIL:
        with suppress(CalledProcessError):
            if unread:
                yield from _log(checkout, tip, unread, detail, skip)
            break
    else:
        is_whole = False
    if not is_whole:
        raise UnavailableError(f"Git cannot read all the history of {checkout}. Run `git fsck` there to see why.")


def _walk(checkout: Path, revisions: list[str], since: datetime | None) -> tuple[dict[str, datetime], bool]:
    """The time of each commit by its hash, newest first, and whether git got to the end."""
    times: dict[str, datetime] = {}
    old_in_a_row = 0
    with running_git(checkout, "rev-list", "--timestamp", "--ignore-missing", *revisions, "--") as listing:
        assert listing.stdout
        for line in listing.stdout:
            seconds, name = line.decode().split()
            time = datetime.fromtimestamp(min(int(seconds), LAST_TIMESTAMP), UTC)
            if since is None or time >= since.replace(microsecond=0):
                times[name], old_in_a_row = time, 0
            elif (old_in_a_row := old_in_a_row + 1) == OLD_COMMITS_AT_END:
                return times, True
        return times, listing.wait() == 0


def _log(
    checkout: Path, tip: str, unread: dict[str, datetime], detail: Sequence[str], skip: Skip | None
) -> Iterator[Commit]:
    """Yield commits from `git log`.

    Takes each commit out of `unread`, so that another try can go on where git gave up.
    """
    prefix = (git(checkout, "rev-parse", "--show-prefix") or "").removesuffix("\n")
    options = (*LOG, FORMAT, *detail, *(("--", ".") if prefix else ()))
    with running_git(checkout, *options) as log, running_git(checkout, "cat-file", "--batch") as objects:
        assert log.stdin and log.stdout
        with suppress(BrokenPipeError), log.stdin:
            log.stdin.writelines(f"{name}\n".encode() for name in reversed(unread))
        trees = Trees(checkout, prefix, tip, objects)
        fields = _fields(log.stdout)
        field = next(fields, "")
        while field:
            name, author, message = field, next(fields, ""), next(fields, "")
            changes = []
            while (field := next(fields, "").lstrip("\n")).startswith(":"):
                changes.append(_change(field, fields))
            if not field and log.wait():
                break  # git died, so this commit may be incomplete
            time = unread.pop(name)
            try:
                removed, moved = removed_dependencies(changes, trees), moved_paths(changes, name, trees)
                commit = Commit(name, time, author, redact(message).text.strip(), removed, moved)
            except Exception as error:
                if skip is None:
                    raise
                skip(name, error)
            else:
                yield commit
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
