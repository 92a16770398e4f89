"""What speaks for each candidate, as named numbers from 0 to 1. Pure arithmetic."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hippo_engine.embedding import DIMENSIONS, Vector
from hippo_engine.search.candidates import CONTEXT_STEPS, RELATED, Candidate
from hippo_engine.search.query import Numbers, Query

MIN_PART = 4
SHARED_START = 5
PARTS_READ_CHARACTERS = 2000
DAMPING_POOL = 100
DAMPING_RIDGE = 8
KEPT_BY_DAMPING = 0.7  # of a typical cosine
NEAR_DUPLICATE = 0.85


def describe(query: Query, candidates: Sequence[Candidate]) -> dict[str, Numbers]:
    """Compute each feature, with one value for each candidate."""
    credit = np.array([[each.credit.get(term, 0) for term in query.words] for each in candidates], float)
    vectors = np.array(
        [np.zeros(DIMENSIONS, np.float32) if each.vector is None else each.vector for each in candidates]
    )
    embedded = np.array([each.cosine is not None for each in candidates])
    cosines = np.array([each.cosine or 0 for each in candidates], float)
    guesses = np.array([each.guessed_cosine if each.cosine is None else 0 for each in candidates])
    shares = _shares(query, credit)
    features = {
        "keyword": credit @ shares,
        "rare word": (credit * query.rarities).max(axis=1),
        "word part": _parts(query, candidates, credit),
        "phrase": _phrases(query, candidates, credit, shares),
        "implied word": _implied(vectors, embedded, credit) @ shares,
        "meaning": np.where(embedded, _distinctive(query, candidates, vectors), guesses * KEPT_BY_DAMPING),
        "question": np.array([each.asks for each in candidates], float),
        **_context(candidates, vectors, cosines, credit, shares),
    }
    return {name: values.clip(0, 1) for name, values in features.items()}


def _shares(query: Query, credit: Numbers) -> Numbers:
    """Compute each term's part of the query, by rarity.

    Terms that come together, as in a path or a date, share one vote.
    """
    together = credit.T @ credit / np.maximum(credit.sum(axis=0), 1)
    votes = query.rarities / np.maximum((together * together.T).sum(axis=1), 1)
    return np.asarray(votes / votes.sum())


def _parts(query: Query, candidates: Sequence[Candidate], credit: Numbers) -> Numbers:
    """Give credit for missing terms that a word contains, is most of, or starts like: `wishart` and `invwishart`, or a
    typing slip.
    """
    texts = [f" {each.terms[:PARTS_READ_CHARACTERS]}" for each in candidates]
    near = np.zeros(credit.shape, bool)
    for column, term in enumerate(query.words):
        if len(term) >= MIN_PART:
            start = f" {term[:SHARED_START]}"
            sizes = range(max(MIN_PART, (len(term) + 1) // 2), len(term))
            ends = {end for size in sizes for end in (term[:size], term[-size:])} - query.words.keys()
            near[:, column] = [
                term in text or start in text or not ends.isdisjoint(each.vocabulary)
                for text, each in zip(texts, candidates, strict=True)
            ]
    near &= credit == 0
    return np.asarray(near @ query.rarity(query.pooled + near.sum(axis=0)) / (2 * np.linalg.norm(query.rarities)))


def _phrases(query: Query, candidates: Sequence[Candidate], credit: Numbers, shares: Numbers) -> Numbers:
    """The part of the query that a document has in the same order, as with an exact error message."""
    pairs = [f" {first} {second} " for first, second in pairwise(query.words)]
    found = credit[:, :-1] * credit[:, 1:] > 0
    for row, column in np.argwhere(found).tolist():
        found[row, column] = pairs[column] in f" {candidates[row].terms[:PARTS_READ_CHARACTERS]} "
    return np.asarray(found @ (shares[:-1] + shares[1:]) / 2)


def _implied(vectors: Vector, embedded: NDArray[np.bool_], credit: Numbers) -> Numbers:
    """Estimate, for each term that a document lacks, how far it leans the way of the candidates that have the term."""
    if not embedded.any():
        return np.zeros_like(credit)
    leanings = credit[embedded].T @ (vectors[embedded] - vectors[embedded].mean(axis=0))
    # Where the candidates hardly differ, the direction is noise, and must not be scaled up.
    leanings /= np.maximum(np.linalg.norm(leanings, axis=1, keepdims=True), 1)
    return np.asarray((1 - credit) * (vectors @ leanings.T).clip(0))


def _distinctive(query: Query, candidates: Sequence[Candidate], vectors: Vector) -> Numbers:
    """The cosine with what is left of the query once the directions that many candidates share are damped.

    It does for vectors what rarity does for words.
    """
    if query.vector is None:
        return np.zeros(len(vectors))
    pool = vectors[np.argsort([-each.promise for each in candidates], kind="stable")[:DAMPING_POOL]]
    likeness = pool @ pool.T
    # Copies share one vote, so that a lesson does not sink for having been written down three times.
    copies = np.maximum((likeness > NEAR_DUPLICATE).sum(axis=1), 1)
    rest = query.vector - np.linalg.solve(likeness + np.diag(DAMPING_RIDGE * copies), pool @ query.vector) @ pool
    return np.asarray(vectors @ rest / np.linalg.norm(rest))


def _context(
    candidates: Sequence[Candidate], vectors: Vector, cosines: Numbers, credit: Numbers, shares: Numbers
) -> dict[str, Numbers]:
    """What related documents written just before or after add: words, meaning, or the question that this answers."""
    rows = {(each.source, each.doc): row for row, each in enumerate(candidates) if each.sequential}
    asks = np.array([each.asks for each in candidates])
    words = np.zeros_like(credit)
    meaning = answer = np.zeros(len(candidates))
    for step in CONTEXT_STEPS:
        other = np.array([rows.get((each.source, each.doc + step), -1) for each in candidates])
        related = np.interp((vectors * vectors[other]).sum(axis=1), RELATED, (0, 1)) * (other >= 0)
        words = np.maximum(words, related[:, None] * credit[other])
        meaning = np.maximum(meaning, related * (cosines[other] - cosines))
        if step == -1:
            answer = related * asks[other] * (credit[other] @ shares)
    return {"words nearby": (words - credit).clip(0) @ shares, "meaning nearby": meaning, "answer": answer}
