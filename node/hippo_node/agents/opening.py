"""A store's part of a session's opening, and the file from which the hook prints it while no node runs."""

import json
import zlib
from collections.abc import Iterable
from datetime import datetime

from hippo_node.agents.sessions import erase_tasks
from hippo_node.continuity.sessions import Viewpoint, recent_viewpoints, recent_work
from hippo_node.memory.model import Memory
from hippo_node.recall.context import work_sections
from hippo_node.recall.finder import MAX_RULES
from hippo_node.recall.wording import inert
from hippo_node.store.schema import belongs_in, is_active, is_lasting, is_public, memories
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto import hooks
from hippo_proto.files import atomic_file

WORK_CHARACTERS = 1400


def rule_lines(rules: Iterable[Memory]) -> dict[str, str]:
    """By id. The newest come first, so they are the last to be left out."""
    return {
        rule.id: f"- {'(May be outdated) ' if rule.invalidated_by else ''}{inert(rule.content[: hooks.ROOM_BYTES])}"
        for rule in sorted(rules, key=lambda rule: rule.created, reverse=True)
    }


def unfinished_work(tx: Transaction, viewpoint: Viewpoint) -> dict[str, str]:
    """The snapshot, handoff and trail as text, under an id that changes with it. Empty if there are none."""
    text = work_sections(recent_work(tx, viewpoint), WORK_CHARACTERS)
    return {f"work_{zlib.crc32(text.encode()):08x}": text} if text else {}


def follow(store: Store, now: datetime) -> None:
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


def follow_erasure(call: Call) -> None:
    """After `forget`. Which prompt a memory came from is not known, so every session's words go."""
    for store in call.workspace.stores():
        follow(store, call.now)
    with call.store.write(call.now) as tx:
        if erase_tasks(tx):
            call.store.db.request_scrub()
    call.store.db.scrub()


def _rendered(tx: Transaction, project: str) -> bytes:
    if not tx.adopted:
        return b""
    where = is_active, is_lasting, is_public, belongs_in(project), memories.c.pinned.expression
    rules = rule_lines(tx.find(*where, order=[memories.c.doc.desc()], limit=MAX_RULES))
    work = {
        hooks.work_views(view.session, view.worktree, after_compaction=view.after_compaction)[0]: unfinished_work(
            tx, view
        )
        for view in recent_viewpoints(tx)
    }
    is_empty = not rules and not any(work.values())
    return b"" if is_empty else json.dumps({"rules": rules, "work_by_view": work}, ensure_ascii=False).encode()
