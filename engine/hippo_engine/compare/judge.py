"""The fitted part of the comparison: a logistic model over a few features. `fit/pairs.py` writes its weights."""

import math
import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from hippo_engine.compare import rules
from hippo_engine.compare.clauses import Role
from hippo_engine.compare.difference import Difference, Negation, common_start, difference, differing_middles, overlap
from hippo_engine.compare.statement import read
from hippo_engine.compare.tokens import Kind
from hippo_engine.logistic import load_weights, log_odds

WEIGHTS = Path(__file__).with_name("weights.json")

CANDIDATE_COSINE = 0.5

_LEAST_OVERLAP = 0.4  # most neighbours share less, and need no closer look
_CONFLICT_ODDS = 0.5
_DUPLICATE_ODDS = 0.7
_RECURRENCE_CLOSENESS = 0.6
_LESSON_COSINE = 0.75
_MAX_CHARACTERS = 1000
_MAX_LESSON_CHARACTERS = 4096
# A shared "[12:30 worker]" makes two lines look alike and says nothing about either.
_LOG_PREFIX = re.compile(r"\[[^\]]*\] ")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|\n")


class Odds(NamedTuple):
    """Two probabilities. What is left of 1 is that both statements hold and each says its own thing."""

    conflict: float
    duplicate: float


def odds(d: Difference, cosine: float) -> Odds:
    signs = features(d, cosine)
    conflict, duplicate = (math.exp(log_odds(load_weights(WEIGHTS)[name], signs)) for name in Odds._fields)
    total = 1 + conflict + duplicate
    return Odds(conflict / total, duplicate / total)


def features(d: Difference, cosine: float) -> dict[str, float]:
    """Return the fitted model's inputs.

    Each is the same whichever text comes first. The factors even out their spread for the fit's penalty.
    """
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


class Relation(Enum):
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    RECURRENCE = "recurrence"  # separate episodes of one phenomenon
    DISTINCT = "distinct"


@dataclass(frozen=True, slots=True)
class Comparison:
    relation: Relation
    score: float  # from 0 to 1: how strong the evidence for the relation is
    reason: str


_REWORDED = "the same claim in other words"
_SAME_TEXT = Comparison(Relation.DUPLICATE, 1.0, "the same text")
_DISTINCT = Comparison(Relation.DISTINCT, 1.0, "each says its own thing")


def compare(a: str, b: str, cosine: float | None) -> Comparison:
    """How two memories relate. `cosine` is that of their vectors; without it, only plain cases are caught."""
    a, b = sorted((a, b))
    if a.removesuffix(".").split() == b.removesuffix(".").split():
        return _SAME_TEXT
    if _extends(a, b) or _extends(b, a):
        return Comparison(Relation.DUPLICATE, 1.0, "one contains the other")
    if max(len(a), len(b)) > _MAX_CHARACTERS:
        # A vector covers only the start of a long text, so it says nothing about the passage that differs.
        passages = _passages(a, b)
        return compare(*passages, None) if max(map(len, passages)) <= _MAX_CHARACTERS else _DISTINCT
    d = _difference(a, b)
    if d is None:
        return _DISTINCT
    return _compare_foreign(d) if d.a.foreign or d.b.foreign else _compare_english(d, cosine)


def fuller(a: str, b: str) -> bool:
    """Whether `a` is the one of two duplicates to keep. Of two different texts, exactly one is."""
    passages = _passages(a, b) if max(len(a), len(b)) > _MAX_CHARACTERS else (a, b)
    left, right = difference(*(read(passage[:_MAX_CHARACTERS]) for passage in passages)).own_specifics()
    return (len(left), len(a), a) >= (len(right), len(b), b)


def same_lesson(a: str, b: str, cosine: float) -> bool:
    """Whether two projects learned one thing, in whatever order and at whatever length each put it."""
    relation = compare(a, b, cosine).relation
    if relation in (Relation.DUPLICATE, Relation.CONFLICT):
        return relation is Relation.DUPLICATE
    if cosine < _LESSON_COSINE or max(len(a), len(b)) > _MAX_LESSON_CHARACTERS:
        return False
    d = _difference(*sorted((a, b)))
    if d is None or d.a.foreign or d.b.foreign:
        return False
    return rules.could_teach_the_same(d) and odds(d, cosine).conflict < _CONFLICT_ODDS


def _difference(a: str, b: str) -> Difference | None:
    if (prefix := _LOG_PREFIX.match(a)) and b.startswith(prefix[0]):
        a, b = a[prefix.end() :], b[prefix.end() :]
    x, y = read(a), read(b)
    return difference(x, y) if overlap(x, y) >= _LEAST_OVERLAP else None


def _extends(text: str, start: str) -> bool:
    """Whether the text is `start` and then a little more, in new sentences that take nothing back."""
    if not (text.startswith(start) and len(text) - len(start) <= min(len(start), _MAX_CHARACTERS)):
        return False
    rest = read(text[len(start) :])
    return _SENTENCE_BREAK.match(text, len(start)) is not None and not (rest.denials or rest.foreign)


def _compare_english(d: Difference, cosine: float | None) -> Comparison:
    reason, foldable = rules.disagreement(d), rules.could_fold(d)
    if reason and rules.plainly_disagree(d):
        return Comparison(Relation.CONFLICT, 1.0, reason)
    if foldable and not any(d.own) and d.negation is Negation.NONE:
        return Comparison(Relation.DUPLICATE, 1.0, _REWORDED)
    if cosine is not None and (reason or foldable):
        conflict, duplicate = odds(d, cosine)
        if reason and conflict >= _CONFLICT_ODDS:
            return Comparison(Relation.CONFLICT, conflict, reason)
        if foldable and duplicate >= _DUPLICATE_ODDS:
            return Comparison(Relation.DUPLICATE, duplicate, _REWORDED)
    if (d.overlap if cosine is None else cosine) >= _RECURRENCE_CLOSENESS and rules.recurs(d):
        return Comparison(Relation.RECURRENCE, d.overlap, "the same thing happened again")
    return _DISTINCT


def _compare_foreign(d: Difference) -> Comparison:
    """Compare two texts that are not in English.

    Neither the lexicon nor the vectors mean anything here, so only a bare negation is recognised.
    """
    if d.negated and not any(d.own) and d.in_step and not (d.a.question or d.b.question):
        return Comparison(Relation.CONFLICT, 1.0, "one is negated")
    return _DISTINCT


def _passages(a: str, b: str) -> tuple[str, str]:
    """Cut each text from the first sentence or line where the two differ to the last."""
    left, right = differing_middles(*(tuple(filter(None, _SENTENCE_BREAK.split(text))) for text in (a, b)))
    return " ".join(left), " ".join(right)
