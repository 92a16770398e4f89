"""What the client returns. The fields are described in the .proto files."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Memory:
    id: str
    content: str
    tags: list[str]
    layer: str
    confidence: str
    vouched: bool
    pinned: bool
    strength: float
    half_life_days: float
    retrieval_count: int
    created: datetime
    last_retrieved: datetime
    state: str
    kind: str
    source: str
    scope: str | None
    owner: str | None
    artifact_ref: str | None
    parents: list[str]
    written_by: str
    for_repo: bool
    before: list[str]
    unless: list[str]
    after: list[str]
    paths: list[str]
    cites: list[str]


@dataclass(frozen=True, kw_only=True)
class Hit:
    id: str
    content: str
    score: float
    strength: float
    tokens: int
    tags: list[str]
    layer: str
    confidence: str
    vouched: bool
    origin: str
    author: str | None
    confirmations: int
    conflicts_with: list[str]
    truncated: bool
    reason: str


@dataclass(frozen=True, kw_only=True)
class Find:
    kind: str
    content: str
    id: str
    replaces: list[str]
    is_new: bool


@dataclass(frozen=True, kw_only=True)
class SleepReport:
    learned: list[str]
    archived: list[str]
    duplicates: list[tuple[str, str]]
    conflicts: list[tuple[str, str]]
    merged: list[str]
    shared: list[str]
    failures: dict[str, str]  # why each step that failed did


def build(kind: type[T], values: dict[str, Any]) -> T:
    """Make a value from a message's fields. A newer node may send more than this client knows of."""
    known = {field.name: values[field.name] for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: list(value) if isinstance(value, tuple) else value for name, value in known.items()})
