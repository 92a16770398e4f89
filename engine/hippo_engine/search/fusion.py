"""One ranking over the candidates of every source, and an absolute judgement of each match."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hippo_engine.embedding import Model, Vector
from hippo_engine.search.analysis import STOP_WORDS
from hippo_engine.search.candidates import MIN_COSINE, Candidate, find_candidates
from hippo_engine.search.features import describe
from hippo_engine.search.index import Source
from hippo_engine.search.query import PRIOR_DOCUMENTS, Query, read_query

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: Mapping[str, float] = json.loads(WEIGHTS_FILE.read_bytes())  # written by fit/relevance.py

# The best chance match grows with the store, and so does the bar: 0.50 at one document, and 0.65 at 100,000.
CONFIDENCE_BAR = 0.45
CONFIDENCE_BAR_PER_DECADE = 0.04
CONFIDENCE_FROM_WORDS = 0.2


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
    return [
        _match(query, candidates[row], scores[row], {name: float(part[row]) for name, part in parts.items()})
        for row in related[:limit]
    ]


def _match(query: Query, candidate: Candidate, score: float, factors: dict[str, float]) -> Match:
    return Match(
        source=candidate.source,
        doc=candidate.doc,
        relevance=min(max(score, 0), 1),
        keyword=min(candidate.coverage, 1),
        cosine=candidate.cosine,
        confident=_confident(query, candidate),
        words=tuple(word for term, word in query.words.items() if term in candidate.credit),
        vector=candidate.vector,
        factors={name: value for name, value in factors.items() if value},
    )


def _confident(query: Query, candidate: Candidate) -> bool:
    if STOP_WORDS.issuperset(query.words.values()):
        return False
    # Against the norm and not the sum, so that a few rare words still count in a long query about many things.
    words = candidate.coverage * query.rarities.sum() / np.linalg.norm(query.rarities)
    meaning = candidate.guessed_cosine if candidate.cosine is None else candidate.cosine
    bar = CONFIDENCE_BAR + CONFIDENCE_BAR_PER_DECADE * math.log10(query.documents + PRIOR_DOCUMENTS)
    return bool(meaning + CONFIDENCE_FROM_WORDS * words >= bar)
