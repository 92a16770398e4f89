"""The files from which the hook tells a store's lessons and unfinished work by itself, with no node."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from datetime import datetime
from functools import cache, partial
from itertools import chain
from pathlib import Path

from hippo_engine.local import hooks
from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.opening import work_views
from hippo_engine.local.places import fingerprint, path_key
from hippo_engine.local.stamps import Stamps
from hippo_node.memory.triggers import command_cues, folders_of, path_cues, patterns_of
from hippo_node.model import Memory
from hippo_node.project.manifests import package_of
from hippo_node.project.view import Checker, View
from hippo_node.recall.briefing import unfinished_work
from hippo_node.recall.lessons import CANDIDATES, LESSONS, line_of, opening_lines, told_once
from hippo_node.recall.search import MAX_RULES, NO_FILTERS
from hippo_node.sessions.counting import muted_lessons
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction

MAX_TRIGGERS = 10_000


def refresh_hook_files(store: Store, now: datetime, views: Sequence[View] = (), *, insist: bool = False) -> None:
    """Rewrite the files if lessons or unfinished work have changed, or with `insist` those of the lessons anyway.

    Each of `views` gets a file of lessons. Those of other worktrees are deleted, and the hook asks for them again.
    """
    work_file, worktrees = store.folder / hooks.WORK_FILE, store.folder / hooks.WORKTREES_FOLDER
    root = store.project.root
    files = {
        store.folder / hooks.LESSONS_FILE if view.checkout == root else worktrees / path_key(view.checkout): view
        for view in views or [View(Checker(root))]
    }
    with store.read(now) as tx:
        work_changed = _work(tx) != (work_file.read_bytes() if work_file.exists() else b"")
        lessons_changed = insist or tx.changes.pending("lessons") or not all(_is_current(each, store) for each in files)
    if not work_changed and not lessons_changed:
        return
    # Under the write lock, so that a slow process cannot put back text that another has just erased.
    with store.write(now) as tx:
        if work_changed:
            _replace(work_file, _work(tx))
        if lessons_changed:
            for path in set(worktrees.glob("*")) - files.keys():
                path.unlink()
            for path, view in files.items():
                private_folder(path.parent)
                _replace(path, _lessons(tx, store, view) if tx.adopted else b"")
            tx.changes.done("lessons", [""])


def _is_current(path: Path, store: Store) -> bool:
    """Whether the file is there if it should be, and was written for this very store."""
    if not path.exists():
        return not store.adopted
    with path.open("rb") as file:
        return store.adopted and fingerprint(str(store.project.store)).encode() in file.read(100)


def _replace(path: Path, content: bytes) -> None:
    for draft in path.parent.glob(f".{path.name}.*"):  # left by a killed process
        draft.unlink()
    if content:
        with atomic_file(path, durable=False) as file:
            file.write(content)
    else:
        path.unlink(missing_ok=True)


def _work(tx: Transaction) -> bytes:
    views = tx.work.recent_viewpoints() if tx.adopted else []
    work = {
        work_views(view.session, view.worktree, after_compaction=view.after_compaction)[0]: unfinished_work(tx, view)
        for view in views
    }
    return json.dumps({"work_by_view": work}, ensure_ascii=False).encode() if any(work.values()) else b""


def _lessons(tx: Transaction, store: Store, view: View) -> bytes:
    told = NO_FILTERS.condition(store.project.name) & view.condition
    rules = tx.memories.find(told, where.PINNED, order="newest", limit=MAX_RULES)
    lessons = tx.memories.find(told, LESSONS, order="last used", limit=CANDIDATES)
    unlisted = tx.memories.count(told, LESSONS) - len(lessons) if len(lessons) == CANDIDATES else 0
    may_stop = where.TRIGGERED & where.WRITTEN & where.MAY_HOLD
    opening, triggered = [*rules, *lessons], tx.memories.find(told, may_stop, order="newest", limit=MAX_TRIGGERS)
    opening_needs, trigger_needs = {}, {}
    if not store.is_user_wide:  # whose notes are about no one checkout
        opening_needs, trigger_needs = view.needs(opening), view.needs(triggered)
        opening, triggered = view.seen(opening), told_once(view.seen(triggered))
    may_move = any(memory.paths and memory.cites for memory in triggered)  # a renamed file would match no cue
    watched = view.watched | (view.checker.head() if may_move and not store.is_user_wide else {})
    parts = (
        {"store": fingerprint(str(store.project.store)), "watched": watched} | _cues(triggered),
        _triggers(triggered, muted_lessons(tx), trigger_needs, cache(partial(package_of, view.checkout))),
        {
            "lines": opening_lines(opening, tx.now),
            "unlisted": unlisted,
            "watched": view.watched,
            "needs": opening_needs,
        },
    )
    return "\n".join(json.dumps(part, ensure_ascii=False) for part in parts).encode(errors="surrogatepass")


def _cues(triggered: Sequence[Memory]) -> dict[str, dict[str, list[int]]]:
    """Index triggers by the words that a call must have for the hook to look closer."""
    index = {name: defaultdict[str, list[int]](list) for name in ("commands", "after", "paths")}
    for at, memory in enumerate(triggered):
        for name, triggers in (("commands", memory.before), ("after", memory.after), ("paths", memory.paths)):
            for cue in chain.from_iterable(map(path_cues if name == "paths" else command_cues, triggers)):
                index[name][cue].append(at)
    return dict(index)


def _triggers(
    triggered: Sequence[Memory], muted: Set[str], needs: dict[str, Stamps], package_at: Callable[[str], str]
) -> list[dict[str, object]]:
    return [
        {
            "id": memory.id,
            "line": f"{line_of(memory)} ({memory.id})",
            "before": memory.before,
            "unless": memory.unless,
            "after": memory.after,
            "patterns": patterns_of(memory.paths),
            "places": [(package_at(each) or memory.package.strip("./"), each) for each in folders_of(memory.paths)]
            if memory.before
            else [],
            "muted": memory.id in muted,
            "stale": bool(memory.invalidated_by),
            "needs": needs.get(memory.id, {}),
        }
        for memory in triggered
    ]
