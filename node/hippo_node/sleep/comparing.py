"""Sleep's third stage: each new memory meets its nearest neighbours. Duplicates fold, and conflicts are flagged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hippo_engine.compare import CANDIDATE_COSINE, Comparison, Relation, compare, fuller
from hippo_node.memory.conflicts import disputed
from hippo_node.memory.model import Memory
from hippo_node.sleep import extracting
from hippo_node.store.schema import (
    COMPARED,
    COMPARED_BY_WORDS,
    UNCOMPARED,
    conflicts,
    is_active,
    is_lasting,
    is_uncompared,
    memories,
    recurrences,
)
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction
from hippo_node.workspace import Call
from hippo_proto.limits import MAX_TAGS

NEIGHBOURS = 8


@dataclass(frozen=True)
class Pair:
    first: str
    second: str


@dataclass
class Compared:
    duplicates: list[Pair] = field(default_factory=list)  # the one that was kept comes first
    conflicts: list[Pair] = field(default_factory=list)


_Judged = dict[tuple[int, int], Comparison]


def compare_new(call: Call, store: Store, threshold: float = 0.0) -> Compared:
    """What was compared by its words alone is compared again once there is a model."""
    result = Compared()
    due = is_uncompared & is_active & is_lasting
    if not store.model.ready:
        due &= memories.c.compared == UNCOMPARED
    for docs in store.batches(call.now, due, call.progress, "Comparing"):
        with store.read(call.now) as tx:  # the slow part, which holds no lock
            embedded, judged = _judge(tx, docs)
        with store.write(call.now) as tx:
            _apply(tx, judged, threshold, result)
            tx.mark(set(docs) - embedded, compared=COMPARED_BY_WORDS)
            tx.mark(embedded, compared=COMPARED)
    return result


def _judge(tx: Transaction, docs: Sequence[int]) -> tuple[set[int], _Judged]:
    vectors = tx.index.vectors(tx.sql, docs)
    cosines: dict[tuple[int, int], float | None] = {}
    for doc, memory in tx.by_doc(docs).items():
        where = is_active & is_lasting & memories.c.scope.is_not_distinct_from(memory.scope)
        near = tx.index.similar(
            tx.sql, memory.content, vectors.get(doc), min_cosine=CANDIDATE_COSINE, limit=NEIGHBOURS + 1, where=where
        )
        cosines |= {(min(doc, other), max(doc, other)): cosine for other, cosine in near.items() if other != doc}
    known = tx.by_doc({doc for pair in cosines for doc in pair})
    judged = {
        (a, b): compare(known[a].content, known[b].content, cosine)
        for (a, b), cosine in sorted(cosines.items())
        if known[a].id not in known[b].parents and known[b].id not in known[a].parents
    }
    return set(vectors), {pair: found for pair, found in judged.items() if found.relation is not Relation.DISTINCT}


def _apply(tx: Transaction, judged: _Judged, threshold: float, result: Compared) -> None:
    active = {doc: m for doc, m in tx.by_doc({d for pair in judged for d in pair}).items() if m.state == "active"}

    def pairs(relation: Relation) -> Iterator[tuple[Memory, Memory, Comparison]]:
        for (a, b), comparison in judged.items():
            if comparison.relation is relation and a in active and b in active:
                yield active[a], active[b], comparison

    # Conflicts go first, so that no side of one is ever folded away.
    for a, b, comparison in pairs(Relation.CONFLICT):
        row = {"a": a.doc, "b": b.doc, "reason": comparison.reason, "score": comparison.score, "status": "open"}
        flag = conflicts.insert().prefix_with("OR IGNORE").values(**row, detected_at=tx.now, updated_at=tx.now)
        if tx.sql.execute(flag).rowcount:
            result.conflicts.append(Pair(a.id, b.id))
    in_dispute = disputed(tx, active)
    for a, b, comparison in pairs(Relation.DUPLICATE):
        if comparison.score >= threshold and (choice := _choose(a, b, in_dispute)):
            kept, folded = choice
            active[kept.doc] = _fold(tx, kept, active.pop(folded.doc))
            result.duplicates.append(Pair(kept.id, folded.id))
    linked = [(a.doc, b.doc) for a, b, _ in pairs(Relation.RECURRENCE)]
    tx.add_missing(recurrences, [{"a": a, "b": b, "fresh": True} for pair in linked for a, b in (pair, pair[::-1])])


def _choose(older: Memory, newer: Memory, in_dispute: set[str]) -> tuple[Memory, Memory] | None:
    """Which to keep and which to fold, if one can go without loss."""
    if bool(older.invalidated_by) != bool(newer.invalidated_by) or len({*older.tags, *newer.tags}) > MAX_TAGS:
        return None
    if extracting.SOURCE in (older.source, newer.source):  # a model's words never stand in for a person's
        return None
    if older.is_lead != newer.is_lead:  # a lead must not hide what someone wrote, nor ride out of the project in it
        return None
    for kept, folded in ((older, newer), (newer, older)):
        stays = folded.pinned or folded.layer == "semantic" or folded.id in in_dispute
        if not stays and (fuller(kept.content, folded.content) or not fuller(folded.content, kept.content)):
            return kept, folded
    return None


def _fold(tx: Transaction, kept: Memory, folded: Memory) -> Memory:
    kept = kept.absorbing(folded)
    tx.save(kept, folded.superseded(kept.id, tx.now, folded=True))
    tx.reindex(kept)
    tx.audit("fold", [folded.id], f"into {kept.id}")
    return kept
