"""One event from end to end: learn from it exactly once, answer it if someone waits, and note what was said."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hippo_node import failures
from hippo_node.agents import activity
from hippo_node.agents.briefing import brief, rules_notice
from hippo_node.agents.events import Event
from hippo_node.agents.sessions import Session, Task, drop_old
from hippo_node.capture import capture, capture_transcript, user_turns
from hippo_node.workspace import Call
from hippo_proto import hooks
from hippo_proto.errors import InvalidInputError, LimitError

SLEEP_DUE = "sleep_due"
MAX_HELD = 2
_UNTOLD = "untold_rules"  # saved, but no event has carried the notice yet
# A session's events take turns, as tools may run in parallel. Sessions share these locks, so that none needs dropping.
_TURNS = [threading.Lock() for _ in range(64)]

Send = Callable[[dict[str, str]], bool]  # False if the hook has stopped waiting


@dataclass(frozen=True)
class _Said:
    """What reached the hook."""

    rules: Sequence[str] = ()  # ids of the new rules that the user was told of
    characters: int = 0  # for the model


def handle(call: Call, event: Event, send: Send | None = None) -> None:
    """Without `send`, the event comes from the spool, and its moment for an answer has passed."""
    with _TURNS[hash(event.session) % len(_TURNS)]:
        with call.store.read(call.now) as tx:
            session, untold = Session.load(tx, event.session), tx.noted(_UNTOLD) or []
        is_new = event.id not in session.state.handled
        saved: list[str] = []
        said = _Said()
        if is_new:
            _follow(call, event, session, is_live=send is not None)
            if event.auto_learn:
                saved = _capture(call, event, session)
            if send:
                said = _answer(call, event, session, [*untold, *saved], send)
            _keep_track(call, event, session)
        session.state.show(event.printed)
        with call.store.write(call.now) as tx:
            session.save(tx)
            activity.record(tx, event.host, events=is_new, characters=said.characters + event.printed_characters)
            if saved or said.rules:  # read again, since another session may have saved a rule meanwhile
                tx.note(_UNTOLD, [id for id in (*(tx.noted(_UNTOLD) or []), *saved) if id not in said.rules])
            if is_new and event.kind == "end" and event.auto_sleep:
                tx.note(SLEEP_DUE, call.now.isoformat())
            if event.kind == "start":
                drop_old(tx)


def _follow(call: Call, event: Event, session: Session, *, is_live: bool) -> None:
    state, task = session.state, session.task
    if event.kind in ("start", "compact"):
        was_compacted = "compact" in (event.kind, event.source)
        state.owes_opening, state.owes_task = True, was_compacted
        if event.source != "resume":  # the model has lost what it was shown
            state.shown = []
    elif event.kind == "prompt":
        task.held = {}  # it was about the last request
    elif event.kind == "command":
        fix = failures.after_command(
            call,
            command=event.command,
            output=event.output,
            exit_code=event.exit_code,
            learn=event.auto_learn,
            max_errors=event.max_errors,
            offer=is_live and event.auto_context,
        )
        if fix:
            task.held = dict([*task.held.items(), (fix, [])][-MAX_HELD:])
    elif event.kind == "edit":
        for path in event.paths:
            failures.after_edit(call, path=path)
    elif event.kind == "end":
        failures.end_session(call)
        session.task = Task()


def _capture(call: Call, event: Event, session: Session) -> list[str]:
    """The ids of the new rules. A transcript that is gone, or a prompt past the size limit, has none."""
    finds = []
    with suppress(InvalidInputError, LimitError):
        if event.kind == "prompt":
            finds = capture(call, text=event.prompt).finds
        elif event.kind == "end" and event.transcript:
            finds = capture_transcript(call, path=_transcript(call, event)).finds
    session.state.show([find.id for find in finds])  # the model has the user's own words
    return [find.id for find in finds if find.kind == "rule" and find.is_new]


def _transcript(call: Call, event: Event) -> bytes:
    return os.fsencode(call.checkout / event.transcript)


def _answer(call: Call, event: Event, session: Session, untold: list[str], send: Send) -> _Said:
    """Text that this event cannot carry, or that comes too late, is held for the session's next event."""
    state, task = session.state, session.task
    rules = untold if event.carries_notice else []
    notice = rules_notice(call, rules)
    if not event.auto_context:
        return _Said(rules) if send({"notice": notice}) else _Said()
    opening, memories = brief(call, event, session, hooks.ROOM_BYTES - hooks.size("\n\n".join([*task.held, "", ""])))
    if memories.text:
        task.held[memories.text] = memories.ids
    context = hooks.wrap(opening.text, *task.held) if event.carries_context else ""
    is_sent = send({"context": context, "notice": notice})
    if is_sent and event.carries_context:
        state.show([*opening.ids, *(id for ids in task.held.values() for id in ids)])
        state.owes_opening, state.owes_task, task.held = False, False, {}
    if lessons := [*opening.lessons, *memories.lessons]:
        call.reader().record_shown(lessons, call.session, reinforce=False)
    return _Said(rules, len(context)) if is_sent else _Said()


def _keep_track(call: Call, event: Event, session: Session) -> None:
    """What no answer depends on, and so waits until the hook has gone."""
    session.state.handled.append(event.id)
    if event.kind == "prompt":
        session.task.add_request(event.prompt)
        call.count_as_use()
    if event.kind == "compact" and event.transcript and not session.task.requests:
        with suppress(InvalidInputError):
            for turn in user_turns(_transcript(call, event)):
                session.task.add_request(turn)
    for path in map(Path, event.paths):
        session.task.add_file(str(path.relative_to(call.checkout) if path.is_relative_to(call.checkout) else path))
