"""What hooks say unasked: a session's opening, the memories for a prompt, and word of new rules for the user."""

import zlib
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

from hippo_engine.local import hooks
from hippo_engine.local.text import excerpt, printable
from hippo_node.model import Memory
from hippo_node.recall.budget import characters
from hippo_node.recall.context import OTHERS_SHARE, memory_section, recent_work, work_sections
from hippo_node.recall.ranking import Found
from hippo_node.recall.search import Search
from hippo_node.recall.wording import inert
from hippo_node.store import where
from hippo_node.store.sessions import Session, SessionText
from hippo_node.store.transaction import Transaction
from hippo_node.store.work import Viewpoint
from hippo_peer.library.patterns import Pattern

WORK_CHARACTERS = 1400
TASK_BYTES = 2400
RULES_TOLD = 3


@dataclass(frozen=True)
class Part:
    """Some text for the model, and the ids of what it shows."""

    text: str = ""
    ids: list[str] = field(default_factory=list)
    lessons: list[Pattern] = field(default_factory=list)  # the shared ones among them


def opening(stores: Search, session: Session, worktree: str, room: int) -> Part:
    """The rules and unfinished work that the session has not seen, and after a compaction its task."""
    known = set(session.shown)
    rules = [found for found in stores.rules() if found.memory.id not in known]
    viewpoint = Viewpoint(session.id, worktree, after_compaction=session.needs_task)
    work = {id: text for id, text in unfinished_work(stores.project, viewpoint).items() if id not in known}
    task = _task_section(session.text) if session.needs_task else ""
    ids, text = hooks.opening(rule_lines(found.memory for found in rules), work, room - hooks.size(task))
    lessons = [found.pattern for found in rules if found.pattern and found.memory.id in ids]
    return Part(f"{text}\n\n{task}".strip(), ids, lessons)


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


def rule_lines(rules: Iterable[Memory]) -> dict[str, str]:
    """Return each rule's line, by its id. The newest come first, so they are the last to be left out."""
    return {
        rule.id: f"- {'(May be outdated) ' if rule.invalidated_by else ''}{inert(rule.content[: hooks.ROOM_BYTES])}"
        for rule in sorted(rules, key=lambda rule: rule.created, reverse=True)
    }


def unfinished_work(tx: Transaction, viewpoint: Viewpoint) -> dict[str, str]:
    """The snapshot, handoff and trail as text, under an id that changes with it. Empty if there are none."""
    text = work_sections(recent_work(tx, viewpoint), WORK_CHARACTERS)
    return {f"work_{zlib.crc32(text.encode()):08x}": text} if text else {}


def rules_notice(tx: Transaction, ids: Sequence[str]) -> str:
    """Tell the user of the rules that were saved from their words, unless those are gone again."""
    rules = tx.memories.find(where.one_of("id", ids), where.PINNED, where.ACTIVE)
    replaced = {old.superseded_by: old for old in tx.memories.find(where.one_of("superseded_by", ids))}
    lines = [
        f"Hippo saved a rule ({rule.id}): {_quoted(rule)}"
        + (f", in place of {_quoted(replaced[rule.id], 50)}" if rule.id in replaced else "")
        for rule in rules[:RULES_TOLD]
    ]
    more = f"And {len(rules) - RULES_TOLD} more. " if len(rules) > RULES_TOLD else ""
    return "\n".join([*lines, f"{more}`hippo rules` lists and drops rules."]) if rules else ""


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
