"""Explicit recall with a second embedding model and a reranker. Hooks and `context` never come here."""

import heapq
from collections.abc import Mapping, Sequence
from statistics import fmean

from hippo_node.caller import Caller
from hippo_node.providers import on_disk, remote, vectors
from hippo_node.providers.choice import Choice, attempt, chosen, outgoing, resting, sendable
from hippo_node.recall.ranking import Found, best_first
from hippo_node.recall.recall import Ranked, default_search
from hippo_node.recall.search import Filters, Retriever
from hippo_node.store import where
from hippo_node.store.stores import OwnStores

DEPTH = 20  # how many of the best results a service may reorder, at least
ADDED = 10
ADDED_RELEVANCE = 0.15  # of the best memory that only the second model found: that of a weak match
LEAST_RELEVANCE = 0.01
RANK_OFFSET = 5  # of reciprocal rank fusion


def refined_search(
    stores: OwnStores, retriever: Retriever, caller: Caller, filters: Filters, query: str, limit: int
) -> Ranked:
    """Search with the help of the models that the settings name. With none, this is the default search."""
    project = stores.project
    embedding, reranker = chosen(project, "embedding"), chosen(project, "reranker")
    if not (embedding or reranker) or not outgoing(query).strip():  # or all of it is private
        return default_search(retriever, caller, filters, query, limit)
    cosines: dict[str, float] = {}
    if embedding and not resting(project, caller, embedding):
        with attempt(project, caller, embedding):
            cosines = vectors.cosines(stores, caller.now, embedding, query, filters.condition(project.project.name))
    with retriever.open(caller, filters) as searching:
        ranked = searching.matching(query, max(limit, DEPTH) if cosines or reranker else limit)
        if cosines:
            missed = _missed(ranked, cosines)
            ranked += [found.times("relevance", missed[found.memory.id]) for found in searching.named(list(missed))]
            ranked = _reordered(ranked, cosines, "second model")
    if reranker and not resting(project, caller, reranker):
        with attempt(project, caller, reranker):
            ranked = _reordered(ranked, _scores(stores, caller, reranker, query, ranked[:DEPTH]), "reranker")
    return Ranked(ranked[:limit], searching.candidates)


def _missed(ranked: Sequence[Found], cosines: Mapping[str, float]) -> dict[str, float]:
    """The nearest memories that the default search did not find, each with a relevance to start from."""
    known, average = {found.memory.id for found in ranked}, fmean(cosines.values())
    nearest = heapq.nlargest(ADDED, cosines, key=cosines.__getitem__)
    return {
        id: ADDED_RELEVANCE / place for place, id in enumerate(nearest, 1) if id not in known and cosines[id] >= average
    }


def _scores(stores: OwnStores, caller: Caller, choice: Choice, query: str, best: Sequence[Found]) -> dict[str, float]:
    listed = where.one_of("id", [found.memory.id for found in best])
    texts: dict[str, str] = {}
    for store in stores.all():
        with store.read(caller.now) as tx:
            texts |= {
                memory.id: outgoing(memory.content) for memory in tx.memories.find(listed, sendable(store, choice))
            }
    if len(texts) < 2:
        return {}
    rerank = on_disk.rerank if choice.on_disk else remote.rerank
    return dict(zip(texts, rerank(choice, outgoing(query), list(texts.values())), strict=True))


def _reordered(ranked: Sequence[Found], opinion: Mapping[str, float], name: str) -> list[Found]:
    """The results that a model has judged trade relevances, in an order fused from its own and the present one.

    Only its order is used, so its scale does not matter, and what it may not see keeps a comparable score.
    """
    # A memory that overrules a shared lesson must stay above it.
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
