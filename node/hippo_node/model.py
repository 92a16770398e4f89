"""The Memory value: its fields, each declared once, and its changes of state. Pure.

The store's table, the secret scan, the privacy gate, import, export and the mirror all walk these fields. A new field
of text is therefore scanned for secrets and stays in its project, unless its `Spec` says otherwise.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from hippo_engine import decay
from hippo_engine.local.stamps import LESSONS_FOLDER
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_LABEL_BYTES, MAX_TEXT_BYTES

LAYERS = ("buffer", "episodic", "semantic")
STATES = ("active", "archived", "superseded")
CONFIDENCES = ("verified", "observed", "inferred")
# `held` is set by the gate, and outlives the private name that it found.
CONSENTS = ("withheld", "held", "requested")
PERSON, AGENT, PROGRAM = WRITERS = ("person", "agent", "program")
GIT_TAG = "git-learned"
CHECKOUT = "checkout"  # what has invalidated a memory whose cited code is gone; never stored
MAX_PARENTS = 1000
MAX_DAYS = 1e9
# A private scope is `private`, `SOURCE:private:...` or `unknown:legacy`. It is hidden unless asked for by name.
PRIVATE_SCOPE = r"(?i)(?:^|:)private(?::|$)|^unknown:legacy$"
ORIGIN_SCOPE = "origin:"  # then a project's name, for a copy of its memory that the gate never saw
TAG_SEPARATOR = r"[,，、;；]|\s(?=#)"
_BRACKETED_LIST = re.compile(r"""\s*\[([^\[\],"']*[,"'][^\[\]]*)\]\s*""")
_PROGRAM_SOURCES = ("git-learn", "failure", "autolearn", "consolidation", "extraction", "import:slack")
_PROGRAM_TAGS = (GIT_TAG, "autolearn", "auto-captured", "extracted", "trace")


@dataclass(frozen=True)
class Spec:
    """What a field may hold, and where it may go."""

    label: str = ""  # its name in messages, if that is not the field's own
    max_bytes: int = MAX_LABEL_BYTES  # of free text
    choices: tuple[str, ...] = ()
    between: tuple[float, float] | None = None
    form: Literal["id", "lesson_id"] | None = None
    searched: bool = False
    travels_as: str = ""  # the gate's name for it, if it leaves the project with a shared lesson


_Id = Annotated[str, Spec(form="id")]
_Count = Annotated[int, Spec(between=(0, 2**31))]


def new_lesson_id() -> str:
    return os.urandom(16).hex()


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One lesson, fact or note. memories.proto describes the fields. Each method returns a changed copy."""

    id: _Id
    content: Annotated[str, Spec("memory", MAX_TEXT_BYTES, searched=True, travels_as="text")]
    written_by: Annotated[str, Spec("writer", choices=WRITERS)]
    created: datetime
    last_retrieved: datetime
    half_life_days: Annotated[float, Spec(between=(1e-6, MAX_DAYS))]
    tags: Annotated[tuple[str, ...], Spec("tag", searched=True, travels_as="tag")] = ()
    error_signature: Annotated[str, Spec("error signature", searched=True, travels_as="error signature")] = ""
    layer: Annotated[str, Spec(choices=LAYERS)] = "episodic"
    recorded_confidence: Annotated[str, Spec("confidence", choices=CONFIDENCES)] = "verified"
    pinned: bool = False
    idle_days: Annotated[float, Spec(between=(0, MAX_DAYS))] = 0.0
    retrieval_count: _Count = 0
    outcome_positive: _Count = 0
    outcome_negative: _Count = 0
    state: Annotated[str, Spec(choices=STATES)] = "active"
    retired: datetime | None = None
    superseded_by: Annotated[str | None, Spec(form="id")] = None
    folded: bool = False
    stale_reason: str | None = None
    invalidated_by: str | None = None
    kind: str = "distilled"
    source: str = "cli"
    scope: str | None = None
    owner: str | None = None
    artifact_ref: str | None = None
    parents: Annotated[tuple[str, ...], Spec(form="id")] = ()
    # Minted now and not when shared, or a restored store could share retracted text again under a new name.
    lesson_id: Annotated[str, Spec(form="lesson_id")] = field(default_factory=new_lesson_id)
    declared: Annotated[str | None, Spec("declared reach", choices=("universal", "local"))] = None
    consent: Annotated[str | None, Spec(choices=CONSENTS)] = None
    session: str | None = None
    task: str | None = None
    importance: Annotated[float | None, Spec(between=(0, 1))] = None
    before: Annotated[tuple[str, ...], Spec("--before value")] = ()
    unless: Annotated[tuple[str, ...], Spec("--unless value")] = ()
    after: Annotated[tuple[str, ...], Spec("--after value")] = ()
    paths: Annotated[tuple[str, ...], Spec("path")] = ()
    cites: Annotated[tuple[str, ...], Spec("citation")] = ()
    for_repo: bool = False
    lesson_file: str | None = None
    lesson_key: Annotated[str | None, Spec("lesson key", form="lesson_id")] = None
    code_is_gone: bool = False
    vouched: bool = False
    doc: int = 0  # its row in the store that it was read from

    @property
    def reward(self) -> float:
        return decay.reward(self.outcome_positive, self.outcome_negative)

    @property
    def fades(self) -> bool:
        """Whether disuse weakens it. A trap may lie unused for months, so a trigger lives while its code does."""
        is_trap = self.has_trigger and not self.code_is_gone
        return not (self.pinned or is_trap or self.lesson_file) and self.layer != "buffer"

    @property
    def reach(self) -> tuple[object, ...]:
        """All that decides when it is told unasked."""
        return self.pinned, self.paths, *self.commands

    @property
    def package(self) -> str:
        """The folder whose `.lessons/` has its file. "" is the top of the project."""
        return package_of_file(self.lesson_file or "")

    @property
    def commands(self) -> tuple[tuple[str, ...], ...]:
        return self.before, self.unless, self.after

    @property
    def has_trigger(self) -> bool:
        return bool(self.before or self.paths)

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
        return "error" in map(str.lower, self.tags)

    @property
    def is_lead(self) -> bool:
        """Whether the program assembled it, from a commit, a failure, a conversation or other memories."""
        return self.written_by == PROGRAM

    @property
    def is_pattern(self) -> bool:
        """Whether sleep merged it from several episodes. A fact that a model extracted has only one parent."""
        return len(self.parents) > 1

    @property
    def stays_home(self) -> bool:
        return self.declared == "local" or self.consent == "withheld" or self.for_repo

    def requested(self) -> "Memory":
        """Return it marked as one that someone has asked to share. That lifts no hold."""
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
        """Return it active and at full strength."""
        return replace(self, state="active", retired=None, superseded_by=None, folded=False, idle_days=0.0)

    def invalidated(self, by: str | None, reason: str | None) -> "Memory":
        return replace(self, invalidated_by=by, stale_reason=reason)

    def is_kept_apart_from(self, other: "Memory") -> bool:
        """Whether it is one person's, and absorbing it would change what the repository's lesson `other` tells all."""
        if self.for_repo or not other.for_repo:
            return False
        return other.absorbing(self).reach != other.reach or other.state != "active"

    def absorbing(self, other: "Memory") -> "Memory":
        """Return it with what was known of another memory that says the same. A wish to stay home always survives."""
        return replace(
            self,
            tags=union(self.tags, other.tags),
            pinned=self.pinned or other.pinned,
            before=union((old for old in self.before if not _is_narrowed(old, other.before)), other.before),
            unless=union(self.unless, other.unless),
            after=union(self.after, other.after),
            paths=union(self.paths, other.paths),
            cites=union(self.cites, other.cites),
            for_repo=self.for_repo or other.for_repo,
            vouched=self.vouched or other.vouched,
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


class MemoryField(NamedTuple):
    name: str
    type: type  # without its `| None`; `tuple` for a tuple of texts
    optional: bool
    default: object
    spec: Spec

    @property
    def is_free_text(self) -> bool:
        return self.type in (str, tuple) and not (self.spec.choices or self.spec.form)

    def values(self, memory: Memory) -> tuple[Any, ...]:
        """What a memory has in this field: no value, one or several."""
        value = getattr(memory, self.name)
        return value if self.type is tuple else () if value is None else (value,)


def fields_of(kind: type[Memory] = Memory) -> tuple[MemoryField, ...]:
    """The declared fields, without `doc`, which belongs to one store."""
    return _read_fields(kind)  # type: ignore[arg-type]


@cache
def _read_fields(kind: Any) -> tuple[MemoryField, ...]:
    hints, found = get_type_hints(kind, include_extras=True), []
    for each in fields(kind):
        hint = hints[each.name]
        hint, spec = get_args(hint) if get_origin(hint) is Annotated else (hint, Spec())
        optional = NoneType in get_args(hint)
        base = get_args(hint)[0] if optional else get_origin(hint) or hint
        found.append(MemoryField(each.name, base, optional, each.default, replace(spec, label=spec.label or each.name)))
    return tuple(each for each in found if each.name != "doc")


def new_memory(content: str, now: datetime, *, written_by: str, **given: Any) -> Memory:
    """A memory with a fresh id and the half-life that its tags earn, unless those are given. None means not given."""
    given = {name: value for name, value in given.items() if value is not None}
    defaults = {
        "id": f"{'sem' if given.get('layer') == 'semantic' else 'mem'}_{os.urandom(6).hex()}",
        "created": now,
        "last_retrieved": given.get("created", now),
        "half_life_days": decay.first_half_life(split_tags(given.get("tags", ()))),
    }
    return Memory(content=content, written_by=written_by, **defaults | given)


def likely_writer(source: str, tags: Iterable[str], *, pinned: bool) -> str:
    """Who wrote an imported memory that does not say."""
    is_assembled = source in _PROGRAM_SOURCES or (source == "capture" and not pinned)
    if is_assembled or not set(tags).isdisjoint(_PROGRAM_TAGS):
        return PROGRAM
    return AGENT if source == "mcp" else PERSON


def package_of_file(path: str) -> str:
    return f"/{path}".partition(f"/{LESSONS_FOLDER}/")[0][1:]


def union(*groups: Iterable[str]) -> tuple[str, ...]:
    """The items in order, without repeats."""
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _is_narrowed(trigger: str, newer: tuple[str, ...]) -> bool:
    """Whether a lesson was written again with `make test` where it had `make`."""
    return trigger not in newer and any(each.startswith(f"{trigger} ") for each in newer)


def split_tags(typed: Iterable[str]) -> tuple[str, ...]:
    """The tags in what was typed: `ci, docker`, `ci; docker`, `#ci #docker` or `["ci", "docker"]`.

    Of those that differ only in letter case, the first stays.
    """
    tags: dict[str, str] = {}
    for each in typed:
        listed = _BRACKETED_LIST.fullmatch(each)
        for part in re.split(TAG_SEPARATOR, listed[1] if listed else each):
            bare = part.strip().strip("\"'“”" if listed else '"“”')
            tag = re.sub(r"^#(?=[^\W\d])", "", bare)  # "#12" names an issue
            tags.setdefault(tag.lower(), tag)
    return tuple(filter(None, tags.values()))


def check_choice(what: str, value: str | None, choices: Iterable[str]) -> None:
    if value is not None and value not in choices:
        raise InvalidInputError(f"The {what} is {value[:40]!r}. Make it one of: {', '.join(choices)}.")


def is_private_scope(scope: str | None) -> bool:
    return bool(scope and re.search(PRIVATE_SCOPE, scope.strip()))


def digest(text: str) -> str:
    """A hash that is the same for texts that differ only in letter case, spacing or Unicode form."""
    return hashlib.sha256(" ".join(unicodedata.normalize("NFC", text).lower().split()).encode()).hexdigest()


def check_limit(limit: int, what: str = "limit") -> int:
    if limit < 0:
        raise InvalidInputError(f"The {what} is {limit}. Make it 0 or more.")
    return limit
