"""What goes into the gate, and what it answers."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from hippo_node.model import Memory, fields_of

# The bookkeeping of a store means nothing elsewhere, and `path:` tags can hold a user's name.
_BOOKKEEPING_PREFIXES = ("path:", "scope:")
_BOOKKEEPING = frozenset({"git-learned", "imported", "captured", "auto-captured", "invalidated", "superseded"})


def as_it_travels(memory: Memory) -> Memory:
    """The memory without the tags that stay behind."""
    lowered = ((tag, tag.lower()) for tag in memory.tags)
    kept = [tag for tag, name in lowered if name not in _BOOKKEEPING and not name.startswith(_BOOKKEEPING_PREFIXES)]
    return memory if len(kept) == len(memory.tags) else replace(memory, tags=tuple(kept))


def without_labels(memory: Memory) -> Memory:
    """The memory with nothing left to travel but its text."""
    labels: dict[str, Any] = {each.name: each.default for each in fields_of() if each.spec.travels_as}
    labels["content"] = memory.content
    return replace(memory, **labels)


def travelling_texts(memory: Memory) -> list[tuple[str, str]]:
    """Return every piece of writing that would leave with a memory, with the name of its field."""
    memory = as_it_travels(memory)
    travelling = (each for each in fields_of(type(memory)) if each.spec.travels_as)
    return [(each.spec.travels_as, text) for each in travelling for text in each.values(memory) if text]


class Sort(NamedTuple):
    """A sort of private thing."""

    description: str
    stand_in: str | None  # None where the sentence around it would still tell too much


class Hit(NamedTuple):
    """A private thing in folded text."""

    start: int
    end: int
    sort: Sort


@dataclass(frozen=True)
class Finding:
    """Something private. `start` and `end` bound the whole word, path or URL of `value` that it is part of."""

    field: str
    value: str
    start: int
    end: int
    sort: Sort

    @property
    def text(self) -> str:
        return self.value[self.start : self.end]


@dataclass(frozen=True)
class Verdict:
    """What the gate says of a memory.

    `held` waits for a person's approval. `blocked` never leaves, and has no findings, which might quote a secret.
    """

    outcome: Literal["clear", "held", "blocked"]
    reasons: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
