"""`hippo repo check`: reading every lesson file of a checkout, with no store, node or model."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from hippo_engine.git import git, running_git
from hippo_engine.local.stamps import LESSONS_FOLDER
from hippo_node.project.citations import NO_HISTORY
from hippo_node.project.renames import Renames
from hippo_node.project.tree import list_files
from hippo_node.project.view import Checker, View
from hippo_node.sharing.repo.as_written import cited_as_written
from hippo_node.sharing.repo.folder import EXTENSIONS, folders_among, list_lessons, read_file
from hippo_node.sharing.repo.lesson_file import parse
from hippo_node.sharing.repo.screen import risks
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import KIB, MAX_TEXT_BYTES

_FETCH = "A full clone follows renames, and a shallow one cannot (in GitHub Actions, fetch-depth: 0)."
_STAGED_FILE = re.compile(r":100\d++ \d++ (?P<blob>\w++) \w++ \w++\0(?P<path>[^\0]++)\0")  # a plain file, not a link


@dataclass
class CheckReport:
    files: int
    errors: dict[str, str]  # by path
    warnings: dict[str, str] = field(default_factory=dict)


def check_lessons(checkout: Path, now: datetime, index: Path | None = None) -> CheckReport:
    """Check the lessons in the work tree, and also as they are staged where that differs.

    `index` is the one that git names to a hook.
    """
    folders = folders_among(list_files(checkout).paths)
    own = (
        each for each in folders if not any((checkout / above / ".git").exists() for above in Path(each).parents[:-1])
    )
    listing = list_lessons(checkout, {LESSONS_FOLDER, *own})  # a submodule has a check of its own
    report = _check(checkout, listing.files, partial(read_file, checkout), now)
    report.errors = listing.problems | report.errors
    blobs = _staged_otherwise(checkout, index)
    deleted = [path for path in blobs if path.lower().endswith(EXTENSIONS) and not os.path.lexists(checkout / path)]
    staged = [*(path for path in blobs if path in listing.files), *deleted]
    for path, why in _check(checkout, staged, lambda path: _read_blob(checkout, blobs[path]), now).errors.items():
        report.errors.setdefault(path, f"As it is staged: {why} Then stage the change.")
    return report


def _check(checkout: Path, paths: Collection[str], read: Callable[[str], bytes], now: datetime) -> CheckReport:
    report, lessons, untracked = CheckReport(len(paths), {}), [], Renames(checkout).untracked
    for path in paths:
        try:
            lessons.append(parse(path, read(path), now))
        except (InvalidInputError, LimitError) as error:
            report.errors[path] = str(error)
    for lesson in View(Checker(checkout)).seen(cited_as_written(checkout, lessons)):
        path = lesson.lesson_file or ""
        if lesson.invalidated_by:
            fetch = f" {_FETCH}" * (NO_HISTORY in (lesson.stale_reason or ""))
            report.errors[path] = f"{lesson.stale_reason}. Correct the lesson, or delete its file.{fetch}"
        elif reasons := risks(lesson):
            report.warnings[path] = f"It {' and '.join(reasons)}, so each user must approve it. Reword it if you can."
        elif why := lesson.stale_reason:
            report.warnings[path] = f"{why}. Bring the lesson up to date."
        elif path not in untracked and (missing := untracked & {cite.partition(":")[0] for cite in lesson.cites}):
            report.warnings[path] = f"Git does not track {min(missing)}, which it cites. Add that file."
    return report


def _staged_otherwise(checkout: Path, index: Path | None) -> dict[str, str]:
    """Return, by path, the blobs that are staged in lesson folders and differ from the work tree."""
    diff = ("diff", "-z", "--relative", "--no-renames", "--no-abbrev")
    lessons = ("--", f":(glob)**/{LESSONS_FOLDER}/**")
    staged = set((git(checkout, *diff, "--cached", "--name-only", *lessons, index=index) or "").split("\0"))
    edited = _STAGED_FILE.finditer(git(checkout, *diff, "--raw", *lessons, index=index) or "")
    return {each["path"]: each["blob"] for each in edited if each["path"] in staged}


def _read_blob(checkout: Path, blob: str) -> bytes:
    with running_git(checkout, "cat-file", "blob", blob) as process:
        assert process.stdout
        data = process.stdout.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise LimitError(f"It is over the limit of {MAX_TEXT_BYTES // KIB} KiB. Write one short lesson to a file.")
    return data
