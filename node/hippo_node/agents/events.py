"""One event of an agent's session, as `hippo-hook` sends or spools it."""

import json
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path

from hippo_node.workspace import Call, Workspace
from hippo_proto.clock import parse_time
from hippo_proto.errors import InvalidInputError


@dataclass(frozen=True, kw_only=True)
class Event:
    id: str  # the same when it is both sent and spooled
    kind: str  # start, prompt, command, edit, compact or end
    host: str
    session: str
    checkout: str
    at: float  # Unix time
    fake_now: str = ""
    build: list[int] = field(default_factory=list)
    transcript: str = ""
    # Whether the host passes on an answer to this event.
    carries_context: bool = False
    carries_notice: bool = False

    source: str = "new"  # of a start: new, resume or compact
    prompt: str = ""
    command: str = ""
    output: str = ""
    exit_code: int | None = None
    paths: list[str] = field(default_factory=list)

    # What the hook printed by itself, with no node to ask.
    printed: list[str] = field(default_factory=list)
    printed_characters: int = 0

    # A plugin's settings.
    budget: int = 1500
    framing: str = "observe"
    auto_context: bool = True
    auto_learn: bool = True
    auto_sleep: bool = True
    max_errors: int = 5

    @classmethod
    def parse(cls, line: bytes) -> "Event":
        """Unknown fields are passed over, since a newer hook must be understood well enough to give way to it."""
        try:
            given = json.loads(line)
            return cls(**{each.name: given[each.name] for each in fields(cls) if each.name in given})
        except (ValueError, TypeError):
            raise InvalidInputError("That is not an event of hippo-hook.") from None

    def call(self, workspace: Workspace) -> Call:
        now = parse_time(self.fake_now, "HIPPO_FAKE_NOW") if self.fake_now else datetime.fromtimestamp(self.at, UTC)
        checkout = Path(self.checkout)  # a worktree may be gone by the time that its spooled events are read
        return Call(workspace, now, checkout if checkout.exists() else workspace.store.project.root, self.session)
