"""The file from which the hook prints a store's part of a session's opening while no node runs."""

import json
from datetime import datetime

from hippo_engine.local import hooks
from hippo_engine.local.files import atomic_file
from hippo_node.recall.briefing import rule_lines, unfinished_work
from hippo_node.recall.search import MAX_RULES
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction


def refresh_opening_file(store: Store, now: datetime) -> None:
    """Rewrite the file if rules or unfinished work have changed."""
    path = store.folder / hooks.OPENING_FILE
    with store.read(now) as tx:
        if _rendered(tx, store.project.name) == (path.read_bytes() if path.exists() else b""):
            return
    # Under the write lock, so that a slow process cannot put back text that another has just erased.
    with store.write(now) as tx:
        for draft in path.parent.glob(f".{path.name}.*"):  # left by a killed process
            draft.unlink()
        if rendered := _rendered(tx, store.project.name):
            with atomic_file(path, durable=False) as file:
                file.write(rendered)
        else:
            path.unlink(missing_ok=True)


def _rendered(tx: Transaction, project: str) -> bytes:
    if not tx.adopted:
        return b""
    rules = rule_lines(tx.memories.find(where.RULES, where.belongs_in(project), order="newest", limit=MAX_RULES))
    work = {}
    for view in tx.work.recent_viewpoints():
        key, *_ = hooks.work_views(view.session, view.worktree, after_compaction=view.after_compaction)
        work[key] = unfinished_work(tx, view)
    is_empty = not rules and not any(work.values())
    return b"" if is_empty else json.dumps({"rules": rules, "work_by_view": work}, ensure_ascii=False).encode()
