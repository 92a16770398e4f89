"""Decisions: slow-fading memories with a number, which a later decision can supersede."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement

from hippo_engine.decay import DECISION_HALF_LIFE_DAYS
from hippo_node.memory.keeping import replace_with, write_down
from hippo_node.memory.model import check_choice, new_memory
from hippo_node.memory.reading import check_limit
from hippo_node.memory.retiring import retire
from hippo_node.sharing.retraction import sign_retractions
from hippo_node.store.schema import decisions
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError, NotFoundError


@dataclass(frozen=True)
class Decision:
    id: int
    memory_id: str
    content: str
    status: str
    superseded_by: str | None
    created_at: datetime


@dataclass(frozen=True)
class DecisionList:
    decisions: list[Decision]


def decide(call: Call, *, text: str, context: str = "", supersedes: str | None = None) -> Decision:
    if not text.strip():
        raise InvalidInputError("The decision is empty. Say what was decided.")
    content = f"{text.strip()}\nContext: {context.strip()}" if context.strip() else text
    memory = new_memory(
        content,
        call.now,
        id=call.new_id("sem"),
        written_by=call.writer,
        layer="semantic",
        tags=("decision",),
        source="decision",
        half_life_days=DECISION_HALF_LIFE_DAYS,
    )
    call.count_as_use()
    with call.store.write(call.now) as tx:
        memory = write_down(call, tx, memory)
        tx.add_missing(decisions, [{"doc": memory.doc}])
        if supersedes:
            old = _get(tx, int(supersedes)).memory_id if supersedes.isdecimal() and len(supersedes) < 10 else supersedes
            replace_with(tx, tx.get(old), memory)
        (decision,) = _find(tx, decisions.c.doc == memory.doc)
    sign_retractions(call, call.store)
    return decision


def list_decisions(call: Call, *, status: str = "all", id: int | None = None, limit: int = 100) -> DecisionList:
    check_choice("status", status, ("active", "superseded", "closed", "all"))
    with call.store.read(call.now) as tx:
        found = _find(tx) if id is None else [_get(tx, id)]
    return DecisionList([decision for decision in found if status in ("all", decision.status)][: check_limit(limit)])


def close_decision(call: Call, *, id: int) -> Decision:
    """It no longer holds, and nothing takes its place."""
    with call.store.write(call.now) as tx:
        decision = _get(tx, id)
        if decision.status == "active":
            retire(tx, tx.get(decision.memory_id), by=None)
            tx.audit("close", [decision.memory_id])
        decision = _get(tx, id)
    sign_retractions(call, call.store)
    return decision


def _get(tx: Transaction, id: int) -> Decision:
    if found := _find(tx, decisions.c.id == id):
        return found[0]
    raise NotFoundError(f"There is no decision {id}. `hippo decide list` shows them.")


def _find(tx: Transaction, *where: ColumnElement[bool]) -> list[Decision]:
    numbers = {row.doc: row.id for row in tx.sql.execute(decisions.select().where(*where))}
    found = []
    for doc, memory in reversed(tx.by_doc(numbers).items()):
        status = "active" if memory.state != "superseded" else "superseded" if memory.superseded_by else "closed"
        found.append(Decision(numbers[doc], memory.id, memory.content, status, memory.superseded_by, memory.created))
    return found
