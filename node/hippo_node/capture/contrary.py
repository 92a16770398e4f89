"""Whether a new rule repeats an old one, overturns it, or stands beside it."""

from hippo_engine.compare import Relation, compare


def relation(new: str, old: str) -> Relation:
    return compare(new, old, None).relation
