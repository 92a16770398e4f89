"""Explicit recall with a second embedding model and a reranker. Hooks and `context` never come here."""

import heapq
from collections.abc import Mapping, Sequence
from statistics import fmean

from hippo_engine.database import among
from hippo_node.recall.finder import Filters, finder
from hippo_node.recall.ranking import Found, best_first
from hippo_node.services import on_disk, remote, vectors
from hippo_node.services.choice import Choice, chosen, outgoing, sendable
from hippo_node.services.health import attempt, resting
from hippo_node.store.schema import memories
from hippo_node.workspace import Call

DEPTH = 20  # how many of the best results a service may reorder, at least
ADDED = 10
ADDED_RELEVANCE = 0.15  # of the best memory that only the second model found: that of a weak match
LEAST_RELEVANCE = 0.01
RANK_OFFSET = 5  # of reciprocal rank fusion


def search(call: Call, filters: Filters, query: str, limit: int) -> tuple[list[Found], int]:
    """The best results, and how many candidates there were. With no service, that is the default search."""
    embedding, reranker = chosen(call, "embedding"), chosen(call, "reranker")
    if (embedding or reranker) and not outgoing(query).strip():  # all of it is private
        embedding = reranker = None
    cosines: dict[str, float] = {}
    if embedding and not resting(call, embedding):
        with attempt(call, embedding):
            cosines = vectors.cosines(call, embedding, query, filters.where(call.store.project.name))
    with finder(call, filters) as looking:
        ranked = looking.search(query, max(limit, DEPTH) if cosines or reranker else limit)
        if cosines:
            missed = _missed(ranked, cosines)
            ranked += [found.times("relevance", missed[found.memory.id]) for found in looking.named(list(missed))]
            ranked = _reordered(ranked, cosines, "second model")
    if reranker and not resting(call, reranker):
        with attempt(call, reranker):
            ranked = _reordered(ranked, _scores(call, reranker, query, ranked[:DEPTH]), "reranker")
    return ranked[:limit], looking.candidates


def _missed(ranked: Sequence[Found], cosines: Mapping[str, float]) -> dict[str, float]:
    """The nearest memories that the default search did not find, each with a relevance to start from."""
    known, average = {found.memory.id for found in ranked}, fmean(cosines.values())
    nearest = heapq.nlargest(ADDED, cosines, key=cosines.__getitem__)
    return {
        id: ADDED_RELEVANCE / place for place, id in enumerate(nearest, 1) if id not in known and cosines[id] >= average
    }


def _scores(call: Call, choice: Choice, query: str, best: Sequence[Found]) -> dict[str, float]:
    listed = among(memories.c.id, [found.memory.id for found in best])
    texts: dict[str, str] = {}
    for store in call.workspace.stores():
        with store.read(call.now) as tx:
            texts |= {memory.id: outgoing(memory.content) for memory in tx.find(listed, sendable(store, choice))}
    if len(texts) < 2:
        return {}
    rerank = on_disk.rerank if choice.on_disk else remote.rerank
    return dict(zip(texts, rerank(choice, outgoing(query), list(texts.values())), strict=True))


def _reordered(ranked: Sequence[Found], opinion: Mapping[str, float], name: str) -> list[Found]:
    """The results that a model has judged trade relevances, in an order fused from its own and the present one.

    Only its order is used, so its scale does not matter, and what it may not see keeps a comparable score.
    """
    # A memory that overrules a global lesson must stay above it.
    fixed = {id for found in ranked if found.pattern for id in found.rivals}
    relevance = {
        found.memory.id: max(LEAST_RELEVANCE, found.breakdown["relevance"] * found.breakdown.get("second model", 1))
        for found in ranked
        if found.memory.id in opinion and found.memory.id not in fixed
    }
    fused = dict.fromkeys(sorted(relevance, key=lambda id: -opinion[id]), 0.0)  # so the model breaks ties
    for order in (list(fused), sorted(fused, key=lambda id: -relevance[id])):
        for place, id in enumerate(order):
            fused[id] += 1 / (RANK_OFFSET + place)
    traded = dict(zip(sorted(fused, key=lambda id: -fused[id]), sorted(relevance.values(), reverse=True), strict=True))
    return best_first(
        [
            found.times(name, traded[id] / relevance[id]) if (id := found.memory.id) in traded else found
            for found in ranked
        ]
    )
