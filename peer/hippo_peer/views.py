"""What the mesh tells the rest of the program. Ids and keys are hex text here, and bytes within."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

Progress = Callable[[str, int, int], None]  # a stage's name, how much of it is done, and of how much


@dataclass(frozen=True)
class ProjectRef:
    id: str
    name: str
    origin: str  # the normalised git origin, or empty


@dataclass(frozen=True)
class Circle:
    id: str
    name: str
    personal: bool
    can_publish: bool
    hold_all: bool  # everything from other members waits for review
    role: str = ""  # empty once this machine is revoked


@dataclass(frozen=True)
class Lesson:
    circle_id: str
    author: str
    author_name: str
    lesson_id: str
    text: str
    tags: tuple[str, ...]
    stack: tuple[str, ...]
    kind: str
    error_signature: str
    project_id: str
    project_name: str  # empty outside the personal circle
    created: datetime  # as the author claims it: for display only
    visible: bool
    helped: tuple[str, ...]  # ids of the projects whose counted votes say so
    harmed: tuple[str, ...]


@dataclass(frozen=True)
class Changes:
    cursor: str
    more: bool
    reset: bool  # the cursor was unknown, so the follower must drop whatever is not sent again
    lessons: list[Lesson]
    erased: list[tuple[str, str]]  # (author, lesson_id)


@dataclass(frozen=True)
class PeerResult:
    name: str
    ok: bool
    error: str | None  # with `ok`, a warning


@dataclass(frozen=True)
class SyncReport:
    sent: int = 0
    received: int = 0
    rejected: int = 0
    peers: list[PeerResult] = field(default_factory=list)

    def __add__(self, other: "SyncReport") -> "SyncReport":
        return SyncReport(
            self.sent + other.sent,
            self.received + other.received,
            self.rejected + other.rejected,
            self.peers + other.peers,
        )


@dataclass(frozen=True)
class PeerState:
    name: str
    key: str  # empty for a folder
    circle: str
    address: str
    last_success: datetime | None
    backlog: int  # records here that the peer is not known to hold
    last_error: str
    role: str = ""  # empty for a folder or a revoked key
    muted: bool = False
    last_bundle: datetime | None = None  # when it last wrote to a shared folder; only in a list of everyone
