"""Cuts a sentence into clauses, and guesses where the subject of each ends and whether it denies."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from hippo_engine.compare import lexicon
from hippo_engine.compare.tokens import Kind, Token
from hippo_engine.words.stems import stem


class Role(Enum):
    """The part that a word plays in its sentence, as in "The cache | keeps pages | if they are public"."""

    SUBJECT = auto()
    CLAIM = auto()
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
_PREPOSITIONS = frozenset({"in", "on", "at", "inside", "within", "under", "from", "for", "during", "by", "with"})
_REASONS = frozenset({"because", "since", "due+to"})
_RELATIVES = frozenset({"that", "where", "what", "who"})
_COPULAS = frozenset({"is", "are", "was", "were", "am", "has", "have", "had", "get", "gets", "got"})
_OPENERS = lexicon.CONNECTIVES | lexicon.CONDITIONS


def split_clauses(sentence: list[Token]) -> Iterator[Clause]:
    for number, tokens in enumerate(_cut(sentence)):
        yield _clause(tokens, main=number == 0)


def disambiguated(sentence: list[Token]) -> list[Token]:
    """Replace the small words that mean something else in one setting by what they mean there."""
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
    """Whether a clause begins here, as after "once" in "once the lock is free", but not in "once a day"."""
    return any(token.form in _COPULAS for token in tokens)


def _cut(sentence: list[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    departing = False
    fronted = bool(sentence) and sentence[0].form in _PREPOSITIONS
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
    verb, conditional = _verb(tokens), tokens[0].form in lexicon.CONDITIONS
    denials = sum(token.form in lexicon.NEGATORS for token in tokens)
    parts = []
    for index, token in enumerate(tokens):
        role = Role.CONDITION if conditional else Role.SUBJECT if index < (verb or 0) else Role.CLAIM
        # "The jobs failed" denies that they worked. "Retry the failed jobs" denies nothing.
        denies = token.opposite and role is not Role.SUBJECT and not _describes(tokens, index)
        denials += denies
        if token.key:
            parts.append((f"un{token.key}" if token.opposite and not denies else token.key, token, role))
    denied = denials % 2 == 1
    if denied and not parts:
        parts.append(("not", Token.of("not", "not", Kind.LITERAL), Role.CLAIM))
    return Clause(tokens, verb, main, parts, denied)


def _verb(tokens: list[Token]) -> int | None:
    """The first auxiliary, or else the first word that looks like a verb. One after "that" is another clause's."""
    end = next((index for index, token in enumerate(tokens) if index and token.form in _RELATIVES), len(tokens))
    auxiliaries = [index for index in range(end) if _is_auxiliary(tokens, index)]
    verbs = [index for index in range(end) if _is_verb(tokens[index].form) and not _describes(tokens, index)]
    return next(iter(auxiliaries + verbs), None)


def _is_auxiliary(tokens: list[Token], index: int) -> bool:
    """Whether the token works as an auxiliary verb.

    An assignment counts as one, though not in "Pass timeout= to it", where no value follows.
    """
    form = tokens[index].form
    return form in lexicon.AUXILIARIES or (form in _ASSIGNMENTS and _content_follows(tokens, index))


def _is_verb(form: str) -> bool:
    return lexicon.is_past(form) or (stem(form.partition("+")[0]) in lexicon.VERBS and not form.endswith("ing"))


def _describes(tokens: list[Token], index: int) -> bool:
    """Whether a word is part of the name of a thing, as in "the failed jobs", "5 failed logins" and "on failure"."""
    form, before = tokens[index].form, tokens[index - 1]
    if not index:
        is_led_in = form.endswith("ed") and stem(form) not in lexicon.CHANGES  # but not "Fixed tests"
    elif before.form in _PREPOSITIONS:
        return True
    else:
        is_led_in = before.kind is Kind.NUMBER or before.form in lexicon.DETERMINERS - {"to"}
    return is_led_in and _content_follows(tokens, index)


def _content_follows(tokens: list[Token], index: int) -> bool:
    return any(token.key for token in tokens[index + 1 : index + 2])
