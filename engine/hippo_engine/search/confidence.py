"""Whether a match is worth showing unasked. A rank cannot say, because something always comes first."""

import math
from collections.abc import Sequence

import numpy as np

from hippo_engine.search.analysis import STOP_WORDS, index_terms
from hippo_engine.search.candidates import Candidate
from hippo_engine.search.query import Query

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
