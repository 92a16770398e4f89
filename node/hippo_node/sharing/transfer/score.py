"""Weighs what the text says together with the evidence around it."""

import math
from dataclasses import dataclass

from hippo_engine.embedding import Vector
from hippo_engine.logistic import probability
from hippo_node.sharing.transfer.features import Surroundings
from hippo_node.sharing.transfer.wording import judge

SHARE_THRESHOLD = 0.6

# In log-odds, where the threshold is 0.41. These are set by judgement, not fitted: no public data has such evidence.
ERROR = 0.3
FROM_COMMIT = -1.0
FOUND_ELSEWHERE = 2.0  # times log(1 + projects)
DECLARED_AT_LEAST = 2.0
HELP = 0.4
MOST_HELP = 1.2  # a local fact helps at home too, so help alone must not carry it out
HARM_IN_HELPS = 2
HARMFUL_STARTS_AT_MOST = 1.0

_NO_DOUBT = "it does not seem tied to this project"
_NO_REASON = "it is not clear that it would hold in other projects"


@dataclass(frozen=True)
class Evidence:
    declared: str | None = None  # the writer's own word: "universal" or "local"
    error: bool = False
    from_commit: bool = False
    found_elsewhere: int = 0  # other projects that learned the same lesson independently
    helped: int = 0
    harmed: int = 0


@dataclass(frozen=True)
class Transfer:
    score: float  # 0 to 1
    # Why it may hold elsewhere, and why it may not. Each has at least one, and is as private as the text it quotes.
    reasons: tuple[str, ...]
    doubts: tuple[str, ...]
    strong: bool  # it reaches the threshold, and its writer or another project speaks for it


def transfer_score(text: str, vector: Vector | None, surroundings: Surroundings, evidence: Evidence) -> Transfer:
    """How likely the text is to hold in an unrelated project. `vector` is its embedding, or None with no model."""
    if evidence.declared == "local":
        return Transfer(0.0, (_NO_DOUBT,), ("the writer marked it local",), strong=False)

    verdict = judge(text, vector, surroundings)
    log_odds, reasons, doubts = verdict.log_odds, list(verdict.reasons), list(verdict.doubts)
    if evidence.error:
        log_odds += ERROR
        reasons.append("it was learned from an error")
    if evidence.from_commit:
        log_odds += FROM_COMMIT
        doubts.append("it comes from a commit, and those are mostly about their own project")
    if others := evidence.found_elsewhere:
        log_odds += FOUND_ELSEWHERE * math.log1p(others)
        reasons.insert(0, f"it was learned independently in {others} other project{'s' * (others > 1)}")
    if evidence.declared == "universal":
        if log_odds < DECLARED_AT_LEAST:
            log_odds, reasons = DECLARED_AT_LEAST, []
        reasons.insert(0, "the writer marked it universal")

    balance = evidence.helped - HARM_IN_HELPS * evidence.harmed
    if balance > 0:
        log_odds += min(HELP * balance, MOST_HELP)
        reasons.append(f"it has helped {_times(evidence.helped)}")
    elif balance < 0:
        log_odds = min(log_odds, HARMFUL_STARTS_AT_MOST) + balance
        doubts.insert(0, f"it has misled {_times(evidence.harmed)}")

    score = probability(log_odds)
    supported = evidence.declared == "universal" or evidence.found_elsewhere > 0
    strong = supported and score >= SHARE_THRESHOLD
    return Transfer(score, tuple(reasons or [_NO_DOUBT]), tuple(doubts or [_NO_REASON]), strong)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
