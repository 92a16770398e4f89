"""One ranking over the candidates of every source."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hippo_engine.embedding import Model, Vector
from hippo_engine.search.candidates import MIN_COSINE, Candidate, find_candidates
from hippo_engine.search.confidence import confident
from hippo_engine.search.features import describe
from hippo_engine.search.index import Source
from hippo_engine.search.query import Query, read_query

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: Mapping[str, float] = json.loads(WEIGHTS_FILE.read_bytes())  # written by fit/relevance.py


@dataclass(frozen=True)
class Match:
    source: int  # an index into the sources that were searched
    doc: int
    relevance: float  # 0 to 1
    keyword: float  # the part of the query's words that it has, by rarity
    cosine: float | None
    confident: bool  # whether it is worth showing unasked, whatever else was found
    words: tuple[str, ...]  # the query's words that it has
    vector: Vector | None  # None also where the model cannot read the script
    factors: Mapping[str, float]  # the named parts of its relevance


def search(query: str, model: Model, sources: Sequence[Source], limit: int) -> list[Match]:
    """The best matches of all sources, best first. Plainly unrelated documents are left out."""
    read = read_query(query, model, sources)
    return rank(read, gather(read, sources, limit), limit)


def gather(query: Query, sources: Sequence[Source], limit: int) -> list[Candidate]:
    if not query.words:
        return []
    return [each for number, source in enumerate(sources) for each in find_candidates(query, number, source, limit)]


def rank(query: Query, candidates: list[Candidate], limit: int, weights: Mapping[str, float] = WEIGHTS) -> list[Match]:
    if not candidates:
        return []
    parts = {name: weights[name] * values for name, values in describe(query, candidates).items()}
    scores = np.sum(list(parts.values()), axis=0).round(6).tolist()
    related = [row for row, each in enumerate(candidates) if each.credit or (each.cosine or 0) >= MIN_COSINE]
    related.sort(key=lambda row: (-scores[row], candidates[row].source, -candidates[row].doc))
    best = related[:limit]
    return [
        _match(query, candidates[row], scores[row], sure, {name: float(part[row]) for name, part in parts.items()})
        for row, sure in zip(best, confident(query, [candidates[row] for row in best]), strict=True)
    ]


def _match(query: Query, candidate: Candidate, score: float, sure: bool, factors: dict[str, float]) -> Match:
    return Match(
        source=candidate.source,
        doc=candidate.doc,
        relevance=min(max(score, 0), 1),
        keyword=min(candidate.coverage, 1),
        cosine=candidate.cosine,
        confident=sure,
        words=tuple(word for term, word in query.words.items() if term in candidate.credit),
        vector=candidate.vector,
        factors={name: value for name, value in factors.items() if value},
    )
