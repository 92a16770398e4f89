"""A shallow reading of one text: its terms, what each is doing there, and whether it is denied."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from hippo_engine.compare import lexicon
from hippo_engine.compare.clauses import Clause, Role, disambiguated, split_clauses
from hippo_engine.compare.tokens import SENTENCE_ENDS, Kind, Token, tokenize
from hippo_engine.words.stems import stem


class Term(NamedTuple):
    key: str  # shared with its inflections, synonyms and opposites
    text: str
    kind: Kind
    role: Role
    clause: int
    cause: bool  # its clause gives a reason
    denied: bool  # its clause holds an odd number of negations and opposites

    @property
    def exact(self) -> bool:
        """Whether it is a fact that no rewording could stand for."""
        return self.kind is not Kind.WORD or self.key in lexicon.FACTS

    @property
    def light(self) -> bool:
        """Whether it says so little that a rewording may do without it."""
        return self.kind is Kind.WORD and self.key in lexicon.LIGHT


class Order(NamedTuple):
    """Two things that cannot change places: "A before B", "A to B", "A calls B"."""

    link: str
    first: frozenset[str]
    second: frozenset[str]


@dataclass(frozen=True, slots=True)
class Statement:
    terms: tuple[Term, ...]
    keys: frozenset[str]
    affirmed: frozenset[str]
    denied: frozenset[str]
    forms: tuple[str, ...]  # every word, filler included
    orders: frozenset[Order]
    sentences: int
    denials: int  # negations and opposites, wherever they stand
    additive: bool  # its verb can take many objects at once
    event: bool  # it tells what happened once, not how things are
    episode: bool  # something happened, or goes wrong
    troubles: frozenset[str]  # the keys of its words for going wrong
    question: bool
    foreign: bool


_DIRECTIONS = frozenset({"to", "into", "over", "than"})
_PREPOSITIONS = frozenset({"with", "on", "in", "from", "to", "for", "after"})
_EARLIER = frozenset({"before", "prior+to", "ahead+of", "then"})
_ORDER_REACH = 6  # in words, to either side
_DIRECTION_REACH = 3
_LONGEST_CACHED = 1000


def read(text: str) -> Statement:
    """Sleep reads each text many times, so short ones are cached."""
    return read_cached(text) if len(text) <= _LONGEST_CACHED else _read(text)


def _read(text: str) -> Statement:
    tokens = tokenize(text)
    sentences = list(map(disambiguated, _sentences(tokens)))
    clauses = [clause for sentence in sentences for clause in split_clauses(sentence)]
    terms = [
        Term(key, token.text, token.kind, role, number, clause.cause, clause.denied)
        for number, clause in enumerate(clauses)
        for key, token, role in clause.parts
    ]
    orders = [*chain(*map(_sequence, sentences)), *chain(*map(_directions, clauses))]
    forms = tuple(token.form for token in tokens if token.kind is not Kind.MARK)
    verbs = [clause.verbs for clause in clauses if clause.main and clause.verbs]
    verbs = [verb for verb in verbs if not _is_milestone(verb)]
    is_report = [token.form for token in tokens[:2]] == ["error", ":"]
    happened = is_report or any(lexicon.is_past(verb[0]) for verb in verbs) or not lexicon.MOMENTS.isdisjoint(forms)
    troubles = frozenset(token.key for token in tokens if stem(token.form) in lexicon.TROUBLES)
    return Statement(
        terms=tuple(terms),
        keys=frozenset(term.key for term in terms),
        affirmed=frozenset(term.key for term in terms if not term.denied),
        denied=frozenset(term.key for term in terms if term.denied),
        forms=forms,
        orders=frozenset(order for order in orders if order.first and order.second),
        sentences=sum(clause.main for clause in clauses),
        denials=sum(token.opposite or token.form in lexicon.NEGATORS for token in tokens),
        additive=any(stem(form) in lexicon.ADDITIVE for form in chain(*verbs)),
        event=happened or _announces_a_change(tokens),
        episode=happened or bool(troubles),
        troubles=troubles,
        question=any(token.form == "?" for token in tokens),
        foreign=any(token.kind is Kind.FOREIGN for token in tokens),
    )


read_cached = lru_cache(maxsize=8192)(_read)  # about 4 KB each, which an idle node gives back


def _is_milestone(verb: list[str]) -> bool:
    return verb[2:] == ["in"] and verb[1] in lexicon.MILESTONES


def _announces_a_change(tokens: list[Token]) -> bool:
    """Whether a sentence announces a change, as a commit subject does: "Fix ..." or "parser: fix ...", but not
    "Releases go out on Monday".
    """
    opening = tokens[2:3] if len(tokens) > 1 and tokens[1].form == ":" else tokens[:1]
    return any(stem(token.form) in lexicon.CHANGES and not token.form.endswith("s") for token in opening)


def _keys(tokens: list[Token]) -> frozenset[str]:
    return frozenset(token.key for token in tokens if token.key)


def _sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for index, token in enumerate(tokens):
        if token.form in SENTENCE_ENDS:
            yield tokens[start:index]
            start = index + 1
    yield tokens[start:]


def _sequence(sentence: list[Token]) -> Iterator[Order]:
    """What comes before what, however it is put: "A before B", "B after A", "After A, B"."""
    for index, token in enumerate(sentence):
        if token.form in _EARLIER or token.form == "after":
            left = sentence[max(0, index - _ORDER_REACH) : index]
            right = sentence[index + 1 : index + 1 + 2 * _ORDER_REACH]
            if not left:
                comma = next((at for at, later in enumerate(right) if later.form == ","), len(right))
                left, right = right[comma:], right[:comma]
            first, second = (right, left) if token.form == "after" else (left, right)
            yield Order("before", _keys(first), _keys(second))


def _directions(clause: Clause) -> Iterator[Order]:
    tokens = clause.tokens
    for index, token in enumerate(tokens):
        following = tokens[index + 1].form if index + 1 < len(tokens) else ""
        passive = following == "by"
        if token.form in _DIRECTIONS or (token.key and (passive or index == clause.verb)):
            reach = _ORDER_REACH if token.key else _DIRECTION_REACH
            left = _keys(tokens[max(0, index - reach) : index])
            right = _keys(tokens[index + 1 : index + 1 + reach])
            link = token.key or token.form
            if token.key and following in _PREPOSITIONS:
                link += following  # "A broke B" and "B broke with A" agree
            yield Order(link, right, left) if passive else Order(link, left, right)
