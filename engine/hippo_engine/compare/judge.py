"""Decides how two texts are related: rules say what a pair could be, and a fitted model says whether it is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from hippo_engine.compare import rules
from hippo_engine.compare.difference import Difference, Negation, difference, differing_middles
from hippo_engine.compare.odds import odds
from hippo_engine.compare.statement import read
from hippo_engine.embedding import Vector

Embed = Callable[[str], Vector | None]

CANDIDATE_COSINE = 0.5

_CONFLICT_ODDS = 0.5
_DUPLICATE_ODDS = 0.6
_ODDS_WITHOUT_MODEL = 0.7
_RECURRENCE_COSINE = 0.6
_LESSON_COSINE = 0.8
_LESSON_OVERLAP = 0.5
_SHORT_LESSON_TERMS = 5
_SHORT_LESSON_ODDS = 0.3
_MAX_CHARACTERS = 1000
_MAX_LESSON_CHARACTERS = 4096
# A shared "[12:30 worker]" makes two lines look alike and says nothing about either.
_LABEL = re.compile(r"\[[^\]]*\] ")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|\n")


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


_SAME_TEXT = Comparison(Relation.DUPLICATE, 1.0, "the same text")
_DISTINCT = Comparison(Relation.DISTINCT, 1.0, "each says its own thing")


def compare(a: str, b: str, cosine: float | None, *, embed: Embed | None = None) -> Comparison:
    """How two memories relate. `cosine` is that of their vectors; without it, only plain cases are caught."""
    a, b = sorted((a, b))
    if a.split() == b.split():
        return _SAME_TEXT
    if _extends(a, b) or _extends(b, a):
        return Comparison(Relation.DUPLICATE, 1.0, "one contains the other")
    if max(len(a), len(b)) > _MAX_CHARACTERS:
        return _compare_long(a, b)
    d = _difference(a, b)
    if d is None:
        return _DISTINCT
    return _compare_foreign(d) if d.a.foreign or d.b.foreign else _compare_english(d, cosine)


def fuller(a: str, b: str) -> bool:
    """Whether `a` is the one of two duplicates to keep. Of two different texts, exactly one is."""
    return _fullness(a) >= _fullness(b)


def same_lesson(a: str, b: str, cosine: float, *, embed: Embed | None = None) -> bool:
    """Whether two projects learned one thing, however freely each put it."""
    relation = compare(a, b, cosine).relation
    if relation in (Relation.DUPLICATE, Relation.CONFLICT):
        return relation is Relation.DUPLICATE
    if cosine < _LESSON_COSINE or max(len(a), len(b)) > _MAX_LESSON_CHARACTERS:
        return False
    d = _difference(*sorted((a, b)))
    if d is None or d.a.foreign or d.b.foreign:
        return False
    if d.overlap < _LESSON_OVERLAP or not rules.could_say_the_same(d):
        return False
    # In one short sentence every word counts. Longer lessons bring their own examples and asides.
    return len(d.shared) > _SHORT_LESSON_TERMS or odds(d, cosine).duplicate >= _SHORT_LESSON_ODDS


def _difference(a: str, b: str) -> Difference | None:
    if (label := _LABEL.match(a)) and b.startswith(label[0]):
        a, b = a[label.end() :], b[label.end() :]
    x, y = read(a), read(b)
    return None if x.keys.isdisjoint(y.keys) else difference(x, y)


def _extends(text: str, start: str) -> bool:
    """Whether the text is `start` and then a little more, in new sentences that take nothing back."""
    if not (text.startswith(start) and len(text) - len(start) <= min(len(start), _MAX_CHARACTERS)):
        return False
    rest = read(text[len(start) :])
    return _SENTENCE_BREAK.match(text, len(start)) is not None and not (rest.denials or rest.foreign)


def _compare_english(d: Difference, cosine: float | None) -> Comparison:
    # With no vectors, shared terms stand in for them, and the evidence must be stronger.
    closeness = 0.5 + d.overlap / 2 if cosine is None else cosine
    bar = _ODDS_WITHOUT_MODEL if cosine is None else 0
    reason, foldable = rules.disagreement(d), rules.could_fold(d)
    if reason and rules.plainly_disagree(d):
        return Comparison(Relation.CONFLICT, 1.0, reason)
    if foldable and not any(d.own) and d.negation is Negation.NONE:
        return Comparison(Relation.DUPLICATE, 1.0, "the same claim in other words")
    if reason or foldable:
        conflict, duplicate = odds(d, closeness)
        if reason and conflict >= max(_CONFLICT_ODDS, bar):
            return Comparison(Relation.CONFLICT, conflict, reason)
        if foldable and cosine is not None and duplicate >= _DUPLICATE_ODDS:
            return Comparison(Relation.DUPLICATE, duplicate, "the same claim in other words")
    if closeness >= _RECURRENCE_COSINE and rules.recurs(d):
        return Comparison(Relation.RECURRENCE, d.overlap, "the same thing happened again")
    return _DISTINCT


def _compare_foreign(d: Difference) -> Comparison:
    """Neither the lexicon nor the vectors mean anything here, so only a bare negation is recognised."""
    if d.negated and not any(d.own) and d.in_step and not (d.a.question or d.b.question):
        return Comparison(Relation.CONFLICT, 1.0, "one is negated")
    return _DISTINCT


def _compare_long(a: str, b: str) -> Comparison:
    """A vector covers only the start of a long text, so these are judged by the one passage where they differ."""
    left, right = differing_middles(*(tuple(filter(None, _SENTENCE_BREAK.split(text))) for text in (a, b)))
    passages = " ".join(left), " ".join(right)
    if max(map(len, passages)) > _MAX_CHARACTERS:
        return _DISTINCT
    return compare(*passages, None)


def _fullness(text: str) -> tuple[int, int, int, str]:
    statement = read(text)
    return len({term.key for term in statement.terms if term.exact}), len(statement.keys), len(text), text
