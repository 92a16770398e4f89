"""What is said to the model and to the user. Saying it strengthens nothing."""

from dataclasses import dataclass, field
from functools import cache, partial

from hippo_engine.database import among
from hippo_node.agents.events import Event
from hippo_node.agents.opening import rule_lines, unfinished_work
from hippo_node.agents.sessions import Session, Task
from hippo_node.continuity.sessions import Viewpoint
from hippo_node.history import current_work
from hippo_node.memory.model import Memory
from hippo_node.recall.budget import characters
from hippo_node.recall.context import OTHERS_SHARE, memory_section, worth_saying
from hippo_node.recall.finder import Filters, Finder, finder
from hippo_node.recall.ranking import Found
from hippo_node.recall.wording import inert
from hippo_node.store.schema import memories
from hippo_node.workspace import Call
from hippo_peer.library.patterns import Pattern
from hippo_proto import hooks
from hippo_proto.text import excerpt, printable

MEMORIES_AT_START, MEMORIES_A_PROMPT = 10, 3
PROMPT_SHARE = 1 / 3  # of the budget
QUERY_CHARACTERS = 2000
TASK_BYTES = 2400
RULES_TOLD = 3


@dataclass(frozen=True)
class Part:
    text: str = ""
    ids: list[str] = field(default_factory=list)
    lessons: list[Pattern] = field(default_factory=list)  # the global ones among them


def brief(call: Call, event: Event, session: Session, room: int) -> tuple[Part, Part]:
    """The opening, if the session is owed one, and the memories that bear on this event. Nothing comes twice."""
    is_opening = session.state.owes_opening and event.carries_context
    query = current_work(call.checkout) if event.kind == "start" else event.prompt[:QUERY_CHARACTERS]
    if not (is_opening or query):
        return Part(), Part()
    with finder(call, Filters()) as looking:
        opening = _opening(looking, session, call.worktree, room) if is_opening else Part()
        limit = MEMORIES_AT_START if event.kind == "start" else MEMORIES_A_PROMPT
        keep = partial(worth_saying, stack=cache(call.workspace.profiler(call.checkout).stack))
        found = looking.search(query, limit, keep, confident=True) if query else []
    # Left out after the limit, or asking the same again would dig up ever weaker matches.
    known = {*session.state.shown, *opening.ids}
    new = [each for each in found if known.isdisjoint(_ids(each))]
    return opening, _memories(new, event, room - hooks.size(opening.text))


def rules_notice(call: Call, ids: list[str]) -> str:
    """Tells the user of the rules that were saved from their words, unless they are gone again."""
    if not ids:
        return ""
    with call.store.read(call.now) as tx:
        rules = [rule for rule in tx.by_id(ids) if rule.pinned and rule.state == "active"]
        replaced = {old.superseded_by: old for old in tx.find(among(memories.c.superseded_by, ids))}
    lines = [
        f"Hippo saved a rule ({rule.id}): {_quoted(rule)}"
        + (f", in place of {_quoted(replaced[rule.id], 50)}" if rule.id in replaced else "")
        for rule in rules[:RULES_TOLD]
    ]
    more = f"And {len(rules) - RULES_TOLD} more. " if len(rules) > RULES_TOLD else ""
    return "\n".join([*lines, f"{more}`hippo rules` lists and drops rules."]) if rules else ""


def _quoted(rule: Memory, width: int = 100) -> str:
    return f'"{printable(excerpt(rule.content, width))}"'


def _opening(looking: Finder, session: Session, worktree: str, room: int) -> Part:
    known = set(session.state.shown)
    rules = [found for found in looking.rules() if found.memory.id not in known]
    viewpoint = Viewpoint(session.id, worktree, after_compaction=session.state.owes_task)
    work = {id: text for id, text in unfinished_work(looking.own["project"], viewpoint).items() if id not in known}
    task = _task_section(session.task) if session.state.owes_task else ""
    ids, text = hooks.opening(rule_lines(found.memory for found in rules), work, room - hooks.size(task))
    lessons = [found.pattern for found in rules if found.pattern and found.memory.id in ids]
    return Part(f"{text}\n\n{task}".strip(), ids, lessons)


def _task_section(task: Task) -> str:
    lines = [f"{'Later' if place else 'First'} request: {text}" for place, text in enumerate(task.requests)]
    lines += [f"Files edited: {', '.join(task.files)}"] if task.files else []
    body = "".join(f"- {hooks.cut(inert(line), TASK_BYTES // len(lines))}\n" for line in lines)
    return body and f"## The task before compaction\n{body}"


def _memories(found: list[Found], event: Event, room_bytes: int) -> Part:
    room = min(int(characters(event.budget) * (1 if event.kind == "start" else PROMPT_SHARE)), room_bytes)
    while found and room > 0:
        shown, text = memory_section(found, room, int(room * OTHERS_SHARE), event.framing)
        if (taken := hooks.size(text)) <= room_bytes:
            ids = [id for each in shown for id in _ids(each)]
            return Part(text, ids, [each.pattern for each in shown if each.pattern])
        room = len(text) * room_bytes // taken  # in most scripts, a character is several bytes
    return Part()


def _ids(found: Found) -> list[str]:
    """A pattern may show another of its members next time, which would say the same."""
    return [member.id for member in found.pattern.members] if found.pattern else [found.memory.id]
