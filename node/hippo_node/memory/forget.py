"""Erasure: the only way in which text leaves a store. The queue of changes carries it on to the other files."""

import time
from collections.abc import Sequence
from datetime import datetime

from hippo_node.memory.retire import derived_from, earlier_wordings, release_parents, remove
from hippo_node.model import Memory
from hippo_node.store import meta, where
from hippo_node.store.history import id_tombstone
from hippo_node.store.store import Store
from hippo_node.store.tables import UNCOMPARED
from hippo_node.store.transaction import Transaction
from hippo_node.store.where import Condition

LISTED = 20


def to_forget(tx: Transaction, *conditions: Condition, with_duplicates: bool) -> list[Memory]:
    """The memories that match, with their earlier wordings and their patterns.

    An id names a claim, and so its folded duplicates too. A filter names only what it matches.
    """
    matches = tx.memories.find(*conditions)
    if with_duplicates:
        matches += tx.memories.folded_into(memory.id for memory in matches)
    return with_derived(tx, [*matches, *earlier_wordings(tx, matches)])


def with_derived(tx: Transaction, found: Sequence[Memory]) -> list[Memory]:
    return list({memory.id: memory for memory in (*found, *derived_from(tx, found))}.values())


def erase(tx: Transaction, doomed: Sequence[Memory], *, bury: bool = True) -> None:
    """Erase exactly these memories. Without `bury`, the same text may be imported again."""
    ids = {memory.id for memory in doomed}
    stood_for = tx.memories.find(where.one_of("superseded_by", ids), where.FOLDED, ~where.one_of("id", ids))
    tx.memories.save(*(duplicate.revived() for duplicate in stood_for))
    tx.memories.update([duplicate.doc for duplicate in stood_for], compared=UNCOMPARED)
    release_parents(tx, [memory for memory in doomed if ids.intersection(memory.parents)], but=doomed)
    remove(tx, doomed, bury=bury)
    if bury and (files := {memory.lesson_key: time.time_ns() for memory in doomed if memory.lesson_key}):
        # Another worktree may still have the file, which must not bring the text back.
        tx.set_meta(meta.FORGOTTEN_FILES, tx.get_meta(meta.FORGOTTEN_FILES) | files)
    tx.audit.add("forget", [memory.id for memory in doomed])
    tx.changes.forgotten()


def erase_from_share_log(tx: Transaction, id: str) -> None:
    """Erase a lesson that is known only from the share log, having left after the backup that was restored."""
    tx.changes.withdrawn(tx.share_log.mark_retracted([id]))
    tx.share_log.erase_text([id])
    tx.audit.add("forget", [id])
    tx.changes.forgotten()


def erase_buried(tx: Transaction) -> int:
    """Erase what the tombstones stand for, in a store that has been given another's. Returns how many that was."""
    buried = tx.tombstones.all()
    doomed = with_derived(tx, tx.memories.by_id(id for id in tx.memories.all_ids() if id_tombstone(id) in buried))
    erase(tx, doomed)
    return len(doomed)


def what_may_remain(store: Store, now: datetime, erased: Sequence[Memory], circles: Sequence[str]) -> list[str]:
    """Name the places that an erasure did not reach."""
    places = [f"the copy set aside before a restore, {path}" for path in store.db.backups()]
    if store.db.scrub_pending:
        places.append(f"{store.db.path}, until another process stops reading it")
    places += [f"the other machines of the circle {circle}, until they sync" for circle in circles]
    for folder in (store.project.root / ".hippo", store.home.parent):
        if (folder / "hippo.db").exists():
            places.append(f"hippo-memory's files in {folder}")
    stand_ins = where.one_of("id", (memory.superseded_by for memory in erased if memory.folded))
    related = {
        "in part, the episodes behind the pattern": where.one_of("id", (id for m in erased for id in m.parents)),
        "the memories that say the same": where.same_text(memory.content for memory in erased) | stand_ins,
        "the memories that it overruled": where.one_of("superseded_by", (memory.id for memory in erased)),
        "its later wording": where.one_of("id", (memory.superseded_by for memory in erased if not memory.folded)),
    }
    with store.read(now) as tx:
        for what, condition in related.items():
            if found := tx.memories.find(condition, limit=LISTED):
                places.append(f"{what}: {', '.join(memory.id for memory in found)}")
    if any(memory.lesson_file for memory in erased):
        places.append("its file in git's history, other branches and worktrees, and other clones and their stores")
    if any(memory.source == "git-learn" for memory in erased):
        places.append("the commit message that it was learned from")
    return [*places, "your own backups, exports and agent transcripts"]
