"""Taking back one of a person's latest decisions: a review, a settled conflict or a dropped rule."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from hippo_node.memory.retire import derived_from, withdraw
from hippo_node.model import Memory, digest
from hippo_node.store import meta, where
from hippo_node.store.meta import Standing, Undoable
from hippo_node.store.share_log import ShareEntry
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import NotFoundError, RefusedError

KEPT = 50


class PastDecision(NamedTuple):
    about: str  # a memory's id, or a conflict's number
    outcome: str  # shared, kept home, dropped, or for a conflict, settled
    memories: Sequence[Memory]


@contextmanager
def undoable(tx: Transaction, about: str, ids: Sequence[str]) -> Iterator[None]:
    """Note what a block does to these memories, their duplicates, their patterns and their conflicts."""
    same = [*tx.memories.by_id(ids), *tx.memories.folded_into(ids)]
    patterns = derived_from(tx, same)
    reach = [*same, *patterns, *tx.memories.by_id(id for pattern in patterns for id in pattern.parents)]
    before, copies = _standings(tx, reach), _copies(tx, {memory.id for memory in reach})
    lesson_ids = {memory.id: memory.lesson_id for memory in reach}
    were_open = {conflict.id for conflict in tx.conflicts.open_for(memory.doc for memory in reach)}
    yield
    changed = {
        memory.id: _version(memory)
        for memory in tx.memories.by_id(before)
        if memory.id in ids or (memory.state, memory.lesson_id) != (before[memory.id].state, lesson_ids[memory.id])
    }
    closed = were_open - {conflict.id for conflict in tx.conflicts.open_for(memory.doc for memory in reach)}
    shared = [[copy.lesson_id, copy.circle] for copy in copies if copy.id in changed]
    decision = Undoable({id: before[id] for id in changed}, changed, sorted(closed), shared)
    earlier = [each for each in tx.get_meta(meta.UNDOABLE).items() if each[0] != about]
    tx.set_meta(meta.UNDOABLE, dict([*earlier, (about, decision)][-KEPT:]))


def past_decisions(tx: Transaction) -> Iterator[PastDecision]:
    """Yield the decisions that can still be undone, newest first."""
    for about, decision in reversed(tx.get_meta(meta.UNDOABLE).items()):
        memories = tx.memories.by_id(decision.before)
        if memories and _is_unchanged(memories, decision):
            subject = [memory for memory in memories if memory.id == about]
            yield PastDecision(about, _outcome(*subject) if subject else "settled", subject or memories)


def take_back(tx: Transaction, about: str) -> tuple[list[ShareEntry], list[ShareEntry]]:
    """Put memories and conflicts as they were, and retract what the decision shared.

    Returns the copies that the decision had made, and those that stood before it and must be sent again.
    """
    decisions = dict(tx.get_meta(meta.UNDOABLE))
    if not (decision := decisions.pop(about, None)):
        raise NotFoundError(f"There is no such decision among the last {KEPT}, so it cannot be undone.")
    memories = tx.memories.by_id(decision.before)
    if not _is_unchanged(memories, decision):
        raise RefusedError("A memory has changed again since that decision, so it cannot be undone.")
    made = [copy for copy in _copies(tx, decision.before) if [copy.lesson_id, copy.circle] not in decision.shared]
    # Only a review shares, and it concerns one memory. The winner of a conflict keeps what a sleep has since sent.
    made = [copy for copy in made if copy.id == about]
    if made:
        memories = withdraw(tx, memories)
    tx.memories.save(*(_as_it_stood(memory, decision.before[memory.id]) for memory in memories))
    tx.share_log.start_waiting(memory.doc for memory in memories if decision.before[memory.id].waits)
    sides = (conflict for id in decision.conflicts for conflict in tx.conflicts.find(id=id))
    tx.conflicts.reopen([each.id for each in sides if _both_stand(tx, each.memory_a_id, each.memory_b_id)])
    tx.set_meta(meta.UNDOABLE, decisions)
    tx.audit.add("undo", decision.before)
    logged = (entry for id in decision.before for entry in tx.share_log.entries(id))
    return made, [each for each in logged if each.retracted and [each.lesson_id, each.circle] in decision.shared]


def _is_unchanged(memories: Sequence[Memory], decision: Undoable) -> bool:
    return {memory.id: _version(memory) for memory in memories} == decision.after


def _outcome(memory: Memory) -> str:
    if memory.state == "superseded":
        return "dropped"
    return "kept home" if memory.consent == "withheld" else "shared"


def _standings(tx: Transaction, memories: Sequence[Memory]) -> dict[str, Standing]:
    waiting = tx.memories.docs(where.one_of("id", [memory.id for memory in memories]), where.WAITING_FOR_REVIEW)
    return {
        m.id: Standing(m.state, meta.as_json(m.retired), m.superseded_by, m.folded, m.consent, m.doc in waiting)
        for m in memories
    }


def _as_it_stood(memory: Memory, was: Standing) -> Memory:
    retired = datetime.fromisoformat(was.retired) if was.retired else None
    consent = was.consent if memory.consent == "withheld" else memory.consent  # the gate may have held it since
    return replace(
        memory,
        state=was.state,
        retired=retired,
        superseded_by=was.superseded_by,
        folded=was.folded,
        consent=consent,
    )


def _version(memory: Memory) -> str:
    """Digest what a later decision would change. The lesson id is left out, since undoing one renews it."""
    return digest(f"{memory.state} {memory.superseded_by} {memory.consent == 'withheld'}")[:12]


def _copies(tx: Transaction, ids: Iterable[str]) -> list[ShareEntry]:
    return [entry for id in ids for entry in tx.share_log.entries(id) if not entry.retracted]


def _both_stand(tx: Transaction, *ids: str) -> bool:
    return not tx.memories.count(where.one_of("id", ids), where.SUPERSEDED)
