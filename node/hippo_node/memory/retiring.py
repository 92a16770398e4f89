"""What follows when a memory stops being true: for its patterns, its conflicts and its shared copies."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import select

from hippo_engine.database import among
from hippo_node.memory.admission import tombstone_keys
from hippo_node.memory.model import Memory, new_lesson_id
from hippo_node.sharing.retraction import erase_departures, promise_retraction
from hippo_node.store.schema import UNCOMPARED, audit, conflicts, memories, tombstones
from hippo_node.store.transaction import Transaction


def retire(tx: Transaction, memory: Memory, *, by: str | None) -> list[Memory]:
    """Supersede a memory, and return it with the duplicates that it stood for."""
    same = [memory, *tx.folded_into([memory.id])]
    patterns = derived_from(tx, same)
    promise_retraction(tx, [*same, *patterns])
    # A retracted lesson_id is dead for good, so each gets a new one in case it is restored.
    renewed = [replace(old, lesson_id=new_lesson_id()) for old in (*same, *patterns)]
    tx.save(*(old if old.state == "superseded" else old.superseded(by, tx.now) for old in renewed))
    release_parents(tx, patterns, but=[*same, *patterns])
    close_conflicts(tx, [old.doc for old in renewed])
    return same


def remove(tx: Transaction, gone: Sequence[Memory], *, bury: bool) -> None:
    """Delete memories and every row that quotes them. Without `bury`, the same text may be imported again."""
    docs = [memory.doc for memory in gone]
    promise_retraction(tx, gone)
    erase_departures(tx, [memory.id for memory in gone])
    close_conflicts(tx, docs)
    if bury:
        tx.add_missing(tombstones, [{"key": key} for memory in gone for key in tombstone_keys(memory).values()])
    tx.delete(docs)


def derived_from(tx: Transaction, sources: Iterable[Memory]) -> list[Memory]:
    """The patterns that hold these memories' words, however indirectly."""
    found: dict[str, Memory] = {}
    while sources := [child for child in tx.children(source.id for source in sources) if child.id not in found]:
        found |= {child.id: child for child in sources}
    return list(found.values())


def earlier_wordings(tx: Transaction, latest: Iterable[Memory]) -> list[Memory]:
    """What these memories were reworded from, however many times, with the duplicates that those stood for.

    The loser of a conflict, or a rule that the hook replaced with another, said something else and is left out.
    """
    lost_a_conflict = memories.c.id.in_(
        select(audit.c.target).where(audit.c.op == "resolve", audit.c.detail != "both hold")
    )
    found: dict[str, Memory] = {}
    while latest := list(latest):
        reworded = among(memories.c.superseded_by, [memory.id for memory in latest if memory.source != "capture"])
        earlier = tx.find(reworded, ~memories.c.folded, ~lost_a_conflict)
        earlier += tx.folded_into([memory.id for memory in earlier])
        latest = [memory for memory in earlier if memory.id not in found]  # imported ones may form a circle
        found |= {memory.id: memory for memory in latest}
    return list(found.values())


def release_parents(tx: Transaction, patterns: Iterable[Memory], *, but: Iterable[Memory]) -> None:
    """The other parents of a lost pattern may have faded behind it, and now must hold their own facts again."""
    ids = {parent for pattern in patterns if pattern.state == "active" for parent in pattern.parents}
    parents = [parent for parent in tx.by_id(ids - {gone.id for gone in but}) if parent.state != "superseded"]
    tx.save(*(parent.revived() for parent in parents if parent.state == "archived"))
    tx.mark([parent.doc for parent in parents], compared=UNCOMPARED)


def close_conflicts(tx: Transaction, docs: list[int]) -> None:
    involved = among(conflicts.c.a, docs) | among(conflicts.c.b, docs)
    is_open = conflicts.c.status == "open"
    closing = conflicts.update().where(involved, is_open).values(status="resolved", updated_at=tx.now)
    sides = tx.sql.execute(closing.returning(conflicts.c.a, conflicts.c.b)).all()
    tx.mark({doc for pair in sides for doc in pair}, share_due=True)  # the conflict kept them from being shared
