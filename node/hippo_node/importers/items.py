"""What a reader is given and what it yields. Readers run outside any transaction, and never hold a whole file."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hippo_engine.decay import Calendar
from hippo_node.importers.batch import Batch
from hippo_node.memory.model import Memory, new_memory
from hippo_proto.clock import parse_time
from hippo_proto.errors import InvalidInputError
from hippo_proto.project import Project

REDACTED = "Secrets or <private> spans were left out."


@dataclass
class Source:
    path: Path
    now: datetime
    calendar: Calendar
    project: Project  # whose store is written to
    home: Path
    user_wide: bool
    dry_run: bool
    notice: Callable[[str], None]
    encoding: str | None = None
    done: int = 0  # a reader keeps these two up to date, in any unit, for the progress bar
    total: int = 0

    @property
    def scratch(self) -> Path:
        """A private folder for temporary files."""
        return self.project.store

    def memory(self, text: str, origin: str, *, tags: tuple[str, ...] = (), **given: Any) -> Memory:
        """Of words written for another audience, so it leaves the project only if someone asks for that."""
        return new_memory(
            text,
            self.now,
            source=f"import:{origin}",
            tags=("imported", origin, *tags),
            recorded_confidence="observed",
            consent="withheld",
            **given,
        )


@dataclass(frozen=True)
class Keep:
    where: str  # such as "Line 3", for the message if it is refused
    memory: Memory
    own_id: bool = False


@dataclass(frozen=True)
class Skip:
    reason: str  # fixed words, never a user's text
    count: int = 1


@dataclass(frozen=True)
class Fail:
    where: str
    why: str


@dataclass(frozen=True)
class Write:
    """Work that needs the store. If it raises InvalidInputError or LimitError, it counts as one failure."""

    where: str
    run: Callable[[Batch], object]


Item = Keep | Skip | Fail | Write
Reader = Callable[[Source], Iterator[Item]]


def time_or_none(value: object) -> datetime | None:
    """From Unix seconds, milliseconds or ISO 8601. A time that cannot be read is no reason to lose its text."""
    spelled = str(value)
    if unix := re.fullmatch(r"(\d{9,10})(?:\d{3})?(?:\.\d+)?", spelled):
        return datetime.fromtimestamp(int(unix[1]), UTC)
    with suppress(InvalidInputError):
        return parse_time(spelled, "The time")
    return None
