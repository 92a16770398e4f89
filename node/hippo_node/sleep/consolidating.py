"""Sleep's fourth stage: three or more episodes of one phenomenon become a pattern."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy import select

from hippo_engine.compare import Relation, compare, word_pattern
from hippo_engine.database import among
from hippo_node.memory.admission import admit
from hippo_node.memory.conflicts import disputed
from hippo_node.memory.model import Memory, new_memory, union
from hippo_node.store.schema import COMPARED, memories, recurrences
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.limits import MAX_TAGS, MAX_TEXT_BYTES

MIN_EPISODES = 3
MAX_EPISODES = 12
MAX_HALF_LIFE_DAYS = 90.0


@dataclass(frozen=True)
class Merge:
    id: str
    parents: tuple[str, ...]


def consolidate(call: Call, store: Store) -> list[Merge]:
    merged: dict[str, Merge] = {}
    fresh = memories.c.doc.in_(select(recurrences.c.a).where(recurrences.c.fresh))
    for docs in store.batches(call.now, fresh, call.progress, "Consolidating", size=20):
        with store.write(call.now) as tx:
            for doc in docs:
                if made := _around(tx, doc):
                    pattern, replaced = made
                    merged.pop(replaced, None)
                    merged[pattern.id] = Merge(pattern.id, pattern.parents)
            tx.sql.execute(recurrences.update().where(among(recurrences.c.a, docs)).values(fresh=False))
    return list(merged.values())


def _around(tx: Transaction, doc: int) -> tuple[Memory, str] | None:
    """Make a pattern of a memory and those that recur with it, and name the smaller pattern that it replaces."""
    linked = tx.by_doc([doc, *tx.sql.scalars(select(recurrences.c.b).where(recurrences.c.a == doc))])
    near = [memory for memory in linked.values() if memory.state == "active"]
    patterns = [p for p in (*tx.children(m.id for m in near), *near) if p.state == "active" and p.parents]
    taken = {parent for pattern in patterns for parent in pattern.parents}
    unfit = disputed(tx, [memory.doc for memory in (*near, *patterns)])
    unfit |= {memory.id for memory in (*near, *patterns) if memory.pinned or memory.invalidated_by}
    free = [memory for memory in near if memory.layer == "episodic" and memory.id not in taken | unfit]
    if not free:
        return None
    for old in patterns:
        if old.id not in unfit and len(old.parents) + len(free) <= MAX_EPISODES:
            parents = tx.by_id(old.parents)
            if len(parents) == len(old.parents) and (pattern := _merge(tx, [*parents, *free], old)):
                return pattern, old.id
    pattern = _merge(tx, free[:MAX_EPISODES], None) if len(free) >= MIN_EPISODES else None
    return (pattern, "") if pattern else None


def _merge(tx: Transaction, episodes: Sequence[Memory], old: Memory | None) -> Memory | None:
    texts = [episode.content for episode in episodes]
    if any(compare(a, b, None).relation is Relation.CONFLICT for a, b in combinations(texts, 2)):
        return None
    content, tags = word_pattern(texts), union(*(episode.tags for episode in episodes))
    if content is None or len(content.encode()) > MAX_TEXT_BYTES or len(tags) > MAX_TAGS:
        return None
    admission = admit(tx, _pattern(content, tags, episodes, tx), own_id=True)
    if admission.outcome != "added":
        return None
    pattern = admission.memory
    if old:
        tx.save(pattern := pattern.absorbing(old), old.superseded(pattern.id, tx.now, folded=True))
    tx.mark([pattern.doc], compared=COMPARED)  # it says nothing that its parents did not
    tx.audit("consolidate", [pattern.id], f"from {' '.join(pattern.parents)}")
    return pattern


def _pattern(content: str, tags: tuple[str, ...], episodes: Sequence[Memory], tx: Transaction) -> Memory:
    parents = tuple(episode.id for episode in episodes)
    stays_home = any(episode.declared == "local" or episode.consent == "withheld" for episode in episodes)
    lasting = min(MAX_HALF_LIFE_DAYS, sum(episode.half_life_days for episode in episodes))
    return new_memory(
        content,
        tx.now,
        id="sem_" + hashlib.sha256(" ".join(sorted(parents)).encode()).hexdigest()[:12],  # a dry run gives the same
        layer="semantic",
        recorded_confidence="inferred",
        source="consolidation",
        parents=parents,
        tags=tags,
        scope=episodes[0].scope,
        declared="local" if stays_home else None,
        # It must outlast its parents, or their facts would fade with it.
        half_life_days=max(lasting, *(episode.half_life_days for episode in episodes)),
    )
