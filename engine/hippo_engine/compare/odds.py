"""The fitted part of the comparison: a logistic model over a few features. `fit/pairs.py` writes its weights."""

import json
import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from hippo_engine.compare import lexicon
from hippo_engine.compare.clauses import Role
from hippo_engine.compare.difference import Difference

WEIGHTS = files(__package__) / "weights.json"


class Odds(NamedTuple):
    """Two probabilities. What is left of 1 is that both statements hold and each says its own thing."""

    conflict: float
    duplicate: float


def odds(d: Difference, cosine: float) -> Odds:
    present = [(name, value) for name, value in features(d, cosine).items() if value]
    conflict, duplicate = (
        math.exp(sum(weights[name] * value for name, value in present) + weights["bias"])
        for weights in map(_weights().__getitem__, Odds._fields)
    )
    total = 1 + conflict + duplicate
    return Odds(conflict / total, duplicate / total)


def features(d: Difference, cosine: float) -> dict[str, float]:
    """Each is the same whichever text comes first. The factors even out their spread for the fit's penalty."""
    fewer, more = d.own_counts
    subject_a, subject_b = ({term.key for term in side.terms if term.role is Role.SUBJECT} for side in (d.a, d.b))
    found: dict[str, float] = {
        "cosine": 5 * cosine,
        "overlap": 3 * d.overlap,
        "fewer_own_terms": math.log1p(fewer),
        "more_own_terms": math.log1p(more),
        "contained": fewer == 0,
        "covered": d.covered,
        "in_step": d.in_step,
        "substitution": d.in_step and fewer > 0,
        "same_subject": bool(subject_a) and subject_a == subject_b,
        "only_the_value": all(d.own) and d.own == d.own_in(Role.VALUE),
        "additive": d.a.additive and d.b.additive and fewer > 0,
        "negated": d.negated,
        "negated_and_contained": d.negated and fewer == 0,
        "negated_elsewhere": d.negated and all(d.own_in(Role.SUBJECT, Role.PLACE, Role.CONDITION)),
        "odd_denials": (d.a.denials - d.b.denials) % 2,
        "can_and_always": d.contrast is not None and "always" in d.contrast,
        "reversed": d.reversed,
        "opposites": d.opposites is not None,
        "rival_scopes": d.rivals(lexicon.SCOPES) is not None,
    }
    groups = {role.name.lower(): d.own_in(role) for role in Role}
    groups |= {"number": d.own_numbers(), "fact": d.own_facts()}
    for name, sides in groups.items():
        found[f"{name}_on_both_sides"] = all(sides)
        found[f"{name}_on_one_side"] = any(sides) and not all(sides)
    return found


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
