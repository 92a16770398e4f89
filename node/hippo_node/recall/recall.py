"""Explicit recall: whatever matches, from any stack, with the reasons for its rank."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from hippo_node.memory.lessons import attribution
from hippo_node.memory.reading import check_limit
from hippo_node.recall import wording
from hippo_node.recall.budget import MAX_CHARACTERS, characters, fit, tokens
from hippo_node.recall.finder import Filters, record_retrieval
from hippo_node.recall.ranking import Found
from hippo_node.services import recalling
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import check_size

_FROM_MEMORY = ("id", "content", "strength", "tags", "layer", "confidence", "state", "pinned", "created", "source")
_PROVENANCE = ("kind", "scope", "owner", "artifact_ref", "session")


@dataclass(frozen=True)
class Hit:
    id: str
    content: str
    strength: float
    tags: tuple[str, ...]
    layer: str
    confidence: str
    state: str
    pinned: bool
    created: datetime
    source: str
    kind: str
    scope: str | None
    owner: str | None
    artifact_ref: str | None
    session: str | None
    score: float
    tokens: int
    origin: str
    category: str
    author: str | None
    confirmations: int
    conflicts_with: list[str]
    truncated: bool
    bm25: float
    cosine: float | None
    breakdown: dict[str, float]
    reason: str

    @classmethod
    def of(cls, found: Found) -> "Hit":
        return cls(
            **{name: getattr(found.memory, name) for name in _FROM_MEMORY + _PROVENANCE},
            score=found.score,
            tokens=tokens(found.memory.content),
            origin="project" if found.category == "project" else "global",
            category=found.category,
            author=attribution(found.pattern.shown) if found.pattern else None,
            confirmations=found.confirmations,
            conflicts_with=list(found.rivals),
            truncated=found.truncated,
            bm25=found.match.keyword if found.match else 0.0,
            cosine=found.match.cosine if found.match else None,
            breakdown=found.breakdown,
            reason=wording.reason(found),
        )


@dataclass(frozen=True)
class Recollection:
    query: str
    budget: int
    total: int
    results: list[Hit]
    mode: str
    candidates: int
    text: str


def recall(
    call: Call,
    *,
    query: str,
    why: bool = False,
    archived: bool = False,
    superseded: bool = False,
    budget: int = 4000,
    limit: int = 10,
    reinforce: bool = True,
    scope: str | None = None,
    layer: str | None = None,
    as_of: datetime | None = None,
    prefer_scope: str | None = None,
    min_results: int = 0,
) -> Recollection:
    check_size("query", query)
    if not query.strip():
        raise InvalidInputError("The query is empty. Say what to look for, or run `hippo list`.")
    room = characters(check_limit(budget, "budget"))
    filters = Filters(
        scope, layer, archived, superseded, as_of, unadopted=True, prefer_scope=prefer_scope, cross_project=True
    )
    ranked, candidates = recalling.search(call, filters, query, check_limit(limit))
    render = partial(wording.listing, why=why)
    promised = fit(ranked[: check_limit(min_results)], MAX_CHARACTERS, render)
    shown = promised + fit(ranked[min_results:], max(0, room - sum(map(len, map(render, promised)))), render)
    if ranked and not shown:
        call.notice(f"There are matches, but none fits a budget of {budget} tokens. Raise --budget.")
    record_retrieval(call, shown, reinforce=reinforce and as_of is None)
    mode = "hybrid" if call.workspace.model.ready else "keyword"
    hits = [Hit.of(found) for found in shown]
    return Recollection(query, budget, len(hits), hits, mode, candidates, "".join(map(render, shown)))
