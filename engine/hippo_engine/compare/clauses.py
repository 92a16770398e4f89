"""Cuts a sentence into clauses and guesses their grammar from word lists and position."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from hippo_engine.compare import lexicon
from hippo_engine.compare.tokens import Kind, Token


class Role(Enum):
    """In "The cache keeps pages in Redis for guests": cache, keeps, pages, Redis, guests."""

    SUBJECT = auto()
    VERB = auto()
    VALUE = auto()
    PLACE = auto()
    CONDITION = auto()


@dataclass(frozen=True, slots=True)
class Clause:
    tokens: list[Token]
    verb: int | None
    main: bool  # the first of its sentence
    parts: list[tuple[str, Token, Role]]  # the tokens that carry a fact, each with its key
    denied: bool

    @property
    def cause(self) -> bool:
        return self.tokens[0].form in _REASONS

    @property
    def verbs(self) -> list[str]:
        """The verb and the next two words, which may complete it: "does not need"."""
        return [] if self.verb is None else [token.form for token in self.tokens[self.verb : self.verb + 3]]


_ASSIGNMENTS = frozenset(":=")
_PLACES = frozenset({"in", "on", "at", "inside", "within", "under", "from"})
_PURPOSES = frozenset({"for", "during", "per", "before", "after"})
_REASONS = frozenset({"because", "since", "due+to"})
_RELATIVES = frozenset({"that", "where", "what", "who"})
_STARTERS = lexicon.DETERMINERS | lexicon.PRONOUNS | {"use"}
_COPULAS = frozenset({"is", "are", "was", "were", "am", "has", "have", "had", "get", "gets", "got"})
_OPENERS = lexicon.CONNECTIVES | lexicon.CONDITIONS
# "is enabled" is a whole claim, while "is stored" still waits for its value.
_WHOLE_CLAIMS = frozenset(lexicon.meaning(word)[0] for word in ("enable", "allow", "require", "fail"))
# With these, the place is what the clause claims: "keep jobs in MySQL".
_PLACING = frozenset(lexicon.meaning(word)[0] for word in ("keep", "store"))


def split_clauses(sentence: list[Token]) -> Iterator[Clause]:
    for number, tokens in enumerate(_cut(sentence)):
        yield _clause(tokens, main=number == 0)


def disambiguated(sentence: list[Token]) -> list[Token]:
    """Small words that mean something else in one setting, replaced by what they mean there."""
    tokens = list(sentence)
    preferring = False
    for index, (before, token) in enumerate(pairwise(sentence), start=1):
        preferring |= before.key == "prefer"
        if preferring and token.form in ("over", "to") and before.key != "prefer":
            tokens[index], preferring = Token.of(token.text, "rather+than"), False
        elif token.form == "on" and before.form in ("is", "are", "was", "not", "be"):
            # "Strict mode is on", but "the file is on disk".
            if not any(after.key or after.form in lexicon.DETERMINERS for after in sentence[index + 1 : index + 2]):
                tokens[index] = Token.of(token.text, "enabled")
        elif before.form == ":" and token.form in lexicon.PRONOUNS:
            tokens[index - 1] = Token.of(before.text, ",", Kind.MARK)  # it opens an explanation, and assigns nothing
        elif token.text == "once" and _opens_a_clause(sentence[index + 1 : index + 4]):
            tokens[index] = Token.of(token.text, "after")
        elif token.form.startswith("replace") and not any(later.form in ("with", "by") for later in sentence):
            tokens[index] = Token.of(token.text, "overwrite")  # with no successor, it denies nothing
        elif token.kind is Kind.NUMBER and before.form in lexicon.LABELS and token.form.isdecimal():
            tokens[index] = Token.of(token.text, token.form, Kind.LABEL)
    return tokens


def _opens_a_clause(tokens: list[Token]) -> bool:
    """As after "once" in "once the lock is free", but not in "once a day"."""
    return any(token.form in _COPULAS for token in tokens)


def _cut(sentence: list[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    departing = False
    fronted = bool(sentence) and sentence[0].form in (*_PLACES, "for", "during", "by")
    for token in sentence:
        if token.form == "," and fronted:
            fronted = False  # "In production, ..." belongs to the clause that follows
            continue
        pause = token.kind is Kind.MARK and token.form not in _ASSIGNMENTS
        if clause and (pause or token.form in _OPENERS or (departing and token.form in ("to", "with"))):
            yield clause
            clause, departing, fronted = [], False, False
        if not pause:
            clause.append(token)
            departing |= token.form in lexicon.DEPARTURES
    if clause:
        yield clause


def _clause(tokens: list[Token], main: bool) -> Clause:
    verb = _verb(tokens)
    conditional = tokens[0].form in lexicon.CONDITIONS
    roles = [Role.CONDITION] * len(tokens) if conditional else _roles(tokens, verb, main)
    denials = sum(token.form in lexicon.NEGATORS for token in tokens)
    parts = []
    for token, role in zip(tokens, roles, strict=True):
        # "The jobs failed" denies that they worked. "Failed jobs are retried" denies nothing.
        claims = conditional or role in (Role.VERB, Role.VALUE)
        denials += token.opposite and claims
        if token.key:
            parts.append((f"un{token.key}" if token.opposite and not claims else token.key, token, role))
    denied = denials % 2 == 1
    if denied and not parts:
        parts.append(("not", Token.of("not", "not", Kind.LITERAL), Role.VALUE))
    return Clause(tokens, verb, main, parts, denied)


def _verb(tokens: list[Token]) -> int | None:
    """The first word with the best claim to be the verb."""
    opening = next((index for index, token in enumerate(tokens) if token.key or token.form in _STARTERS), 0)
    ranks = [_verb_rank(tokens, index, opening) for index in range(len(tokens))]
    # A verb after "that" belongs to a clause of its own.
    first = next((index for index, rank in enumerate(ranks) if rank), 0)
    end = next((index for index in range(first + 1, len(tokens)) if tokens[index].form in _RELATIVES), None)
    best = max(ranks[:end])
    return ranks.index(best) if best else None


def _verb_rank(tokens: list[Token], index: int, opening: int) -> int:
    form = tokens[index].form
    before = tokens[index - 1].form if index else ""
    after = tokens[index + 1].form if index + 1 < len(tokens) else ""
    if form == "=" and after in ("", "to"):
        return 0  # "Pass timeout= to it"
    if form in lexicon.AUXILIARIES or form in _ASSIGNMENTS:
        return 4
    if before in lexicon.DETERMINERS or form.endswith("ing") or form in lexicon.DETERMINERS:
        return 0
    root = lexicon.stem(form.partition("+")[0])
    past = lexicon.is_past(form)
    known = root in lexicon.VERBS or root in lexicon.NOUN_VERBS or form in lexicon.IRREGULAR_PAST
    if index == opening:  # a command, or "Fixed a crash"
        if not known or (form.endswith("s") and not form.endswith("ss")):
            return 0
        return 5 if (after in lexicon.DETERMINERS and after != "of") or form == "use" else 1 if past else 2
    if before in lexicon.PRONOUNS and (known or past):
        return 5
    agrees = form.endswith("s") or before.endswith("s")
    if root in lexicon.VERBS or form in lexicon.IRREGULAR_PAST:
        return 3 if agrees or past else 1
    if past and after in lexicon.FILLER:
        return 3
    if (known and agrees) or past:
        return 2
    return 1 if form.endswith("s") and tokens[index].key and after in lexicon.DETERMINERS else 0


def _roles(tokens: list[Token], verb: int | None, main: bool) -> list[Role]:
    # A later clause with no verb goes on with the claim: "Use pnpm, not npm".
    role = Role.SUBJECT if main or verb is not None else Role.VALUE
    has_value = role is Role.VALUE
    awaited = False  # after an auxiliary, the real verb may still come
    placing = False
    roles = []
    for index, token in enumerate(tokens):
        if index == verb or (awaited and _completes(tokens[verb or 0], token)):
            awaited = not token.key and token.form != "use" and token.form not in _ASSIGNMENTS
            role, has_value = Role.VALUE, token.key in _WHOLE_CLAIMS
            placing = token.key in _PLACING and not token.opposite
            roles.append(Role.VERB)
            continue
        if role is not Role.SUBJECT and token.form in _PURPOSES:
            role = Role.CONDITION
        elif role is Role.VALUE and has_value and not placing and token.form in _PLACES:
            role = Role.PLACE
        awaited = awaited and not token.key and token.form != "use"
        has_value |= role is Role.VALUE and bool(token.key)
        roles.append(Role.VALUE if _is_amount(token) and role is not Role.SUBJECT else role)
    return roles


def _is_amount(token: Token) -> bool:
    """These are values wherever they follow the verb: "expires after 5 minutes", "runs daily at 04:00"."""
    return token.kind is Kind.NUMBER and (" " in token.form or ":" in token.form)


def _completes(auxiliary: Token, token: Token) -> bool:
    participle = lexicon.is_past(token.form) or token.form in lexicon.PARTICIPLES
    return bool(token.key) and (participle or auxiliary.form not in _COPULAS)
