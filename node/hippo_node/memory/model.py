"""A memory and its transitions. Pure: each method returns a changed copy."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from hippo_engine import decay
from hippo_proto.errors import InvalidInputError

LAYERS = ("buffer", "episodic", "semantic")
STATES = ("active", "archived", "superseded")
CONFIDENCES = ("verified", "observed", "inferred")
# `held` is the gate's word, which outlives the private name that it found.
CONSENTS = ("withheld", "held", "requested")
GIT_TAG = "git-learned"
PERSON, AGENT, PROGRAM = WRITERS = ("person", "agent", "program")
_PROGRAM_SOURCES = ("git-learn", "failure", "autolearn", "consolidation", "extraction", "import:slack")
_PROGRAM_TAGS = (GIT_TAG, "autolearn", "auto-captured", "extracted", "trace")


def new_lesson_id() -> str:
    return os.urandom(16).hex()


@dataclass(frozen=True, kw_only=True)
class Memory:
    """The fields are described in memories.proto."""

    id: str
    content: str
    written_by: str
    created: datetime
    last_retrieved: datetime
    half_life_days: float
    tags: tuple[str, ...] = ()
    layer: str = "episodic"
    recorded_confidence: str = "verified"
    pinned: bool = False
    idle_days: float = 0.0
    retrieval_count: int = 0
    outcome_positive: int = 0
    outcome_negative: int = 0
    state: str = "active"
    retired: datetime | None = None
    superseded_by: str | None = None
    folded: bool = False
    stale_reason: str | None = None
    invalidated_by: str | None = None
    kind: str = "distilled"
    source: str = "cli"
    scope: str | None = None
    owner: str | None = None
    artifact_ref: str | None = None
    parents: tuple[str, ...] = ()
    # Minted now and not when shared, or a restored store could share retracted text again under a new name.
    lesson_id: str = field(default_factory=new_lesson_id)
    declared: str | None = None
    consent: str | None = None
    error_signature: str = ""
    session: str | None = None
    task: str | None = None
    importance: float | None = None
    doc: int = 0  # its row in the store that it was read from

    @property
    def reward(self) -> float:
        return decay.reward(self.outcome_positive, self.outcome_negative)

    @property
    def fades(self) -> bool:
        return not self.pinned and self.layer != "buffer"

    @property
    def strength(self) -> float:
        return self.strength_in(0)

    def strength_in(self, days: float) -> float:
        return decay.strength(self.idle_days + days, self.half_life_days * self.reward) if self.fades else 1.0

    @property
    def days_left(self) -> float | None:
        """How many more idle days it takes to fade. None if it never does."""
        lifetime = decay.days_to_reach(decay.FADED, self.half_life_days * self.reward)
        return max(0.0, lifetime - self.idle_days) if self.fades else None

    @property
    def confidence(self) -> str:
        unused = self.fades and self.idle_days > decay.STALE_DAYS
        return "stale" if unused or self.invalidated_by else self.recorded_confidence

    @property
    def is_error(self) -> bool:
        return "error" in self.tags

    @property
    def is_lead(self) -> bool:
        """Whether the program assembled it, from a commit, a failure, a conversation or other memories."""
        return self.written_by == PROGRAM

    @property
    def is_pattern(self) -> bool:
        """A fact that a language model extracted has one parent, and says less than it."""
        return len(self.parents) > 1

    @property
    def stays_home(self) -> bool:
        return self.declared == "local" or self.consent == "withheld"

    def requested(self) -> "Memory":
        """Someone has asked to share it, which lifts no hold."""
        return self if self.consent == "held" else replace(self, consent="requested")

    def retrieved(self, now: datetime) -> "Memory":
        return replace(
            self,
            last_retrieved=now,
            idle_days=0.0,
            retrieval_count=self.retrieval_count + 1,
            half_life_days=self.half_life_days + decay.RETRIEVAL_BONUS_DAYS,
        )

    def judged(self, good: bool) -> "Memory":
        if good:
            return replace(self, outcome_positive=self.outcome_positive + 1)
        return replace(self, outcome_negative=self.outcome_negative + 1)

    def archived(self, now: datetime) -> "Memory":
        return replace(self, state="archived", retired=now)

    def superseded(self, by: str | None, now: datetime, *, folded: bool = False) -> "Memory":
        return replace(self, state="superseded", retired=now, superseded_by=by, folded=folded)

    def revived(self) -> "Memory":
        """Active and at full strength."""
        return replace(self, state="active", retired=None, superseded_by=None, folded=False, idle_days=0.0)

    def invalidated(self, by: str | None, reason: str | None) -> "Memory":
        return replace(self, invalidated_by=by, stale_reason=reason)

    def absorbing(self, other: "Memory") -> "Memory":
        """With what was known of another memory that says the same. A wish to stay home always survives."""
        return replace(
            self,
            tags=union(self.tags, other.tags),
            pinned=self.pinned or other.pinned,
            error_signature=self.error_signature or other.error_signature,
            half_life_days=max(self.half_life_days, other.half_life_days),
            idle_days=min(self.idle_days, other.idle_days),
            last_retrieved=max(self.last_retrieved, other.last_retrieved),
            retrieval_count=self.retrieval_count + other.retrieval_count,
            outcome_positive=self.outcome_positive + other.outcome_positive,
            outcome_negative=self.outcome_negative + other.outcome_negative,
            declared="local" if "local" in (self.declared, other.declared) else self.declared or other.declared,
            consent=next(
                (word for word in ("withheld", "held") if word in (self.consent, other.consent)), self.consent
            ),
        )


def new_memory(content: str, now: datetime, *, written_by: str, **given: Any) -> Memory:
    """A memory with a fresh id and the half-life that its tags earn, unless those are given. None means not given."""
    given = {name: value for name, value in given.items() if value is not None}
    defaults = {
        "id": f"{'sem' if given.get('layer') == 'semantic' else 'mem'}_{os.urandom(6).hex()}",
        "created": now,
        "last_retrieved": given.get("created", now),
        "half_life_days": decay.first_half_life(given.get("tags", ())),
    }
    return Memory(content=content, written_by=written_by, **defaults | given)


def likely_writer(source: str, tags: Iterable[str], *, pinned: bool) -> str:
    """Who wrote an imported memory that does not say."""
    is_assembled = source in _PROGRAM_SOURCES or (source == "capture" and not pinned)
    if is_assembled or not set(tags).isdisjoint(_PROGRAM_TAGS):
        return PROGRAM
    return AGENT if source == "mcp" else PERSON


def union(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def check_choice(what: str, value: str | None, choices: Iterable[str]) -> None:
    if value is not None and value not in choices:
        raise InvalidInputError(f"The {what} is {value[:40]!r}. Make it one of: {', '.join(choices)}.")
