"""What must be true of a pair, whatever the fitted model makes of it."""

from hippo_engine.compare import lexicon
from hippo_engine.compare.clauses import Role
from hippo_engine.compare.difference import Difference, Negation, Sides, differing_middles
from hippo_engine.compare.statement import Statement, Term
from hippo_engine.compare.tokens import Kind

_SHORT_EDIT_WORDS = 3
_REASON_CHARACTERS = 60


def disagreement(d: Difference) -> str | None:
    """What sets the two against each other, if anything does and they may be about one thing."""
    fewer, more = sorted(map(len, d.own))
    if d.overlap < 0.4 or fewer > 3 or more > 6 or (len(d.shared) < 2 and more > 2):
        return None
    if d.a.sentences > 1 and d.b.sentences > 1 and d.overlap < 0.7 and not d.negated:
        return None
    if d.a.question or d.b.question or d.negation is Negation.CONDITION or _about_different_things(d):
        return None
    if d.negation is not Negation.NONE:
        return "one is negated"
    if d.reversed:
        return "the order is reversed"
    if d.a.event or d.b.event or (d.shared & d.a.denied & d.b.denied and not d.opposites):
        return None  # two things can both have happened, or both be ruled out
    if all(d.own_numbers()):
        return f"different values: {_named(d.own_numbers())}"
    if d.opposites:
        return f"different choices: {_named(([d.opposites[0]], [d.opposites[1]]))}"
    if all(values := d.own_in(Role.VALUE, Role.PLACE)):
        return f"different values: {_named(values)}"
    return "one says always" if d.contrast and "always" in d.contrast else None


def plainly_disagree(d: Difference) -> bool:
    """Whether the two are word for word the same but for a negation, an order or one value."""
    if not any(d.own):
        return d.negated or d.reversed
    values = d.own_in(Role.VERB, Role.VALUE)
    if not d.in_step or d.negated or [len(side) for side in d.own] != [1, 1] or values != d.own:
        return False
    return not (d.a.additive and d.b.additive) and (d.opposites is not None or all(d.own_numbers()))


def could_say_the_same(d: Difference) -> bool:
    """Whether nothing rules out that one is a rewording of the other."""
    return not (
        d.negation in (Negation.CLEAR, Negation.CONDITION)
        or d.reversed
        or d.opposites
        or d.contrast
        or d.a.question != d.b.question
        or all(d.own_facts())
        or _pointed_edit(d)
        or _exchanged(d)
    )


def could_fold(d: Difference) -> bool:
    """Whether hiding the lesser of the two would lose only wording."""
    fewer, more = sorted(map(len, d.own))
    if fewer > 2 or more > 3 or (more and len(d.shared) < max(2, more)):
        return False
    if (
        d.shifted
        or (d.a.denials - d.b.denials) % 2
        or (d.negation is Negation.DOUBTFUL and d.a.sentences + d.b.sentences > 2)
    ):
        return False
    if more and (d.a.question or (d.a.sentences > 1 and d.b.sentences > 1 and d.overlap < 0.7)):
        return False
    two_occasions = d.a.event and d.b.event and (more > 1 or any(d.own_facts()))
    return not two_occasions and could_say_the_same(d)


def recurs(d: Difference) -> bool:
    """Whether one thing happened twice, to another subject or on another occasion."""
    if not all(side.episode and not side.question for side in (d.a, d.b)):
        return False
    if (
        d.negation is not Negation.NONE
        or d.reversed
        or d.opposites
        or d.overlap < 0.5
        or len(d.shared) < 3
        or not any(d.own)
    ):
        return False
    if not (d.a.event and d.b.event) and all(d.own_numbers()):
        return False  # "fails after 3 tries" and "fails after 5 tries" may well disagree
    return _same_cause(d) or (d.overlap >= 0.7 and not all(map(_explains, d.own)))


def _same_cause(d: Difference) -> bool:
    left, right = ({term.key for term in side.terms if term.cause} for side in (d.a, d.b))
    another_occasion = all(any(not term.cause for term in side) for side in d.own)
    return another_occasion and len(left & right) >= max(2, min(len(left), len(right)) / 2)


def _explains(own: list[Term]) -> bool:
    """Whether these terms tell what happened or why, and not only to what, where or when."""
    return any(
        (term.role in (Role.VERB, Role.VALUE) or term.cause)
        and term.kind not in (Kind.NUMBER, Kind.LABEL, Kind.LITERAL)
        for term in own
    )


def _about_different_things(d: Difference) -> bool:
    if d.in_step and all(any(term.exact for term in side) for side in d.own_in(Role.SUBJECT)):
        return True
    if all(any(term.kind is Kind.LABEL for term in side) for side in d.own):
        return True
    if d.a.event and d.b.event and all(d.own):
        return True
    scopes = d.rivals(lexicon.SCOPES)
    # Only as bare values do two scopes compete: "based on Alpine" and "based on Debian".
    return scopes is not None and (all(d.own_numbers()) or any(term.role is not Role.VALUE for term in scopes))


def _pointed_edit(d: Difference) -> bool:
    """Words that are changed or put inside an otherwise identical text were chosen to say something else."""
    longer = max(map(len, differing_middles(d.a.forms, d.b.forms)))
    untouched = max(len(d.a.forms), len(d.b.forms)) - longer
    return any(d.own) and untouched > 0 and longer <= max(_SHORT_EDIT_WORDS, untouched / 2)


def _exchanged(d: Difference) -> bool:
    """The same values given to other things: "3 retries, 30 workers" and "30 retries, 3 workers"."""
    moved = [(x, y) for x, y in zip(d.a.forms, d.b.forms, strict=False) if x != y]
    two_traded = len(moved) == 2 and moved[0] == moved[1][::-1]
    return two_traded or _numbers(d.a, d.shared) != _numbers(d.b, d.shared)


def _numbers(statement: Statement, shared: frozenset[str]) -> list[str]:
    return list(dict.fromkeys(t.key for t in statement.terms if t.kind is Kind.NUMBER and t.key in shared))


def _named(sides: Sides) -> str:
    return " and ".join(" ".join(term.text for term in side)[:_REASON_CHARACTERS] for side in sides)
