"""The order of results. Pure. Relevance comes first: the rest moves a score by about a quarter at most."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from hippo_engine.compare import Relation, compare
from hippo_engine.search import Match
from hippo_node.model import Memory
from hippo_peer.library.patterns import Pattern

LOCALITY = {"project": 1.0, "user-global": 0.98, "cross-project": 0.95}
STRENGTH_WEIGHT = 0.12
RECENCY_WEIGHT = 0.03
RECENCY_DAYS = 30
OUTCOME_WEIGHT = 0.1
OUTDATED = 0.88
SAME_SCOPE, OTHER_SCOPE = 1.15, 0.85
HARMFUL = 0.5  # warned against, so no longer a better match however well it fits

NEAR_COSINE = 0.9
NEAR_OVERLAP = 0.7  # of words, where there are no vectors
REPEATS = 0.4
RESEMBLES = 0.85  # for each better result that it resembles
MAX_RESEMBLANCES = 3


@dataclass(frozen=True)
class Found:
    """A memory or a global pattern on its way to being shown."""

    memory: Memory
    category: str
    match: Match | None = None  # None if it was chosen without a query
    pattern: Pattern | None = None
    confirmations: int = 1
    rivals: dict[str, str] = field(default_factory=dict)  # id to excerpt
    breakdown: dict[str, float] = field(default_factory=dict)
    covered: bool = False  # a better result is a pattern that keeps all its facts
    truncated: bool = False

    @property
    def score(self) -> float:
        return math.prod(self.breakdown.values())

    @property
    def from_others(self) -> bool:
        return self.pattern is not None and not self.pattern.shown.personal

    def times(self, name: str, factor: float) -> "Found":
        return replace(self, breakdown=self.breakdown | {name: factor})

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.memory.content.lower().split())


def rank(candidates: Sequence[Found], now: datetime, scope: str | None = None) -> list[Found]:
    """Order results. With a preferred scope, memories that have none keep their score."""
    weighed = [
        found.times("scope", SAME_SCOPE if found.memory.scope == scope else OTHER_SCOPE)
        if scope and found.memory.scope
        else found
        for found in scored(candidates, now)
    ]
    ordered = best_first(weighed)
    return best_first([_marked_down(found, ordered[:place]) for place, found in enumerate(ordered)])


def scored(candidates: Sequence[Found], now: datetime) -> list[Found]:
    """Score results, best first, each on its own merits."""
    return best_first([replace(found, breakdown=_factors(found, now)) for found in candidates])


def best_first(candidates: Sequence[Found]) -> list[Found]:
    return sorted(candidates, key=lambda found: -found.score)


def cosine(a: Found, b: Found) -> float | None:
    if a.match and b.match and a.match.vector is not None and b.match.vector is not None:
        return float(a.match.vector @ b.match.vector)
    return None


def _factors(found: Found, now: datetime) -> dict[str, float]:
    memory = found.memory
    # A lesson's date is its sender's claim, so it counts from when this machine got it or last used it.
    since = memory.last_retrieved if found.pattern else memory.created
    age = max(0.0, (now - since) / timedelta(days=RECENCY_DAYS))
    factors = {
        "relevance": found.match.relevance if found.match else 1.0,
        "strength": 1 - STRENGTH_WEIGHT * (1 - memory.strength),
        "recency": 1 - RECENCY_WEIGHT * (1 - math.exp(-age)),
        "outcomes": 1 + OUTCOME_WEIGHT * math.tanh((memory.outcome_positive - memory.outcome_negative) / 2),
        "locality": LOCALITY[found.category],
    }
    if memory.invalidated_by:
        factors["outdated"] = OUTDATED
    if found.pattern and found.pattern.harmful:
        factors["harmful"] = HARMFUL
    return factors


def _marked_down(found: Found, ahead: Sequence[Found]) -> Found:
    """What says much the same as a better result must not crowd the top."""
    if children := [better.memory for better in ahead if found.memory.id in better.memory.parents]:
        return replace(found.times("variety", REPEATS), covered=any(child.is_pattern for child in children))
    alike = [better for better in ahead if _resembles(found, better)]
    return found.times("variety", _variety(found, alike)) if alike else found


def _resembles(found: Found, better: Found) -> bool:
    if better.memory.id in found.rivals:
        return False
    if (closeness := cosine(found, better)) is not None:
        return closeness >= NEAR_COSINE
    return len(found.words & better.words) >= NEAR_OVERLAP * len(found.words | better.words)


def _variety(found: Found, alike: list[Found]) -> float:
    relation = compare(found.memory.content, alike[0].memory.content, cosine(found, alike[0])).relation
    if relation is Relation.DUPLICATE:
        return REPEATS
    return 1.0 if relation is Relation.CONFLICT else RESEMBLES ** min(len(alike), MAX_RESEMBLANCES)
