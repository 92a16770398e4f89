"""What is known of one agent session: what it was shown, what it is owed, and what it is working on."""

from dataclasses import asdict, dataclass, field
from datetime import timedelta

from sqlalchemy import bindparam, select

from hippo_engine.secrets import redact
from hippo_node.agents.schema import agent_sessions
from hippo_node.store.transaction import Transaction
from hippo_proto.text import excerpt

# A session's spool is read before each of its live events, so a spooled copy is never far behind its original.
RECENT_EVENTS = 64
KEPT_DAYS = 14
LATEST_REQUESTS = 3
REQUEST_CHARACTERS = 400
MIN_REQUEST_CHARACTERS = 16  # "yes" and "go on" say nothing of the task
MAX_FILES = 12
_LOAD = select(agent_sessions.c.state, agent_sessions.c.task).where(agent_sessions.c.id == bindparam("id"))
_SAVE = agent_sessions.insert().prefix_with("OR REPLACE")


@dataclass
class Task:
    """All of a session that is text, kept apart so that it can be erased."""

    requests: list[str] = field(default_factory=list)  # the first, and the latest few
    files: list[str] = field(default_factory=list)
    held: dict[str, list[str]] = field(default_factory=dict)  # text that waits for an event to carry it, and its ids

    def add_request(self, prompt: str) -> None:
        request = excerpt(redact(prompt).text, REQUEST_CHARACTERS)
        if len(request) >= MIN_REQUEST_CHARACTERS and request not in self.requests:
            self.requests = self.requests[:1] + [*self.requests[1:], request][-LATEST_REQUESTS:]

    def add_file(self, path: str) -> None:
        path = excerpt(redact(path).text)
        self.files = [*(other for other in self.files if other != path), path][-MAX_FILES:]


@dataclass
class State:
    handled: list[str] = field(default_factory=list)  # ids of events
    shown: list[str] = field(default_factory=list)  # ids of what the model has in its context
    owes_opening: bool = False
    owes_task: bool = False

    def show(self, ids: list[str]) -> None:
        self.shown = list(dict.fromkeys([*self.shown, *ids]))


@dataclass
class Session:
    id: str
    state: State
    task: Task

    @classmethod
    def load(cls, tx: Transaction, id: str) -> "Session":
        state, task = tx.sql.execute(_LOAD, {"id": id}).first() or ({}, {})
        return cls(id, State(**state), Task(**task))

    def save(self, tx: Transaction) -> None:
        self.state.handled = self.state.handled[-RECENT_EVENTS:]
        row = {"id": self.id, "updated_at": tx.now, "state": asdict(self.state), "task": asdict(self.task)}
        tx.sql.execute(_SAVE, row)


def drop_old(tx: Transaction) -> None:
    tx.sql.execute(agent_sessions.delete().where(agent_sessions.c.updated_at < tx.now - timedelta(days=KEPT_DAYS)))


def erase_tasks(tx: Transaction) -> int:
    return tx.sql.execute(agent_sessions.update().values(task={})).rowcount
