"""What follows when a memory stops being true: for its patterns, its conflicts and its shared copies."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hippo_node.model import Memory, new_lesson_id
from hippo_node.store import where
from hippo_node.store.history import id_tombstone, text_tombstone
from hippo_node.store.tables import UNCOMPARED
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError


def retire(tx: Transaction, memory: Memory, *, by: str | None) -> list[Memory]:
    """Supersede a memory and its patterns, and return it with the duplicates that it stood for."""
    same = [memory, *tx.memories.folded_into([memory.id])]
    patterns = derived_from(tx, same)
    renewed = withdraw(tx, [*same, *patterns])
    tx.memories.save(*(old if old.state == "superseded" else old.superseded(by, tx.now) for old in renewed))
    release_parents(tx, patterns, but=[*same, *patterns])
    _close_conflicts(tx, renewed)
    return same


def supersede_with(tx: Transaction, old: Memory, new: Memory) -> None:
    """Retire one stored memory in favour of another. Raises InvalidInputError if that would change nothing."""
    if old.state == "superseded":
        raise InvalidInputError(f"{old.id} is already superseded by {old.superseded_by}. Supersede that one.")
    if new.id == old.id:
        raise InvalidInputError(f"{old.id} already says exactly that. Give the new wording.")
    retire(tx, old, by=new.id)
    tx.audit.add("supersede", [old.id], f"by {new.id}")


def withdraw(tx: Transaction, memories: Sequence[Memory]) -> list[Memory]:
    """Have their shared copies retracted, and return them under new lesson ids, since a retracted id is dead for good.

    It is done whether or not they are known to be shared: a restored store may not know.
    """
    known = tx.share_log.mark_retracted(memory.id for memory in memories)
    tx.changes.withdrawn([*known, *(memory.lesson_id for memory in memories)])
    return [replace(memory, lesson_id=new_lesson_id()) for memory in memories]


def remove(tx: Transaction, gone: Sequence[Memory], *, bury: bool) -> None:
    """Delete memories and every row that quotes them. Without `bury`, the same text may be imported again."""
    withdraw(tx, gone)
    tx.share_log.erase_text(memory.id for memory in gone)
    _close_conflicts(tx, gone)
    if bury:
        tx.tombstones.add(key for memory in gone for key in (text_tombstone(memory.content), id_tombstone(memory.id)))
    tx.memories.delete([memory.doc for memory in gone])
    tx.changes.erased()


def derived_from(tx: Transaction, sources: Iterable[Memory]) -> list[Memory]:
    """The patterns that hold these memories' words, however indirectly."""
    found: dict[str, Memory] = {}
    while sources := [
        child for child in tx.memories.children(source.id for source in sources) if child.id not in found
    ]:
        found |= {child.id: child for child in sources}
    return list(found.values())


def earlier_wordings(tx: Transaction, latest: Iterable[Memory]) -> list[Memory]:
    """What these memories were reworded from, however many times, with the duplicates that those stood for.

    The loser of a conflict, or a rule that the hook replaced with another, said something else and is left out.
    """
    found: dict[str, Memory] = {}
    while latest := list(latest):
        reworded = where.one_of("superseded_by", [memory.id for memory in latest if memory.source != "capture"])
        earlier = tx.memories.find(reworded, ~where.FOLDED, ~where.LOST_A_CONFLICT)
        earlier += tx.memories.folded_into([memory.id for memory in earlier])
        latest = [memory for memory in earlier if memory.id not in found]  # imported ones may form a circle
        found |= {memory.id: memory for memory in latest}
    return list(found.values())


def current_wording(tx: Transaction, old: Memory) -> Memory | None:
    """Find what a memory was reworded to, however many times, unless that is superseded too."""
    memory, seen = old, set()
    while memory.state == "superseded":
        is_reworded = tx.memories.count(where.equal(id=memory.id), ~where.FOLDED, ~where.LOST_A_CONFLICT)
        successor = is_reworded and memory.superseded_by and tx.memories.with_id(memory.superseded_by)
        if not successor or successor.id in seen:  # imported ones may form a circle
            return None
        seen.add(successor.id)
        memory = successor
    return None if memory is old else memory


def release_parents(tx: Transaction, patterns: Iterable[Memory], *, but: Iterable[Memory]) -> None:
    """Bring back the other parents of lost patterns, which may have faded behind them."""
    ids = {parent for pattern in patterns if pattern.state == "active" for parent in pattern.parents}
    parents = [parent for parent in tx.memories.by_id(ids - {gone.id for gone in but}) if parent.state != "superseded"]
    tx.memories.save(*(parent.revived() for parent in parents if parent.state == "archived"))
    tx.memories.update([parent.doc for parent in parents], compared=UNCOMPARED)


def _close_conflicts(tx: Transaction, memories: Iterable[Memory]) -> None:
    sides = tx.conflicts.resolve_all(memory.doc for memory in memories)
    tx.memories.update(sides, share_due=True)  # the conflict kept them from being shared
