"""The events of an agent's session, as `hippo-hook` sends or spools them."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path

from hippo_engine.local.clock import parse_time
from hippo_engine.local.places import folder_in
from hippo_engine.local.project import Project
from hippo_node.caller import Caller
from hippo_proto.errors import InvalidInputError


@dataclass(frozen=True, kw_only=True)
class _Event:
    id: str  # the same when it is both sent and spooled
    host: str
    session: str
    checkout: str
    at: float  # Unix time
    agent: str = ""  # the id of a subagent
    cwd: str = ""
    fake_now: str = ""
    transcript: str = ""
    # Whether the host passes on an answer to this event.
    carries_context: bool = False
    carries_notice: bool = False

    # A plugin's settings.
    budget: int = 1500
    framing: str = "observe"
    auto_context: bool = True
    auto_learn: bool = True
    auto_sleep: bool = True
    max_errors: int = 5

    @property
    def conversation(self) -> str:
        """The id of its session record. A subagent has a context, and so a record, of its own."""
        return f"{self.session}/{self.agent}" if self.agent else self.session

    def caller(self, project: Project) -> Caller:
        now = parse_time(self.fake_now, "HIPPO_FAKE_NOW") if self.fake_now else datetime.fromtimestamp(self.at, UTC)
        checkout = Path(self.checkout)  # a worktree may be gone by the time that its spooled events are read
        return Caller(
            now,
            checkout if checkout.exists() else project.root,
            self.session,
            folder=folder_in(self.checkout, self.cwd),
        )


@dataclass(frozen=True, kw_only=True)
class Started(_Event):
    source: str = "new"  # new, resume or compact
    # What the hook printed by itself, with no node to ask.
    printed: list[str] = field(default_factory=list)
    printed_characters: int = 0


@dataclass(frozen=True, kw_only=True)
class Prompted(_Event):
    prompt: str
    origin: str = "user"  # or "unknown" where a script may have sent it, or "model"


@dataclass(frozen=True, kw_only=True)
class Scheduled(_Event):
    """The model has written a prompt that will come back later."""

    prompt: str


class Saved(_Event):
    """The agent has called `hippo_remember`."""


@dataclass(frozen=True, kw_only=True)
class CommandRan(_Event):
    command: str
    output: str = ""
    exit_code: int | None = None  # None where the host does not tell it


@dataclass(frozen=True, kw_only=True)
class FilesEdited(_Event):
    paths: list[str]


class Compacting(_Event):
    """The host is about to replace the conversation with a summary."""


class Ended(_Event):
    """The session is over, though it may be resumed."""


class Outdated(_Event):
    """The checkout has changed since the hook's file of lessons was written, and the hook waits for a new one."""


Event = Outdated | Started | Prompted | Scheduled | Saved | CommandRan | FilesEdited | Compacting | Ended

_KINDS: dict[str, type[Event]] = {
    "start": Started,
    "prompt": Prompted,
    "scheduled": Scheduled,
    "saved": Saved,
    "command": CommandRan,
    "edit": FilesEdited,
    "compact": Compacting,
    "end": Ended,
    "outdated": Outdated,
}


def parse_event(line: bytes) -> Event:
    """Read a line of JSON, passing over unknown fields. Raises InvalidInputError."""
    try:
        given = json.loads(line)
        kind = _KINDS[given["kind"]]
        return kind(**{each.name: given[each.name] for each in fields(kind) if each.name in given})
    except (ValueError, TypeError, KeyError):
        raise InvalidInputError("That is not an event of hippo-hook.") from None


def build_of(line: bytes) -> tuple[int, ...]:
    """Read which build of the hook sent a line, even if its event is of a kind that this node does not know."""
    with suppress(ValueError, TypeError, KeyError):
        return tuple(map(int, json.loads(line)["build"]))
    return ()
