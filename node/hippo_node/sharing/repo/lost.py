"""Lessons that were saved here, and lost their file before it was committed.

`git clean` and `git stash -u` look just like a deletion on purpose, so the user is told, with the way back.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hippo_engine.git import git
from hippo_engine.local.stamps import LESSONS_FOLDER
from hippo_engine.local.text import excerpt, printable
from hippo_node.model import Memory
from hippo_node.sharing.repo.lesson_file import SOURCE
from hippo_node.store import meta, where
from hippo_node.store.transaction import Transaction

NAMED = 2


def never_committed(checkout: Path, lessons: Sequence[Memory]) -> set[str]:
    """Return the ids of the lessons that were saved in this clone, and whose file no commit or worktree has."""
    own = {lesson.id: lesson.lesson_file or "" for lesson in lessons if lesson.source != SOURCE}
    names = ("--format=", "--name-only", "--relative", "--no-renames", "-z", "--", f":(glob)**/{LESSONS_FOLDER}/**")
    if not own or (log := git(checkout, "log", "--exclude=refs/stash", "--all", *names)) is None:
        return set()
    committed = {path.strip("\n") for path in log.split("\0")}
    inside = (git(checkout, "rev-parse", "--show-prefix") or "").strip("\n")
    listed = (git(checkout, "worktree", "list", "--porcelain") or "").splitlines()
    tops = [Path(line.removeprefix("worktree "), inside) for line in listed if line.startswith("worktree ")]
    return {id for id, path in own.items() if path not in committed and not any((top / path).exists() for top in tops)}


def note_lost(tx: Transaction, checkout: Path, lessons: Sequence[Memory]) -> None:
    """Have the user told of these lessons. One whose whole folder has gone is kept, as if there had been none."""
    for lesson in lessons:
        if not (checkout / lesson.package / LESSONS_FOLDER).exists():
            tx.memories.revive(replace(lesson, lesson_file=None, lesson_key=None))
    if ids := [*tx.get_meta(meta.LOST_LESSONS), *(lesson.id for lesson in lessons)]:
        tx.set_meta(meta.LOST_LESSONS, [lesson.id for lesson in _still_lost(tx, ids)])


def lost_notice(tx: Transaction) -> str:
    """Word what the user has not been told yet, of the lessons whose file has not come back since."""
    if not (ids := tx.get_meta(meta.LOST_LESSONS)):
        return ""
    lines = list(map(_line, _still_lost(tx, ids)))
    more = [f"So did {len(lines) - NAMED} more. `hippo list --all` has them."] if len(lines) > NAMED else []
    return printable("\n".join([*lines[:NAMED], *more]))


def _still_lost(tx: Transaction, ids: Sequence[str]) -> list[Memory]:
    found = tx.memories.find(where.one_of("id", ids), ~where.SUPERSEDED)
    return [lesson for lesson in found if lesson.state != "active" or not lesson.lesson_key]


def _line(lesson: Memory) -> str:
    start = f'The lesson "{excerpt(lesson.content, 60)}" lost its file before that was committed'
    if lesson.state == "active":
        return f"{start}, and is kept in this clone only."
    return f"{start}, and is retired. If you did not mean that, run `hippo restore {lesson.id}`."
