"""Use cases that show memories without retrieving them, and so strengthen nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, func, select

from hippo_node.memory.conflicts import Conflict, open_conflicts
from hippo_node.memory.lessons import as_memory, attribution
from hippo_node.memory.model import LAYERS, STATES, Memory, check_choice
from hippo_node.store.schema import audit, is_lasting, memories
from hippo_node.store.store import Store
from hippo_node.store.transaction import no_such_memory
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError

PAGE_SIZE = 200


@dataclass(frozen=True)
class MemoryList:
    memories: list[Memory]


@dataclass(frozen=True)
class AuditLog:
    entries: list[Any]


@dataclass(frozen=True)
class Trace:
    memory: Memory
    origin: str
    decay: str
    age_days: float
    days_since_last_retrieval: float
    reward_factor: float
    effective_half_life_days: float
    projected_strength_30d: float
    projected_strength_90d: float
    days_until_archived: float | None
    children: list[str] = field(default_factory=list)
    open_conflicts: list[Conflict] = field(default_factory=list)
    shared_with: list[str] = field(default_factory=list)
    author: str | None = None
    confirmations: int = 1


def inspect(call: Call, *, id: str) -> Trace:
    if not (found := call.locate(id)):
        if not (pattern := call.reader().pattern(id)):
            raise no_such_memory(id)
        author = attribution(pattern.shown)
        return _trace(call, as_memory(pattern), "global", author=author, confirmations=pattern.confirmations)
    store, memory = found
    with store.read(call.now) as tx:
        return _trace(
            call,
            memory,
            "global" if call.workspace.is_user_wide(store) else "project",
            children=[child.id for child in tx.children([memory.id])],
            open_conflicts=open_conflicts(tx, [memory.doc]),
            shared_with=tx.shared_with(memory.id),
        )


def list_memories(
    call: Call,
    *,
    tags: tuple[str, ...],
    user_wide: bool,
    state: str = "active",
    layer: str | None = None,
    scope: str | None = None,
    limit: int | None = None,
) -> Iterator[MemoryList]:
    check_choice("state", state, (*STATES, "any"))
    check_choice("layer", layer, LAYERS)
    where = [memories.c.layer == layer if layer else is_lasting, *map(tagged, tags)]
    where += [memories.c.state == state] if state != "any" else []
    where += [memories.c.scope == scope] if scope else []
    store, after = call.store_for(user_wide), 0
    if limit is not None:
        newest = select(memories.c.doc).where(*where).order_by(memories.c.doc.desc()).limit(check_limit(limit))
        with store.read(call.now) as tx:
            after = min(tx.sql.scalars(newest), default=2**62) - 1
    return _pages(call, store, where, after)


def export(call: Call) -> Iterator[MemoryList]:
    return _pages(call, call.store, [], after=0)


def audit_log(call: Call, *, limit: int = 50) -> AuditLog:
    with call.store.read(call.now) as tx:
        newest = tx.sql.execute(audit.select().order_by(audit.c.id.desc()).limit(check_limit(limit))).all()
    return AuditLog(list(reversed(newest)))


def tagged(tag: str) -> ColumnElement[bool]:
    each = func.json_each(memories.c.tags).table_valued("value")
    return select(each).where(each.c.value == tag.strip()).exists()


def check_limit(limit: int, what: str = "limit") -> int:
    if limit < 0:
        raise InvalidInputError(f"The {what} is {limit}. Make it 0 or more.")
    return limit


def _pages(call: Call, store: Store, where: list[ColumnElement[bool]], after: int) -> Iterator[MemoryList]:
    """A transaction per page, so that a slow reader never holds up an erasure."""
    while True:
        with store.read(call.now) as tx:
            page = tx.find(memories.c.doc > after, *where, limit=PAGE_SIZE)
        if not page:
            return
        yield MemoryList(page)
        after = page[-1].doc


def _trace(call: Call, memory: Memory, origin: str, **more: Any) -> Trace:
    return Trace(
        memory=memory,
        origin=origin,
        decay=call.store.settings.decay,
        age_days=max(0.0, (call.now - memory.created) / timedelta(days=1)),
        days_since_last_retrieval=max(0.0, (call.now - memory.last_retrieved) / timedelta(days=1)),
        reward_factor=memory.reward,
        effective_half_life_days=memory.half_life_days * memory.reward,
        projected_strength_30d=memory.strength_in(30),
        projected_strength_90d=memory.strength_in(90),
        days_until_archived=memory.days_left if memory.state == "active" else None,
        **more,
    )
