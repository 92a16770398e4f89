"""How two statements differ. Every field is the same whichever comes first, or is a pair."""

from collections.abc import Mapping
from dataclasses import dataclass

from hippo_engine.compare.statement import Order, Role, Statement, Term
from hippo_engine.compare.tokens import Kind

Sides = tuple[list[Term], list[Term]]


@dataclass(frozen=True, slots=True)
class Difference:
    a: Statement
    b: Statement
    shared: frozenset[str]
    own: Sides  # the terms that the other side lacks
    negated: frozenset[str]  # shared terms that one side affirms and the other denies
    negated_condition: bool
    reversed: bool

    @property
    def overlap(self) -> float:
        return 2 * len(self.shared) / (len(self.a.keys) + len(self.b.keys))

    def own_in(self, *roles: Role) -> Sides:
        return [t for t in self.own[0] if t.role in roles], [t for t in self.own[1] if t.role in roles]

    def own_facts(self) -> Sides:
        return [t for t in self.own[0] if t.exact], [t for t in self.own[1] if t.exact]

    def own_numbers(self) -> Sides:
        return [t for t in self.own[0] if t.kind is Kind.NUMBER], [t for t in self.own[1] if t.kind is Kind.NUMBER]

    def rivals(self, families: Mapping[str, frozenset[int]]) -> tuple[Term, Term] | None:
        """A term of each side's own from one family."""
        left, right = ([term for term in side if term.key in families] for side in self.own)
        return next(((x, y) for x in left for y in right if families[x.key] & families[y.key]), None)


def difference(a: Statement, b: Statement) -> Difference:
    shared = a.keys & b.keys
    denied = _denied_only_by(a, b), _denied_only_by(b, a)
    if not all(denied):
        denied = _without_topics(denied[0], a, b), _without_topics(denied[1], b, a)
    keys = {term.key for side in denied for term in side}
    conditions = [{term.key for term in side.terms if term.role is Role.CONDITION} for side in (a, b)]
    negated = keys - (conditions[0] & conditions[1])
    if a.denials % 2 == b.denials % 2:
        # "Loading X leaves Y unchanged" and "Y does not change when loading X" cut their clauses differently.
        negated -= conditions[0] | conditions[1]
    return Difference(
        a=a,
        b=b,
        shared=shared,
        own=(_own(a, shared), _own(b, shared)),
        negated=frozenset(negated),
        negated_condition=not negated and bool(keys & conditions[0] & conditions[1]),
        reversed=any(_opposed(x, y) for x in a.orders for y in b.orders if x.link == y.link),
    )


def _own(statement: Statement, shared: frozenset[str]) -> list[Term]:
    return list({term.key: term for term in statement.terms if term.key not in shared}.values())


def _denied_only_by(one: Statement, other: Statement) -> list[Term]:
    return [t for t in one.terms if t.key in other.affirmed and t.key not in other.denied and t.key not in one.affirmed]


def _without_topics(terms: list[Term], one: Statement, other: Statement) -> list[Term]:
    """The subject of a denial is not in dispute if the other side makes that denial too, as "it has no timeout"."""
    agreed = {t.clause for t in one.terms if t.key in other.denied and t.key not in other.affirmed}
    return [term for term in terms if term.role is not Role.SUBJECT or term.clause not in agreed]


def _opposed(x: Order, y: Order) -> bool:
    either_side = (x.first & x.second) | (y.first & y.second)
    return bool((x.first & y.second) - either_side and (x.second & y.first) - either_side)
