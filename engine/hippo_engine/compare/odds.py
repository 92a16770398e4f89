"""The fitted part of the comparison: a logistic model over a few features. `fit/pairs.py` writes its weights."""

import json
import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from hippo_engine.compare.clauses import Role
from hippo_engine.compare.difference import Difference, common_start, differing_middles
from hippo_engine.compare.tokens import Kind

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
    a, b = d.a.forms, d.b.forms
    fewer = d.own_counts[0]
    new_openings = sum(side.terms[0].key not in d.shared for side in (d.a, d.b) if side.terms)
    shared_facts = [term for term in d.a.terms if term.exact and term.key in d.shared]
    return {
        "cosine": 5 * cosine,
        "fewer_own_terms": math.log1p(fewer),
        "own_specifics": math.log1p(max(map(len, d.own_specifics()))),
        "contained": fewer == 0,
        "covered": d.covered,
        "same_start": 2 * common_start(a, b) / max(1, min(len(a), len(b))),
        "edited": 2 * max(map(len, differing_middles(a, b))) / max(1, len(a), len(b)),
        "one_opens_differently": new_openings >= 1,
        "both_open_differently": new_openings == 2,
        "different_subjects": all(d.own_in(Role.SUBJECT)),
        "same_facts": bool(shared_facts) and not any(d.own_facts()),
        "same_numbers": any(term.kind is Kind.NUMBER for term in shared_facts) and not any(d.own_numbers()),
        "negated_and_contained": d.negated and fewer == 0,
        "reversed": d.reversed,
        "opposites": d.opposites is not None,
        "contrast": d.contrast is not None,
        "two_events": d.a.event and d.b.event,
    }


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights
