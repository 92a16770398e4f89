"""What must be true of a pair, whatever the fitted model makes of it."""

from itertools import groupby

from hippo_engine.compare import lexicon
from hippo_engine.compare.clauses import Role
from hippo_engine.compare.difference import Difference, Negation, Sides, differing_middles
from hippo_engine.compare.statement import Statement, Term
from hippo_engine.compare.tokens import Kind
from hippo_engine.words.stems import stem

# Shares of terms in common.
_HALF_OVERLAP = 0.5
_HIGH_OVERLAP = 0.7
# By how many of the two have several sentences, since those share terms by chance.
_OVERLAP_OF_A_CONFLICT = (0, 0.55, 0.7)
_OWN_TERMS_OF_A_DUPLICATE = 3  # at most
_SYMPTOM_TERMS = 3
_SHORT_EDIT_WORDS = 3
_QUOTED_CHARACTERS = 60


def disagreement(d: Difference) -> str | None:
    """What sets the two against each other, if anything does and they may be about one thing."""
    if d.a.question or d.b.question or _about_different_things(d):
        return None
    if d.negation is not Negation.NONE:
        return None if d.reversed else "one is negated"  # "not before" and "after" agree
    if d.reversed:
        return "the order is reversed"
    if d.a.event or d.b.event or (d.shared & d.a.denied & d.b.denied and not d.opposites):
        return None  # two things can both have happened, or both be ruled out
    if all(d.own_numbers()):
        return f"different values: {_quoted(d.own_numbers())}"
    if d.opposites:
        return f"different choices: {_quoted(([d.opposites[0]], [d.opposites[1]]))}"
    if d.contrast and "always" in d.contrast:
        return "only one says always"
    return f"different claims: {_quoted(d.own)}" if all(d.own) else None


def plainly_disagree(d: Difference) -> bool:
    """Whether the two have the same terms but for a negation, their order or one value."""
    if not any(d.own):
        return d.negated or d.reversed
    if not d.in_step or d.negated or d.own_counts != (1, 1) or d.own != d.own_in(Role.CLAIM):
        return False
    return not (d.a.additive and d.b.additive) and (d.opposites is not None or all(d.own_numbers()))


def could_fold(d: Difference) -> bool:
    """Whether hiding the lesser of the two would lose only wording."""
    more = d.own_counts[1]
    two_occasions = d.a.event and d.b.event and (more > 1 or any(d.own_facts()))
    if two_occasions or more > min(_OWN_TERMS_OF_A_DUPLICATE, len(d.shared)):
        return False
    # Vectors barely tell "stream the body" from "buffer the body", so a specific word on each side rules it out.
    return d.covered and _could_say_the_same(d)


def could_teach_the_same(d: Difference) -> bool:
    """Whether two lessons give the same advice.

    Unlike duplicates, two lessons may each bring examples and asides, provided that their advice is one.
    """
    return (d.covered or _same_advice(d)) and _could_say_the_same(d)


def recurs(d: Difference) -> bool:
    """Whether one thing happened twice, to another subject or on another occasion."""
    if not (d.a.episode and d.b.episode and any(d.own)) or d.a.question or d.b.question:
        return False
    if d.negation is not Negation.NONE or d.reversed:
        return False
    details = [[term for term in side if term.role is not Role.SUBJECT] for side in d.own_facts()]
    if (all(details) or not all(d.own)) and not (d.a.event and d.b.event):
        return False  # "fails after 3 tries" and "fails after 5 tries" may well disagree
    if d.overlap >= _HIGH_OVERLAP and not all(map(_explains, d.own)):
        return True
    return _same_symptom(d) or (d.overlap >= _HALF_OVERLAP and _same_cause(d))


def _could_say_the_same(d: Difference) -> bool:
    """Whether nothing rules out that one is a rewording of the other."""
    return not (
        d.negation in (Negation.CLEAR, Negation.CONDITION)
        or d.reversed
        or d.opposites
        or d.contrast
        or d.a.question != d.b.question
        or _pointed_edit(d)
        or _exchanged(d)
        or _regrouped(d)
        or _blames_the_remedy(d)
    )


def _about_different_things(d: Difference) -> bool:
    rambling = (d.a.sentences > 1) + (d.b.sentences > 1)
    if d.overlap < _OVERLAP_OF_A_CONFLICT[rambling] or d.negation is Negation.CONDITION:
        return True
    if all(any(term.kind is Kind.LABEL for term in side) for side in d.own):
        return True
    scopes = d.rivals(lexicon.SCOPES)
    if all(d.own_numbers()) and (scopes or d.opposites):
        return True  # they say when each number holds: "200 on success" and "500 on failure"
    # Only as bare values do two scopes compete: "based on Alpine" and "based on Debian".
    is_bare = d.negation is Negation.NONE and d.own_counts[0] == 1 and not all(d.own_in(Role.SUBJECT))
    return scopes is not None and not is_bare


def _same_advice(d: Difference) -> bool:
    """Whether both give a command, and what sets them apart is not in a command, a name or the two subjects."""
    if all(d.own_facts()) or all(any(t.role is Role.SUBJECT for t in side) for side in d.own_specifics()):
        return False
    sides = zip((_commands(d.a), _commands(d.b)), d.own_specifics(), strict=True)
    return all(commands and commands.isdisjoint(term.clause for term in own) for commands, own in sides)


def _commands(statement: Statement) -> set[int]:
    """The clauses that have no subject."""
    claims, subjects = ({t.clause for t in statement.terms if t.role is role} for role in (Role.CLAIM, Role.SUBJECT))
    return claims - subjects


def _pointed_edit(d: Difference) -> bool:
    """Whether one text is a deliberate edit of the other.

    Words that are changed or put inside an otherwise identical text were chosen to say something else.
    """
    edited = max(map(len, differing_middles(d.a.forms, d.b.forms)))
    untouched = max(len(d.a.forms), len(d.b.forms)) - edited
    return any(d.own) and untouched > 0 and edited <= max(_SHORT_EDIT_WORDS, untouched / 2)


def _exchanged(d: Difference) -> bool:
    """The very same words, with two things in each other's place. Moving one phrase to the front is harmless."""
    if d.in_step or sorted(map(stem, d.a.forms)) != sorted(map(stem, d.b.forms)):
        return False
    left, right = ("".join(f"{term.key}\n" for term in side.terms) for side in (d.a, d.b))
    return right not in left + left or sum(x != y for x, y in zip(d.a.forms, d.b.forms, strict=True)) == 2


def _regrouped(d: Difference) -> bool:
    """The same facts given to other things: "3 retries, 30 workers" and "30 retries, with 3 workers"."""
    numbers = [[t.key for t in side.terms if t.kind is Kind.NUMBER and t.key in d.shared] for side in (d.a, d.b)]
    if list(dict.fromkeys(numbers[0])) != list(dict.fromkeys(numbers[1])):
        return True
    left, right = _facts_by_clause(d.a, d.shared), _facts_by_clause(d.b, d.shared)
    broken = min(_broken_groups(left, right), _broken_groups(right, left))
    # Rewording often moves one name to another clause. That matters if it then stands beside another scope.
    return broken > 1 or (broken == 1 and len(d.shared & lexicon.SCOPES.keys()) > 1)


def _blames_the_remedy(d: Difference) -> bool:
    """Whether each gives as the cause what the other does not: "use A, because B is slow" and "use B, because A is
    slow".
    """
    left, right = (
        {t.key for t in side.terms if t.cause and t.key in d.shared} - {t.key for t in side.terms if not t.cause}
        for side in (d.a, d.b)
    )
    return bool(left - right and right - left)


def _facts_by_clause(statement: Statement, shared: frozenset[str]) -> list[set[str]]:
    clauses = groupby(statement.terms, key=lambda term: term.clause)
    return [{term.key for term in terms if term.exact and term.key in shared} for _, terms in clauses]


def _broken_groups(groups: list[set[str]], others: list[set[str]]) -> int:
    return sum(len(group) > 1 and not any(group <= other for other in others) for group in groups)


def _explains(own: list[Term]) -> bool:
    """Whether these terms tell what happened or why, and not only to what, where or when."""
    words = (term for term in own if term.kind in (Kind.WORD, Kind.NAME))
    return any(term.cause or term.role is Role.CLAIM for term in words)


def _same_symptom(d: Difference) -> bool:
    """The same thing went wrong in the same place, and the two do not put it down to different causes."""
    if all(any(term.cause for term in side) for side in d.own) or not (d.a.event and d.b.event):
        return False
    return len(d.shared) >= _SYMPTOM_TERMS and not d.a.troubles.isdisjoint(d.b.troubles)


def _same_cause(d: Difference) -> bool:
    left, right = ({term.key for term in side.terms if term.cause} for side in (d.a, d.b))
    another_occasion = all(any(not term.cause for term in side) for side in d.own)
    return another_occasion and len(left & right) >= max(2, min(len(left), len(right)) / 2)


def _quoted(sides: Sides) -> str:
    return " and ".join(" ".join(term.text for term in side)[:_QUOTED_CHARACTERS] for side in sides)
