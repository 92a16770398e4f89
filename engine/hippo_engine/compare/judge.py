"""Decides how two texts are related."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from hippo_engine.compare.difference import difference
from hippo_engine.compare.statement import Role, read
from hippo_engine.embedding import Vector

Embed = Callable[[str], Vector | None]

CANDIDATE_COSINE = 0.6


class Relation(Enum):
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    RECURRENCE = "recurrence"
    DISTINCT = "distinct"


@dataclass(frozen=True, slots=True)
class Comparison:
    relation: Relation
    score: float
    reason: str


def compare(a: str, b: str, cosine: float | None, *, embed: Embed | None = None) -> Comparison:
    x, y = map(read, sorted((a, b)))
    if x.keys & y.keys and max(len(x.terms), len(y.terms)) < 100:
        d = difference(x, y)
        if not any(d.own):
            if d.negated or d.reversed:
                return Comparison(Relation.CONFLICT, 1, "one is negated" if d.negated else "the order is reversed")
            if not (x.foreign or d.negated_condition):
                return Comparison(Relation.DUPLICATE, 1, "the same terms")
        elif x.event and y.event:
            if d.overlap > 0.7 and not d.negated and not any(d.own_in(Role.VALUE, Role.VERB)):
                return Comparison(Relation.RECURRENCE, d.overlap, "the same thing happened")
        elif d.own == d.own_numbers() == d.own_in(Role.VALUE) and all(d.own):
            return Comparison(Relation.CONFLICT, 1, f"different values: {d.own[0][0].text} and {d.own[1][0].text}")
    return Comparison(Relation.DISTINCT, 1, "they say different things")


def fuller(a: str, b: str) -> bool:
    return (len(read(a).keys), len(a), a) >= (len(read(b).keys), len(b), b)


def same_lesson(a: str, b: str, cosine: float, *, embed: Embed | None = None) -> bool:
    x, y = read(a), read(b)
    if x.foreign or y.foreign or not x.keys & y.keys:
        return a == b
    d = difference(x, y)
    return cosine > 0.8 and d.overlap > 0.6 and not (d.negated or d.reversed or all(d.own_facts()))
