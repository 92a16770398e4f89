"""Settling what is true and worth keeping: resolving a conflict, marking memories as outdated, and finding junk."""

import re
from collections.abc import Sequence

from hippo_engine.compare import Relation, compare
from hippo_node.caller import Caller
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.retire import retire
from hippo_node.memory.undo import undoable
from hippo_node.model import Memory
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, NotFoundError, RefusedError
from hippo_proto.limits import MAX_LABEL_BYTES, check_size

MIN_BYTES = 10  # not characters, of which some scripts need few
_NOISE = re.compile(
    r"""(chore(\([^)]*\))?:\s*)?((bump|prepare|release|tag|version|to)\s+){0,4}v?\d+(\.\d+)+\S*
    | merge\ (remote-tracking\ )?branch\ '\S+'(\ (of|into)\ \S+){0,2}
    | merge\ pull\ request\ \#\d+(\ from\ \S+)?
    | wip(:.{0,60})?""",
    re.IGNORECASE | re.VERBOSE,
)


def resolve(store: Store, caller: Caller, conflict: int, keep: str | None) -> tuple[list[str], list[str]]:
    """End a conflict, and return the ids that hold and those now superseded. Without `keep`, both sides hold."""
    with store.write(caller.now) as tx:
        if not (found := tx.conflicts.find(id=conflict, status="open")):
            raise NotFoundError(f"There is no open conflict {conflict}. `hippo conflicts` lists them.")
        sides = [found[0].memory_a_id, found[0].memory_b_id]
        if keep is None:
            with undoable(tx, str(conflict), sides):
                tx.conflicts.resolve(conflict)
                tx.memories.save(*tx.memories.by_id(sides))  # an open conflict kept them from being shared
            tx.audit.add("resolve", sides, "both hold")
            return sides, []
        winner = tx.memories.get(keep)
        if winner.id not in sides:
            raise InvalidInputError(f"Conflict {conflict} is between {' and '.join(sides)}. Keep one of those.")
        (loser,) = set(sides) - {winner.id}
        losers = [loser, *_twins(tx, loser, winner)]
        if caller.by_agent:
            _check_agent_may_overrule(tx.memories.by_id(losers), winner)
        with undoable(tx, str(conflict), [winner.id, *losers]):
            for id in losers:
                retire(tx, tx.memories.get(id), by=winner.id)
            tx.conflicts.resolve(conflict)
            tx.memories.save(tx.memories.get(winner.id))
        tx.audit.add("resolve", losers, f"kept {winner.id}")
    return [winner.id], losers


def invalidate(tx: Transaction, caller: Caller, outdated: Sequence[Memory], reason: str) -> list[Memory]:
    """Mark memories as outdated, and return them. Shared copies stay, since they may still hold elsewhere."""
    changed = [
        memory.invalidated("user", Cleaner().optional("reason", reason) or "marked as outdated") for memory in outdated
    ]
    tx.memories.save(*changed)
    tx.audit.add("invalidate", [memory.id for memory in changed])
    if shared := tx.share_log.still_shared(memory.id for memory in changed):
        caller.notice(f"Still shared: {', '.join(shared[:20])}. If one is wrong elsewhere too, `hippo unshare` it.")
    return changed


def undo_invalidation(tx: Transaction, commit: str) -> list[Memory]:
    """Make current again what a commit marked as outdated."""
    if not re.fullmatch("[0-9a-f]{4,64}", commit):
        raise InvalidInputError(f"{commit[:70]!r} is not a commit hash. `hippo inspect ID` shows the commit.")
    changed = [old.invalidated(None, None) for old in tx.memories.find(where.starts_with("invalidated_by", commit))]
    tx.memories.save(*changed)
    tx.audit.add("revalidate", [memory.id for memory in changed])
    return changed


def open_to_doubt(tx: Transaction, name: str, current: where.Condition = where.NOT_OUTDATED) -> list[Memory]:
    """The memories that have all the words of a name, and may be marked as outdated. A rule never is."""
    return tx.memories.containing(name, where.ACTIVE & ~where.PINNED & current)


def mentioning(tx: Transaction, name: str) -> list[Memory]:
    """Find the memories that are open to doubt and have the name as a whole."""
    check_size("name", name, MAX_LABEL_BYTES)
    # The edges are ASCII, since scripts without spaces have no word boundary to find.
    words = r"[\s_-]+".join(map(re.escape, name.split()))
    whole = re.compile(f"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])", re.IGNORECASE)
    return [memory for memory in open_to_doubt(tx, name) if any(map(whole.search, (memory.content, *memory.tags)))]


def find_junk(store: Store, caller: Caller, *, archive: bool) -> tuple[int, dict[Memory, str]]:
    """Return how many memories were checked, and those that say too little, with why.

    A rule is never junk, nor is a lesson of the repository.
    """
    checked, junk = 0, dict[Memory, str]()
    for docs in store.batches(
        caller, where.ACTIVE & where.LASTING & ~where.PINNED & where.equal(lesson_key=None), "Checking"
    ):
        with (store.write if archive else store.read)(caller.now) as tx:
            found = {memory: flaw for memory in tx.memories.by_doc(docs).values() if (flaw := _flaw(memory.content))}
            if archive:
                tx.memories.save(*(memory.archived(caller.now) for memory in found))
                tx.audit.add("archive", [memory.id for memory in found], "junk")
        checked += len(docs)
        junk |= found
    return checked, junk


def _check_agent_may_overrule(losers: Sequence[Memory], winner: Memory) -> None:
    """Raise RefusedError if a rule would give way to an ordinary lesson, or the team's lesson to a private one."""
    for loser in losers:
        if loser.pinned and not winner.pinned:
            raise RefusedError(f"{loser.id} is the user's rule. Ask the user which holds, and leave it to them.")
        if loser.lesson_key and not winner.lesson_key:
            raise RefusedError(f"{loser.id} is the team's lesson, and {winner.id} is not. Ask the user which holds.")


def _twins(tx: Transaction, loser: str, winner: Memory) -> list[str]:
    """Find the memories that say what the loser does against the same winner.

    Sleep folds nothing that is in dispute.
    """
    said = tx.memories.get(loser).content
    rivals = tx.memories.by_id(tx.conflicts.disputed([winner.doc]) - {winner.id, loser})
    return [m.id for m in rivals if not m.pinned and compare(said, m.content, None).relation is Relation.DUPLICATE]


def _flaw(text: str) -> str | None:
    if len(text.encode()) < MIN_BYTES:
        return "too short"
    return "only a release, merge or work-in-progress note" if _NOISE.fullmatch(text) else None
