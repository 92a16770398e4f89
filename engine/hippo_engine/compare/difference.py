"""How two statements differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from hippo_engine.compare import lexicon
from hippo_engine.compare.clauses import Role
from hippo_engine.compare.statement import Order, Statement, Term
from hippo_engine.compare.tokens import Kind

Words = tuple[str, ...]
Sides = tuple[list[Term], list[Term]]

_ROOT_LETTERS = 5


class Negation(Enum):
    """Whether one side affirms a term that the other denies."""

    NONE = auto()
    CONDITION = auto()  # only within "if" or "when", so the two cover different cases
    DOUBTFUL = auto()  # both deny as often, so their clauses may just be cut differently
    CLEAR = auto()


@dataclass(frozen=True, slots=True)
class Difference:
    a: Statement
    b: Statement
    shared: frozenset[str]
    own: Sides  # the terms that the other side lacks
    negation: Negation
    reversed: bool  # "A before B" and "B before A"
    contrast: tuple[str, str] | None  # filler that matters here, as "can" and "always"
    opposites: tuple[Term, Term] | None  # two choices for one setting, or a word and its negative
    in_step: bool  # the shared terms come in the same order

    @property
    def overlap(self) -> float:
        return overlap(self.a, self.b)

    @property
    def own_counts(self) -> tuple[int, int]:
        """The smaller first."""
        left, right = map(len, self.own)
        return min(left, right), max(left, right)

    @property
    def negated(self) -> bool:
        return self.negation is Negation.CLEAR

    @property
    def covered(self) -> bool:
        """Whether one side says nothing specific that the other does not."""
        return not all(self.own_specifics())

    def own_specifics(self) -> Sides:
        """Return each side's own words, without light words, and without those that the other side has in another form,
        as "compare, comparison".
        """
        return _specifics(self.own[0], self.b), _specifics(self.own[1], self.a)

    def own_in(self, *roles: Role) -> Sides:
        return [t for t in self.own[0] if t.role in roles], [t for t in self.own[1] if t.role in roles]

    def own_facts(self) -> Sides:
        return [t for t in self.own[0] if t.exact], [t for t in self.own[1] if t.exact]

    def own_numbers(self) -> Sides:
        return [t for t in self.own[0] if t.kind is Kind.NUMBER], [t for t in self.own[1] if t.kind is Kind.NUMBER]

    def rivals(self, families: Mapping[str, frozenset[int]]) -> tuple[Term, Term] | None:
        """A term of each side's own from one family."""
        return _rivals(self.own, families)


def difference(a: Statement, b: Statement) -> Difference:
    shared = a.keys & b.keys
    own = _own(a, shared), _own(b, shared)
    opposites = _rivals(own, lexicon.CHOICES) or _word_and_negative(own)
    in_step = _skeleton(a, shared) == _skeleton(b, shared)
    return Difference(
        a=a,
        b=b,
        shared=shared,
        own=own,
        opposites=opposites if opposites and opposites[0].denied == opposites[1].denied else None,
        negation=_negation(a, b),
        reversed=any(_crossed(x, y) for x in a.orders for y in b.orders if x.link == y.link),
        contrast=_contrast(a, b) if in_step else None,
        in_step=in_step,
    )


def overlap(a: Statement, b: Statement) -> float:
    """The share of all their terms that the two have in common."""
    return 2 * len(a.keys & b.keys) / max(1, len(a.keys) + len(b.keys))


def differing_middles(a: Words, b: Words) -> tuple[Words, Words]:
    """What remains of each without the start and the end that both have."""
    start = common_start(a, b)
    end = common_start(a[start:][::-1], b[start:][::-1])
    return a[start : len(a) - end], b[start : len(b) - end]


def _own(statement: Statement, shared: frozenset[str]) -> list[Term]:
    return list({term.key: term for term in statement.terms if term.key not in shared}.values())


def _specifics(own: list[Term], other: Statement) -> list[Term]:
    roots = {term.key[:_ROOT_LETTERS] for term in other.terms}
    return [term for term in own if term.exact or not (term.light or term.key[:_ROOT_LETTERS] in roots)]


def _skeleton(statement: Statement, shared: frozenset[str]) -> list[str]:
    return list(dict.fromkeys(term.key for term in statement.terms if term.key in shared))


def _negation(a: Statement, b: Statement) -> Negation:
    denied = _denied_only_by(a, b), _denied_only_by(b, a)
    if any(denied) and not all(denied):
        denied = _without_topics(denied[0], a, b), _without_topics(denied[1], b, a)
    keys = {term.key for side in denied for term in side}
    if not keys:
        return Negation.NONE
    left, right = ({term.key for term in side.terms if term.role is Role.CONDITION} for side in (a, b))
    if keys <= left & right or (keys & left & right and abs(a.denials - b.denials) == 2):
        return Negation.CONDITION  # "if not Y, do X" or "if not Y, do not X", against "if Y, do X"
    if ("without" in a.forms) != ("without" in b.forms) and (a if "without" in a.forms else b).denials > 1:
        return Negation.CONDITION  # "never deploy without tests" does not forbid deploying
    if a.denials != b.denials or all(denied):
        return Negation.CLEAR
    # "Loading X leaves Y unchanged" says what "Y does not change when loading X" does.
    return Negation.NONE if keys <= left | right else Negation.DOUBTFUL


def _denied_only_by(one: Statement, other: Statement) -> list[Term]:
    return [t for t in one.terms if t.key in other.affirmed and t.key not in other.denied and t.key not in one.affirmed]


def _without_topics(terms: list[Term], one: Statement, other: Statement) -> list[Term]:
    """Drop the terms that only name a shared topic.

    The subject of a denial is not in dispute if the other side makes that denial too, as "it has no timeout".
    """
    agreed = {t.clause for t in one.terms if t.key in other.denied and t.key not in other.affirmed}
    return [term for term in terms if term.role is not Role.SUBJECT or term.clause not in agreed]


def _rivals(own: Sides, families: Mapping[str, frozenset[int]]) -> tuple[Term, Term] | None:
    left, right = ([term for term in side if term.key in families] for side in own)
    return next(((x, y) for x in left for y in right if families[x.key] & families[y.key]), None)


def _word_and_negative(own: Sides) -> tuple[Term, Term] | None:
    """Find a word and its negative, such as "valid" and "invalid"."""
    for one, other in (own, own[::-1]):
        words = {term.key: term for term in other}
        for term in one:
            if term.key.startswith(lexicon.NEGATIVE_PREFIXES):
                for prefix in lexicon.NEGATIVE_PREFIXES:
                    if word := words.get(term.key.removeprefix(prefix)):
                        return word, term
    return None


def common_start(a: Words, b: Words) -> int:
    return next((index for index, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _contrast(a: Statement, b: Statement) -> tuple[str, str] | None:
    only_a, only_b = set(a.forms).difference(b.forms), set(b.forms).difference(a.forms)
    for one, other in lexicon.CONTRASTS:
        for left, right in ((only_a & one, only_b & other), (only_a & other, only_b & one)):
            if left and right:
                return min(left), min(right)
    return None


def _crossed(x: Order, y: Order) -> bool:
    """Whether terms went over to the other side in both directions."""
    either_side = (x.first & x.second) | (y.first & y.second)
    return bool((x.first & y.second) - either_side and (x.second & y.first) - either_side)
