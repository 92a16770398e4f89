"""Use cases that settle what is true: resolving a conflict, and marking memories as outdated."""

import re
from dataclasses import dataclass, field

from hippo_engine.compare import Relation, compare
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.conflicts import disputed, find_conflicts
from hippo_node.memory.forgetting import forget as forget_memory
from hippo_node.memory.model import Memory
from hippo_node.memory.reading import MemoryList
from hippo_node.memory.retiring import retire
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.store.schema import conflicts, is_active, memories
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError, NotFoundError
from hippo_proto.limits import MAX_LABEL_BYTES, check_size


@dataclass(frozen=True)
class Resolution:
    kept: list[str]
    superseded: list[str] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)


def resolve(call: Call, *, conflict: int, forget: bool, user_wide: bool, keep: str | None = None) -> Resolution:
    store = call.store_for(user_wide)
    with store.write(call.now) as tx:
        this = conflicts.c.id == conflict
        if not (found := find_conflicts(tx, this, conflicts.c.status == "open")):
            raise NotFoundError(f"There is no open conflict {conflict}. `hippo conflicts` lists them.")
        sides = [found[0].memory_a_id, found[0].memory_b_id]
        tx.sql.execute(conflicts.update().where(this).values(status="resolved", updated_at=call.now))
        tx.save(*tx.by_id(sides))  # an open conflict kept them from being shared
        if keep is None:
            tx.audit("resolve", sides, "both hold")
            return Resolution(sides)
        winner = tx.get(keep)
        if winner.id not in sides:
            raise InvalidInputError(f"Conflict {conflict} is between {' and '.join(sides)}. Keep one of those.")
        (loser,) = set(sides) - {winner.id}
        twins = _twins(tx, loser, winner)
        for outdated in (loser, *twins):
            retire(tx, tx.get(outdated), by=winner.id)
        tx.audit("resolve", [loser, *twins], f"kept {winner.id}")
    if forget:
        return Resolution([winner.id], twins, forget_memory(call, id=loser).forgotten)
    sign_retractions(call, store)
    return Resolution([winner.id], superseded=[loser, *twins])


def _twins(tx: Transaction, loser: str, winner: Memory) -> list[str]:
    """Those that say what the loser does against the same winner. Sleep folds nothing that is in dispute."""
    said = tx.get(loser).content
    rivals = tx.by_id(disputed(tx, [winner.doc]) - {winner.id, loser})
    return [m.id for m in rivals if not m.pinned and compare(said, m.content, None).relation is Relation.DUPLICATE]


def invalidate(
    call: Call,
    *,
    dry_run: bool,
    pattern: str | None = None,
    id: str | None = None,
    reason: str | None = None,
    undo_commit: str | None = None,
) -> MemoryList:
    if sum(bool(choice and choice.strip()) for choice in (pattern, id, undo_commit)) != 1:
        raise InvalidInputError("Give one of: the name that is outdated, --id, or --undo with a commit.")
    reason = Cleaner().optional("reason", reason) or "marked as outdated"
    store, named = call.require(id) if id else (call.store, None)
    with (store.read if dry_run else store.write)(call.now) as tx:
        if undo_commit:
            changed = [memory.invalidated(None, None) for memory in _invalidated_by(tx, undo_commit.strip().lower())]
        else:
            found = [tx.get(named.id)] if named else _naming(tx, (pattern or "").strip())
            changed = [memory.invalidated("user", reason) for memory in found]
        if not dry_run:
            tx.save(*changed)
            tx.audit("revalidate" if undo_commit else "invalidate", [memory.id for memory in changed])
        # What is outdated here may still hold elsewhere, and a retraction would cost it its confirmations for good.
        if shared := tx.still_shared(memory.id for memory in changed if memory.invalidated_by):
            call.notice(f"Still shared: {', '.join(shared[:20])}. If one is wrong elsewhere too, `hippo unshare` it.")
    return MemoryList(changed)


def open_to_doubt(tx: Transaction, name: str) -> list[Memory]:
    """The memories that have all the words of a name, and may be marked as stale. A pinned one never is."""
    where = is_active & ~memories.c.pinned & memories.c.invalidated_by.is_(None)
    return list(tx.by_doc(tx.index.containing(tx.sql, name, where)).values())


def _naming(tx: Transaction, name: str) -> list[Memory]:
    check_size("name", name, MAX_LABEL_BYTES)
    # The edges are ASCII, since scripts without spaces have no word boundary to find.
    words = r"[\s_-]+".join(map(re.escape, name.split()))
    whole = re.compile(f"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])", re.IGNORECASE)
    return [memory for memory in open_to_doubt(tx, name) if any(map(whole.search, (memory.content, *memory.tags)))]


def _invalidated_by(tx: Transaction, commit: str) -> list[Memory]:
    if not re.fullmatch("[0-9a-f]{4,64}", commit):
        raise InvalidInputError(f"{commit[:70]!r} is not a commit hash. `hippo inspect ID` shows the commit.")
    return tx.find(memories.c.invalidated_by.startswith(commit))
