"""One handler for each hook event. It learns from the event exactly once, and answers it if the hook still waits."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import assert_never

from hippo_engine.local import hooks
from hippo_engine.local.opening import room_for
from hippo_node.caller import Caller
from hippo_node.learning.failures.tracker import FailureTracker, note_edit
from hippo_node.learning.prompts.capture import Find, capture_transcript, capture_unasked, rules_said_in
from hippo_node.learning.prompts.quotes import own_words
from hippo_node.learning.transcripts import user_turns
from hippo_node.model import digest, union
from hippo_node.project.citing import newly_stale_at
from hippo_node.project.current_work import current_work
from hippo_node.recall import briefing
from hippo_node.recall.budget import CHARACTERS_PER_TOKEN
from hippo_node.recall.lessons import holds_in
from hippo_node.recall.search import Retriever
from hippo_node.sessions.counting import count_marks, delete_old_marks, marks_of, note_overrides
from hippo_node.sessions.events import (
    CommandRan,
    Compacting,
    Ended,
    Event,
    FilesEdited,
    Outdated,
    Prompted,
    Saved,
    Scheduled,
    Started,
)
from hippo_node.sharing.repo.lost import lost_notice
from hippo_node.store import meta
from hippo_node.store.sessions import Session, SessionText
from hippo_node.store.store import Store
from hippo_node.store.stores import GlobalStore, OwnStores, count_day_of_use
from hippo_node.store.transaction import Transaction
from hippo_node.store.work import Viewpoint
from hippo_proto.errors import InvalidInputError, LimitError

MEMORIES_AT_START, MEMORIES_A_PROMPT = 10, 3
PROMPTS_A_BUDGET = 3
QUERY_CHARACTERS = 2000
MAX_HELD = 3
MAX_REQUESTS_FOR_LESSONS = 2
PROMPTS_A_REMINDER = 12
KEPT_SCHEDULED = 100
ANSWER_KEEPS_SECONDS = 60  # a spooled event is still answered, at the session's next one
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
    shown: list[str] = field(default_factory=list)  # ids of what reached the model
    characters: int = 0
    repeated: list[str] = field(default_factory=list)  # ids of the rules that the user said again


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
                turn = _Turn(caller, tx.sessions.get(event.conversation), send, tx.get_meta(meta.PENDING_NOTICES))
            if is_new := event.id not in turn.session.handled:
                self._dispatch(turn, event)
                turn.session.handled.append(event.id)
            with store.write(caller.now) as tx:
                marks = [] if event.agent else marks_of(store, event.session)
                decided, characters = count_marks(tx, turn.session, marks) if marks else ({}, 0)
                turn.characters += characters
                _save(tx, turn, event, is_new)
            note_overrides(self._stores, caller.now, event.session, decided)

    def preview(self, caller: Caller, prompt: str) -> tuple[str, str]:
        """Return what a new session would be told at its start, and at this first prompt. Nothing is stored."""
        turn = _Turn(caller, Session(caller.call_id), None, [])
        start = Started(id="", host="", session=turn.session.id, checkout=str(caller.checkout), at=time.time())
        query = current_work(caller.checkout)
        opening, at_hand = self._look_up(turn, start, query, MEMORIES_AT_START, start.budget, needs_opening=True)
        turn.session.mark_shown([*opening.ids, *at_hand.ids])
        event = Prompted(id="", host="", session=start.session, checkout=start.checkout, at=start.at, prompt=prompt)
        query, tokens = prompt[:QUERY_CHARACTERS], event.budget // PROMPTS_A_BUDGET
        _, memories = self._look_up(turn, event, query, MEMORIES_A_PROMPT, tokens, needs_opening=False)
        return hooks.wrap(opening.text, at_hand.text), hooks.wrap(memories.text)

    def _dispatch(self, turn: _Turn, event: Event) -> None:
        match event:
            case Started():
                self._on_start(turn, event)
            case Prompted():
                self._on_prompt(turn, event)
            case Scheduled():
                self._on_scheduled(turn, event)
            case Saved():
                self._on_saved(turn, event)
            case CommandRan():
                self._on_command(turn, event)
            case FilesEdited():
                self._on_edit(turn, event)
            case Compacting():
                self._on_compact(turn, event)
            case Ended():
                self._on_end(turn, event)
            case Outdated():  # no part of the conversation
                pass
            case _:
                assert_never(event)

    def _on_start(self, turn: _Turn, event: Started) -> None:
        session = turn.session
        session.needs_opening, session.needs_task = True, event.source == "compact"
        if event.source != "resume":  # the model has lost what it was shown
            session.shown = []
        query = current_work(turn.caller.checkout) if turn.send and event.auto_context else ""
        self._answer(turn, event, query, MEMORIES_AT_START, event.budget)
        delete_old_marks(self._stores.project)

    def _on_prompt(self, turn: _Turn, event: Prompted) -> None:
        session, caller = turn.session, turn.caller
        session.text.held = {}  # it was about the last request
        with self._stores.project.read(caller.now) as tx:
            origin = "model" if digest(event.prompt) in tx.get_meta(meta.SCHEDULED_PROMPTS) else event.origin
        session.has_doubtful_prompts |= origin != "user"
        if event.auto_learn and origin == "user":
            with suppress(InvalidInputError, LimitError):  # a prompt past the size limit has no rules
                finds = capture_unasked(self._stores, caller, event.prompt)
                _note_finds(turn, finds)
                session.said = list(union(session.said, turn.saved))
        session.prompts_unreminded += 1
        if event.auto_learn and session.prompts_unreminded > PROMPTS_A_REMINDER:
            session.prompts_unreminded = 0
            _hold(session, briefing.REMINDER)
        self._answer(turn, event, event.prompt[:QUERY_CHARACTERS], MEMORIES_A_PROMPT, event.budget // PROMPTS_A_BUDGET)
        if origin != "model":
            session.text.add_turn(own_words(event.prompt))
            turn.repeated = [id for id in rules_said_in(self._stores, caller, event.prompt) if id not in session.said]
            session.said += turn.repeated
        if origin != "model" or event.agent:
            session.text.add_request(event.prompt)
        count_day_of_use(self._stores, self._shared, caller.now)

    def _on_scheduled(self, turn: _Turn, event: Scheduled) -> None:
        self._answer(turn, event)
        with self._stores.project.write(turn.caller.now) as tx:
            known = union(tx.get_meta(meta.SCHEDULED_PROMPTS), [digest(event.prompt)])
            tx.set_meta(meta.SCHEDULED_PROMPTS, list(known[-KEPT_SCHEDULED:]))

    def _on_saved(self, turn: _Turn, event: Saved) -> None:
        turn.session.prompts_unreminded = 0
        self._answer(turn, event)

    def _on_command(self, turn: _Turn, event: CommandRan) -> None:
        session = turn.session
        watched = self._failures.after_command(
            turn.caller,
            session,
            event.command,
            event.output,
            event.exit_code,
            max_errors=event.max_errors if event.auto_learn else 0,
            offer=_may_be_answered(turn, event) and event.auto_context,
        )
        if watched.fix:
            _hold(session, watched.fix, watched.fix_ids)
        overcome = max(watched.overcome, key=lambda failure: failure.met_before, default=None)
        if overcome and event.auto_learn and self._may_ask_for_lesson(turn, event):
            _hold(session, briefing.lesson_request(overcome.signature, met_before=overcome.met_before))
        self._answer(turn, event)
        session.text.add_command(event.command)

    def _may_ask_for_lesson(self, turn: _Turn, event: Event) -> bool:
        """Count one more request, in the parent's record if a subagent is to get it."""
        with self._stores.project.write(turn.caller.now) as tx:
            session = tx.sessions.get(event.session) if event.agent else turn.session
            session.lessons_asked_for += 1
            tx.sessions.save(session)
        return session.lessons_asked_for <= MAX_REQUESTS_FOR_LESSONS

    def _on_edit(self, turn: _Turn, event: FilesEdited) -> None:
        if turn.send and event.auto_context and event.auto_learn:
            for memory in newly_stale_at(
                self._stores.project, self._retriever.view_of(turn.caller), turn.caller, event.paths
            ):
                _hold(turn.session, briefing.stale_request(memory))
        self._answer(turn, event)
        checkout = turn.caller.checkout
        for path in map(Path, event.paths):
            note_edit(turn.session, checkout, str(path))
            turn.session.text.add_file(str(path.relative_to(checkout) if path.is_relative_to(checkout) else path))

    def _on_compact(self, turn: _Turn, event: Compacting) -> None:
        session = turn.session
        session.needs_opening, session.needs_task, session.shown = True, True, []
        self._answer(turn, event)
        if event.transcript and not session.text.requests and not event.agent:
            with suppress(InvalidInputError):  # the transcript is gone
                for request in user_turns(os.fsencode(turn.caller.checkout / event.transcript)):
                    session.text.add_request(request)

    def _on_end(self, turn: _Turn, event: Ended) -> None:
        turn.session.text = SessionText()
        if event.auto_learn and event.transcript and not turn.session.has_doubtful_prompts:
            with suppress(InvalidInputError, LimitError):  # the transcript is gone
                transcript = os.fsencode(turn.caller.checkout / event.transcript)
                _note_finds(turn, capture_transcript(self._stores, turn.caller, transcript, unasked=True))
        self._answer(turn, event)
        with self._stores.project.write(turn.caller.now) as tx:
            tx.sessions.erase_subagents(event.conversation)
            if event.auto_sleep:
                tx.set_meta(meta.SLEEP_DUE, turn.caller.now)

    def _answer(self, turn: _Turn, event: Event, query: str = "", limit: int = 0, tokens: int = 0) -> None:
        """Send the opening if it is owed, what was held, and the memories that bear on the query. Nothing comes twice.

        Text that this event cannot carry, or that comes too late, is held for the session's next event.
        """
        if not _may_be_answered(turn, event):
            return
        session, held = turn.session, turn.session.text.held
        needs_opening = bool(turn.send) and session.needs_opening and event.carries_context
        opening = memories = briefing.Part()
        if event.auto_context and (needs_opening or query):
            opening, memories = self._look_up(turn, event, query, limit, tokens, needs_opening=needs_opening)
        if memories.text:
            held[memories.text] = memories.ids
        if turn.send:
            self._send(turn, event, turn.send, opening)
        if lessons := [*opening.lessons, *memories.lessons]:
            self._shared.reader(turn.caller.now).record_shown(lessons, turn.caller.session, reinforce=False)

    def _look_up(
        self, turn: _Turn, event: Event, query: str, limit: int, tokens: int, *, needs_opening: bool
    ) -> tuple[briefing.Part, briefing.Part]:
        """Return the opening, and the memories for the query that it lacks."""
        session, caller, opening = turn.session, turn.caller, briefing.Part()
        whole = room_for(event.budget) if isinstance(event, Started) else hooks.ROOM_BYTES
        room = whole - hooks.size("\n\n".join([*session.text.held, "", ""]))
        with self._retriever.open(caller) as stores:
            found = stores.relevant(query, limit) if query else []
            found = [each for each in found if holds_in(each.memory, caller.folder)]
            if isinstance(event, Started):  # a lead or a stale memory has to match the user's own words, or an error
                found = [each for each in found if not (each.memory.is_lead or each.memory.invalidated_by)]
            if needs_opening:
                worktree = self._stores.project.worktree_of(caller.checkout)
                view = None if event.agent else Viewpoint(session.id, worktree, after_compaction=session.needs_task)
                at_hand = {each.memory.id for each in found}
                own_room = min(room, room_for(event.budget))
                opening = briefing.opening(
                    stores, session, view, caller.folder, at_hand, own_room, asks=event.auto_learn
                )
        # What was shown is left out after the limit, or asking the same again would dig up ever weaker matches.
        known = {*session.shown, *opening.ids}
        return opening, briefing.new_memories(found, known, tokens, room - hooks.size(opening.text), event.framing)

    def _send(self, turn: _Turn, event: Event, send: Send, opening: briefing.Part) -> None:
        session, held, now = turn.session, turn.session.text.held, turn.caller.now
        rules, unconfirmed, notice, lost = list[str](), list[str](), "", ""
        if event.carries_notice and not event.agent:
            rules = [*turn.untold, *turn.saved]
            notice = briefing.rules_notice(self._stores, now, rules) if rules else ""
            with self._stores.project.read(now) as tx:
                if not notice and (unconfirmed := tx.get_meta(meta.UNCONFIRMED_RULES)):
                    notice = briefing.unconfirmed_notice(tx, unconfirmed)
                if not notice and (lost := lost_notice(tx)):
                    notice = f"Hippo: {lost}"
        carries_context = event.carries_context and event.auto_context
        context = hooks.wrap(opening.text, *held) if carries_context else ""
        if isinstance(event, Started) and event.carries_notice and not event.agent and not notice:
            notice = briefing.skipped_notice(self._retriever.view_of(turn.caller).problems)
        if not send({"context": context, "notice": notice}):
            return
        turn.told, turn.characters = rules, len(context)
        if carries_context:
            turn.shown = [*opening.ids, *(id for ids in held.values() for id in ids)]
            self._failures.note_delivered(turn.caller, session, turn.shown)
            session.needs_opening, session.needs_task, session.text.held = False, False, {}
        if unconfirmed or lost:
            with self._stores.project.write(now) as tx:
                tx.set_meta(meta.LOST_LESSONS if lost else meta.UNCONFIRMED_RULES, [])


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


def await_events() -> None:
    """Wait until the events that are being handled are stored. A hook has its answer before that."""
    for lock in _LOCKS:
        with lock:
            pass


def _lock_of(session: str) -> threading.Lock:
    return _LOCKS[hash(session) % len(_LOCKS)]


def _may_be_answered(turn: _Turn, event: Event) -> bool:
    return turn.send is not None or time.time() - event.at < ANSWER_KEEPS_SECONDS


def _hold(session: Session, text: str, ids: Sequence[str] = ()) -> None:
    """Keep a text for the session's next answer that can carry it."""
    session.text.held = dict([*session.text.held.items(), (text, list(ids))][-MAX_HELD:])


def _note_finds(turn: _Turn, finds: Sequence[Find]) -> None:
    turn.session.mark_shown(find.id for find in finds)  # the model has the user's own words
    turn.saved += [find.id for find in finds if find.kind == "rule" and find.is_new]


def _save(tx: Transaction, turn: _Turn, event: Event, is_new: bool) -> None:
    """Store the session, the rules that still need a notice, and the host's counts."""
    if isinstance(event, Started):
        turn.shown += event.printed
        turn.characters += event.printed_characters
        tx.sessions.delete_old()
    turn.session.mark_shown(turn.shown)
    tx.sessions.save(turn.session)
    tx.tallies.add("shown", [id for id in turn.shown if not id.startswith("work_")])
    tx.tallies.add("saved", turn.saved)
    tx.tallies.add("repeated", turn.repeated)
    tx.tallies.add("tokens", [""], spent := math.ceil(turn.characters / CHARACTERS_PER_TOKEN))
    if turn.saved or turn.told:  # read again, since another session may have saved a rule meanwhile
        untold = [id for id in (*tx.get_meta(meta.PENDING_NOTICES), *turn.saved) if id not in turn.told]
        tx.set_meta(meta.PENDING_NOTICES, untold)
    hosts = tx.get_meta(meta.HOOK_ACTIVITY)
    last, events, tokens = hosts.get(event.host, (tx.now, 0, 0))
    tokens += spent
    tx.set_meta(meta.HOOK_ACTIVITY, hosts | {event.host: meta.HostActivity(max(last, tx.now), events + is_new, tokens)})
