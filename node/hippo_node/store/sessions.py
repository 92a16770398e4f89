"""The one record of an agent's session: what it was shown, what it is working on, and its open failures."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from sqlalchemy import bindparam, select

from hippo_engine.local.text import excerpt
from hippo_engine.secrets import redact
from hippo_node.store.tables import Rows, agent_sessions

# A session's spool is read before each of its live events, so a spooled copy is never far behind its original.
RECENT_EVENTS = 64
KEPT_DAYS = 14
LATEST_REQUESTS = 3
REQUEST_CHARACTERS = 400
MIN_REQUEST_CHARACTERS = 16  # "yes" and "go on" say nothing of the task
MAX_FILES = 12
KEPT_TURNS, TURN_CHARACTERS = 30, 3000  # of each end of a turn
KEPT_COMMANDS, COMMAND_CHARACTERS = 100, 300
LATEST_SESSIONS = 20
MAX_OPEN_FAILURES = 8
MAX_STEPS = 12
OPEN_FOR = timedelta(hours=2)  # after that, a success may have any cause
_LOAD = select(agent_sessions.c.state, agent_sessions.c.task).where(agent_sessions.c.id == bindparam("id"))
_SAVE = agent_sessions.insert().prefix_with("OR REPLACE")


@dataclass
class OpenFailure:
    """One error of one command, and what has been done since."""

    words: list[list[str]]  # of each command on the line that failed, since any of them may be the one
    signature: str
    at: float
    ran: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    in_vain: list[str] = field(default_factory=list)  # commands after which the error was still there
    offered: str = ""  # the id of the lesson that awaits its outcome
    delivered: bool = False  # that lesson reached the agent
    tried: list[str] = field(default_factory=list)  # the ids of those that did not help
    overtaken: bool = False  # the command now fails in another way, so later changes are not this error's fix
    met_before: bool = False  # by an earlier session
    folder: str = ""  # into which the line had changed

    def add_step(self, steps: list[str], step: str) -> None:
        """Add to `ran` or `edited`."""
        if not self.overtaken and step not in steps and len(steps) < MAX_STEPS:
            steps.append(step)


@dataclass
class SessionText:
    """All of a session that quotes the user or a command, kept apart so that it can be erased."""

    requests: list[str] = field(default_factory=list)  # the first, and the latest few
    files: list[str] = field(default_factory=list)
    held: dict[str, list[str]] = field(default_factory=dict)  # text that waits for an event to carry it, and its ids
    failures: list[OpenFailure] = field(default_factory=list)
    overcome: dict[str, str] = field(default_factory=dict)  # by signature, the commands and files that were involved
    cures: dict[str, list[str]] = field(default_factory=dict)  # by signature, the phrases that name what was run
    cured_at: float = 0.0
    turns: list[str] = field(default_factory=list)  # the user's, against which an agent's quote is checked
    commands: list[str] = field(default_factory=list)  # against which a new trigger is tried

    def add_turn(self, prompt: str) -> None:
        text = redact(prompt).text
        ends = text if len(text) <= 2 * TURN_CHARACTERS else f"{text[:TURN_CHARACTERS]}\n{text[-TURN_CHARACTERS:]}"
        self.turns = [*self.turns, ends][-KEPT_TURNS:]

    def add_command(self, line: str) -> None:
        self.commands = [*self.commands, redact(line).text[:COMMAND_CHARACTERS]][-KEPT_COMMANDS:]

    def add_request(self, prompt: str) -> None:
        request = excerpt(redact(prompt).text, REQUEST_CHARACTERS)
        if len(request) >= MIN_REQUEST_CHARACTERS and request not in self.requests:
            self.requests = self.requests[:1] + [*self.requests[1:], request][-LATEST_REQUESTS:]

    def add_file(self, path: str) -> None:
        path = excerpt(redact(path).text)
        self.files = [*(other for other in self.files if other != path), path][-MAX_FILES:]


@dataclass
class Session:
    id: str
    text: SessionText = field(default_factory=SessionText)
    handled: list[str] = field(default_factory=list)  # ids of events
    shown: list[str] = field(default_factory=list)  # ids of what the model has in its context
    needs_opening: bool = False
    needs_task: bool = False  # it was compacted, and has not been reminded of its task
    fixes_learned: int = 0
    unsent_fixes: list[str] = field(default_factory=list)  # ids of lessons that were found for a failure
    lessons_asked_for: int = 0
    prompts_unreminded: int = 0  # since the agent last saved a lesson, or was told when to
    has_doubtful_prompts: bool = False  # so its transcript cannot show what the user typed
    marks_counted: int = 0  # of those that the hook has made
    said: list[str] = field(default_factory=list)  # ids of the rules that the user has said in it

    def mark_shown(self, ids: Iterable[str]) -> None:
        self.shown = list(dict.fromkeys([*self.shown, *ids]))


class Sessions(Rows):
    def get(self, id: str) -> Session:
        """The session's record, or a new one."""
        state, text = self._sql.execute(_LOAD, {"id": id}).first() or ({}, {})
        since = (self._now - OPEN_FOR).timestamp()
        failures = [OpenFailure(**failure) for failure in text.get("failures", ()) if failure["at"] > since]
        return Session(id, SessionText(**text | {"failures": failures}), **state)

    def latest(self) -> list[Session]:
        newest = select(agent_sessions.c.id).order_by(agent_sessions.c.updated_at.desc()).limit(LATEST_SESSIONS)
        return [self.get(id) for id in self._sql.scalars(newest).all()]

    def erase_subagents(self, id: str) -> None:
        self._sql.execute(agent_sessions.delete().where(agent_sessions.c.id.startswith(f"{id}/", autoescape=True)))

    def save(self, session: Session) -> None:
        del session.handled[:-RECENT_EVENTS], session.text.failures[:-MAX_OPEN_FAILURES]
        state = asdict(session)
        row = {"id": state.pop("id"), "task": state.pop("text"), "state": state, "updated_at": self._now}
        self._sql.execute(_SAVE, row)

    def delete(self, id: str) -> None:
        self._sql.execute(agent_sessions.delete().filter_by(id=id))

    def delete_old(self) -> None:
        is_old = agent_sessions.c.updated_at < self._now - timedelta(days=KEPT_DAYS)
        self._sql.execute(agent_sessions.delete().where(is_old))

    def erase_text(self) -> bool:
        """Erase every session's words, and say whether there was a session."""
        return self._sql.execute(agent_sessions.update().values(task={})).rowcount > 0
