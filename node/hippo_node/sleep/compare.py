"""Each new memory meets its nearest neighbours. Duplicates fold, and conflicts are flagged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hippo_engine.compare import CANDIDATE_COSINE, Comparison, Relation, compare, fuller
from hippo_node.caller import Caller
from hippo_node.model import Memory
from hippo_node.sleep.extract import EXTRACTED
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.tables import COMPARED, COMPARED_BY_WORDS, UNCOMPARED
from hippo_node.store.transaction import Transaction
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


def compare_new(store: Store, caller: Caller, threshold: float = 0.0) -> Compared:
    """Fold duplicates and flag conflicts. What was compared by words alone is compared again once there is a model."""
    result, settled = Compared(), set[tuple[int, int]]()
    due = where.NOT_FULLY_COMPARED & where.ACTIVE & where.LASTING
    if not store.model.ready:
        due &= where.equal(compared=UNCOMPARED)
    for docs in store.batches(caller, due, "Comparing"):
        with store.read(caller.now) as tx:  # the slow part, which holds no lock
            embedded, judged = _judge(tx, docs, settled)
        with store.write(caller.now) as tx:
            _apply(tx, judged, threshold, result)
            tx.memories.update(set(docs) - embedded, compared=COMPARED_BY_WORDS)
            tx.memories.update(embedded, compared=COMPARED)
    return result


def _judge(tx: Transaction, docs: Sequence[int], settled: set[tuple[int, int]]) -> tuple[set[int], _Judged]:
    """Return the docs that have a vector, and the pairs that are not distinct. Those that are go into `settled`."""
    vectors = tx.memories.vectors(docs)
    cosines: dict[tuple[int, int], float | None] = {}
    new = tx.memories.by_doc(docs)
    scopes = {memory.scope for memory in new.values()}
    peers = {scope: where.ACTIVE & where.LASTING & where.equal(scope=scope) for scope in scopes}
    for doc, memory in new.items():
        near = tx.memories.similar(
            memory.content, vectors.get(doc), peers[memory.scope], min_cosine=CANDIDATE_COSINE, limit=NEIGHBOURS + 1
        )
        cosines |= {(min(doc, other), max(doc, other)): cosine for other, cosine in near.items() if other != doc}
    cosines = {pair: cosine for pair, cosine in cosines.items() if pair not in settled}
    known = new | tx.memories.by_doc({doc for pair in cosines for doc in pair} - new.keys())
    judged = {
        (a, b): compare(known[a].content, known[b].content, cosine)
        for (a, b), cosine in sorted(cosines.items())
        if known[a].id not in known[b].parents and known[b].id not in known[a].parents
        if known[a].paths == known[b].paths
    }
    settled.update(pair for pair, found in judged.items() if found.relation is Relation.DISTINCT)
    return set(vectors), {pair: found for pair, found in judged.items() if pair not in settled}


def _apply(tx: Transaction, judged: _Judged, threshold: float, result: Compared) -> None:
    active = {
        doc: m for doc, m in tx.memories.by_doc({d for pair in judged for d in pair}).items() if m.state == "active"
    }

    def pairs(relation: Relation) -> Iterator[tuple[Memory, Memory, Comparison]]:
        for (a, b), comparison in judged.items():
            if comparison.relation is relation and a in active and b in active:
                yield active[a], active[b], comparison

    # Conflicts go first, so that no side of one is ever folded away.
    for a, b, comparison in pairs(Relation.CONFLICT):
        if tx.conflicts.add(a.doc, b.doc, comparison.reason, comparison.score):
            result.conflicts.append(Pair(a.id, b.id))
    in_dispute = tx.conflicts.disputed(active)
    for a, b, comparison in pairs(Relation.DUPLICATE):
        if comparison.score >= threshold and (choice := _choose(a, b, in_dispute)):
            kept, folded = choice
            active[kept.doc] = _fold(tx, kept, active.pop(folded.doc))
            result.duplicates.append(Pair(kept.id, folded.id))
    tx.recurrences.add([(a.doc, b.doc) for a, b, _ in pairs(Relation.RECURRENCE)])


def _choose(older: Memory, newer: Memory, in_dispute: set[str]) -> tuple[Memory, Memory] | None:
    """Which to keep and which to fold, if one can go without loss."""
    if bool(older.invalidated_by) != bool(newer.invalidated_by) or len({*older.tags, *newer.tags}) > MAX_TAGS:
        return None
    if EXTRACTED in (older.source, newer.source):  # a model's words never stand in for a person's
        return None
    if older.lesson_file or newer.lesson_file:  # a file may be on one branch alone
        return None
    if older.is_lead != newer.is_lead:  # a lead must not hide what someone wrote, nor ride out of the project in it
        return None
    if older.before and newer.before and older.commands != newer.commands:  # one's `unless` would excuse the other
        return None
    for kept, folded in ((older, newer), (newer, older)):
        stays = folded.pinned or folded.layer == "semantic" or folded.id in in_dispute
        if not stays and (fuller(kept.content, folded.content) or not fuller(folded.content, kept.content)):
            return kept, folded
    return None


def _fold(tx: Transaction, kept: Memory, folded: Memory) -> Memory:
    kept = kept.absorbing(folded)
    tx.memories.save(kept, folded.superseded(kept.id, tx.now, folded=True))
    tx.memories.reindex(kept)
    tx.audit.add("fold", [folded.id], f"into {kept.id}")
    return kept
