"""The rules and written lessons that open a session: which they are, in what order they give way, and their lines."""

import math
from collections import defaultdict
from collections.abc import Iterable, Set
from datetime import datetime, timedelta

from hippo_engine.local import hooks
from hippo_engine.local.opening import Line
from hippo_engine.local.text import excerpt
from hippo_node.memory.triggers import folders_of
from hippo_node.model import Memory, digest
from hippo_node.recall.wording import inert, where_it_holds
from hippo_node.store import where

# A lesson that is outdated is withheld. A rule is marked instead, since only the user can take it back.
LESSONS = where.WRITTEN & ~where.PINNED & where.MAY_HOLD
CANDIDATES = 200  # of each store, by last use; far more than fit
AT_HAND, IMPORTED, TRAP = 2.0, -1.0, 0.5
RECENT = timedelta(days=30)


def opening_lines(memories: Iterable[Memory], now: datetime, at_hand: Set[str] = frozenset()) -> list[Line]:
    """Rank and word memories. `at_hand` has the ids of those that bear on the current work."""
    return [
        Line(
            memory.id,
            line_of(memory),
            memory.pinned,
            _rank(memory, now) + AT_HAND * (memory.id in at_hand),
            memory.has_trigger,
            folders_of(memory.paths),
        )
        for memory in told_once(memories)
        if memory.pinned or (not memory.invalidated_by and memory.outcome_negative < memory.outcome_positive + 2)
    ]


def told_once(memories: Iterable[Memory]) -> list[Memory]:
    """Drop each memory that adds nothing to another with its words, as when two people have added one lesson."""
    listed, by_text = list(memories), defaultdict[str, list[Memory]](list)
    for memory in sorted(listed, key=lambda each: (bool(each.invalidated_by), not each.pinned, not each.has_trigger)):
        same = by_text[digest(memory.content)]
        if not any(other.paths == memory.paths and set(memory.before) <= set(other.before) for other in same):
            same.append(memory)
    kept = {memory.id for same in by_text.values() for memory in same}
    return [memory for memory in listed if memory.id in kept]


def holds_in(memory: Memory, folder: str) -> bool:
    """Whether a session in this folder can meet one of the memory's paths, if it has any."""
    return Line("", "", False, 0, folders=folders_of(memory.paths)).holds_in(folder)


def line_of(memory: Memory) -> str:
    """Word a rule, with its own line breaks, or a lesson on one line."""
    text = memory.content[: hooks.ROOM_BYTES]
    change = inert(excerpt(memory.stale_reason or "", 200))
    doubt = f"(May be outdated{change and f': {change}'}) " if memory.invalidated_by else change and f"({change}) "
    return f"- {doubt}{inert(where_it_holds(memory) + (text if memory.pinned else ' '.join(text.split())))}"


def _rank(memory: Memory, now: datetime) -> float:
    """Weigh use, outcomes and age. Among equals, the newest is kept."""
    age = max(0.0, (now - memory.last_retrieved) / RECENT)
    return (
        math.log1p(memory.retrieval_count)
        + math.tanh((memory.outcome_positive - memory.outcome_negative) / 2)
        + 1 / (1 + age)
        + TRAP * memory.is_error
        + IMPORTED * memory.source.startswith("import")
    )
