"""What hooks say unasked: a session's opening, the memories for a prompt, and word of new rules for the user."""

import zlib
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime

from hippo_engine.local import hooks
from hippo_engine.local.opening import opening as word_opening
from hippo_engine.local.text import excerpt, printable
from hippo_node.model import Memory
from hippo_node.recall.budget import characters
from hippo_node.recall.context import OTHERS_SHARE, memory_section, recent_work, work_sections
from hippo_node.recall.lessons import opening_lines
from hippo_node.recall.ranking import Found
from hippo_node.recall.search import Search
from hippo_node.recall.wording import inert
from hippo_node.store import where
from hippo_node.store.sessions import Session, SessionText
from hippo_node.store.stores import OwnStores
from hippo_node.store.transaction import Transaction
from hippo_node.store.work import Viewpoint
from hippo_peer.library.patterns import Pattern

WORK_CHARACTERS = 1400
TASK_BYTES = 2400
RULES_TOLD = 3
REMINDER = "If the user has corrected you or told you something lasting, save it with `hippo_remember`."


@dataclass(frozen=True)
class Part:
    """Some text for the model, and the ids of what it shows."""

    text: str = ""
    ids: list[str] = field(default_factory=list)
    lessons: list[Pattern] = field(default_factory=list)  # the shared ones among them


def opening(
    stores: Search, session: Session, view: Viewpoint | None, folder: str, at_hand: Set[str], room: int, *, asks: bool
) -> Part:
    """Word the rules, lessons and work that the session has not seen, and after a compaction its task.

    A subagent has no `view` of unfinished work, which would draw it away from its own task.
    """
    known, (lessons, unlisted) = set(session.shown), stores.lessons()
    new = [found for found in (*stores.rules(), *lessons) if found.memory.id not in known]
    work = {id: text for id, text in unfinished_work(stores.project, view).items() if id not in known} if view else {}
    task = _task_section(session.text) if session.needs_task else ""
    lines = opening_lines((found.memory for found in new), stores.project.now, at_hand)
    ids, text = word_opening(lines, work, room - hooks.size(task), folder=folder, unlisted=unlisted, asks=asks)
    shared = [found.pattern for found in new if found.pattern and found.memory.id in ids]
    return Part(f"{text}\n\n{task}".strip(), ids, shared)


def lesson_request(error: str, *, met_before: bool) -> str:
    """Word the one line that asks for a lesson after a failure was overcome."""
    when = "An earlier session met it too, so" if met_before else "If that took digging,"
    return f'You got past "{inert(error)}". {when} save its cause and fix with `hippo_remember`.'


def stale_request(memory: Memory) -> str:
    """Word the one line that asks an agent to settle a lesson whose code has gone."""
    retire = f"delete {memory.lesson_file}" if memory.lesson_file else f"run `hippo invalidate --id {memory.id}`"
    return inert(
        f"{memory.id} may be outdated, since {excerpt(memory.stale_reason or '', 200)}: {_quoted(memory, 300)}. "
        f"Once your change is done, save it again with `hippo_remember` if it still holds, "
        f"rewrite it with `replaces`, or else {retire}."
    )


def new_memories(found: Sequence[Found], known: Set[str], tokens: int, room_bytes: int, framing: str) -> Part:
    """Word the memories that the session has not seen, within a budget and the room that the host allows."""
    new = [each for each in found if known.isdisjoint(_ids(each))]
    room = min(characters(tokens), room_bytes)
    while new and room > 0:
        shown, text = memory_section(new, room, int(room * OTHERS_SHARE), framing)
        if (taken := hooks.size(text)) <= room_bytes:
            ids = [id for each in shown for id in _ids(each)]
            return Part(text, ids, [each.pattern for each in shown if each.pattern])
        room = len(text) * room_bytes // taken  # in most scripts, a character is several bytes
    return Part()


def unfinished_work(tx: Transaction, viewpoint: Viewpoint) -> dict[str, str]:
    """The snapshot, handoff and trail as text, under an id that changes with it. Empty if there are none."""
    text = work_sections(recent_work(tx, viewpoint), WORK_CHARACTERS)
    return {f"work_{zlib.crc32(text.encode()):08x}": text} if text else {}


def rules_notice(stores: OwnStores, now: datetime, ids: Sequence[str]) -> str:
    """Tell the user of the rules that were saved from their words, unless those are gone again."""
    lines = []
    for store in stores.all():
        with store.read(now) as tx:
            replaced = {old.superseded_by: old for old in tx.memories.find(where.one_of("superseded_by", ids))}
            lines += [
                f"Hippo saved a rule{' for all your projects' * store.is_user_wide} ({rule.id}): {_quoted(rule)}"
                + (f", in place of {_quoted(replaced[rule.id], 50)}" if rule.id in replaced else "")
                for rule in tx.memories.find(where.one_of("id", ids), where.PINNED, where.ACTIVE)
            ]
    return _with_advice(lines)


def unconfirmed_notice(tx: Transaction, ids: Sequence[str]) -> str:
    """List the rules that version 0.1.0 captured, which took passing remarks for rules too."""
    rules = tx.memories.find(where.one_of("id", ids), where.PINNED, where.ACTIVE, order="newest")
    listed = _with_advice([f"{_quoted(rule, 80)} ({rule.id})" for rule in rules])
    return (
        listed and f"An earlier version of Hippo took these for rules. Drop any that was only for the moment:\n{listed}"
    )


def skipped_notice(problems: Sequence[str]) -> str:
    """Tell the user of lesson files that reach no agent."""
    more = f" `hippo repo check` lists {len(problems) - 1} more." if len(problems) > 1 else ""
    return f"Hippo: {hooks.cut(problems[0], hooks.MAX_NOTICE_BYTES - 100)}{more}" if problems else ""


def _with_advice(lines: Sequence[str]) -> str:
    more = f"And {len(lines) - RULES_TOLD} more. " if len(lines) > RULES_TOLD else ""
    return "\n".join([*lines[:RULES_TOLD], f"{more}`hippo rules` lists and drops rules."]) if lines else ""


def _quoted(rule: Memory, width: int = 100) -> str:
    return f'"{printable(excerpt(rule.content, width))}"'


def _task_section(task: SessionText) -> str:
    lines = [f"{'Later' if place else 'First'} request: {text}" for place, text in enumerate(task.requests)]
    lines += [f"Files edited: {', '.join(task.files)}"] if task.files else []
    body = "".join(f"- {hooks.cut(inert(line), TASK_BYTES // len(lines))}\n" for line in lines)
    return body and f"## The task before compaction\n{body}"


def _ids(found: Found) -> list[str]:
    """The id, or those of all of a pattern's members, any of which may be the one shown next time."""
    return [member.id for member in found.pattern.members] if found.pattern else [found.memory.id]
