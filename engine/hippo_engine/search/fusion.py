"""One ranking from the keyword and vector candidates, and whether a match is sure enough to be shown unasked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hippo_engine.embedding import Model, Vector
from hippo_engine.logistic import load_weights
from hippo_engine.search.analysis import STOP_WORDS, index_terms
from hippo_engine.search.candidates import MIN_COSINE, Candidate, find_candidates
from hippo_engine.search.features import describe
from hippo_engine.search.index import Source
from hippo_engine.search.query import Query, read_query

# The best chance match grows with the store, and so does the bar: 0.43 at one document, and 0.83 at 100,000.
BAR = 0.43
BAR_PER_DECADE = 0.08
# What a word that no other document has adds to the cosine, at most.
WORD_WORTH = 0.15
# A query that weighs more than four such words has more chances to share one, so each counts for less.
SHORT_QUERY_NORM = 2

# What people say to an agent whatever the subject. Rarity cannot tell: in a small store, every word is rare.
_VAGUE_WORDS = """
    add ahead bad better broken bug change check code continue done error everything explain fail failure file fine
    finish fix go good great hello help hi issue keep let look make need new next now ok okay please problem proceed
    review right run see show something start still stop sure test thank thing try undo update use want work
    wrong yeah yes
"""
_VAGUE_TERMS = frozenset(index_terms(_VAGUE_WORDS))

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: Mapping[str, float] = load_weights(WEIGHTS_FILE)  # written by fit/relevance.py


def confident(query: Query, candidates: Sequence[Candidate]) -> list[bool]:
    telling = {
        term: rarity
        for (term, word), rarity in zip(query.words.items(), query.rarities.tolist(), strict=True)
        if term not in _VAGUE_TERMS and word not in STOP_WORDS
    }
    if not telling:
        return [False] * len(candidates)
    worth = WORD_WORTH * SHORT_QUERY_NORM / max(float(np.linalg.norm(query.rarities)), SHORT_QUERY_NORM)
    bar = BAR + BAR_PER_DECADE * math.log10(max(query.documents, 1))

    def passes(candidate: Candidate) -> bool:
        words = sum(telling.get(term, 0) * credit for term, credit in candidate.credit.items())
        if candidate.cosine is None:
            return words > 0 and candidate.guessed_cosine + worth * words >= bar
        return candidate.cosine + worth * words >= bar

    return [passes(candidate) for candidate in candidates]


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


def search(
    query: str, model: Model, sources: Sequence[Source], limit: int, *, only_confident: bool = False
) -> list[Match]:
    """The best matches of all sources, best first. Plainly unrelated documents are left out."""
    read = read_query(query, model, sources)
    candidates = gather(read, sources, limit)
    if only_confident and not any(confident(read, candidates)):  # as for most prompts, which then need no ranking
        return []
    return [match for match in rank(read, candidates, limit) if match.confident or not only_confident]


def gather(query: Query, sources: Sequence[Source], limit: int) -> list[Candidate]:
    if not query.words:
        return []
    return [each for number, source in enumerate(sources) for each in find_candidates(query, number, source, limit)]


def rank(query: Query, candidates: list[Candidate], limit: int, weights: Mapping[str, float] = WEIGHTS) -> list[Match]:
    if not candidates:
        return []
    features = describe(query, candidates)
    parts = np.array([weights[name] * values for name, values in features.items()])
    scores = parts.sum(axis=0).round(6).tolist()
    related = [row for row, each in enumerate(candidates) if each.credit or (each.cosine or 0) >= MIN_COSINE]
    related.sort(key=lambda row: (-scores[row], candidates[row].source, -candidates[row].doc))
    best = related[:limit]
    return [
        _match(query, candidates[row], scores[row], sure, dict(zip(features, parts[:, row].tolist(), strict=True)))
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
