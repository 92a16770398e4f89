"""One handler for each hook event. It learns from the event exactly once, and answers it if the hook still waits."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import assert_never

from hippo_engine.local import hooks
from hippo_node.caller import Caller
from hippo_node.learning.failures.tracker import FailureTracker, note_edit
from hippo_node.learning.prompts.capture import Find, capture_transcript, capture_unasked
from hippo_node.learning.transcripts import user_turns
from hippo_node.model import digest
from hippo_node.project.current_work import current_work
from hippo_node.recall import briefing
from hippo_node.recall.budget import CHARACTERS_PER_TOKEN
from hippo_node.recall.search import Retriever
from hippo_node.sessions.events import CommandRan, Compacting, Ended, Event, FilesEdited, Prompted, Started
from hippo_node.store import meta
from hippo_node.store.sessions import Session, SessionText
from hippo_node.store.store import Store
from hippo_node.store.stores import GlobalStore, OwnStores, count_day_of_use
from hippo_node.store.transaction import Transaction
from hippo_proto.errors import InvalidInputError, LimitError

MEMORIES_AT_START, MEMORIES_A_PROMPT = 10, 3
PROMPTS_A_BUDGET = 3
QUERY_CHARACTERS = 2000
MAX_HELD = 2
# A session's events take turns, as tools may run in parallel. Sessions share these locks, so that none needs dropping.
_LOCKS = [threading.Lock() for _ in range(64)]

Send = Callable[[dict[str, str]], bool]  # False if the hook has stopped waiting


@dataclass
class _Turn:
    """One event on its way through a handler."""

    caller: Caller
    session: Session
    send: Send | None  # None for a spooled event, whose moment for an answer has passed
    untold: list[str]  # ids of new rules that the user has not been told of
    saved: list[str] = field(default_factory=list)  # those that this event added
    told: list[str] = field(default_factory=list)
    characters: int = 0  # that reached the model


@dataclass
class Handlers:
    _stores: OwnStores
    _shared: GlobalStore
    _retriever: Retriever
    _failures: FailureTracker

    def handle(self, event: Event, send: Send | None = None) -> None:
        store = self._stores.project
        caller = event.caller(store.project)
        with _lock_of(event.session):
            with store.read(caller.now) as tx:
                turn = _Turn(caller, tx.sessions.get(event.session), send, tx.get_meta(meta.PENDING_NOTICES))
            if is_new := event.id not in turn.session.handled:
                self._dispatch(turn, event)
                turn.session.handled.append(event.id)
            with store.write(caller.now) as tx:
                _save(tx, turn, event, is_new)

    def _dispatch(self, turn: _Turn, event: Event) -> None:
        match event:
            case Started():
                self._on_start(turn, event)
            case Prompted():
                self._on_prompt(turn, event)
            case CommandRan():
                self._on_command(turn, event)
            case FilesEdited():
                self._on_edit(turn, event)
            case Compacting():
                self._on_compact(turn, event)
            case Ended():
                self._on_end(turn, event)
            case _:
                assert_never(event)

    def _on_start(self, turn: _Turn, event: Started) -> None:
        session = turn.session
        session.needs_opening, session.needs_task = True, event.source == "compact"
        if event.source != "resume":  # the model has lost what it was shown
            session.shown = []
        query = current_work(turn.caller.checkout) if turn.send and event.auto_context else ""
        self._answer(turn, event, query, MEMORIES_AT_START, event.budget)

    def _on_prompt(self, turn: _Turn, event: Prompted) -> None:
        turn.session.text.held = {}  # it was about the last request
        if event.auto_learn:
            with suppress(InvalidInputError, LimitError):  # a prompt past the size limit has no rules
                _note_finds(turn, capture_unasked(self._stores, turn.caller, event.prompt))
        self._answer(turn, event, event.prompt[:QUERY_CHARACTERS], MEMORIES_A_PROMPT, event.budget // PROMPTS_A_BUDGET)
        turn.session.text.add_request(event.prompt)
        count_day_of_use(self._stores, self._shared, turn.caller.now)

    def _on_command(self, turn: _Turn, event: CommandRan) -> None:
        fix = self._failures.after_command(
            turn.caller,
            turn.session,
            event.command,
            event.output,
            event.exit_code,
            max_errors=event.max_errors if event.auto_learn else 0,
            offer=turn.send is not None and event.auto_context,
        ).fix
        if fix:
            turn.session.text.held = dict([*turn.session.text.held.items(), (fix, [])][-MAX_HELD:])
        self._answer(turn, event)

    def _on_edit(self, turn: _Turn, event: FilesEdited) -> None:
        self._answer(turn, event)
        checkout = turn.caller.checkout
        for path in map(Path, event.paths):
            note_edit(turn.session, checkout, str(path))
            turn.session.text.add_file(str(path.relative_to(checkout) if path.is_relative_to(checkout) else path))

    def _on_compact(self, turn: _Turn, event: Compacting) -> None:
        session = turn.session
        session.needs_opening, session.needs_task, session.shown = True, True, []
        self._answer(turn, event)
        if event.transcript and not session.text.requests:
            with suppress(InvalidInputError):  # the transcript is gone
                for request in user_turns(os.fsencode(turn.caller.checkout / event.transcript)):
                    session.text.add_request(request)

    def _on_end(self, turn: _Turn, event: Ended) -> None:
        turn.session.text = SessionText()
        if event.auto_learn and event.transcript:
            with suppress(InvalidInputError, LimitError):  # the transcript is gone
                transcript = os.fsencode(turn.caller.checkout / event.transcript)
                _note_finds(turn, capture_transcript(self._stores, turn.caller, transcript, unasked=True))
        self._answer(turn, event)
        if event.auto_sleep:
            with self._stores.project.write(turn.caller.now) as tx:
                tx.set_meta(meta.SLEEP_DUE, turn.caller.now)

    def _answer(self, turn: _Turn, event: Event, query: str = "", limit: int = 0, tokens: int = 0) -> None:
        """Send the opening if it is owed, what was held, and the memories that bear on the query. Nothing comes twice.

        Text that this event cannot carry, or that comes too late, is held for the session's next event.
        """
        if not turn.send:
            return
        session, held = turn.session, turn.session.text.held
        rules, notice = [*turn.untold, *turn.saved] if event.carries_notice else [], ""
        if rules:
            with self._stores.project.read(turn.caller.now) as tx:
                notice = briefing.rules_notice(tx, rules)
        opening = memories = briefing.Part()
        needs_opening = session.needs_opening and event.carries_context
        if event.auto_context and (needs_opening or query):
            room = hooks.ROOM_BYTES - hooks.size("\n\n".join([*held, "", ""]))
            with self._retriever.open(turn.caller) as stores:
                if needs_opening:
                    opening = briefing.opening(
                        stores, session, self._stores.project.worktree_of(turn.caller.checkout), room
                    )
                found = stores.relevant(query, limit) if query else []
            # What was shown is left out after the limit, or asking the same again would dig up ever weaker matches.
            known, room = {*session.shown, *opening.ids}, room - hooks.size(opening.text)
            memories = briefing.new_memories(found, known, tokens, room, event.framing)
        if memories.text:
            held[memories.text] = memories.ids
        carries_context = event.carries_context and event.auto_context
        context = hooks.wrap(opening.text, *held) if carries_context else ""
        if turn.send({"context": context, "notice": notice}):
            turn.told, turn.characters = rules, len(context)
            if carries_context:
                session.mark_shown([*opening.ids, *(id for ids in held.values() for id in ids)])
                session.needs_opening, session.needs_task, session.text.held = False, False, {}
        if lessons := [*opening.lessons, *memories.lessons]:
            self._shared.reader(turn.caller.now).record_shown(lessons, turn.caller.session, reinforce=False)


@contextmanager
def changing_session(store: Store, caller: Caller) -> Iterator[Session]:
    """The caller's session, which is saved afterwards. Outside an agent, a day in one checkout counts as one."""
    id = caller.session or f"{caller.now.date()} {digest(caller.checkout.as_uri())}"
    with _lock_of(id):
        with store.read(caller.now) as tx:
            session = tx.sessions.get(id)
        before = asdict(session)
        yield session
        if asdict(session) != before:
            with store.write(caller.now) as tx:
                tx.sessions.save(session)
                tx.sessions.delete_old()


def _lock_of(session: str) -> threading.Lock:
    return _LOCKS[hash(session) % len(_LOCKS)]


def _note_finds(turn: _Turn, finds: Sequence[Find]) -> None:
    turn.session.mark_shown(find.id for find in finds)  # the model has the user's own words
    turn.saved += [find.id for find in finds if find.kind == "rule" and find.is_new]


def _save(tx: Transaction, turn: _Turn, event: Event, is_new: bool) -> None:
    """Store the session, the rules that still need a notice, and the host's counts."""
    if isinstance(event, Started):
        turn.session.mark_shown(event.printed)
        turn.characters += event.printed_characters
        tx.sessions.delete_old()
    tx.sessions.save(turn.session)
    if turn.saved or turn.told:  # read again, since another session may have saved a rule meanwhile
        untold = [id for id in (*tx.get_meta(meta.PENDING_NOTICES), *turn.saved) if id not in turn.told]
        tx.set_meta(meta.PENDING_NOTICES, untold)
    hosts = tx.get_meta(meta.HOOK_ACTIVITY)
    last, events, tokens = hosts.get(event.host, (tx.now, 0, 0))
    tokens += math.ceil(turn.characters / CHARACTERS_PER_TOKEN)
    tx.set_meta(meta.HOOK_ACTIVITY, hosts | {event.host: meta.HostActivity(max(last, tx.now), events + is_new, tokens)})
