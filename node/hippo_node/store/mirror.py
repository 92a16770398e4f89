"""A read-only Markdown copy of the store, a hundred memories to a file."""

import math
import shutil
import time
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from hippo_node.store.schema import is_lasting, memories, mirror_queue
from hippo_node.store.store import MIRROR_FOLDER, Store
from hippo_node.store.transaction import MIRROR_PAGE_SIZE, Transaction
from hippo_proto.files import atomic_file, private_folder
from hippo_proto.markdown import memory_section

PAGES_PER_TRANSACTION = 10
_HEADER = "<!-- A copy of the store. Edits here are overwritten; change memories with the hippo command. -->\n"


def folder_of(store: Store) -> Path:
    return store.folder / MIRROR_FOLDER


def follow(store: Store, now: datetime, *, rebuild: bool = False, seconds: float = math.inf) -> bool:
    """Rewrite the files whose memories have changed, or remove a mirror that is turned off. False if time ran out."""
    folder, deadline = folder_of(store), time.monotonic() + seconds
    if not store.settings.mirror:
        shutil.rmtree(folder, ignore_errors=True)
        return True
    if rebuild or not folder.exists():
        with store.write(now) as tx:
            shutil.rmtree(folder, ignore_errors=True)
            tx.remirror(tx.sql.scalars(select(memories.c.doc)))
        private_folder(folder)
    while _behind(store, now):
        # Under the write lock, so that a slow process cannot put back text that another has just erased.
        with store.write(now) as tx:
            for page in tx.sql.scalars(select(mirror_queue).limit(PAGES_PER_TRANSACTION)).all():
                _write_page(tx, folder, page)
                tx.sql.execute(mirror_queue.delete().where(mirror_queue.c.page == page))
        if time.monotonic() > deadline:
            return False
    return True


def _behind(store: Store, now: datetime) -> bool:
    with store.read(now) as tx:
        return tx.count(mirror_queue) > 0


def _write_page(tx: Transaction, folder: Path, page: int) -> None:
    first = page * MIRROR_PAGE_SIZE
    path = folder / f"{page:05}.md"
    for draft in folder.glob(f".{path.name}.*"):  # left by a killed process
        draft.unlink()
    if found := tx.find(memories.c.doc.between(first, first + MIRROR_PAGE_SIZE - 1), is_lasting):
        with atomic_file(path, durable=False) as file:
            file.write("\n".join([_HEADER, *(memory_section(vars(memory)) for memory in found)]).encode())
    else:
        path.unlink(missing_ok=True)
