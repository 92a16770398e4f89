"""One ranking over keyword and vector candidates from every source."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from hippo_engine.embedding import Model, Vector
from hippo_engine.search.analysis import query_terms
from hippo_engine.search.index import Source

CANDIDATES = 50
MIN_COSINE = 0.2


@dataclass(frozen=True)
class Match:
    source: int
    doc: int
    relevance: float
    keyword: float
    cosine: float | None
    confident: bool
    words: tuple[str, ...]
    vector: Vector | None
    factors: Mapping[str, float]


def search(query: str, model: Model, sources: Sequence[Source], limit: int) -> list[Match]:
    words = dict(query_terms(query)[:256])
    vector = model.embed(query) if words else None
    counts = [source.index.fulltext.frequencies(source.connection, words) for source in sources]
    total = sum(source.index.fulltext.totals(source.connection)[0] for source in sources)
    idf = {term: math.log((total + 20) / (sum(c.get(term, 0) for c in counts) + 0.5)) for term in words}
    matches = []
    for number, source in enumerate(sources):
        index, connection, wanted = source.index, source.connection, max(limit, CANDIDATES)
        docs = index.fulltext.best(connection, counts[number], wanted, source.where)
        if vector is not None:
            near = index.neighbours(connection, vector, min_cosine=MIN_COSINE, limit=wanted, where=source.where)
            docs += [doc for doc, _ in near]
        vectors = index.vectors(connection, docs)
        for doc, terms in index.fulltext.terms(connection, docs).items():
            found = [term for term in Counter(terms) if term in words]
            keyword = sum(idf[term] for term in found) / sum(idf.values())
            cosine = float(vectors[doc] @ vector) if vector is not None and doc in vectors else None
            factors = {"keyword": keyword / 2, "meaning": max(keyword if cosine is None else cosine, 0) / 2}
            relevance, shown = sum(factors.values()), tuple(words[term] for term in found)
            matches.append(
                Match(number, doc, relevance, keyword, cosine, relevance > 0.35, shown, vectors.get(doc), factors)
            )
    return sorted(matches, key=lambda match: -match.relevance)[:limit]
