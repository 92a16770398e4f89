"""A person's word on the memories that wait to leave."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from hippo_node.caller import Caller
from hippo_node.memory.admission import Cleaner
from hippo_node.model import Memory
from hippo_node.sharing.decision import in_a_sentence
from hippo_node.sharing.gate.generalise import generalise
from hippo_node.sharing.gate.verdict import without_labels
from hippo_node.sharing.outbox import Candidate, Outbox
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_proto.errors import InvalidInputError, RefusedError

BATCH = 50


def still_waiting(store: Store, caller: Caller, outbox: Outbox) -> Iterator[Candidate]:
    """Yield what waits for review, oldest first. Each is judged afresh, so take no more than are needed."""
    for docs in store.batches(caller, where.WAITING_FOR_REVIEW, "Reading what waits", BATCH):
        yield from (candidate for candidate in outbox.judge_stored(docs) if candidate.decision.ask)


def suggested_wording(candidate: Candidate) -> Memory | None:
    """The memory without its private names, if the gate holds it and enough would be left."""
    return generalise(candidate.memory, candidate.case.verdict)


def approve(
    store: Store, now: datetime, outbox: Outbox, memory: Memory, *, generalised: bool, wording: str | None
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
    with store.write(now) as tx:
        stored = tx.memories.get(memory.id)
        if stored.state == "superseded" or stored.lesson_id != memory.lesson_id:
            raise InvalidInputError(f"{memory.id} is superseded or was just unshared. Run `hippo review` again.")
        for circle in candidate.case.open:
            if outbox.publish(tx, circle, [going], approved=True):
                return []
        tx.share_log.stop_waiting([memory.doc])
    return [circle.name for circle in candidate.case.open + candidate.case.reached]


def reject(store: Store, caller: Caller, id: str) -> None:
    """Keep a memory home from now on."""
    with store.write(caller.now) as tx:
        memory = tx.memories.get(id)
        tx.memories.save(replace(memory, consent="withheld"))
        tx.share_log.stop_waiting([memory.doc])
        tx.audit.add("withhold", [id])
        if circles := ", ".join(tx.share_log.circles_of(id)):
            caller.notice(f"It has already gone to {circles}. To take it back, run `hippo unshare {id}`.")
