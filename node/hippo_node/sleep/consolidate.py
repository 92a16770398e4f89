"""Three or more episodes of one phenomenon become a pattern."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hippo_engine.compare import word_pattern
from hippo_node.caller import Caller
from hippo_node.memory.admission import admit
from hippo_node.model import PROGRAM, Memory, new_memory, union
from hippo_node.sleep.extract import LanguageModel
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.tables import COMPARED
from hippo_node.store.transaction import Transaction
from hippo_proto.limits import MAX_TAGS, MAX_TEXT_BYTES

MIN_EPISODES = 3
MAX_EPISODES = 12
MAX_HALF_LIFE_DAYS = 90.0


@dataclass(frozen=True)
class Merge:
    id: str
    parents: tuple[str, ...]


@dataclass(frozen=True)
class _Plan:
    episodes: Sequence[Memory]
    old: Memory | None  # the smaller pattern that it replaces
    content: str
    tags: tuple[str, ...]

    @property
    def id(self) -> str:
        """The pattern's id, made from its parents so that a dry run gives the same."""
        parents = " ".join(sorted(episode.id for episode in self.episodes))
        return "sem_" + hashlib.sha256(parents.encode()).hexdigest()[:12]


def consolidate(store: Store, caller: Caller, writer: LanguageModel | None = None) -> list[Merge]:
    """Make patterns of the episodes that have newly recurred. A language model may word them."""
    merged: dict[str, Merge] = {}
    for docs in store.batches(caller, where.NEWLY_RECURRING, "Consolidating", size=1 if writer else 20):
        worded = _ask(store, caller, writer, docs[0]) if writer and not writer.stopped else {}
        with store.write(caller.now) as tx:
            for doc in docs:
                if made := _around(tx, doc, worded):
                    pattern, replaced = made
                    merged.pop(replaced, None)
                    merged[pattern.id] = Merge(pattern.id, pattern.parents)
            tx.recurrences.mark_seen(docs)
    return list(merged.values())


def _ask(store: Store, caller: Caller, writer: LanguageModel, doc: int) -> dict[str, str]:
    """A model's wording, by the pattern's id. No lock is held meanwhile, so the plan is made again afterwards."""
    with store.read(caller.now) as tx:
        plan = next((plan for plan in _plans(tx, doc) if not tx.memories.by_id([plan.id])), None)
    wording = writer.wording(store, plan.episodes) if plan else None
    return {plan.id: wording} if plan and wording else {}


def _around(tx: Transaction, doc: int, worded: Mapping[str, str]) -> tuple[Memory, str] | None:
    """Make a pattern of a memory and those that recur with it, and name the smaller pattern that it replaces."""
    for plan in _plans(tx, doc):
        if pattern := _merge(tx, plan, worded.get(plan.id)):
            return pattern, plan.old.id if plan.old else ""
    return None


def _plans(tx: Transaction, doc: int) -> Iterator[_Plan]:
    linked = tx.memories.by_doc([doc, *tx.recurrences.of(doc)])
    near = [memory for memory in linked.values() if memory.state == "active"]
    derived = (*tx.memories.children(m.id for m in near), *near)
    patterns = [p for p in derived if p.state == "active" and p.is_pattern]
    taken = {parent for pattern in patterns for parent in pattern.parents}
    unfit = tx.conflicts.disputed([memory.doc for memory in (*near, *patterns)])
    unfit |= {memory.id for memory in (*near, *patterns) if memory.pinned or memory.invalidated_by or memory.for_repo}
    free = [memory for memory in near if memory.layer == "episodic" and memory.id not in taken | unfit]
    if not free:
        return
    for old in patterns:
        if old.id not in unfit and len(old.parents) + len(free) <= MAX_EPISODES:
            parents = tx.memories.by_id(old.parents)
            if len(parents) == len(old.parents) and (plan := _plan([*parents, *free], old)):
                yield plan
    if len(free) >= MIN_EPISODES and (plan := _plan(free[:MAX_EPISODES], None)):
        yield plan


def _plan(episodes: Sequence[Memory], old: Memory | None) -> _Plan | None:
    content = word_pattern([episode.content for episode in episodes])
    tags = union(*(episode.tags for episode in episodes))
    if content is None or len(content.encode()) > MAX_TEXT_BYTES or len(tags) > MAX_TAGS:
        return None
    return _Plan(episodes, old, content, tags)


def _merge(tx: Transaction, plan: _Plan, wording: str | None) -> Memory | None:
    admission = admit(tx, _pattern(plan, wording or plan.content, tx), own_id=True)
    if admission.outcome != "added":
        return None
    pattern = admission.memory
    if old := plan.old:
        tx.memories.save(pattern := pattern.absorbing(old), old.superseded(pattern.id, tx.now, folded=True))
    tx.memories.update([pattern.doc], compared=COMPARED)  # it says nothing that its parents did not
    tx.audit.add("consolidate", [pattern.id], f"from {' '.join(pattern.parents)}{', by a model' if wording else ''}")
    return pattern


def _pattern(plan: _Plan, content: str, tx: Transaction) -> Memory:
    episodes = plan.episodes
    lasting = min(MAX_HALF_LIFE_DAYS, sum(episode.half_life_days for episode in episodes))
    return new_memory(
        content,
        tx.now,
        id=plan.id,
        layer="semantic",
        recorded_confidence="inferred",
        written_by=PROGRAM,
        source="consolidation",
        parents=tuple(episode.id for episode in episodes),
        tags=plan.tags,
        scope=episodes[0].scope,
        declared="local" if any(episode.stays_home for episode in episodes) else None,
        # It must outlast its parents, or their facts would fade with it.
        half_life_days=max(lasting, *(episode.half_life_days for episode in episodes)),
    )
