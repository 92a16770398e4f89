"""A shallow reading of one text: its terms, what each is doing there, and whether it is denied."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from hippo_engine.compare import lexicon
from hippo_engine.compare.tokens import SENTENCE_ENDS, Kind, Token, tokenize


class Role(Enum):
    """In "The cache keeps pages in Redis for guests": cache, keeps, pages, Redis, guests."""

    SUBJECT = auto()
    VERB = auto()
    VALUE = auto()
    PLACE = auto()
    CONDITION = auto()


class Term(NamedTuple):
    key: str  # shared with its inflections, synonyms and opposites
    text: str
    kind: Kind
    role: Role
    clause: int
    denied: bool  # its clause holds an odd number of negations and opposites

    @property
    def exact(self) -> bool:
        """Whether it is a fact that no rewording could stand for."""
        return self.kind is not Kind.WORD or self.key in lexicon.CHOICES or self.key in lexicon.SCOPES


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
    orders: tuple[Order, ...]
    denials: int
    event: bool  # it tells what happened once, not how things are
    trouble: bool
    question: bool
    foreign: bool


_PLACES = frozenset({"in", "on", "at", "inside", "within", "under", "from"})
_PURPOSES = frozenset({"for", "during", "per", "before", "after"})
_DIRECTIONS = frozenset({"to", "into", "over", "than"})
_EARLIER = frozenset({"before", "prior+to", "ahead+of", "then"})
_ORDER_REACH = 6
_SHORT_TEXT = 1000


def read(text: str) -> Statement:
    """Sleep reads each text many times. Two caches bound the memory that takes, whatever the sizes."""
    return _read_short(text) if len(text) <= _SHORT_TEXT else _read_long(text)


def _read(text: str) -> Statement:
    tokens = tokenize(text)
    terms: list[Term] = []
    orders: list[Order] = []
    denials = 0
    event = bool(tokens) and tokens[0].form in lexicon.CHANGES
    for sentence in _sentences(tokens):
        orders += _sequence(sentence)
        for number, clause in enumerate(_clauses(sentence)):
            verb = _verb(clause)
            denied = sum(map(_denies, clause)) % 2 == 1
            # A later clause with no verb goes on with the claim: "Use pnpm, not npm".
            roles = _roles(clause, -1 if verb is None and number else verb)
            found = [
                Term(key, token.text, token.kind, role, len(terms), denied)
                for token, role in zip(clause, roles, strict=True)
                if (key := _key(token))
            ]
            terms += found or ([Term("not", "not", Kind.LITERAL, Role.VALUE, len(terms), True)] if denied else [])
            orders += _directions(clause, verb)
            denials += denied
            event |= verb is not None and number == 0 and _is_past(clause[verb].form)
    forms = tuple(token.form for token in tokens if token.kind is not Kind.MARK)
    return Statement(
        terms=tuple(terms),
        keys=frozenset(term.key for term in terms),
        affirmed=frozenset(term.key for term in terms if not term.denied),
        denied=frozenset(term.key for term in terms if term.denied),
        forms=forms,
        orders=tuple(order for order in orders if order.first and order.second),
        denials=denials,
        event=event or not lexicon.MOMENTS.isdisjoint(forms),
        trouble=any(lexicon.stem(form) in lexicon.TROUBLES or form in ("timed+out", "broke", "hung") for form in forms),
        question=any(token.form == "?" for token in tokens),
        foreign=any(token.kind is Kind.FOREIGN for token in tokens),
    )


_read_short = lru_cache(maxsize=2048)(_read)
_read_long = lru_cache(maxsize=16)(_read)


def _key(token: Token) -> str | None:
    if token.kind is Kind.MARK or token.form in lexicon.FILLER or token.form in lexicon.NEGATORS:
        return None
    return lexicon.meaning(token.form)[0]


def _keys(tokens: list[Token]) -> frozenset[str]:
    return frozenset(filter(None, map(_key, tokens)))


def _denies(token: Token) -> bool:
    return token.form in lexicon.NEGATORS or lexicon.meaning(token.form)[1]


def _is_past(form: str) -> bool:
    return form in lexicon.IRREGULAR_PAST or form == "timed+out" or (form.endswith("ed") and not form.endswith("eed"))


def _sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for index, token in enumerate(tokens):
        if token.form in SENTENCE_ENDS:
            yield tokens[start:index]
            start = index + 1
    yield tokens[start:]


def _clauses(sentence: list[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for token in sentence:
        pause = token.kind is Kind.MARK and token.form not in ":="
        opener = token.form in lexicon.CONNECTIVES or token.form in lexicon.CONDITIONS or token.form == "and"
        if clause and (pause or opener):
            yield clause
            clause = []
        if not pause:
            clause.append(token)
    if clause:
        yield clause


def _verb(clause: list[Token]) -> int | None:
    """Where the clause's verb most likely is."""
    forms = [token.form for token in clause]
    fallback = None
    opening = True
    for index, form in enumerate(forms):
        if form in lexicon.AUXILIARIES or form in ":=":
            return index
        root = lexicon.stem(form.partition("+")[0])
        noun = (index and forms[index - 1] in lexicon.DETERMINERS) or form.endswith("ing")
        if not noun and lexicon.AUXILIARIES.isdisjoint(forms[index + 1 : index + 3]):
            inflected = form.endswith("s") or _is_past(form)
            if (root in lexicon.VERBS or form in lexicon.IRREGULAR_PAST) and not (opening and form.endswith("s")):
                return index
            if fallback is None and opening != inflected and (root in lexicon.NOUN_VERBS or _is_past(form)):
                fallback = index
        opening &= form not in lexicon.DETERMINERS and _key(clause[index]) is None
    return fallback


def _roles(clause: list[Token], verb: int | None) -> Iterator[Role]:
    if clause[0].form in lexicon.CONDITIONS:
        yield from [Role.CONDITION] * len(clause)
        return
    role = Role.SUBJECT if verb != -1 else Role.VALUE
    has_value = verb == -1
    for index, token in enumerate(clause):
        if index == verb or (role is Role.VALUE and not has_value and _is_past(token.form)):
            # "is enabled" is a whole claim, while "is stored" still waits for its value.
            has_value = lexicon.meaning(token.form)[0] in lexicon.TWO_SIDED
            role = Role.VALUE
            yield Role.VERB
            continue
        if role is not Role.SUBJECT and token.form in _PURPOSES:
            role = Role.CONDITION
        elif role is Role.VALUE and has_value and token.form in _PLACES:
            role = Role.PLACE
        has_value |= role is Role.VALUE and _key(token) is not None
        yield role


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


def _directions(clause: list[Token], verb: int | None) -> Iterator[Order]:
    for index, token in enumerate(clause):
        passive = index + 1 < len(clause) and clause[index + 1].form == "by"
        if token.form in _DIRECTIONS or passive or (index == verb and _key(token)):
            left = _keys(clause[max(0, index - _ORDER_REACH) : index])
            right = _keys(clause[index + 1 : index + 1 + _ORDER_REACH])
            link = lexicon.meaning(token.form)[0]
            yield Order(link, right, left) if passive else Order(link, left, right)
