"""Decisions: slow-fading memories with a number, which a later decision can supersede."""

from datetime import datetime
from typing import NamedTuple

from hippo_engine.decay import DECISION_HALF_LIFE_DAYS
from hippo_node.caller import Caller
from hippo_node.memory.retire import retire, supersede_with
from hippo_node.memory.write import admit_typed
from hippo_node.model import Memory, check_choice, new_memory
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, NotFoundError


class Decision(NamedTuple):
    number: int
    memory: Memory

    @property
    def status(self) -> str:
        if self.memory.state != "superseded":
            return "active"
        return "superseded" if self.memory.superseded_by else "closed"


def decide(store: Store, caller: Caller, text: str, context: str, supersedes: str) -> Decision:
    """Record a decision. `supersedes` is empty, a decision's number or a memory's id."""
    if not text.strip():
        raise InvalidInputError("The decision is empty. Say what was decided.")
    memory = new_memory(
        f"{text.strip()}\nContext: {context.strip()}" if context.strip() else text,
        caller.now,
        id=caller.new_id("sem"),
        written_by=caller.writer,
        layer="semantic",
        tags=("decision",),
        source="decision",
        half_life_days=DECISION_HALF_LIFE_DAYS,
    )
    with store.write(caller.now) as tx:
        memory = admit_typed(tx, caller, memory)
        number = tx.memories.number_decision(memory.doc)
        if supersedes:
            is_number = supersedes.isdecimal() and len(supersedes) < 10
            supersede_with(tx, _get(tx, int(supersedes)).memory if is_number else tx.memories.get(supersedes), memory)
    return Decision(number, memory)


def list_decisions(store: Store, now: datetime, status: str, number: int | None) -> list[Decision]:
    """List decisions, newest first, or only the one with this number."""
    check_choice("status", status, ("active", "superseded", "closed", "all"))
    with store.read(now) as tx:
        found = _find(tx) if number is None else [_get(tx, number)]
    return [decision for decision in found if status in ("all", decision.status)]


def close_decision(store: Store, now: datetime, number: int) -> Decision:
    """End a decision, with nothing in its place."""
    with store.write(now) as tx:
        decision = _get(tx, number)
        if decision.status == "active":
            retire(tx, decision.memory, by=None)
            tx.audit.add("close", [decision.memory.id])
        return _get(tx, number)


def _get(tx: Transaction, number: int) -> Decision:
    if found := _find(tx, id=number):
        return found[0]
    raise NotFoundError(f"There is no decision {number}. `hippo decide list` shows them.")


def _find(tx: Transaction, **equal: int) -> list[Decision]:
    numbers = tx.memories.decision_numbers(**equal)
    return [Decision(numbers[doc], memory) for doc, memory in reversed(tx.memories.by_doc(numbers).items())]
