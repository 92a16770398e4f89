"""A person's word on lessons that wait: this project's on their way out, and other people's on their way in."""

from dataclasses import dataclass, replace

from sqlalchemy import select

from hippo_node.gate import Draft, generalise
from hippo_node.memory.admission import Cleaner
from hippo_node.memory.lessons import attribution
from hippo_node.memory.model import Memory
from hippo_node.sharing.outbox import Candidate, Outbox
from hippo_node.store.schema import is_active, memories, waiting
from hippo_node.store.store import Store
from hippo_node.store.transaction import no_such_memory
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError, RefusedError


@dataclass(frozen=True)
class ReviewItem:
    id: str
    content: str
    reasons: tuple[str, ...]
    tags: tuple[str, ...]
    circles: list[str]
    suggestion: str | None = None
    author: str | None = None


@dataclass(frozen=True)
class ReviewQueue:
    outgoing: list[ReviewItem]
    incoming: list[ReviewItem]


@dataclass(frozen=True)
class Reviewed:
    id: str
    direction: str
    approved: bool
    circles: list[str]


def list_review(call: Call) -> ReviewQueue:
    outgoing = []
    for store in call.workspace.stores():
        with store.read(call.now) as tx:
            held = tx.find(memories.c.doc.in_(select(waiting)), is_active)
        outgoing += [
            _outgoing(found) for found in (Outbox(call, store).judge(held) if held else ()) if found.ruling.ask
        ]
    incoming = {
        entry.id: ReviewItem(
            entry.id,
            entry.content,
            entry.hold_reasons or (f"everything from {entry.circle} is held for review",),
            entry.tags,
            [entry.circle],
            author=attribution(entry),
        )
        for entry in call.reader().waiting()
    }
    return ReviewQueue(outgoing, list(incoming.values()))


def review(call: Call, *, id: str, approve: bool, generalised: bool, wording: str | None = None) -> Reviewed:
    if found := call.locate(id):
        store, memory = found
        circles = _approve(call, store, memory, generalised, wording) if approve else _reject(call, store, memory)
        return Reviewed(memory.id, "outgoing", approve, circles)
    if generalised or wording is not None:
        raise InvalidInputError("Only this project's own memories can be reworded. Approve or reject it as it is.")
    if entry := call.reader().review(id, approve=approve):
        return Reviewed(entry.id, "incoming", approve, [entry.circle])
    raise no_such_memory(id)


def _outgoing(candidate: Candidate) -> ReviewItem:
    memory, ruling, suggestion = candidate.case.memory, candidate.ruling, _suggestion(candidate)
    circles = [circle.name for circle in ruling.ask]
    tags = candidate.draft.travelling_tags
    return ReviewItem(memory.id, memory.content, ruling.reasons, tags, circles, suggestion.text if suggestion else None)


def _suggestion(candidate: Candidate) -> Draft | None:
    verdict = candidate.case.verdict
    return generalise(candidate.draft, verdict) if verdict.outcome == "held" else None


def _approve(call: Call, store: Store, memory: Memory, generalised: bool, wording: str | None) -> list[str]:
    """An approval is for this text and today's circles. A circle that the project joins later asks again."""
    if memory.layer == "buffer":
        raise InvalidInputError(f"{memory.id} is in the buffer, which never leaves. Remember it first.")
    outbox = Outbox(call, store)
    (candidate,) = outbox.judge([memory.requested()])
    if candidate.ruling.decision in ("blocked", "local"):
        raise RefusedError(f"{memory.id} cannot leave, even with approval: {candidate.ruling.reasons[0]}.")
    draft, suggestion = candidate.draft, _suggestion(candidate)
    if wording is not None:  # the person saw to the text, so the other fields go without their private names
        is_clear = candidate.case.verdict.outcome == "clear" and not candidate.case.was_held
        rest = suggestion or (draft if is_clear else replace(draft, tags=(), error_signature=""))
        draft = replace(rest, text=Cleaner().text("wording", wording))
    elif generalised:
        if suggestion is None:
            raise InvalidInputError(f"There is no generalised wording for {memory.id}. Give your own with --text.")
        draft = suggestion
    with store.write(call.now) as tx:
        stored = tx.get(memory.id)
        if stored.state == "superseded" or stored.lesson_id != memory.lesson_id:
            raise InvalidInputError(f"{memory.id} is superseded or was just unshared. Run `hippo review` again.")
        for circle in candidate.case.open:
            if outbox.publish(tx, circle, [(stored, draft)], approved=True):
                return []
        tx.sql.execute(waiting.delete().where(waiting.c.doc == memory.doc))
    return [circle.name for circle in candidate.case.open + candidate.case.reached]


def _reject(call: Call, store: Store, memory: Memory) -> list[str]:
    with store.write(call.now) as tx:
        tx.save(replace(tx.get(memory.id), consent="withheld"))
        tx.sql.execute(waiting.delete().where(waiting.c.doc == memory.doc))
        tx.audit("withhold", [memory.id])
    return []
