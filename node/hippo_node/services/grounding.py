"""Whether a model's text keeps to its sources. Pure, and by words alone, so it turns down many a fair rewording."""

from collections.abc import Sequence
from itertools import groupby

from hippo_engine.compare import Relation, compare
from hippo_engine.compare.statement import Statement, read

MAX_NEW_SHARE = 0.25  # of a text's words


def is_grounded(text: str, sources: Sequence[str]) -> bool:
    """It brings no name, number, path or flag of its own, few other words, and reverses nothing."""
    said, known = read(text), list(map(read, sources))
    vocabulary = {key for source in known for key in source.keys}
    terms = [term for term in said.terms if not term.light]
    new = [term for term in terms if term.key not in vocabulary]
    if not terms or any(term.exact for term in new) or len(new) > MAX_NEW_SHARE * len(terms):
        return False
    if _reverses(said, known) or any(_reverses(source, [said]) for source in known):
        return False
    return all(compare(text, source, None).relation is not Relation.CONFLICT for source in sources)


def loses_nothing(text: str, sources: Sequence[str]) -> bool:
    """Every word of every source is there, or an inflection or a synonym of it, but for filler."""
    return all(read(source).keys <= read(text).keys for source in sources)


def _reverses(one: Statement, others: Sequence[Statement]) -> bool:
    """Whether the others have most of a clause's words, and only with the opposite sign."""
    signs = {(term.key, term.denied) for other in others for term in other.terms}
    for _, terms in groupby(one.terms, key=lambda term: term.clause):
        clause = [(term.key, term.denied) for term in terms]
        if one.denied and not clause[0][1]:  # "web and api failed" is read as two clauses, the first without its sign
            continue
        opposed = sum((key, not denied) in signs for key, denied in clause)
        if signs.isdisjoint(clause) and 2 * opposed > len(clause):
            return True
    return False
