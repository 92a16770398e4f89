"""Keeping the store in step with each checkout's lesson files, which are the truth.

A file's lesson is a memory like any other, so that it is searched and counted. It is known by a hash of the file. One
that no checkout has any more is put away, and comes back with its counts when a branch brings the file back.
"""

import heapq
import os
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from hippo_engine.local.places import index_file
from hippo_engine.local.stamps import LESSONS_FOLDER, Stamps, lesson_folders_above, stamp
from hippo_engine.local.text import printable
from hippo_node.caller import Caller
from hippo_node.model import Memory
from hippo_node.project.view import Checker, View
from hippo_node.sharing.repo import lesson_file
from hippo_node.sharing.repo.above import as_seen_from
from hippo_node.sharing.repo.as_written import cited_as_written
from hippo_node.sharing.repo.folder import Listing, folders_above, list_lessons, read_file, tracked_folders
from hippo_node.sharing.repo.lost import lost_notice, never_committed, note_lost
from hippo_node.sharing.repo.saving import save
from hippo_node.sharing.repo.screen import risks
from hippo_node.store import meta, where
from hippo_node.store.store import Store
from hippo_proto.errors import InvalidInputError, LimitError, StoreError

# Git replaces a file, which shows in its folder's stamp. An editor may not, so the hook watches the newest files too.
WATCHED_FILES = 50
TOLD_PROBLEMS = 5
FIRST_SECONDS, LATER_SECONDS = 1.0, 0.2  # for searching old commits: in a fresh clone, and while a hook waits
_FORGOTTEN = "Its lesson was forgotten in this clone. Delete the file, or save it again to bring the lesson back."


@dataclass
class _Checkout:
    """What was last read of one checkout."""

    checker: Checker
    index: str | None = None  # the stamp of git's index when `folders` were last looked for
    folders: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)  # the problems of folders, as of `index`
    listing: Listing | None = None
    keys: dict[str, tuple[str, str]] = field(default_factory=dict)  # by path: a stamp, and the key at that time
    files: dict[str, list[str]] = field(default_factory=dict)  # by key
    active: dict[str, int] = field(default_factory=dict)  # the store's lessons of any checkout: docs by key
    skipped: dict[tuple[str, str, int], str] = field(default_factory=dict)  # why, by path, stamp and approvals so far
    problems: list[str] = field(default_factory=list)


class LessonFiles:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.lock = threading.RLock()
        self._checkouts: dict[Path, _Checkout] = {}
        self._told: set[str] = set()

    def view(self, caller: Caller) -> View:
        """Take in what has changed in the caller's checkout, and return how memories stand there."""
        with self.lock:
            if caller.checkout not in self._checkouts:
                self._checkouts[caller.checkout] = _Checkout(Checker(caller.checkout))
            checkout = self._checkouts[caller.checkout]
            if self._store.is_user_wide or not self._store.adopted:
                return View(checkout.checker)
            head = checkout.checker.head()
            listing = list_lessons(caller.checkout, self._folders(checkout, caller))
            listing.problems.update(checkout.left_out)
            active = self._active(caller.now)
            if listing != checkout.listing or active != checkout.active:
                with suppress(StoreError):  # a store that cannot be written still answers from what it has
                    self._take_in(checkout, listing, caller.now)
                active = checkout.active = self._active(caller.now)
            return View(
                checkout.checker,
                checkout.files,
                listing.files,
                sorted(checkout.folders - listing.problems.keys()),
                _watched(listing, head),
                [doc for key, doc in active.items() if key not in checkout.files],
                checkout.problems,
            )

    def views(self, now: datetime) -> list[View]:
        """Return the views of the main checkout, and of the worktrees in which this node has been used."""
        with self.lock:
            self._checkouts = {path: kept for path, kept in self._checkouts.items() if path.exists()}
            callers = [Caller(now, path) for path in dict.fromkeys([self._store.project.root, *self._checkouts])]
            for caller in callers[1:]:  # first, so that each view leaves out all that the others have brought
                self.view(caller)
            return [self.view(caller) for caller in callers]

    def tell_problems(self, caller: Caller) -> None:
        """Take in what has changed, and name each file that is skipped or lost, once."""
        new = [problem for problem in self.view(caller).problems if problem not in self._told]
        self._told.update(new)
        for problem in new[:TOLD_PROBLEMS]:
            caller.notice(problem)
        if len(new) > TOLD_PROBLEMS:
            caller.notice(f"{len(new) - TOLD_PROBLEMS} more files are skipped. `hippo repo check` lists them.")
        with self._store.read(caller.now) as tx:
            lost = "" if caller.by_agent else lost_notice(tx)
        if lost:
            caller.notice(lost)
            with suppress(StoreError), self._store.write(caller.now) as tx:
                tx.set_meta(meta.LOST_LESSONS, [])

    def read_again(self) -> None:
        """Have the next view judge every file anew."""
        for checkout in self._checkouts.values():
            checkout.listing = None

    def _folders(self, checkout: _Checkout, caller: Caller) -> set[str]:
        """Find the folders that git tracks, that `repo init` has made, or that lie above a session."""
        top = str(caller.checkout)
        if (index := stamp(top, index_file(top))) != checkout.index:
            tracked, checkout.left_out = tracked_folders(caller.checkout)
            checkout.folders |= tracked | folders_above(caller.checkout)
            checkout.index = index
        with self._store.read(caller.now) as tx:
            checkout.folders.update(tx.get_meta(meta.LESSON_FOLDERS))
        above = lesson_folders_above(caller.folder)
        checkout.folders |= {LESSONS_FOLDER, *(each for each in above if os.path.lexists(f"{top}/{each}"))}
        return checkout.folders

    def _active(self, now: datetime) -> dict[str, int]:
        with self._store.read(now) as tx:
            return tx.memories.docs_by_lesson_key(where.ACTIVE)

    def _take_in(self, checkout: _Checkout, listing: Listing, now: datetime) -> None:
        with self._store.read(now) as tx:
            stored, approved = tx.memories.docs_by_lesson_key(), tx.get_meta(meta.APPROVED_LESSONS)
            active, forgotten = tx.memories.docs_by_lesson_key(where.ACTIVE), tx.get_meta(meta.FORGOTTEN_FILES)
        top, keys, new, problems = checkout.checker.checkout, {}, dict[str, Memory](), dict(listing.problems)
        skipped = {}
        for path, now_stamp in listing.files.items():
            if why := checkout.skipped.get(state := (path, now_stamp, len(approved))):
                problems[path] = skipped[state] = why
                continue
            was_stamp, key = checkout.keys.get(path, ("", ""))
            try:
                if was_stamp != now_stamp or key not in stored:
                    key = lesson_file.key_of(path, data := read_file(top, path))
                    if key not in stored and key not in new:
                        if _changed_at(now_stamp) < forgotten.get(key, 0) and not lesson_file.is_above(path):
                            raise InvalidInputError(_FORGOTTEN)
                        if not (lesson := as_seen_from(top, lesson_file.parse(path, data, now))):
                            continue
                        new[key] = _screened(lesson, is_approved=key in approved)
                keys[path] = now_stamp, key
            except (InvalidInputError, LimitError) as error:
                problems[path] = skipped[state] = str(error)
        files = defaultdict[str, list[str]](list)
        for path, (_, key) in keys.items():
            files[key].append(path)
        others = {key for each in self._checkouts.values() if each is not checkout for key in each.files}
        gone = [doc for key, doc in active.items() if key not in files and key not in others]
        moved = [key for key in files if key in stored and (key not in active or checkout.files.get(key) != files[key])]
        if new or gone or moved:
            lessons = cited_as_written(top, list(new.values()), LATER_SECONDS if stored else FIRST_SECONDS)
            with self._store.read(now) as tx:
                leaving = list(tx.memories.by_doc(gone).values())
            uncommitted, back = never_committed(top, leaving), {stored[key]: files[key][0] for key in moved}
            with self._store.write(now) as tx:
                retired = save(tx, lessons, back, gone, {path: key for path, (_, key) in keys.items()})
                note_lost(tx, top, [lesson for lesson in retired if lesson.id in uncommitted])
        checkout.listing, checkout.keys, checkout.files, checkout.skipped = listing, keys, dict(files), skipped
        checkout.problems = [printable(f"{path} is skipped. {why}") for path, why in problems.items()]


def _screened(lesson: Memory, *, is_approved: bool) -> Memory:
    if not is_approved and (reasons := risks(lesson)):
        raise InvalidInputError(f"It {' and '.join(reasons)}. If it is sound, run `hippo repo approve` on it.")
    return lesson


def _changed_at(stamp: str) -> int:
    return int(stamp.rpartition(" ")[2] or 0)


def _watched(listing: Listing, head: Stamps) -> Stamps:
    if not any(listing.folders.values()):
        return listing.folders
    newest = heapq.nlargest(WATCHED_FILES, listing.files.items(), key=lambda file: _changed_at(file[1]))
    return listing.folders | head | dict(newest)  # a pull may bring a package its first folder
