"""A person's word on the memories that wait to leave."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice

from hippo_node.caller import Caller
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.undo import take_back, undoable
from hippo_node.model import Memory
from hippo_node.sharing.decision import in_a_sentence
from hippo_node.sharing.gate.generalise import generalise
from hippo_node.sharing.gate.verdict import as_it_travels, without_labels
from hippo_node.sharing.outbox import Candidate, Outbox
from hippo_node.sharing.share import Sharing
from hippo_node.store import where
from hippo_node.store.share_log import ShareEntry
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, RefusedError

BATCH = 50


def oldest_waiting(store: Store, caller: Caller, sharing: Sharing, limit: int | None) -> tuple[list[Candidate], int]:
    """Return the first that wait for review, and how many wait in all. Those past the limit are counted unjudged."""
    with store.read(caller.now) as tx:
        if not tx.memories.count(where.WAITING_FOR_REVIEW):
            return [], 0
    first = list(islice(_still_waiting(store, caller, sharing.outbox(store, caller)), limit))
    if len(first) != limit:
        return first, len(first)
    with store.read(caller.now) as tx:
        return first, len(first) + tx.memories.count(
            where.WAITING_FOR_REVIEW, where.written_after(first[-1].memory.doc)
        )


def suggested_wording(candidate: Candidate) -> Memory | None:
    """The memory without its private names, if the gate holds it and enough would be left."""
    return generalise(candidate.memory, candidate.case.verdict)


def approve(
    store: Store,
    now: datetime,
    outbox: Outbox,
    memory: Memory,
    *,
    generalised: bool,
    wording: str | None,
    if_waiting: bool,
) -> list[str]:
    """Send a memory, in its own words or in others, and name the circles that now have it.

    An approval is for this text and today's circles. A circle that the project joins later asks again.
    """
    if memory.layer == "buffer":
        raise InvalidInputError(f"{memory.id} is in the buffer, which never leaves. Remember it first.")
    (candidate,) = outbox.judge([memory.requested()], asked=True)
    if candidate.decision.outcome in ("blocked", "local"):
        reason = in_a_sentence(candidate.decision.reasons[:1])
        raise RefusedError(f"{memory.id} cannot leave, even with approval: {reason}")
    going, suggestion = candidate.memory, suggested_wording(candidate)
    if wording is not None:  # the person saw to the text, so the other fields go without their private names
        is_clear = candidate.case.verdict.outcome == "clear" and not candidate.case.was_held
        rest = suggestion or (going if is_clear else without_labels(going))
        going = replace(rest, content=Cleaner().text("wording", wording))
    elif generalised:
        if suggestion is None:
            raise InvalidInputError(f"There is no generalised wording for {memory.id}. Give your own with --text.")
        going = suggestion
    with store.write(now) as tx, undoable(tx, memory.id, [memory.id]):
        stored = tx.memories.get(memory.id)
        if if_waiting:
            _check_waiting(tx, stored)
        if stored.state == "superseded" or stored.lesson_id != memory.lesson_id:
            raise InvalidInputError(f"{memory.id} is superseded or was just unshared. Run `hippo review` again.")
        for circle in candidate.case.open:
            if outbox.publish(tx, circle, [going], approved=True):
                return []
        tx.share_log.stop_waiting([memory.doc])
    return [circle.name for circle in candidate.case.open + candidate.case.reached]


def reject(store: Store, caller: Caller, id: str, *, if_waiting: bool) -> None:
    """Keep a memory home from now on."""
    with store.write(caller.now) as tx, undoable(tx, id, [id]):
        memory = tx.memories.get(id)
        if if_waiting:
            _check_waiting(tx, memory)
        tx.memories.save(replace(memory, consent="withheld"))
        tx.share_log.stop_waiting([memory.doc])
        tx.audit.add("withhold", [id])
        if circles := ", ".join(tx.share_log.circles_of(id)):
            caller.notice(f"It has already gone to {circles}. To take it back, run `hippo unshare {id}`.")


def undo(store: Store, caller: Caller, outbox: Outbox, about: str) -> list[ShareEntry]:
    """Take back a decision, and send again what it had retracted. Returns the copies that it had made."""
    with store.write(caller.now) as tx:
        made, lost = take_back(tx, about)
        circles = {circle.name: circle for circle in outbox.circles if outbox.enabled}
        for entry in lost:
            if entry.circle in circles and entry.content:
                outbox.publish(
                    tx, circles[entry.circle], [_as_it_left(tx.memories.get(entry.id), entry)], approved=True
                )
    return made


def already_decided(id: str) -> RefusedError:
    return RefusedError(f"{id} was already decided, so nothing was changed.")


def _still_waiting(store: Store, caller: Caller, outbox: Outbox) -> Iterator[Candidate]:
    """Yield what waits for review, oldest first. Each is judged afresh, so take no more than are needed."""
    for docs in store.batches(caller, where.WAITING_FOR_REVIEW, "Reading what waits", BATCH):
        yield from (candidate for candidate in outbox.judge_stored(docs) if candidate.decision.ask)


def _check_waiting(tx: Transaction, memory: Memory) -> None:
    if not tx.memories.count(where.equal(id=memory.id), where.WAITING_FOR_REVIEW):
        raise already_decided(memory.id)


def _as_it_left(memory: Memory, entry: ShareEntry) -> Memory:
    """Return a memory in the words that were sent. The log lacks the error signature, so a doubtful one stays home."""
    sent = replace(memory, content=entry.content or "", tags=tuple(entry.tags))
    is_plain = memory.consent != "held" and sent == as_it_travels(memory)
    return memory if is_plain else replace(sent, error_signature="")
