"""What goes into the gate, and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

Field = Literal["text", "tag", "error signature", "kind"]

# The bookkeeping of a store means nothing elsewhere, and `path:` tags can hold a user's name.
_BOOKKEEPING_PREFIXES = ("path:", "scope:")
_BOOKKEEPING = frozenset({"git-learned", "imported", "captured", "auto-captured", "invalidated", "superseded"})
_STANDARD_KINDS = ("lesson", "error", "rule", "decision")


@dataclass(frozen=True)
class Draft:
    """A memory that would like to leave its project."""

    lesson_id: str
    text: str
    tags: tuple[str, ...]
    kind: str
    error_signature: str
    created: datetime
    scope: str | None

    @property
    def travelling_tags(self) -> tuple[str, ...]:
        return tuple(
            tag
            for tag in self.tags
            if tag.lower() not in _BOOKKEEPING and not tag.lower().startswith(_BOOKKEEPING_PREFIXES)
        )

    def fields(self) -> list[tuple[Field, str]]:
        """Every piece of writing that would travel."""
        fields: list[tuple[Field, str]] = [("text", self.text), ("error signature", self.error_signature)]
        fields += [("tag", tag) for tag in self.travelling_tags]
        if self.kind not in _STANDARD_KINDS:
            fields.append(("kind", self.kind))
        return [(field, value) for field, value in fields if value]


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

    field: Field
    value: str
    start: int
    end: int
    sort: Sort

    @property
    def text(self) -> str:
        return self.value[self.start : self.end]


@dataclass(frozen=True)
class Verdict:
    """`held` waits for a person's approval. `blocked` never leaves, and has no findings, which might quote a secret."""

    outcome: Literal["clear", "held", "blocked"]
    reasons: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
