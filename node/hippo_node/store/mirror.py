"""A read-only Markdown copy of the store, a hundred memories to a file."""

import math
import shutil
import time
from datetime import datetime
from pathlib import Path

from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.markdown import memory_section
from hippo_node.store import tables, where
from hippo_node.store.changes import MIRROR_PAGE_SIZE
from hippo_node.store.store import MIRROR_FOLDER, Store
from hippo_node.store.transaction import Transaction

PAGES_PER_TRANSACTION = 10
_HEADER = "<!-- A copy of the store. Edits here are overwritten; change memories with the hippo command. -->\n"


def refresh_mirror(store: Store, now: datetime, *, rebuild: bool = False, seconds: float = math.inf) -> bool:
    """Rewrite the files whose memories have changed, or remove a mirror that is turned off. False if time ran out."""
    folder, deadline = store.folder / MIRROR_FOLDER, time.monotonic() + seconds
    if not store.settings.mirror:
        shutil.rmtree(folder, ignore_errors=True)
        return True
    if rebuild or not folder.exists():
        with store.write(now) as tx:
            shutil.rmtree(folder, ignore_errors=True)
            tx.changes.edited(tx.memories.docs())
        private_folder(folder)
    while _is_behind(store, now):
        # Under the write lock, so that a slow process cannot put back text that another has just erased.
        with store.write(now) as tx:
            pages = tx.changes.pending("mirror", PAGES_PER_TRANSACTION)
            for page in pages:
                _write_page(tx, folder, int(page))
            tx.changes.done("mirror", pages)
        if time.monotonic() > deadline:
            return False
    return True


def _is_behind(store: Store, now: datetime) -> bool:
    with store.read(now) as tx:
        return bool(tx.changes.pending("mirror", 1))


def _write_page(tx: Transaction, folder: Path, page: int) -> None:
    first = page * MIRROR_PAGE_SIZE
    path = folder / f"{page:05}.md"
    for draft in folder.glob(f".{path.name}.*"):  # left by a killed process
        draft.unlink()
    if found := tx.memories.find(tables.memories.c.doc.between(first, first + MIRROR_PAGE_SIZE - 1), where.LASTING):
        with atomic_file(path, durable=False) as file:
            file.write("\n".join([_HEADER, *(memory_section(vars(memory)) for memory in found)]).encode())
    else:
        path.unlink(missing_ok=True)
