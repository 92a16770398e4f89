"""Looking memories and shared lessons up by id, and listing them. Nothing here strengthens them."""

from collections.abc import Iterator
from datetime import datetime

from hippo_node.model import AGENT, Memory, check_limit
from hippo_node.store import where
from hippo_node.store.memories import no_such_memory
from hippo_node.store.store import Store
from hippo_node.store.stores import GlobalStore, OwnStores
from hippo_node.store.where import Condition
from hippo_peer.library.patterns import HARM_WEIGHT, Entry, Pattern
from hippo_proto.errors import RefusedError

PAGE_SIZE = 200


def require_own(stores: OwnStores, shared: GlobalStore, id: str, now: datetime) -> tuple[Store, Memory]:
    """Find a memory of the project or the user. Raises RefusedError for a shared lesson, and else NotFoundError."""
    if found := stores.locate(id, now):
        return found
    if shared.pattern(id, now):
        raise RefusedError(f"{id} is another project's lesson. You can inspect, forget or give it an outcome.")
    raise no_such_memory(id)


def text_by_id(stores: OwnStores, shared: GlobalStore, id: str, now: datetime) -> str:
    """The text of a memory or a shared lesson, or "" if it is gone."""
    if found := stores.locate(id, now):
        return found[1].content
    pattern = shared.pattern(id, now)
    return pattern.shown.content if pattern else ""


def pages(store: Store, now: datetime, *conditions: Condition, newest: int | None = None) -> Iterator[list[Memory]]:
    """Yield the memories that match, oldest first. Each page is a transaction, so a slow reader holds up no erasure."""
    after = 0
    if newest is not None:
        with store.read(now) as tx:
            after = min(tx.memories.docs(*conditions, newest=check_limit(newest)), default=2**62) - 1
    while True:
        with store.read(now) as tx:
            page = tx.memories.find(where.written_after(after), *conditions, limit=PAGE_SIZE)
        if not page:
            return
        yield page
        after = page[-1].doc


def as_memory(pattern: Pattern) -> Memory:
    """A shared lesson in the shape of a memory, so that the same code ranks and shows both."""
    shown = pattern.shown
    return Memory(
        id=shown.id,
        content=shown.content,
        written_by=AGENT,  # its record does not say
        tags=shown.tags,
        layer="semantic",
        recorded_confidence="observed",
        pinned=pattern.is_rule,
        created=shown.created,
        last_retrieved=max(member.last_retrieved for member in pattern.members),
        half_life_days=pattern.half_life_days,
        idle_days=pattern.idle_days,
        retrieval_count=pattern.retrievals,
        outcome_positive=pattern.helped,
        outcome_negative=HARM_WEIGHT * pattern.harmed,
        kind=shown.kind,
        error_signature=shown.error_signature,
        source=f"shared:{shown.circle}",
        owner=shown.author_name or None,
        parents=tuple(dict.fromkeys(member.id for member in pattern.members if member.id != shown.id)),
        lesson_id=shown.lesson_id,
    )


def attribution(entry: Entry) -> str:
    """Who signed it. Members choose their own names, so outside the personal circle the key's start goes with it."""
    if entry.personal:
        return f"{entry.project_name or 'a project'} on {entry.author_name or entry.author[:8]}"
    return f"{entry.author_name or 'a member'} ({entry.author[:8]}) in {entry.circle}"
