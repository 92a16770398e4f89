"""What a session has run into and not yet got past. It is kept in the store, so that it outlives the node."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from hippo_node.failures.shell import Command
from hippo_node.store.schema import FAILURES_NOTE, meta
from hippo_node.store.transaction import Transaction, digest
from hippo_node.workspace import Call

MAX_OPEN = 8
MAX_STEPS = 12
OPEN_FOR = timedelta(hours=2)  # after that, a success may have any cause
KEPT_FOR = timedelta(days=2)


@dataclass
class Episode:
    """One error of one command, and what has been done since."""

    words: list[list[str]]  # of each command on the line that failed, since any of them may be the one
    signature: str
    at: float
    ran: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    in_vain: list[str] = field(default_factory=list)  # commands after which the error was still there
    offered: str = ""  # the id of the lesson that awaits its outcome
    tried: list[str] = field(default_factory=list)  # the ids of those that did not help
    overtaken: bool = False  # the command now fails in another way, so later changes are not this error's fix

    @property
    def commands(self) -> list[Command]:
        return [Command(tuple(words)) for words in self.words]

    @property
    def changed(self) -> bool:
        return bool(self.ran or self.edited)

    def note(self, steps: list[str], step: str) -> None:
        if not self.overtaken and step not in steps and len(steps) < MAX_STEPS:
            steps.append(step)


@dataclass
class Session:
    episodes: list[Episode]
    recorded: int


def read_session(call: Call) -> Session:
    with call.store.read(call.now) as tx:
        return _load(call, tx)


@contextmanager
def changing_session(call: Call) -> Iterator[tuple[Transaction, Session]]:
    with call.store.write(call.now) as tx:
        session = _load(call, tx)
        yield tx, session
        del session.episodes[:-MAX_OPEN]
        tx.note(_key(call), asdict(session) | {"at": call.now.timestamp()})
        is_old = meta.c.value["at"].as_float() < (call.now - KEPT_FOR).timestamp()
        tx.sql.execute(meta.delete().where(meta.c.key.startswith(FAILURES_NOTE), is_old))


def _load(call: Call, tx: Transaction) -> Session:
    noted = tx.noted(_key(call)) or {"episodes": [], "recorded": 0}
    since = (call.now - OPEN_FOR).timestamp()
    return Session([Episode(**episode) for episode in noted["episodes"] if episode["at"] > since], noted["recorded"])


def _key(call: Call) -> str:
    """Outside an agent, a day in one checkout counts as a session."""
    return FAILURES_NOTE + digest(call.session or f"{call.now.date()} {call.checkout.as_uri()}")
